"""Converts the dictionary that an STTran-style model returns for one video."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...datasets.action_genome.annotations import PERSON_LABEL, RELATION_GROUPS
from ...formats.error_collector import build_fatal_error
from ..generation.probabilities import compute_softmax
from .types import FramePredictions, compute_segment_starts

_OUTPUT_HINT = "Pass the dictionary that STTran's evaluate_scene_graph takes, with the ids of all its frames."


def convert_video_output(
    output: Mapping[str, Any],
    frame_count: int,
    convert_to_array: Callable[[Any], NDArray[Any]],
    *,
    has_given_labels: bool,
    has_attention_logits: bool,
) -> FramePredictions:
    """Return the predictions in `output` for a video of `frame_count` frames.

    `convert_to_array` converts a tensor. With `has_given_labels`, the classes are `labels` and `scores`, else
    `pred_labels` and `pred_scores`. `has_attention_logits` applies a softmax. Raises InvalidSubmissionError.
    """

    def read_array(name: str, *shape: int | None) -> NDArray[Any]:
        if name not in output:
            raise build_fatal_error(f'The output has no "{name}".', _OUTPUT_HINT, name)
        array = convert_to_array(output[name])
        if not array.size and not shape[0]:
            return np.zeros([size or 0 for size in shape], np.float32)
        if array.ndim != len(shape) or any(
            size not in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
        ):
            expected = ", ".join("n" if size is None else str(size) for size in shape)
            raise build_fatal_error(
                f'"{name}" has the shape {list(array.shape)}; expected [{expected}].', _OUTPUT_HINT, name
            )
        return array

    def read_indices(name: str, limit: int, *shape: int | None) -> NDArray[np.intp]:
        array = read_array(name, *shape)
        if not np.isin(array, np.arange(limit)).all():
            message = (
                f'"{name}" has values from {array.min():g} to {array.max():g}; expected 0 to {limit - 1}.'
            )
            raise build_fatal_error(message, _OUTPUT_HINT, name)
        return array.astype(np.intp)

    boxes = read_array("boxes", None, 5)[:, 1:]
    prefix = "" if has_given_labels else "pred_"
    labels, scores = (read_array(prefix + name, len(boxes)) for name in ("labels", "scores"))
    pairs = read_indices("pair_idx", len(boxes), None, 2)
    frames = read_indices("im_idx", frame_count, len(pairs))
    attention, *other_groups = (
        read_array(f"{group}_distribution", len(pairs), span.stop - span.start)
        for group, span in RELATION_GROUPS.items()
    )
    if has_attention_logits:
        if len(pairs) and attention.min() >= 0 and np.allclose(attention.sum(axis=1), 1, atol=1e-3):
            raise build_fatal_error(
                '"attention_distribution" holds probabilities, and logits were expected.',
                "STTran's evaluator overwrites it: add the output first, or pass attention_logits=False.",
            )
        attention = compute_softmax(attention.astype(np.float64)).astype(attention.dtype)
    if len(wrong_labels := labels[pairs[:, 0]][labels[pairs[:, 0]] != PERSON_LABEL + 1]):
        raise build_fatal_error(
            f"The first box of a pair has the label {wrong_labels[0]:g}; expected 1, the person.",
            "Keep STTran's index offset, where 0 is the background, and order each pair as (person, object).",
            prefix + "labels",
        )

    order = np.argsort(frames, kind="stable")
    pairs, frames = pairs[order], frames[order]
    object_counts = np.bincount(frames, minlength=frame_count)
    first_pairs = compute_segment_starts(object_counts)
    if (pairs[:, 0] != pairs[first_pairs[frames], 0]).any():
        raise build_fatal_error(
            "The pairs of a frame have several persons.", "Keep one person per frame.", "pair_idx"
        )
    first_pairs = first_pairs[object_counts > 0]
    rows = np.insert(pairs[:, 1], first_pairs, pairs[first_pairs, 0])
    return FramePredictions(
        object_counts + (object_counts > 0),
        boxes[rows],
        labels[rows].astype(np.intp) - 1,
        scores[rows],
        np.hstack([attention, *other_groups])[order],
    )
