"""`easg render`: render videos for the generated sample."""

from pathlib import Path

import click

from easg.output import print_message
from easg.video_options import EXISTING_DIRECTORY_TYPE, output_directory_option
lazy from evaluation.datasets.ego4d_easg.synthetic.video_renderer import write_synthetic_videos
lazy from evaluation.video.requirements import require_video_extra


@click.command("render")
@output_directory_option
@click.option(
    "--data",
    "source_directory",
    type=EXISTING_DIRECTORY_TYPE,
    help="A directory from `easg manage write_sample`, with its master.json. Default: the built-in sample.",
)
def render_sample_videos(output_directory: Path, source_directory: Path | None) -> None:
    """Render a video for each clip of the generated sample.

    Objects, hands and motion are drawn from the labels, so that `easg frames` and `easg features` can be
    tried without Ego4D's videos.
    """
    require_video_extra("`easg render`")
    video_count = write_synthetic_videos(source_directory, output_directory)
    print_message(f"Wrote {video_count:,} videos to {output_directory}.")


command = render_sample_videos
