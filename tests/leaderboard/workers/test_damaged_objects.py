"""A stored object whose download is always truncated, while the storage serves other objects."""

from contextlib import nullcontext
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from leaderboard.boards.models import Board
from leaderboard.core.disk_storage import DiskStorage
from leaderboard.core.exceptions import ConflictError
from leaderboard.core.outages import StorageUnavailableError
from leaderboard.submissions import moderation, quota, rescoring
from leaderboard.submissions.models import Submission
from leaderboard.workers import leases, notifications, scorer


@pytest.fixture
def truncated_names(monkeypatch):
    """The files whose download fails as `BucketStorage` reports a truncated response."""
    names, open_file = set(), DiskStorage._open

    def open_unless_truncated(storage, name, mode="rb"):
        if name in names:
            raise StorageUnavailableError("Max Retries Exceeded")
        return open_file(storage, name, mode)

    monkeypatch.setattr(DiskStorage, "_open", open_unless_truncated)
    return names


@pytest.fixture
def run_attempts(monkeypatch):
    """`run_attempts(submission)` runs the worker and the sweeper MAX_ATTEMPTS times. Returns the status."""
    monkeypatch.setattr(scorer, "close_old_connections", lambda: None)
    monkeypatch.setattr(scorer, "exit_on_timeout", lambda *args, **kwargs: nullcontext())
    monkeypatch.setattr(scorer, "time", Mock(wraps=scorer.time, sleep=Mock()))

    def drain_and_requeue(submission):
        for _ in range(leases.MAX_ATTEMPTS):
            scorer.Scorer("a", is_stopping=lambda: False).drain_queue()
            Submission.objects.exclude(lease=None).update(lease_expires_at=timezone.now() - timedelta(days=1))
            leases.requeue_expired_leases()
        submission.refresh_from_db()
        return submission.status

    return drain_and_requeue


def test_upload_fails_without_using_quota_and_can_be_rescored(
    hidden_board, create_user, upload_submission, organiser, truncated_names, run_attempts, mailoutbox
):
    user, hidden_board.total_limit = create_user("Ada"), 5
    hidden_board.save()
    submission = upload_submission(user, hidden_board, 0.5, score=False)
    truncated_names.add(submission.file.name)
    assert run_attempts(submission) == "failed"
    assert quota.get_quota(submission.team, hidden_board).total_remaining == 5
    notifications.send_due_notifications()
    [message] = [message for message in mailoutbox if organiser.email in message.to]
    assert "Max Retries Exceeded" in message.body

    truncated_names.clear()
    rescoring.rescore_submission(organiser, submission)
    assert run_attempts(submission) == "scored"


def test_failed_rescore_is_named_by_the_reveal(
    hidden_board, create_user, upload_submission, organiser, truncated_names, run_attempts
):
    submission = upload_submission(create_user("Ada"), hidden_board, 0.5)
    truncated_names.add(submission.file.name)
    rescoring.rescore_submission(organiser, submission)
    assert run_attempts(submission) == "failed"
    Board.objects.update(closes_at=timezone.now() - timedelta(seconds=1))
    hidden_board.refresh_from_db()
    with pytest.raises(ConflictError) as caught:
        moderation.reveal_final_scores(organiser, hidden_board)
    assert str(submission) in str(caught.value)
