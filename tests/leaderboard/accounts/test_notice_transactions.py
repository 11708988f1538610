"""The password reset notice is sent after the commit, so that a slow mail server holds no lock."""

from unittest.mock import Mock

import pytest
from allauth.account.internal.flows import password_reset
from django.core.cache import cache
from django.core.mail import EmailMessage
from django.db import connection

from leaderboard.accounts.models import DeferredEmail
from leaderboard.accounts.organisers import build_password_reset_url

pytestmark = pytest.mark.django_db(transaction=True)
NEW_PASSWORD = "quartz-meadow-signal"


@pytest.fixture
def reset_password(client, owner):
    form_url = client.get(build_password_reset_url(owner, "")).url
    yield lambda: client.post(form_url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    cache.clear()


def test_notice_is_sent_outside_the_transaction(reset_password, monkeypatch):
    atomic_states = []
    monkeypatch.setattr(EmailMessage, "send", lambda _: atomic_states.append(connection.in_atomic_block))
    assert reset_password().status_code == 302
    assert atomic_states == [False]


def test_failed_notice_is_deferred(reset_password, owner, monkeypatch):
    monkeypatch.setattr(EmailMessage, "send", Mock(side_effect=TimeoutError))
    assert reset_password().status_code == 302
    assert DeferredEmail.objects.get().recipient == owner.email
    owner.refresh_from_db()
    assert owner.check_password(NEW_PASSWORD)


def test_rolled_back_reset_sends_no_notice(reset_password, mailoutbox, monkeypatch):
    monkeypatch.setattr(password_reset, "perform_password_reset_login", Mock(side_effect=ZeroDivisionError))
    with pytest.raises(ZeroDivisionError):
        reset_password()
    assert mailoutbox == []
