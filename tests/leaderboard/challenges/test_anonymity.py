"""A team's public entries in a challenge are all named or all anonymous."""

from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.base import ContentFile

from leaderboard.boards.selectors import get_board
from leaderboard.challenges.models import Challenge
from leaderboard.core.exceptions import ConflictError
from leaderboard.submissions import actions
from leaderboard.submissions.uploads import create_submission

OPENS_AT = datetime(2030, 6, 1, tzinfo=UTC)
WEEK = timedelta(days=7)
CONFLICT_MESSAGE = "all named or all anonymous"


@pytest.fixture
def user(site, create_user):
    return create_user("Ada")


@pytest.fixture
def other_board(site):
    return get_board("anticipation-t20", "sample")


@pytest.fixture
def challenge(board, other_board, time_machine):
    time_machine.move_to(OPENS_AT + timedelta(days=1))
    challenge = Challenge.objects.create(name="Cup", slug="cup", opens_at=OPENS_AT, closes_at=OPENS_AT + WEEK)
    challenge.boards.add(board, other_board)
    return challenge


@pytest.mark.parametrize("anonymous", [False, True])
def test_upload_under_a_second_identity_stays_private(
    anonymous, challenge, board, other_board, user, upload_submission, client, get_api_client
):
    upload_submission(user, board, 0.8, anonymous=not anonymous)
    submission = upload_submission(user, other_board, 0.9, anonymous=anonymous)
    assert str(submission.uid) not in client.get(f"/api/v1/boards/{other_board}/leaderboard/").text
    document = get_api_client(user).get(f"/api/v1/submissions/{submission.uid}/").json()
    assert (document["status"], document["public"]) == ("scored", False)
    assert any("stays private" in warning and CONFLICT_MESSAGE in warning for warning in document["warnings"])


def test_retry_of_an_upload_that_stayed_private_returns_it(challenge, board, user, upload_submission):
    upload_submission(user, board, 0.8)
    metadata = {"method": "Blind", "public": True, "anonymous": True}
    first, second = (create_submission(user, board, ContentFile(b"{}"), metadata, "key") for _ in range(2))
    assert first == second


def test_hidden_board_outside_a_challenge_has_one_identity(hidden_board, user, upload_submission):
    upload_submission(user, hidden_board, 0.8)
    assert not upload_submission(user, hidden_board, 0.9, anonymous=True).public


@pytest.mark.parametrize("elapsed_time", [timedelta(0), WEEK], ids=["open", "closed"])
def test_edit_to_a_second_identity_is_refused_until_the_others_are_private(
    elapsed_time, challenge, board, other_board, user, upload_submission, time_machine, client
):
    first, second = (upload_submission(user, each, 0.9, anonymous=True) for each in (board, other_board))
    time_machine.shift(elapsed_time)
    with pytest.raises(ConflictError, match=CONFLICT_MESSAGE):
        actions.edit_submission(user, first, {"anonymous": False})
    assert "Ada" not in client.get(f"/api/v1/boards/{board}/leaderboard/").text

    actions.edit_submission(user, second, {"public": False})
    actions.edit_submission(user, first, {"anonymous": False})
    with pytest.raises(ConflictError, match=CONFLICT_MESSAGE):
        actions.edit_submission(user, second, {"public": True})
    actions.edit_submission(user, second, {"public": True, "anonymous": False})
    assert client.get("/api/v1/challenges/cup/").json()["overall"] == [
        {"rank": 1, "team": "Ada", "mean_rank": 1, "boards_entered": 2}
    ]


def test_entries_outside_the_challenge_are_unrestricted(
    challenge, board, user, create_user, upload_submission, time_machine, client
):
    time_machine.move_to(OPENS_AT - WEEK)
    upload_submission(user, board, 0.9, anonymous=True)
    time_machine.move_to(OPENS_AT)
    upload_submission(user, board, 0.8)
    upload_submission(user, board, 0.7, anonymous=True, public=False)
    upload_submission(user, get_board("anticipation-t20", "sample"), 0.7)
    upload_submission(create_user("Bo"), board, 0.85, anonymous=True)
    time_machine.shift(2 * WEEK)
    upload_submission(user, board, 1, anonymous=True)
    rows = client.get(f"/api/v1/boards/{board}/leaderboard/").json()["results"]
    assert [(row["rank"], row["team"]) for row in rows[:3]] == [
        (1, "Anonymous"),
        (2, "Anonymous"),
        (3, "Ada"),
    ]


def test_hidden_board_entries_count_whenever_they_were_uploaded(
    challenge, hidden_board, board, user, upload_submission, time_machine
):
    challenge.boards.add(hidden_board)
    time_machine.move_to(OPENS_AT - WEEK)
    upload_submission(user, hidden_board, 0.9, anonymous=True)
    time_machine.move_to(OPENS_AT)
    assert not upload_submission(user, board, 0.8).public
