"""Claims, leases and requeueing. Leases are expired by updating their rows."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connections
from django.utils import timezone

from leaderboard.accounts.teams import get_user_team
from leaderboard.submissions import actions, rescoring, results
from leaderboard.submissions.models import Priority, Submission
from leaderboard.submissions.quota import get_quota
from leaderboard.workers import leases
from leaderboard.workers.inline_scoring import process_queued_submissions
from leaderboard.workers.models import Attempt, Process
from leaderboard.workers.sweeper import Sweeper


def expire_leases():
    Submission.objects.exclude(lease=None).update(lease_expires_at=timezone.now() - timedelta(seconds=1))


def score_and_complete(claimed):
    return leases.complete_attempt(claimed, results.score_submission(claimed), 0.1)


def get_scoring_order():
    methods = []
    while claimed := leases.claim_submission("a"):
        methods.append(score_and_complete(claimed).method)
    return methods


def test_uploads_are_round_robin_by_team_and_precede_rescoring(board, create_user, upload_submission):
    user, other_user, third_user = create_user("Ada"), create_user("Bob"), create_user("Cy")
    rescoring.rescore_submission(None, upload_submission(third_user, board, 0.1, method="rescored"))
    for uploader, method in (
        (user, "a1"),
        (user, "a2"),
        (user, "a3"),
        (third_user, "c1"),
        (other_user, "b1"),
        (other_user, "b2"),
    ):
        upload_submission(uploader, board, 0.5, method=method, score=False)
    assert get_scoring_order() == ["a1", "b1", "c1", "a2", "b2", "a3", "rescored"]


def test_last_process_is_reserved_for_other_teams(board, create_user, upload_submission):
    user, other_user = create_user("Ada"), create_user("Bob")
    rescoring.rescore_submission(None, upload_submission(other_user, board, 0.1))
    backlog = [upload_submission(user, board, 0.5, score=False) for _ in range(4)]
    assert [leases.claim_submission("a") for _ in range(3)] == [*backlog[:2], None]
    assert leases.claim_submission("b") == backlog[2]
    late_submission = upload_submission(other_user, board, 0.5, score=False)
    assert leases.claim_submission("a") == late_submission


def test_first_entries_run_one_at_a_time(board, create_user, upload_submission):
    for name in ("Ada", "Bob"):
        upload_submission(create_user(name), board, 0.5, score=False, method=name)
    leases.get_queued_submissions().update(priority=Priority.FIRST_ENTRY)
    claimed = leases.claim_submission("a")
    assert leases.claim_submission("b") is None
    score_and_complete(claimed)
    assert get_scoring_order() == ["Bob"]


def test_renewed_lease_is_not_requeued(board, create_user, upload_submission):
    upload_submission(create_user("Ada"), board, 0.5, score=False)
    claimed = leases.claim_submission("a")
    assert leases.requeue_expired_leases() == 0
    expire_leases()
    assert leases.renew_lease(claimed)
    assert leases.requeue_expired_leases() == 0
    assert score_and_complete(claimed).status == "scored"


def test_worker_with_lost_lease_stores_nothing(board, create_user, upload_submission):
    submission = upload_submission(create_user("Ada"), board, 0.5, score=False)
    expired_claim = leases.claim_submission("a")
    expire_leases()
    assert leases.requeue_expired_leases() == 1
    current_claim = leases.claim_submission("b")

    assert not leases.renew_lease(expired_claim)
    assert score_and_complete(expired_claim) is None
    assert score_and_complete(current_claim).status == "scored"
    assert score_and_complete(current_claim) is None, "a retry after a lost commit acknowledgement"
    assert submission.scores.count() == 1
    assert [attempt.outcome for attempt in Attempt.objects.filter(submission=submission).order_by("pk")] == [
        "lost",
        "done",
    ]


def test_submission_cancelled_while_running_stays_cancelled(board, create_user, upload_submission):
    user = create_user("Ada")
    submission = upload_submission(user, board, 0.5, score=False)
    claimed = leases.claim_submission("a")
    actions.cancel_submission(user, submission)
    assert score_and_complete(claimed) is None
    submission.refresh_from_db()
    assert (submission.status, submission.counts_toward_quota, submission.scores.count()) == (
        "cancelled",
        False,
        0,
    )


def test_third_lost_attempt_fails_submission_and_refunds_quota(board, create_user, upload_submission):
    user = create_user("Ada")
    initial_quota = get_quota(get_user_team(user), board).remaining_count
    submission = upload_submission(user, board, 0.5, score=False)
    statuses = []
    while leases.claim_submission("a"):
        expire_leases()
        leases.requeue_expired_leases()
        submission.refresh_from_db()
        statuses.append(submission.status)
    assert statuses == ["queued", "queued", "failed"]
    assert get_quota(get_user_team(user), board).remaining_count == initial_quota

    rescoring.rescore_submission(None, submission)
    assert process_queued_submissions() == 1
    submission.refresh_from_db()
    assert submission.status == "scored"


def test_requeueing_is_delayed_after_database_outage(board, create_user, upload_submission, monkeypatch):
    submission = upload_submission(create_user("Ada"), board, 0.5, score=False)
    leases.claim_submission("a")
    expire_leases()
    sweeper = Sweeper()
    with monkeypatch.context() as patch:
        patch.setattr(Process.objects, "record_heartbeat", Mock(side_effect=OperationalError))
        with pytest.raises(OperationalError):
            sweeper.sweep_leases()
    sweeper.sweep_leases()
    assert Submission.objects.get(pk=submission.pk).status == "running"
    Sweeper().sweep_leases()
    assert Submission.objects.get(pk=submission.pk).status == "queued"


@pytest.mark.django_db(transaction=True)
def test_concurrent_workers_claim_each_submission_once(board, create_user, upload_submission, settings):
    settings.WORKER_PROCESS_COUNT = 100
    users = [create_user(name) for name in ("Ada", "Bob", "Cy")]
    submission_ids = [upload_submission(user, board, 0.5, score=False).pk for user in users * 6]

    def claim_all_submissions(worker_name):
        try:
            return [claimed.pk for claimed in iter(lambda: leases.claim_submission(worker_name), None)]
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        assert (
            sorted(pk for claimed_ids in pool.map(claim_all_submissions, "aabbcc") for pk in claimed_ids)
            == submission_ids
        )
