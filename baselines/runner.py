"""Runs a method with access to only the train clips and the track's inputs."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baselines.method import BatchPredictor, Method, MethodError, Option, RunConfig
from baselines.progress import track_progress
from evaluation.datasets.base import AnyDataset
from evaluation.extras import require_extra
from evaluation.task import Inputs
from evaluation.tracks import TRACKS

if TYPE_CHECKING:
    from evaluation.formats.base import SubmissionFile

logger = logging.getLogger(__name__)

PREDICTION_BATCH_SIZE = 64


def run_method(
    method: Method, train: AnyDataset, inputs: Inputs[Any], options: Mapping[str, Any] | None = None
) -> "SubmissionFile":
    """Run `method` with `options` on `inputs`, using the train clips of `train`, and return the submission
    file.

    Raise MethodError if the options or data are invalid, or MissingExtraError if a dependency is missing.
    """
    return TRACKS[inputs.track].submission_format.serialize_predictions(
        compute_predictions(method, train, inputs, options), inputs
    )


def compute_predictions(
    method: Method, train: AnyDataset, inputs: Inputs[Any], options: Mapping[str, Any] | None = None
) -> Any:
    """Run `method` on `inputs` like `run_method`, and return the predictions for `score_predictions`."""
    run = build_run_config(method, inputs.track, inputs.split, options)
    train = train.select_split("train") if method.requires_training else train.select_clips(())
    if method.requires_training and not train.clips:
        raise MethodError(f"{method.name} requires the train split, but the dataset has no train clips.")
    predictor = import_module(method.module).fit(train, run)
    predictions = TRACKS[inputs.track].run_predictor(predictor, inputs.samples, partial(_map_samples, run))
    for warning in getattr(predictor, "format_warnings", list)():
        logger.warning("%s", warning)
    return predictions


def _map_samples(run: RunConfig, predictor: Callable[[Any], Any], samples: Sequence[Any]) -> list[Any]:
    thread_count = run.options.get("concurrency", 1)
    pool = ThreadPoolExecutor(thread_count)
    try:
        outputs: Iterator[Any]
        if isinstance(predictor, BatchPredictor):
            outputs = chain.from_iterable(
                map(predictor.predict_batch, batched(samples, PREDICTION_BATCH_SIZE))
            )
        else:
            outputs = pool.map(predictor, samples) if thread_count > 1 else map(predictor, samples)
        return list(
            outputs if run.method.runs_on_import else track_progress(outputs, "Predicting", len(samples))
        )
    finally:
        pool.shutdown(cancel_futures=True)


def can_run_on_split(method: Method, split: str) -> bool:
    """Return whether `method` may run on `split`. `trainval` contains a trained method's training data."""
    return not (method.requires_training and split == "trainval")


def build_run_config(
    method: Method, track: str, split: str, options: Mapping[str, Any] | None = None
) -> RunConfig:
    """Validate `track`, `split`, `options` and the dependencies of `method`, without reading data.

    Return the configuration, with defaults applied and the device resolved.
    """
    if track not in method.tracks:
        raise MethodError(f"{method.name} does not run on {track}. Choose from: {', '.join(method.tracks)}.")
    if not can_run_on_split(method, split):
        raise MethodError(f"{method.name} is trained on train, which {split} contains. Use --split val.")
    remaining_options = dict(options or {})
    values = {
        option.name: validate_option_value(option, remaining_options.pop(option.name, None))
        for option in method.all_options
    }
    if remaining_options:
        raise MethodError(
            f"{method.name} has no option {min(remaining_options)}. It has: {', '.join(values)}."
        )
    module_names = (*method.required_modules, *(["scipy"] if method.requires_scipy else []))
    extra = "vision" if "transformers" in module_names else "baselines"
    require_extra(extra, module_names, f"The method {method.name}")
    if "torch" in method.required_modules:
        from baselines.training.devices import select_device

        values["device"] = select_device(values["device"])
    elif "openai" in method.required_modules:
        values["device"] = "endpoint"
    return RunConfig(method, track, values)


def validate_option_value(option: Option, value: Any) -> Any:
    """Return `value` as the type of `option`, or its default for None. Raises MethodError."""
    if value is None:
        if option.required:
            raise MethodError(f"{option.flag} is required. {option.help}")
        return option.default
    if (option.value_type, type(value)) in ((float, int), (Path, str)):
        value = option.value_type(value)
    if not isinstance(value, option.value_type):
        raise MethodError(f"{option.flag} takes a value of type {option.value_type.__name__}, not {value!r}.")
    if option.choices and value not in option.choices:
        raise MethodError(f"{option.flag} must be one of {', '.join(option.choices)}, not {value!r}.")
    if isinstance(value, float) and not math.isfinite(value):
        raise MethodError(f"{option.flag} takes a finite number, not {value}.")
    if isinstance(value, int | float):
        if option.minimum is not None and value < option.minimum:
            raise MethodError(f"{option.flag} must be at least {option.minimum}, not {value}.")
        if option.maximum is not None and value > option.maximum:
            raise MethodError(f"{option.flag} must be at most {option.maximum}, not {value}.")
    return value
