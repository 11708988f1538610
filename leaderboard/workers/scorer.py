"""A worker's child process: scores on notification, renews its lease, and preloads boards when idle."""

import logging
import multiprocessing
import threading
import time
import traceback
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from structlog.contextvars import bound_contextvars
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from leaderboard.core.outages import OUTAGE_ERRORS, StorageUnavailableError, run_periodically
from leaderboard.submissions import results
from leaderboard.submissions.models import Submission
from leaderboard.workers import health, leases
from leaderboard.workers.models import Process
from leaderboard.workers.preload import BoardPreloader
from leaderboard.workers.watchdog import exit_on_timeout

POLL_INTERVAL_SECONDS = 0.5
STORE_RESULT_TIMEOUT_SECONDS = 60
STORE_RESULT_RETRY_DELAY_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Scorer:
    def __init__(self, worker_name: str, is_stopping: Callable[[], bool]) -> None:
        self.worker_name, self.is_stopping = worker_name, is_stopping
        self.scoring_lock = threading.Lock()
        self._leased_submission: Submission | None = None
        self._lease_lock = threading.Lock()
        # Shared by the processes that are forked from this one.
        self._forwarded_notifications = multiprocessing.get_context("fork").Semaphore(0)

    def start(self) -> None:
        jobs = (
            (self._send_heartbeat, settings.LEASE_SECONDS / 5),
            (self.poll_queue, 0),
            (BoardPreloader().preload_boards, 1),
        )
        for job, interval_seconds in jobs:
            threading.Thread(target=run_periodically, args=(job, interval_seconds), daemon=True).start()

    def drain_queue(self) -> None:
        """Score submissions until this process can claim none. If it is busy, wake another one instead."""
        # Celery also notifies a process that is scoring after a poll, because it has no task.
        if not self.scoring_lock.acquire(blocking=False):
            self._forwarded_notifications.release()
            return
        try:
            close_old_connections()
            while not self.is_stopping() and (submission := leases.claim_submission(self.worker_name)):
                if not self._run_attempt(submission):
                    time.sleep(settings.LEASE_SECONDS / 5)
        finally:
            self.scoring_lock.release()

    def poll_queue(self) -> None:
        """Wait up to POLL_INTERVAL_SECONDS for a forwarded notification, then look for a lost one."""
        if self.scoring_lock.locked():
            time.sleep(POLL_INTERVAL_SECONDS)
        elif (
            self._forwarded_notifications.acquire(timeout=POLL_INTERVAL_SECONDS) or _has_waiting_submission()
        ):
            self.drain_queue()

    def _run_attempt(self, submission: Submission) -> bool:
        """Score `submission`, and return False if an outage interrupted the attempt."""
        self._leased_submission = submission
        with bound_contextvars(
            submission=str(submission.uid), board=str(submission.board), attempt=submission.attempts
        ):
            try:
                self._score_submission(submission)
            except Exception as error:
                logger.exception("scoring stopped")
                self._clear_lease()
                close_old_connections()
                is_outage = _is_outage(error, submission)
                leases.release_lease_after_error(
                    submission, "".join(traceback.format_exception(error, limit=-5)), is_outage=is_outage
                )
                return not is_outage
            finally:
                self._clear_lease()
        return True

    def _score_submission(self, submission: Submission) -> None:
        logger.debug("started")
        start_time = time.monotonic()
        with exit_on_timeout(settings.SCORING_TIMEOUT_SECONDS, stall_timeout_seconds=settings.LEASE_SECONDS):
            outcome = results.score_submission(submission)
        duration_seconds = time.monotonic() - start_time
        updated_submission = _store_result_with_retry(submission, outcome, duration_seconds)
        logger.info(
            updated_submission.status if updated_submission else "dropped",
            extra={"seconds": round(duration_seconds, 3)},
        )

    def _clear_lease(self) -> None:
        with self._lease_lock:
            self._leased_submission = None

    def _send_heartbeat(self) -> None:
        with self._lease_lock:
            if self._leased_submission:
                leases.renew_lease(self._leased_submission)
        Process.objects.record_heartbeat(self.worker_name, Process.Role.WORKER)


def _has_waiting_submission() -> bool:
    """Return whether a notification was lost, or not sent during a broker outage."""
    cutoff = timezone.now() - timedelta(seconds=POLL_INTERVAL_SECONDS)
    return leases.get_queued_submissions().filter(queued_at__lt=cutoff).exists()


def _is_outage(error: Exception, submission: Submission) -> bool:
    """Return whether a failing service caused `error`, rather than `submission`."""
    # Downloads can be truncated while the health check's small write succeeds.
    if isinstance(error, StorageUnavailableError) and not health.can_download_other_files(submission):
        return True
    return isinstance(error, OUTAGE_ERRORS) and not all(health.check_dependencies().values())


def _store_result_with_retry(
    submission: Submission, outcome: results.ScoringOutcome, duration_seconds: float
) -> Submission | None:
    """Retry for STORE_RESULT_TIMEOUT_SECONDS, so that a database restart does not discard `outcome`."""
    retrying = Retrying(
        retry=retry_if_exception_type(OUTAGE_ERRORS),
        stop=stop_after_delay(STORE_RESULT_TIMEOUT_SECONDS),
        wait=wait_fixed(STORE_RESULT_RETRY_DELAY_SECONDS),
        before_sleep=lambda _: close_old_connections(),
        reraise=True,
    )
    return retrying(leases.complete_attempt, submission, outcome, duration_seconds)
