"""Scoring `easg-det`, against a plain Python implementation of the protocol."""

import io
import json
from functools import cache
from typing import Any

from benchmarks.harness import BenchmarkCase, BenchmarkContext, Measurement, check_metric_agreement, time_call
from benchmarks.peers import plain_detection
from evaluation.scoring import score_file, score_predictions
from evaluation.submission_reader import read_submission
from evaluation.task import Task
from evaluation.tracks import build_task
from evaluation.tracks.detection.track import EASG_DET
from evaluation.tracks.detection.types import MAX_CANDIDATE_COUNT

TRUE_LABEL_PROBABILITY = 0.3


@cache
def build_submission(context: BenchmarkContext) -> tuple[Task[Any, Any], bytes]:
    """Return the task, and JSON with MAX_CANDIDATE_COUNT noisy copies of each sample's true triplets."""
    task, rng = build_task(EASG_DET, context.dataset, context.resolve_split("val")), context.create_rng()
    vocabulary = task.inputs.vocabulary

    def sample_label(labels: tuple[str, ...], true_index: int) -> str:
        return labels[true_index if rng.random() < TRUE_LABEL_PROBABILITY else rng.integers(len(labels))]

    predictions = {
        sample.id: [
            {
                "verb": sample_label(vocabulary.verbs, target.verb),
                "object": sample_label(vocabulary.objects, target.objects[slot]),
                "relation": sample_label(vocabulary.relations, target.relations[slot][0]),
                "box": (rng.uniform(0.9, 1.1, 4) * target.boxes[slot][0]).round(4).tolist(),
                "score": round(rng.random(), 4),
            }
            for slot in rng.integers(len(target.objects), size=MAX_CANDIDATE_COUNT)
        ]
        for sample, target in zip(task.inputs.samples, task.labels["live"].targets, strict=True)
    }
    return task, json.dumps({"predictions": predictions}).encode()


def compute_reference_metrics(context: BenchmarkContext, predictions: dict[str, Any]) -> dict[str, float]:
    """Return the plain implementation's metrics of `predictions`."""
    graphs, train_graphs = (
        context.dataset.select_split(split).graphs for split in (context.resolve_split("val"), "train")
    )
    return plain_detection.compute_metrics(predictions, graphs, train_graphs)


def measure_scoring(context: BenchmarkContext) -> Measurement:
    """Measure in-memory scoring. Only this side computes intervals."""
    task, content = build_submission(context)
    predictions = json.loads(content)["predictions"]
    detections, _ = read_submission(io.BytesIO(content), task.inputs)
    reference = time_call(lambda: compute_reference_metrics(context, predictions), context.repeat_count)
    timed = time_call(lambda: score_predictions(detections, task), context.repeat_count)
    note = check_metric_agreement(timed.value.parts["live"].metrics, reference.value)
    return Measurement(timed.elapsed_seconds, reference.elapsed_seconds, note)


def measure_file_scoring(context: BenchmarkContext) -> Measurement:
    """Measure scoring from JSON. Only this side validates, and computes intervals and error analysis."""
    task, content = build_submission(context)
    reference = time_call(
        lambda: compute_reference_metrics(context, json.loads(content)["predictions"]), context.repeat_count
    )
    timed = time_call(
        lambda: score_file(io.BytesIO(content), task, include_details=True), context.repeat_count
    )
    note = check_metric_agreement(timed.value.parts["live"].metrics, reference.value)
    return Measurement(
        timed.elapsed_seconds, reference.elapsed_seconds, f"{note}; {len(content) / 1e6:.0f} MB"
    )


CASES = (
    BenchmarkCase(
        "detection",
        "Detection recall with intervals, 50 candidates a graph",
        "plain Python",
        measure_scoring,
        min_speedup=5,
    ),
    BenchmarkCase(
        "detection-file",
        "The same from JSON, with validation and error analysis",
        "plain Python, without them",
        measure_file_scoring,
        max_time_ratio=1.5,
    ),
)
