"""A task is one track on one split: its published inputs and its labels."""

from typing import Literal, Protocol

import msgspec
from msgspec import Struct

from .vocabulary import Vocabulary

Part = Literal["live", "final"]
"""A public split is one live part. A hidden split has a final part and an optional live part."""


class SampleLike(Protocol):
    @property
    def id(self) -> str: ...


class Inputs[SampleT: SampleLike](Struct, frozen=True):
    """A board's published inputs. The fields are the keys of `inputs.json`."""

    track: str
    split: str
    vocabulary: Vocabulary
    samples: tuple[SampleT, ...]


class Labels[TargetT](Struct, frozen=True, omit_defaults=True):
    """The targets of one part. The first three tuples are aligned."""

    sample_indices: tuple[int, ...] = msgspec.field(name="rows")
    """Indices into `Inputs.samples`, ascending."""
    clip_ids: tuple[str, ...] = msgspec.field(name="clips")
    targets: tuple[TargetT, ...] = msgspec.field(name="answers")
    unseen_video_clip_ids: tuple[str, ...] = ()
    """On a public split, the clips whose source video train lacks. Older stored tasks have none."""
    annotation_file: str = ""
    """The source file of the targets, if the dataset has alternatives whose scores are not comparable."""


class Task[SampleT: SampleLike, TargetT](Struct, frozen=True):
    """Everything needed to score a file."""

    inputs: Inputs[SampleT]
    labels: dict[Part, Labels[TargetT]]
    hidden: bool = False
