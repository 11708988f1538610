"""Reads detection candidates from .npz or safetensors arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...formats.arrays import ArrayFile, require_numeric_dtype
from ...formats.error_collector import ErrorCollector, build_fatal_error, check_count_limit
from ...formats.ids import match_ids
from ...task import Inputs
from .label_lookup import find_label_indices
from .types import LABEL_FIELDS, NO_LABEL, CandidateTable, DetectionSample

_SHAPE_HINT = (
    "Save boxes as [ids, K, 4] and verbs, objects, relations and scores as [ids, K]. "
    "Or save one row per candidate, and candidate_counts with one number per id."
)


def read_candidate_arrays(
    arrays: ArrayFile,
    inputs: Inputs[DetectionSample],
    max_candidate_count: int,
    error_collector: ErrorCollector,
) -> CandidateTable:
    """Return at most `max_candidate_count` candidates for `inputs` from `arrays`, without padding.

    Errors are added to `error_collector`, or raised as InvalidSubmissionError.
    """
    ids, boxes = arrays.get_ids(), arrays.read_array("boxes")
    counts = _read_candidate_counts(arrays, len(ids), boxes.shape, max_candidate_count)
    shape = boxes.shape[:-1]
    boxes = _read_numbers(arrays, "boxes", boxes.shape).reshape(-1, 4)
    scores = _read_numbers(arrays, "scores", shape).ravel() if "scores" in arrays else np.zeros(len(boxes))
    id_indices = np.arange(len(ids)).repeat(counts)
    sample_ids = np.array(ids, object)[id_indices].tolist()
    labels = np.column_stack(
        [_read_labels(arrays, name, shape, inputs, sample_ids, error_collector) for name in LABEL_FIELDS]
    )
    offsets = np.append(0, counts.cumsum())

    def are_samples_identical(first: int, second: int) -> bool:
        return all(
            np.array_equal(
                array[offsets[first] : offsets[first + 1]],
                array[offsets[second] : offsets[second + 1]],
                equal_nan=True,
            )
            for array in (labels, boxes, scores)
        )

    expected_ids = [sample.id for sample in inputs.samples]
    rows = match_ids(ids, ["ids"] * len(ids), expected_ids, error_collector, are_samples_identical)
    sample_indices = np.array([-1 if row is None else row for row in rows], np.intp)[id_indices]
    is_padding = labels == NO_LABEL
    if not error_collector.error_count and (is_padding.any(axis=1) != is_padding.all(axis=1)).any():
        error_collector.add_error(
            "A candidate has the label -1 in only some of verbs, objects and relations.",
            "Mark padding with -1 in all three arrays.",
        )
    is_kept = (sample_indices >= 0) & ~is_padding.any(axis=1)
    return CandidateTable(sample_indices[is_kept], labels[is_kept], boxes[is_kept], scores[is_kept])


def _read_candidate_counts(
    arrays: ArrayFile, id_count: int, box_shape: tuple[int, ...], max_candidate_count: int
) -> NDArray[np.intp]:
    if len(box_shape) == 3 and box_shape[::2] == (id_count, 4) and "candidate_counts" not in arrays:
        check_count_limit(id_count * box_shape[1], max_candidate_count, "candidates")
        return np.full(id_count, box_shape[1])
    if box_shape[1:] != (4,):
        message = f'"boxes" has the shape {list(box_shape)}, and the file has {id_count:,} ids.'
        raise build_fatal_error(message, _SHAPE_HINT, "boxes")
    check_count_limit(box_shape[0], max_candidate_count, "candidates")
    if "candidate_counts" not in arrays:
        raise build_fatal_error('The array "candidate_counts" is missing.', _SHAPE_HINT, "candidate_counts")
    counts = _read_numbers(arrays, "candidate_counts", (id_count,))
    if not np.isin(counts, np.arange(box_shape[0] + 1)).all() or counts.sum() != box_shape[0]:
        message = f'"candidate_counts" must be non-negative integers that sum to the {box_shape[0]:,} boxes.'
        raise build_fatal_error(message, _SHAPE_HINT, "candidate_counts")
    return counts.astype(np.intp)


def _read_array(arrays: ArrayFile, name: str, expected_shape: tuple[int, ...]) -> NDArray[Any]:
    array = arrays.read_array(name)
    if array.shape != expected_shape:
        message = f'"{name}" has the shape {list(array.shape)}; expected {list(expected_shape)}.'
        raise build_fatal_error(message, _SHAPE_HINT, name)
    return array


def _read_numbers(arrays: ArrayFile, name: str, expected_shape: tuple[int, ...]) -> NDArray[np.float64]:
    array = _read_array(arrays, name, expected_shape)
    require_numeric_dtype(array, name)
    return array.astype(np.float64)


def _read_labels(
    arrays: ArrayFile,
    field_name: str,
    expected_shape: tuple[int, ...],
    inputs: Inputs[DetectionSample],
    sample_ids: list[str],
    error_collector: ErrorCollector,
) -> NDArray[np.int32]:
    name = f"{field_name}s"
    classes = getattr(inputs.vocabulary, name)
    if _read_array(arrays, name, expected_shape).dtype.kind in "SU":
        texts = arrays.read_strings(name, len(sample_ids))
        indices = np.full(len(texts), NO_LABEL, np.int32)
        rows = [row for row, text in enumerate(texts) if text]  # An empty name is padding.
        indices[rows] = find_label_indices(
            field_name,
            classes,
            [texts[row] for row in rows],
            [sample_ids[row] for row in rows],
            error_collector,
        )
        return indices
    numbers = _read_numbers(arrays, name, expected_shape).ravel()
    if (is_invalid := ~np.isin(numbers, np.arange(NO_LABEL, len(classes)))).any():
        raise build_fatal_error(
            f'"{name}" holds {numbers[is_invalid][0]:g}; the classes are 0 to {len(classes) - 1}.',
            "Save each candidate's index in the vocabulary, with no background class, or its class name.",
            name,
        )
    return numbers.astype(np.int32)
