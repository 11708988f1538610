"""`easg score`: score a submission file, or several runs of one method, locally."""

from pathlib import Path
from typing import Any

import click
lazy import msgspec

from easg.options import (
    EXISTING_FILE_TYPE,
    data_option,
    download_option,
    fold_option,
    json_option,
    require_held_out_split,
    resolve_data_directory,
    split_option,
    track_option,
)
from easg.output import (
    escape_control_characters,
    print_annotation_file,
    print_json,
    print_message,
    print_scores,
    print_warnings,
)
lazy from easg.analysis_output import print_class_support, print_details
lazy from easg.local_scoring import (
    format_board_name,
    get_scored_board_fields,
    require_distinct_runs,
    score_local_files,
)
lazy from evaluation.bootstrap import summarize_runs
lazy from evaluation.datasets.base import SYNTHETIC_SPLIT
lazy from evaluation.local_boards import LocalBoard
lazy from evaluation.scoring import ScoreReport
lazy from evaluation.tracks import TRACKS


@click.command("score")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE_TYPE)
@track_option
@split_option
@fold_option
@data_option
@download_option
@click.option("--details", is_flag=True, help="Add breakdowns, confusions and the worst samples.")
@json_option
def score_submission_files(
    files: tuple[Path, ...],
    track: str | None,
    split: str | None,
    fold: int | None,
    data: Path | None,
    download: bool,
    details: bool,
    as_json: bool,
) -> None:
    """Score a file on a public split, without a server.

    Several files are runs of one method with different seeds: they get means and standard deviations.
    """
    require_held_out_split(split, fold)
    require_distinct_runs(files)
    data_directory = resolve_data_directory(data, download, track)
    board, reports = score_local_files(files, track, split, data_directory, fold, include_details=details)
    track_spec = TRACKS[board.track]
    if len(files) == 1:
        scores = _serialize_report(reports[0])
    else:
        summary = summarize_runs(track_spec, [report.parts["live"].clip_statistics for report in reports])
        runs = [
            {"file": str(path)} | _serialize_report(report)
            for path, report in zip(files, reports, strict=True)
        ]
        warnings = [f"{run['file']}: {warning}" for run in runs for warning in run["warnings"]]
        scores = msgspec.to_builtins(summary) | {"warnings": warnings, "runs": runs}
    if class_support := track_spec.compute_class_support(board.inputs, board.task.labels["live"]):
        scores["class_support"] = msgspec.to_builtins(class_support)

    if as_json:
        print_json(get_scored_board_fields(board) | scores)
    else:
        _print_board_scores(board, scores)


def _serialize_report(report: ScoreReport) -> dict[str, Any]:
    result = report.parts["live"]
    scores = {"metrics": result.metrics, "intervals": result.intervals, "warnings": report.warnings}
    return scores | ({"details": msgspec.to_builtins(report.details)} if report.details else {})


def _print_board_scores(board: LocalBoard, scores: dict[str, Any]) -> None:
    track = TRACKS[board.track]
    is_synthetic = board.split == SYNTHETIC_SPLIT if board.fold is None else board.train_dataset.is_synthetic
    heading = f"{format_board_name(board)}: {len(board.inputs.samples):,} {track.sample_unit}"
    print_message(f"{heading}{' (made-up data)' if is_synthetic else ''}")
    print_annotation_file(board.task.labels["live"].annotation_file)
    if "runs" in scores:
        print_message(f"Means of {scores['run_count']} runs. The intervals cover both clips and seeds.")
    print_message()
    print_scores(
        scores["metrics"], scores["intervals"], track.ranking_metric, scores.get("standard_deviations")
    )
    print_class_support(scores.get("class_support", ()))
    for run in scores.get("runs", [scores]):
        if "details" in run:
            if "file" in run:
                print_message(f"\nDetails of {escape_control_characters(run['file'])}")
            print_details(run["details"])
    print_warnings(scores["warnings"])


command = score_submission_files
