"""Assigns true objects to proposals, and converts between boxes and their offsets from a proposal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluation.boxes import clip_boxes, compute_iou, convert_centres_to_boxes
from evaluation.tracks.detection.types import DetectionTarget
from evaluation.vocabulary import Vocabulary

POSITIVE_IOU = 0.4
"""Below the metric's threshold, because the heads refine the box."""
MIN_BEST_PROPOSAL_IOU = 0.15
"""A true box's best proposal is positive above this, so that a missed class can still be learned."""
MIN_BOX_SIDE = 1e-3


def assign_targets(
    proposal_boxes: NDArray[np.float32], targets: Sequence[DetectionTarget], vocabulary: Vocabulary
) -> dict[str, NDArray[Any]]:
    """Return the training labels of `proposal_boxes` [targets, proposals, 4] by name.

    The object of a background proposal is the number of objects in `vocabulary`.
    """
    shape = proposal_boxes.shape[:2]
    objects = np.full(shape, len(vocabulary.objects))
    relations = np.zeros((*shape, len(vocabulary.relations)), np.float32)
    box_offsets = np.zeros((*shape, 4), np.float32)
    for row, (boxes, target) in enumerate(zip(proposal_boxes.astype(np.float64), targets, strict=True)):
        slots = [slot for slot, slot_boxes in enumerate(target.boxes) for _ in slot_boxes]
        true_boxes = np.concatenate(target.boxes)
        iou = compute_iou(boxes[:, None], true_boxes)
        is_match = (iou >= POSITIVE_IOU) | ((iou == iou.max(axis=0)) & (iou >= MIN_BEST_PROPOSAL_IOU))
        for proposal in np.flatnonzero(is_match.any(axis=1)):
            index = int((iou[proposal] * is_match[proposal]).argmax())
            slot_relations = target.relations[slots[index]]
            objects[row, proposal] = target.objects[slots[index]]
            relations[row, proposal, slot_relations] = 1 / len(slot_relations)
            box_offsets[row, proposal] = compute_box_offsets(boxes[proposal], true_boxes[index])
    verbs = np.array([target.verb for target in targets])
    return {"verbs": verbs, "objects": objects, "relations": relations, "box_offsets": box_offsets}


def compute_box_offsets(proposals: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the shift of the centre, in units of the size of `proposals`, and the log scale of `boxes`."""
    sizes, box_sizes = (np.maximum(values[..., 2:], MIN_BOX_SIDE) for values in (proposals, boxes))
    shifts = boxes[..., :2] + box_sizes / 2 - proposals[..., :2] - sizes / 2
    return np.concatenate([shifts / sizes, np.log(box_sizes / sizes)], axis=-1)


def apply_box_offsets(proposals: NDArray[np.float64], offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the boxes at `offsets` from `proposals`, clipped to the frame."""
    sizes = np.maximum(proposals[..., 2:], MIN_BOX_SIDE)
    centres = proposals[..., :2] + sizes * (0.5 + offsets[..., :2])
    return clip_boxes(
        convert_centres_to_boxes(np.concatenate([centres, sizes * np.exp(offsets[..., 2:])], -1))
    )
