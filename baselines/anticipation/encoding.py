"""Encodes windows and their candidate actions as arrays for the copy-or-compose transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baselines.actions import (
    HAND_LABELS,
    VerbNounPair,
    get_complements,
    get_hands,
    get_indirect_objects,
    get_objects,
)
from baselines.anticipation.cooccurrence import CooccurrenceCounts, FloatArray, build_frequent_label_index
from baselines.anticipation.counts import select_candidates
from baselines.anticipation.window_batch import IndexArray, MaskArray, WindowBatch, get_preceding_steps
from baselines.anticipation.windows import ArraysByName
from evaluation.datasets.ego4d_easg.annotations import Action, Clip
from evaluation.tracks.anticipation.types import WindowSample

MAX_CANDIDATES = 32
MAX_COMPLEMENTS = 3
"""The maximum number of indirect objects that are encoded per graph."""

MATCH_ACTION, MATCH_VERB, MATCH_NOUN, MATCH_SIMILAR_ACTION, MATCH_SIMILAR_NOUN, MATCH_INDIRECT_OBJECT = (
    MATCH_TYPES
) = range(6)


class WindowEncoder:
    def __init__(self, clips: Sequence[Clip], window_length: int) -> None:
        self.cooccurrence_counts = CooccurrenceCounts(clips, window_length)
        self.verb_index = build_frequent_label_index(clips, lambda action: [action.verb])
        self.noun_index = build_frequent_label_index(clips, get_objects)
        self.preposition_index = build_frequent_label_index(
            clips, lambda action: [preposition for preposition, _ in get_complements(action)]
        )

    def encode_windows(
        self, samples: Sequence[WindowSample]
    ) -> tuple[ArraysByName, list[list[VerbNounPair]]]:
        """Return zero-padded arrays [windows, ...] for `samples`, latest action first, and their candidates.

        The candidates are the count model's most probable actions, including actions outside the window.
        """
        windows = WindowBatch([sample.observed for sample in samples], self.cooccurrence_counts)
        candidates = select_candidates(windows, self.cooccurrence_counts, MAX_CANDIDATES)
        verb_indices = self.verb_index.get_indices(windows.verb_names)
        noun_indices = self.noun_index.get_indices(windows.noun_names)
        step_arrays = {
            "step_mask": windows.step_mask,
            "verbs": verb_indices[windows.verbs],
            "nouns": noun_indices[windows.nouns],
            "complements": windows.map_steps(self._encode_complements),
            "step_features": _compute_step_features(windows),
            "timing_features": _compute_timing_features(windows, samples),
        }
        candidate_arrays = {
            "candidate_mask": candidates.mask,
            "candidate_verbs": verb_indices[candidates.verbs],
            "candidate_nouns": noun_indices[candidates.nouns],
            "estimates": np.log(candidates.estimates + 1e-4),
            "matches": _compute_matches(candidates.verbs, candidates.nouns, windows),
        }
        return {
            name: _zero_padding(array, mask)
            for arrays, mask in ((step_arrays, windows.step_mask), (candidate_arrays, candidates.mask))
            for name, array in arrays.items()
        }, candidates.pairs

    def _encode_complements(self, action: Action) -> list[tuple[int, int]]:
        index_pairs = [
            (self.preposition_index[preposition], self.noun_index[name])
            for preposition, name in get_complements(action)
            if name not in HAND_LABELS
        ]
        return [*index_pairs, *[(0, 0)] * MAX_COMPLEMENTS][:MAX_COMPLEMENTS]


def _zero_padding(array: NDArray[Any], mask: MaskArray) -> NDArray[Any]:
    """Return `array` with zeros where its leading axes are not in `mask`, and float64 as float32."""
    array = array.astype(np.float32 if array.dtype == float else array.dtype)
    array[~mask] = 0
    return array


def _compute_matches(verbs: IndexArray, nouns: IndexArray, windows: WindowBatch) -> MaskArray:
    """Return [windows, n, match types, steps]: how the actions `verbs`, `nouns` [windows, n] match steps."""
    same_verb, same_noun = (
        windows.match_steps(verbs, windows.verbs),
        windows.match_steps(nouns, windows.nouns),
    )
    # `pick` is similar to `pick up`, and `brush` to `paint brush`.
    first_words = np.array([name.partition(" ")[0] for name in windows.verb_names])
    first_word_codes = np.unique(first_words, return_inverse=True)[1]
    similar_verb = windows.match_steps(first_word_codes[verbs], first_word_codes[windows.verbs])
    (row_nouns, rows), (column_nouns, columns) = (
        np.unique(codes, return_inverse=True) for codes in (nouns, windows.nouns)
    )
    row_words, column_words = (
        [set(windows.noun_names[code].split()) for code in codes] for codes in (row_nouns, column_nouns)
    )
    shares_word = np.array([[not row.isdisjoint(column) for column in column_words] for row in row_words])
    similar_noun = shares_word[rows[:, :, None], columns[:, None]] & windows.step_mask[:, None]
    return np.stack(
        [
            same_verb & same_noun,
            same_verb,
            same_noun,
            similar_verb & similar_noun,
            similar_noun & ~same_noun,
            windows.match_indirect_objects(nouns),
        ],
        axis=2,
    )


def _compute_step_features(windows: WindowBatch) -> FloatArray:
    """Return [windows, steps, features]: each action's hands, and its matches with the latest actions.

    The features are independent of label identity, so they generalize to activities that are not in train.
    """
    match_types = [MATCH_ACTION, MATCH_VERB, MATCH_NOUN, MATCH_INDIRECT_OBJECT]
    # [windows, queried steps, match types, steps]
    matches = _compute_matches(windows.verbs, windows.nouns, windows)[:, :, match_types]
    matches &= windows.step_mask[:, :, None, None]
    hands = windows.map_steps(lambda action: [hand in get_hands(action) for hand in HAND_LABELS])
    complement_codes: dict[frozenset[tuple[str, str]], int] = {}
    complements = windows.map_steps(
        lambda action: complement_codes.setdefault(frozenset(get_complements(action)), len(complement_codes))
    )
    steps = np.broadcast_to(np.arange(complements.shape[1]), complements.shape)
    return np.dstack(
        [
            matches[:, 0].mT,
            # An action whose predecessors match the latest actions is likely to recur.
            get_preceding_steps(matches[:, 0]).mT,
            get_preceding_steps(matches[:, 1], 2).mT,
            get_preceding_steps(matches).diagonal(axis1=1, axis2=3).mT,
            np.log1p(matches.sum(axis=-1)),
            # Whether this is the latest use of its action, verb and noun.
            *(~np.tril(matches[:, :, index], -1).any(axis=-1) for index in range(3)),
            hands,
            (hands & hands[:, :1]).any(axis=-1),
            windows.map_steps(lambda action: bool(get_indirect_objects(action))),
            complements == complements[:, :1],
            1 / (steps + 1),
            np.log1p(steps) / 2,
        ]
    )


def _compute_timing_features(windows: WindowBatch, samples: Sequence[WindowSample]) -> FloatArray:
    """Return [windows, steps, features] on a log scale. They are 0 for a window without frame numbers."""
    frames = windows.map_steps(
        lambda action: (key.pre, key.pnr, key.post) if (key := action.location) else (np.nan,) * 3
    )
    pre, pnr, post = np.moveaxis(frames, -1, 0)
    end = np.array([[sample.observe_until_frame] for sample in samples], dtype=float)
    has_frames = ~(np.isnan(end - pre) & windows.step_mask).any(axis=1)
    previous_pnr = np.where(get_preceding_steps(windows.step_mask), get_preceding_steps(pnr), pnr - 90)
    intervals = np.stack([end - pre, end - pnr, end - post, pnr - pre, post - pnr, pre - previous_pnr])
    intervals = np.arcsinh(intervals / 10) / 2
    elapsed_since_last_pnr = np.broadcast_to(intervals[1, :, :1], pre.shape)
    features = [
        np.ones(pre.shape),
        *intervals,
        abs(intervals[-1] - elapsed_since_last_pnr),
        np.exp(-abs(end - pre) / 10),
        elapsed_since_last_pnr,
    ]
    return np.where(has_frames[:, None, None], np.dstack(features), 0)
