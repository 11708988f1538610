"""Checks a submission's arrays, and completes them with what the track gives."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import (
    FILTERED_OBJECT_FILE_NAME,
    OBJECT_COUNT,
    PERSON_LABEL,
    RELATION_COUNT,
    RELATION_GROUPS,
)
from ...errors import InvalidSubmissionError, ValidationIssue
from ...formats.arrays import require_numeric_dtype
from ...formats.error_collector import build_fatal_error
from ...vocabulary import MAX_FRACTION_COORDINATE
from ..generation.probabilities import compute_sigmoid, compute_softmax
from .types import FramePredictions, FrameSample, compute_segment_starts, flatten_rows

MAX_BOXES_PER_FRAME = 1000
MAX_INVERTED_BOX_SHARE = 0.05
"""A detector's regression inverts a few boxes, which match nothing. More are another layout."""
SHAPE_HINT = (
    "Save box_counts [frames], boxes [boxes, 4], labels and box_scores [boxes], and relations "
    f"[boxes - frames, {RELATION_COUNT}], which has no row for a person."
)
_BOX_HINT = "Save boxes as (x1, y1, x2, y2) in pixels of the original frame."
_LABEL_HINT = "Save line indices of object_classes.txt: person is 0, and STTran's indices are 1 higher."
_FILE_HINT = (
    f"Use the boxes of the board's inputs. STTran's sgcls runs use {FILTERED_OBJECT_FILE_NAME}, "
    "so the scored data needs that file in annotations/ too."
)


def build_predictions(
    arrays: Mapping[str, NDArray[Any]], samples: Sequence[FrameSample], has_logits: bool, warnings: list[str]
) -> FramePredictions:
    """Return the predictions for `samples` in `arrays`, which are keyed by the fields of FramePredictions.

    `has_logits` applies to the relations. Appends to `warnings`, and raises InvalidSubmissionError.
    """
    given_counts = np.array([len(sample.boxes) for sample in samples], np.intp)
    has_given_boxes, has_given_labels = bool(samples[0].boxes), bool(samples[0].labels)
    counts = given_counts
    if "box_counts" in arrays or not has_given_boxes:
        counts = _convert_to_indices(arrays, "box_counts", len(samples), MAX_BOXES_PER_FRAME, SHAPE_HINT)
    uses_given_boxes = has_given_boxes and "boxes" not in arrays
    uses_given_labels = has_given_labels and "labels" not in arrays
    if has_given_boxes:
        _check_given_counts(counts, given_counts, samples, uses_given_boxes or uses_given_labels, warnings)
    box_count, person_rows = int(counts.sum()), compute_segment_starts(counts)[counts > 0]

    if uses_given_boxes:
        corners = chain.from_iterable([sample.boxes for sample in samples])
        boxes = flatten_rows(corners, np.float64).reshape(-1, 4)
    else:
        boxes = _read_boxes(arrays, box_count)
    if uses_given_labels:
        labels = flatten_rows([sample.labels for sample in samples], np.intp)
    else:
        labels = _read_labels(arrays, box_count, person_rows, samples, counts)
    if has_given_labels and "box_scores" not in arrays:
        box_scores = np.ones(box_count, np.float32)
    else:
        box_scores = _get_numbers(arrays, "box_scores", (box_count,))
        _require_probabilities(box_scores, "box_scores", "Save each box's class probability.")
    relations = _get_numbers(arrays, "relations", (box_count - len(person_rows), RELATION_COUNT))
    if has_logits:
        relations = convert_logits(relations)
    _require_probabilities(
        relations,
        "relations",
        'Apply softmax to the attention columns and a sigmoid to the others, or set "logits" to true.',
    )
    return FramePredictions(counts, boxes, labels, box_scores, relations)


def convert_logits(logits: NDArray[Any]) -> NDArray[np.float64]:
    """Return probabilities for `logits` [objects, relations]: softmax over attention, else a sigmoid."""
    logits, span = logits.astype(np.float64), RELATION_GROUPS["attention"]
    probabilities = compute_sigmoid(logits)
    probabilities[:, span] = compute_softmax(logits[:, span])
    return probabilities


