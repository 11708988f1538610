"""What a worker's process does when scoring, the storage, the database or the broker fails."""

import copy
import errno
import threading
from contextlib import nullcontext
from unittest.mock import Mock

import pytest
from django.core.files.storage import default_storage
from django.db import OperationalError

from leaderboard.core import broker, worker_notification
from leaderboard.core.disk_storage import DiskStorage
from leaderboard.core.outages import StorageUnavailableError
from leaderboard.submissions import results
from leaderboard.submissions.models import Submission
from leaderboard.workers import leases, scorer
from leaderboard.workers.models import Attempt


@pytest.fixture
def submission(board, create_user, upload_submission):
    return upload_submission(create_user("Ada"), board, 0.5, score=False)


@pytest.fixture
def run_attempt(monkeypatch, submission):
    """`run_attempt()` drains the queue, requeues, and returns the submission's status and attempt count."""
    # These would close the test's transaction, cancel pytest's faulthandler timer, and sleep.
    monkeypatch.setattr(scorer, "close_old_connections", lambda: None)
    monkeypatch.setattr(scorer, "exit_on_timeout", lambda *args, **kwargs: nullcontext())
    monkeypatch.setattr(scorer, "time", Mock(wraps=scorer.time, sleep=Mock()))
    monkeypatch.setattr(scorer, "STORE_RESULT_RETRY_DELAY_SECONDS", 0)

    def drain_and_requeue():
        scorer.Scorer("a", is_stopping=lambda: False).drain_queue()
        Submission.objects.exclude(lease=None).update(
            lease_expires_at=submission.created_at.replace(year=2000)
        )
        leases.requeue_expired_leases()
        submission.refresh_from_db()
        return submission.status, submission.attempts

    return drain_and_requeue


def test_scoring_error_is_attempted_three_times(run_attempt, submission, monkeypatch):
    monkeypatch.setattr(results, "score_file", Mock(side_effect=ZeroDivisionError("our bug")))
    assert [run_attempt() for _ in range(3)] == [("queued", 1), ("queued", 2), ("failed", 3)]
    assert "ZeroDivisionError: our bug" in Attempt.objects.last().error
    assert "our bug" not in str(submission.errors)


def test_busy_process_forwards_its_notification_to_an_idle_one(run_attempt, submission, monkeypatch):
    monkeypatch.setattr(scorer, "_has_waiting_submission", lambda: False)
    busy_scorer = scorer.Scorer("a", is_stopping=lambda: False)
    idle_scorer = copy.copy(busy_scorer)  # As after a fork.
    idle_scorer.scoring_lock = threading.Lock()
    with busy_scorer.scoring_lock:
        busy_scorer.drain_queue()
        busy_scorer.poll_queue()
        assert Submission.objects.get(pk=submission.pk).status == "queued"
        idle_scorer.poll_queue()
    assert Submission.objects.get(pk=submission.pk).status == "scored"


def test_storage_outage_does_not_count_as_an_attempt(run_attempt, monkeypatch):
    raise_io_error = Mock(side_effect=OSError(errno.EIO, "Input/output error"))
    with monkeypatch.context() as patch:
        patch.setattr(results, "score_submission", raise_io_error)
        patch.setattr(DiskStorage, "_save", raise_io_error)
        assert [run_attempt() for _ in range(5)] == [("queued", 0)] * 5
    assert run_attempt() == ("scored", 1)


def test_failed_download_from_writable_storage_does_not_count_as_an_attempt(run_attempt, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(DiskStorage, "_open", Mock(side_effect=StorageUnavailableError("Max Retries Exceeded")))
        assert [run_attempt() for _ in range(4)] == [("queued", 0)] * 4
    assert run_attempt() == ("scored", 1)


def test_missing_file_in_healthy_storage_fails(run_attempt, submission):
    default_storage.delete(submission.file.name)
    assert [run_attempt() for _ in range(3)][-1] == ("failed", 3)


def test_storing_a_result_is_retried_after_database_errors(run_attempt, submission, monkeypatch):
    record_outcome, errors = results.record_outcome, [OperationalError()] * 2

    def record_then_fail(*arguments):
        record_outcome(*arguments)
        if errors:
            raise errors.pop()

    monkeypatch.setattr(results, "record_outcome", record_then_fail)
    assert run_attempt() == ("scored", 1)
    assert submission.scores.count() == 1


def test_storing_a_result_stops_retrying_at_the_timeout(run_attempt, monkeypatch):
    record_outcome = Mock(side_effect=OperationalError("connection lost"))
    monkeypatch.setattr(results, "record_outcome", record_outcome)
    monkeypatch.setattr(scorer, "STORE_RESULT_TIMEOUT_SECONDS", 0)
    assert run_attempt() == ("queued", 1)
    assert record_outcome.call_count == 1
    assert "OperationalError: connection lost" in Attempt.objects.last().error


def test_blocked_broker_does_not_block_notify_workers(settings, monkeypatch, caplog):
    release_event = threading.Event()
    publish = Mock(side_effect=lambda: release_event.wait(60) and 1 / 0)
    monkeypatch.setattr(broker, "publish_task", publish)
    settings.BROKER_URL = "stuck"
    for _ in range(100):
        worker_notification.notify_workers()
    publisher_threads = [thread for thread in threading.enumerate() if thread.name == "notify-workers"]
    release_event.set()
    for thread in publisher_threads:
        thread.join()
    assert publish.call_count == len(publisher_threads) == 4
    assert "the broker took no message" in caplog.text
