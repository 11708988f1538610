"""`easg plot`: the paper's qualitative figure, or scores per class."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
lazy import numpy as np

from easg.errors import EasgError
from easg.named_results import parse_named_sources
from easg.options import data_option, download_option, resolve_data_directory, split_option, track_option
from easg.output import print_to_stderr
lazy from easg.board_inference import infer_local_board, open_submission
lazy from easg.local_scoring import name_invalid_file
lazy from evaluation.extras import require_extra
lazy from evaluation.reports.class_figure import draw_class_figure
lazy from evaluation.reports.figure_files import save_figure
lazy from evaluation.reports.sample_figure import draw_sample_figure
lazy from evaluation.score_details import compute_sample_metrics
lazy from evaluation.submission_reader import read_submission
lazy from evaluation.task import Task
lazy from evaluation.tracks import TRACKS

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
MAX_SAMPLE_COUNT = 20


@click.command("plot")
@click.argument("arguments", metavar="[NAME=]FILE...", nargs=-1, required=True)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .pdf, .svg or .png file."
)
@track_option
@split_option
@data_option
@download_option
@click.option("--sample", "sample_ids", multiple=True, metavar="ID", help="A sample to draw. Repeatable.")
@click.option(
    "--select",
    "selection",
    type=click.Choice(["random", "best", "worst"]),
    default="random",
    show_default=True,
    help="Without --sample: by the first file's ranking metric.",
)
@click.option(
    "--count",
    type=click.IntRange(1, MAX_SAMPLE_COUNT),
    default=3,
    show_default=True,
    help="Samples to select.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Orders random samples and ties."
)
@click.option(
    "--frames",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A directory of <clip uid>_<frame number, 6 digits>.jpg.",
)
@click.option("--per-class", is_flag=True, help="Plot the score per class instead of samples.")
def plot_results(
    arguments: tuple[str, ...],
    out: Path,
    track: str | None,
    split: str | None,
    data: Path | None,
    download: bool,
    sample_ids: tuple[str, ...],
    selection: str,
    count: int,
    seed: int,
    frames: Path | None,
    per_class: bool,
) -> None:
    """Draw samples' ground truth beside each file's top predictions, with the hits marked."""
    if out.suffix.lower() not in FIGURE_SUFFIXES:
        raise click.UsageError(f"--out must end in {', '.join(FIGURE_SUFFIXES)}; got {out.name!r}.")
    require_extra("plot", ["matplotlib"], "easg plot")
    task, predictions_by_method = _read_predictions(
        arguments, track, split, resolve_data_directory(data, download, track)
    )
    track_spec, inputs, labels = TRACKS[task.inputs.track], task.inputs, task.labels["live"]
    if per_class:
        breakdowns = {
            method: list(track_spec.compute_class_breakdowns(predictions, inputs, labels).values())
            for method, predictions in predictions_by_method.items()
        }
        save_figure(partial(draw_class_figure, breakdowns), out)
    else:
        first_predictions = next(iter(predictions_by_method.values()))
        indices = (
            _find_samples(task, sample_ids)
            or _select_samples(task, first_predictions, selection, seed)[:count]
        )
        illustrations = {
            inputs.samples[labels.sample_indices[index]].id: {
                method: track_spec.illustrate_sample(predictions, inputs, labels, index)
                for method, predictions in predictions_by_method.items()
            }
            for index in indices
        }
        save_figure(partial(draw_sample_figure, illustrations, frames), out)
    print_to_stderr(f"Wrote {out}")


def _read_predictions(
    arguments: Sequence[str], track: str | None, split: str | None, data_directory: Path | None
) -> tuple[Task[Any, Any], dict[str, Any]]:
    board, predictions_by_method = None, {}
    for named_source in parse_named_sources(arguments):
        if not isinstance(path := named_source.source, Path):
            raise click.UsageError(f"{path} is an entry id. Download its file from the entry's page.")
        if (name := named_source.name or str(path.with_suffix(""))) in predictions_by_method:
            raise click.UsageError(f"Several files are named {name!r}. Pass one file for each method.")
        with name_invalid_file(path), open_submission(path) as stream:
            board = board or infer_local_board(stream, track, split, data_directory)
            predictions_by_method[name], _ = read_submission(stream, board.inputs)
    assert board is not None
    return board.task, predictions_by_method


def _find_samples(task: Task[Any, Any], sample_ids: Sequence[str]) -> list[int]:
    indices_by_id = {
        task.inputs.samples[row].id: index for index, row in enumerate(task.labels["live"].sample_indices)
    }
    if unknown_ids := [sample_id for sample_id in sample_ids if sample_id not in indices_by_id]:
        raise EasgError(f"{task.inputs.track}/{task.inputs.split} has no sample {unknown_ids[0]!r}.")
    return [indices_by_id[sample_id] for sample_id in sample_ids]


def _select_samples(task: Task[Any, Any], predictions: Any, selection: str, seed: int) -> list[int]:
    """Return every sample's index in the order of `selection`. `seed` shuffles those with equal scores."""
    track, labels = TRACKS[task.inputs.track], task.labels["live"]
    indices = np.random.default_rng(seed).permutation(len(labels.sample_indices))
    if selection != "random":
        statistics = track.compute_sample_statistics(predictions, task.inputs, labels)
        scores = track.ranking_column.sign * compute_sample_metrics(task, statistics)[track.ranking_metric]
        indices = indices[np.argsort((scores if selection == "worst" else -scores)[indices], kind="stable")]
    return list(map(int, indices))


command = plot_results
