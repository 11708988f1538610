"""Options that `easg render`, `easg frames` and `easg features` share."""

from pathlib import Path

import click

EXISTING_DIRECTORY_TYPE = click.Path(exists=True, file_okay=False, path_type=Path)

track_option = click.option("--track", required=True, metavar="TRACK", help="The track of the samples.")
splits_option = click.option(
    "--split",
    "splits",
    required=True,
    multiple=True,
    metavar="SPLIT",
    help="A board's split, or train. Can be repeated.",
)
output_directory_option = click.option(
    "--out",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The output directory, created if necessary.",
)
