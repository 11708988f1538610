"""The queue of background jobs. A job's row is its state, and a broker message only wakes a worker.

A job runs again from its start if its process dies, so its function must be safe to repeat.
"""

import logging
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from evaluation.errors import DataError, MissingExtraError
from leaderboard.accounts.models import User
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.files import delete_files_on_commit, discard_unreferenced_files, store_file
from leaderboard.core.outages import OUTAGE_ERRORS
from leaderboard.core.worker_notification import notify_workers
from leaderboard.workers.models import Job, get_lease_duration

MAX_ATTEMPTS = 3
PROGRESS_INTERVAL_SECONDS = 0.5
INPUT_RETENTION = timedelta(days=1)
JOB_RETENTION = timedelta(days=90)

logger = logging.getLogger(__name__)


class JobContext:
    """What a job's function gets before its keyword arguments."""

    def __init__(self, job: Job) -> None:
        self.job, self.actor = job, job.actor
        self._next_report_time = 0.0

    def report_step(self, step: str) -> None:
        """Show `step` as the current activity, without a count."""
        _filter_leased(self.job).update(step=step, done_count=0, total_count=0)

    def report_progress(self, done_count: int, total_count: int) -> None:
        """Show that `done_count` of `total_count` items are finished. Frequent calls are dropped."""
        if done_count == total_count or time.monotonic() >= self._next_report_time:
            self._next_report_time = time.monotonic() + PROGRESS_INTERVAL_SECONDS
            _filter_leased(self.job).update(done_count=done_count, total_count=total_count)

    @contextmanager
    def open_input_path(self) -> Iterator[Path]:
        """Yield the path of a private copy of the job's input file. A DataError names the uploaded file."""
        with TemporaryDirectory() as directory:
            path = Path(directory, "input" + Path(self.job.input_name).suffix[:16])
            with self.job.input_file.open() as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            try:
                yield path
            except DataError as error:
                message = str(error).replace(str(path), path.name).replace(path.name, self.job.input_name)
                raise DataError(message) from error


type JobFunction = Callable[..., list[str]]
"""Takes a JobContext and the job's arguments, and returns the lines of its report."""


@dataclass(frozen=True)
class JobKind:
    function: JobFunction
    retains_input: bool


_KINDS: dict[str, JobKind] = {}


def register_job[FunctionT: JobFunction](
    kind: str, *, retains_input: bool = False
) -> Callable[[FunctionT], FunctionT]:
    """Return a decorator that registers a function of an app's `jobs` module under the stored name `kind`.

    With `retains_input`, a successful job keeps its input file for `enqueue_follow_up_job`.
    """

    def register_function(function: FunctionT) -> FunctionT:
        _KINDS[kind] = JobKind(function, retains_input)
        return function

    return register_function


@discard_unreferenced_files()
def enqueue_job(
    actor: User | None,
    kind: str,
    title: str,
    arguments: dict[str, Any],
    input_file: File[bytes] | None = None,
) -> Job:
    """Queue and return a job with the JSON-compatible `arguments`. An equal queued job is reused."""
    if input_file is not None:
        stored_name = store_file("jobs", input_file).name
        return _create_job(actor, kind, title, arguments, stored_name, input_file.name or "")
    queued_jobs = Job.objects.filter(kind=kind, status=Job.Status.QUEUED, input_file="", arguments=arguments)
    return queued_jobs.first() or _create_job(actor, kind, title, arguments)


