"""Extracting key frames, against one ffmpeg call per frame."""

import importlib.util
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
    run_command,
    time_call,
)
from evaluation.video.frame_files import FrameLocation, select_key_frames

CLIP_COUNT, GRAPHS_PER_CLIP = 6, 8
FRAME_RATE = 30
KEY_FRAME_INTERVAL = 250
"""x264's default."""
MAX_MEAN_PIXEL_DIFFERENCE = 4
"""The two JPEG encoders differ by less than this, and adjacent frames by more."""


def measure_frame_extraction(context: BenchmarkContext, size: str) -> Measurement:
    """Extract the frames of a few clips from videos of `size` pixels. Both sides use every CPU."""
    if not (shutil.which("ffmpeg") and importlib.util.find_spec("av")):
        raise BenchmarkSkippedError("needs ffmpeg and the video extra")
    from evaluation.video.extraction import extract_frames

    video_directory, output_directory, reference_directory = (
        context.temporary_directory / name for name in ("videos", "frames", "reference-frames")
    )
    frames = _select_frames(context)
    _write_videos(frames, video_directory, size)
    reference_directory.mkdir()

    def extract_with_ffmpeg(frame: FrameLocation) -> None:
        # `-ss` before `-i` seeks to the preceding key frame, instead of decoding from the start.
        seconds = max(frame.frame_number - 0.25, 0) / FRAME_RATE
        run_command(
            *("ffmpeg", "-nostdin", "-threads", "1", "-ss", f"{seconds:.4f}"),
            *("-i", video_directory / f"{frame.clip_uid}.mp4", "-frames:v", "1", "-q:v", "2"),
            reference_directory / frame.file_name,
        )

    result = time_call(partial(extract_frames, frames, video_directory, output_directory))
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        reference = time_call(lambda: list(executor.map(extract_with_ffmpeg, frames)))
    difference = _compute_max_difference(frames, output_directory, reference_directory)
    if difference > MAX_MEAN_PIXEL_DIFFERENCE:
        raise BenchmarkError(f"A frame differs from ffmpeg's by {difference:.1f} of 255 on average.")
    note = f"{len(frames)} frames of {CLIP_COUNT} clips, equal to ffmpeg's within {difference:.1f} of 255"
    return Measurement(result.elapsed_seconds, reference.elapsed_seconds, note)


def _select_frames(context: BenchmarkContext) -> list[FrameLocation]:
    """Return the key frames of consecutive graphs, so that their spacing is that of the annotations."""
    clips = [clip for clip in context.dataset.clips if len(clip.graphs) >= GRAPHS_PER_CLIP]
    return sorted(
        {
            frame
            for index in context.create_rng().choice(len(clips), CLIP_COUNT, replace=False)
            for graph in clips[index].graphs[:GRAPHS_PER_CLIP]
            for frame in select_key_frames(clips[index].uid, graph.location, None)
            if frame
        }
    )


def _write_videos(frames: list[FrameLocation], directory: Path, size: str) -> None:
    """Write each clip as repetitions of one group of pictures: H.264 with B-frames, of a noisy pan."""
    directory.mkdir()
    segment_path = directory.with_name("segment.mp4")
    run_command(
        *("ffmpeg", "-nostdin", "-f", "lavfi", "-i", f"testsrc2=size={size}:rate={FRAME_RATE}"),
        *("-vf", "scroll=h=0.01:v=0.004,noise=alls=6:allf=t", "-frames:v", str(KEY_FRAME_INTERVAL)),
        *(
            "-c:v",
            "libx264",
            "-preset",
            "veryfast",
            "-sc_threshold",
            "0",
            "-pix_fmt",
            "yuv420p",
            segment_path,
        ),
    )
    for uid, last_number in dict(frames).items():
        loop_count = str(last_number // KEY_FRAME_INTERVAL)
        run_command(
            *("ffmpeg", "-nostdin", "-stream_loop", loop_count, "-i", segment_path, "-c", "copy"),
            directory / f"{uid}.mp4",
        )


def _compute_max_difference(frames: list[FrameLocation], directory: Path, reference_directory: Path) -> float:
    from PIL import Image

    def read_luminance(path: Path) -> np.ndarray:
        with Image.open(path) as image:
            return np.asarray(image.convert("L"), np.int16)

    return max(
        float(np.abs(read_luminance(directory / name) - read_luminance(reference_directory / name)).mean())
        for name in (frame.file_name for frame in frames)
    )


CASES = tuple(
    BenchmarkCase(
        f"frames-{height}p",
        f"Key frames from H.264 videos of {width}×{height} pixels",
        "one seeking `ffmpeg` call per frame, in parallel",
        partial(measure_frame_extraction, size=f"{width}x{height}"),
        min_speedup=10,
    )
    for width, height in ((456, 256), (1440, 1080))
)
