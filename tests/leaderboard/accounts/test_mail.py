"""Delivery through Django's SMTP backend, against a mock server on loopback."""

import runpy
import socket
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from leaderboard.accounts import deletion, invitations, mail, teams
from leaderboard.accounts.models import DeferredEmail, Invitation
from leaderboard.settings import mail as mail_settings
from leaderboard.settings.environment import env

pytestmark = pytest.mark.django_db

FIRST, SECOND = "first@example.org", "second@example.org"
TEMPORARY_FAILURE, PERMANENT_FAILURE = "451 4.7.1 Greylisted", "550 5.1.1 No such user"


class MockSmtpHandler:
    def __init__(self):
        self.replies, self.recipients, self.messages = {}, [], []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.recipients += envelope.rcpt_tos
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def load_mail_settings(monkeypatch):
    def load_settings(**variables):
        monkeypatch.setattr(env, "ENVIRON", variables)
        return runpy.run_path(mail_settings.__file__)

    return load_settings


@pytest.fixture
def smtp_server(settings, load_mail_settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    controller = Controller(
        MockSmtpHandler(), hostname="127.0.0.1", port=port, server_hostname="mock", ready_timeout=60
    )
    controller.start()
    settings.MAILERS = load_mail_settings(EASG_EMAIL_URL=f"smtp://127.0.0.1:{port}")["MAILERS"]
    yield controller.handler
    controller.stop()


def send_approval(*recipients):
    return mail.send_templated_email("approved", recipients, link="http://testserver/")


def retry_deferred_emails():
    DeferredEmail.objects.update(due_at=timezone.now())
    mail.send_deferred_emails()


def test_only_the_temporarily_refused_recipient_is_retried(smtp_server):
    smtp_server.replies = {FIRST: TEMPORARY_FAILURE, "gone@example.org": PERMANENT_FAILURE}
    assert send_approval(FIRST, "gone@example.org", "yıldız@example.org", SECOND)
    assert [email.recipient for email in DeferredEmail.objects.all()] == [FIRST]
    retry_deferred_emails()
    smtp_server.replies = {}
    mail.send_deferred_emails()
    assert smtp_server.recipients == [SECOND], "The retry is not due yet."
    retry_deferred_emails()
    retry_deferred_emails()
    assert smtp_server.recipients == [SECOND, FIRST]
    assert smtp_server.messages[0].get_content() == smtp_server.messages[1].get_content()


def test_caller_retries_if_every_recipient_is_refused(smtp_server):
    smtp_server.replies = dict.fromkeys((FIRST, SECOND), TEMPORARY_FAILURE)
    assert not send_approval(FIRST, SECOND)
    assert not DeferredEmail.objects.exists()


@pytest.mark.parametrize(("reply", "age_days"), [(PERMANENT_FAILURE, 0), (TEMPORARY_FAILURE, 4)])
def test_retries_end_on_a_permanent_failure_or_expiry(smtp_server, reply, age_days):
    smtp_server.replies = {FIRST: TEMPORARY_FAILURE}
    send_approval(FIRST, SECOND)
    assert DeferredEmail.objects.update(created_at=timezone.now() - timedelta(days=age_days)) == 1
    smtp_server.replies = {FIRST: reply}
    retry_deferred_emails()
    assert not DeferredEmail.objects.exists()


def test_invitation_is_retried_once_unless_revoked(owner, smtp_server):
    smtp_server.replies = dict.fromkeys((FIRST, SECOND), TEMPORARY_FAILURE)
    for email in (FIRST, FIRST, SECOND):
        invitation = invitations.invite_member(owner, email, "http://testserver")
    invitations.revoke_invitation(owner, invitation.pk)
    smtp_server.replies = {}
    retry_deferred_emails()
    assert smtp_server.recipients == [FIRST]
    assert Invitation.objects.get().is_email_sent


def test_deleting_an_account_deletes_its_deferred_emails(owner, team_member, smtp_server):
    smtp_server.replies = dict.fromkeys((owner.email, team_member.email), TEMPORARY_FAILURE)
    teams.transfer_ownership(owner, team_member.membership.pk)
    deletion.delete_account(team_member)
    assert [email.recipient for email in DeferredEmail.objects.all()] == [owner.email]


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/password/reset/"])
@pytest.mark.parametrize(("reply", "status_code"), [(TEMPORARY_FAILURE, 503), (PERMANENT_FAILURE, 400)])
def test_failed_send_is_reported_and_not_counted(
    client, smtp_server, password, settings, path, reply, status_code
):
    settings.ACCOUNT_RATE_LIMITS = {"confirm_email": "1/h/key", "reset_password": "1/h/key"}
    form = {"email": FIRST, "password1": password}
    smtp_server.replies = {FIRST: reply}
    response = client.post(path, form, follow=True)
    assert response.status_code == status_code
    assert "No mail was sent" in response.text
    assert "Check your mail" not in response.text
    smtp_server.replies = {}
    assert "Check your mail" in client.post(path, form, follow=True).text
    assert smtp_server.recipients == [FIRST]


@pytest.mark.parametrize(
    ("text", "display_name"),
    [
        ("Univ. of Catania", "Univ. of Catania"),
        ('"Univ. of Catania"', "Univ. of Catania"),
        ("EASG, Università (DMI)", "EASG, Università (DMI)"),
        ("", ""),
    ],
)
def test_sender_display_name_may_contain_punctuation(
    client, smtp_server, password, settings, load_mail_settings, text, display_name
):
    settings.DEFAULT_FROM_EMAIL = load_mail_settings(EASG_EMAIL_FROM=f"{text} <easg@example.org>")[
        "DEFAULT_FROM_EMAIL"
    ]
    assert client.post("/accounts/signup/", {"email": FIRST, "password1": password}).status_code == 302
    [sender] = smtp_server.messages[0]["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (display_name, "easg@example.org")


@pytest.mark.parametrize("email", ["yıldız@example.org", "=?utf-8?q?a?=@example.org"])
def test_unsendable_recipient_is_a_form_error(client, smtp_server, password, email):
    response = client.post("/accounts/signup/", {"email": email, "password1": password})
    assert (response.status_code, "errorlist" in response.text) == (200, True)
    assert not smtp_server.recipients


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("EASG_EMAIL_FROM", text) for text in ("Univ. of Catania", "ı@example.org", "a@", "A <>")),
        ("EASG_EMAIL_FROM", "A\nBcc: b <a@example.org>"),
        ("EASG_EMAIL_URL", "smtp://"),
    ],
)
def test_invalid_setting_is_rejected_at_startup(load_mail_settings, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        load_mail_settings(**{name: value})


@pytest.mark.parametrize(
    ("scheme", "port", "expected_option"),
    [
        ("smtps", ":465", "use_ssl"),
        ("smtps", "", "use_ssl"),
        ("smtps", ":587", "use_tls"),
        ("smtp+ssl", ":2465", "use_ssl"),
        ("smtp+tls", ":465", "use_ssl"),
        ("smtp+tls", ":587", "use_tls"),
        ("smtp", ":25", None),
    ],
)
def test_url_selects_the_tls_mode(load_mail_settings, scheme, port, expected_option):
    mailers = load_mail_settings(EASG_EMAIL_URL=f"{scheme}://user:a+b%40@127.0.0.1{port}")["MAILERS"]
    options = mailers["default"]["OPTIONS"]
    assert {name for name in ("use_ssl", "use_tls") if options[name]} == {expected_option} - {None}
    assert options["password"] == "a+b@"
