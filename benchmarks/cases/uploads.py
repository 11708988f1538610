"""Uploads, the queue and the workers of an embedded server."""

import statistics
import time
from itertools import cycle, islice

from benchmarks.cases.generation import check_authors_agreement, time_authors_evaluator
from benchmarks.harness import (
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    Measurement,
    check_metric_agreement,
    time_call,
)
from benchmarks.site.server import wait_until
from benchmarks.site.session import check_metrics_match_local, get_shared_site, start_site
from benchmarks.submissions import (
    BenchmarkSubmission,
    build_anticipation_submission,
    build_dense_npz_submission,
    build_sparse_json_submission,
    build_summarization_submission,
)
from evaluation.scoring import prepare_scoring, score_file
lazy from benchmarks.site import database

BACKLOG_SIZE = 200
FIRST_UPLOAD_INTERVAL_SECONDS = 0.5


def measure_upload_latency(context: BenchmarkContext) -> Measurement:
    """Measure the time from the start of an upload to the status `scored`."""
    reference, submission, site = (
        time_authors_evaluator(context),
        build_dense_npz_submission(context),
        get_shared_site(context),
    )
    site.server.wait_until_idle()
    timed = time_call(
        lambda: site.wait_until_scored(site.upload_submission(submission)),
        context.repeat_count,
        warm_up_count=1,
    )
    check_metrics_match_local(timed.value["metrics"], submission)
    note = check_authors_agreement(timed.value["metrics"], reference.value, "easg-cls")
    return Measurement(
        timed.elapsed_seconds, reference.elapsed_seconds, f"{note}; as a client that asks every 20 ms sees it"
    )


def measure_first_upload_latency(context: BenchmarkContext) -> Measurement:
    """Measure uploads while a new site scores its reference entries, against uploads once it is idle."""
    submission, site = build_dense_npz_submission(context), start_site(context)

    def time_upload(repeat_count: int = 1) -> float:
        timed = time_call(lambda: site.wait_until_scored(site.upload_submission(submission)), repeat_count)
        return timed.elapsed_seconds

    durations = []
    while database.has_pending_submissions():
        durations.append(time_upload())
        time.sleep(FIRST_UPLOAD_INTERVAL_SECONDS)
    if not durations:
        raise BenchmarkError("The reference entries were scored before the first upload.")
    site.wait_until_idle()
    note = f"the median of {len(durations)}; the first took {1000 * durations[0]:,.0f} ms"
    return Measurement(statistics.median(durations), time_upload(context.repeat_count), note)


def measure_backlog_processing(context: BenchmarkContext) -> Measurement:
    """Measure the workers' time for BACKLOG_SIZE submissions, against scoring them in this process."""
    submissions = [
        *(build_dense_npz_submission(context, track) for track in ("edge-cls", "sg-cls", "easg-cls")),
        *(build_sparse_json_submission(context, track) for track in ("sg-cls", "easg-cls")),
        *(build_anticipation_submission(context, track) for track in ("anticipation-t5", "anticipation-t20")),
        build_summarization_submission(context),
    ]
    site = get_shared_site(context)
    submission_ids = [
        site.wait_until_scored(site.upload_submission(submission))["id"] for submission in submissions
    ]
    order = context.create_rng().permutation(list(islice(cycle(range(len(submissions))), BACKLOG_SIZE)))
    for submission in submissions:
        prepare_scoring(submission.task)
        _score_submission(submission)
    site.server.wait_until_idle()
    reference = time_call(lambda: [_score_submission(submissions[index]) for index in order])

    start = time.perf_counter()
    queued_ids = database.enqueue_submission_copies([submission_ids[index] for index in order])
    wait_until("the backlog", lambda: not database.has_pending_submissions(), poll_interval_seconds=0.1)
    seconds = time.perf_counter() - start
    for actual, expected in zip(database.get_submission_metrics(queued_ids), reference.value, strict=True):
        if actual is None:
            raise BenchmarkError("A submission of the backlog has no Score row.")
        check_metric_agreement(actual, expected, 1e-9)
    note = "3 dense `.npz`, 2 sparse JSON, 2 anticipation and 1 summarization file in every 8; scores equal"
    return Measurement(seconds, reference.elapsed_seconds, note)


def _score_submission(submission: BenchmarkSubmission) -> dict[str, float | None]:
    with submission.path.open("rb") as file:
        return score_file(file, submission.task, include_details=True).parts["live"].metrics


CASES = (
    BenchmarkCase(
        "upload",
        "Start of upload to `scored`, dense `.npz`, idle server",
        "the authors' `evaluation()`",
        measure_upload_latency,
        min_speedup=60,
    ),
    BenchmarkCase(
        "first-upload",
        "The same just after a first start, while reference entries are scored",
        "an idle server",
        measure_first_upload_latency,
        max_time_ratio=1.5,
    ),
    BenchmarkCase(
        "backlog",
        f"A backlog of {BACKLOG_SIZE} mixed submissions, two workers",
        "scoring them in one process",
        measure_backlog_processing,
        max_time_ratio=0.8,
    ),
)
