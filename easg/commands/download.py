"""`easg download`: download the boards' files, or the visual features."""

from pathlib import Path

import click

from easg.errors import Refused
from easg.options import add_board_arguments, fetch_matching_boards, json_option, url_option
from easg.output import escape_control_characters, print_json, print_message, print_to_stderr
lazy from baselines.generation.features import download_features
lazy from easg.client import Client


@click.command("download")
@add_board_arguments
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="easg-data",
    show_default=True,
    help="Other commands find the default without --data.",
)
@click.option(
    "--features", is_flag=True, help="Fetch the authors' visual features instead, into OUT/features."
)
@url_option
@json_option
def download_boards(
    track: str | None,
    split: str | None,
    out: Path,
    features: bool,
    url: str | None,
    as_json: bool,
) -> None:
    """Fetch the server's boards: inputs, labels and examples.

    Without a track or a split it fetches every board. Files that are up to date are not fetched again.
    """
    if features:
        features_directory = out / "features"
        download_features(features_directory)
        if as_json:
            print_json({"features": str(features_directory)})
        else:
            print_message(
                f"The features are in {features_directory}. Pass that to `easg baseline run` as --features."
            )
        return

    results = []
    with Client.configured(url) as client:
        boards = fetch_matching_boards(client, track, split)
        for board in boards:
            board_key = board["track"], board["split"]
            try:
                file_names = [path.name for path in client.download(*board_key, out)]
            except Refused as error:
                # An upcoming board has no files yet. Skip it, and download the other boards.
                if len(boards) == 1 or board["rules"]["state"] != "upcoming":
                    raise
                print_to_stderr(f"Skipped: {error}")
                continue
            board_directory = out.joinpath(*board_key)
            results.append(
                {
                    "track": board["track"],
                    "split": board["split"],
                    "folder": str(board_directory),
                    "fetched": file_names,
                }
            )
            if not as_json:
                summary = ", ".join(file_names) or "up to date"
                print_message(escape_control_characters(f"{board_directory}: {summary}"))
    if as_json:
        print_json(results)


command = download_boards
