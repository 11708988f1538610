from datetime import UTC, datetime, timedelta

import pytest

from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.challenges.scheduling import apply_challenge_dates
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.importer.public_splits import import_source
from leaderboard.submissions import actions
from leaderboard.submissions.ranking import get_leaderboard
from leaderboard.workers.inline_scoring import process_queued_submissions

OPENS_AT = datetime(2030, 6, 1, tzinfo=UTC)
WEEK = timedelta(days=7)


@pytest.fixture
def challenge(board, time_machine):
    time_machine.move_to(OPENS_AT + timedelta(days=1))
    challenge = Challenge.objects.create(name="Cup", slug="cup", opens_at=OPENS_AT, closes_at=OPENS_AT + WEEK)
    challenge.boards.add(board)
    apply_challenge_dates(None, challenge)
    return challenge


def get_ranked_entries(challenge):
    return [
        (entry.team, entry.method) for entry in compute_challenge_ranking(challenge).board_rankings[0].entries
    ]


def test_ranking_freezes_at_closing_time_while_board_stays_open(
    challenge, board, create_user, upload_submission, time_machine
):
    user, other_user, third_user = create_user("Ada"), create_user("Bo"), create_user("Cy")
    private_submission = upload_submission(other_user, board, 0.95, public=False)
    withdrawn_submission = upload_submission(third_user, board, 0.9)
    upload_submission(other_user, board, 0.5)
    upload_submission(user, board, 0.7, score=False)
    time_machine.shift(WEEK)
    process_queued_submissions()
    assert get_ranked_entries(challenge) == [
        ("Cy", "Method 0.9"),
        ("Ada", "Method 0.7"),
        ("Bo", "Method 0.5"),
    ]

    upload_submission(user, board, 1)
    actions.edit_submission(other_user, private_submission, {"public": True})
    actions.withdraw_submission(third_user, withdrawn_submission)
    assert get_ranked_entries(challenge) == [
        ("Anonymous", "Private entry"),
        ("Ada", "Method 0.7"),
        ("Bo", "Method 0.5"),
    ]
    board.refresh_from_db()
    assert [row.method for row in get_leaderboard(board)[:2]] == ["Method 1", "Method 0.95"]


def test_submission_before_opening_time_is_excluded(
    challenge, board, create_user, upload_submission, time_machine
):
    time_machine.move_to(OPENS_AT - WEEK)
    upload_submission(create_user("Ada"), board, 1)
    assert get_ranked_entries(challenge) == []


def test_requires_code_excludes_or_rejects_submission_without_code_url(
    challenge, board, hidden_board, create_user, upload_submission
):
    challenge.requires_code = True
    challenge.save()
    challenge.boards.add(hidden_board)
    user = create_user("Ada")
    submission = upload_submission(user, board, 0.9)
    assert get_ranked_entries(challenge) == []
    actions.edit_submission(user, submission, {"code_url": "https://example.org/code"})
    assert get_ranked_entries(challenge) == [("Ada", "Method 0.9")]
    with pytest.raises(ServiceError, match="Cup requires a link"):
        upload_submission(user, hidden_board, 0.9)


def test_overall_ranking_uses_mean_rank_with_missing_board_as_last(
    challenge, board, create_user, upload_submission
):
    challenge.boards.add(other_board := get_board("anticipation-t20", "sample"))
    user, other_user, third_user = create_user("Ada"), create_user("Bo"), create_user("Cy")
    upload_submission(third_user, board, 0.9)
    upload_submission(user, board, 0.8)
    upload_submission(other_user, board, 0.7)
    upload_submission(user, other_board, 0.9)
    upload_submission(other_user, other_board, 0.8)
    overall_rows = [
        (row.rank, row.team, row.mean_rank, row.entered_board_count)
        for row in compute_challenge_ranking(challenge).overall_rows
    ]
    assert overall_rows == [(1, "Ada", 1.5, 2), (2, "Cy", 2, 1), (3, "Bo", 2.5, 2)]


def test_announcement_is_visible_from_posted_at(challenge, client, time_machine):
    challenge.announcements.create(title="Winners", text="Soon.", posted_at=OPENS_AT + WEEK)
    assert client.get("/api/v1/challenges/cup/").json()["announcements"] == []
    time_machine.shift(WEEK)
    assert client.get("/api/v1/challenges/cup/").json()["announcements"][0]["title"] == "Winners"


def test_import_after_closing_time_preserves_ranking(
    challenge, board, create_user, upload_submission, time_machine, tmp_path
):
    upload_submission(create_user("Ada"), board, 0.9)
    time_machine.shift(WEEK)
    write_synthetic_dataset(tmp_path, 2)
    import_source(tmp_path, invalidate_entries=True)
    assert get_ranked_entries(challenge) == [("Ada", "Method 0.9")]


def test_hidden_board_cannot_close_after_its_challenge(challenge, hidden_board):
    challenge.boards.set([hidden_board])
    apply_challenge_dates(None, challenge)
    for closes_at in (None, OPENS_AT + 2 * WEEK):
        with pytest.raises(ConflictError, match="Change the challenge's"):
            configure_board(None, hidden_board, {"closes_at": closes_at})


def test_submission_that_predates_requires_code_can_be_unpublished(
    challenge, hidden_board, create_user, upload_submission
):
    user = create_user("Ada")
    unlinked_submission, linked_submission = (
        upload_submission(user, hidden_board, 0.9),
        upload_submission(user, hidden_board, 0.5, code_url="https://example.org"),
    )
    challenge.requires_code = True
    challenge.save()
    challenge.boards.add(hidden_board)
    actions.edit_submission(user, unlinked_submission, {"public": False})
    assert not unlinked_submission.leaderboard_rows.exists()
    with pytest.raises(ServiceError, match="requires a link"):
        actions.edit_submission(user, linked_submission, {"code_url": ""})


def test_ranking_of_unchanged_board_is_cached(
    challenge, board, create_user, upload_submission, django_assert_num_queries
):
    upload_submission(create_user("Ada"), board, 0.9)
    expected_entries = get_ranked_entries(challenge)
    with django_assert_num_queries(1):  # It reads the boards' revisions.
        assert get_ranked_entries(challenge) == expected_entries
