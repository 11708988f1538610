"""Latency of the most expensive pages and of downloads, measured at a local client."""

import hashlib
import statistics
from collections.abc import Mapping
from functools import partial

from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkError, Measurement, time_call
from benchmarks.site.session import get_board_path, get_shared_site
from benchmarks.submissions import (
    build_anticipation_submission,
    build_dense_npz_submission,
    build_sparse_json_submission,
    build_summarization_submission,
)


def measure_page_latency(context: BenchmarkContext) -> Measurement:
    """Measure the slowest median latency among the entry, compare and explorer pages."""
    site, clips = get_shared_site(context), sorted(context.dataset.clips, key=lambda clip: -len(clip.actions))
    submissions = (
        build_dense_npz_submission(context),
        build_sparse_json_submission(context, "easg-cls"),
        build_anticipation_submission(context, "anticipation-t20"),
        build_summarization_submission(context),
    )
    dense_id, sparse_id, anticipation_id, summarization_id = (
        site.wait_until_scored(site.upload_submission(submission, "Timed entry"))["id"]
        for submission in submissions
    )
    pages = {
        "generation entry": (f"/entries/{dense_id}/", "Timed entry"),
        "anticipation entry": (f"/entries/{anticipation_id}/", "Timed entry"),
        "summarization entry": (f"/entries/{summarization_id}/", "Timed entry"),
        "compare": (f"{get_board_path(submissions[0])}compare/?entry={dense_id}&entry={sparse_id}", "Clip 1"),
        "dataset": ("/dataset/", "Verbs"),
        "clip list": ("/dataset/clips/", context.dataset.clips[0].uid),
        "longest clip": (f"/dataset/clips/{clips[0].uid}/", clips[0].actions[0].noun),
    }
    site.server.wait_until_idle()
    durations = {}
    for name, (path, expected_text) in pages.items():
        timed_responses = [
            time_call(partial(site.session_client.get, path)) for _ in range(1 + context.repeat_count)
        ]
        if not all(expected_text in timed_response.value.text for timed_response in timed_responses):
            raise BenchmarkError(f"The response of {path} does not contain {expected_text!r}.")
        durations[name] = [timed_response.elapsed_seconds for timed_response in timed_responses]
    return _build_worst_case_measurement(durations)


def measure_download_latency(context: BenchmarkContext) -> Measurement:
    """Measure the slowest median latency of a board's gzipped `inputs.json`."""
    site = get_shared_site(context)

    def download_compressed(url: str) -> int:
        with site.api_client.stream("GET", url, headers={"Accept-Encoding": "gzip"}) as response:
            return sum(map(len, response.iter_raw()))

    durations = {}
    for board in site.api_client.get("/api/v1/boards/").json():
        name = "{track}/{split}".format_map(board)
        downloads = site.api_client.get(f"/api/v1/boards/{name}/").json()["downloads"]
        inputs = next(file for file in downloads if file["name"] == "inputs.json")
        durations[name] = [
            time_call(partial(download_compressed, inputs["url"])).elapsed_seconds
            for _ in range(1 + context.repeat_count)
        ]
        if hashlib.sha256(site.api_client.get(inputs["url"]).content).hexdigest() != inputs["sha256"]:
            raise BenchmarkError(f"The SHA-256 of inputs.json of {name} differs from {inputs['sha256']}.")
    return _build_worst_case_measurement(durations)


def _build_worst_case_measurement(durations: Mapping[str, list[float]]) -> Measurement:
    medians = {name: statistics.median(samples[1:]) for name, samples in durations.items()}
    slowest_name, slowest_cold_name = (
        max(medians, key=medians.__getitem__),
        max(durations, key=lambda name: durations[name][0]),
    )
    cold_note = f"slowest first visit {1000 * durations[slowest_cold_name][0]:,.0f} ms ({slowest_cold_name})"
    note = f"the slowest of {len(durations)} ({slowest_name}); {cold_note}"
    return Measurement(medians[slowest_name], note=note)


CASES = (
    BenchmarkCase("pages", "Entry, compare and explorer pages", "", measure_page_latency, max_seconds=0.1),
    BenchmarkCase("downloads", "A board's inputs, gzipped", "", measure_download_latency, max_seconds=0.1),
)
