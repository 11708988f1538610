"""The training loop of every torch method.

An ensemble's members train as one stacked model under `torch.vmap`, and on CUDA a step is one CUDA graph.
So a model and its loss must:

- have shapes that do not depend on the data: pad and mask rather than index with a boolean tensor;
- transfer nothing between the host and the device: no `.item()`, and no `torch.tensor` in `forward`;
- modify no buffer, as batch normalization does, and have no `padding_idx`, which vmap applies to one member.
"""

import logging
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from baselines.method import MethodError, RunConfig
from baselines.progress import track_progress
from baselines.training import checkpoints
from baselines.training.cuda_graphs import capture_function
from baselines.training.devices import use_deterministic_kernels, use_tensor_cores
from baselines.training.ensemble import Batch, Ensemble
from baselines.training.optimizer import StackedAdamW, TrainingSchedule

__all__ = ["Batch", "TrainingSchedule", "load_or_train_ensemble", "load_or_train_model"]

logger = logging.getLogger(__name__)

MIN_CHECKPOINT_INTERVAL_SECONDS = 3.0
"""An unfinished run is saved after each epoch that ends at least this long after the previous save."""


def load_or_train_ensemble[ModelT: nn.Module](
    build_model: Callable[[], ModelT],
    data: Mapping[str, Tensor],
    compute_loss: Callable[[ModelT, Batch], Tensor],
    schedule: TrainingSchedule,
    run: RunConfig,
    member_count: int,
    stage_index: int = 0,
) -> Ensemble[ModelT]:
    """Return `member_count` networks of `build_model`, trained or loaded, in eval mode on `run.device`.

    The tensors of `data` share their first axis. `compute_loss` receives one member and a batch of their
    rows, in that member's own order. Tables that all batches use belong in the model, as buffers. Each
    `stage_index` of a method has a separate seed and checkpoint. An interrupted run resumes from its last
    saved epoch, and ends with the weights of an uninterrupted one.
    """
    if not len(next(iter(data.values()))):
        raise MethodError("The train split has no training examples for this track.")
    _seed_generators(run.seed, stage_index)
    ensemble = Ensemble([build_model() for _ in range(member_count)], run.device)
    path = checkpoints.compute_checkpoint_path(run, ensemble, data, repr((schedule, stage_index)))
    with use_deterministic_kernels(), use_tensor_cores():
        _train_ensemble(ensemble, data, compute_loss, schedule, run, stage_index, path)
    ensemble.template.eval()
    return ensemble


def load_or_train_model[ModelT: nn.Module](
    build_model: Callable[[], ModelT],
    data: Mapping[str, Tensor],
    compute_loss: Callable[[ModelT, Batch], Tensor],
    schedule: TrainingSchedule,
    run: RunConfig,
    stage_index: int = 0,
) -> ModelT:
    """Return the only member of `load_or_train_ensemble` with these arguments, as an ordinary module."""
    return load_or_train_ensemble(
        build_model, data, compute_loss, schedule, run, 1, stage_index
    ).build_member(0)


def _train_ensemble[ModelT: nn.Module](
    ensemble: Ensemble[ModelT],
    data: Mapping[str, Tensor],
    compute_loss: Callable[[ModelT, Batch], Tensor],
    schedule: TrainingSchedule,
    run: RunConfig,
    stage_index: int,
    checkpoint_path: Path,
) -> None:
    """Run the epochs of `schedule` that the checkpoint at `checkpoint_path` does not have."""
    start_time = save_time = time.perf_counter()
    optimizer = StackedAdamW(ensemble.weights, schedule)
    first_epoch = (
        0 if run.options["retrain"] else checkpoints.load_checkpoint(optimizer.state, checkpoint_path)
    )
    if first_epoch == schedule.epoch_count:
        logger.info("Reusing %s", checkpoint_path)
        return
    if first_epoch:
        logger.info(
            "Resuming after epoch %d of %d from %s", first_epoch, schedule.epoch_count, checkpoint_path
        )

    device_data = {name: tensor.to(run.device) for name, tensor in data.items()}
    row_count = len(next(iter(data.values())))

    def take_step(step_inputs: Batch) -> Tensor:
        row_indices = step_inputs["row_indices"]
        batch = {
            name: tensor.index_select(0, row_indices.flatten()).unflatten(0, row_indices.shape)
            for name, tensor in device_data.items()
        }
        losses = ensemble.map_members(compute_loss, batch, has_member_axis=True)
        [gradients] = torch.autograd.grad(losses.sum(), ensemble.weights)
        optimizer.apply_gradients(gradients, step_inputs["learning_rate"])
        return losses.detach()

    def sample_epoch_steps(epoch: int) -> list[Batch]:
        _seed_generators(run.seed, stage_index, 1 + epoch)
        return _sample_step_inputs(epoch, row_count, len(ensemble), schedule, run.device)

    ensemble.template.train()
    # Capturing runs one step, which must not count.
    initial_state = {name: tensor.clone() for name, tensor in optimizer.state.items()}
    captured_step = capture_function(take_step, sample_epoch_steps(first_epoch)[0], run.device)
    for name, tensor in optimizer.state.items():
        tensor.copy_(initial_state[name])

    epochs = range(first_epoch, schedule.epoch_count)
    for epoch in track_progress(epochs, "Training", len(epochs)):
        for step_inputs in sample_epoch_steps(epoch):
            captured_step(step_inputs)
        if not ensemble.weights.isfinite().all():
            raise MethodError("Training diverged. Try a lower learning rate.")
        if epoch == epochs[-1]:
            checkpoints.save_checkpoint({"weights": ensemble.weights}, epoch + 1, checkpoint_path)
        elif time.perf_counter() - save_time >= MIN_CHECKPOINT_INTERVAL_SECONDS:
            checkpoints.save_checkpoint(optimizer.state, epoch + 1, checkpoint_path)
            save_time = time.perf_counter()
    logger.info(
        "Trained for %d epochs on %s in %.1f s.", len(epochs), run.device, time.perf_counter() - start_time
    )


def _sample_step_inputs(
    epoch: int, row_count: int, member_count: int, schedule: TrainingSchedule, device: str
) -> list[Batch]:
    """Return the `row_indices` [members, batch size] and the `learning_rate` of each step of `epoch`.

    The last batch is filled with the epoch's first rows, so that all batches have one shape.
    """
    batch_size = min(schedule.batch_size, row_count)
    step_count = math.ceil(row_count / batch_size)
    permutations = torch.stack([torch.randperm(row_count) for _ in range(member_count)])
    row_indices = permutations[:, torch.arange(step_count * batch_size) % row_count]
    row_indices = row_indices.view(member_count, step_count, batch_size).transpose(0, 1).contiguous()
    learning_rates = torch.tensor(
        [
            schedule.compute_learning_rate((epoch + (step + 0.5) / step_count) / schedule.epoch_count)
            for step in range(step_count)
        ]
    )
    return [
        {"row_indices": indices, "learning_rate": learning_rate}
        for indices, learning_rate in zip(row_indices.to(device), learning_rates.to(device), strict=True)
    ]


def _seed_generators(seed: int, stage_index: int, epoch_number: int = 0) -> None:
    """Seed torch for initialization (`epoch_number` 0) or one epoch, so resuming needs no saved state."""
    torch.manual_seed(int(np.random.SeedSequence([seed, stage_index, epoch_number]).generate_state(1)[0]))
