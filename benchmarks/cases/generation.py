"""Scoring the three generation tracks, against the authors' evaluator."""

import importlib.util
import io
import json
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import (
    EASG_EXECUTABLE,
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
    TimedResult,
    check_metric_agreement,
    measure_peak_memory,
    run_command,
    time_call,
)
from benchmarks.submissions import build_dense_json_submission, build_dense_npz_submission
from evaluation.scoring import score_file, score_predictions
from evaluation.task import Task
from evaluation.tracks import TRACKS
from evaluation.tracks.generation.types import GraphScores

TIE_BREAK_TOLERANCE = 0.05
"""The authors' unstable sort of tied scores can move a triplet into or out of the top K."""


@cache
def time_authors_evaluator(context: BenchmarkContext) -> TimedResult[dict[str, float]]:
    """Return the time of the authors' `evaluation()` and its metrics, keyed by `track/metric`."""
    arguments = _prepare_authors_arguments(context)
    from benchmarks.peers.authors import build_evaluator

    return time_call(build_evaluator(*arguments))


def check_authors_agreement(
    metrics: Mapping[str, float | None], reference_metrics: Mapping[str, float], track: str
) -> str:
    """Compare `metrics` with the `reference_metrics` of `track`, and return the agreement note."""
    track_metrics = {
        key.partition("/")[2]: value
        for key, value in reference_metrics.items()
        if key.startswith(f"{track}/")
    }
    return check_metric_agreement(metrics, track_metrics, TIE_BREAK_TOLERANCE)


def measure_recall(context: BenchmarkContext) -> Measurement:
    """Measure in-memory scoring of the three tracks, without intervals or details."""

    def compute_metrics(scores: GraphScores, task: Task[Any, Any]) -> Mapping[str, float | None]:
        track = TRACKS[task.inputs.track]
        totals = track.compute_sample_statistics(scores, task.inputs, task.labels["live"]).sum(axis=0)
        return {key: float(value) for key, value in track.compute_metrics(totals).items()}

    return _measure_in_memory_scoring(context, compute_metrics)


def measure_detailed_scoring(context: BenchmarkContext) -> Measurement:
    """Measure in-memory scoring of the three tracks, with intervals and details."""
    return _measure_in_memory_scoring(
        context,
        lambda scores, task: score_predictions(scores, task, include_details=True).parts["live"].metrics,
    )


def measure_score_command(context: BenchmarkContext) -> Measurement:
    """Measure the `easg score` process on a dense `.npz`, and check that it imports no heavy package."""
    arguments, submission = _prepare_authors_arguments(context), build_dense_npz_submission(context)
    reference = time_call(lambda: run_command(sys.executable, "-m", "benchmarks.peers.authors", *arguments))
    timed = time_call(
        lambda: run_command(EASG_EXECUTABLE, *submission.build_score_arguments(context)),
        context.repeat_count,
        warm_up_count=1,
    )
    note = check_authors_agreement(
        json.loads(timed.value.stdout)["metrics"], json.loads(reference.value.stdout), "easg-cls"
    )
    import_log = run_command(
        sys.executable, "-X", "importtime", EASG_EXECUTABLE, *submission.build_score_arguments(context)
    ).stderr
    heavy_imports = re.findall(r"\| +(django|torch|pandas)$", import_log, re.MULTILINE)
    note += f"; {_format_file_size(submission.path)}"
    note += f"; imports {', '.join(heavy_imports) or 'no Django, torch or pandas'}"
    return Measurement(
        timed.elapsed_seconds, reference.elapsed_seconds, note, constraints_satisfied=not heavy_imports
    )


def measure_dense_json_scoring(context: BenchmarkContext) -> Measurement:
    """Measure scoring of a dense JSON file against `json.loads`, and its peak memory."""
    submission = build_dense_json_submission(context)
    content = submission.path.read_bytes()
    reference = time_call(lambda: len(json.loads(content)), context.repeat_count)
    timed = time_call(
        lambda: score_file(io.BytesIO(content), submission.task), context.repeat_count, warm_up_count=1
    )
    if (
        timed.value.parts["live"].metrics
        != score_predictions(submission.predictions, submission.task).parts["live"].metrics
    ):
        raise BenchmarkError("The metrics of the JSON file differ from those of its source arrays.")
    peak_bytes = measure_peak_memory(EASG_EXECUTABLE, *submission.build_score_arguments(context))
    note = f"{_format_file_size(submission.path)}; `easg score` peaks at {peak_bytes / 1e6:,.0f} MB"
    return Measurement(
        timed.elapsed_seconds,
        reference.elapsed_seconds,
        note,
        constraints_satisfied=peak_bytes < 1e9 * context.scale,
    )


def _measure_in_memory_scoring(
    context: BenchmarkContext,
    compute_metrics: Callable[[GraphScores, Task[Any, Any]], Mapping[str, float | None]],
) -> Measurement:
    reference = time_authors_evaluator(context)
    submissions = {
        name: build_dense_npz_submission(context, name) for name in ("edge-cls", "sg-cls", "easg-cls")
    }
    timed = time_call(
        lambda: {
            name: compute_metrics(submission.predictions, submission.task)
            for name, submission in submissions.items()
        },
        3 * context.repeat_count,
        warm_up_count=1,
    )
    flattened_metrics = {
        f"{name}/{key}": value for name, metrics in timed.value.items() for key, value in metrics.items()
    }
    return Measurement(
        timed.elapsed_seconds,
        reference.elapsed_seconds,
        check_metric_agreement(flattened_metrics, reference.value, TIE_BREAK_TOLERANCE),
    )


@cache
def _prepare_authors_arguments(context: BenchmarkContext) -> tuple[Path, Path, Path]:
    if context.authors_checkout is None or importlib.util.find_spec("torch") is None:
        raise BenchmarkSkippedError("needs `--authors` and torch")
    submission, triplets_path = (
        build_dense_npz_submission(context),
        context.temporary_directory / "triplets.json",
    )
    targets = submission.task.labels["live"].targets
    triplets_path.write_text(
        json.dumps([(target.verb, target.objects, target.relations) for target in targets])
    )
    return context.authors_checkout, submission.path, triplets_path


def _format_file_size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB file"


CASES = (
    BenchmarkCase(
        "recall",
        "R@K, three tracks, both modes, arrays in memory",
        "the authors' `evaluation()`",
        measure_recall,
        min_speedup=300,
    ),
    BenchmarkCase(
        "everything",
        "The same with every metric, interval and breakdown",
        "the authors' `evaluation()`",
        measure_detailed_scoring,
        min_speedup=150,
    ),
    BenchmarkCase(
        "score-npz",
        "`easg score` on a dense `.npz` for `easg-cls`, whole process",
        "the authors' evaluator, whole process",
        measure_score_command,
        min_speedup=50,
    ),
    BenchmarkCase(
        "dense-json",
        "A dense JSON file to its `easg-cls` metrics",
        "`json.loads` alone",
        measure_dense_json_scoring,
        min_speedup=1,
    ),
)
