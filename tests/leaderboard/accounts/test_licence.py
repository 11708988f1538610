import pytest
from django.contrib.auth.models import AnonymousUser

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import licence
from leaderboard.accounts.models import LicencePolicy
from leaderboard.audit.models import Event
from leaderboard.core.exceptions import PermissionDeniedError


def has_access(user, spec=DEFAULT_DATASET):
    user.refresh_from_db()
    return licence.can_read_real_data(user, spec)


def test_error_message_names_the_licence_page(owner, staff_user):
    with pytest.raises(PermissionDeniedError, match=r"Sign in.*/account/licence/"):
        licence.require_licence(AnonymousUser(), DEFAULT_DATASET)
    with pytest.raises(PermissionDeniedError, match=r"Confirm.*/account/licence/"):
        licence.require_licence(owner, DEFAULT_DATASET)
    assert has_access(staff_user)


def test_confirmation_page_grants_access_to_that_user_only(owner, team_member, create_session_client):
    session_client = create_session_client(owner)
    assert session_client.post("/account/licence/", {"holder": "A university"}).status_code == 400
    assert not has_access(owner)
    assert (
        session_client.post("/account/licence/?next=/dataset/clips/", {"confirmed": "on"}).url
        == "/dataset/clips/"
    )
    assert (has_access(owner), has_access(team_member)) == (True, False)

    confirmed_at = owner.licence_confirmations.get().confirmed_at
    assert (
        session_client.post("/account/licence/?next=//example.net/", {"confirmed": "on"}).url
        == "/account/licence/"
    )
    assert owner.licence_confirmations.get().confirmed_at == confirmed_at
    session_client.post("/account/licence/withdraw/")
    assert not has_access(owner)
    assert [event.action for event in Event.objects.filter(actor=owner.email)] == [
        "withdrew licence",
        "confirmed licence",
    ]


def test_api_confirms_and_withdraws_the_licence(owner, create_token_client):
    api_client = create_token_client(owner)
    for body in ({}, {"confirmed": False}):
        assert "confirmed" in api_client.post("/api/v1/me/licence/", body).json()["fields"]
    licence_state = api_client.post(
        "/api/v1/me/licence/", {"confirmed": True, "holder": "A university"}
    ).json()
    assert (licence_state["access"], licence_state["holder"]) == ("granted", "A university")
    assert licence_state["confirmed_at"]
    api_client.delete("/api/v1/me/licence/")
    assert api_client.get("/api/v1/me/").json()["licence"]["access"] == "unconfirmed"


def test_licences_are_confirmed_per_dataset(owner, second_dataset, create_token_client):
    api_client, path = create_token_client(owner), f"/api/v1/me/licences/{second_dataset.name}/"
    assert api_client.post(path, {"confirmed": True}).json()["access"] == "granted"
    assert (has_access(owner, second_dataset), has_access(owner)) == (True, False)

    api_client.post("/api/v1/me/licence/", {"confirmed": True})
    assert api_client.delete(path).status_code == 204
    assert (has_access(owner, second_dataset), has_access(owner)) == (False, True)
    assert api_client.get("/api/v1/me/licences/unknown/").status_code == 404


def test_organiser_can_require_grant_and_revoke_approval(
    owner, team_member, staff_user, create_session_client, mailoutbox, get_last_email_link
):
    admin_client = create_session_client(staff_user)
    admin_client.post(admin_client.get("/admin/accounts/licencepolicy/").url, {"approval_required": "on"})
    assert LicencePolicy.objects.get().approval_required
    create_session_client(owner).post("/account/licence/", {"confirmed": "on"})
    assert not has_access(owner)
    with pytest.raises(PermissionDeniedError, match="awaits"):
        licence.require_licence(owner, DEFAULT_DATASET)

    assert mailoutbox[-1].to == [staff_user.email]
    changelist_html = admin_client.get(get_last_email_link()).text
    assert (owner.email in changelist_html, team_member.email in changelist_html) == (True, False)
    admin_client.post(
        "/admin/accounts/user/",
        {"action": f"approve_licence:{DEFAULT_DATASET.name}", "_selected_action": [owner.pk, team_member.pk]},
    )
    assert (has_access(owner), has_access(team_member)) == (True, False)
    assert not team_member.licence_confirmations.exists()
    assert mailoutbox[-1].to == [owner.email]
    assert Event.objects.get(action="approved licence").target == owner.email

    admin_client.post(
        "/admin/accounts/user/",
        {"action": f"revoke_approval:{DEFAULT_DATASET.name}", "_selected_action": [owner.pk]},
    )
    assert not has_access(owner)
