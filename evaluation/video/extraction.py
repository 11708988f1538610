"""Extracts frames from a directory of videos to JPEG files, in parallel and resumably."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from tqdm import tqdm

from ..cache import open_atomic
from ..errors import DataError
from .container import VideoError
from .frame_files import FrameLocation
from .probing import probe_video
from .reading import iter_frames
from .writing import encode_jpeg

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".ts", ".avi")
"""In order of preference."""

_JPEG_END_MARKER = b"\xff\xd9"


@dataclass(frozen=True)
class VideoFailure:
    message: str
    """The first error in one clip's video."""
    frames: list[FrameLocation]
    """The frames that were not extracted."""

    def __str__(self) -> str:
        return f"{self.message} Frames not extracted: {len(self.frames):,}."


@dataclass(frozen=True)
class ExtractionReport:
    written_count: int
    existing_count: int
    failures: list[VideoFailure]


def extract_frames(
    frames: Iterable[FrameLocation],
    video_directory: Path,
    output_directory: Path,
    worker_count: int | None = None,
) -> ExtractionReport:
    """Write each of `frames` that `output_directory` lacks, from `<clip uid>.mp4` in `video_directory`.

    `worker_count` videos are decoded at once, by default one per CPU. A video's error does not stop the rest.
    """
    distinct_frames = sorted(set(frames))
    paths_by_uid = find_videos(video_directory)
    frames_by_uid: dict[str, list[FrameLocation]] = defaultdict(list)
    for frame in distinct_frames:
        if not _is_complete_jpeg(output_directory / frame.file_name):
            frames_by_uid[frame.clip_uid].append(frame)
    pending_count = sum(map(len, frames_by_uid.values()))
    existing_count = len(distinct_frames) - pending_count
    is_cancelled = Event()
    output_directory.mkdir(parents=True, exist_ok=True)

    def report_frame() -> None:
        if is_cancelled.is_set():
            raise InterruptedError
        with progress_bar.get_lock():
            progress_bar.update()

    def extract_clip(uid: str) -> VideoFailure | None:
        # Only listed files are opened, so a uid with a path separator writes nothing.
        if uid not in paths_by_uid:
            return VideoFailure(f"{uid}.mp4 does not exist.", frames_by_uid[uid])
        return _extract_clip(paths_by_uid[uid], frames_by_uid[uid], output_directory, report_frame)

    # FFmpeg and Pillow release the GIL, so threads suffice.
    executor = ThreadPoolExecutor(worker_count or os.cpu_count())
    with tqdm(
        desc="Extracting", total=len(distinct_frames), initial=existing_count, unit="frame", disable=None
    ) as progress_bar:
        try:
            failures = list(filter(None, executor.map(extract_clip, frames_by_uid)))
        finally:
            is_cancelled.set()
            executor.shutdown(cancel_futures=True)
    failed_count = sum(len(failure.frames) for failure in failures)
    return ExtractionReport(pending_count - failed_count, existing_count, failures)


def find_videos(directory: Path) -> dict[str, Path]:
    """Return the videos in `directory` by file name without the suffix, whose case is ignored."""
    if not directory.is_dir():
        raise DataError(f"{directory} is not a directory. Pass the directory of the <clip uid>.mp4 files.")
    paths = [path for path in directory.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES]
    paths.sort(key=lambda path: VIDEO_SUFFIXES.index(path.suffix.lower()), reverse=True)
    return {path.stem: path for path in paths}


def _extract_clip(
    path: Path, frames: list[FrameLocation], output_directory: Path, report_frame: Callable[[], None]
) -> VideoFailure | None:
    """Write the decodable `frames`, which are sorted, and return the failure of the others."""
    try:
        info = probe_video(path)
    except VideoError as error:
        return VideoFailure(str(error), frames)
    frames_by_number = {frame.frame_number: frame for frame in frames}
    messages = []

    def write_frames(numbers: list[int]) -> list[int]:
        """Write `numbers` up to the first error, and return the unwritten ones."""
        written_count = 0
        try:
            for number, image in iter_frames(path, numbers):
                with open_atomic(output_directory / frames_by_number[number].file_name) as file:
                    file.write(encode_jpeg(image))
                written_count += 1
                report_frame()
        except VideoError as error:
            messages.append(str(error))
        return numbers[written_count:]

    remaining_numbers = [number for number in frames_by_number if 0 <= number < info.frame_count]
    failed_numbers = sorted(frames_by_number.keys() - set(remaining_numbers))
    if failed_numbers:
        write_frames(failed_numbers)  # Records the error that names the range.
    # The error can be a later frame's, so the first unwritten frame is retried alone.
    while remaining_numbers := write_frames(remaining_numbers):
        failed_numbers += write_frames([remaining_numbers.pop(0)])
    failed_frames = [frames_by_number[number] for number in sorted(failed_numbers)]
    return VideoFailure(messages[0], failed_frames) if failed_frames else None


def _is_complete_jpeg(path: Path) -> bool:
    """A power failure or an interrupted copy can leave a truncated file."""
    try:
        with path.open("rb") as file:
            file.seek(-len(_JPEG_END_MARKER), os.SEEK_END)
            return file.read() == _JPEG_END_MARKER
    except (OSError, ValueError):
        return False
