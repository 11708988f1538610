"""Device selection, mixed precision and deterministic kernels."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from baselines.method import MethodError


def select_device(requested_device: str) -> str:
    """Return `requested_device`, or raise MethodError if it is unavailable.

    `auto` resolves to the first available of CUDA, MPS and CPU.
    """
    cuda_devices = [
        f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    ]
    available_devices = [
        *(["cuda"] if cuda_devices else []),
        *cuda_devices,
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
    if requested_device == "auto":
        return available_devices[0]
    if requested_device not in available_devices:
        cause = (
            "is not on this machine"
            if re.fullmatch(r"mps|cuda(:\d+)?", requested_device)
            else "is not a device"
        )
        raise MethodError(
            f"--device {requested_device} {cause}. Choose from: auto, {', '.join(available_devices)}."
        )
    return requested_device


def describe_device(device: str) -> str:
    """Return `device` with its GPU model or CPU thread count."""
    if device.startswith("cuda"):
        return f"cuda ({torch.cuda.get_device_name(device)})"
    thread_count = torch.get_num_threads()
    return f"cpu ({thread_count} thread{'s' * (thread_count > 1)})" if device == "cpu" else device


def get_autocast_context(device: str) -> AbstractContextManager[Any]:
    """Return a bfloat16 autocast context if `device` supports it in hardware, else a null context.

    bfloat16 has the exponent range of float32, so no loss scaling is required.
    """
    if device.startswith("cuda") and torch.cuda.get_device_capability(device) >= (8, 0):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()


@contextmanager
def use_tensor_cores() -> Iterator[None]:
    """Multiply float32 matrices in TF32 on CUDA within the block. Unlike autocast, this adds no kernels."""
    matmul_settings = torch.backends.cuda.matmul
    previous_precision, matmul_settings.fp32_precision = matmul_settings.fp32_precision, "tf32"
    try:
        yield
    finally:
        matmul_settings.fp32_precision = previous_precision


@contextmanager
def use_deterministic_kernels() -> Iterator[None]:
    """Select deterministic kernels within the block. By default, CUDA sums some gradients in any order."""
    deterministic: Any = torch.utils.deterministic  # Its stubs lack the attribute.
    previous_settings = torch.get_deterministic_debug_mode(), deterministic.fill_uninitialized_memory
    # torch.use_deterministic_algorithms has the same effect, but imports the compiler, which takes seconds.
    torch.set_deterministic_debug_mode("warn")
    deterministic.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(previous_settings[0])
        deterministic.fill_uninitialized_memory = previous_settings[1]