def _get_numbers(arrays: Mapping[str, NDArray[Any]], name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    if name not in arrays:
        raise build_fatal_error(f'"{name}" is missing, and this track does not give it.', SHAPE_HINT, name)
    array = arrays[name]
    require_numeric_dtype(array, name)
    if array.shape != shape and (array.size or shape[0]):
        message = f'"{name}" has the shape {list(array.shape)}; expected {list(shape)}.'
        raise build_fatal_error(message, SHAPE_HINT, name)
    # float16 arithmetic is emulated, and slow.
    dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    return np.ascontiguousarray(array, dtype).reshape(shape)


def _convert_to_indices(
    arrays: Mapping[str, NDArray[Any]], name: str, count: int, maximum: int, fix: str
) -> NDArray[np.intp]:
    values = _get_numbers(arrays, name, (count,))
    if (is_invalid := (values < 0) | (values > maximum) | (values != np.floor(values))).any():
        message = f'"{name}" holds {values[is_invalid][0]:g}; expected integers from 0 to {maximum:,}.'
        raise build_fatal_error(message, fix, name)
    return values.astype(np.intp)


def _require_probabilities(values: NDArray[Any], name: str, fix: str) -> None:
    if values.size and not (values.min() >= 0 and values.max() <= 1):
        value = values[~((values >= 0) & (values <= 1))][0]
        raise build_fatal_error(f'"{name}" holds {value:g}; expected probabilities from 0 to 1.', fix, name)


def _check_given_counts(
    counts: NDArray[np.intp],
    given_counts: NDArray[np.intp],
    samples: Sequence[FrameSample],
    requires_all_boxes: bool,
    warnings: list[str],
) -> None:
    """A file with its own boxes and labels may reorder or drop the given boxes, as STTran's sgcls does."""
    if len(frames := np.flatnonzero(counts != given_counts if requires_all_boxes else counts > given_counts)):
        message = (
            f"The frame has {counts[frames[0]]} boxes, and the track gives {given_counts[frames[0]]} "
            f"({len(frames):,} frames differ)."
        )
        raise InvalidSubmissionError(
            [ValidationIssue(message, _FILE_HINT, samples[int(frames[0])].id, "box_counts")]
        )
    if frame_count := np.count_nonzero(counts < given_counts):
        warnings.append(f"{frame_count:,} of the frames have fewer boxes than the track gives. {_FILE_HINT}")


def _read_boxes(arrays: Mapping[str, NDArray[Any]], box_count: int) -> NDArray[Any]:
    if "boxes" in arrays and arrays["boxes"].shape == (box_count, 5):
        message = '"boxes" has 5 columns. In STTran\'s box layout, the first is the frame index.'
        raise build_fatal_error(message, "Save boxes[:, 1:].", "boxes")
    boxes = _get_numbers(arrays, "boxes", (box_count, 4))
    if not box_count:
        return boxes
    if not (largest_coordinate := np.abs(boxes).max()) < 1e6:
        message = f'"boxes" holds {largest_coordinate:g}, which is not a pixel coordinate.'
        raise build_fatal_error(message, _BOX_HINT, "boxes")
    if 0 < largest_coordinate <= MAX_FRACTION_COORDINATE:
        message = f"The largest coordinate is {largest_coordinate:g}, so the boxes are fractions, not pixels."
        raise build_fatal_error(message, _BOX_HINT, "boxes")
    inverted_share = np.mean((boxes[:, 2] < boxes[:, 0]) | (boxes[:, 3] < boxes[:, 1]))
    if inverted_share > MAX_INVERTED_BOX_SHARE:
        message = (
            f"{inverted_share:.0%} of the boxes have x2 < x1 or y2 < y1, so their layout seems to be "
            "(x, y, width, height) or (centre x, centre y, width, height)."
        )
        raise build_fatal_error(message, _BOX_HINT, "boxes")
    return boxes


def _read_labels(
    arrays: Mapping[str, NDArray[Any]],
    box_count: int,
    person_rows: NDArray[np.intp],
    samples: Sequence[FrameSample],
    counts: NDArray[np.intp],
) -> NDArray[np.intp]:
    person_labels = _get_numbers(arrays, "labels", (box_count,))[person_rows]
    if len(person_rows) and (person_labels == PERSON_LABEL + 1).all():
        message = "Every frame's first box has the label 1, so the labels have an index offset of +1."
        raise build_fatal_error(message, _LABEL_HINT, "labels")
    labels = _convert_to_indices(arrays, "labels", box_count, OBJECT_COUNT - 1, _LABEL_HINT)
    if len(indices := np.flatnonzero(person_labels != PERSON_LABEL)):
        message = f"The first box has the label {person_labels[indices[0]]:g} ({len(indices):,} frames)."
        fix = "Put the person, whose label is 0, first. A frame without a person has no boxes."
        sample = samples[int(np.flatnonzero(counts)[indices[0]])]
        raise InvalidSubmissionError([ValidationIssue(message, fix, sample.id, "labels")])
    return labels
