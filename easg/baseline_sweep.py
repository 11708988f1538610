"""`easg baseline run-all`: every bundled method on every board that it fits."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import click

from easg.baseline_options import resolve_method_options
from easg.errors import EasgError, Unfinished
from easg.options import download_option, json_option, url_option
from easg.output import format_interval, format_number, print_json, print_table, print_to_stderr
from easg.reference_entries import (
    download_board_data,
    find_reference_entry,
    require_organiser,
    submit_reference_once,
)
lazy from baselines.experiment import build_experiment_config, load_experiment, score_experiment
lazy from baselines.method import MethodError
lazy from baselines.registry import METHODS
lazy from baselines.sweep import Job, JobResult, JobStatus, list_jobs, load_or_run_experiment, run_jobs
lazy from easg.client import Client, JsonObject
lazy from easg.submission_output import raise_for_submission_status
lazy from evaluation.datasets import DATASETS, detect_dataset
lazy from evaluation.errors import DataError, MissingExtraError
lazy from evaluation.local_data import find_boards
lazy from evaluation.tracks import TRACKS

DIRECTORY_TYPE = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("run-all")
@click.option("--method", "method_names", multiple=True, metavar="NAME", help="Only this method. Repeatable.")
@click.option("--track", "tracks", multiple=True, metavar="TRACK", help="Only this track. Repeatable.")
@click.option("--split", "splits", multiple=True, metavar="SPLIT", help="Only this split. Repeatable.")
@click.option(
    "--data",
    "data_directories",
    type=DIRECTORY_TYPE,
    multiple=True,
    help="A dataset's source files, or a directory created by `easg download`. Repeatable.",
)
@download_option
@click.option("--features", type=click.Path(exists=True, path_type=Path), help="For methods that read them.")
@click.option("--frames", type=click.Path(exists=True, path_type=Path), help="For methods that read them.")
@click.option("--seed", type=int, help="Seed of every method.  [default: 0]")
@click.option("--device", metavar="DEVICE", help="For the torch methods.  [default: auto]")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="[METHOD.]OPTION=VALUE",
    help="Any other option, such as llm-anticipation.model=NAME. Repeatable.",
)
@click.option(
    "--out",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="baseline-runs",
    show_default=True,
    help="The directory of the submission files.",
)
@click.option("--rerun", is_flag=True, help="Also run what is finished.")
@click.option("--submit", is_flag=True, help="Run on the server's boards and make reference entries.")
@url_option
@json_option
def run_all_command(
    method_names: tuple[str, ...],
    tracks: tuple[str, ...],
    splits: tuple[str, ...],
    data_directories: tuple[Path, ...],
    download: bool,
    assignments: tuple[str, ...],
    output_directory: Path,
    rerun: bool,
    submit: bool,
    url: str | None,
    as_json: bool,
    **shared_options: Any,
) -> None:
    """Run every method on every board that it fits, except finished runs, and print one table."""
    if url and not submit:
        raise click.UsageError("--url requires --submit.")
    _require_known_names("--method", method_names, [*METHODS])
    methods = [method for name, method in METHODS.items() if name in (method_names or METHODS)]
    try:
        options = resolve_method_options(methods, shared_options, assignments)
    except MethodError as error:
        raise EasgError(str(error)) from error
    logging.basicConfig(format="%(message)s")
    directories = [*data_directories]
    if download:
        directories += [spec.download_source() for spec in DATASETS.values() if spec.get_download_directory()]

    with Client.configured(url) if submit else nullcontext() as client:
        directories_by_board = (
            _find_server_boards(client, directories) if client else _find_boards(directories)
        )
        _require_known_names("--track", tracks, [track for track, _ in directories_by_board])
        _require_known_names("--split", splits, [split for _, split in directories_by_board])
        boards = [
            (track, split)
            for track, split in directories_by_board
            if track in (tracks or [track]) and split in (splits or [split])
        ]
        if not (jobs := list_jobs(methods, boards, options)):
            raise EasgError("No selected method fits a selected board. See `easg baseline list`.")
        run_job = partial(_run_job, client, directories_by_board, output_directory, rerun)
        results = run_jobs(jobs, run_job, print_to_stderr, (EasgError,))

    _print_results(jobs, results, as_json)
    if failure_count := sum(result.status == JobStatus.FAILED for result in results):
        raise Unfinished(f"{failure_count} of {len(jobs)} runs failed. The same command retries them.")


def _require_known_names(flag: str, names: Sequence[str], known_names: Sequence[str]) -> None:
    if unknown_names := [name for name in names if name not in known_names]:
        choices = ", ".join(dict.fromkeys(known_names))
        raise click.BadParameter(
            f"{unknown_names[0]!r} is not available. Choose from: {choices}.", None, None, flag
        )


def _find_boards(directories: Sequence[Path]) -> dict[tuple[str, str], Path | None]:
    """Return the first of `directories` that has each (track, split). None is the default search path."""
    directories_by_board: dict[tuple[str, str], Path | None] = {}
    for directory in directories or (None,):
        for board in find_boards(None, None, directory):
            directories_by_board.setdefault((board.track, board.split), directory)
    return directories_by_board


def _find_server_boards(client: Client, directories: Sequence[Path]) -> dict[tuple[str, str], Path | None]:
    """Return each board of `client`, with the source of its dataset in `directories`, to align features."""
    require_organiser(client)
    sources = {spec.name: directory for directory in directories if (spec := detect_dataset(directory))}
    return {(board["track"], board["split"]): sources.get(board["dataset"]) for board in client.boards()}


def _run_job(
    client: Client | None,
    directories_by_board: dict[tuple[str, str], Path | None],
    output_directory: Path,
    rerun: bool,
    job: Job,
) -> JobResult:
    config = build_experiment_config(job.method, job.track, job.split, job.options)
    if client and not rerun and (entry := find_reference_entry(client, config.run, job.split)):
        return _add_entry_scores(JobResult(JobStatus.REUSED), client, entry)
    experiment = load_experiment(
        config,
        directories_by_board[job.track, job.split],
        board_directory=download_board_data(client, job.track, job.split) if client else None,
    )
    output, result = load_or_run_experiment(experiment, output_directory, rerun=rerun)
    if client:
        submission = submit_reference_once(client, config.run, job.split, output.file)
        raise_for_submission_status(submission)
        message = "Its entry is withdrawn." if submission["withdrawn"] else ""
        return _add_entry_scores(
            replace(result, status=JobStatus.FINISHED, message=message), client, submission
        )
    try:
        scores = score_experiment(experiment, output).parts["live"]
    except (DataError, MissingExtraError) as error:
        return replace(result, message=f"Not scored: {error}")
    return replace(result, metrics=scores.metrics, intervals=scores.intervals)


def _add_entry_scores(result: JobResult, client: Client, entry: JsonObject) -> JobResult:
    return replace(
        result,
        metrics=entry["metrics"] or {},
        intervals=entry["intervals"] or {},
        location=urljoin(client.url, entry["url"]),
    )


def _print_results(jobs: Sequence[Job], results: Sequence[JobResult], as_json: bool) -> None:
    if as_json:
        print_json(
            [
                {"track": job.track, "split": job.split, "method": job.method.name, **asdict(result)}
                for job, result in zip(jobs, results, strict=True)
            ]
        )
        return
    rows = []
    for job, result in zip(jobs, results, strict=True):
        metric = TRACKS[job.track].ranking_metric
        rows.append(
            (
                f"{job.track}/{job.split}",
                job.method.name,
                result.status,
                metric if result.metrics else "",
                format_number(result.metrics[metric]) if result.metrics else "",
                format_interval(result.intervals.get(metric)),
                "" if result.elapsed_seconds is None else f"{result.elapsed_seconds:.1f} s",
                # The whole message is on standard error.
                result.message.partition("\n")[0].partition(". ")[0],
            )
        )
    header = ("Board", "Method", "Status", "Metric", "Score", "95% interval", "Time", "Note")
    print_table(header, rows, "<<<<><><")
