"""Recognizes boxes in another unit or layout than (x, y, width, height) in fractions of the frame."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...boxes import convert_centres_to_boxes, convert_corners_to_boxes
from ...errors import MAX_REPORTED_ERRORS
from ...formats.error_collector import ErrorCollector
from ...task import Labels
from .matching import MIN_IOU, build_true_detections, compute_best_iou, match_candidates
from .types import CandidateTable, Detections, DetectionSample, DetectionTarget

BoxArray = NDArray[np.float64]

MAX_COORDINATE = 2
"""An unclipped box can extend past the frame, but not by the frame's size."""
MIN_LARGEST_SIDE = 0.01
EDGE_TOLERANCE = 0.05
MIN_DISTINCT_BOX_COUNT = 50
"""With fewer boxes, a correct file could fit another layout by chance."""
MIN_OUTSIDE_FRACTION, MIN_OUTSIDE_RATIO = 0.15, 4
"""Another layout is an error if this fraction of boxes leaves the frame, and this many times fewer in it."""
LAYOUT_CHECK_RANK_COUNT = 10
MIN_RECALL_GAIN = 0.1
"""Another layout is a warning if it covers twice as many true boxes, and this fraction more."""

CONVERSIONS_BY_LAYOUT: dict[str, Callable[[BoxArray], BoxArray]] = {
    "corners (x1, y1, x2, y2)": convert_corners_to_boxes,
    "centred (centre x, centre y, width, height)": convert_centres_to_boxes,
    "transposed corners (y1, x1, y2, x2)": lambda boxes: convert_corners_to_boxes(boxes[..., (1, 0, 3, 2)]),
    "transposed (y, x, height, width)": lambda boxes: boxes[..., (1, 0, 3, 2)],
}
_LAYOUT_HINT = "Write each box as (x, y, width, height), where (x, y) is its top left corner."
_SCALE_HINT = "Write fractions of the frame: divide x and width by its width, and y and height by its height."


def check_boxes(
    table: CandidateTable, samples: Sequence[DetectionSample], error_collector: ErrorCollector
) -> None:
    """Add the errors of the boxes in `table`, a file's candidates for `samples`, to `error_collector`."""
    boxes = table.boxes
    is_finite = np.isfinite(boxes).all(axis=1)
    previous_error_count = error_collector.error_count
    for is_invalid, description, fix in (
        (~is_finite, "is not finite", "Remove the candidate, or correct its box."),
        (
            is_finite & (np.abs(boxes) > MAX_COORDINATE).any(axis=1),
            "is in pixels, or on a scale such as 0 to 100 or 0 to 1000",
            _SCALE_HINT,
        ),
        (is_finite & (boxes[:, 2:] < 0).any(axis=1), "has a negative width or height", _LAYOUT_HINT),
    ):
        rows = np.flatnonzero(is_invalid)
        for row in rows[:MAX_REPORTED_ERRORS]:
            message = f"The box [{', '.join(f'{value:g}' for value in boxes[row])}] {description}."
            error_collector.add_error(message, fix, samples[table.sample_indices[row]].id, "box")
        error_collector.count_unreported_errors(len(rows))
    if error_collector.error_count == previous_error_count:
        _check_box_distribution(boxes[boxes.any(axis=1)], error_collector)


def _check_box_distribution(boxes: BoxArray, error_collector: ErrorCollector) -> None:
    if len(np.unique(boxes.sum(axis=1))) < MIN_DISTINCT_BOX_COUNT:
        return
    if (largest_side := boxes[:, 2:].max()) < MIN_LARGEST_SIDE:
        message = f"No box is wider or higher than {largest_side:.2g}: the boxes were probably scaled twice."
        error_collector.add_error(message, _SCALE_HINT, location="box")
    elif (outside_fraction := _compute_outside_fraction(boxes)) > MIN_OUTSIDE_FRACTION:
        for layout, convert_boxes in CONVERSIONS_BY_LAYOUT.items():
            if MIN_OUTSIDE_RATIO * _compute_outside_fraction(convert_boxes(boxes)) < outside_fraction:
                message = (
                    f"The boxes seem to be {layout}. They fit the frame in that layout, "
                    f"and {outside_fraction:.0%} extend past it as (x, y, width, height)."
                )
                fix = f"{_LAYOUT_HINT} If they already are, clip them to the frame."
                error_collector.add_error(message, fix, location="box")
                return


def _compute_outside_fraction(boxes: BoxArray) -> float:
    starts, sizes = boxes[:, :2], boxes[:, 2:]
    is_outside = (starts < -EDGE_TOLERANCE) | (starts + sizes > 1 + EDGE_TOLERANCE) | (sizes < 0)
    return float((is_outside[:, 0] | is_outside[:, 1]).mean())


def build_layout_warnings(detections: Detections, labels: Labels[DetectionTarget]) -> list[str]:
    """Return a warning if the boxes of `detections` cover far more objects of `labels` in another layout."""
    truth = build_true_detections(labels)

    def compute_box_recall(iou: BoxArray) -> float:
        return float((iou[:, :LAYOUT_CHECK_RANK_COUNT] >= MIN_IOU).any(axis=1).mean())

    box_recall = compute_box_recall(match_candidates(detections, truth).iou)
    if box_recall > 0.5:
        return []
    best_recall, best_layout = max(
        (
            compute_box_recall(
                compute_best_iou(convert_boxes(detections.boxes[:, :LAYOUT_CHECK_RANK_COUNT]), truth)
            ),
            layout,
        )
        for layout, convert_boxes in CONVERSIONS_BY_LAYOUT.items()
    )
    if best_recall < max(2 * box_recall, box_recall + MIN_RECALL_GAIN):
        return []
    return [
        f"The boxes seem to be {best_layout}. They cover {best_recall:.0%} of the true objects in that "
        f"layout, and {box_recall:.0%} as they were scored. {_LAYOUT_HINT}"
    ]
