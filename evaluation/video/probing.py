"""Indexes a video's frames from its packets, without decoding them.

A frame's number is its 0-based index in a sequential decode, whatever the frame rate and the start time.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from .container import VideoError, convert_to_image, open_video

_TIME_TOLERANCE_SECONDS = 0.001
"""A frame's start time that was rounded to milliseconds still identifies that frame."""


class SeekPoint(NamedTuple):
    """A packet at which decoding can start, in units of the stream's time base."""

    presentation_timestamp: int
    seek_timestamp: int


@dataclass(frozen=True, eq=False)
class VideoInfo:
    """A video's display size in pixels and the times of its frames. Second 0 is the start of frame 0."""

    path: Path
    width: int
    height: int
    duration_seconds: float
    timestamps: NDArray[np.int64]
    """Each frame's presentation timestamp, ascending."""
    seconds_per_timestamp: float
    seek_points: tuple[SeekPoint, ...]
    has_open_gop: bool
    """Whether a frame is stored after a key frame and displayed before it."""
    is_truncated: bool
    """Whether the file ends before its header says. Only the intact frames are then counted."""

    @property
    def frame_count(self) -> int:
        return len(self.timestamps)

    @property
    def frame_rate(self) -> float:
        """The mean number of frames per second."""
        return self.frame_count / self.duration_seconds

    def get_timestamp(self, frame_number: int) -> int:
        """Return the presentation timestamp of `frame_number`. Raises VideoError if it is out of range."""
        if not 0 <= frame_number < self.frame_count:
            cause = "is truncated and " if self.is_truncated else ""
            raise VideoError(
                self.path, f"{cause}has no frame {frame_number}: its frames are 0 to {self.frame_count - 1}"
            )
        return int(self.timestamps[frame_number])

    def get_seconds(self, frame_number: int) -> float:
        """Return the start time of `frame_number`. Raises VideoError if it is out of range."""
        return (self.get_timestamp(frame_number) - self.get_timestamp(0)) * self.seconds_per_timestamp

    def get_frame_number(self, seconds: float) -> int:
        """Return the number of the frame displayed at `seconds`. Raises VideoError if it is out of range."""
        if not 0 <= seconds <= self.duration_seconds + _TIME_TOLERANCE_SECONDS:
            raise VideoError(
                self.path, f"has no frame at {seconds:g} s: its duration is {self.duration_seconds:.3f} s"
            )
        offset = (seconds + _TIME_TOLERANCE_SECONDS) / self.seconds_per_timestamp
        return int(np.searchsorted(self.timestamps - self.timestamps[0], offset, side="right")) - 1


def probe_video(path: Path) -> VideoInfo:
    """Return the index of the video at `path`, cached until the file changes. Raises VideoError."""
    if not path.is_file():
        raise VideoError(path, "does not exist")
    file_status = path.stat()
    return _build_video_info(path.absolute(), (file_status.st_size, file_status.st_ctime_ns))


@lru_cache(maxsize=32)
def _build_video_info(path: Path, file_version: tuple[int, int]) -> VideoInfo:
    timestamps: list[int] = []
    seek_points: list[SeekPoint] = []
    first_frame: av.VideoFrame | None = None
    has_open_gop = False
    packet_count = end_timestamp = last_decode_timestamp = 0
    with open_video(path) as (container, stream):
        for packet in container.demux(stream):
            if first_frame is None and (seek_points or packet.is_keyframe):
                first_frame = next(iter(packet.decode()), None)
            if not packet.size or packet.is_corrupt:
                continue
            if packet.pts is None:
                raise VideoError(path, "has frames without timestamps. Convert it to MP4")
            packet_count += 1
            last_decode_timestamp = packet.pts if packet.dts is None else packet.dts
            if packet.is_keyframe:
                seek_points.append(SeekPoint(packet.pts, last_decode_timestamp))
            elif seek_points and packet.pts < seek_points[-1].presentation_timestamp:
                has_open_gop = True
            if not packet.is_discard:  # An edit list hides the other frames.
                timestamps.append(packet.pts)
                end_timestamp = max(end_timestamp, packet.pts + (packet.duration or 1))
        if first_frame is None or first_frame.pts is None or stream.time_base is None:
            raise VideoError(path, "has no decodable frame")
        width, height = convert_to_image(first_frame, stream).size
        seconds_per_timestamp = float(stream.time_base)
        is_truncated = packet_count < len(stream.index_entries)

    sorted_timestamps = np.sort(np.array(timestamps, np.int64))
    # Earlier frames reference one that precedes the file, so a decoder drops them.
    sorted_timestamps = sorted_timestamps[sorted_timestamps >= first_frame.pts]
    if is_truncated:
        # A lost B-frame precedes the last stored frames, and would shift their numbers.
        sorted_timestamps = sorted_timestamps[sorted_timestamps <= last_decode_timestamp]
    if not len(sorted_timestamps):
        raise VideoError(path, "has no decodable frame")
    if is_truncated:
        end_timestamp = int(sorted_timestamps[-1]) + (first_frame.duration or 1)
    if not np.diff(sorted_timestamps).all():
        raise VideoError(path, "has two frames with the same timestamp. Re-encode it")
    return VideoInfo(
        path,
        width,
        height,
        (end_timestamp - int(sorted_timestamps[0])) * seconds_per_timestamp,
        sorted_timestamps,
        seconds_per_timestamp,
        tuple(sorted(seek_points)),
        has_open_gop,
        is_truncated,
    )
