"""Leases on submissions: a claim takes one, a heartbeat renews it, and only its holder stores a result."""

import logging
import uuid
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Now
from django.utils import timezone

from leaderboard.accounts.teams import lock_team
from leaderboard.submissions import results
from leaderboard.submissions.models import Priority, Status, Submission
from leaderboard.workers.models import Attempt, PendingNotification, Process, get_lease_duration

MAX_ATTEMPTS = 3

logger = logging.getLogger(__name__)


def get_queued_submissions() -> QuerySet[Submission]:
    return Submission.objects.filter(status=Status.QUEUED)


def claim_submission(worker_name: str) -> Submission | None:
    """Lease the next queued submission to `worker_name` and return it, or None if there is none."""
    while get_queued_submissions().exists():
        with transaction.atomic():
            # Locks the worker's row, so that its processes see each other's claims.
            Process.objects.record_heartbeat(worker_name, Process.Role.WORKER)
            if (submission_id := _select_next_submission_id(worker_name)) is None:
                return None
            lease, now = uuid.uuid4(), timezone.now()
            claimable = get_queued_submissions().filter(pk=submission_id)
            if claimable.update(
                status=Status.RUNNING,
                attempts=F("attempts") + 1,
                lease=lease,
                lease_expires_at=Now() + get_lease_duration(),
                started_at=now,
            ):
                submission = Submission.objects.select_related("team", "board__current").get(pk=submission_id)
                queue_wait_seconds = max((now - submission.queued_at).total_seconds(), 0)
                Attempt.objects.create(
                    submission=submission,
                    team=submission.team,
                    lease=lease,
                    worker=worker_name,
                    started_at=now,
                    queue_wait_seconds=queue_wait_seconds,
                )
                return submission
    return None


def _select_next_submission_id(worker_name: str) -> int | None:
    """Select uploads first, round-robin by team, starting with the least recently served team."""
    active_leases = Submission.objects.filter(status=Status.RUNNING).values("lease")
    active_team_ids = list(
        Attempt.objects.filter(lease__in=active_leases, worker=worker_name).values_list("team", flat=True)
    )
    # A worker's last process is reserved for other teams, so one team's files cannot block all.
    is_reserved_process = len(active_team_ids) >= settings.WORKER_PROCESS_COUNT
    last_attempt_id = Attempt.objects.filter(team=OuterRef("team")).order_by("-id").values("id")[:1]
    upload_id: int | None = (
        get_queued_submissions()
        .filter(priority=Priority.UPLOAD)
        .exclude(team__in=active_team_ids if is_reserved_process else [])
        .values("team")
        .annotate(oldest_id=Min("pk"))
        .order_by(Subquery(last_attempt_id).asc(nulls_first=True), "oldest_id")
        .values_list("oldest_id", flat=True)
        .first()
    )
    if upload_id or is_reserved_process:
        return upload_id
    # A board's rescores share `queued_at`. Their order sets the score ids, which break ties in a sort.
    submissions = get_queued_submissions().order_by("priority", "queued_at", "pk")
    # First entries run one at a time, so that a new site has a core free for uploads.
    if Submission.objects.filter(status=Status.RUNNING, priority=Priority.FIRST_ENTRY).exists():
        submissions = submissions.exclude(priority=Priority.FIRST_ENTRY)
    return submissions.values_list("pk", flat=True).first()


def _filter_leased_submission(submission: Submission) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission.pk, status=Status.RUNNING, lease=submission.lease)


def _filter_active_attempt(submission: Submission) -> QuerySet[Attempt]:
    """Select the unfinished attempt that holds the lease of `submission`."""
    assert submission.lease
    return Attempt.objects.filter(lease=submission.lease, outcome="")


def renew_lease(submission: Submission) -> bool:
    """Extend the lease of `submission`, and return False if it is lost."""
    return bool(_filter_leased_submission(submission).update(lease_expires_at=Now() + get_lease_duration()))


@transaction.atomic
def complete_attempt(
    submission: Submission, outcome: results.ScoringOutcome, duration_seconds: float
) -> Submission | None:
    """Store `outcome` and return the updated submission, or None if the lease is lost. Idempotent."""
    lock_team(submission.team_id)  # the commit checks the team's row, which could deadlock with a rename
    attempt = _filter_active_attempt(submission)
    if not renew_lease(submission):
        attempt.update(outcome=Attempt.Outcome.DROPPED)
        return None
    attempt.update(outcome=Attempt.Outcome.DONE, duration_seconds=duration_seconds)
    submission = Submission.objects.select_related("team", "board").get(pk=submission.pk)
    results.record_outcome(submission, outcome)
    _enqueue_slow_result_notification(submission)
    return submission


@transaction.atomic
def release_lease_after_error(submission: Submission, error: str, *, is_outage: bool) -> None:
    """Record `error` and let the lease expire. With `is_outage`, the attempt is not counted."""
    # The delay lets a transient fault end before the next attempt.
    retry_delay = get_lease_duration() / 3
    _filter_leased_submission(submission).update(
        lease_expires_at=Now() + retry_delay, attempts=F("attempts") - int(is_outage)
    )
    outcome = Attempt.Outcome.OUTAGE if is_outage else Attempt.Outcome.ERROR
    _filter_active_attempt(submission).update(outcome=outcome, error=error)


def requeue_expired_leases() -> int:
    """Requeue submissions with expired leases, or fail them after MAX_ATTEMPTS. Return the count requeued."""
    expired_submissions = Submission.objects.filter(status=Status.RUNNING, lease_expires_at__lt=Now())
    requeued_count = 0
    for pk in expired_submissions.values_list("pk", flat=True):
        with transaction.atomic():
            if (
                submission := expired_submissions.select_for_update(no_key=True).filter(pk=pk).first()
            ) is None:
                continue
            _filter_active_attempt(submission).update(outcome=Attempt.Outcome.LOST)
            if submission.attempts < MAX_ATTEMPTS:
                requeued_count += _filter_leased_submission(submission).update(
                    status=Status.QUEUED, lease=None, lease_expires_at=None
                )
                logger.warning(
                    "queued again", extra={"submission": str(submission.uid), "tries": submission.attempts}
                )
            else:
                results.record_failure(submission)
                PendingNotification.objects.create(
                    submission=submission, kind=PendingNotification.Kind.FAILURE
                )
                _enqueue_slow_result_notification(submission)
                logger.error(
                    "failed", extra={"submission": str(submission.uid), "tries": submission.attempts}
                )
    return requeued_count


def _enqueue_slow_result_notification(submission: Submission) -> None:
    is_slow = timezone.now() - submission.queued_at > timedelta(
        seconds=settings.SLOW_RESULT_THRESHOLD_SECONDS
    )
    if is_slow and submission.priority == Priority.UPLOAD and not submission.is_pending:
        PendingNotification.objects.create(submission=submission, kind=PendingNotification.Kind.SLOW_RESULT)
