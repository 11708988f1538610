"""Changing teams or recreating an account does not reset a submission quota."""

import pytest

from leaderboard.accounts import deletion, teams
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import PermissionDeniedError, RateLimitError
from leaderboard.submissions.quota import get_quota


@pytest.fixture
def limited_board(board, owner, team_member, upload_submission):
    """A board with a limit of three submissions, of which the owner's team has used two."""
    Board.objects.update(daily_limit=3, total_limit=3)
    board.refresh_from_db()
    upload_submission(owner, board, 0.5)
    upload_submission(owner, board, 0.6)
    return board


def get_remaining_count(user, board):
    return get_quota(teams.get_user_team(user), board).remaining_count


def test_new_team_inherits_the_used_quota_of_its_creator(
    limited_board, owner, team_member, upload_submission
):
    teams.leave_team(team_member)
    teams.create_team(team_member, "Second")
    assert get_remaining_count(team_member, limited_board) == 1
    upload_submission(team_member, limited_board, 0.7)
    teams.leave_team(team_member)
    teams.create_team(team_member, "Third")
    with pytest.raises(RateLimitError):
        upload_submission(team_member, limited_board, 0.8)
    assert get_remaining_count(owner, limited_board) == 1


def test_merged_teams_count_each_submission_once(
    limited_board, owner, team_member, create_account, join_team
):
    other_owner = create_account("other_owner")
    teams.create_team(other_owner, "Other")
    assert get_remaining_count(other_owner, limited_board) == 3
    for user in (team_member, owner):
        teams.leave_team(user)
        join_team(other_owner, user)
        assert get_remaining_count(other_owner, limited_board) == 1


def test_submissions_outside_the_membership_period_are_not_inherited(
    limited_board, owner, create_account, join_team, upload_submission
):
    invitee = join_team(owner, create_account("invitee"))
    teams.leave_team(invitee)
    upload_submission(owner, limited_board, 0.7)
    teams.create_team(invitee, "New team")
    assert get_remaining_count(invitee, limited_board) == 3


def test_recreating_an_account_does_not_reset_the_quota(limited_board, team_member, create_account):
    for name in ("Second", "Third"):
        deletion.delete_account(team_member)
        team_member = create_account("member")
        teams.create_team(team_member, name)
        assert get_remaining_count(team_member, limited_board) == 1


def test_submission_with_a_stale_membership_is_rejected(board, owner, team_member, upload_submission):
    # `team_member.membership` stays cached, as in a request that started before the removal.
    teams.remove_member(owner, team_member.membership.pk)
    with pytest.raises(PermissionDeniedError):
        upload_submission(team_member, board, 0.5)


def test_team_keeps_the_submissions_of_a_deleted_account(
    limited_board, owner, team_member, create_token_client
):
    deletion.delete_account(owner)
    assert create_token_client(team_member).get("/api/v1/submissions/").json()["count"] == 2
    assert get_remaining_count(team_member, limited_board) == 1
