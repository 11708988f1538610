"""Box and timing features of slots. They are invariant to the order of a graph's slots."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baselines.generation.timeline import FloatArray, IndexArray, Timeline

PRE, PNR, POST = range(3)
BOX_FEATURE_COUNT = 8
"""The number of features that `compare_boxes` returns. They are the first of the pair features."""


def compute_slot_features(timeline: Timeline) -> FloatArray:
    """Return [slots, features]: the unary, within-graph and within-clip features of `timeline`."""
    unary_features = _compute_unary_features(timeline)
    slot_indices, sibling_indices = timeline.sibling_slot_pairs
    box_features = compare_boxes(
        timeline.boxes[slot_indices], timeline.boxes[sibling_indices]
    )  # [pairs, frames, features]
    feature_changes = box_features[:, POST] - box_features[:, PRE]
    maxima = np.full((len(unary_features), *box_features.shape[1:]), -np.inf, np.float32)
    np.maximum.at(maxima, slot_indices, box_features)
    minima = np.full_like(maxima[:, PNR], np.inf)
    np.minimum.at(minima, slot_indices, box_features[:, PNR])
    sibling_features = np.nan_to_num(
        _concatenate_columns(
            maxima, minima, compute_group_means(slot_indices, feature_changes, len(unary_features))
        ),
        posinf=0,
        neginf=0,
    )
    slot_counts = timeline.slot_counts[timeline.graph_indices]
    parts = [
        unary_features,
        sibling_features,
        timeline.has_shared_box,
        slot_counts == 1,
        slot_counts == 2,
        slot_counts >= 4,
    ]
    if timeline.frame_numbers is not None:
        parts += [
            _compute_timing_features(timeline.frame_numbers, timeline.clip_indices)[timeline.graph_indices],
            _compute_clip_context_features(timeline),
        ]
    return _concatenate_columns(*parts)


def compute_pair_features(timeline: Timeline, rows: IndexArray) -> FloatArray:
    """Return [rows, features, slots, slots]: spatial and temporal features of the slot pairs in `rows`."""
    query_slots, key_slots = rows[:, :, None], rows[:, None, :]
    graph_offsets = timeline.graph_indices[key_slots] - timeline.graph_indices[query_slots]
    # Across graphs, compare the closest frames: POST of the earlier graph and PRE of the later one.
    query_frames = np.where(graph_offsets > 0, POST, np.where(graph_offsets < 0, PRE, PNR))
    box_features = compare_boxes(
        timeline.boxes[query_slots, query_frames], timeline.boxes[key_slots, 2 - query_frames]
    )
    flags = [
        graph_offsets == 0,
        graph_offsets == 1,
        graph_offsets == -1,
        np.log1p(abs(graph_offsets)),
        query_slots == key_slots,
    ]
    if timeline.verbs is not None:
        flags.append(
            timeline.verbs[timeline.graph_indices[query_slots]]
            == timeline.verbs[timeline.graph_indices[key_slots]]
        )
    if timeline.objects is not None:
        flags.append(timeline.objects[query_slots] == timeline.objects[key_slots])
    return np.stack([*map(abs, np.moveaxis(box_features, -1, 0)), *flags], 1, dtype=np.float32)


def compare_boxes(boxes_a: FloatArray, boxes_b: FloatArray) -> FloatArray:
    """Return [..., features] of `boxes_a` and `boxes_b`: IoU, containments, distance, offset, size ratios."""
    # With the coordinates first, each operation runs over contiguous pairs and not over an axis of length 2.
    (start_a, end_a), (start_b, end_b) = (
        np.split(np.ascontiguousarray(np.moveaxis(boxes, -1, 0)), 2) for boxes in (boxes_a, boxes_b)
    )
    size_a, size_b = end_a - start_a, end_b - start_b
    intersection = (np.minimum(end_a, end_b) - np.maximum(start_a, start_b)).clip(0).prod(0)
    area_a, area_b = size_a.prod(0), size_b.prod(0)
    offset = (start_a + end_a) / 2 - (start_b + end_b) / 2
    overlaps = [intersection / (area_a + area_b - intersection), intersection / area_a, intersection / area_b]
    distance = np.linalg.norm(offset, axis=0) ** 0.5
    return np.moveaxis(np.stack([*overlaps, distance, *offset, *np.log(size_a / size_b)]), 0, -1)


def compute_group_sums(groups: IndexArray, values: NDArray[Any], group_count: int) -> FloatArray:
    """Return [group_count, ...]: the sum of `values` per index in `groups`."""
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    # Most values are one-hot labels, and np.add.at is slow on matrices.
    row_indices, column_indices = np.divmod(np.flatnonzero(rows != 0), rows.shape[1])
    cells = groups[row_indices] * rows.shape[1] + column_indices
    sums = np.bincount(cells, rows[row_indices, column_indices], group_count * rows.shape[1])
    return sums.astype(np.float32).reshape(group_count, *values.shape[1:])


def compute_group_means(groups: IndexArray, values: NDArray[Any], group_count: int) -> FloatArray:
    """Return [group_count, ...]: the mean of `values` per index in `groups`, or 0 for an empty group."""
    sums = compute_group_sums(groups, values, group_count)
    sums /= np.bincount(groups, minlength=group_count).clip(1).reshape(-1, *[1] * (values.ndim - 1))
    return sums


def _compute_unary_features(timeline: Timeline) -> FloatArray:
    boxes = timeline.boxes
    log_sizes = np.log(_compute_box_sizes(boxes))
    motion = compare_boxes(boxes[:, [PNR, POST]], boxes[:, [PRE, PNR]])
    border_contact = (abs(boxes - 0.5) > 0.49).mean(1)
    aspect = (log_sizes[..., 0] - log_sizes[..., 1]).mean(1)
    shape = [log_sizes.mean(1), _compute_box_sizes(boxes).mean(1), aspect, abs(aspect)]
    return _concatenate_columns(
        boxes[:, PNR],
        _compute_box_centers(boxes),
        *shape,
        border_contact,
        motion,
        timeline.box_counts == 0,
        timeline.box_counts.max(1) > 1,
    )


def _compute_timing_features(frames: FloatArray, clip_indices: IndexArray) -> FloatArray:
    """Return [graphs, features]: the two phase durations, the adjacent gaps, and their means per clip."""
    gaps = np.where(np.diff(clip_indices) == 0, np.diff(frames[:, PNR]), 1000)
    log_durations = np.log1p(
        _concatenate_columns(np.diff(frames), np.r_[1000, gaps], np.r_[gaps, 1000]).clip(0)
    )
    return _concatenate_columns(
        log_durations,
        compute_group_means(clip_indices, log_durations, int(clip_indices.max()) + 1)[clip_indices],
    )


def _compute_clip_context_features(timeline: Timeline) -> FloatArray:
    """Return each slot's geometry relative to its clip, which indicates camera distance and work area."""
    clip_indices = timeline.clip_indices[timeline.graph_indices]
    geometry = _concatenate_columns(
        _compute_box_centers(timeline.boxes).mean(1), np.log(_compute_box_sizes(timeline.boxes)).mean(1)
    )
    clip_means = compute_group_means(clip_indices, geometry, int(clip_indices.max()) + 1)[clip_indices]
    clip_deviations = compute_group_means(
        clip_indices, abs(geometry - clip_means), int(clip_indices.max()) + 1
    )[clip_indices]
    parts = [geometry - clip_means, clip_means, clip_deviations]
    if timeline.objects is not None and timeline.is_hand is not None:
        # A graph's only non-hand object is its direct object, and probably that of adjacent graphs too.
        non_hand_counts = np.bincount(timeline.graph_indices, ~timeline.is_hand)[timeline.graph_indices]
        clip_class_indices = np.unique(
            clip_indices * (timeline.objects.max() + 1) + timeline.objects, return_inverse=True
        )[1]
        sole_object_counts = np.bincount(clip_class_indices, (non_hand_counts == 1) & ~timeline.is_hand)[
            clip_class_indices
        ]
        class_counts = np.bincount(clip_class_indices)[clip_class_indices]
        parts += [
            _concatenate_columns(
                np.log1p(sole_object_counts),
                sole_object_counts / class_counts,
                np.log(class_counts),
                class_counts / np.bincount(timeline.clip_indices)[clip_indices],
            )
        ]
    return _concatenate_columns(*parts)


def _compute_box_sizes(boxes: FloatArray) -> FloatArray:
    return boxes[..., 2:] - boxes[..., :2]


def _compute_box_centers(boxes: FloatArray) -> FloatArray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _concatenate_columns(*parts: NDArray[Any]) -> FloatArray:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], 1, dtype=np.float32)
