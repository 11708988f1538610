"""Describes Action Genome's videos for the clip explorer. A step is an annotated frame."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ...vocabulary import Box, Triplet
from ..presentation import AnnotatedFrame, ClipExplorer, StepDescription
from .annotations import OBJECT_NAMES, RELATION_NAMES, FrameGraph, Video


def format_triplet(label: int, relation: int) -> Triplet:
    """Return the names of the triplet with the object class `label` and `relation`."""
    return "person", RELATION_NAMES[relation].replace("_", " "), OBJECT_NAMES[label]


def list_triplets(graph: FrameGraph) -> tuple[Triplet, ...]:
    """Return the named triplets of `graph`."""
    return tuple(
        format_triplet(label, relation)
        for label, relations in zip(graph.labels[1:], graph.relations, strict=True)
        for relation in relations
    )


def list_labelled_boxes(
    labels: Sequence[int], boxes: Sequence[Sequence[float]], frame_size: tuple[int, int]
) -> tuple[tuple[str, Box], ...]:
    """Return the name of each of `labels` with its pixel corners in `boxes`, as fractions of `frame_size`."""
    width, height = frame_size
    return tuple(
        (OBJECT_NAMES[label], (x1 / width, y1 / height, (x2 - x1) / width, (y2 - y1) / height))
        for label, (x1, y1, x2, y2) in zip(labels, boxes, strict=True)
    )


class ActionGenomeExplorer(ClipExplorer[Video]):
    def list_step_titles(self, clip: Video) -> list[str]:
        return [", ".join(OBJECT_NAMES[label] for label in frame.graph.labels[1:]) for frame in clip.frames]

    def describe_step(self, clip: Video, index: int) -> StepDescription:
        frame = clip.frames[index]
        stem = PurePosixPath(frame.id).stem
        graph_id, number = f"{clip.uid}_{stem}", int(stem) if stem.isdecimal() else index
        boxes = list_labelled_boxes(frame.graph.labels, frame.graph.boxes, frame.size)
        return StepDescription(
            list_triplets(frame.graph), (AnnotatedFrame(graph_id, "key", number, boxes),), graph_id=frame.id
        )

    def list_sample_ids(self, clip: Video) -> list[str]:
        return [frame.id for frame in clip.frames]

    def find_step_index(self, clip: Video, sample_id: str) -> int:
        return next((index for index, frame in enumerate(clip.frames) if frame.id == sample_id), 0)
