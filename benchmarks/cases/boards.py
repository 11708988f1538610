"""Read latency of a board of 2,000 teams and 100,000 entries."""

import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import httpx
import numpy as np

from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkError, Measurement, time_call
from benchmarks.site.load_testing import require_wrk, run_load_test
from benchmarks.site.server import wait_until
from benchmarks.site.session import BenchmarkSite, JsonObject, get_shared_site, get_upload_path
from benchmarks.site.synthetic_boards import SyntheticBoard, get_large_board, get_small_board
from benchmarks.submissions import BenchmarkSubmission, build_dense_npz_submission
lazy from benchmarks.site import database

ROUND_COUNT = 3
MAX_UNCACHED_TIME_RATIO = 2
SLOW_UPLOAD_COUNT = 20


def measure_cached_reads(context: BenchmarkContext) -> Measurement:
    """Measure the time per cached read of the large board, against a trivial view."""
    require_wrk()
    server, board = get_shared_site(context).server, get_large_board(context)
    paths = {"trivial view": "/trivial/", "page": board.page_path, "API": board.api_path}
    for path in paths.values():
        server.anonymous_client.get(path)
        run_load_test(server, path, 16, 2)
    # The rate halves in a round whose connections are all accepted by one process, so average 20 rounds.
    rounds = [
        [run_load_test(server, path, 16, 1).requests_per_second for path in paths.values()] for _ in range(20)
    ]
    rates = dict(zip(paths, np.mean(rounds, axis=0).tolist(), strict=True))
    note = "requests/s on 16 connections: " + ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items())
    return Measurement(1 / min(rates["page"], rates["API"]), 1 / rates["trivial view"], note)


def measure_update_latency(context: BenchmarkContext) -> Measurement:
    """Measure the delay from storing a score to its appearance on the large board."""
    site, board = get_shared_site(context), get_large_board(context)
    delays = [_measure_visibility_delay(site, board, f"Newcomer {index}") for index in range(ROUND_COUNT)]
    return Measurement(
        max(delays), note=f"the longest of {ROUND_COUNT}; a withdrawn entry is gone at the next read"
    )


def _measure_visibility_delay(site: BenchmarkSite, board: SyntheticBoard, method: str) -> float:
    def read_visibility() -> list[bool]:
        return [
            method in site.server.anonymous_client.get(path).text
            for path in (board.page_path, board.api_path)
        ]

    read_visibility()  # Populates the response cache before the upload.
    response_body = site.upload_submission(board.template_submission, method, public=True)
    wait_until("the new score to become visible", lambda: all(read_visibility()))
    visible_at = time.time()
    scored_at = database.get_score_timestamp(response_body["id"])
    site.api_client.post(f"/api/v1/submissions/{response_body['id']}/withdraw/")
    if any(read_visibility()):
        raise BenchmarkError(f"{board.page_path} or its API still lists the withdrawn method {method!r}.")
    return float(visible_at - scored_at)


def measure_uncached_reads(context: BenchmarkContext) -> Measurement:
    """Measure the view with the worst ratio of large-board to small-board latency.

    The board's revision is bumped before each read, which invalidates every per-revision cache.
    """
    site, boards = get_shared_site(context), (get_large_board(context), get_small_board(context))
    durations, query_counts = {}, {}
    for name, endpoint in boards[0].query_parameters:
        # Shape: (repeat, board, 2); the last axis is seconds and query count.
        reads = np.array(
            [
                [_time_uncached_read(site, board, name, endpoint) for board in boards]
                for _ in range(context.repeat_count)
            ]
        )
        durations[f"{endpoint}, {name}"], query_counts[name, endpoint] = np.median(reads, axis=0).T.tolist()
    ratios = {
        view: large_seconds / small_seconds for view, (large_seconds, small_seconds) in durations.items()
    }
    worst_view, passing_view_count = (
        max(ratios, key=ratios.__getitem__),
        sum(ratio <= MAX_UNCACHED_TIME_RATIO for ratio in ratios.values()),
    )
    large_query_count, small_query_count = np.max(list(query_counts.values()), axis=0)
    note = (
        f"the worst of {len(ratios)} views ({worst_view}), each read just after a change; "
        f"{passing_view_count} meet the target, median {statistics.median(ratios.values()):.2f}×; "
        f"at most {large_query_count:g} queries, against {small_query_count:g}"
    )
    return Measurement(
        durations[worst_view][0],
        durations[worst_view][1],
        note,
        constraints_satisfied=large_query_count <= small_query_count,
    )


