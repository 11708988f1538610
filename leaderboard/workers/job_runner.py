"""Runs each background job in a low-priority process of its own, so that it never occupies a scorer."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from leaderboard.core.outages import OUTAGE_ERRORS
from leaderboard.workers import jobs
from leaderboard.workers.models import Job

NICENESS = 5


class JobRunner:
    def __init__(self, worker_name: str, is_stopping: Callable[[], bool]) -> None:
        self.worker_name, self.is_stopping = worker_name, is_stopping
        self._jobs_by_process: dict[subprocess.Popen[bytes], Job] = {}
        self._next_renewal_time = 0.0
        self._lock = threading.Lock()

    def poll_jobs(self) -> None:
        """Release the jobs whose process exited, renew the others' leases, and start queued jobs."""
        with self._lock:
            is_renewal_due = time.monotonic() >= self._next_renewal_time
            for process, job in list(self._jobs_by_process.items()):
                if process.poll() is not None:
                    _stop_process(process, job)
                    jobs.release_job(job, f"Its process exited with code {process.returncode}.")
                    del self._jobs_by_process[process]
                elif is_renewal_due and not jobs.renew_job_lease(job):
                    _stop_process(process, job)
            if is_renewal_due:
                self._next_renewal_time = time.monotonic() + settings.LEASE_SECONDS / 5
            while not self.is_stopping() and (new_job := jobs.claim_job(self.worker_name)):
                self._jobs_by_process[_start_process(new_job)] = new_job

    def suspend_jobs(self) -> None:
        """Stop the running jobs and queue them again, because a shutdown cannot wait for hours."""
        with self._lock:
            while self._jobs_by_process:
                process, job = self._jobs_by_process.popitem()
                _stop_process(process, job)
                with suppress(*OUTAGE_ERRORS):  # Its lease expires instead.
                    jobs.suspend_job(job)


def run_job_process(lease: str) -> None:
    """Execute the job that has `lease`. Exit as soon as the runner's process does, which closes stdin."""
    directory = _get_temporary_directory(lease)
    directory.mkdir(mode=0o700)
    tempfile.tempdir = str(directory)

    def exit_on_eof() -> None:
        os.read(0, 1)
        shutil.rmtree(directory, ignore_errors=True)
        os._exit(1)

    os.nice(NICENESS)
    threading.Thread(target=exit_on_eof, daemon=True).start()
    if job := Job.objects.filter(lease=lease).first():
        jobs.execute_job(job)


def _get_temporary_directory(lease: object) -> Path:
    """A killed job cannot delete its temporary files, which may be secret, so they share one directory."""
    return Path(tempfile.gettempdir(), f"easg-job-{lease}")


def _start_process(job: Job) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "leaderboard", "run_job", str(job.lease)],
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )


def _stop_process(process: subprocess.Popen[bytes], job: Job) -> None:
    """Kill `process` unless it has exited, and delete the temporary files of its `job`."""
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
    shutil.rmtree(_get_temporary_directory(job.lease), ignore_errors=True)
