"""Latency of the organiser's console for a challenge of 2,000 teams and 100,000 entries."""

import statistics
from functools import partial

from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkError, Measurement, time_call
from benchmarks.site.server import create_http_client
from benchmarks.site.session import get_shared_site
from benchmarks.site.synthetic_boards import get_large_board
lazy from benchmarks.site import large_challenge

SLUG = "benchmark"
EXPECTED_TEXT_BY_PATH = {
    "/console/": "Challenges",
    "/console/entries/?search=Method+9&page=20": "Method 9",
    "/console/teams/": "Team 1",
    f"/console/challenges/{SLUG}/": "100,0",
    f"/console/challenges/{SLUG}/entrants/": "50 entries",
    f"/console/challenges/{SLUG}/duplicates/": "No two teams share a mailbox",
    f"/console/challenges/{SLUG}/finish/": "Every entry is scored",
    f"/console/challenges/{SLUG}/preview/": "Page 1 of 4",
}


def measure_console_latency(context: BenchmarkContext) -> Measurement:
    """Measure the slowest median latency among the console's pages, and their largest query count."""
    site, board = get_shared_site(context), get_large_board(context)
    medians, query_counts = {}, []
    with (
        large_challenge.open_challenge(SLUG, board.template_submission_id) as cookies,
        create_http_client(site.session_client.base_url, cookies=cookies) as client,
    ):
        site.server.wait_until_idle()
        for path, expected_text in EXPECTED_TEXT_BY_PATH.items():
            read_page = partial(client.get, path, headers={"X-Queries": "1"})
            reads = [time_call(read_page) for _ in range(1 + context.repeat_count)][1:]
            if expected_text not in reads[-1].value.text:
                raise BenchmarkError(f"The response of {path} does not contain {expected_text!r}.")
            medians[path] = statistics.median(read.elapsed_seconds for read in reads)
            query_counts.append(int(reads[-1].value.headers["X-Queries"]))
    slowest_path = max(medians, key=medians.__getitem__)
    note = (
        f"the slowest of {len(medians)} ({slowest_path}); median "
        f"{1000 * statistics.median(medians.values()):,.0f} ms; at most {max(query_counts)} queries"
    )
    return Measurement(medians[slowest_path], note=note)


CASES = (
    BenchmarkCase(
        "console",
        "Console pages of a challenge with 2,000 teams and 100,000 entries",
        "",
        measure_console_latency,
        max_seconds=1,
    ),
)
