"""Scoring summaries, against stock pycocoevalcap and rouge-score."""

import io
import json
import sys
from functools import cache

from benchmarks.harness import (
    EASG_EXECUTABLE,
    BenchmarkCase,
    BenchmarkContext,
    Measurement,
    TimedResult,
    check_metric_agreement,
    run_command,
    time_call,
)
from benchmarks.submissions import build_summarization_submission
from evaluation.scoring import prepare_scoring, score_file


@cache
def time_reference_script(context: BenchmarkContext) -> TimedResult[dict[str, float]]:
    """Return the time of the `benchmarks.peers.captions` process and its metrics."""
    submission, captions_path = (
        build_summarization_submission(context),
        context.temporary_directory / "captions.json",
    )
    references = [target.references for target in submission.task.labels["live"].targets]
    captions_path.write_text(json.dumps([submission.predictions, references]))
    return time_call(
        lambda: json.loads(
            run_command(sys.executable, "-m", "benchmarks.peers.captions", captions_path).stdout
        )
    )


def measure_preloaded_scoring(context: BenchmarkContext) -> Measurement:
    """Measure scoring in a preloaded process. Each run has new summaries; the last has the reference's."""
    reference, task = time_reference_script(context), build_summarization_submission(context).task
    file_contents = [
        build_summarization_submission(context, variant).path.read_bytes()
        for variant in range(1, context.repeat_count)
    ]
    file_contents.insert(0, build_summarization_submission(context).path.read_bytes())
    prepare_scoring(task)
    timed = time_call(
        lambda: score_file(io.BytesIO(file_contents.pop()), task, include_details=True), context.repeat_count
    )
    note = check_metric_agreement(timed.value.parts["live"].metrics, reference.value)
    return Measurement(
        timed.elapsed_seconds, reference.elapsed_seconds, f"{note}; {len(task.inputs.samples)} clips"
    )


def measure_score_command(context: BenchmarkContext) -> Measurement:
    """Measure the `easg score` process on summaries, after one warm-up run."""
    reference = time_reference_script(context)
    timed = time_call(
        lambda: run_command(
            EASG_EXECUTABLE, *build_summarization_submission(context).build_score_arguments(context)
        ),
        context.repeat_count,
        warm_up_count=1,
    )
    return Measurement(
        timed.elapsed_seconds,
        reference.elapsed_seconds,
        check_metric_agreement(json.loads(timed.value.stdout)["metrics"], reference.value),
    )


CASES = (
    BenchmarkCase(
        "summaries-warm",
        "Summarization, nine metrics, warm worker",
        "the stock script",
        measure_preloaded_scoring,
        min_speedup=60,
    ),
    BenchmarkCase(
        "summaries-command",
        "The same with `easg score`, after its first run",
        "the stock script",
        measure_score_command,
        min_speedup=12,
    ),
)
