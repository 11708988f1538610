"""Starts and stops a server, and waits for it."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.harness import REPOSITORY_ROOT, BenchmarkError

TIMEOUT_SECONDS = 900


def wait_until[T](description: str, poll: Callable[[], T | None], poll_interval_seconds: float = 0.02) -> T:
    """Call `poll` every `poll_interval_seconds` and return its first truthy result.

    Raises BenchmarkError, naming `description`, after TIMEOUT_SECONDS.
    """
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := poll()):
        if time.monotonic() > deadline:
            raise BenchmarkError(f"Timed out after {TIMEOUT_SECONDS} s waiting for {description}.")
        time.sleep(poll_interval_seconds)
    return result


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    anonymous_client: httpx.Client
    startup_seconds: float

    def wait_until_idle(self) -> None:
        """Wait until the server's child processes use less than 10% of a core for 1.5 s."""

        def get_cpu_seconds() -> float:
            total_seconds = 0.0
            for process in self.process.children(recursive=True):
                with suppress(psutil.Error):
                    total_seconds += sum(process.cpu_times()[:4])
            return total_seconds

        def is_idle() -> bool:
            initial_cpu_seconds = get_cpu_seconds()
            time.sleep(1.5)
            return get_cpu_seconds() - initial_cpu_seconds < 0.15

        wait_until("the server to become idle", is_idle)


def create_http_client(url: str | httpx.URL, **options: Any) -> httpx.Client:
    """Return a client for `url`, with httpx `options`, that raises BenchmarkError on a non-2xx response."""

    def raise_unless_success(response: httpx.Response) -> None:
        if not response.is_success:
            raise BenchmarkError(
                f"{response.url} returned HTTP {response.status_code}: {response.read()[:300]!r}"
            )

    hooks = {"response": [raise_unless_success]}
    return httpx.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False, event_hooks=hooks, **options)


@contextmanager
def run_server(home_directory: Path, *command: str | Path, **variables: str) -> Iterator[Server]:
    """Run `command --port 0` with EASG_HOME `home_directory` and `variables`; yield the ready server."""
    port_path, log_path = home_directory / "port", home_directory.with_suffix(".log")
    port_path.unlink(missing_ok=True)
    environment = os.environ | {"EASG_HOME": str(home_directory), "EASG_WORKER_PROCESSES": "2"} | variables

    def is_ready() -> bool:
        if process.poll() is not None:
            raise BenchmarkError(
                f"The server exited with {process.returncode}:\n{log_path.read_text()[-2000:]}"
            )
        with suppress(FileNotFoundError, ValueError, httpx.TransportError, BenchmarkError):
            client.base_url = f"http://127.0.0.1:{int(port_path.read_text())}"
            client.get("/healthz")
            return True
        return False

    with log_path.open("ab") as log_file, create_http_client("") as client:
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--port", "0"], cwd=REPOSITORY_ROOT, env=environment, stdout=log_file, stderr=log_file
        ) as process:
            try:
                wait_until("the server to start", is_ready)
                yield Server(psutil.Process(process.pid), client, time.perf_counter() - start)
            finally:
                client.close()
                process.terminate()
