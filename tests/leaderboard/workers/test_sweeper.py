from unittest.mock import Mock

from django.utils import timezone

from leaderboard.accounts.models import DeferredEmail
from leaderboard.workers import sweeper


def test_sweeper_sends_deferred_emails(db, monkeypatch, mailoutbox):
    DeferredEmail.objects.create(recipient="ada@example.org", subject="A", body="B", due_at=timezone.now())
    # Each job runs once in this thread, inside the test's transaction.
    monkeypatch.setattr(sweeper, "run_periodically", lambda job, interval_seconds: job())
    threading = Mock(Thread=lambda target, args, daemon: Mock(start=lambda: target(*args)))
    monkeypatch.setattr(sweeper, "threading", threading)
    monkeypatch.setattr(sweeper, "signal", Mock())
    monkeypatch.setattr(sweeper.cleanup, "run_cleanup", Mock())
    sweeper.run_sweeper()
    assert [message.to for message in mailoutbox] == [["ada@example.org"]]
