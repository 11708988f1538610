"""The sample, target and prediction types of the generation tracks."""

from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ...datasets.ego4d_easg.annotations import Boxes, Location

ABSENT_SCORE = np.float32(-1)
"""The score of a label that a map omits. Such a label is never a candidate."""


class InputSlot(Struct, frozen=True, omit_defaults=True, gc=False):
    boxes: Boxes
    object: str | None = None


class GraphSample(Struct, frozen=True, omit_defaults=True, gc=False):
    """A generation sample. Predicted fields are None, and so is `location` in a hidden split."""

    id: str
    slots: tuple[InputSlot, ...]
    verb: str | None = None
    location: Location | None = None


class GraphLabels(Struct, frozen=True, gc=False):
    """Vocabulary indices, one entry per slot in the published order."""

    verb: int
    objects: tuple[int, ...]
    relations: tuple[tuple[int, ...], ...]
    zero_shot_relations: tuple[tuple[int, ...], ...] = msgspec.field(name="unseen")
    """Per slot, the relations whose triplet does not occur in train."""


class GraphTarget(GraphLabels, frozen=True, gc=False):
    source_indices: tuple[int, ...] = msgspec.field(name="source_order")
    """Each slot's index in the authors' files."""


@dataclass(frozen=True)
class GraphScores:
    """Probabilities or ABSENT_SCORE. A field that is an input of the track is None."""

    verbs: NDArray[np.float32] | None  # [graphs, verbs]
    objects: NDArray[np.float32] | None  # [slots, objects]
    relations: NDArray[np.float32]  # [slots, relations]
