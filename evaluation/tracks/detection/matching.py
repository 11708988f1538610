"""Matches candidates to true triplets by their labels and boxes."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...boxes import compute_iou
from ...task import Labels
from ..generation.ground_truth import IndexArray, TripletArrays, build_triplet_arrays, build_triplet_table
from ..generation.recall import K_VALUES
from ..scoring_cache import cache_during_scoring
from .types import MAX_CANDIDATE_COUNT, Detections, DetectionTarget

MIN_IOU = 0.5


class TrueDetections(NamedTuple):
    triplets: TripletArrays
    sample_indices: IndexArray
    """For each triplet, the index of its sample in the inputs."""
    boxes: NDArray[np.float64]  # [true boxes, 4]: each triplet's boxes, so a slot's can repeat
    box_counts: IndexArray  # [triplets]

    @property
    def box_offsets(self) -> IndexArray:
        return self.box_counts.cumsum() - self.box_counts


class Matches(NamedTuple):
    """Compares each true triplet with each candidate of its sample. Arrays are [triplets, ranks]."""

    has_verb: NDArray[np.bool_]
    has_object: NDArray[np.bool_]
    has_relation: NDArray[np.bool_]
    iou: NDArray[np.float64]
    """The maximum over the slot's boxes."""

    @property
    def locates_slot(self) -> NDArray[np.bool_]:
        return self.has_verb & self.has_object & (self.iou >= MIN_IOU)


@cache_during_scoring
def build_true_detections(labels: Labels[DetectionTarget]) -> TrueDetections:
    """Return the triplets and boxes of `labels` as flat arrays."""
    triplets = build_triplet_arrays(build_triplet_table(labels.targets))
    boxes = [
        labels.targets[graph].boxes[slot]
        for graph, slot in zip(triplets.graph.tolist(), triplets.slot.tolist(), strict=True)
    ]
    return TrueDetections(
        triplets,
        np.array(labels.sample_indices)[triplets.graph],
        np.array(list(chain.from_iterable(boxes))),
        np.array(list(map(len, boxes))),
    )


def compute_best_iou(candidate_boxes: NDArray[np.float64], truth: TrueDetections) -> NDArray[np.float64]:
    """Return [triplets, ranks]: the IoU of `candidate_boxes` [samples, ranks, 4] with those of `truth`."""
    iou = compute_iou(candidate_boxes[truth.sample_indices.repeat(truth.box_counts)], truth.boxes[:, None])
    offsets = truth.box_offsets
    best_iou = iou[offsets]
    for box_index in range(1, truth.box_counts.max()):
        rows = np.flatnonzero(truth.box_counts > box_index)
        best_iou[rows] = np.maximum(best_iou[rows], iou[offsets[rows] + box_index])
    return best_iou


@cache_during_scoring
def match_candidates(detections: Detections, truth: TrueDetections) -> Matches:
    """Return the comparison of `detections` with each triplet of `truth`."""
    verbs, objects, relations = np.moveaxis(detections.labels[truth.sample_indices], -1, 0)
    return Matches(
        verbs == truth.triplets.verb[:, None],
        objects == truth.triplets.object[:, None],
        relations == truth.triplets.relation[:, None],
        compute_best_iou(detections.boxes, truth),
    )


def find_first_ranks(is_match: NDArray[np.bool_]) -> IndexArray:
    """Return the first true column of each row of `is_match`, or MAX_CANDIDATE_COUNT if it has none."""
    return np.where(is_match.any(axis=1), is_match.argmax(axis=1), MAX_CANDIDATE_COUNT)


def compute_hits(matches: Matches) -> NDArray[np.bool_]:
    """Return [modes, Ks, triplets]: whether `matches` recall each triplet in the top K.

    No Constraint needs any candidate that locates the slot and has the relation. With Constraint, it must be
    the first candidate that locates the slot.
    """
    locates_slot = matches.locates_slot
    ranks = find_first_ranks(locates_slot & matches.has_relation)
    constrained_ranks = np.where(ranks == find_first_ranks(locates_slot), ranks, MAX_CANDIDATE_COUNT)
    return np.stack([constrained_ranks, ranks])[:, None] < np.array(K_VALUES)[:, None]
