"""Reads exact frames by number, and decodes only the frames that they depend on."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, groupby
from pathlib import Path

import av
from av.container import InputContainer
from PIL.Image import Image

from .container import VideoError, convert_to_image, open_video
from .probing import SeekPoint, VideoInfo, probe_video


def read_frame(path: Path, frame_number: int) -> Image:
    """Return frame `frame_number` of the video at `path`, as displayed. Raises VideoError."""
    ((_, image),) = iter_frames(path, [frame_number])
    return image


def iter_frames(path: Path, frame_numbers: Iterable[int]) -> Iterator[tuple[int, Image]]:
    """Yield (number, RGB image) for each distinct number in `frame_numbers`, in ascending order.

    Raises VideoError before the first frame if a number is out of range, or on reaching a damaged frame.
    """
    info = probe_video(path)
    numbers_by_timestamp = {info.get_timestamp(number): number for number in sorted(frame_numbers)}
    with open_video(path) as (container, stream):
        # `explode` raises on damage that the decoder would conceal. After a seek into an open GOP, H.264
        # also raises on commands that release earlier frames, so there only `is_corrupt` detects damage.
        if not (info.has_open_gop and stream.cctx.name == "h264"):
            stream.cctx.options = {**stream.cctx.options, "err_detect": "explode"}
        for seek_point, group in groupby(numbers_by_timestamp, lambda value: _find_seek_point(info, value)):
            timestamps = list(group)
            frames = _decode_frames(container, stream, seek_point, set(timestamps))
            for timestamp in timestamps:
                frame, frame_number = next(frames, None), numbers_by_timestamp[timestamp]
                if frame is None or frame.pts != timestamp:
                    raise VideoError(path, f"is damaged: frame {frame_number} cannot be decoded")
                yield frame_number, convert_to_image(frame, stream)


def _find_seek_point(info: VideoInfo, timestamp: int) -> SeekPoint:
    index = bisect_right(info.seek_points, timestamp, key=lambda point: point.presentation_timestamp)
    return info.seek_points[max(index - 1, 0)]


def _decode_frames(
    container: InputContainer, stream: av.VideoStream, seek_point: SeekPoint, timestamps: Collection[int]
) -> Iterator[av.VideoFrame]:
    """Yield the frames at `timestamps`, decoding from `seek_point`. Stop at a corrupt or misordered frame."""
    previous_timestamp = -math.inf
    for packet in _iter_packets(container, stream, seek_point, timestamps):
        stream.cctx.skip_frame = "DEFAULT" if packet is None or packet.pts in timestamps else "NONREF"
        for frame in stream.decode(packet):
            if frame.is_corrupt or frame.pts is None or frame.pts <= previous_timestamp:
                return
            previous_timestamp = frame.pts
            if frame.pts in timestamps:
                yield frame


def _iter_packets(
    container: InputContainer, stream: av.VideoStream, seek_point: SeekPoint, timestamps: Collection[int]
) -> Iterator["av.Packet[av.VideoStream] | None"]:
    """Yield the packets from `seek_point` to the last one at `timestamps`, then None to drain the decoder."""
    container.seek(seek_point.seek_timestamp, stream=stream)
    stream.cctx.flush_buffers()
    start, remaining_timestamps = seek_point.presentation_timestamp, set(timestamps)
    # A demuxer can seek to an earlier packet than requested.
    for packet in dropwhile(lambda packet: packet.pts != start, container.demux(stream)):
        # In an open GOP, the frames displayed before the key frame reference the previous GOP.
        if packet.pts is not None and packet.pts >= start:
            yield packet
            remaining_timestamps.discard(packet.pts)
        if not remaining_timestamps:
            break
    yield None
