"""Loads a vision model from the Hugging Face Hub or a directory, without executing its repository's code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoImageProcessor
from transformers.utils import logging as transformers_logging

from baselines.method import MethodError


def load_pretrained(auto_class: Any, model_name: str) -> tuple[Any, list[str]]:
    """Return the float32 model `model_name` of a transformers `auto_class`, and the weights that it lacks.

    Those weights are random. `model_name` is a hub name or a directory. Raises MethodError.
    """
    with _translate_load_errors(model_name):
        model, loading_info = auto_class.from_pretrained(
            model_name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    return model.eval(), sorted(loading_info["missing_keys"])


def load_image_processor(model_name: str) -> Any:
    """Return the image processor of the hub name or directory `model_name`. Raises MethodError."""
    with _translate_load_errors(model_name):
        return AutoImageProcessor.from_pretrained(model_name, trust_remote_code=False)


@contextmanager
def _translate_load_errors(model_name: str) -> Iterator[None]:
    """Also silences the report of unused classifier weights."""
    path = Path(model_name)
    if path.is_file() or (not path.is_dir() and (path.is_absolute() or model_name.startswith((".", "~")))):
        raise MethodError(f"--model {model_name} is not a directory. Pass a model's directory or hub name.")
    previous_verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers_logging.disable_progress_bar()
    try:
        yield
    # The hub client, transformers, timm and safetensors share no base exception.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise MethodError(
            f"Cannot load the model {model_name}: {cause}. --model takes an image model of transformers or "
            "timm: its name on the Hugging Face Hub, or a directory with its config.json and weights."
        ) from error
    finally:
        transformers_logging.set_verbosity(previous_verbosity)
