from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client

from leaderboard.accounts.models import User
from leaderboard.accounts.teams import create_team, get_user_team, leave_team
from leaderboard.accounts.users import set_preferences
from leaderboard.boards.rules import configure_board
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError, RateLimitError
from leaderboard.submissions import actions, results
from leaderboard.submissions.models import Status
from leaderboard.submissions.quota import get_quota
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers.inline_scoring import process_queued_submissions

NOON = datetime(2030, 6, 1, 12, tzinfo=UTC)


@pytest.fixture
def user(create_user):
    return create_user("Ada")


def test_only_pending_scored_and_withdrawn_submissions_count(board, user, upload_submission):
    actions.cancel_submission(user, upload_submission(user, board, 0.5, score=False))
    results.record_failure(upload_submission(user, board, 0.5, score=False))
    create_submission(user, board, ContentFile(b"{", "cut.json"), {"method": "Invalid"})
    assert get_quota(get_user_team(user), board).remaining_count == 99
    process_queued_submissions()
    assert get_quota(get_user_team(user), board).remaining_count == 100
    actions.withdraw_submission(user, upload_submission(user, board, 0.5))
    assert get_quota(get_user_team(user), board).remaining_count == 99


def test_daily_count_resets_and_total_count_does_not(board, user, upload_submission, time_machine):
    time_machine.move_to(NOON)
    configure_board(None, board, {"daily_limit": 1, "total_limit": 2})
    upload_submission(user, board, 0.5)
    with pytest.raises(RateLimitError, match="resets at 2030-06-02 00:00"):
        upload_submission(user, board, 0.5)
    time_machine.shift(timedelta(hours=12))
    upload_submission(user, board, 0.5)
    time_machine.shift(timedelta(days=1))
    with pytest.raises(RateLimitError, match="all its 2 uploads"):
        upload_submission(user, board, 0.5)


def test_reset_time_uses_account_time_zone(board, user, get_api_client, time_machine):
    time_machine.move_to(NOON)
    set_preferences(user, time_zone="Asia/Tokyo")
    quota = get_api_client(user).get("/api/v1/boards/anticipation-t5/sample/").json()["quota"]
    assert quota["resets_at"] == "2030-06-02T09:00:00+09:00"


def test_changing_team_does_not_reset_quota(board, user, create_user, upload_submission):
    team_member = create_user(teammate=user)
    upload_submission(user, board, 0.5)
    leave_team(team_member)
    upload_submission(user, board, 0.5)
    assert get_quota(create_team(team_member, "Fresh"), board).remaining_count == 99


def test_upload_is_rejected_if_user_left_team_during_request(board, user, create_user, upload_submission):
    team_member = create_user(teammate=user)
    assert get_user_team(team_member)
    leave_team(User.objects.get(pk=team_member.pk))
    with pytest.raises(PermissionDeniedError, match="You left the team"):
        upload_submission(team_member, board, 0.5)


def test_submission_received_before_deadline_is_ranked_after_it(board, user, upload_submission, time_machine):
    configure_board(None, board, {"opens_at": NOON, "closes_at": NOON + timedelta(days=1)})
    time_machine.move_to(NOON - timedelta(seconds=5))
    with pytest.raises(ConflictError, match="opens at 2030-06-01 12:00"):
        upload_submission(user, board, 0.5)
    time_machine.shift(timedelta(days=1))
    submission = upload_submission(user, board, 0.5, score=False)
    time_machine.shift(timedelta(minutes=1))
    with pytest.raises(ConflictError, match="closed at 2030-06-02 12:00"):
        upload_submission(user, board, 0.5)
    process_queued_submissions()
    submission.refresh_from_db()
    assert (submission.status, submission.leaderboard_rows.count()) == (Status.SCORED, 1)


@pytest.mark.django_db(transaction=True)
def test_concurrent_uploads_do_not_exceed_daily_limit(
    board, user, create_user, get_api_client, build_predictions_file
):
    configure_board(None, board, {"daily_limit": 5})
    members = [user, *(create_user(teammate=user) for _ in range(4))]
    content, barrier = build_predictions_file(board, 0.5).read(), Barrier(50)

    def build_client_and_url(index):
        member = members[index % 5]
        if index % 2:
            return Client(
                **get_api_client(member).defaults
            ), "/api/v1/boards/anticipation-t5/sample/submissions/"
        (session_client := Client()).force_login(member)
        return session_client, "/boards/anticipation-t5/sample/upload/"

    def post_submission(client_and_url):
        client, url = client_and_url
        barrier.wait()
        try:
            return client.post(url, {"file": ContentFile(content, "p.json"), "method": "Race"}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(50) as pool:
        status_codes = list(pool.map(post_submission, [build_client_and_url(index) for index in range(50)]))
    assert get_user_team(user).submissions.count() == 5
    assert status_codes.count(429) == 45
