import pytest

from leaderboard.accounts import bans, invitations, teams
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError

SITE_URL = "http://testserver"


def test_ban_applies_to_members_at_the_time_of_the_ban(
    owner, team_member, create_account, join_team, staff_user
):
    team, former_member = teams.get_user_team(owner), join_team(owner, create_account("former_member"))
    invitee, other_owner = create_account("invitee"), create_account("other_owner")
    teams.leave_team(former_member)
    teams.create_team(other_owner, "Other")
    pending_invitation = invitations.invite_member(owner, invitee.email, SITE_URL)
    bans.ban_team(staff_user, team, "Several accounts")
    teams.leave_team(team_member)

    for call in (
        lambda: teams.rename_team(owner, "New team"),
        lambda: invitations.invite_member(owner, "new@example.org", SITE_URL),
        lambda: invitations.accept_invitation(invitee, pending_invitation.pk),
        lambda: teams.create_team(team_member, "New team"),
        lambda: join_team(other_owner, team_member),
    ):
        with pytest.raises(PermissionDeniedError, match="banned"):
            call()
    teams.create_team(former_member, "Left before")
    team_member.memberships.update(is_exempt_from_ban=True)
    teams.create_team(team_member, "Exempt")

    teams.leave_team(owner)
    with pytest.raises(ConflictError, match="already called"):
        teams.create_team(invitee, "Graph Lab")
    bans.unban_team(staff_user, team)
    assert teams.create_team(owner, "New team")
