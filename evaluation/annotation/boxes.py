"""Geometry of boxes in pixels."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median

from msgspec.structs import astuple

from .graphs import Grounding


def compute_iou(first: Grounding, second: Grounding) -> float:
    """Return the intersection over union of `first` and `second`, which have positive areas."""
    width = min(first.left + first.width, second.left + second.width) - max(first.left, second.left)
    height = min(first.top + first.height, second.top + second.height) - max(first.top, second.top)
    intersection = max(width, 0) * max(height, 0)
    return intersection / (first.width * first.height + second.width * second.height - intersection)


def list_frame_ious(first: Mapping[str, Grounding], second: Mapping[str, Grounding]) -> list[float]:
    """Return the IoU in each key frame for which both `first` and `second` have a box."""
    return [compute_iou(box, second[frame_name]) for frame_name, box in first.items() if frame_name in second]


def compute_mean_iou(first: Mapping[str, Grounding], second: Mapping[str, Grounding]) -> float:
    """Return the mean of `list_frame_ious`, or 0 without a common frame."""
    return fmean(list_frame_ious(first, second) or [0.0])


def compute_median_box(boxes: Sequence[Grounding]) -> Grounding:
    """Return the medians of left, top, width and height over `boxes`."""
    return Grounding(*map(median, zip(*map(astuple, boxes), strict=True)))


def compute_enclosing_box(boxes: Sequence[Grounding]) -> Grounding:
    """Return the smallest box that contains all `boxes`."""
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right, bottom = max(box.left + box.width for box in boxes), max(box.top + box.height for box in boxes)
    return Grounding(left, top, right - left, bottom - top)
