"""`easg frames`: extract the samples' key frames from their videos."""

from pathlib import Path

import click

from easg.errors import MissingData
from easg.options import data_option, download_option, json_option, resolve_data_directory
from easg.output import print_json, print_message, print_warnings
from easg.video_options import EXISTING_DIRECTORY_TYPE, output_directory_option, splits_option, track_option
lazy from evaluation.video.extraction import extract_frames
lazy from evaluation.video.frame_files import HIDDEN_FRAMES_FILE_NAME
lazy from evaluation.video.local_samples import find_sample_frames
lazy from evaluation.video.requirements import require_video_extra


@click.command("frames")
@click.option(
    "--videos", "video_directory", type=EXISTING_DIRECTORY_TYPE, required=True, help="Has <clip uid>.mp4."
)
@track_option
@splits_option
@output_directory_option
@click.option(
    "--workers",
    "worker_count",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Videos to decode at once. Default: one per CPU.",
)
@data_option
@download_option
@json_option
def extract_sample_frames(
    video_directory: Path,
    track: str,
    splits: tuple[str, ...],
    output_directory: Path,
    worker_count: int | None,
    data: Path | None,
    download: bool,
    as_json: bool,
) -> None:
    """Extract each sample's PRE, PNR and POST frames.

    Writes <clip uid>_<frame number>.jpg, and skips existing files. Missing or damaged videos are listed, and
    the rest are still extracted.
    """
    require_video_extra("`easg frames`")
    samples = find_sample_frames(track, splits, resolve_data_directory(data, download, track))
    if any(sample.is_hidden for sample in samples):
        raise click.UsageError(
            "A hidden split does not name its videos. `easg download` fetches the organiser's "
            f"{HIDDEN_FRAMES_FILE_NAME}, which `easg features --frames` reads."
        )
    frames = (frame for sample in samples for frame in sample.list_frame_locations())
    report = extract_frames(frames, video_directory, output_directory, worker_count)
    if as_json:
        failures = [
            {"clip_uid": failure.frames[0].clip_uid, "error": failure.message, "frames": len(failure.frames)}
            for failure in report.failures
        ]
        print_json({"written": report.written_count, "existing": report.existing_count, "failures": failures})
    else:
        print_message(
            f"Wrote {report.written_count:,} frames to {output_directory}; "
            f"{report.existing_count:,} already existed."
        )
    if report.failures:
        print_warnings(map(str, report.failures))
        raise MissingData(
            f"Missing or damaged videos in {video_directory}: {len(report.failures):,}. "
            "Supply them and run the command again; it extracts only the missing frames."
        )


command = extract_sample_frames
