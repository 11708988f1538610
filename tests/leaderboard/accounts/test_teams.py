from html import escape

import pytest

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import bans, deletion, invitations, licence, teams, tokens
from leaderboard.accounts.models import Invitation, Membership, User
from leaderboard.core.exceptions import ConflictError


def test_team_lifecycle_through_the_pages(
    create_account, create_session_client, mailoutbox, get_last_email_link
):
    first_user, second_user = create_account("first"), create_account("second")
    first_client, second_client = create_session_client(first_user), create_session_client(second_user)
    first_client.post("/account/team/", {"name": "Graph Lab"})
    first_client.post("/account/team/invitations/", {"email": "Second@Example.org"})
    assert mailoutbox[-1].to == [second_user.email]
    assert "Graph Lab" in second_client.get(get_last_email_link()).text
    assert not second_user.memberships.exists()

    second_client.post(f"/account/invitations/{Invitation.objects.get().pk}/accept/")
    response = first_client.post("/account/team/leave/")
    assert (response.status_code, "Hand it over" in response.text) == (409, True)
    first_client.post(f"/account/team/members/{second_user.membership.pk}/hand-over/")
    first_client.post("/account/team/leave/")
    second_client.post("/account/team/rename/", {"name": "graph lab"})

    team = teams.get_user_team(second_user)
    team.refresh_from_db()
    assert team.name == "graph lab"
    assert [(membership.user, membership.is_owner) for membership in teams.get_active_memberships(team)] == [
        (second_user, True)
    ]
    assert first_user.memberships.get().left_at is not None


def test_team_lifecycle_through_the_api(create_account, create_token_client):
    first_client, second_client = (
        create_token_client(create_account("first")),
        create_token_client(create_account("second")),
    )
    assert first_client.get("/api/v1/me/").json()["team"] is None
    assert first_client.post("/api/v1/team/", {"name": "Graph Lab"}).status_code == 201
    invitation = first_client.post("/api/v1/team/invitations/", {"email": "second@example.org"}).json()
    assert second_client.get("/api/v1/me/invitations/").json() == [invitation]

    team = second_client.post(f"/api/v1/me/invitations/{invitation['id']}/accept/").json()
    first_member, second_member = team["members"]
    assert (first_member["is_owner"], second_member["is_owner"], team["invitations"]) == (True, False, [])
    assert first_client.patch("/api/v1/team/", {"name": "Slots"}).json()["name"] == "Slots"
    assert first_client.post(f"/api/v1/team/members/{second_member['id']}/hand-over/").json()["members"][1][
        "is_owner"
    ]
    assert second_client.delete(f"/api/v1/team/members/{second_member['id']}/").status_code == 409
    assert second_client.delete(f"/api/v1/team/members/{first_member['id']}/").status_code == 204
    assert first_client.get("/api/v1/team/").status_code == 404
    assert second_client.get("/api/v1/me/").json()["team"] == "Slots"
    assert Membership.objects.count() == 2


@pytest.mark.parametrize("name", ["<script>", "=1+1", "a|b", "50%_&", "张伟", "{{ 7|add:7 }}"])
def test_names_are_escaped_in_pages_and_verbatim_in_emails(
    create_account, staff_user, create_session_client, create_token_client, mailoutbox, name
):
    owner_client = create_session_client(create_account("owner"))
    invitee_client = create_session_client(create_account("invitee"))
    owner_client.post("/account/team/", {"name": name})
    owner_client.post("/account/team/invitations/", {"email": "invitee@example.org"})
    assert f"“{name}”" in mailoutbox[-1].body
    assert mailoutbox[-1].message().get_content_type() == "text/plain"
    owner_client.post("/account/tokens/", {"name": name})
    owner_client.post("/account/licence/", {"confirmed": "on", "holder": name})
    membership, admin_client = Membership.objects.get(), create_session_client(staff_user)
    assert create_token_client(membership.user).get("/api/v1/team/").json()["name"] == name
    for client, path in [
        *((owner_client, f"/account/{path}") for path in ("", "team/", "team/leave/", "tokens/", "licence/")),
        (invitee_client, "/account/team/"),
        (admin_client, "/admin/accounts/user/"),
        (admin_client, f"/admin/accounts/team/{membership.team_id}/change/"),
        (admin_client, "/admin/audit/event/"),
    ]:
        html = client.get(path).text
        assert escape(name) in html
        assert "<script>" not in html


def test_name_uniqueness_ignores_case_and_spacing(owner, create_account, create_session_client):
    other_user = create_account("other")
    response = create_session_client(other_user).post("/account/team/", {"name": "graphLAB"})
    assert (response.status_code, "already called" in response.text) == (409, True)
    assert 'value="graphLAB"' in response.text
    teams.create_team(other_user, "Other")
    with pytest.raises(ConflictError, match="already called"):
        teams.rename_team(other_user, "GRAPH  LAB")


def test_user_cannot_join_a_second_team(owner, create_account, create_session_client):
    other_user = create_account("other")
    teams.create_team(other_user, "Other")
    with pytest.raises(ConflictError, match="already on the team"):
        invitations.accept_invitation(
            other_user, invitations.invite_member(owner, other_user.email, "http://testserver").pk
        )
    assert invitations.get_received_invitations(other_user).exists()
    assert (
        "already on the team"
        in create_session_client(other_user).post("/account/team/", {"name": "Third"}).text
    )


def test_empty_team_without_submissions_releases_its_name(owner):
    previous_team = teams.get_user_team(owner)
    teams.leave_team(owner)
    assert teams.create_team(owner, "Graph Lab") != previous_team
    assert owner.memberships.count() == 2


def test_demo_token_is_deterministic_and_has_no_licence(db):
    secret = teams.get_or_create_demo_token()
    user = tokens.find_token(secret).user
    assert teams.get_or_create_demo_token() == secret
    assert (teams.get_user_team(user).name, licence.can_read_real_data(user, DEFAULT_DATASET)) == (
        "Demo team",
        False,
    )


@pytest.mark.parametrize("cause", ["banned", "deactivated", "name taken"])
def test_disabled_demo_team_has_no_token(cause, create_account, staff_user):
    demo_user = tokens.find_token(teams.get_or_create_demo_token()).user
    if cause == "banned":
        bans.ban_team(staff_user, teams.get_user_team(demo_user), "Demo disabled")
    elif cause == "deactivated":
        User.objects.filter(pk=demo_user.pk).update(is_active=False)
    else:
        deletion.delete_account(demo_user)
        teams.create_team(create_account("other"), "Demo team")
    assert teams.get_or_create_demo_token() is None
