"""The input and output of `Track.iter_hidden_candidates`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class CandidateSample(NamedTuple):
    """A sample of a hidden split, before its video is assigned to a track."""

    clip_uid: str
    sample: Any
    target: Any
    graph_uids: tuple[str, ...]
    """The source graphs in the sample's inputs, in order."""
    observe_until_frame: int | None = None


@dataclass
class SamplingContext:
    """The new annotations that one track samples from, and the counts of what it skipped."""

    clips: Mapping[str, Any]
    """The result of `DatasetSpec.read_hidden_clips`."""
    train_dataset: Any
    generate_id: Callable[..., str]
    """Maps strings to a secret id. The strings determine published ids, so a track must never change them."""
    published_graph_keys: Collection[tuple[str, str]] = ()
    """The (clip uid, graph uid) pairs in the inputs of the split's earlier versions."""
    previous_sample_ids: Collection[str] = ()
    """The sample ids of those versions."""
    skip_reason_counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By clip uid."""
    unknown_label_counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By clip uid."""
