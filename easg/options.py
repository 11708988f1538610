"""Options that several commands share, and the functions that resolve their values."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from easg.errors import Refused
from evaluation.submission_metadata import Representation, TrainingData
lazy from easg.client import Client, JsonObject
lazy from evaluation.datasets import DEFAULT_DATASET
lazy from evaluation.held_out import FOLD_COUNT, HELD_OUT_SPLIT
lazy from evaluation.tracks import TRACKS

EXISTING_FILE_TYPE = click.Path(exists=True, dir_okay=False, path_type=Path)

track_option = click.option("--track", metavar="TRACK", help="Required unless inferred from the file.")
split_option = click.option("--split", metavar="SPLIT", help="Required unless inferred from the file.")


def _validate_fold(context: click.Context, parameter: click.Parameter, fold: int | None) -> int | None:
    if fold is not None and fold not in range(FOLD_COUNT):
        raise click.BadParameter(f"{fold} is not in the range 0 to {FOLD_COUNT - 1}.")
    return fold


fold_option = click.option(
    "--fold",
    type=int,
    metavar="N",
    callback=_validate_fold,
    help="With --split held-out: a fold of train's videos.",
)
data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A clone of the authors' repository, or a directory created by `easg download`.",
)
download_option = click.option(
    "--download", is_flag=True, help="Fetch the authors' annotations (9 MB) into the cache, once."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
url_option = click.option("--url", metavar="URL", help="The server. Default: $EASG_URL, then the last login.")
representation_option = click.option(
    "--representation", type=click.Choice([choice.value for choice in Representation])
)
training_data_option = click.option(
    "--training-data", type=click.Choice([choice.value for choice in TrainingData])
)
limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", show_default=True, help="Rows to show."
)
timeout_option = click.option(
    "--timeout",
    type=click.IntRange(0),
    default=600,
    metavar="SECONDS",
    show_default=True,
    help="The maximum time to wait.",
)


def add_board_arguments(callback: Callable[..., None]) -> Callable[..., None]:
    """Return `callback` wrapped to get `track` and `split` from either arguments or options."""

    @click.argument("track_argument", metavar="[TRACK", required=False)
    @click.argument("split_argument", metavar="[SPLIT]]", required=False)
    @click.option("--track", metavar="TRACK", help="The same as the argument.")
    @click.option("--split", metavar="SPLIT", help="The same as the argument.")
    @wraps(callback)
    def invoke_callback(
        track_argument: str | None,
        split_argument: str | None,
        track: str | None,
        split: str | None,
        **options: Any,
    ) -> None:
        callback(track=track_argument or track, split=split_argument or split, **options)

    return invoke_callback


def resolve_data_directory(data: Path | None, download: bool, track: str | None = None) -> Path | None:
    """Return `data`, or if `download` is true, download a dataset and return its directory.

    The dataset is that of `track`, or the default dataset if `track` is None or unknown.
    """
    if data and download:
        raise click.UsageError("Pass --data or --download, not both.")
    if not download:
        return data
    dataset_spec = TRACKS[track].dataset if track in TRACKS else DEFAULT_DATASET
    return dataset_spec.download_source()


def require_held_out_split(split: str | None, fold: int | None) -> None:
    """Raise a usage error if `fold` is given and `split` is not `held-out`."""
    if fold is not None and split != HELD_OUT_SPLIT:
        raise click.UsageError(f"--fold requires --split {HELD_OUT_SPLIT}.")


def parse_submission_id(text: str) -> str | None:
    """Return the UUID in `text`, which is a submission's id or page URL, or None if there is none."""
    match = re.search(r"(?:^|/)([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?$", text.strip().lower())
    return match[1] if match else None


def fetch_matching_boards(client: Client, track: str | None, split: str | None) -> list[JsonObject]:
    """Return the server's boards that match `track` and `split`, or raise Refused if none does.

    None matches any name, and `track` may have the form `TRACK/SPLIT`.
    """
    if track and "/" in track and not split:
        track, split = track.split("/", 1)
    boards = client.boards()
    if matches := [
        board for board in boards if track in (None, board["track"]) and split in (None, board["split"])
    ]:
        return matches
    if track and split:
        with suppress(Refused):
            return [client.board(track, split)]  # An archived board is not listed.
    requested_name = "/".join(filter(None, (track, split)))
    board_names = ", ".join(f"{board['track']}/{board['split']}" for board in boards) or "none"
    raise Refused(f"{client.url} has no board {requested_name}. It has {board_names}.")
