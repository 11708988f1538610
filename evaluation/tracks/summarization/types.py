"""The sample, target and prediction types of the summarization track."""

from msgspec import Struct

from ...datasets.ego4d_easg.annotations import Action


class ClipSample(Struct, frozen=True, gc=False):
    """A summarization sample."""

    id: str
    graphs: tuple[Action, ...]


class ClipTarget(Struct, frozen=True, gc=False):
    references: tuple[str, ...]


Summaries = list[str]
"""Per sample, one text with its white space collapsed."""


MIN_GRAPH_COUNT = 5
"""A clip with fewer graphs is not a sample."""
