"""What a qualitative figure shows of one sample."""

from dataclasses import dataclass

from ..error_analysis import Content
from ..vocabulary import Box


@dataclass(frozen=True)
class SampleIllustration:
    predicted: Content
    """The top predictions, best first."""
    target: Content
    frame_file_name: str | None = None
    """The sample's key frame, as `<clip uid>_<frame number, 6 digits>.jpg`."""
    labelled_boxes: tuple[tuple[str, Box], ...] = ()
    """The true objects in that frame."""
    predicted_boxes: tuple[tuple[str, Box], ...] | None = None
    """The objects of the top predictions in that frame. None if the track gives the boxes."""
