"""Produces the images and videos that tasks show."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO

from django.core.files.storage import default_storage
from PIL.Image import Image, Resampling

from evaluation.video.frame_files import KEY_FRAME_NAMES
from evaluation.video.probing import VideoInfo
from evaluation.video.reading import iter_frames, read_frame
from evaluation.video.writing import encode_jpeg, write_video
from leaderboard.annotation.models import Action, Clip
from leaderboard.core.exceptions import NotFoundError

EXCERPT_SECONDS = 5
EXCERPT_FRAME_RATE = 15
MAX_PLAYBACK_SIZE = (960, 720)


def render_action_media(info: VideoInfo, action: Action) -> dict[str, bytes]:
    """Return the key frames and the excerpt of `action`, by the name of their field. Raises VideoError."""
    images = dict(iter_frames(info.path, action.frame_numbers))
    excerpt = _render_video(info, _list_excerpt_frames(info, action.pnr), EXCERPT_FRAME_RATE)
    return {"excerpt": excerpt} | {
        f"{name}_image": encode_jpeg(images[number])
        for name, number in zip(KEY_FRAME_NAMES, action.frame_numbers, strict=True)
    }


def render_preview(info: VideoInfo, frame_numbers: range) -> bytes:
    """Return a video with exactly the frames `frame_numbers`. Raises VideoError."""
    return _render_video(info, frame_numbers, info.frame_rate)


def read_preview_frame(clip: Clip, frame_number: int) -> bytes:
    """Return frame `frame_number` of the video of `clip` as a JPEG file. Raises NotFoundError."""
    index = frame_number - clip.first_frame
    if not clip.preview or not 0 <= index < clip.frame_count:
        raise NotFoundError(f"The preview of the clip “{clip}” has no frame {frame_number}.")
    local_copy = _get_cached_local_copy(clip.preview.name)
    return encode_jpeg(read_frame(Path(local_copy.name), index))


def create_local_copy(stored_name: str) -> IO[bytes]:
    """Return a named temporary copy of the stored file `stored_name`. Closing it deletes it."""
    local_copy = NamedTemporaryFile(prefix="easg-video-")  # noqa: SIM115 (the caller closes it)
    with default_storage.open(stored_name) as file:
        shutil.copyfileobj(file, local_copy)
    local_copy.flush()
    return local_copy


# An evicted copy is deleted when its last reader returns.
_get_cached_local_copy = lru_cache(maxsize=16)(create_local_copy)


def _list_excerpt_frames(info: VideoInfo, pnr: int) -> list[int]:
    """Sample by time, so that a variable frame rate plays at its real speed."""
    duration = min(EXCERPT_SECONDS, info.duration_seconds)
    start = min(max(info.get_seconds(pnr) - duration / 2, 0), info.duration_seconds - duration)
    sample_count = max(int(duration * EXCERPT_FRAME_RATE), 1)
    return [info.get_frame_number(start + index / EXCERPT_FRAME_RATE) for index in range(sample_count)]


def _render_video(info: VideoInfo, frame_numbers: Iterable[int], frame_rate: float) -> bytes:
    with TemporaryDirectory() as directory:
        path = Path(directory, "video.mp4")
        write_video(path, _iter_scaled_images(info, frame_numbers), frame_rate)
        return path.read_bytes()


def _iter_scaled_images(info: VideoInfo, frame_numbers: Iterable[int]) -> Iterator[Image]:
    repeat_counts = Counter(frame_numbers)
    for number, image in iter_frames(info.path, repeat_counts):
        image.thumbnail(MAX_PLAYBACK_SIZE, Resampling.BILINEAR, reducing_gap=1)
        yield from [image] * repeat_counts[number]
