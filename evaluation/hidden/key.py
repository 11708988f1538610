"""The secret ids of a hidden split, and their mapping to source annotations."""

import hmac
import json
from dataclasses import dataclass, field

from msgspec import Struct

from ..task import Part


class HiddenKeyRow(Struct, frozen=True):
    """One published sample's source, which the organiser needs to supply its frames or features."""

    track: str
    id: str
    part: Part
    clip_uid: str
    video_uid: str
    graph_uids: tuple[str, ...]
    """The graphs in the sample's inputs, in order."""
    observe_until_frame: int | None = None
    """For anticipation: later frames reveal the target."""


@dataclass(frozen=True)
class HmacIdGenerator:
    """Generates ids that reveal nothing about their source without `secret`."""

    secret: bytes = field(repr=False)
    split: str

    def __call__(self, *source: str) -> str:
        digest = hmac.digest(self.secret, json.dumps([self.split, *source]).encode(), "sha256")
        # The prefix prevents spreadsheets from parsing an id as a number.
        return f"h{digest[:10].hex()}"
