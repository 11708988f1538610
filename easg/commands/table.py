"""`easg table`: a paper's results table from files and entries."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import click

from easg.errors import EasgError, InvalidFile
from easg.named_results import NamedSource, parse_named_sources
from easg.options import data_option, download_option, resolve_data_directory, split_option, url_option
from easg.output import print_to_stderr, print_warnings
lazy from baselines.registry import get_import_time_methods
lazy from baselines.runner import can_run_on_split, run_method
lazy from easg.board_inference import infer_local_board, open_submission
lazy from easg.client import Client
lazy from easg.local_scoring import name_invalid_file
lazy from evaluation.cache import open_atomic
lazy from evaluation.local_data import find_board
lazy from evaluation.reports.results_table import RunResult, build_results_tables
lazy from evaluation.reports.table_formats import TABLE_RENDERERS
lazy from evaluation.scoring import score_file
lazy from evaluation.tracks import TRACKS

FORMATS_BY_SUFFIX = {".tex": "latex", ".md": "markdown", ".csv": "csv"}


@click.command("table")
@click.argument("arguments", metavar="[NAME=]FILE_OR_ID...", nargs=-1, required=True)
@click.option(
    "--track",
    "tracks",
    multiple=True,
    metavar="TRACK",
    help="Score each file on those that it fits. Repeatable.",
)
@split_option
@data_option
@download_option
@url_option
@click.option(
    "--format",
    "table_format",
    type=click.Choice(list(FORMATS_BY_SUFFIX.values())),
    help="Default: by the suffix of --out, else markdown.",
)
@click.option(
    "--metric",
    "metric_keys",
    multiple=True,
    metavar="KEY",
    help="A column. Repeatable. Default: the paper's.",
)
@click.option("--digits", type=click.IntRange(0, 6), help="Decimal places. Default: the paper's.")
@click.option("--paper", is_flag=True, help="Add the rows of the dataset's paper.")
@click.option(
    "--references",
    is_flag=True,
    help="Add the reference methods: the server's if an entry id is given, else the quick bundled ones.",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
def write_results_table(
    arguments: tuple[str, ...],
    tracks: tuple[str, ...],
    split: str | None,
    data: Path | None,
    download: bool,
    url: str | None,
    table_format: str | None,
    metric_keys: tuple[str, ...],
    digits: int | None,
    paper: bool,
    references: bool,
    out: Path | None,
) -> None:
    """Write results in the layout of the paper's tables.

    Results with one NAME are the seeds of one method, as in 'Ours=seed*.npz'. Without a NAME, a file is named
    after its path and an entry after its method.
    """
    data_directory = resolve_data_directory(data, download, next(iter(tracks), None))
    sources = parse_named_sources(arguments)
    results = []
    for named_source in sources:
        if isinstance(named_source.source, Path):
            results += _score_on_tracks(named_source.name, named_source.source, tracks, split, data_directory)
        else:
            results.append(_fetch_result(named_source, url))
    for (method, track), run_count in Counter((result.method, result.track) for result in results).items():
        print_to_stderr(f"{method} on {track}: {run_count} run{'s' * (run_count > 1)}")
    if references:
        uses_server = any(isinstance(named_source.source, str) for named_source in sources)
        reference_results = [
            result
            for track, board_split, fold in dict.fromkeys(
                (result.track, result.split, result.fold) for result in results
            )
            for result in (
                _fetch_references(track, board_split, url)
                if uses_server
                else _run_references(track, board_split, fold, data_directory)
            )
        ]
        results = reference_results + results
    render_table = TABLE_RENDERERS[
        table_format or FORMATS_BY_SUFFIX.get(out.suffix.lower() if out else "", "markdown")
    ]
    text = "\n".join(
        render_table(table) for table in build_results_tables(results, metric_keys, paper, digits)
    )
    if out is None:
        click.echo(text.removeprefix("\ufeff"), nl=False)
        return
    with open_atomic(out) as file:
        file.write(text.encode())
    print_to_stderr(f"Wrote {out}")


def _score_on_tracks(
    name: str | None, path: Path, tracks: tuple[str, ...], split: str | None, data_directory: Path | None
) -> list[RunResult]:
    """Return a result for each of `tracks` that `path` is valid for, or for its inferred track."""

    def score_on_track(track: str | None) -> RunResult:
        with name_invalid_file(path), open_submission(path) as stream:
            board = infer_local_board(stream, track, split, data_directory)
            report = score_file(stream, board.task)
        print_warnings(f"{path}: {warning}" for warning in report.warnings)
        return RunResult(
            name or str(path.with_suffix("")),
            board.track,
            board.split,
            report.parts["live"].metrics,
            board.fold,
            report.annotation_file,
        )

    results = []
    for track in dict.fromkeys(tracks):
        with suppress(InvalidFile):
            results.append(score_on_track(track))
    # If the file fits no track, scoring it again raises the validation error.
    return results or [score_on_track(next(iter(tracks), None))]


def _fetch_result(named_source: NamedSource, url: str | None) -> RunResult:
    with Client.configured(url) as client:
        entry = client.entry(str(named_source.source))
        board = client.board(entry["track"], entry["split"])
    if not (metrics := entry["final_metrics"] or entry["metrics"]):
        raise EasgError(f"The entry {entry['id']} has no visible scores. Its status is {entry['status']}.")
    if entry["track"] not in TRACKS:
        raise EasgError(f"This version of easg has no track {entry['track']}. Install the server's version.")
    return RunResult(
        named_source.name or entry["method"],
        entry["track"],
        entry["split"],
        metrics,
        annotation_file=board.get("annotation_file", ""),
    )


def _fetch_references(track: str, split: str, url: str | None) -> Iterator[RunResult]:
    with Client.configured(url) as client:
        for row in client.leaderboard(track, split):
            if row["reference"]:
                yield RunResult(f"{row['method']} (reference)", track, split, row["metrics"])


def _run_references(
    track: str, split: str, fold: int | None, data_directory: Path | None
) -> Iterator[RunResult]:
    board = find_board(track, split, data_directory, fold)
    for method in get_import_time_methods(track):
        if can_run_on_split(method, split):
            file = run_method(method, board.train_dataset, board.inputs)
            metrics = score_file(BytesIO(file.content), board.task).parts["live"].metrics
            yield RunResult(f"{method.title} (reference)", track, split, metrics, fold)


command = write_results_table
