"""Emails failures and review requests to the organisers, and slow results to members who opted in."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now

from leaderboard.accounts import mail, users
from leaderboard.accounts.models import User
from leaderboard.submissions.models import ReviewRequest, Submission
from leaderboard.submissions.review import filter_awaiting_review
from leaderboard.workers.leases import MAX_ATTEMPTS
from leaderboard.workers.models import Attempt, PendingNotification

RETRY_DELAY = timedelta(minutes=5)
MAX_NOTIFICATION_AGE = timedelta(days=3)
MAX_LISTED_FAILURES = 20
MAX_REVIEW_REQUESTS_PER_EMAIL = 100

logger = logging.getLogger(__name__)


def send_due_notifications() -> None:
    """Send the notifications that are due. A failed one is retried after RETRY_DELAY."""
    due_notifications = PendingNotification.objects.filter(due_at__lte=Now())
    failures: list[PendingNotification] = []
    slow_results: list[PendingNotification] = []
    batch = due_notifications.select_related("submission__board", "submission__team").order_by("pk")[:500]
    for notification in batch:
        # Advancing `due_at` claims the row, and schedules the retry if sending fails.
        if due_notifications.filter(pk=notification.pk).update(due_at=Now() + RETRY_DELAY):
            (failures if notification.kind == PendingNotification.Kind.FAILURE else slow_results).append(
                notification
            )
    if failures:
        _delete_sent_or_expired_notifications(
            failures, _notify_organisers([notification.submission for notification in failures])
        )
    for notification in slow_results:
        _delete_sent_or_expired_notifications([notification], _notify_team(notification.submission))
    _send_review_requests()


def _send_review_requests() -> None:
    """Send the organisers one email that lists the due requests whose submissions still await review."""
    due_requests = ReviewRequest.objects.filter(due_at__lte=Now())
    claimed_ids = [
        pk
        for pk in due_requests.values_list("pk", flat=True)[:MAX_REVIEW_REQUESTS_PER_EMAIL]
        if due_requests.filter(pk=pk).update(due_at=Now() + RETRY_DELAY)
    ]
    if not claimed_ids:
        return
    submissions = list(
        filter_awaiting_review(Submission.objects.filter(pk__in=claimed_ids)).select_related("board", "team")
    )
    # Without an organiser, the requests are retried until there is one.
    recipients = [user.email for user in users.get_active_organisers()]
    if not submissions or (
        recipients
        and mail.send_templated_email(
            "review_request", recipients, submissions=submissions, site_url=settings.SITE_URL
        )
    ):
        ReviewRequest.objects.filter(pk__in=claimed_ids).update(due_at=None)


def _delete_sent_or_expired_notifications(notifications: list[PendingNotification], is_sent: bool) -> None:
    queryset = PendingNotification.objects.filter(pk__in=[notification.pk for notification in notifications])
    (queryset if is_sent else queryset.filter(created_at__lt=Now() - MAX_NOTIFICATION_AGE)).delete()


def _notify_organisers(submissions: list[Submission]) -> bool:
    """Send one email for all `submissions`, because a broken worker fails many at once."""
    listed_failures = [
        (submission, Attempt.objects.filter(submission=submission).last())
        for submission in submissions[:MAX_LISTED_FAILURES]
    ]
    recipients = [user.email for user in users.get_active_organisers()]
    context = {
        "listed_failures": listed_failures,
        "failure_count": len(submissions),
        "max_attempts": MAX_ATTEMPTS,
        "site_url": settings.SITE_URL,
    }
    return not recipients or mail.send_templated_email("failed", recipients, **context)


def _notify_team(submission: Submission) -> bool:
    """The email contains no score, so it cannot disclose more than the submission's page."""
    recipients = User.objects.filter(
        memberships__team=submission.team, memberships__left_at=None, mail_slow_results=True, is_active=True
    ).values_list("email", flat=True)
    return not recipients or mail.send_templated_email(
        "slow_result", recipients, submission=submission, site_url=settings.SITE_URL
    )
