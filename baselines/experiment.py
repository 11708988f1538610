"""Runs a method on a board or a cross-validation fold, and writes and scores its submission."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

from baselines.language.dry_run import subsample_task
from baselines.method import Method, MethodError, RunConfig
from baselines.runner import build_run_config, run_method
from evaluation.cache import get_cache_directory
from evaluation.datasets.base import AnyDataset
from evaluation.formats.base import SubmissionFile
from evaluation.held_out import HELD_OUT_SPLIT, SYNTHETIC_FOLD_WARNING
from evaluation.local_data import find_board
from evaluation.scoring import ScoreReport, score_file
from evaluation.task import Inputs, Task

logger = logging.getLogger(__name__)

StatusCallback = Callable[[str], None]
"""Receives each status message of an experiment."""


@dataclass(frozen=True)
class ExperimentConfig:
    """A validated request to run a method on a split."""

    run: RunConfig
    options: Mapping[str, Any]
    """The options as requested, before defaults are applied and the device is resolved."""
    split: str
    fold: int
    sample_limit: int | None
    downloads_features: bool


@dataclass(frozen=True)
class Experiment:
    """The data of a configured run."""

    config: ExperimentConfig
    train: AnyDataset
    inputs: Inputs[Any]
    load_task: Callable[[], Task[Any, Any]]
    """Loads the labels for scoring. It raises DataError on a hidden split."""
    feature_path: Path | None
    """The aligned visual features, if the method uses any."""


@dataclass(frozen=True)
class ExperimentOutput:
    file: SubmissionFile
    path: Path | None
    """Where `file` was written, if it was."""


def build_experiment_config(
    method: Method,
    track: str,
    split: str,
    options: Mapping[str, Any] | None = None,
    *,
    fold: int = 0,
    sample_limit: int | None = None,
    allow_download: bool = False,
) -> ExperimentConfig:
    """Validate `method` with `options` on `track` and `split`, without reading data, and return the config.

    `fold` applies to the split `held-out`, and `sample_limit` selects a random subset of the samples. With
    `allow_download`, required features that `options` omits default to the authors' files.
    """
    options = dict(options or {})
    requires_features = any(option.name == "features" and option.required for option in method.options)
    downloads_features = allow_download and requires_features and not options.get("features")
    if downloads_features:
        options["features"] = get_cache_directory() / "features" / "authors"
    run = build_run_config(method, track, split, options)
    return ExperimentConfig(run, options, split, fold, sample_limit, downloads_features)


def load_experiment(
    config: ExperimentConfig,
    data_directory: Path | None = None,
    *,
    board_directory: Path | None = None,
    report_status: StatusCallback = logger.info,
) -> Experiment:
    """Return the data and features of `config`, from `data_directory` or else the default locations.

    A `board_directory`, downloaded from a server, overrides `data_directory` for the board's files.
    """
    train, inputs, load_task = _load_board_data(config, board_directory or data_directory, report_status)
    feature_path = _prepare_features(config, data_directory, train)
    if not config.sample_limit:
        return Experiment(config, train, inputs, load_task, feature_path)
    task = subsample_task(load_task(), config.sample_limit, config.run.seed)
    report_status(f"Using {len(task.inputs.samples):,} of the {len(inputs.samples):,} samples.")
    return Experiment(config, train, task.inputs, lambda: task, feature_path)


def build_submission_file(experiment: Experiment) -> SubmissionFile:
    """Train and predict for `experiment`, and return the submission."""
    options = dict(experiment.config.options)
    if experiment.feature_path:
        options["features"] = experiment.feature_path
    return run_method(experiment.config.run.method, experiment.train, experiment.inputs, options)


def run_experiment(
    experiment: Experiment, output_path: Path | None = None, *, report_status: StatusCallback = logger.info
) -> ExperimentOutput:
    """Train and predict for `experiment`, write the submission to `output_path`, and return it.

    Without `output_path`, a run on a whole board writes a new file in the working directory, and a run on a
    fold or a subset writes none.
    """
    config, run = experiment.config, experiment.config.run
    start_time = time.perf_counter()
    file = build_submission_file(experiment)
    report_status(f"{run.method.name} ran on {run.device} in {time.perf_counter() - start_time:.1f} s.")
    if output_path is None:
        if config.sample_limit or config.split == HELD_OUT_SPLIT:
            return ExperimentOutput(file, None)
        output_path = _find_unused_path(Path(f"{run.method.name}-{file.name}"))
    elif output_path.suffix.lower() != (suffix := Path(file.name).suffix):
        report_status(f"{output_path.name} holds {suffix} content, whatever its name says.")
    output_path.write_bytes(file.content)
    report_status(f"Wrote {output_path}")
    return ExperimentOutput(file, output_path)


def score_experiment(experiment: Experiment, output: ExperimentOutput) -> ScoreReport:
    """Return the scores of `output` against the labels of `experiment`.

    Raise DataError if the labels are unavailable, or MissingExtraError if the metrics require an extra.
    """
    return score_file(BytesIO(output.file.content), experiment.load_task())


def _load_board_data(
    config: ExperimentConfig, data_directory: Path | None, report_status: StatusCallback
) -> tuple[AnyDataset, Inputs[Any], Callable[[], Task[Any, Any]]]:
    """Return the train dataset, the inputs, and a loader of the labelled task."""
    fold = config.fold if config.split == HELD_OUT_SPLIT else None
    board = find_board(config.run.track, config.split, data_directory, fold)
    if fold is not None and board.train_dataset.is_synthetic:
        report_status(SYNTHETIC_FOLD_WARNING)
    return board.train_dataset, board.inputs, lambda: board.task


def _prepare_features(
    config: ExperimentConfig, data_directory: Path | None, train: AnyDataset
) -> Path | None:
    """Download the features of `config` if requested, and return the path of the aligned ones."""
    feature_path: Path | None = config.run.options.get("features")
    if feature_path is None:
        return None
    # Alignment imports torch, which only the methods that read features require.
    from baselines.generation.alignment import align_features
    from baselines.generation.features import download_features
    from evaluation.datasets.ego4d_easg.download import download_source
    from evaluation.datasets.ego4d_easg.source import PICKLE_PATHS

    def find_source_directory() -> Path:
        if data_directory and (data_directory / PICKLE_PATHS["train"]).is_file():
            return data_directory
        if train.is_synthetic:
            raise MethodError("Set --data to the directory of the synthetic annotations of these features.")
        return download_source()

    if config.downloads_features:
        if train.is_synthetic:
            raise MethodError("The authors' features do not cover the synthetic sample. Set --features.")
        download_features(feature_path)
    return align_features(feature_path, find_source_directory)


def _find_unused_path(path: Path) -> Path:
    """Return `path`, with the first suffix of -2, -3, ... that avoids an existing file if necessary."""
    candidates = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
