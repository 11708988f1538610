import io
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from allauth.account.models import EmailAddress
from django.core.mail import EmailMessage
from django.test import Client

from leaderboard.accounts import users
from leaderboard.accounts.mail import PlainTextConsoleBackend
from leaderboard.accounts.models import User

pytestmark = pytest.mark.django_db


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def sign_in(client, email, password, **request_options):
    return client.post("/accounts/login/", {"login": email, "password": password}, **request_options)


def test_signup_requires_email_verification(client, password, get_last_email_link):
    form = {"email": "New@Example.org", "password1": password, "time_zone": "Asia/Tokyo"}
    client.post("/accounts/signup/", form)
    url = get_last_email_link()
    assert not is_signed_in(client)
    other_client = Client()
    sign_in(other_client, "new@example.org", password)
    assert not is_signed_in(other_client)

    client.get(url)
    assert not is_signed_in(client), "A GET, as from an email scanner, must not verify the address."
    assert client.post(url).url == "/account/team/"
    assert is_signed_in(client)
    assert User.objects.get(email="new@example.org").time_zone == "Asia/Tokyo"


def test_signup_does_not_reveal_existing_accounts(owner, password):
    responses = [
        Client().post("/accounts/signup/", {"email": email, "password1": password})
        for email in (owner.email, "new@example.org")
    ]
    assert responses[0].url == responses[1].url
    assert User.objects.filter(email=owner.email).count() == 1


def test_weak_password_is_rejected(client):
    response = client.post("/accounts/signup/", {"email": "new@example.org", "password1": "password"})
    assert "too common" in response.text
    assert not User.objects.exists()


def test_password_reset_url_works_once(client, owner, get_last_email_link):
    client.post("/accounts/password/reset/", {"email": owner.email})
    url = get_last_email_link()
    client.post(client.get(url).url, {"password1": "fig-harbour-9", "password2": "fig-harbour-9"})
    owner.refresh_from_db()
    assert owner.check_password("fig-harbour-9")
    assert "has been used" in Client().get(url, follow=True).text


def test_email_change_applies_after_verification(
    client, owner, password, mailoutbox, get_last_email_link, django_capture_on_commit_callbacks
):
    sign_in(client, owner.email, password)
    client.post("/accounts/email/", {"email": "moved@example.org", "action_add": ""})
    assert not mailoutbox, "Changing the address must require reauthentication."
    client.post("/accounts/reauthenticate/?next=/accounts/email/", {"password": password})
    url = get_last_email_link()
    assert "style=" not in client.get("/accounts/email/").text
    assert User.objects.get(pk=owner.pk).email == owner.email
    with django_capture_on_commit_callbacks(execute=True):
        client.post(url)
    assert User.objects.get(pk=owner.pk).email == "moved@example.org"
    assert mailoutbox[-1].to == [owner.email]


def test_pending_email_change_neither_allows_reset_nor_blocks_signup(
    client, owner, password, mailoutbox, get_last_email_link
):
    EmailAddress.objects.create(user=owner, email="other@example.org")
    client.post("/accounts/password/reset/", {"email": "other@example.org"})
    assert "/password/reset/key/" not in mailoutbox[-1].body

    form = {"email": "other@example.org", "password1": password}
    assert "on its way" in client.post("/accounts/signup/", form, follow=True).text
    client.post(get_last_email_link())
    assert client.get("/api/v1/me/").json()["email"] == "other@example.org"
    assert [address.email for address in owner.emailaddress_set.all()] == [owner.email]


def test_setting_a_first_password_requires_an_emailed_code(create_session_client, password, mailoutbox):
    user = users.get_or_create_verified_user("octo@example.org")
    client = create_session_client(user)
    reauthentication_url = client.post(
        "/accounts/password/set/", {"password1": password, "password2": password}
    ).url
    code_url = client.post(reauthentication_url, {"recipient": user.email}).url
    client.post(code_url, {"code": re.search(r"^[A-Z0-9-]{6,}$", mailoutbox[-1].body, re.MULTILINE)[0]})
    user.refresh_from_db()
    assert user.check_password(password)


@pytest.mark.parametrize(
    "email", [f"a@{'ü' * 63}.org", "a@b\u200e.org", "a@\ufffd.org", "a\n@example.org", "<b>@x.org"]
)
def test_undeliverable_email_address_is_rejected(
    client, owner, create_token_client, password, mailoutbox, email
):
    for path in ("signup", "password/reset"):
        assert "errorlist" in client.post(f"/accounts/{path}/", {"email": email, "password1": password}).text
    assert create_token_client(owner).post("/api/v1/team/invitations/", {"email": email}).status_code == 400
    assert not mailoutbox


def test_smtp_failure_displays_an_error(client, password, monkeypatch):
    def raise_connection_error(self):
        raise ConnectionRefusedError

    monkeypatch.setattr(EmailMessage, "send", raise_connection_error)
    response = client.post(
        "/accounts/signup/", {"email": "new@example.org", "password1": password}, follow=True
    )
    assert "did not take the mail" in response.text
    assert "on its way" not in response.text


def test_deactivated_account_cannot_sign_in(client, owner, password):
    User.objects.update(is_active=False)
    assert "deactivated" in sign_in(client, owner.email, password, follow=True).text
    assert not is_signed_in(client)


