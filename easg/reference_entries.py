"""The server's side of a baseline run: its board data, and its reference submission."""

import hashlib
import json
from pathlib import Path

from easg.errors import Refused
lazy from baselines.method import RunConfig
lazy from baselines.provenance import build_command, build_submission_fields
lazy from easg.client import Client, JsonObject
lazy from evaluation.cache import get_cache_directory
lazy from evaluation.formats.base import SubmissionFile


def require_organiser(client: Client) -> None:
    """Raise Refused unless the token of `client` belongs to an organiser."""
    if not client.me()["organiser"]:
        raise Refused(
            "Only an organiser's token can make a reference entry. "
            "To submit the file for your team, omit --submit and upload it with `easg submit`."
        )


def download_board_data(client: Client, track: str, split: str) -> Path:
    """Download the board's files and return their directory. A reference submission never uses local data."""
    directory = get_cache_directory() / "servers" / hashlib.sha256(client.url.encode()).hexdigest()[:16]
    client.download(track, split, directory)
    return directory


def find_reference_entry(client: Client, run: RunConfig, split: str) -> JsonObject | None:
    """Return a reference entry that the command of `run` made on the board of `split`, or None."""
    command = build_command(run, split)
    entries = client.leaderboard(run.track, split, entries="all")
    return next(
        (entry for entry in entries if entry["reference"] and entry["provenance"].get("command") == command),
        None,
    )


def submit_reference_once(client: Client, run: RunConfig, split: str, file: SubmissionFile) -> JsonObject:
    """Upload `file` as the result of `run` on `split` unless the server has it, and wait for its scores.

    A submission that is queued or awaits review is not on the leaderboard, so its content is the key.
    """
    fields = build_submission_fields(run, split)
    dataset_version = client.board(run.track, split)["dataset_version"]
    key = hashlib.sha256(json.dumps([fields, dataset_version]).encode() + file.content).hexdigest()
    submission = client.submit(run.track, split, file, key=key, **fields)
    while submission["status"] in ("failed", "cancelled"):
        submission = client.submit(run.track, split, file, key=f"retry-{submission['id']}", **fields)
    return client.wait(submission["id"])
