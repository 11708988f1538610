"""Runs one case in its own process, under a cap on the memory of that process and its descendants."""

import multiprocessing
import os
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

from benchmarks.cases import CASES_BY_NAME
from benchmarks.harness import BenchmarkContext, BenchmarkError, BenchmarkSkippedError, Measurement
from evaluation.formats.limits import BYTES_PER_MEGABYTE

MEMORY_POLL_INTERVAL_SECONDS = 0.5
EXIT_TIMEOUT_SECONDS = 5


def measure_in_subprocess(case_name: str, max_memory_bytes: int, **settings: Any) -> Measurement:
    """Return the measurement of `case_name` with the BenchmarkContext fields in `settings`.

    Raises BenchmarkSkippedError, or BenchmarkError if the case fails or exceeds `max_memory_bytes`.
    """
    spawn_context = multiprocessing.get_context("spawn")
    receiver, sender = spawn_context.Pipe(duplex=False)
    with TemporaryDirectory(prefix="easg-benchmarks-") as directory:
        process = spawn_context.Process(target=_run_case, args=(case_name, Path(directory), settings, sender))
        process.start()
        sender.close()
        try:
            while not receiver.poll(MEMORY_POLL_INTERVAL_SECONDS):
                _require_memory_below(_list_process_tree(process.pid), max_memory_bytes)
            result = receiver.recv()
            process.join(EXIT_TIMEOUT_SECONDS)
        except EOFError:
            raise BenchmarkError("The row's process exited without a result.") from None
        finally:
            for member in _list_process_tree(process.pid):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.join()
    if isinstance(result, Measurement):
        return result
    raise result


def _run_case(case_name: str, directory: Path, settings: dict[str, Any], sender: Connection) -> None:
    result: Measurement | Exception
    with ExitStack() as stack:
        context = BenchmarkContext(temporary_directory=directory, exit_stack=stack, **settings)
        os.environ.update(EASG_CACHE=str(directory / "cache"), EASG_HOME=str(context.home_directory))
        try:
            result = CASES_BY_NAME[case_name].measure_performance(context)
        except (BenchmarkError, BenchmarkSkippedError) as error:
            result = error
        except httpx.HTTPError as error:
            result = BenchmarkError(repr(error))
    sender.send(result)


def _list_process_tree(pid: int | None) -> list[psutil.Process]:
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _require_memory_below(processes: list[psutil.Process], max_memory_bytes: int) -> None:
    """Resident memory is polled, because Java and torch reserve more than RLIMIT_AS could allow."""
    resident_bytes = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            resident_bytes += process.memory_info().rss
    if resident_bytes > max_memory_bytes:
        raise BenchmarkError(
            f"The row used {resident_bytes // BYTES_PER_MEGABYTE:,} MB; "
            f"--max-memory-mb is {max_memory_bytes // BYTES_PER_MEGABYTE:,}."
        )
