"""The metadata and provenance of a baseline run's reference submission."""

import json
import shlex
from importlib.metadata import version
from pathlib import Path
from typing import Any

from baselines.language.requests import get_effective_parameters
from baselines.method import SEED_OPTION, Option, RunConfig
from evaluation.submission_metadata import Representation, TrainingData

MAX_METHOD_NAME_LENGTH = 120


def build_submission_fields(run: RunConfig, split: str) -> dict[str, Any]:
    """Return the API fields of a public reference submission for `run` on `split`.

    The method name includes the non-default options, to distinguish variants.
    """
    method = run.method
    variant = " ".join(
        argument
        for option in method.options
        if option.is_recorded
        for argument in _format_option_arguments(option, run)
    )
    representation = Representation.VIDEO if run.options.get("features") else method.representation
    return {
        "method": (f"{method.title} ({variant})" if variant else method.title)[:MAX_METHOD_NAME_LENGTH],
        "description": method.description,
        "representation": run.options.get("representation", representation.value),
        "training_data": (TrainingData.TRAIN if method.requires_training else TrainingData.NONE).value,
        "public": True,
        "reference": True,
        "provenance": build_provenance(run, split),
    }


def build_command(run: RunConfig, split: str) -> str:
    """Return the command of `run` on `split`, rebuilt from its options so that no other argument is in it."""
    arguments = ["easg", "baseline", "run", run.method.name, "--track", run.track, "--split", split]
    arguments += [
        argument
        for option in (*run.method.options, SEED_OPTION)
        for argument in _format_option_arguments(option, run)
    ]
    return shlex.join(arguments)


def build_provenance(run: RunConfig, split: str) -> dict[str, str | int]:
    """Return the command, seed, version and device of `run` on `split`."""
    device = run.device
    if "torch" in run.method.required_modules:
        from baselines.training.devices import describe_device

        device = describe_device(device)
    provenance: dict[str, str | int] = {
        "command": build_command(run, split),
        "seed": run.seed,
        "version": version("easg-leaderboard"),
        "device": device,
    }
    if "openai" in run.method.required_modules:
        provenance["request_parameters"] = json.dumps(get_effective_parameters(run))
    return provenance


def _format_option_arguments(option: Option, run: RunConfig) -> list[str]:
    """Return the command-line arguments for `option` in `run`, with a placeholder for a private value."""
    value = run.options[option.name]
    if value == option.default:
        return []
    if option.value_type is bool:
        return [option.flag if value else f"--no-{option.flag[2:]}"]
    # A text option such as a model name may also be a local path.
    is_path = option.value_type is Path or (
        option.value_type is str and not option.choices and Path(value).is_dir()
    )
    return [option.flag, str(value) if option.is_recorded and not is_path else option.name.upper()]
