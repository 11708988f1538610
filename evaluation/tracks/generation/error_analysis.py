"""Breakdowns, confusions and predicted graphs of the generation tracks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...error_analysis import (
    NO_PREDICTION_LABEL,
    Breakdown,
    Confusion,
    Content,
    find_most_frequent_confusions,
)
from ...vocabulary import Vocabulary
from . import recall
from .breakdowns import RECALL_TOP_K, build_breakdowns, build_class_breakdowns
from .ground_truth import GroundTruthGraphs, IndexArray
from .ranking import ScoreArray
from .types import GraphScores, GraphTarget

BREAKDOWN_COLUMN_TITLES = (
    f"With Constraint R@{RECALL_TOP_K}",
    f"With Constraint jR@{RECALL_TOP_K}",
    f"With Constraint gR@{RECALL_TOP_K}",
    f"No Constraint R@{RECALL_TOP_K}",
)


def compute_breakdowns(
    scores: GraphScores, ground_truth: GroundTruthGraphs, vocabulary: Vocabulary
) -> list[Breakdown]:
    """Return the recall of `scores` on `ground_truth` by relation of `vocabulary` and by class frequency."""
    hits = _compute_breakdown_hits(scores, ground_truth)
    return build_breakdowns(hits, BREAKDOWN_COLUMN_TITLES, ground_truth.triplets, vocabulary)


def compute_class_breakdowns(
    scores: GraphScores, ground_truth: GroundTruthGraphs, vocabulary: Vocabulary
) -> dict[str, Breakdown]:
    """Return the recall of `scores` on `ground_truth` for each class of `vocabulary`, by class type."""
    hits = _compute_breakdown_hits(scores, ground_truth)
    return build_class_breakdowns(hits, BREAKDOWN_COLUMN_TITLES, ground_truth.triplets, vocabulary)


def _compute_breakdown_hits(scores: GraphScores, ground_truth: GroundTruthGraphs) -> NDArray[np.float64]:
    """Return [triplets, BREAKDOWN_COLUMN_TITLES]."""
    ungrounded_hits, grounded_hits, joint_hits = (
        hits[:, recall.K_VALUES.index(RECALL_TOP_K)] for hits in recall.compute_hits(scores, ground_truth)
    )
    columns = ungrounded_hits[0], joint_hits[0], grounded_hits[0], ungrounded_hits[1]
    return np.column_stack(columns).astype(np.float64)


def compute_confusions(
    scores: GraphScores, ground_truth: GroundTruthGraphs, vocabulary: Vocabulary
) -> list[Confusion]:
    """Return the most frequent top-1 errors of `scores` on `ground_truth`, with `vocabulary`'s labels."""
    triplets = ground_truth.triplets
    slot_rows = ground_truth.slot_offsets[triplets.graph] + triplets.slot
    graph_starts = np.flatnonzero(np.diff(triplets.graph, prepend=-1))  # each graph's first triplet
    slot_starts = np.flatnonzero(np.diff(slot_rows, prepend=-1))
    confusions = []
    if scores.verbs is not None:
        predicted_indices = _get_top1_indices(scores.verbs)[ground_truth.graph_rows]
        confusions += find_most_frequent_confusions(
            "verb", vocabulary.verbs, triplets.verb[graph_starts], predicted_indices
        )
    if scores.objects is not None:
        predicted_indices = _get_top1_indices(scores.objects)[slot_rows[slot_starts]]
        confusions += find_most_frequent_confusions(
            "object", vocabulary.objects, triplets.object[slot_starts], predicted_indices
        )
    # If a slot has two true relations, either one is correct.
    predicted_indices = _get_top1_indices(scores.relations)[slot_rows]
    is_incorrect = ~np.isin(slot_rows, slot_rows[predicted_indices == triplets.relation])
    return confusions + find_most_frequent_confusions(
        "relation", vocabulary.relations, triplets.relation[is_incorrect], predicted_indices[is_incorrect]
    )


def describe_sample(
    scores: GraphScores, vocabulary: Vocabulary, graph_row: int, slot_offset: int, target: GraphTarget
) -> tuple[Content, Content]:
    """Return the top-1 graph of `scores` and the graph of `target`, with `vocabulary`'s labels.

    The sample's scores are at `graph_row` and from `slot_offset`.
    """
    slot_rows = slice(slot_offset, slot_offset + len(target.objects))
    verb = target.verb if scores.verbs is None else int(_get_top1_indices(scores.verbs[graph_row]))
    objects = (
        target.objects if scores.objects is None else _get_top1_indices(scores.objects[slot_rows]).tolist()
    )
    relations = _get_top1_indices(scores.relations[slot_rows, None]).tolist()
    return _build_graph_content(vocabulary, verb, objects, relations), _build_graph_content(
        vocabulary, target.verb, target.objects, target.relations
    )


def _get_top1_indices(scores: ScoreArray) -> IndexArray:
    """Return the argmax of each row of `scores`, or -1 if all of its labels are absent."""
    top_indices = scores.argmax(axis=-1, keepdims=True)
    return np.where(np.take_along_axis(scores, top_indices, axis=-1) < 0, -1, top_indices)[..., 0]


def _get_label(labels: Sequence[str], index: int) -> str:
    return labels[index] if index >= 0 else NO_PREDICTION_LABEL


def _build_graph_content(
    vocabulary: Vocabulary, verb: int, objects: Sequence[int], relations: Sequence[Sequence[int]]
) -> Content:
    verb_label = _get_label(vocabulary.verbs, verb)
    edges = (
        (verb_label, _get_label(vocabulary.relations, relation), _get_label(vocabulary.objects, label))
        for label, slot_relations in zip(objects, relations, strict=True)
        for relation in slot_relations
    )
    return Content(triplets=(("camera wearer", "verb", verb_label), *edges))
