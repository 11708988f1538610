"""Which frames a sample has, and the names of their files."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..vocabulary import Box

KEY_FRAME_NAMES = ("pre", "pnr", "post")
HIDDEN_FRAMES_FILE_NAME = "frames.zip"
"""The attachment of a hidden board."""


class KeyFrameNumbers(Protocol):
    @property
    def pre(self) -> int: ...
    @property
    def pnr(self) -> int: ...
    @property
    def post(self) -> int: ...


class ActionLocation(KeyFrameNumbers, Protocol):
    @property
    def clip_uid(self) -> str: ...


class FrameLocation(NamedTuple):
    clip_uid: str
    frame_number: int

    @property
    def file_name(self) -> str:
        return f"{self.clip_uid}_{self.frame_number:06d}.jpg"


class SampleFrames(NamedTuple):
    """What a sample shows of its video: the result of `Track.locate_frames`."""

    sample_id: str
    action_locations: Sequence[ActionLocation | None]
    """One per action in the inputs, oldest first. None in a hidden split."""
    observe_until_frame: int | None = None
    slot_boxes: Sequence[Sequence[Sequence[Box]]] = ()
    """If the sample is one action with given boxes: per slot and key frame, its boxes."""

    @property
    def is_hidden(self) -> bool:
        return None in self.action_locations

    def list_frame_locations(self) -> list[FrameLocation]:
        """Return the visible key frames of all actions. A hidden sample has none."""
        return [
            frame
            for location in filter(None, self.action_locations)
            for frame in select_key_frames(location.clip_uid, location, self.observe_until_frame)
            if frame
        ]

    def list_file_names(self) -> list[list[str | None]]:
        """Return, per action, the file names of its PRE, PNR and POST frames. None is an invisible frame."""
        return [
            [
                frame.file_name if frame else None
                for frame in select_key_frames(location.clip_uid, location, self.observe_until_frame)
            ]
            if location
            else [*format_hidden_file_names(self.sample_id, action_index)]
            for action_index, location in enumerate(self.action_locations)
        ]


def select_key_frames(
    clip_uid: str, numbers: KeyFrameNumbers, observe_until_frame: int | None
) -> list[FrameLocation | None]:
    """Return the PRE, PNR and POST frames of the action at `numbers` in `clip_uid`.

    The action's last key frame up to `observe_until_frame` replaces later ones, or None if it has none.
    """
    frame_numbers = (numbers.pre, numbers.pnr, numbers.post)
    frames_by_number = {
        number: FrameLocation(clip_uid, number)
        for number in frame_numbers
        if observe_until_frame is None or number <= observe_until_frame
    }
    last_visible_frame = max(frames_by_number.values(), default=None)
    return [frames_by_number.get(number, last_visible_frame) for number in frame_numbers]


def format_hidden_file_names(sample_id: str, action_index: int) -> list[str]:
    """Return the file names of the key frames of action `action_index` of the hidden sample `sample_id`."""
    return [f"{sample_id}_{action_index:03d}_{name}.jpg" for name in KEY_FRAME_NAMES]
