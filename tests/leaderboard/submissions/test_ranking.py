import itertools

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from leaderboard.accounts import bans
from leaderboard.accounts.teams import get_user_team
from leaderboard.boards.selectors import get_unarchived_boards
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions import moderation, results
from leaderboard.submissions.models import Status
from leaderboard.submissions.ranking import LeaderboardQuery, get_best_score_history, get_leaderboard


@pytest.fixture
def board(board):
    """The sample board with its reference submissions hidden."""
    for submission in board.submissions.all():
        moderation.hide_submission(None, submission, "Excluded from this test.")
    return board


def get_rows(board, **query):
    board.refresh_from_db()
    return [
        (row.rank, row.team, row.method)
        for row in get_leaderboard(board, LeaderboardQuery.parse_query_parameters(query))[:50]
    ]


def test_every_imported_board_has_ranked_baselines(site):
    for board in get_unarchived_boards():
        entries = list(get_leaderboard(board))
        assert entries
        assert [(entry.rank, entry.reference) for entry in entries] == [
            (index + 1, True) for index in range(len(entries))
        ]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_best_score_is_ranked_regardless_of_completion_order(board, create_user, upload_submission, order):
    user = create_user("Ada")
    submissions = [upload_submission(user, board, accuracy, score=False) for accuracy in (0.5, 0.7, 0.6)]
    for index in order:
        outcome = results.score_submission(submissions[index])
        with transaction.atomic():
            results.record_outcome(submissions[index], outcome)
    assert get_rows(board) == [(1, "Ada", "Method 0.7")]


def test_unscored_submission_is_not_ranked(board, create_user, upload_submission):
    user = create_user("Ada")
    failed_submission = upload_submission(user, board, 0.9, score=False)
    results.record_failure(failed_submission)
    upload_submission(user, board, 0.2)
    queued_submission = upload_submission(user, board, 0.8, score=False)
    assert (failed_submission.status, queued_submission.status) == (Status.FAILED, Status.QUEUED)
    assert get_rows(board, entries="all") == [(1, "Ada", "Method 0.2")]


def test_earlier_submission_wins_tie(board, create_user, upload_submission):
    user, other_user = create_user("Ada"), create_user("Bo")
    upload_submission(other_user, board, 0.5, method="First")
    upload_submission(user, board, 0.5, method="Second")
    upload_submission(other_user, board, 0.5)
    assert get_rows(board) == [(1, "Bo", "First"), (2, "Ada", "Second")]


def test_filters_search_and_sort_order(board, create_user, upload_submission):
    user, other_user = create_user("Ada"), create_user("Bo")
    upload_submission(user, board, 0.9, method="Video", representation="video", training_data="extra")
    upload_submission(other_user, board, 0.7, method="50%_&", representation="easg", training_data="extra")
    upload_submission(user, board, 0.5, method="Graphs", representation="easg", training_data="train")
    video_row, percent_row, graphs_row = (1, "Ada", "Video"), (2, "Bo", "50%_&"), (None, "Ada", "Graphs")

    assert get_rows(board) == [video_row, percent_row]
    assert get_rows(board, entries="all") == [video_row, percent_row, graphs_row]
    assert get_rows(board, representation="easg") == [percent_row, graphs_row]
    assert get_rows(board, training_data="train") == [graphs_row]
    assert get_rows(board, representation="easg", training_data="extra") == [percent_row]
    assert get_rows(board, q="%_") == get_rows(board, q="bO") == [percent_row]
    for sort_key in ("action_top5", "verb_top1"):
        assert get_rows(board, sort=sort_key, order="asc") == [percent_row, video_row]
        assert get_rows(board, sort=sort_key, entries="all") == [video_row, percent_row, graphs_row]
    with pytest.raises(ServiceError, match="Choose from: "):
        get_rows(board, sort="team__secret")


@pytest.mark.parametrize("max_subquery_sort_rows", [0, 100])
def test_slices_match_full_list(board, create_user, upload_submission, monkeypatch, max_subquery_sort_rows):
    """A slice near the end is queried in reverse order, which must preserve the order of ties."""
    monkeypatch.setattr("leaderboard.submissions.ranking.MAX_SUBQUERY_SORT_ROWS", max_subquery_sort_rows)
    user = create_user("Ada")
    for index, accuracy in enumerate((0.5, 0.7, 0.5, 0.2, 0.7)):
        upload_submission(user, board, accuracy, method=f"Entry {index}")
    board.refresh_from_db()
    for sort_key, order, search_text in itertools.product(("", "verb_top1"), ("desc", "asc"), ("", "entry")):
        leaderboard = get_leaderboard(
            board, LeaderboardQuery(sort_key=sort_key, order=order, search_text=search_text, all_entries=True)
        )
        all_methods = [row.method for row in leaderboard]
        assert all_methods == [f"Entry {index}" for index in (1, 4, 0, 2, 3)][:: -1 if order == "asc" else 1]
        for start in range(7):
            assert [row.method for row in leaderboard[start : start + 2]] == all_methods[start : start + 2]


def test_statistical_ties_with_leader_are_flagged(board, create_user, upload_submission):
    for name, accuracy in (("Ada", 0.9), ("Bo", 0.895), ("Cy", 0.1)):
        upload_submission(create_user(name), board, accuracy)
    assert [row.tied_with_leader for row in get_leaderboard(board)[:3]] == [False, True, False]


def test_best_score_history_contains_only_improvements(board, create_user, upload_submission):
    user = create_user("Ada")
    for accuracy in (0.3, 0.2, 0.6, 0.6, 0.8):
        upload_submission(user, board, accuracy)
    assert [point.method for point in get_best_score_history(board)] == [
        "Method 0.3",
        "Method 0.6",
        "Method 0.8",
    ]


def test_hide_and_ban_remove_rows_until_reverted(board, create_user, upload_submission):
    user = create_user("Ada")
    upload_submission(user, board, 0.5)
    best_submission = upload_submission(user, board, 0.9)
    moderation.hide_submission(None, best_submission, "Trained on val.")
    assert get_rows(board) == [(1, "Ada", "Method 0.5")]
    bans.ban_team(None, get_user_team(user), "Again.")
    assert get_rows(board) == []
    with pytest.raises(ServiceError, match="banned: Again"):
        upload_submission(user, board, 0.9)
    bans.unban_team(None, get_user_team(user))
    moderation.unhide_submission(None, best_submission)
    assert get_rows(board) == [(1, "Ada", "Method 0.9")]


def test_query_count_is_independent_of_row_count(board, create_user, upload_submission):
    def count_queries():
        board.lock_and_bump_revision()
        with CaptureQueriesContext(connection) as captured_queries:
            get_rows(board, sort="noun_top1", entries="all")
        return len(captured_queries)

    upload_submission(create_user("Team"), board, 0.5)
    expected_query_count = count_queries()
    for index in range(6):
        upload_submission(create_user(f"Team {index}"), board, index / 10)
    assert count_queries() == expected_query_count
