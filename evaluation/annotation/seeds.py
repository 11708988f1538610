"""The actions from which an annotation project starts."""

from msgspec import Struct

from .graphs import Groundings

MAX_ACTION_COUNT = 100_000
MAX_UID_LENGTH = 255


class ActionSeed(Struct, frozen=True, kw_only=True):
    """An action to annotate. Times are from the start of `video`."""

    location: str
    """Its position in the file, such as `line 7`, for error messages."""
    video: str
    """A video file's name, with or without its extension."""
    narration: str
    pnr_seconds: float
    pre_seconds: float | None = None
    post_seconds: float | None = None
    verb: str | None = None
    noun: str | None = None
    clip: str | None = None
    frame_numbers: tuple[int, int, int] | None = None
    """PRE, PNR and POST, if the file has them. They take precedence over the times."""
    groundings: Groundings = {}
    frame_size: tuple[int, int] | None = None
    """The (width, height) that `groundings` refer to."""


class SeedFile(Struct, frozen=True):
    actions: list[ActionSeed]
    errors: list[str]
    """One message, starting with the location, for each row or action that was skipped."""
