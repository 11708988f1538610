"""Prints a submission from the REST API, and maps its failure statuses to exceptions."""

from urllib.parse import urljoin
lazy from datetime import datetime

from easg.errors import InvalidFile, Unavailable, Unfinished
from easg.output import (
    escape_control_characters,
    print_annotation_file,
    print_json,
    print_message,
    print_scores,
    print_warnings,
)
lazy from easg.client import Client, JsonObject


def report_submission(client: Client, submission: JsonObject, as_json: bool = False) -> None:
    """Print `submission`, as JSON if `as_json` is true, then raise if it failed.

    `client` fetches the board's ranking metric and the remaining quota.
    """
    if as_json:
        print_json(submission)
    else:
        _print_submission(client, submission)
    raise_for_submission_status(submission)


def raise_for_submission_status(submission: JsonObject) -> None:
    """Raise InvalidFile, Unavailable or Unfinished if `submission` is invalid, failed or cancelled."""
    match submission["status"]:
        case "invalid":
            lines = [
                "The file is invalid. It does not count toward the quota.",
                *map(_format_validation_issue, submission["errors"]),
            ]
            if (omitted_count := submission["error_count"] - len(submission["errors"])) > 0:
                lines.append(f"… and {omitted_count:,} more.")
            raise InvalidFile("\n".join(lines))
        case "failed":
            raise Unavailable("Scoring failed because of a server error. It does not count toward the quota.")
        case "cancelled":
            raise Unfinished("The submission was cancelled.")


def _print_submission(client: Client, submission: JsonObject) -> None:
    track, split = submission["track"], submission["split"]
    print_message(
        escape_control_characters(f"{submission['method']} on {track}/{split}: {submission['status']}")
    )
    board = client.board(track, split)
    for key_prefix, title in (("", "\nLive part" if board["hidden"] else ""), ("final_", "Final part")):
        if metrics := submission[f"{key_prefix}metrics"]:
            print_message(title)
            print_annotation_file(board.get("annotation_file"))
            print_scores(metrics, submission[f"{key_prefix}intervals"] or {}, board["ranked_by"])
            print_message()
    print_warnings(submission["warnings"])
    if submission["status"] == "scored":
        print_message(_format_visibility_and_rank(submission))
    if (quota := board["quota"]) and quota["left"] is not None:
        print_message(_format_remaining_quota(quota))
    print_message(escape_control_characters(urljoin(client.url, submission["url"])))


def _format_remaining_quota(quota: JsonObject) -> str:
    text = f"Your team's submissions left on this board: {quota['left']}"
    if quota["left"] == quota["total_left"]:
        return f"{text} in all."
    return f"{text}, until {datetime.fromisoformat(quota['resets_at']):%Y-%m-%d %H:%M %Z}."


def _format_visibility_and_rank(submission: JsonObject) -> str:
    if submission["withdrawn"]:
        return "Withdrawn."
    if submission["hidden_reason"]:
        return f"Hidden by an organiser: {escape_control_characters(submission['hidden_reason'])}"
    if not (submission["metrics"] or submission["final_metrics"]):
        return "This board shows its scores when the organiser reveals them."
    if submission.get("awaiting_review"):  # An older server omits it.
        return "Awaiting review: it has no rank until an organiser verifies it."
    if not submission["public"]:
        rank = submission["would_rank"]
        return f"Private. Publish it on its page{f'; its score earns rank {rank}' if rank else ''}."
    rank = submission["rank"]
    return f"Public, at rank {rank}." if rank else "Public, but not its team's ranked entry."


def _format_validation_issue(issue: JsonObject) -> str:
    location = ", ".join(filter(None, (issue["id"], issue["place"])))
    lines = f"{location + ': ' if location else ''}{issue['message']} {issue['fix']}".split("\n")
    return "\n".join(map(escape_control_characters, lines))
