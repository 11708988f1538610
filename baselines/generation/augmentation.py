"""Augments the train split with a horizontal flip of each clip, which swaps the hand labels."""

from msgspec.structs import replace

from evaluation.datasets.ego4d_easg.annotations import Boxes, Clip, Dataset, Graph, Slot

MIRRORED_ID_SUFFIX = "/mirrored"
"""The id suffix of mirrored clips. They keep their video uid, so leave-one-video-out counts exclude both."""

_OPPOSITE_HAND_LABELS = {"left_hand": "right_hand", "right_hand": "left_hand"}


def add_mirrored_clips(train: Dataset) -> Dataset:
    """Return `train` plus a mirrored copy of each clip, or `train` alone if it has no hand labels."""
    if not set(_OPPOSITE_HAND_LABELS) <= set(train.vocabulary.objects):
        return train
    return replace(train, clips=(*train.clips, *map(_mirror_clip, train.clips)))


def _mirror_clip(clip: Clip) -> Clip:
    return replace(clip, uid=clip.uid + MIRRORED_ID_SUFFIX, graphs=tuple(map(_mirror_graph, clip.graphs)))


def _mirror_graph(graph: Graph) -> Graph:
    location = replace(graph.location, clip_uid=graph.location.clip_uid + MIRRORED_ID_SUFFIX)
    return replace(
        graph,
        id=graph.id + MIRRORED_ID_SUFFIX,
        location=location,
        slots=tuple(map(_mirror_slot, graph.slots)),
    )


def _mirror_slot(slot: Slot) -> Slot:
    frames = (
        tuple((1 - x - width, y, width, height) for x, y, width, height in frame)
        for frame in (slot.boxes.pre, slot.boxes.pnr, slot.boxes.post)
    )
    return replace(slot, object=_OPPOSITE_HAND_LABELS.get(slot.object, slot.object), boxes=Boxes(*frames))
