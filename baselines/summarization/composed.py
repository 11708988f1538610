"""Composes the summary with the highest expected CIDEr from the clip's actions and similar clips' phrases.

The pseudo-references are the summaries of similar train clips, and all train summaries with this clip's
objects and verbs substituted.
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from operator import itemgetter

from baselines.method import RunConfig, SummarizationPredictor
from baselines.summarization.expected_cider import ExpectedCiderScorer
from baselines.summarization.neighbours import NearestNeighbourIndex
from baselines.summarization.phrases import iter_action_clauses, iter_opening_clauses, iter_summary_clauses
from baselines.summarization.slot_filling import SummaryTemplate, group_labels_by_role
from baselines.summarization.surface_realization import (
    DEFAULT_OPENING_CLAUSE,
    SENTENCE_SUBJECT,
    format_sentence,
)
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.tracks.summarization.types import ClipSample

ADAPTED_SUMMARY_WEIGHT = 0.75
"""The total weight of the pseudo-references with substituted labels."""
SIMILARITY_EXPONENT, ADAPTED_SIMILARITY_EXPONENT = 2, 0.5
SINGLETON_NGRAM_WEIGHT = 0.15
"""The weight of an n-gram that occurs in one train clip only, which rarely matches a new reference."""
NEAREST_SUMMARY_COUNT = 20
"""The number of nearest summaries that supply phrases."""
CLAUSES_PER_SOURCE = 12
"""The number of candidate clauses from the actions, and from the summaries."""
BEAM_WIDTH = 3
MAX_CLAUSES = 3

_Hypothesis = tuple[str, ...]
"""An opening clause, followed by the other clauses."""


def fit(train: Dataset, run: RunConfig) -> SummarizationPredictor:
    """Index the summaries of `train` and return the predictor. It uses no option of `run`."""
    neighbours = NearestNeighbourIndex(train)
    templates = [
        SummaryTemplate(text, group_labels_by_role(clip.actions))
        for clip in neighbours.clips
        for text in clip.summaries
    ]

    def predict_summary(sample: ClipSample) -> str:
        actions, labels_by_role = sample.graphs, group_labels_by_role(sample.graphs)
        weighted_summaries = neighbours.get_weighted_references(actions, SIMILARITY_EXPONENT)
        references = [
            (text, (1 - ADAPTED_SUMMARY_WEIGHT) * weight) for text, weight in weighted_summaries
        ] + [
            (template.fill_placeholders(labels_by_role), ADAPTED_SUMMARY_WEIGHT * weight)
            for template, (_, weight) in zip(
                templates,
                neighbours.get_weighted_references(actions, ADAPTED_SIMILARITY_EXPONENT),
                strict=True,
            )
        ]
        scorer = ExpectedCiderScorer(references, neighbours.squared_idf, SINGLETON_NGRAM_WEIGHT)

        def select_top_phrases(count: int, phrases: Iterable[str]) -> list[str]:
            return nlargest(count, dict.fromkeys(phrases), key=scorer.compute_ngram_similarity)

        nearest_summaries = [
            text for text, _ in nlargest(NEAREST_SUMMARY_COUNT, weighted_summaries, key=itemgetter(1))
        ]
        clauses = select_top_phrases(CLAUSES_PER_SOURCE, iter_action_clauses(actions)) + select_top_phrases(
            CLAUSES_PER_SOURCE, iter_summary_clauses(nearest_summaries, actions)
        )
        return _run_beam_search(
            select_top_phrases(
                BEAM_WIDTH, [DEFAULT_OPENING_CLAUSE, *iter_opening_clauses(nearest_summaries)]
            ),
            clauses,
            scorer,
        )

    return predict_summary


def _run_beam_search(
    opening_clauses: Sequence[str], clauses: Sequence[str], scorer: ExpectedCiderScorer
) -> str:
    """Return the best text under `scorer`, adding one of `clauses` per step without repeating a verb."""
    beam: list[_Hypothesis] = [(opening,) for opening in opening_clauses]
    scores: dict[str, float] = {}
    for _ in range(MAX_CLAUSES):
        hypotheses = [
            (*hypothesis, clause)
            for hypothesis in beam
            for clause in clauses
            if all(clause.split()[0] != previous_clause.split()[0] for previous_clause in hypothesis[1:])
        ]
        scores |= {
            text: scorer(text) for hypothesis in hypotheses for text in _iter_surface_forms(hypothesis)
        }
        beam = nlargest(
            BEAM_WIDTH,
            hypotheses,
            key=lambda hypothesis: max(scores[text] for text in _iter_surface_forms(hypothesis)),
        )
    return max(scores, key=scores.__getitem__)


def _iter_surface_forms(hypothesis: _Hypothesis) -> Iterator[str]:
    """Yield `hypothesis` as one sentence and as two sentences."""
    opening, first_clause, *other_clauses = hypothesis
    yield format_sentence(opening, [first_clause, *other_clauses])
    yield f"{opening}. {format_sentence(f'{SENTENCE_SUBJECT} {first_clause}', other_clauses)}"
