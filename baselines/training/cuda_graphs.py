"""Replays a fixed-shape function as one CUDA graph, which removes the launch overhead of its kernels."""

import logging
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from baselines.training.ensemble import Batch

logger = logging.getLogger(__name__)


def capture_function(
    function: Callable[[Batch], Tensor], example_batch: Batch, device: str
) -> Callable[[Batch], Tensor]:
    """Return a callable that copies a batch to `device` and applies `function` to it.

    On CUDA, `function` runs once on `example_batch` and is then recorded. Batches must have its shapes, and
    each call overwrites the previous result. A function that waits for the GPU, as transfers to or from the
    host do, cannot be recorded and is called directly.
    """

    def call_directly(batch: Batch) -> Tensor:
        return function({name: tensor.to(device) for name, tensor in batch.items()})

    if not device.startswith("cuda"):
        return call_directly

    inputs = {name: tensor.to(device, copy=True) for name, tensor in example_batch.items()}
    with torch.cuda.device(device):
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        # Library handles and workspaces cannot be created during capture.
        with torch.cuda.stream(stream):
            is_recordable = _run_without_synchronization(function, inputs)
        torch.cuda.current_stream().wait_stream(stream)
        if not is_recordable:
            return call_directly
        with torch.cuda.graph(graph, stream=stream):
            output = function(inputs)

    def replay_graph(batch: Batch) -> Tensor:
        for name, tensor in inputs.items():
            tensor.copy_(batch[name])
        graph.replay()
        return output

    return replay_graph


def _run_without_synchronization(function: Callable[[Batch], Tensor], batch: Batch) -> bool:
    """Call `function` on `batch`. Return False if it was aborted because it would wait for the GPU."""
    previous_mode = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")
        torch.cuda.set_sync_debug_mode("error")
        try:
            function(batch)
        except RuntimeError as error:
            if "synchronizing CUDA operation" not in str(error):
                raise
            logger.warning("A step synchronizes with the GPU, so it runs without a CUDA graph, more slowly.")
            return False
        finally:
            torch.cuda.set_sync_debug_mode(previous_mode)
    return True
