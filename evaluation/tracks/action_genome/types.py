"""The samples and predictions of the Action Genome tracks. A target is a `FrameGraph`."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import Corners, FrameGraph
from ...task import Inputs, Labels

CONSTRAINT_MODES = ("with_constraint", "semi_constraint", "no_constraint")
K_VALUES = (10, 20, 50)


class FrameSample(Struct, frozen=True, gc=False, omit_defaults=True):
    id: str
    size: tuple[int, int]
    """(width, height) in pixels."""
    boxes: tuple[Corners, ...] = ()
    """The person's is first. Empty unless the track gives the boxes."""
    labels: tuple[int, ...] = ()
    """One per box. Empty unless the track gives the classes."""


FrameInputs = Inputs[FrameSample]
FrameLabels = Labels[FrameGraph]


class FramePredictions(NamedTuple):
    """The arrays of a submission. A frame's boxes are contiguous, and its first box is the person."""

    box_counts: NDArray[np.intp]  # [frames]
    boxes: NDArray[np.floating[Any]]  # [boxes, 4]
    labels: NDArray[np.intp]  # [boxes]
    box_scores: NDArray[np.floating[Any]]  # [boxes]
    relations: NDArray[np.floating[Any]]  # [object boxes, relations]

    @property
    def object_counts(self) -> NDArray[np.intp]:
        """The number of boxes other than the person's in each frame."""
        return np.maximum(self.box_counts - 1, 0)

    def select_frames(self, indices: NDArray[np.intp]) -> "FramePredictions":
        """Return the predictions of the frames at `indices`, in that order."""
        if np.array_equal(indices, np.arange(len(self.box_counts))):
            return self
        rows = select_segment_rows(self.box_counts, indices)
        return FramePredictions(
            self.box_counts[indices],
            self.boxes[rows],
            self.labels[rows],
            self.box_scores[rows],
            self.relations[select_segment_rows(self.object_counts, indices)],
        )


def compute_segment_starts(counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the first row of each of the consecutive segments whose lengths are `counts`."""
    return counts.cumsum() - counts


def select_segment_rows(counts: NDArray[np.intp], indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rows of the segments at `indices`, among consecutive segments whose lengths are `counts`."""
    selected_counts = counts[indices]
    shifts = compute_segment_starts(counts)[indices] - compute_segment_starts(selected_counts)
    return shifts.repeat(selected_counts) + np.arange(selected_counts.sum())


def flatten_rows(rows: Iterable[Iterable[Any]], dtype: type[Any]) -> NDArray[Any]:
    """Return the items of all `rows` as a vector of `dtype`."""
    return np.fromiter(chain.from_iterable(rows), dtype)
