import pytest
from allauth.account.models import EmailAddress
from django.core import serializers

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import bans, deletion, invitations, licence, teams
from leaderboard.accounts.models import Invitation, LicenceConfirmation, Membership, Token, User
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError


def test_deletion_requires_email_and_password(owner, create_token_client, password):
    api_client = create_token_client(owner)
    for body in ({"email": owner.email}, {"email": "x@example.org", "password": password}):
        assert "Nothing was deleted" in api_client.post("/api/v1/me/delete/", body).json()["detail"]
    assert (
        api_client.post("/api/v1/me/delete/", {"email": owner.email, "password": password}).status_code == 204
    )
    assert api_client.get("/api/v1/me/").status_code == 401


def test_deletion_erases_personal_data_and_keeps_the_team(
    owner, team_member, create_account, create_session_client, create_token_client, password
):
    inviter = create_account("inviter")
    teams.create_team(inviter, "Other")
    invitations.invite_member(inviter, owner.email, "")
    licence.confirm_licence(owner, DEFAULT_DATASET, "The owner's institute", "")
    create_token_client(owner)
    other_session_client = create_session_client(owner)

    credentials = {"email": owner.email, "password": password}
    assert create_session_client(owner).post("/account/delete/", credentials).url == "/"
    models = (User, EmailAddress, Invitation, Token, LicenceConfirmation)
    rows = [row for model in models for row in model.objects.all()]
    assert "owner" not in serializers.serialize("json", rows)
    assert other_session_client.get("/account/").status_code == 302
    assert Membership.objects.get(user=team_member).is_owner
    assert Membership.objects.get(user=owner).left_at is not None


def test_deletion_removes_licence_confirmations_of_every_dataset(owner, team_member, second_dataset):
    for spec in (DEFAULT_DATASET, second_dataset):
        licence.confirm_licence(owner, spec, "A university", "")
    licence.confirm_licence(team_member, DEFAULT_DATASET, "", "")

    deletion.delete_account(owner)

    assert [confirmation.user for confirmation in LicenceConfirmation.objects.all()] == [team_member]


def test_recreated_account_inherits_memberships_and_bans(owner, team_member, create_account, staff_user):
    team = teams.get_user_team(owner)
    deletion.delete_account(team_member)
    recreated_user = create_account("member")
    teams.create_team(recreated_user, "New team")
    assert recreated_user != team_member
    assert recreated_user.memberships.filter(team=team).exists()

    bans.ban_team(staff_user, team, "Several accounts")
    deletion.delete_account(owner)
    with pytest.raises(PermissionDeniedError, match="banned"):
        teams.create_team(create_account("owner"), "Second new team")


def test_last_organiser_cannot_be_deleted(staff_user, create_account):
    with pytest.raises(ConflictError, match="only organiser"):
        deletion.delete_account(staff_user)
    create_account("second", is_staff=True)
    deletion.delete_account(staff_user)
    assert not User.objects.get(pk=staff_user.pk).is_staff