def test_console_backend_does_not_wrap_urls():
    url, stream = "http://127.0.0.1:8000/accounts/confirm-email/" + "a=b" * 400, io.StringIO()
    PlainTextConsoleBackend(stream=stream).send_messages(
        [EmailMessage("张伟", f"Für 张伟\n{url}", to=["a@example.org"])]
    )
    assert url in stream.getvalue().splitlines()
    assert "a@example.org: 张伟" in stream.getvalue()


def test_admin_login_redirects_to_allauth(client, staff_user, password):
    response = client.post("/admin/login/?next=/admin/", {"username": staff_user.email, "password": password})
    assert response.url.startswith("/accounts/login/")
    assert not is_signed_in(client)
    sign_in(client, staff_user.email, password)
    assert client.get("/admin/accounts/user/").status_code == 200
    assert client.get("/admin/password_change/").url == "/accounts/password/change/"


def test_failed_logins_are_limited_per_account_across_ip_addresses(client, owner, password):
    for attempt in range(5):
        sign_in(client, owner.email, "wrong", REMOTE_ADDR=f"192.0.2.{attempt}")
    assert "Too many failed" in sign_in(client, owner.email, password).text
    assert not is_signed_in(client)


@pytest.mark.parametrize("action", ["login", "signup"])
@pytest.mark.parametrize(("proxy_count", "header_suffix"), [(0, ""), (1, ", {}"), (2, ", {}, 10.0.0.1")])
def test_rate_limits_use_the_trusted_client_ip(client, settings, action, proxy_count, header_suffix):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxy_count
    assert settings.ACCOUNT_RATE_LIMITS[action]
    settings.ACCOUNT_RATE_LIMITS = {action: "2/m/ip"}

    def get_status_code(client_ip, forged_octet):
        headers = {"X-Forwarded-For": f"198.51.100.{forged_octet}" + header_suffix.format(client_ip)}
        peer_ip = "10.0.0.2" if proxy_count else client_ip
        return client.post(f"/accounts/{action}/", headers=headers, REMOTE_ADDR=peer_ip).status_code

    assert [get_status_code("192.0.2.1", forged_octet) for forged_octet in range(3)] == [200, 200, 429]
    assert get_status_code("192.0.2.2", 0) == 200


def test_github_login_is_disabled_without_credentials(client):
    assert "GitHub" not in client.get("/accounts/login/").text
    assert client.post("/accounts/github/login/").status_code == 404
    assert client.get("/accounts/github/login/callback/").status_code == 404


@pytest.fixture
def sign_up_with_github(client, settings, monkeypatch):
    """Return a function that completes the OAuth flow against mock GitHub responses, then signs up."""
    app = {"client_id": "id", "secret": "secret"}
    settings.SOCIALACCOUNT_PROVIDERS = {
        "github": settings.SOCIALACCOUNT_PROVIDERS["github"] | {"APPS": [app]}
    }

    def sign_up(email, is_verified):
        bodies_by_path = {
            "/login/oauth/access_token": '{"access_token": "t"}',
            "/user": '{"id": 7, "login": "octo", "email": null}',
            "/user/emails": json.dumps([{"email": email, "primary": True, "verified": is_verified}]),
        }

        def send_mock_response(self, request, **options):
            response = requests.Response()
            response.status_code, response._content = 200, bodies_by_path[urlsplit(request.url).path].encode()
            response.headers["content-type"] = "application/json"
            return response

        monkeypatch.setattr(requests.Session, "send", send_mock_response)
        login_url = re.search(r'action="(/accounts/github/[^"]+)"', client.get("/accounts/login/").text)[1]
        state = parse_qs(urlsplit(client.post(login_url).url).query)["state"]
        form_url = client.get("/accounts/github/login/callback/", {"code": "c", "state": state}).url
        assert "Sign up with GitHub" in client.get(form_url).text
        client.post(form_url, {"email": email, "time_zone": "Europe/Rome"})

    return sign_up


@pytest.mark.parametrize("is_verified", [True, False])
def test_github_login_requires_a_verified_email(client, sign_up_with_github, is_verified):
    sign_up_with_github("octo@example.org", is_verified)
    assert is_signed_in(client) == is_verified
    assert User.objects.get(email="octo@example.org").time_zone == "Europe/Rome"


def test_github_disconnection_requires_a_password(client, sign_up_with_github, password):
    sign_up_with_github("octo@example.org", True)
    user = User.objects.get()
    social_account = user.socialaccount_set.get()
    assert "<div>octo</div>" in client.get("/accounts/3rdparty/").text
    assert "no password" in client.post("/accounts/3rdparty/", {"account": social_account.pk}).text

    user.set_password(password)
    user.save()
    sign_in(client, user.email, password)
    client.post("/accounts/reauthenticate/", {"password": password})
    client.post("/accounts/3rdparty/", {"account": social_account.pk})
    assert not user.socialaccount_set.exists()


def test_github_login_does_not_link_an_existing_account_by_email(client, owner, sign_up_with_github):
    sign_up_with_github(owner.email, True)
    assert not is_signed_in(client)
    assert not owner.socialaccount_set.exists()
