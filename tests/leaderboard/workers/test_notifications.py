"""Emails about failures and slow results."""

from datetime import timedelta
from unittest.mock import Mock

from django.core.mail import EmailMessage
from django.utils import timezone

from leaderboard.submissions.models import Submission
from leaderboard.workers import leases, notifications
from leaderboard.workers.inline_scoring import process_queued_submissions
from leaderboard.workers.models import PendingNotification

MONTH_AGO = timezone.now() - timedelta(days=30)


def test_failures_are_sent_in_one_email_after_mail_outage(
    board, create_user, upload_submission, organiser, mailoutbox, monkeypatch
):
    submissions = [
        upload_submission(create_user(name), board, 0.5, score=False) for name in ("Ada", "Bob & Co")
    ]
    while claimed := leases.claim_submission("a"):
        leases.release_lease_after_error(claimed, "ZeroDivisionError: our bug", is_outage=False)
        Submission.objects.filter(pk=claimed.pk).update(lease_expires_at=MONTH_AGO)
        leases.requeue_expired_leases()
    mailoutbox.clear()
    with monkeypatch.context() as patch:
        patch.setattr(EmailMessage, "send", Mock(side_effect=ConnectionRefusedError))
        notifications.send_due_notifications()
    notifications.send_due_notifications()
    assert not mailoutbox, "the retry waits for RETRY_DELAY"

    PendingNotification.objects.update(due_at=MONTH_AGO)
    notifications.send_due_notifications()
    (message,) = mailoutbox
    assert message.to == [organiser.email]
    assert "2 submissions failed" in message.subject
    for expected_text in ("Bob & Co", "our bug", *(str(submission.uid) for submission in submissions)):
        assert expected_text in message.body
    assert not PendingNotification.objects.exists()


def test_slow_result_is_sent_only_to_opted_in_members(board, create_user, upload_submission, mailoutbox):
    user, other_user = create_user("Ada"), create_user("Bob")
    create_user(teammate=user)
    former_member = create_user(teammate=user)
    former_member.memberships.update(left_at=timezone.now())
    for member in (user, other_user, former_member):
        member.mail_slow_results = True
        member.save()
    upload_submission(other_user, board, 0.5)
    slow_submission = upload_submission(user, board, 0.5, score=False)
    Submission.objects.filter(pk=slow_submission.pk).update(queued_at=MONTH_AGO)
    process_queued_submissions()
    mailoutbox.clear()

    notifications.send_due_notifications()
    (message,) = mailoutbox
    assert message.to == [user.email]
    assert slow_submission.get_absolute_url() in message.body
