"""`easg submit`: upload a submission file."""

from pathlib import Path
from typing import Any

import click

from easg.options import (
    EXISTING_FILE_TYPE,
    fetch_matching_boards,
    json_option,
    representation_option,
    split_option,
    timeout_option,
    track_option,
    training_data_option,
    url_option,
)
from easg.output import escape_control_characters, print_to_stderr
lazy from easg.board_inference import infer_remote_board
lazy from easg.client import Client
lazy from easg.submission_output import report_submission


@click.command("submit")
@click.argument("file", type=EXISTING_FILE_TYPE)
@track_option
@split_option
@click.option("--method", metavar="NAME", help="The entry's name. Default: Unnamed method.")
@click.option("--public", is_flag=True, help="Show the entry on the board. Otherwise it is private.")
@click.option("--anonymous", is_flag=True, help="Hide the team's name, for blind review.")
@click.option("--description", help="How the method works.")
@click.option("--paper-url", metavar="URL")
@click.option("--code-url", metavar="URL")
@representation_option
@training_data_option
@click.option("--key", metavar="KEY", help="An idempotency key: uploads that share one create one entry.")
@click.option("--wait/--no-wait", default=True, help="Wait for the scores (the default).")
@timeout_option
@url_option
@json_option
def submit_file(
    file: Path,
    track: str | None,
    split: str | None,
    method: str | None,
    key: str | None,
    wait: bool,
    timeout: float,
    url: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Upload a file to the server and print its scores."""
    with Client.configured(url) as client:
        track, split = _resolve_target_board(client, file, track, split)
        submission = client.submit(track, split, file, method=method, key=key, **fields)
        if wait:
            # Print the id before polling, so that the user has it after Ctrl-C.
            print_to_stderr(escape_control_characters(f"Submitted to {track}/{split} as {submission['id']}."))
            submission = client.wait(submission["id"], timeout)
        report_submission(client, submission, as_json)


def _resolve_target_board(
    client: Client, path: Path, track: str | None, split: str | None
) -> tuple[str, str]:
    board_keys = [(board["track"], board["split"]) for board in fetch_matching_boards(client, track, split)]
    if len(board_keys) > 1:
        return infer_remote_board(board_keys, path)
    return board_keys[0]


command = submit_file
