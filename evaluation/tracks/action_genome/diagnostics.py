"""Warns about valid predictions that would match far better under another convention."""

import numpy as np
from numpy.typing import NDArray

from ...boxes import convert_centres_to_boxes
from .matching import MIN_IOU, Matches, compute_pixel_iou, list_object_pairs, locate_objects
from .types import FrameInputs, FrameLabels, compute_segment_starts

MAX_CHECKED_FRAME_COUNT = 500
MIN_GAIN = 0.15
"""Another convention is reported if it raises the mean IoU or the share of correct classes by this much."""
STTRAN_SHORT_SIDE_PIXELS = 600


def build_convention_warnings(matches: Matches, inputs: FrameInputs, labels: FrameLabels) -> list[str]:
    """Return warnings about the box layout, pixel scale and class indices of `matches` on `labels`."""
    frames = np.flatnonzero(matches.predictions.box_counts)
    frames = frames[:: max(len(frames) // MAX_CHECKED_FRAME_COUNT, 1)]
    if not len(frames):
        return ["No frame has a box, so every score is 0."]
    sizes = np.array([inputs.samples[labels.sample_indices[frame]].size for frame in frames], np.float64)
    return [*_check_person_boxes(matches, frames, sizes), *_check_label_offset(matches, frames)]


def _check_person_boxes(matches: Matches, frames: NDArray[np.intp], sizes: NDArray[np.float64]) -> list[str]:
    predictions, true_boxes = matches.predictions, matches.truth.person_boxes[frames]
    boxes = predictions.boxes[compute_segment_starts(predictions.box_counts)[frames]].astype(np.float64)

    def convert_to_corners(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])

    scale = float(np.median(boxes[:, 2:].sum(axis=1) / true_boxes[:, 2:].sum(axis=1).clip(1))) or 1
    resized_side = np.median(boxes[:, 2:] / true_boxes[:, 2:].clip(1) * sizes).clip(1)
    boxes_by_description = {
        "have the layout (x, y, width, height)": convert_to_corners(boxes),
        "have the layout (centre x, centre y, width, height)": convert_to_corners(
            convert_centres_to_boxes(boxes)
        ),
        "have the layout (y1, x1, y2, x2)": boxes[:, [1, 0, 3, 2]],
        f"have the pixel scale of frames resized to a short side of {STTRAN_SHORT_SIDE_PIXELS} (divide by "
        "STTran's im_info)": boxes * sizes.min(axis=1, keepdims=True) / STTRAN_SHORT_SIDE_PIXELS,
        f"have a pixel scale of {scale:.2f} times the frame's": boxes / scale,
        f"have the pixel scale of frames resized to {resized_side:.0f} × {resized_side:.0f}": (
            boxes * np.tile(sizes, 2) / resized_side
        ),
    }
    mean_ious = {
        description: compute_pixel_iou(converted_boxes, true_boxes).mean()
        for description, converted_boxes in boxes_by_description.items()
    }
    # The fitted scales also fit noise, so a convention without parameters wins a near tie.
    description = next(key for key, iou in mean_ious.items() if iou >= max(mean_ious.values()) - 0.02)
    if mean_ious[description] < (actual_iou := compute_pixel_iou(boxes, true_boxes).mean()) + MIN_GAIN:
        return []
    return [
        f"The boxes seem to {description}: converting raises the person's mean IoU from {actual_iou:.2f} "
        f"to {mean_ious[description]:.2f}. Save (x1, y1, x2, y2) in pixels of the original frame."
    ]


def _check_label_offset(matches: Matches, frames: NDArray[np.intp]) -> list[str]:
    predictions, truth = matches.predictions.select_frames(frames), matches.truth
    objects = locate_objects(predictions)
    predicted, true = list_object_pairs(objects._replace(frames=frames[objects.frames]), truth)
    rows = objects.rows[predicted]
    overlaps = compute_pixel_iou(predictions.boxes[rows], truth.object_boxes[true]) >= MIN_IOU
    differences = (predictions.labels[rows] - truth.object_labels[true])[overlaps]
    return [
        f"The labels seem to have an index offset of {offset:+d}: {share:.0%} of the boxes that overlap a "
        "true object have it. Save line indices of object_classes.txt, where person is 0."
        for offset in (1, -1)
        if len(differences)
        and (share := np.mean(differences == offset)) > np.mean(differences == 0) + MIN_GAIN
    ]
