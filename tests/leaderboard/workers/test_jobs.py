"""The job queue's transitions, and the runner's supervision of job processes."""

import subprocess
import sys
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from evaluation.errors import DataError
from leaderboard.core.exceptions import ConflictError
from leaderboard.workers import cleanup, job_runner, jobs
from leaderboard.workers.models import Job
from leaderboard.workers.sweeper import Sweeper

pytestmark = pytest.mark.django_db


@jobs.register_job("test-read", retains_input=True)
def read_input(context):
    context.report_progress(1, 1)
    with context.open_input_path() as path:
        if not path.read_text():
            raise DataError(f"{path} is empty.")
        return [path.read_text(), str(context.actor)]


@jobs.register_job("test-raise")
def raise_error(context, is_outage=False):
    raise OSError("The disk is full.") if is_outage else KeyError("name")


def enqueue_read(content=b"secret", actor=None):
    return jobs.enqueue_job(actor, "test-read", "Read", {}, ContentFile(content, "master.json"))


def run_job(job):
    jobs.process_queued_jobs()
    cleanup.delete_released_files()
    return Job.objects.get(pk=job.pk)


def test_job_stores_report_and_progress(organiser):
    job = run_job(enqueue_read(actor=organiser))
    assert (job.status, job.report, job.done_count) == ("succeeded", ["secret", organiser.email], 1)


def test_failure_names_uploaded_file_and_deletes_it():
    job = enqueue_read(b"")
    assert run_job(job).error == "master.json is empty."
    assert not default_storage.exists(job.input_file.name)


@pytest.mark.parametrize(("is_outage", "attempt_count", "text"), [(False, 1, "KeyError"), (True, 3, "disk")])
def test_only_an_outage_is_retried(is_outage, attempt_count, text):
    job = run_job(jobs.enqueue_job(None, "test-raise", "Raise", {"is_outage": is_outage}))
    assert (job.status, job.attempt_count) == ("failed", attempt_count)
    assert text in job.error


def test_equal_job_is_reused_only_while_queued():
    job = jobs.enqueue_job(None, "test-raise", "Raise", {})
    assert jobs.enqueue_job(None, "test-raise", "Raise", {}) == job
    jobs.claim_job("worker")
    assert jobs.enqueue_job(None, "test-raise", "Raise", {}) != job


def test_worker_runs_one_job_of_each_kind():
    first, second, other = enqueue_read(), enqueue_read(), jobs.enqueue_job(None, "test-raise", "Raise", {})
    assert [jobs.claim_job(name) for name in "aaab"] == [first, other, None, second]


def test_sweeper_requeues_expired_lease_and_its_late_result_is_dropped():
    enqueue_read()
    lost_job = jobs.claim_job("lost")
    Sweeper().sweep_leases()
    assert Job.objects.get().status == "running"
    Job.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    Sweeper().sweep_leases()
    job = jobs.claim_job("other")
    jobs.execute_job(lost_job)
    assert (Job.objects.get().status, jobs.renew_job_lease(lost_job)) == ("running", False)
    jobs.execute_job(job)
    assert Job.objects.get().status == "succeeded"


def test_retained_input_is_used_once():
    job = run_job(enqueue_read())
    assert run_job(jobs.enqueue_follow_up_job(None, job, "test-read", "Again")).report[0] == "secret"
    with pytest.raises(ConflictError, match="Upload it again"):
        jobs.enqueue_follow_up_job(None, job, "test-read", "Again")


@pytest.mark.parametrize(("age_hours", "is_kept"), [(23, True), (25, False)])
def test_cleanup_deletes_retained_input_after_a_day(age_hours, is_kept):
    job = run_job(enqueue_read())
    Job.objects.update(finished_at=timezone.now() - timedelta(hours=age_hours))
    cleanup.run_cleanup()
    assert default_storage.exists(job.input_file.name) == is_kept


@pytest.fixture
def runner(monkeypatch, settings):
    """A runner whose job processes only wait. `runner.processes` lists them."""
    settings.LEASE_SECONDS = 0
    runner = job_runner.JobRunner("worker", lambda: False)
    runner.processes = []

    def start_process(job):
        command = [sys.executable, "-S", "-c", "input()"]
        runner.processes.append(subprocess.Popen(command, stdin=subprocess.PIPE))
        return runner.processes[-1]

    monkeypatch.setattr(job_runner, "_start_process", start_process)
    yield runner
    runner.suspend_jobs()


def test_runner_restarts_a_crashed_job_three_times(runner):
    enqueue_read()
    for _ in range(jobs.MAX_ATTEMPTS):
        runner.poll_jobs()
        runner.processes[-1].kill()
        runner.processes[-1].communicate()
    runner.poll_jobs()
    assert Job.objects.get().error == "It stopped 3 times. Its process exited with code -9."


def test_runner_stops_a_cancelled_job(runner):
    job = enqueue_read()
    runner.poll_jobs()
    (directory := job_runner._get_temporary_directory(Job.objects.get().lease)).mkdir()
    jobs.cancel_job(job)
    runner.poll_jobs()
    assert not directory.exists()
    assert (runner.processes[0].returncode, run_job(job).status) == (-9, "cancelled")
    assert not default_storage.exists(job.input_file.name)


def test_shutdown_requeues_without_counting_an_attempt(runner):
    enqueue_read()
    runner.poll_jobs()
    runner.suspend_jobs()
    assert (runner.processes[0].returncode, *Job.objects.values_list("status", "attempt_count")) == (
        -9,
        ("queued", 0),
    )
