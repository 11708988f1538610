from datetime import timedelta

import pytest
from django.utils import timezone

from leaderboard.accounts import bans, invitations, ownership, teams
from leaderboard.accounts.models import Membership, OwnershipTransfer, Team
from leaderboard.core.exceptions import ConflictError, NotFoundError, PermissionDeniedError
from tests.leaderboard.forms.html_forms import open_form


def get_membership(user):
    return Membership.objects.get(user=user, left_at=None)


def get_owner_flags(team):
    return {membership.user: membership.is_owner for membership in teams.get_active_memberships(team)}


def transfer_team(previous_owner, new_owner):
    teams.transfer_ownership(previous_owner, get_membership(new_owner).pk)
    return OwnershipTransfer.objects.order_by("pk").last()


def test_removed_owner_undoes_a_transfer_made_with_a_token(
    owner, team_member, create_account, join_team, create_token_client, create_session_client, mailoutbox
):
    team, token_client = get_membership(owner).team, create_token_client(owner)
    new_owner = join_team(owner, create_account("new"))
    mailoutbox.clear()
    token_client.post(f"/api/v1/team/members/{get_membership(new_owner).pk}/hand-over/")
    assert [message.to for message in mailoutbox] == [[owner.email], [team_member.email], [new_owner.email]]
    assert "undo it" in mailoutbox[0].body
    assert "http://testserver/account/team/" in mailoutbox[0].body
    teams.remove_member(new_owner, get_membership(owner).pk)
    teams.rename_team(new_owner, "Renamed")
    join_team(new_owner, create_account("later"))
    invitations.invite_member(new_owner, "pending@example.org", "http://testserver")

    url = f"/account/team/hand-overs/{OwnershipTransfer.objects.get().pk}/undo/"
    assert create_session_client(team_member).post(url).status_code == 404
    assert token_client.post(url).url.startswith("/accounts/login/")
    client = create_session_client(owner)
    assert url in client.get("/account/team/").text
    assert "API tokens are revoked" in client.get(url).text
    assert "You own the team again" in client.post(url, {"remove_new_members": "on"}, follow=True).text

    assert get_owner_flags(team) == {owner: True, team_member: False}
    assert Team.objects.get(pk=team.pk).name == "Graph Lab"
    assert not team.invitations.exists()
    assert token_client.get("/api/v1/me/").status_code == 401
    assert "undone" in mailoutbox[-1].subject
    assert url not in client.get("/account/team/").text


def test_undo_reopens_a_closed_team(owner, team_member):
    transfer = transfer_team(owner, team_member)
    teams.remove_member(team_member, get_membership(owner).pk)
    teams.leave_team(team_member)
    team = ownership.undo_transfer(owner, transfer.pk)
    assert (team.name, get_owner_flags(team)) == ("Graph Lab", {owner: True})


@pytest.mark.parametrize("action", ["undo", "hand back"])
def test_intermediate_owner_cannot_regain_the_team(owner, team_member, create_account, join_team, action):
    third_user = join_team(owner, create_account("third"))
    first_transfer, second_transfer = (
        transfer_team(owner, team_member),
        transfer_team(team_member, third_user),
    )
    if action == "undo":
        ownership.undo_transfer(owner, first_transfer.pk, remove_new_members=False)
    else:
        transfer_team(third_user, owner)
    with pytest.raises(NotFoundError):
        ownership.undo_transfer(team_member, second_transfer.pk)
    assert not ownership.get_undoable_transfers(third_user).exists()
    assert get_owner_flags(first_transfer.team) == {owner: True, team_member: False, third_user: False}


@pytest.mark.parametrize(
    ("cause", "expected_error"),
    [
        ("expired", NotFoundError),
        ("overruled", NotFoundError),
        ("other team", ConflictError),
        ("banned", PermissionDeniedError),
    ],
)
def test_rejected_undo_changes_nothing(owner, team_member, cause, expected_error):
    transfer = transfer_team(owner, team_member)
    teams.leave_team(owner)
    {
        "expired": lambda: OwnershipTransfer.objects.update(created_at=timezone.now() - timedelta(days=15)),
        "overruled": lambda: teams.set_owner(get_membership(team_member)),
        "other team": lambda: teams.create_team(owner, "Other"),
        "banned": lambda: bans.ban_team(None, transfer.team, "Duplicate accounts"),
    }[cause]()
    with pytest.raises(expected_error):
        ownership.undo_transfer(owner, transfer.pk)
    assert get_owner_flags(transfer.team) == {team_member: True}


def test_double_submitted_undo_acts_once(owner, team_member, mailoutbox):
    transfer = transfer_team(owner, team_member)
    form = open_form(owner, f"/account/team/hand-overs/{transfer.pk}/undo/", "Undo the hand-over")
    mailoutbox.clear()
    assert [form.submit().url for _ in range(2)] == ["/account/team/"] * 2
    assert [message.to for message in mailoutbox] == [[owner.email], [team_member.email]]
    assert f"No longer on the team: {team_member.email}." in mailoutbox[1].body
    assert get_owner_flags(transfer.team) == {owner: True}
