"""Benchmark cases, their shared context, and functions that measure time and memory."""

import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.datasets.ego4d_easg.source import read_source
from evaluation.datasets.ego4d_easg.synthetic import REAL_DATASET_SCALE, write_synthetic_dataset

REPOSITORY_ROOT = Path(__file__).parent.parent
EASG_EXECUTABLE = Path(sys.executable).with_name("easg")


class BenchmarkSkippedError(Exception):
    """The case cannot run. The message names the missing requirement."""


class BenchmarkError(Exception):
    """The measurement is invalid: a command failed, or the metrics differ from the reference."""


@dataclass(frozen=True)
class BenchmarkContext:
    """The settings of one case. It is hashable, so `functools.cache` can reuse its fixtures."""

    temporary_directory: Path
    """Deleted when the case ends."""
    data_directory: Path | None
    authors_checkout: Path | None
    scale: int
    seed: int
    repeat_count: int
    exit_stack: ExitStack
    """Closes the shared server and HTTP clients when the case ends."""

    @property
    def home_directory(self) -> Path:
        """EASG_HOME of the shared server."""
        return self.temporary_directory / "site"

    @cached_property
    def annotation_directory(self) -> Path:
        """The real annotations, or generated ones of `scale` times their size."""
        if self.data_directory:
            return self.data_directory
        write_synthetic_dataset(
            self.temporary_directory / "sample", self.seed, REAL_DATASET_SCALE * self.scale
        )
        return self.temporary_directory / "sample"

    @cached_property
    def dataset(self) -> Dataset:
        return read_source(self.annotation_directory)

    def resolve_split(self, real_split: str) -> str:
        """Return `real_split`, or "sample" if the dataset is synthetic."""
        return "sample" if self.dataset.is_synthetic else real_split

    def create_rng(self) -> np.random.Generator:
        """Return a new generator seeded with `seed`."""
        return np.random.default_rng(self.seed)


@dataclass(frozen=True)
class Measurement:
    elapsed_seconds: float
    reference_seconds: float | None = None
    note: str = ""
    constraints_satisfied: bool = True
    """Whether the case's constraints other than time, such as a memory limit, are satisfied."""


@dataclass(frozen=True)
class BenchmarkCase:
    name: str
    description: str
    reference_description: str
    measure_performance: Callable[[BenchmarkContext], Measurement]
    min_speedup: float | None = None
    """Target: the minimum of `reference_seconds / elapsed_seconds`."""
    max_time_ratio: float | None = None
    """Target: the maximum of `elapsed_seconds / reference_seconds`."""
    max_seconds: float | None = None
    """Target: the maximum of `elapsed_seconds`."""

    def is_target_met(self, measurement: Measurement) -> bool:
        """Return whether `measurement` satisfies its constraints and every time target."""
        reference_seconds = measurement.reference_seconds or 0
        limits = (
            self.min_speedup and reference_seconds / self.min_speedup,
            self.max_time_ratio and reference_seconds * self.max_time_ratio,
            self.max_seconds,
        )
        return measurement.constraints_satisfied and all(
            measurement.elapsed_seconds <= limit for limit in limits if limit is not None
        )


@dataclass(frozen=True)
class TimedResult[T]:
    elapsed_seconds: float
    value: T


def time_call[T](function: Callable[[], T], repeat_count: int = 1, warm_up_count: int = 0) -> TimedResult[T]:
    """Return the median wall-clock time of `repeat_count` calls of `function`, and its last result.

    `warm_up_count` calls precede them and are not counted.
    """
    gc.freeze()  # Excludes the cached fixtures from garbage collection.
    durations = []
    for _ in range(warm_up_count + repeat_count):
        start = time.perf_counter()
        value = function()
        durations.append(time.perf_counter() - start)
    return TimedResult(statistics.median(durations[warm_up_count:]), value)


def run_command(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Run `command` in REPOSITORY_ROOT and return the process. Raises BenchmarkError if it fails."""
    process = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True, check=False)
    if process.returncode:
        raise BenchmarkError(
            f"{' '.join(map(str, command))} exited with {process.returncode}:\n{process.stderr[-2000:]}"
        )
    return process


def measure_peak_memory(*command: str | Path, expected_exit_code: int = 0) -> int:
    """Return the peak resident bytes of `command`, which must exit with `expected_exit_code`.

    The value is sampled, because a child's `ru_maxrss` starts from that of its parent.
    """
    peak_bytes = 0
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
        suppress(psutil.NoSuchProcess),
    ):
        while process.poll() is None:
            peak_bytes = max(peak_bytes, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.002)
    if process.returncode != expected_exit_code:
        raise BenchmarkError(
            f"{' '.join(map(str, command))} exited with {process.returncode}; expected {expected_exit_code}."
        )
    return peak_bytes


def check_metric_agreement(
    actual: Mapping[str, float | None], expected: Mapping[str, float | None], tolerance: float = 0.001
) -> str:
    """Return a note with the largest difference between `actual` and `expected`, over the latter's keys.

    Raises BenchmarkError if it exceeds `tolerance`.
    """
    differences = {key: abs((actual[key] or 0) - (value or 0)) for key, value in expected.items()}
    worst_key = max(differences, key=differences.__getitem__)
    if differences[worst_key] > tolerance:
        raise BenchmarkError(
            f"{worst_key} is {actual[worst_key]}; expected {expected[worst_key]} within {tolerance}."
        )
    return f"{len(differences)} scores, largest difference {differences[worst_key]:.4f}"
