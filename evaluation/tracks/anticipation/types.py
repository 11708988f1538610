"""The sample, target and prediction types of the anticipation tracks."""

import msgspec
from msgspec import Struct

from ...datasets.ego4d_easg.annotations import Action


class WindowSample(Struct, frozen=True, omit_defaults=True, gc=False):
    """An anticipation sample: the observed graphs, oldest first."""

    id: str
    observed: tuple[Action, ...]
    observe_until_frame: int | None = None


class WindowTarget(Struct, frozen=True, gc=False):
    verb: str
    noun: str
    is_action_change: bool = msgspec.field(name="changed")
    """Whether the action differs from the last observed one."""


ActionPredictions = list[list[tuple[str, str]]]
"""Per sample, up to five normalized (verb, noun) pairs, best first."""


FIRST_TARGET_INDEX = 20
"""The longest window, so that both tracks have the same targets."""
