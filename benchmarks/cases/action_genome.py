"""Scoring `ag-sgdet` at the size of Action Genome's test split, against STTran's evaluator."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness import (
    EASG_EXECUTABLE,
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkSkippedError,
    Measurement,
    TimedResult,
    check_metric_agreement,
    measure_peak_memory,
    run_command,
    time_call,
)
from benchmarks.peers import sttran
from benchmarks.sttran_outputs import iter_video_outputs
from easg import SttranCollector, load
from evaluation.datasets.action_genome.synthetic import write_synthetic_dataset
from evaluation.local_data import find_task
from evaluation.scoring import score_predictions
from evaluation.submission_reader import read_submission

TRACK = "ag-sgdet"
VIDEO_COUNT, FRAMES_PER_VIDEO = 1750, 35
"""About 57,000 of these frames have a person and a visible object."""
MAX_MEMORY_BYTES = 2 * 10**9


@cache
def build_submission(context: BenchmarkContext) -> tuple[Path, Path, TimedResult[dict[str, float]]]:
    """Return the generated data directory, a submission, and the evaluator's timed metrics of it."""
    if (checkout := sttran.find_checkout()) is None:
        raise BenchmarkSkippedError(
            f"needs torch, and {sttran.CHECKOUT_VARIABLE}=DIR, a clone of yrcong/STTran"
        )
    import torch

    directory = context.temporary_directory / "action-genome"
    write_synthetic_dataset(directory, context.seed, 10, VIDEO_COUNT * context.scale, FRAMES_PER_VIDEO)
    collector, outputs = SttranCollector(load(TRACK, "sample", directory)), []
    for ids, output in iter_video_outputs(find_task(TRACK, "sample", directory), context.create_rng()):
        collector.add(ids, output)
        outputs.append({name: torch.from_numpy(array) for name, array in output.items()})
    dataset = sttran.load_test_split(checkout, directory, filter_small_box=False)
    sttran.load_evaluator_class(checkout)
    reference = time_call(lambda: sttran.evaluate_videos(checkout, dataset, TRACK, outputs))
    return directory, collector.write(directory / "predictions.npz"), reference


def format_note(metrics: dict[str, Any], reference: TimedResult[dict[str, float]]) -> str:
    """Return the agreement of `metrics` with `reference`, and which IoU the latter used."""
    language = "Cython" if sttran.has_compiled_iou() else "Python"
    return f"{check_metric_agreement(metrics, reference.value)}; STTran's IoU in {language}"


def measure_scoring(context: BenchmarkContext) -> Measurement:
    """Measure in-memory scoring. Only this side computes mean recalls and intervals."""
    directory, path, reference = build_submission(context)
    task = find_task(TRACK, "sample", directory)
    with path.open("rb") as file:
        predictions, _ = read_submission(file, task.inputs)
    timed = time_call(lambda: score_predictions(predictions, task), context.repeat_count)
    note = f"{format_note(timed.value.parts['live'].metrics, reference)}; {len(task.inputs.samples):,} frames"
    return Measurement(timed.elapsed_seconds, reference.elapsed_seconds, note)


def measure_command(context: BenchmarkContext) -> Measurement:
    """Measure the whole process, after a run that fills the cache."""
    directory, path, reference = build_submission(context)
    command = (EASG_EXECUTABLE, "score", path, "--track", TRACK, "--data", directory, "--json")
    timed = time_call(lambda: run_command(*command), context.repeat_count, warm_up_count=1)
    peak_bytes = measure_peak_memory(*command)
    note = (
        f"{format_note(json.loads(timed.value.stdout)['metrics'], reference)}; "
        f"{path.stat().st_size / 1e6:.0f} MB file, {peak_bytes / 1e6:.0f} MB of memory"
    )
    return Measurement(timed.elapsed_seconds, reference.elapsed_seconds, note, peak_bytes < MAX_MEMORY_BYTES)


CASES = (
    BenchmarkCase(
        "action-genome",
        "Action Genome recall with intervals, 57,000 frames, three modes",
        "STTran's evaluator",
        measure_scoring,
        min_speedup=200,
    ),
    BenchmarkCase(
        "action-genome-command",
        "The same with `easg score`, whole process, under 2 GB",
        "STTran's evaluator",
        measure_command,
        min_speedup=100,
    ),
)
