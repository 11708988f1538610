"""Start-up time of the command and the server."""

import statistics
import time
from functools import cache

from benchmarks.harness import (
    EASG_EXECUTABLE,
    REPOSITORY_ROOT,
    BenchmarkCase,
    BenchmarkContext,
    BenchmarkError,
    BenchmarkSkippedError,
    Measurement,
    run_command,
    time_call,
)
from benchmarks.site.server import Server, run_server, wait_until


def measure_help_command(context: BenchmarkContext) -> Measurement:
    """Measure the `easg --help` process."""
    timed = time_call(
        lambda: run_command(EASG_EXECUTABLE, "--help"), 3 * context.repeat_count, warm_up_count=1
    )
    if "leaderboard" not in timed.value.stdout:
        raise BenchmarkError("The output of `easg --help` does not contain 'leaderboard'.")
    return Measurement(timed.elapsed_seconds)


@cache
def measure_first_start(context: BenchmarkContext) -> Measurement:
    """Measure the first `easg serve --data`. Its cache is empty, so METEOR's table must be built."""
    command, cache_directory = (
        (EASG_EXECUTABLE, "serve", "--data", context.annotation_directory),
        str(context.temporary_directory / "started-cache"),
    )
    with run_server(context.temporary_directory / "started", *command, EASG_CACHE=cache_directory) as server:
        note = _wait_for_baseline_entries(server)
    return Measurement(server.startup_seconds, note=note)


def measure_restart(context: BenchmarkContext) -> Measurement:
    """Measure `easg serve` to readiness on the database that `measure_first_start` created."""
    measure_first_start(context)
    durations = []
    for _ in range(min(context.repeat_count, 5)):
        with run_server(context.temporary_directory / "started", EASG_EXECUTABLE, "serve") as server:
            durations.append(server.startup_seconds)
            if not all(_fetch_entry_counts(server)):
                raise BenchmarkError("A board has 0 entries after the restart; expected at least 1.")
    return Measurement(statistics.median(durations), note="until `/healthz` answers 200")


def measure_fresh_clone_start(context: BenchmarkContext) -> Measurement:
    """Measure `./run serve` to readiness in a fresh clone, with empty package caches."""
    if not (REPOSITORY_ROOT / ".git").exists():
        raise BenchmarkSkippedError("needs a git checkout")
    clone_directory = context.temporary_directory / "clone"
    run_command("git", "clone", "--quiet", REPOSITORY_ROOT, clone_directory)
    cache_variables = {
        name: str(context.temporary_directory / name)
        for name in ("EASG_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR")
    }
    with run_server(clone_directory / "var", clone_directory / "run", "serve", **cache_variables) as server:
        note = _wait_for_baseline_entries(server)
    return Measurement(server.startup_seconds, note=f"includes downloading the packages; {note}")


def _wait_for_baseline_entries(server: Server) -> str:
    start = time.perf_counter()
    wait_until(
        "the baseline submissions", lambda: all(_fetch_entry_counts(server)), poll_interval_seconds=0.5
    )
    return f"every board has a scored entry {time.perf_counter() - start:.1f} s later"


def _fetch_entry_counts(server: Server) -> list[int]:
    paths = [
        "/api/v1/boards/{track}/{split}/leaderboard/".format_map(board)
        for board in server.anonymous_client.get("/api/v1/boards/").json()
    ]
    return [server.anonymous_client.get(path).json()["count"] for path in paths] or [0]


CASES = (
    BenchmarkCase("help", "`easg --help`", "", measure_help_command, max_seconds=0.15),
    BenchmarkCase(
        "import",
        "First `easg serve --data`: database, import and baselines, to ready",
        "",
        measure_first_start,
    ),
    BenchmarkCase("restart", "Restart of `easg serve` to ready", "", measure_restart, max_seconds=3),
    BenchmarkCase("first-run", "First `./run` in a fresh clone, to ready", "", measure_fresh_clone_start),
)
