"""Converts and detects scores whose slots are in the authors' order instead of the published order."""

import numpy as np

from . import recall
from .ground_truth import GroundTruthGraphs
from .types import GraphScores

RECALL_TOP_K = 20
MIN_RECALL_RATIO = 1.1
MIN_Z_SCORE = 4
"""Prevents false warnings on random predictions."""


def convert_to_published_order(scores: GraphScores, ground_truth: GroundTruthGraphs) -> GraphScores:
    """Return `scores`, whose slots are in source order, in the published order of `ground_truth`."""
    objects = None if scores.objects is None else scores.objects[ground_truth.source_rows]
    return GraphScores(scores.verbs, objects, scores.relations[ground_truth.source_rows])


def build_slot_order_warnings(scores: GraphScores, ground_truth: GroundTruthGraphs) -> list[str]:
    """Return a warning if `scores` do significantly better on `ground_truth` when read in source order.

    The test uses grounded recall, because plain recall ignores slot order if objects are predicted.
    """
    if not _has_higher_scores_in_source_order(scores, ground_truth):
        return []
    graph = ground_truth.triplets.graph
    submitted_recalls, reordered_recalls = (
        np.bincount(
            graph,
            recall.compute_hits(ordered_scores, ground_truth).grounded[
                0, recall.K_VALUES.index(RECALL_TOP_K)
            ],
        )
        / np.bincount(graph)
        for ordered_scores in (scores, convert_to_published_order(scores, ground_truth))
    )
    gains = reordered_recalls - submitted_recalls
    if (
        gains.sum() <= MIN_Z_SCORE * np.linalg.norm(gains)
        or reordered_recalls.sum() < MIN_RECALL_RATIO * submitted_recalls.sum()
    ):
        return []
    return [
        "The slots seem to be in the order of the authors' files, not of the board's inputs: read that way, "
        f"grounded recall (With Constraint gR@{RECALL_TOP_K}) would be "
        f"{100 * reordered_recalls.mean():.1f}, not {100 * submitted_recalls.mean():.1f}. "
        "If so, convert the file with `easg convert authors FILE`. A method that "
        "ignores the boxes looks the same, and needs no change."
    ]


def _has_higher_scores_in_source_order(scores: GraphScores, ground_truth: GroundTruthGraphs) -> bool:
    """A cheap necessary condition, which avoids scoring most files twice."""
    triplets = ground_truth.triplets
    rows = ground_truth.slot_offsets[triplets.graph] + triplets.slot
    return any(
        matrix[ground_truth.source_rows[rows], labels].sum() > matrix[rows, labels].sum()
        for matrix, labels in ((scores.relations, triplets.relation), (scores.objects, triplets.object))
        if matrix is not None
    )