def _time_uncached_read(
    site: BenchmarkSite, board: SyntheticBoard, view: str, endpoint: str
) -> tuple[float, int]:
    """Return the seconds and SQL query count of one read of `view` after a cache invalidation."""
    client, path = (
        (site.session_client, board.page_path) if endpoint == "page" else (site.api_client, board.api_path)
    )
    database.invalidate_board_cache(board.template_submission_id)
    timed_response = time_call(
        lambda: client.get(path, params=board.query_parameters[view, endpoint], headers={"X-Queries": "1"})
    )
    return timed_response.elapsed_seconds, int(timed_response.value.headers["X-Queries"])


def measure_reads_during_uploads(context: BenchmarkContext) -> Measurement:
    """Measure the p99 read latency during throttled uploads, against that of the idle server."""
    require_wrk()
    site, board, submission = (
        get_shared_site(context),
        get_large_board(context),
        build_dense_npz_submission(context),
    )

    def measure_p99_latency() -> float:
        return statistics.median(
            run_load_test(site.server, board.page_path, 4, 3).p99_latency_seconds for _ in range(ROUND_COUNT)
        )

    site.server.wait_until_idle()
    site.server.anonymous_client.get(board.page_path)
    run_load_test(site.server, board.page_path, 4, 2)
    idle_p99_seconds, stop_throttling = measure_p99_latency(), threading.Event()
    with ThreadPoolExecutor(SLOW_UPLOAD_COUNT) as pool:
        uploads = [
            pool.submit(_send_throttled_upload, site, submission, stop_throttling)
            for _ in range(SLOW_UPLOAD_COUNT)
        ]
        try:
            time.sleep(1)
            loaded_p99_seconds = measure_p99_latency()
            were_uploads_in_progress = not any(upload.done() for upload in uploads)
        finally:
            stop_throttling.set()
    for upload in uploads:
        site.wait_until_scored(upload.result())
    if not were_uploads_in_progress:
        raise BenchmarkError("A throttled upload finished before the load test did.")
    return Measurement(
        loaded_p99_seconds, idle_p99_seconds, "4 readers; each upload sends 160 kB/s, and all are then scored"
    )


def _send_throttled_upload(
    site: BenchmarkSite, submission: BenchmarkSubmission, stop_throttling: threading.Event
) -> JsonObject:
    with submission.path.open("rb") as file:
        request = httpx.Request("POST", "/", data={"method": "Slow"}, files={"file": file})

        def iter_throttled_chunks() -> Iterator[bytes]:
            for block in cast(httpx.SyncByteStream, request.stream):
                for start in range(0, len(block), 16_000):
                    yield block[start : start + 16_000]
                    stop_throttling.wait(0.1)

        return dict(
            site.api_client.post(
                get_upload_path(submission), content=iter_throttled_chunks(), headers=request.headers
            ).json()
        )


CASES = (
    BenchmarkCase(
        "board-cached",
        "Public board of 2,000 teams and 100,000 entries, per request",
        "a trivial Django view on the same server",
        measure_cached_reads,
        max_time_ratio=2,
    ),
    BenchmarkCase(
        "board-fresh",
        "A new score shows on its page and in its API",
        "",
        measure_update_latency,
        max_seconds=1,
    ),
    BenchmarkCase(
        "board-uncached",
        "The same board uncached: signed in, any sort, filter or page",
        "a board of 100 entries",
        measure_uncached_reads,
        max_time_ratio=MAX_UNCACHED_TIME_RATIO,
    ),
    BenchmarkCase(
        "slow-uploads",
        f"p99 of board reads during {SLOW_UPLOAD_COUNT} slow uploads",
        "the idle p99",
        measure_reads_during_uploads,
        max_time_ratio=3,
    ),
)
