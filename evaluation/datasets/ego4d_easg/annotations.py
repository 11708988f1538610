"""The annotation types, independent of the source file format."""

from msgspec import Struct

from ...vocabulary import Box, Triplet
from ..base import BaseDataset


class Boxes(Struct, frozen=True, gc=False):
    """A slot's published boxes in each key frame."""

    pre: tuple[Box, ...]
    pnr: tuple[Box, ...]
    post: tuple[Box, ...]


class Location(Struct, frozen=True, gc=False):
    """A graph's position in Ego4D. Frame numbers are relative to the start of the clip."""

    clip_uid: str
    video_uid: str
    pre: int
    pnr: int
    post: int
    annotation_ids: tuple[str, ...]


class Slot(Struct, frozen=True, gc=False):
    """One object class of a graph."""

    object: str
    relations: tuple[str, ...]
    boxes: Boxes
    source_index: int
    """The slot's index in the authors' files, which reveals the direct object."""


class Graph(Struct, frozen=True, gc=False):
    """A grounded graph of the generation tracks, its slots in the published order."""

    id: str
    verb: str
    slots: tuple[Slot, ...]
    location: Location


class Action(Struct, frozen=True, gc=False):
    """A graph without boxes, as used by anticipation and summarization. Labels are normalized."""

    verb: str
    noun: str
    triplets: tuple[Triplet, ...]
    narration: str | None = None
    location: Location | None = None
    """None in the inputs of a hidden split."""


class Clip(Struct, frozen=True):
    """A clip's annotations, in time order."""

    uid: str
    video_uid: str
    split: str
    graphs: tuple[Graph, ...]
    actions: tuple[Action, ...]
    summaries: tuple[str, ...]
    """Cleaned reference summaries."""


class Dataset(BaseDataset[Clip], frozen=True):
    """Ego4D-EASG. Its splits are `train` and `val`, or `train` and `sample` if it is synthetic."""

    @property
    def graphs(self) -> list[Graph]:
        return [graph for clip in self.clips for graph in clip.graphs]
