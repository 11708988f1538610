"""`easg convert`: convert another model's output to a submission."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any
lazy from tempfile import TemporaryDirectory
lazy from urllib.parse import urljoin

import click

from easg.options import (
    EXISTING_FILE_TYPE,
    data_option,
    download_option,
    fold_option,
    json_option,
    require_held_out_split,
    resolve_data_directory,
    url_option,
)
from easg.output import format_number, print_json, print_message, print_table, print_to_stderr, print_warnings
lazy from easg.board_inference import open_submission
lazy from easg.client import Client, JsonObject
lazy from easg.submission_output import raise_for_submission_status
lazy from evaluation.cache import open_atomic
lazy from evaluation.convert.authors import convert_authors_export
lazy from evaluation.convert.columns import convert_labeled_columns
lazy from evaluation.convert.responses import convert_responses, format_parse_report
lazy from evaluation.errors import InvalidSubmissionError, ValidationIssue
lazy from evaluation.formats.base import SubmissionFile
lazy from evaluation.local_data import find_inputs, find_task
lazy from evaluation.scoring import score_predictions
lazy from evaluation.task import Inputs, Task
lazy from evaluation.tracks import TRACKS
lazy from evaluation.tracks.generation.recall import CONSTRAINT_MODES, K_VALUES
lazy from evaluation.tracks.generation.submission_format import GenerationFormat
lazy from evaluation.tracks.generation.types import GraphScores
lazy from evaluation.tracks.response_conversion import ConversionStatistics

Metrics = dict[str, float | None]

track_option = click.option("--track", required=True, metavar="TRACK")
split_option = click.option("--split", default="val", show_default=True, metavar="SPLIT")
output_path_option = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: FILE's name followed by the track's, in the current directory.",
)


@click.group("convert")
def dispatch_convert_command() -> None:
    """Turn another model's output into a submission."""


@dispatch_convert_command.command("authors")
@click.argument("file", type=EXISTING_FILE_TYPE)
@click.option("--track", "tracks", multiple=True, metavar="TRACK", help="Default: all three.")
@split_option
@fold_option
@data_option
@download_option
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Save the submissions here.")
@click.option("--submit", is_flag=True, help="Send them to the server, and print its scores.")
@click.option("--method", help="The entries' name. Required with --submit.")
@click.option("--public", is_flag=True, help="Show the entries on the boards.")
@url_option
@json_option
def convert_authors_output(
    file: Path,
    tracks: tuple[str, ...],
    split: str,
    fold: int | None,
    data: Path | None,
    download: bool,
    out: Path | None,
    submit: bool,
    method: str | None,
    public: bool,
    url: str | None,
    as_json: bool,
) -> None:
    """Scores from the authors' run_easg.py: restore ids and slot order, and print the Table 3 row.

    FILE is the export described in docs/recipes.md, or any submission whose slots are in source order.
    """
    require_held_out_split(split, fold)
    if submit != bool(method) or (public and not submit):
        raise click.UsageError("--submit needs --method NAME, and --method and --public need --submit.")
    all_track_names = list(_get_generation_formats())
    formats = {name: _get_generation_format(name) for name in tracks or all_track_names}
    data_directory = resolve_data_directory(data, download, next(iter(formats)))
    files, metrics, submissions = {}, {}, {}
    with ExitStack() as stack:
        client = stack.enter_context(Client.configured(url)) if submit else None
        if client and data_directory is None:
            data_directory = Path(stack.enter_context(TemporaryDirectory()))
            for name in formats:
                client.download(name, split, data_directory)
        tasks = {name: find_task(name, split, data_directory, fold) for name in formats}
        for name, (scores, warnings) in _restore_scores_by_track(file, formats, tasks).items():
            report = score_predictions(scores, tasks[name])
            print_warnings(warnings + report.warnings)
            files[name] = formats[name].serialize_predictions(scores, tasks[name].inputs)
            metrics[name] = report.parts["live"].metrics
            if out:
                _save_submission_file(files[name], out / files[name].name, file)
        if client and method:
            submissions = _submit_files(client, files, split, method, public)
            metrics = {
                name: submission["metrics"] or metrics[name] for name, submission in submissions.items()
            }
    if as_json:
        print_json({"split": split, "metrics": metrics, "entries": submissions})
    else:
        _print_table_3(metrics, include_latex_row=list(metrics) == all_track_names)


@dispatch_convert_command.command("columns")
@click.argument("file", type=EXISTING_FILE_TYPE)
@track_option
@split_option
@fold_option
@click.option("--rename", nargs=2, multiple=True, metavar="OLD NEW", help="The board's name for a label.")
@data_option
@download_option
@output_path_option
def convert_score_columns(
    file: Path,
    track: str,
    split: str,
    fold: int | None,
    rename: tuple[tuple[str, str], ...],
    data: Path | None,
    download: bool,
    out: Path | None,
) -> None:
    """Scores over another vocabulary: map their columns by label name.

    FILE is a submission's .npz that also has verb_labels, object_labels and relation_labels.
    """
    submission_format = _get_generation_format(track)
    require_held_out_split(split, fold)
    inputs = find_inputs(track, split, resolve_data_directory(data, download, track), fold)
    with file.open("rb") as stream:
        predictions, warnings = convert_labeled_columns(stream, submission_format, inputs, dict(rename))
    _write_predictions(predictions, warnings, inputs, out, file)


