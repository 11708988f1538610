"""Load tests with wrk, which uses far less CPU than a Python client."""

import re
import shutil
from dataclasses import dataclass

from benchmarks.harness import BenchmarkError, BenchmarkSkippedError, run_command
from benchmarks.site.server import Server

SECONDS_PER_UNIT = {"us": 1e-6, "ms": 1e-3, "s": 1}


@dataclass(frozen=True)
class LoadTestResult:
    requests_per_second: float
    p99_latency_seconds: float


def require_wrk() -> None:
    """Raise BenchmarkSkippedError if `wrk` is not on PATH."""
    if not shutil.which("wrk"):
        raise BenchmarkSkippedError("needs wrk")


def run_load_test(server: Server, path: str, connection_count: int, duration_seconds: int) -> LoadTestResult:
    """Request `path` on `connection_count` connections for `duration_seconds`; return rate and p99."""
    url = str(server.anonymous_client.base_url.join(path))
    report = run_command(
        "wrk", "-t1", f"-c{connection_count}", f"-d{duration_seconds}s", "--timeout=30s", "--latency", url
    ).stdout
    rate_match, p99_match = (
        re.search(r"Requests/sec: +([\d.]+)", report),
        re.search(r"99% +([\d.]+)(\w+)", report),
    )
    if not (rate_match and p99_match and float(rate_match[1])) or re.search("Non-2xx|Socket errors", report):
        raise BenchmarkError(f"wrk reported failed requests to {url}:\n{report}")
    return LoadTestResult(float(rate_match[1]), float(p99_match[1]) * SECONDS_PER_UNIT[p99_match[2]])
