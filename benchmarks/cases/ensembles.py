"""Whole runs of the ensemble baselines, against training their members in turn."""

import importlib.util
from functools import partial

from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkSkippedError, Measurement
from benchmarks.training_speedup import (
    REFERENCE_COMMIT,
    RUNS_BY_NAME,
    TrainingRun,
    extract_reference_checkout,
    measure_training_speedup,
)


def measure_ensemble_run(run: TrainingRun, context: BenchmarkContext) -> Measurement:
    """Measure `run` on the annotations of `context`."""
    if missing_names := [name for name in ("torch", "rich") if importlib.util.find_spec(name) is None]:
        raise BenchmarkSkippedError(f"needs {' and '.join(missing_names)}")
    import torch

    if run.device == "cuda" and not torch.cuda.is_available():
        raise BenchmarkSkippedError("needs a CUDA GPU")
    checkout = extract_reference_checkout(context.temporary_directory / "reference")
    split = context.resolve_split("val")
    return measure_training_speedup(run, checkout, context.annotation_directory, split, context.seed)


CASES = tuple(
    BenchmarkCase(
        name,
        f"`{run.method}` on `{run.track}`, whole command, on "
        + ("a GPU" if run.device == "cuda" else "two CPU threads"),
        f"commit `{REFERENCE_COMMIT}`, which trains the members in turn",
        partial(measure_ensemble_run, run),
        min_speedup=run.min_speedup,
    )
    for name, run in RUNS_BY_NAME.items()
)
