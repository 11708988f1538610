"""The system status, as the status page shows it."""

from datetime import timedelta

from django.utils import timezone

from leaderboard.submissions.models import Submission
from leaderboard.workers.models import Process


def test_status_page_shows_most_severe_problem_and_no_names(board, create_user, upload_submission, client):
    Process.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    submission = upload_submission(create_user("Ada"), board, 0.5, score=False)
    assert "No worker is running" in client.get("/status/").text
    Process.objects.record_heartbeat("inner-host", "worker")
    assert "The sweeper is not running" in client.get("/status/").text
    Process.objects.record_heartbeat("other-host", "sweeper")
    assert "The broker is not answering" in client.get("/status/").text
    Submission.objects.filter(pk=submission.pk).update(queued_at=timezone.now() - timedelta(hours=1))
    page = client.get("/status/").text
    assert "Scoring is behind" in page
    assert "Ada" not in page
    assert "inner-host" not in page
