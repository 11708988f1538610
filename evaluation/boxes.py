"""Geometry of arrays of boxes."""

import numpy as np
from numpy.typing import NDArray


def compute_iou(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the intersection over union [...] of the boxes `first` and `second`, which are broadcast.

    A box is (x, y, width, height) on the last axis. Two empty boxes have an IoU of 0.
    """
    x, y, width, height = np.moveaxis(first, -1, 0)
    other_x, other_y, other_width, other_height = np.moveaxis(second, -1, 0)
    intersection = np.maximum(np.minimum(x + width, other_x + other_width) - np.maximum(x, other_x), 0)
    intersection *= np.maximum(np.minimum(y + height, other_y + other_height) - np.maximum(y, other_y), 0)
    union = width * height + other_width * other_height - intersection
    iou: NDArray[np.float64] = intersection / np.where(union > 0, union, np.inf)
    return iou


def convert_corners_to_boxes(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `corners` [..., 4], (x1, y1, x2, y2), as (x, y, width, height)."""
    return np.concatenate([corners[..., :2], corners[..., 2:] - corners[..., :2]], axis=-1)


def convert_centres_to_boxes(centres: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `centres` [..., 4], (centre x, centre y, width, height), as (x, y, width, height)."""
    return np.concatenate([centres[..., :2] - centres[..., 2:] / 2, centres[..., 2:]], axis=-1)


def clip_boxes(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the part of `boxes` [..., 4], in fractions of the frame, that is inside the frame."""
    corners = np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)
    return convert_corners_to_boxes(corners.clip(0, 1))