@transaction.atomic
def enqueue_follow_up_job(actor: User | None, job: Job, kind: str, title: str) -> Job:
    """Queue and return a job that takes over the arguments and the retained input file of `job`."""
    job.refresh_from_db(from_queryset=Job.objects.select_for_update(no_key=True))
    if job.status != Job.Status.SUCCEEDED or not job.input_file:
        raise ConflictError(f"The file of “{job}” was used, discarded or has expired. Upload it again.")
    Job.objects.filter(pk=job.pk).update(input_file="")
    return _create_job(actor, kind, title, job.arguments, job.input_file.name or "", job.input_name)


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Stop `job` if it is pending, and delete its input file. What it has committed remains."""
    pending_jobs = Job.objects.filter(pk=job.pk, status__in=Job.PENDING_STATUSES)
    pending_jobs.update(status=Job.Status.CANCELLED, lease=None, finished_at=Now())
    _delete_inputs(Job.objects.filter(pk=job.pk))


def claim_job(worker_name: str) -> Job | None:
    """Lease and return the oldest queued job of a kind that `worker_name` is not running, or None."""
    running_kinds = Job.objects.filter(status=Job.Status.RUNNING, worker=worker_name).values("kind")
    queued_jobs = Job.objects.filter(status=Job.Status.QUEUED)
    if (job := queued_jobs.exclude(kind__in=running_kinds).order_by("pk").first()) is None:
        return None
    lease = uuid.uuid4()
    with suppress(IntegrityError), transaction.atomic():  # Another process of the worker took this kind.
        queued_jobs.filter(pk=job.pk).update(
            status=Job.Status.RUNNING,
            worker=worker_name,
            lease=lease,
            lease_expires_at=Now() + get_lease_duration(),
            attempt_count=F("attempt_count") + 1,
        )
    return Job.objects.filter(pk=job.pk, lease=lease).first()


def renew_job_lease(job: Job) -> bool:
    """Extend the lease of `job`, and return False if it has ended."""
    return bool(_filter_leased(job).update(lease_expires_at=Now() + get_lease_duration()))


def execute_job(job: Job) -> None:
    """Run the leased `job` in this process, and store its report or its error."""
    autodiscover_modules("jobs")
    try:
        kind = _KINDS[job.kind]
        report = kind.function(JobContext(job), **job.arguments)
    except (ServiceError, DataError, MissingExtraError) as error:
        _finish_job(job, status=Job.Status.FAILED, error=str(error))
    except OUTAGE_ERRORS as error:
        logger.exception("job interrupted", extra={"job": job.pk})
        release_job(job, str(error))
    except Exception as error:
        logger.exception("job failed", extra={"job": job.pk})
        _finish_job(job, status=Job.Status.FAILED, error=f"{error!r}. The worker's log has the traceback.")
    else:
        _finish_job(job, retains_input=kind.retains_input, status=Job.Status.SUCCEEDED, report=report)


def release_job(job: Job, cause: str) -> None:
    """Queue `job` again if its lease holds, or fail it with `cause` after MAX_ATTEMPTS."""
    if job.attempt_count >= MAX_ATTEMPTS:
        _finish_job(job, status=Job.Status.FAILED, error=f"It stopped {MAX_ATTEMPTS} times. {cause}")
    else:
        _filter_leased(job).update(status=Job.Status.QUEUED, lease=None)


def suspend_job(job: Job) -> None:
    """Queue the leased `job` again without counting its attempt, because its worker is stopping."""
    _filter_leased(job).update(status=Job.Status.QUEUED, lease=None, attempt_count=F("attempt_count") - 1)


def requeue_expired_jobs() -> None:
    """Release the running jobs whose lease has expired."""
    for job in Job.objects.filter(status=Job.Status.RUNNING, lease_expires_at__lt=Now()):
        release_job(job, "Its worker stopped renewing its lease.")


@transaction.atomic
def expire_jobs() -> None:
    """Delete the input files of finished jobs after INPUT_RETENTION, and the jobs after JOB_RETENTION."""
    _delete_inputs(Job.objects.filter(finished_at__lt=timezone.now() - INPUT_RETENTION))
    Job.objects.filter(finished_at__lt=timezone.now() - JOB_RETENTION).delete()


def process_queued_jobs() -> None:
    """Run every queued job in this process, for tests and benchmarks."""
    while job := claim_job("inline"):
        execute_job(job)


def _create_job(
    actor: User | None,
    kind: str,
    title: str,
    arguments: dict[str, Any],
    stored_name: str = "",
    input_name: str = "",
) -> Job:
    job = Job.objects.create(
        actor=actor,
        kind=kind,
        title=title,
        arguments=arguments,
        input_file=stored_name,
        input_name=input_name,
    )
    transaction.on_commit(notify_workers)
    return job


def _filter_leased(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, lease=job.lease)


@transaction.atomic
def _finish_job(job: Job, *, retains_input: bool = False, **values: Any) -> None:
    if _filter_leased(job).update(lease=None, finished_at=Now(), **values) and not retains_input:
        _delete_inputs(Job.objects.filter(pk=job.pk))


def _delete_inputs(jobs: QuerySet[Job]) -> None:
    jobs = jobs.exclude(input_file="")
    delete_files_on_commit(jobs.select_for_update(no_key=True).values_list("input_file", flat=True))
    jobs.update(input_file="")
