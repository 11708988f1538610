"""A count model, P(noun) · P(verb | noun), that backs off from window counts to train counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baselines.actions import VerbNounPair
from baselines.anticipation.cooccurrence import (
    EARLIER_NOUN,
    NEW_NOUN,
    SAME_NOUN,
    CooccurrenceCounts,
    FloatArray,
)
from baselines.anticipation.window_batch import IndexArray, MaskArray, WindowBatch, get_preceding_steps
from baselines.anticipation.windows import WINDOW_LENGTH_BY_TRACK
from baselines.method import AnticipationPredictor, BatchPredictor, RunConfig
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.anticipation.types import WindowSample

RECENCY_DECAY_EXPONENT = 0.8
"""An action `age` steps in the past has the weight age ** -RECENCY_DECAY_EXPONENT."""
INDIRECT_OBJECT_WEIGHT = 0.05
"""The weight of an occurrence as an indirect object, relative to one as the direct object."""
MAX_OUT_OF_WINDOW_NOUNS = 6
"""The maximum number of candidate nouns that do not occur in the window."""


@dataclass(frozen=True)
class Candidates:
    """The most probable actions after each window, in descending order."""

    pairs: list[list[VerbNounPair]]
    verbs: IndexArray  # [windows, candidates], codes of the WindowBatch
    nouns: IndexArray  # [windows, candidates]
    mask: MaskArray  # [windows, candidates]
    estimates: FloatArray
    """[windows, candidates, estimates]: the probability, then the intermediate estimates behind it."""


def fit(train: Dataset, run: RunConfig) -> AnticipationPredictor:
    """Count the actions of `train` for the window length of `run.track`, and return the predictor."""
    train_counts = CooccurrenceCounts(train.clips, WINDOW_LENGTH_BY_TRACK[run.track])

    def predict_batch(samples: Sequence[WindowSample]) -> list[list[VerbNounPair]]:
        windows = WindowBatch([sample.observed for sample in samples], train_counts)
        return select_candidates(windows, train_counts, 5).pairs

    return BatchPredictor(predict_batch)


def select_candidates(windows: WindowBatch, train_counts: CooccurrenceCounts, count: int) -> Candidates:
    """Return the `count` most probable actions after each of `windows`, backing off to `train_counts`."""
    nouns, estimates = _compute_action_estimates(windows, train_counts)
    shape = estimates[0].shape
    cells, mask = _select_top_cells(estimates[0].reshape(len(nouns), -1), count)
    rows, verbs = np.divmod(cells, shape[2])
    window_indices = np.arange(len(nouns))[:, None]
    nouns = nouns[window_indices, rows]
    pairs = [
        [
            (windows.verb_names[verb], windows.noun_names[noun])
            for verb, noun in zip(window_verbs[:size], window_nouns[:size], strict=True)
        ]
        for window_verbs, window_nouns, size in zip(verbs.tolist(), nouns.tolist(), mask.sum(1), strict=True)
    ]
    values = [np.broadcast_to(estimate, shape)[window_indices, rows, verbs] for estimate in estimates]
    return Candidates(pairs, verbs, nouns, mask, np.stack(values, axis=-1))


def _select_top_cells(probabilities: FloatArray, count: int) -> tuple[IndexArray, MaskArray]:
    """Return [rows, count]: the columns of the largest positive `probabilities`, and their mask.

    Ties keep the lower column.
    """
    threshold_index = -min(count, probabilities.shape[1])
    thresholds = np.partition(probabilities, threshold_index)[:, threshold_index, None]
    rows, columns = np.nonzero((probabilities >= thresholds) & (probabilities > 0))
    columns = columns[np.lexsort((-probabilities[rows, columns], rows))]
    sizes = np.bincount(rows, minlength=len(probabilities))[:, None]
    mask = np.arange(count) < sizes
    return columns[sizes.cumsum(axis=0) - sizes + np.arange(count) * mask], mask


def _compute_action_estimates(
    windows: WindowBatch, train_counts: CooccurrenceCounts
) -> tuple[IndexArray, list[FloatArray]]:
    """Return the candidate nouns [windows, nouns], and estimates that broadcast to [windows, nouns, verbs].

    The first estimate is the next action's probability, which is 0 for padding. The backoff weights maximize
    the leave-one-video-out likelihood on the train split.
    """
    weights = np.arange(1.0, windows.step_mask.shape[1] + 1) ** -RECENCY_DECAY_EXPONENT
    nouns, noun_mask, noun_scores = _select_nouns(windows, train_counts)
    has_noun = windows.match_steps(nouns, windows.nouns) & noun_mask[..., None]  # [windows, nouns, steps]
    is_indirect_object = windows.match_indirect_objects(nouns) & noun_mask[..., None]
    noun_probabilities = _smooth_counts(
        (has_noun + INDIRECT_OBJECT_WEIGHT * is_indirect_object) @ weights,
        _smooth_counts(noun_scores, 0, 0.01),
        0.1,
    )
    # After some verbs, such as `pick`, the object tends to stay the same.
    last_verb_rows = train_counts.verb_index.get_indices(windows.verb_names)[windows.verbs[:, 0]]
    same_noun_probabilities = _smooth_counts(
        train_counts.verb_transition_counts[:, last_verb_rows].sum(axis=-1).T, 1 / 3, 10
    )[:, SAME_NOUN, None]
    noun_probabilities *= 1 - 0.75 * same_noun_probabilities
    noun_probabilities[:, :1] += 0.75 * same_noun_probabilities

    # A noun's context is its latest verb, or the window's if it was never the direct object.
    context_verbs = np.take_along_axis(windows.verbs, has_noun.argmax(axis=-1), 1)
    transition_types = np.select([has_noun[..., 0], has_noun.any(-1)], [SAME_NOUN, EARLIER_NOUN], NEW_NOUN)
    has_verb = 1.0 * windows.match_steps(np.arange(len(windows.verb_names))[None], windows.verbs).mT
    verb_prior, verb_estimates = _compute_verb_prior(
        windows, has_verb.any(axis=1), nouns, transition_types, context_verbs, train_counts
    )

    # Count the successors of the same verb, and of the same action, within the window.
    counts_after_verb = (
        1.0 * get_preceding_steps(windows.match_steps(context_verbs, windows.verbs)) @ has_verb
    )
    is_last_action = windows.match_steps(windows.verbs[:, :1], windows.verbs) & has_noun[:, :1]
    counts_after_action = 1.0 * (has_noun & get_preceding_steps(is_last_action)) @ has_verb

    verb_probabilities = _smooth_counts((weights @ has_verb)[:, None], verb_prior, 16)
    verb_probabilities = _smooth_counts(counts_after_verb, verb_probabilities, 10)
    verb_probabilities = _smooth_counts(has_noun * weights @ has_verb, verb_probabilities, 0.6)
    joint = _smooth_counts(
        counts_after_action.reshape(len(nouns), -1),
        (noun_probabilities[..., None] * verb_probabilities).reshape(len(nouns), -1),
        7,
    )
    return nouns, [
        joint.reshape(verb_probabilities.shape),
        noun_probabilities[..., None],
        verb_probabilities,
        verb_prior,
        counts_after_verb,
        counts_after_action,
        noun_scores[..., None],
        same_noun_probabilities[..., None],
        *verb_estimates,
    ]


def _select_nouns(
    windows: WindowBatch, train_counts: CooccurrenceCounts
) -> tuple[IndexArray, MaskArray, FloatArray]:
    """Return [windows, nouns]: the candidate nouns, their mask and their co-occurrence with the window.

    The candidates are the window's objects, latest first, then the nouns that co-occur with them in train.
    """
    table_rows = train_counts.noun_index.get_indices(windows.noun_names)
    # Row 0, for padding and for nouns that are not in train, has no counts.
    object_rows = table_rows[windows.objects] * windows.object_mask
    scores = _smooth_counts(train_counts.noun_cooccurrence_counts[object_rows], 0, 20).sum(axis=1)
    scores /= windows.object_mask.sum(axis=1, keepdims=True)
    object_scores = np.take_along_axis(scores, object_rows, 1)
    np.put_along_axis(scores, object_rows, 0, 1)
    other_rows = np.argsort(-scores, kind="stable")[:, :MAX_OUT_OF_WINDOW_NOUNS]
    other_scores = np.take_along_axis(scores, other_rows, 1)
    return (
        np.hstack([windows.objects, (other_rows - 1).clip(0)]),
        np.hstack([windows.object_mask, other_scores > 0]),
        np.hstack([object_scores, other_scores]),
    )


def _compute_verb_prior(
    windows: WindowBatch,
    is_window_verb: MaskArray,
    nouns: IndexArray,
    transition_types: IndexArray,
    context_verbs: IndexArray,
    train_counts: CooccurrenceCounts,
) -> tuple[FloatArray, list[FloatArray]]:
    """Return P(verb | context verb) [windows, nouns, verbs], scaled by two lifts, and its factors.

    A verb that is not in train has probability 0 unless `is_window_verb` [windows, verbs].
    """
    columns = train_counts.verb_index.get_indices(windows.verb_names)
    verb_mask = (is_window_verb | (columns > 0))[:, None]
    uniform_prior = 1 / verb_mask.sum(axis=-1, keepdims=True)
    prior = _smooth_counts(train_counts.verb_totals[columns], uniform_prior, 50)
    transition = _smooth_counts(
        train_counts.verb_transition_counts[transition_types, columns[context_verbs]].take(columns, -1),
        prior,
        20,
    )
    noun_rows = train_counts.noun_index.get_indices(windows.noun_names)[nouns]
    noun_lift = _smooth_counts(train_counts.noun_verb_counts[noun_rows].take(columns, -1), prior, 1.5) / prior

    cooccurrence_prior = _smooth_counts(train_counts.verb_cooccurrence_totals[columns], uniform_prior, 500)
    step_rows = columns[windows.verbs]
    is_distinct = windows.step_mask & ~np.tril(windows.match_steps(step_rows, step_rows), -1).any(axis=-1)
    step_lifts = (
        _smooth_counts(
            train_counts.verb_cooccurrence_counts[step_rows].take(columns, -1), cooccurrence_prior, 12
        )
        / cooccurrence_prior
    )
    step_weights = is_distinct / is_distinct.sum(axis=1, keepdims=True) ** 0.5
    narrator_lift = np.exp((step_weights[..., None] * np.log(step_lifts)).sum(axis=1, keepdims=True))
    scores = transition * noun_lift**0.6 * (narrator_lift**0.5 * verb_mask)
    return scores / scores.sum(axis=-1, keepdims=True), [prior, transition, noun_lift, narrator_lift]


def _smooth_counts(counts: FloatArray, backoff: FloatArray | float, backoff_weight: float) -> FloatArray:
    """Normalize `counts` along the last axis, after adding `backoff_weight` pseudo-counts of `backoff`."""
    smoothed: FloatArray = (counts + backoff_weight * backoff) / (
        counts.sum(axis=-1, keepdims=True) + backoff_weight
    )
    return smoothed
