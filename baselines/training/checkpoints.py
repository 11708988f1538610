"""Cached training state, keyed by a hash of everything that affects training."""

import hashlib
import logging
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from baselines.method import RunConfig
from baselines.training.ensemble import Ensemble
from evaluation.cache import get_cache_directory, open_atomic

logger = logging.getLogger(__name__)


def compute_checkpoint_path(
    run: RunConfig, ensemble: Ensemble[Any], data: Mapping[str, Tensor], training_key: str
) -> Path:
    """Return a path keyed by the training options of `run`, the initial weights and buffers of `ensemble`,
    `data`, `training_key` and the training source code.
    """
    training_options = {
        option.name: run.options[option.name]
        for option in run.method.all_options
        if option.affects_training and option.value_type is not Path
    }
    # Provenance records the device, so weights trained on another device type are not reused.
    digest = hashlib.sha256(repr((training_options, training_key, torch.device(run.device).type)).encode())
    for name, tensor in (*data.items(), ("weights", ensemble.weights), *ensemble.template.named_buffers()):
        digest.update(repr((name, tensor.shape, tensor.dtype)).encode())
        digest.update(tensor.detach().cpu().reshape(-1).contiguous().numpy().data)
    for module_path in (import_module(run.method.module).__file__ or "", __file__):
        for source_path in sorted(Path(module_path).parent.glob("*.py")):
            digest.update(source_path.read_bytes())
    checkpoint_directory = get_cache_directory() / "checkpoints"
    return checkpoint_directory / f"{run.method.name}-{run.track}-{digest.hexdigest()[:20]}.pt"


def load_checkpoint(state: Mapping[str, Tensor], path: Path) -> int:
    """Copy the tensors saved at `path` into those of `state`, and return the number of completed epochs.

    If the file is missing or invalid, return 0 and leave `state` unchanged.
    """
    if not path.exists():
        return 0
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        epoch_count = int(checkpoint["epoch_count"])
        saved_state = {name: tensor.view_as(state[name]) for name, tensor in checkpoint["state"].items()}
    # The exception type depends on which part of the file is corrupt.
    except Exception:
        logger.warning("The checkpoint %s is corrupt; retraining the model.", path)
        return 0
    for name, tensor in saved_state.items():
        state[name].copy_(tensor)
    return epoch_count


def save_checkpoint(state: Mapping[str, Tensor], epoch_count: int, path: Path) -> None:
    """Write `state` after `epoch_count` epochs to `path` atomically. A write error is only logged."""
    try:
        with open_atomic(path) as file:
            host_state = {name: tensor.detach().cpu() for name, tensor in state.items()}
            torch.save({"epoch_count": epoch_count, "state": host_state}, file)
    except (OSError, RuntimeError) as error:
        logger.warning("Cannot save the checkpoint %s: %s", path, error)
