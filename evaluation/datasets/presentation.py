"""Dataset-independent descriptions of statistics and clips, which the site renders."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..vocabulary import Box, Triplet

LabelCounts = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Distribution:
    """The data of one chart."""

    title: str
    caption: str
    counts: LabelCounts
    """Bins in ascending order if `is_histogram`, otherwise labels by descending count."""
    is_histogram: bool = False


@dataclass(frozen=True)
class DatasetStatistics:
    sizes_by_split: dict[str, dict[str, int]]
    """For each split, and last for `all`, the counts by column title."""
    footnote: str = ""
    distributions: tuple[Distribution, ...] = ()


@dataclass(frozen=True)
class AnnotatedFrame:
    """One key frame of a step. Its image is stored under `<graph_id>/<name>`."""

    graph_id: str
    name: str
    number: int
    labelled_boxes: tuple[tuple[str, Box], ...]


@dataclass(frozen=True)
class GraphVariant:
    """One of the disagreeing annotations of a step."""

    title: str
    """A short title of the graph, like a step's."""
    source: str
    """The part of the dataset that it comes from."""
    triplets: tuple[Triplet, ...]
    sample_id: str
    """Its id in the tracks that score it."""


@dataclass(frozen=True)
class StepDescription:
    """One graph of a clip."""

    triplets: tuple[Triplet, ...]
    frames: tuple[AnnotatedFrame, ...] = ()
    narration: str | None = None
    graph_id: str | None = None
    """None if the graph has no boxes."""
    variants: tuple[GraphVariant, ...] = ()
    """Empty unless the dataset's files disagree on this step. Then they are shown instead of `triplets`."""
    note: str = ""


class ClipExplorer[ClipT](ABC):
    """Describes a dataset's clips as sequences of steps, for the site's clip explorer."""

    @abstractmethod
    def list_step_titles(self, clip: ClipT) -> list[str]:
        """Return a short title for each step of `clip`, in time order.

        Graphs outside the clip's sequence follow as further steps, so that every sample has one.
        """

    @abstractmethod
    def describe_step(self, clip: ClipT, index: int) -> StepDescription:
        """Return the graph and the key frames of the step at `index` of `clip`."""

    def get_summaries(self, clip: ClipT) -> Sequence[str]:
        """Return the textual summaries of `clip`."""
        return ()

    def list_sample_ids(self, clip: ClipT) -> Sequence[str]:
        """Return the searchable ids of the samples of `clip`, which `find_step_index` accepts."""
        return ()

    def find_step_index(self, clip: ClipT, sample_id: str) -> int:
        """Return the index of the step of `clip` that `sample_id` refers to, or 0 if there is none."""
        return 0

    def iter_frame_files(self, clip: ClipT, directory: Path) -> Iterable[tuple[str, Path]]:
        """Yield (`<graph id>/<frame name>`, path) for each key frame of `clip` that is in `directory`."""
        return ()
