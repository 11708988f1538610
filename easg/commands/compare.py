"""`easg compare`: a paired comparison of two methods' files, or of two submissions."""

from pathlib import Path
from typing import Any

import click
lazy import msgspec

from easg.options import (
    data_option,
    download_option,
    fold_option,
    json_option,
    parse_submission_id,
    require_held_out_split,
    resolve_data_directory,
    split_option,
    track_option,
    url_option,
)
from easg.output import print_annotation_file, print_json, print_message
lazy from easg.analysis_output import print_comparison
lazy from easg.client import Client
lazy from easg.local_scoring import get_scored_board_fields, require_distinct_runs, score_local_files
lazy from evaluation.bootstrap import compare_runs
lazy from evaluation.tracks import TRACKS

SIDE_SEPARATOR = "--vs"


# Unknown options become arguments, so that `--vs` keeps its position among the files.
@click.command("compare", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="A B | A... --vs B...", nargs=-1, required=True)
@track_option
@split_option
@fold_option
@data_option
@download_option
@url_option
@json_option
def compare_results(
    arguments: tuple[str, ...],
    track: str | None,
    split: str | None,
    fold: int | None,
    data: Path | None,
    download: bool,
    url: str | None,
    as_json: bool,
) -> None:
    """Test whether two results differ significantly.

    A and B are two files, or the ids of two entries on one board of the server. To compare two methods,
    give each one's files, one per training seed, on either side of --vs.
    """
    require_held_out_split(split, fold)
    side_a, side_b = _split_sides(arguments)
    missing_paths = [argument for argument in (*side_a, *side_b) if not Path(argument).exists()]
    submission_ids = list(filter(None, map(parse_submission_id, missing_paths)))
    if not missing_paths:
        data_directory = resolve_data_directory(data, download, track)
        paths_a, paths_b = (list(map(Path, side)) for side in (side_a, side_b))
        comparison = _compare_local_files(paths_a, paths_b, track, split, data_directory, fold)
    elif len(submission_ids) == len(side_a) + len(side_b) == 2:
        comparison = _compare_remote_submissions(submission_ids[0], submission_ids[1], url)
    else:
        raise click.UsageError(f"There is no file {missing_paths[0]!r}. Pass files, or two entry ids.")

    run_counts = {"a": len(side_a), "b": len(side_b)}
    if as_json:
        seed_fields = {"run_counts": run_counts, "includes_seed_variation": max(run_counts.values()) > 1}
        print_json(comparison | seed_fields)
        return
    fold_suffix = f", fold {comparison['fold']}" if "fold" in comparison else ""
    print_message(f"{comparison['track']}/{comparison['split']}{fold_suffix}")
    print_annotation_file(comparison.get("annotation_file"))
    print_message(f"A: {', '.join(side_a)}\nB: {', '.join(side_b)}\n{_describe_seed_coverage(run_counts)}\n")
    print_comparison(comparison, *_get_metric_signs(comparison["track"]))


def _split_sides(arguments: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    for argument in arguments:
        if argument.startswith("--") and argument != SIDE_SEPARATOR and not Path(argument).exists():
            raise click.NoSuchOption(argument)
    if SIDE_SEPARATOR not in arguments and len(arguments) == 2:
        return arguments[:1], arguments[1:]
    if arguments.count(SIDE_SEPARATOR) != 1 or SIDE_SEPARATOR in (arguments[0], arguments[-1]):
        raise click.UsageError(f"Pass A B, or each method's files on either side of {SIDE_SEPARATOR}.")
    index = arguments.index(SIDE_SEPARATOR)
    return arguments[:index], arguments[index + 1 :]


def _describe_seed_coverage(run_counts: dict[str, int]) -> str:
    if max(run_counts.values()) == 1:
        return (
            "The intervals cover clips only: seed variation is not included. "
            f"To include it, pass several files a side: A... {SIDE_SEPARATOR} B..."
        )
    if min(run_counts.values()) == 1:
        return "The intervals cover both clips and seeds. The single run is assumed to vary as the others do."
    return "A and B are means over their runs. The intervals cover both clips and seeds."


def _get_metric_signs(track_name: str) -> tuple[dict[str, int], int]:
    """Return each metric's sign and the ranking metric's. Higher is better on a server-only track."""
    if track := TRACKS.get(track_name):
        return {column.key: column.sign for column in track.columns}, track.ranking_column.sign
    return {}, 1


def _compare_remote_submissions(id_a: str, id_b: str, url: str | None) -> dict[str, Any]:
    with Client.configured(url) as client:
        submission = client.entry(id_a)
        fields = {"track": submission["track"], "split": submission["split"]}
        if annotation_file := client.board(fields["track"], fields["split"]).get("annotation_file"):
            fields["annotation_file"] = annotation_file
        return fields | client.compare(id_a, id_b)


def _compare_local_files(
    paths_a: list[Path],
    paths_b: list[Path],
    track: str | None,
    split: str | None,
    data_directory: Path | None,
    fold: int | None,
) -> dict[str, Any]:
    require_distinct_runs(paths_a)
    require_distinct_runs(paths_b)
    board, reports = score_local_files([*paths_a, *paths_b], track, split, data_directory, fold)
    runs = [report.parts["live"].clip_statistics for report in reports]
    comparison = compare_runs(TRACKS[board.track], runs[: len(paths_a)], runs[len(paths_a) :])
    return {**get_scored_board_fields(board), **msgspec.to_builtins(comparison)}


command = compare_results
