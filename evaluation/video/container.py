"""Opens a video file, and converts its decoded frames to images as a player displays them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL.Image import Image, Transpose

from ..errors import DataError

MAX_FRAME_PIXEL_COUNT = 8192 * 8192

# FFmpeg detects the format from the content. Playlist formats would open other files and URLs.
_CONTAINER_OPTIONS = {"format_whitelist": "mov,matroska,mpegts,avi", "protocol_whitelist": "file"}

_TRANSPOSES_BY_MATRIX = {
    (-1, 0, 0, 1): Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Transpose.FLIP_TOP_BOTTOM,
    (0, -1, 1, 0): Transpose.ROTATE_90,
    (-1, 0, 0, -1): Transpose.ROTATE_180,
    (0, 1, -1, 0): Transpose.ROTATE_270,
    (0, 1, 1, 0): Transpose.TRANSPOSE,
    (0, -1, -1, 0): Transpose.TRANSVERSE,
}
"""By the linear part of the display matrix."""


class VideoError(DataError):
    """The video at `path` is missing or damaged, or lacks a frame. `reason` completes "<file name> …"."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path.name} {self.reason}."


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Yield the container and the video stream of `path`. An FFmpeg error in the block raises VideoError."""
    if not path.is_file():
        raise VideoError(path, "does not exist")
    try:
        container = av.open(f"file:{path}", container_options=_CONTAINER_OPTIONS)
    except OSError as error:
        raise VideoError(path, f"cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise VideoError(path, "is incomplete, or is not an MP4, MOV, MKV, WebM, TS or AVI video") from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.cctx is None:
            raise VideoError(path, "has no decodable video stream")
        stream.cctx.options = {"max_pixels": str(MAX_FRAME_PIXEL_COUNT)}
        # Callers parallelize over videos. Frame threads would also delay `skip_frame` and errors.
        stream.cctx.thread_count = 1
        try:
            yield container, stream
        except av.FFmpegError as error:
            raise VideoError(path, f"is damaged: {error.strerror}") from error


def convert_to_image(frame: av.VideoFrame, stream: av.VideoStream) -> Image:
    """Return `frame` of `stream` as an RGB image with square pixels, rotated and mirrored for display."""
    width = round(frame.width * float(stream.sample_aspect_ratio or 1))
    if not 0 < width * frame.height <= MAX_FRAME_PIXEL_COUNT:
        width = frame.width
    image = frame.to_image(width=width, height=frame.height, threads=1)
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return image
    matrix = np.frombuffer(bytes(side_data), np.int32)[[0, 1, 3, 4]].astype(np.float64)
    a, b, c, d = (round(value) for value in matrix / max(np.abs(matrix).max(), 1))
    transpose = _TRANSPOSES_BY_MATRIX.get((a, b, c, d))
    return image if transpose is None else image.transpose(transpose)
