"""The graphs of a board as flat arrays, sorted by clip and time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluation.datasets.ego4d_easg.annotations import Boxes
from evaluation.tracks.generation.types import GraphSample
from evaluation.vocabulary import Vocabulary

FloatArray = NDArray[np.float32]
IndexArray = NDArray[np.int64]

DIRECT_OBJECT_RELATION = "dobj"
MIN_BOX_SIZE = 0.002
"""Half of the published quantization step, since a box can be rounded to zero size."""


@dataclass(frozen=True)
class Timeline:
    """The inputs that the track provides. Without locations, each graph is a separate clip."""

    samples: tuple[GraphSample, ...]
    original_graph_indices: IndexArray  # [graphs], indices into the unsorted samples
    original_slot_indices: IndexArray  # [slots]
    graph_indices: IndexArray  # [slots]
    clip_indices: IndexArray  # [graphs]
    boxes: FloatArray  # [slots, frames, (left, top, right, bottom)]
    box_counts: IndexArray  # [slots, frames]
    has_shared_box: NDArray[np.bool_]  # [slots], whether another slot of the graph has one of its boxes
    frame_numbers: FloatArray | None  # [graphs, (pre, pnr, post)]
    verbs: IndexArray | None  # [graphs]
    objects: IndexArray | None  # [slots]
    is_hand: NDArray[np.bool_] | None  # [slots]

    @property
    def slot_counts(self) -> IndexArray:
        """The number of slots of each graph."""
        return np.bincount(self.graph_indices, minlength=len(self.clip_indices))

    @property
    def sibling_slot_pairs(self) -> tuple[IndexArray, IndexArray]:
        """The indices of all ordered pairs of distinct slots within a graph."""
        first_slot_indices = np.cumsum(self.slot_counts) - self.slot_counts
        slot_indices, offsets = np.nonzero(
            np.arange(self.slot_counts.max()) < self.slot_counts[self.graph_indices, None]
        )
        sibling_indices = first_slot_indices[self.graph_indices[slot_indices]] + offsets
        return slot_indices[slot_indices != sibling_indices], sibling_indices[slot_indices != sibling_indices]


def build_timeline(samples: Sequence[GraphSample], vocabulary: Vocabulary, has_locations: bool) -> Timeline:
    """Return `samples` as arrays of `vocabulary` indices, sorted by clip and frame if `has_locations`."""
    sort_keys = [
        (sample.location.clip_uid, sample.location.pnr, sample.id)
        if has_locations and sample.location
        else (sample.id, 0, "")
        for sample in samples
    ]
    order = sorted(range(len(samples)), key=sort_keys.__getitem__)
    first_slots = np.cumsum([0, *(len(sample.slots) for sample in samples)])
    sorted_samples = tuple(samples[index] for index in order)
    slots = [slot for sample in sorted_samples for slot in sample.slots]
    locations = [sample.location for sample in sorted_samples if sample.location]
    verbs = [sample.verb for sample in sorted_samples if sample.verb is not None]
    objects = [slot.object for slot in slots if slot.object is not None]
    return Timeline(
        sorted_samples,
        np.array(order),
        np.concatenate([np.arange(first_slots[index], first_slots[index + 1]) for index in order]),
        np.repeat(np.arange(len(sorted_samples)), [len(sample.slots) for sample in sorted_samples]),
        np.unique([sort_keys[index][0] for index in order], return_inverse=True)[1],
        np.array([_compute_enclosing_boxes(slot.boxes) for slot in slots], np.float32),
        np.array([[len(slot.boxes.pre), len(slot.boxes.pnr), len(slot.boxes.post)] for slot in slots]),
        np.array([is_shared for sample in sorted_samples for is_shared in _compute_shared_box_flags(sample)]),
        np.array([(location.pre, location.pnr, location.post) for location in locations], np.float32)
        if has_locations
        else None,
        get_label_indices(verbs, vocabulary.verbs) if verbs else None,
        get_label_indices(objects, vocabulary.objects) if objects else None,
        np.array([label.endswith(("hand", "hands")) for label in objects]) if objects else None,
    )


def get_label_indices(labels: Sequence[str], classes: Sequence[str]) -> IndexArray:
    """Return the index in `classes` of each of `labels`."""
    index_by_label = {label: index for index, label in enumerate(classes)}
    return np.array([index_by_label[label] for label in labels], np.int64)


def _compute_enclosing_boxes(boxes: Boxes) -> list[tuple[float, float, float, float]]:
    """Return the bounding box of `boxes` per frame. A frame without boxes uses those of the nearest frame."""
    pnr_boxes = boxes.pnr or boxes.pre or boxes.post or ((0, 0, 1, 1),)
    return [
        (
            min(x for x, _, _, _ in frame),
            min(y for _, y, _, _ in frame),
            max(x + max(width, MIN_BOX_SIZE) for x, _, width, _ in frame),
            max(y + max(height, MIN_BOX_SIZE) for _, y, _, height in frame),
        )
        for frame in (boxes.pre or pnr_boxes, pnr_boxes, boxes.post or pnr_boxes)
    ]


def _compute_shared_box_flags(sample: GraphSample) -> list[bool]:
    boxes = [{*slot.boxes.pre, *slot.boxes.pnr, *slot.boxes.post} for slot in sample.slots]
    return [sum(not slot_boxes.isdisjoint(other_boxes) for other_boxes in boxes) > 1 for slot_boxes in boxes]
