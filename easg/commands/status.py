"""`easg status`: print a submission, or the team's submissions."""

from datetime import datetime
from itertools import islice

import click

from easg.options import json_option, limit_option, parse_submission_id, timeout_option, url_option
from easg.output import format_number, print_json, print_message, print_table
lazy from easg.analysis_output import print_details
lazy from easg.client import Client, JsonObject
lazy from easg.submission_output import report_submission


@click.command("status")
@click.argument("id_or_url", metavar="[ID]", required=False)
@click.option("--wait", is_flag=True, help="Wait until the submission is scored.")
@click.option("--details", is_flag=True, help="Add breakdowns, confusions and the worst samples.")
@timeout_option
@limit_option
@url_option
@json_option
def show_status(
    id_or_url: str | None,
    wait: bool,
    details: bool,
    timeout: float,
    limit: int,
    url: str | None,
    as_json: bool,
) -> None:
    """Show a submission, or list your team's latest."""
    submission_id = id_or_url and parse_submission_id(id_or_url)
    if not submission_id and (id_or_url or wait or details):
        raise click.UsageError("Pass a submission's full id, as `easg status` lists it.")
    with Client.configured(url) as client:
        if not submission_id:
            _print_submission_list(client, limit, as_json)
            return
        submission = client.wait(submission_id, timeout) if wait else client.entry(submission_id)
        if details and submission["status"] == "scored":
            submission["details"] = client.details(submission_id)
        report_submission(client, submission, as_json)
        if details and "details" in submission and not as_json:
            print_details(submission["details"])


def _print_submission_list(client: Client, limit: int, as_json: bool) -> None:
    submissions = list(islice(client.entries(), limit))
    if as_json:
        print_json(submissions)
        return
    if not submissions:
        print_message("Your team has submitted nothing yet.")
        return
    ranking_metrics_by_board = {
        (board["track"], board["split"]): board["ranked_by"] for board in client.boards()
    }

    def build_row(submission: JsonObject) -> tuple[str, ...]:
        metrics = submission["final_metrics"] or submission["metrics"] or {}
        ranking_metric = ranking_metrics_by_board.get((submission["track"], submission["split"]))
        score = format_number(metrics.get(ranking_metric))
        visibility = (
            "withdrawn" if submission["withdrawn"] else "public" if submission["public"] else "private"
        )
        return (
            submission["id"],
            f"{datetime.fromisoformat(submission['created_at']).astimezone():%Y-%m-%d %H:%M}",
            f"{submission['track']}/{submission['split']}",
            submission["status"],
            score,
            visibility,
            submission["method"],
        )

    print_table(
        ("Id", "Sent", "Board", "Status", "Score", "Shown", "Method"), map(build_row, submissions), "<<<<><<"
    )


command = show_status
