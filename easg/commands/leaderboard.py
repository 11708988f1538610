"""`easg leaderboard`: print a board's ranking, or the list of boards."""

from itertools import islice

import click

from easg.options import (
    add_board_arguments,
    fetch_matching_boards,
    json_option,
    limit_option,
    representation_option,
    training_data_option,
    url_option,
)
from easg.output import (
    escape_control_characters,
    format_interval,
    format_number,
    print_json,
    print_message,
    print_table,
)
lazy from easg.client import Client, JsonObject


@click.command("leaderboard")
@add_board_arguments
@click.option("--sort", metavar="METRIC", help="Order by this metric, not the ranking one.")
@click.option("--search", "q", metavar="TEXT", help="Only teams and methods with this in their name.")
@representation_option
@training_data_option
@click.option(
    "--all", "entries", flag_value="all", default=None, help="Every public entry, not each team's best."
)
@click.option("--ids", is_flag=True, help="Add the entries' ids, for `easg compare`.")
@limit_option
@url_option
@json_option
def show_leaderboard(
    track: str | None,
    split: str | None,
    ids: bool,
    limit: int,
    url: str | None,
    as_json: bool,
    **filters: str | None,
) -> None:
    """Show a board's ranking, or list the boards."""
    with Client.configured(url) as client:
        boards = fetch_matching_boards(client, track, split)
        if len(boards) > 1 or not (track or split):
            _print_board_list(boards, as_json)
            return
        (board,) = boards
        results = list(islice(client.leaderboard(board["track"], board["split"], **filters), limit))
    if as_json:
        print_json({"track": board["track"], "split": board["split"], "results": results})
    elif results:
        _print_ranking(board, results, filters["sort"], ids)
    else:
        print_message(
            "No public entry matches." if any(filters.values()) else "The board has no public entry yet."
        )


def _print_board_list(boards: list[JsonObject], as_json: bool) -> None:
    if as_json:
        print_json(boards)
        return
    rows = [
        (board["track"], board["split"], "hidden" if board["hidden"] else "public", board["ranked_by"])
        for board in boards
    ]
    print_table(("Track", "Split", "Labels", "Ranked by"), rows, "<<<<")
    print_message("\nFor a ranking, run `easg leaderboard TRACK SPLIT`.")


def _print_ranking(
    board: JsonObject, results: list[JsonObject], sort_metric: str | None, include_ids: bool
) -> None:
    ranking_metric = board["ranked_by"]
    # A hidden board's live part has only the ranking metric.
    additional_metrics = [
        key
        for key in results[0]["metrics"]
        if key != ranking_metric and key in (board["shown_beside"], sort_metric)
    ]
    rows = [
        (
            f"{entry['rank'] or '-'}{'*' if entry['tied_with_leader'] else ' '}",
            entry["team"],
            entry["method"] + (" (reference)" if entry["reference"] else ""),
            format_number(entry["metrics"].get(ranking_metric)),
            format_interval((entry["intervals"] or {}).get(ranking_metric)),
            *(format_number(entry["metrics"].get(key)) for key in additional_metrics),
            entry["id"] if include_ids else "",
        )
        for entry in results
    ]
    print_message(f"{escape_control_characters(board['title'])}\n")
    header = (
        "Rank",
        "Team",
        "Method",
        ranking_metric,
        "95% interval",
        *additional_metrics,
        "Id" if include_ids else "",
    )
    print_table(header, rows, "><<><" + ">" * len(additional_metrics) + "<")
    if any(entry["tied_with_leader"] for entry in results):
        print_message("\n* A paired test cannot tell it from the leader.")


command = show_leaderboard
