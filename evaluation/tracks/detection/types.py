"""The sample, target and prediction types of the detection track."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...datasets.ego4d_easg.annotations import Location
from ...vocabulary import Box
from ..generation.types import GraphLabels

MAX_CANDIDATE_COUNT = 50
"""The largest K. Later candidates of a sample cannot count."""
NO_LABEL = -1
LABEL_FIELDS = ("verb", "object", "relation")


class DetectionSample(Struct, frozen=True, omit_defaults=True, gc=False):
    """A graph's id and its position in the video. `location` is None in a hidden split."""

    id: str
    location: Location | None = None


class DetectionTarget(GraphLabels, frozen=True, gc=False):
    """The slots of a graph that have a box in the PNR frame."""

    boxes: tuple[tuple[Box, ...], ...]
    """Per slot, its PNR boxes."""


class Detections(NamedTuple):
    """Each sample's candidates, best first, padded with NO_LABEL and empty boxes."""

    labels: NDArray[np.int32]  # [samples, MAX_CANDIDATE_COUNT, LABEL_FIELDS]: vocabulary indices
    boxes: NDArray[np.float64]  # [samples, MAX_CANDIDATE_COUNT, 4]


class CandidateTable(NamedTuple):
    """The candidates of all samples, unranked, as aligned arrays."""

    sample_indices: NDArray[np.intp]
    labels: NDArray[np.int32]  # [candidates, LABEL_FIELDS]
    boxes: NDArray[np.float64]  # [candidates, 4]
    scores: NDArray[np.float64]


def rank_candidates(table: CandidateTable, sample_count: int) -> Detections:
    """Return the best candidates of `table` for each of `sample_count` samples. Ties keep their order."""
    order = np.lexsort((-table.scores, table.sample_indices))
    sample_indices = table.sample_indices[order]
    ranks = np.arange(len(order)) - np.searchsorted(sample_indices, sample_indices)
    is_kept = ranks < MAX_CANDIDATE_COUNT
    cells, rows = (sample_indices[is_kept], ranks[is_kept]), order[is_kept]
    detections = Detections(
        np.full((sample_count, MAX_CANDIDATE_COUNT, len(LABEL_FIELDS)), NO_LABEL, np.int32),
        np.zeros((sample_count, MAX_CANDIDATE_COUNT, 4)),
    )
    detections.labels[cells], detections.boxes[cells] = table.labels[rows], table.boxes[rows]
    return detections
