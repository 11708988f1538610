"""Breakdowns and confusions of the detection track."""

import numpy as np
from numpy.typing import NDArray

from ...error_analysis import (
    POOLED_RECALL_HELP_TEXT,
    Breakdown,
    Confusion,
    build_outcome_breakdown,
    compute_group_mean_rows,
    find_most_frequent_confusions,
)
from ...task import Labels
from ...vocabulary import Vocabulary
from ..generation.breakdowns import RECALL_TOP_K, build_breakdowns, build_class_breakdowns
from ..generation.recall import K_VALUES
from .matching import MIN_IOU, Matches, build_true_detections, compute_hits, match_candidates
from .types import NO_LABEL, Detections, DetectionTarget

COLUMN_TITLES = (f"With Constraint R@{RECALL_TOP_K}", f"No Constraint R@{RECALL_TOP_K}")
BOX_AREA_LIMITS = (0.02, 0.06)
"""Fractions of the frame, which divide Ego4D-EASG's boxes into about equal thirds."""
BOX_SIZE_LABELS = ("Small (under 2% of the frame)", "Medium", "Large (6% or more)")


def compute_breakdowns(
    detections: Detections, labels: Labels[DetectionTarget], vocabulary: Vocabulary
) -> list[Breakdown]:
    """Return the recall of `detections` on `labels` by outcome, box size and the classes of `vocabulary`."""
    truth = build_true_detections(labels)
    matches = match_candidates(detections, truth)
    hits = _compute_breakdown_hits(matches)
    areas = np.maximum.reduceat(truth.boxes[:, 2] * truth.boxes[:, 3], truth.box_offsets)
    return [
        _build_outcome_breakdown(matches, hits[:, 0] > 0),
        Breakdown(
            "By box size",
            f"{POOLED_RECALL_HELP_TEXT} An object with several boxes has the size of the largest.",
            "triplets",
            COLUMN_TITLES,
            compute_group_mean_rows(BOX_SIZE_LABELS, np.digitize(areas, BOX_AREA_LIMITS), hits),
        ),
        *build_breakdowns(hits, COLUMN_TITLES, truth.triplets, vocabulary),
    ]


def compute_class_breakdowns(
    detections: Detections, labels: Labels[DetectionTarget], vocabulary: Vocabulary
) -> dict[str, Breakdown]:
    """Return the recall of `detections` on `labels` for each class of `vocabulary`, by class type."""
    truth = build_true_detections(labels)
    hits = _compute_breakdown_hits(match_candidates(detections, truth))
    return build_class_breakdowns(hits, COLUMN_TITLES, truth.triplets, vocabulary)


def compute_confusions(
    detections: Detections, labels: Labels[DetectionTarget], vocabulary: Vocabulary
) -> list[Confusion]:
    """Return the most frequent errors of `detections` on `labels`, with the labels of `vocabulary`.

    The verb is the best candidate's. A slot's object is that of the first candidate that overlaps its box,
    and its relation that of the first one that also has its object.
    """
    truth = build_true_detections(labels)
    triplets, matches = truth.triplets, match_candidates(detections, truth)
    is_graph_start = np.diff(triplets.graph, prepend=-1) != 0
    is_slot_start = is_graph_start | (np.diff(triplets.slot, prepend=-1) != 0)

    def get_first_labels(is_match: NDArray[np.bool_], field_index: int) -> NDArray[np.intp]:
        first_labels = detections.labels[truth.sample_indices, is_match.argmax(axis=1), field_index]
        return np.asarray(np.where(is_match.any(axis=1), first_labels, NO_LABEL), np.intp)

    verbs = detections.labels[truth.sample_indices, 0, 0].astype(np.intp)
    objects = get_first_labels(matches.iou >= MIN_IOU, 1)
    relations = get_first_labels((matches.iou >= MIN_IOU) & matches.has_object, 2)
    # If a slot has two true relations, either one is correct.
    slots = is_slot_start.cumsum()
    has_wrong_relation = (relations != NO_LABEL) & ~np.isin(slots, slots[relations == triplets.relation])
    return [
        confusion
        for kind, names, true_indices, predicted_indices, is_counted in (
            ("verb", vocabulary.verbs, triplets.verb, verbs, is_graph_start),
            ("object", vocabulary.objects, triplets.object, objects, is_slot_start),
            ("relation", vocabulary.relations, triplets.relation, relations, has_wrong_relation),
        )
        for confusion in find_most_frequent_confusions(
            kind, names, true_indices[is_counted], predicted_indices[is_counted]
        )
    ]


def _compute_breakdown_hits(matches: Matches) -> NDArray[np.float64]:
    """Return [triplets, COLUMN_TITLES]."""
    return compute_hits(matches)[:, K_VALUES.index(RECALL_TOP_K)].T.astype(np.float64)


def _build_outcome_breakdown(matches: Matches, is_found: NDArray[np.bool_]) -> Breakdown:
    overlaps, locates_slot = matches.iou >= MIN_IOU, matches.locates_slot

    def is_in_top_k(is_match: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(is_match[:, :RECALL_TOP_K].any(axis=1))

    conditions = {
        "Found": is_found,
        "Located, with another relation first": is_in_top_k(locates_slot),
        f"Located after rank {RECALL_TOP_K}": locates_slot.any(axis=1),
        "Right box and object, wrong verb": is_in_top_k(overlaps & matches.has_object),
        "Right verb and object, wrong box": is_in_top_k(matches.has_verb & matches.has_object),
        "Right box, wrong object": is_in_top_k(overlaps),
        "Not detected": np.ones_like(is_found),
    }
    return build_outcome_breakdown(conditions, RECALL_TOP_K)