@dispatch_convert_command.command("text")
@click.argument("file", type=EXISTING_FILE_TYPE)
@track_option
@split_option
@fold_option
@data_option
@download_option
@output_path_option
@click.option(
    "--report",
    "report_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each reply beside its parse, as JSON Lines.",
)
def convert_text_output(
    file: Path,
    track: str,
    split: str,
    fold: int | None,
    data: Path | None,
    download: bool,
    out: Path | None,
    report_path: Path | None,
) -> None:
    """Triplets or text, without slots: count unknown labels as misses, and report how many.

    FILE gives each id a reply or a list of triplets, as JSON, JSON Lines or a table (id, text).
    """
    require_held_out_split(split, fold)
    inputs = find_inputs(track, split, resolve_data_directory(data, download, track), fold)
    if report_path and report_path.exists() and report_path.samefile(file):
        raise click.BadParameter(f"The report would overwrite the input {file}.", param_hint="--report")
    statistics = ConversionStatistics()
    with file.open("rb") as stream:
        predictions, warnings = convert_responses(stream, inputs, statistics)
    output_path = _write_predictions(predictions, warnings, inputs, out, file)
    if report_path:
        if report_path.exists() and report_path.samefile(output_path):
            raise click.BadParameter(
                f"The report would overwrite the submission {output_path}.", param_hint="--report"
            )
        with open_atomic(report_path) as report_file:
            report_file.write(format_parse_report(statistics))
        print_to_stderr(f"Wrote {report_path}")


def _get_generation_formats() -> dict[str, GenerationFormat]:
    return {
        name: track.submission_format
        for name, track in TRACKS.items()
        if isinstance(track.submission_format, GenerationFormat)
    }


def _get_generation_format(track: str) -> GenerationFormat:
    formats = _get_generation_formats()
    if track not in formats:
        raise click.BadParameter(f"Choose from {', '.join(formats)}.", param_hint="--track")
    return formats[track]


def _restore_scores_by_track(
    path: Path, formats: dict[str, GenerationFormat], tasks: dict[str, Task[Any, Any]]
) -> dict[str, tuple[GraphScores, list[str]]]:
    """Return (scores, warnings) by track. Raises if any track is invalid, so that nothing is uploaded."""
    results_by_track, errors = {}, []
    with open_submission(path) as file:
        for name, submission_format in formats.items():
            try:
                results_by_track[name] = convert_authors_export(file, submission_format, tasks[name])
            except InvalidSubmissionError as error:
                errors.append(error)
    if errors and results_by_track:
        options = " ".join(f"--track {name}" for name in results_by_track)
        hint = ValidationIssue(
            f"The file is valid only for {' and '.join(results_by_track)}.",
            f"If that is intended, add {options}.",
        )
        raise InvalidSubmissionError([hint, *errors[0].issues], errors[0].error_count + 1)
    if errors:
        raise errors[0]
    return results_by_track


def _write_predictions(
    predictions: Any, warnings: list[str], inputs: Inputs[Any], output_path: Path | None, source_path: Path
) -> Path:
    print_warnings(warnings)
    submission = TRACKS[inputs.track].submission_format.serialize_predictions(predictions, inputs)
    output_path = output_path or Path(f"{source_path.stem}-{submission.name}")
    _save_submission_file(submission, output_path, source_path)
    return output_path


def _save_submission_file(submission: SubmissionFile, path: Path, source_path: Path) -> None:
    if path.exists() and path.samefile(source_path):
        raise click.BadParameter(f"The output would overwrite the input {source_path}.", param_hint="--out")
    with open_atomic(path) as file:
        file.write(submission.content)
    print_to_stderr(f"Wrote {path}")


def _submit_files(
    client: Client, files: dict[str, SubmissionFile], split: str, method: str, public: bool
) -> dict[str, JsonObject]:
    submissions = {}
    for track, file in files.items():
        queued_submission = client.submit(track, split, file, method=method, public=public)
        print_to_stderr(f"{track}: {urljoin(client.url, queued_submission['url'])}")
        submissions[track] = client.wait(queued_submission["id"])
        raise_for_submission_status(submissions[track])
    return submissions


def _print_table_3(metrics: dict[str, Metrics], include_latex_row: bool) -> None:
    header = [f"{mode.partition('_')[0].title()} R@{k}" for mode in CONSTRAINT_MODES for k in K_VALUES]
    rows = [
        [track, *(format_number(values[f"{mode}_r{k}"]) for mode in CONSTRAINT_MODES for k in K_VALUES)]
        for track, values in metrics.items()
    ]
    print_table(["Constraint:", *header], rows, "<" + ">" * len(header))
    if include_latex_row:
        cells = [
            f"{values[f'{mode}_r{k}']:.1f}"
            for mode in CONSTRAINT_MODES
            for values in metrics.values()
            for k in K_VALUES
        ]
        print_message(f"\nTable 3 row:\n{' & '.join(cells)}")


command = dispatch_convert_command
