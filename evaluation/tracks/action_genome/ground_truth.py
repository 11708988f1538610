"""The targets of a split as flat arrays."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import RELATION_COUNT, FrameGraph
from ...error_analysis import ClassSupport
from ...vocabulary import Vocabulary
from ..identity_cache import cache_by_identity
from .types import FrameLabels, compute_segment_starts, flatten_rows


class GroundTruth(NamedTuple):
    person_boxes: NDArray[np.float64]  # [frames, 4]
    object_counts: NDArray[np.intp]  # [frames]
    object_boxes: NDArray[np.float64]  # [objects, 4]
    object_labels: NDArray[np.intp]  # [objects]
    triplet_counts: NDArray[np.intp]  # [objects]
    triplet_frames: NDArray[np.intp]  # [triplets]
    triplet_objects: NDArray[np.intp]  # [triplets], indices of objects
    triplet_relations: NDArray[np.intp]  # [triplets]


@cache_by_identity
def get_ground_truth(labels: FrameLabels) -> GroundTruth:
    """Return the arrays of the targets in `labels`."""
    return build_ground_truth(labels.targets)


def build_ground_truth(graphs: Sequence[FrameGraph]) -> GroundTruth:
    """Return the arrays of `graphs`."""
    box_counts = np.array([len(graph.labels) for graph in graphs], np.intp)
    boxes = flatten_rows(chain.from_iterable([graph.boxes for graph in graphs]), np.float64).reshape(-1, 4)
    classes = flatten_rows([graph.labels for graph in graphs], np.intp)
    relation_rows = list(chain.from_iterable([graph.relations for graph in graphs]))
    triplet_counts = np.fromiter(map(len, relation_rows), np.intp)
    person_rows = compute_segment_starts(box_counts)
    return GroundTruth(
        boxes[person_rows],
        box_counts - 1,
        np.delete(boxes, person_rows, axis=0),
        np.delete(classes, person_rows),
        triplet_counts,
        np.arange(len(graphs)).repeat(box_counts - 1).repeat(triplet_counts),
        np.arange(len(triplet_counts)).repeat(triplet_counts),
        flatten_rows(relation_rows, np.intp),
    )


def compute_relation_support(labels: FrameLabels, vocabulary: Vocabulary) -> ClassSupport:
    """Return how many frames of `labels` have each relation of `vocabulary`."""
    truth = get_ground_truth(labels)
    is_present = np.zeros((len(labels.targets), RELATION_COUNT), bool)
    is_present[truth.triplet_frames, truth.triplet_relations] = True
    frame_counts = Counter(dict(zip(vocabulary.relations, is_present.sum(axis=0).tolist(), strict=True)))
    counts = {name: count for name, count in frame_counts.most_common() if count}
    return ClassSupport("mR@K", "relation", "frames", counts)
