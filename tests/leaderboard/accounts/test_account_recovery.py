"""Repeated sign-ups, password resets, token revocation and the rate limits of emails."""

import pytest
from django.test import Client
from rest_framework.test import APIClient

from leaderboard.accounts import tokens
from leaderboard.accounts.models import User
from leaderboard.core.exceptions import PermissionDeniedError

pytestmark = pytest.mark.django_db

EMAIL, NEW_PASSWORD = "new@example.org", "fig-harbour-9"
NEW_PASSWORD_FORM = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


def sign_up(client, password, email=EMAIL):
    return client.post("/accounts/signup/", {"email": email, "password1": password}, follow=True)


def test_revoking_a_token_revokes_its_descendants(owner, create_session_client):
    parent, secret = tokens.create_token(owner, "parent")
    unrelated_token, _ = tokens.create_token(owner, "unrelated")
    expected_parent_id = parent.pk
    for name in ("child", "grandchild"):
        client = APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}")
        body = client.post("/api/v1/me/tokens/", {"name": name}, format="json").json()
        assert body["parent"] == expected_parent_id
        secret, expected_parent_id = body["token"], body["id"]
    session_response = create_session_client(owner).post(
        "/api/v1/me/tokens/", {"name": "session"}, content_type="application/json"
    )
    tokens.revoke_token(owner, parent.pk)
    assert APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}").get("/api/v1/me/").status_code == 401
    assert [token.pk for token in owner.tokens.all()] == [unrelated_token.pk, session_response.json()["id"]]
    with pytest.raises(PermissionDeniedError, match="revoked"):
        tokens.create_token(owner, "authenticated before the revocation", parent=parent)


def test_password_reset_revokes_tokens(
    client,
    owner,
    team_member,
    create_token_client,
    get_last_email_link,
    mailoutbox,
    django_capture_on_commit_callbacks,
):
    owner_client, member_client = create_token_client(owner), create_token_client(team_member)
    client.post("/accounts/password/reset/", {"email": owner.email})
    assert "revokes all your API tokens" in mailoutbox[-1].body
    url = client.get(get_last_email_link()).url
    assert "revokes all your API tokens" in client.get(url).text
    assert owner_client.get("/api/v1/me/").status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        client.post(url, NEW_PASSWORD_FORM)
    assert "API tokens are revoked" in client.get("/account/").text
    assert "API tokens were revoked" in mailoutbox[-1].body
    assert owner_client.get("/api/v1/me/").status_code == 401
    assert member_client.get("/api/v1/me/").status_code == 200


def test_password_reset_confirms_the_address_and_signs_in(client, password, get_last_email_link):
    sign_up(client, password)
    client.post("/accounts/password/reset/", {"email": EMAIL})
    client.post(client.get(get_last_email_link()).url, NEW_PASSWORD_FORM)
    assert client.get("/api/v1/me/").json()["email"] == EMAIL


def test_second_signup_replaces_the_first(client, password, get_last_email_link):
    sign_up(client, password)
    first_url = get_last_email_link()
    sign_up(client, NEW_PASSWORD)
    assert client.post(first_url).status_code == 404
    client.post(get_last_email_link())
    assert client.get("/api/v1/me/").json()["email"] == EMAIL
    assert User.objects.get(email=EMAIL).check_password(NEW_PASSWORD)


def test_signup_from_another_browser_cannot_choose_the_password(client, password, get_last_email_link):
    sign_up(client, password)
    sign_up(Client(), "another-person-7")
    reset_url = client.post(get_last_email_link()).url
    assert not User.objects.get(email=EMAIL).has_usable_password()
    client.post(client.get(reset_url).url, NEW_PASSWORD_FORM)
    assert client.get("/api/v1/me/").json()["email"] == EMAIL


@pytest.mark.parametrize("email", [EMAIL, "owner@example.org"])
def test_rate_limited_signup_is_reported_for_any_address(client, owner, mailoutbox, password, email):
    responses = [sign_up(client, f"{password}-{index}", email) for index in (0, 0, 1, 2, 3, 3)]
    assert [response.status_code for response in responses] == [200, 200, 200, 200, 429, 429]
    assert len(mailoutbox) == 3
    assert "wait 10 minutes" in responses[-1].text
    assert "Check your mail" not in responses[-1].text
    assert User.objects.get(email=email).check_password(f"{password}-2" if email == EMAIL else password)


def test_rate_limited_sign_in_reports_that_no_link_was_sent(client, password, settings):
    settings.ACCOUNT_RATE_LIMITS = {"confirm_email": "1/h/key"}
    sign_up(client, password)
    response = client.post("/accounts/login/", {"login": EMAIL, "password": password}, follow=True)
    assert (response.status_code, "No mail was sent" in response.text) == (429, True)


def test_reset_limit_states_the_remaining_time(client, time_machine):
    time_machine.move_to("2027-01-01T00:00Z", tick=False)
    for _ in range(5):
        client.post("/accounts/password/reset/", {"email": EMAIL})
    time_machine.shift(15 * 60)
    assert "Wait 45 minutes" in client.post("/accounts/password/reset/", {"email": EMAIL.upper()}).text
    time_machine.shift(45 * 60)
    assert client.post("/accounts/password/reset/", {"email": EMAIL}).status_code == 302
