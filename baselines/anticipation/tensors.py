"""Collates the arrays of encoded windows into tensors."""

from collections.abc import Sequence

import numpy as np
import torch

from baselines.anticipation.windows import ArraysByName
from baselines.method import MethodError
from baselines.training.loop import Batch


def collate_batch(examples: Sequence[ArraysByName], device: str = "cpu") -> Batch:
    """Return the arrays of `examples`, stacked by name, as tensors on `device`."""
    return concatenate_batches(
        [{name: array[None] for name, array in example.items()} for example in examples], device
    )


def concatenate_batches(batches: Sequence[ArraysByName], device: str = "cpu") -> Batch:
    """Return the arrays of `batches`, concatenated by name, as tensors on `device`."""
    if not batches:
        raise MethodError("The train split has no sequence of actions to train on.")
    return {
        name: torch.from_numpy(np.concatenate([batch[name] for batch in batches])).to(device)
        for name in batches[0]
    }
