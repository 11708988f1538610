import re
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from multiprocessing import get_context
from threading import Barrier
from types import SimpleNamespace

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client

from leaderboard.accounts import deletion, invitations, organisers, rate_limits, teams, tokens, users
from leaderboard.accounts.adapters import AccountAdapter
from leaderboard.accounts.models import Team, User
from leaderboard.core.exceptions import RateLimitError, ServiceError

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _clear_rate_limits():
    yield
    cache.clear()


def run_concurrently(calls):
    """Start `calls` simultaneously in threads, and return how many raised no ServiceError."""
    barrier = Barrier(len(calls))

    def run_call(call):
        barrier.wait()
        try:
            call()
        except ServiceError:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(len(calls)) as pool:
        return sum(pool.map(run_call, calls))


def test_concurrent_joins_create_one_membership(create_account):
    invitee, calls = create_account("invitee"), []
    for index in range(4):
        inviter = create_account(f"inviter{index}")
        teams.create_team(inviter, f"Team {index}")
        invitation = invitations.invite_member(inviter, invitee.email, "")
        calls.append(partial(invitations.accept_invitation, invitee, invitation.pk))
        calls.append(partial(teams.create_team, invitee, f"New team {index}"))
    assert run_concurrently(calls) == 1
    assert invitee.memberships.count() == 1
    assert not Team.objects.filter(memberships=None).exists()


def test_concurrent_team_creation_keeps_names_unique(create_account):
    names = ["Lab", "lab", "LAB", "L a b"]
    calls = [
        partial(teams.create_team, create_account(f"user{index}"), name) for index, name in enumerate(names)
    ]
    assert run_concurrently(calls) == 1


def test_concurrent_transfer_and_leave_keep_one_owner(create_account, join_team):
    for index in range(4):
        owner = create_account(f"owner{index}")
        team = teams.create_team(owner, f"Team {index}")
        team_member = join_team(owner, create_account(f"member{index}"))
        calls = [
            partial(teams.transfer_ownership, owner, team_member.membership.pk),
            partial(teams.leave_team, team_member),
        ]
        assert run_concurrently(calls) == 1
        assert teams.get_active_memberships(team).filter(is_owner=True).count() == 1


def test_concurrent_uploads_are_counted_exactly(owner, settings):
    settings.MAX_UPLOADS_PER_MINUTE = 12
    assert (
        run_concurrently([partial(rate_limits.enforce_upload_rate_limit, SimpleNamespace(user=owner))] * 20)
        == 12
    )


def test_concurrent_failed_logins_respect_the_rate_limit(owner, monkeypatch):
    checked_passwords = []
    monkeypatch.setattr(User, "check_password", lambda user, password: checked_passwords.append(password))
    login_forms = [{"login": owner.email, "password": f"wrong password {index}"} for index in range(12)]
    run_concurrently([partial(Client().post, "/accounts/login/", login_form) for login_form in login_forms])
    assert 0 < len(checked_passwords) <= 5


def test_concurrent_duplicate_signups_create_one_account(client, password, mailoutbox):
    form = {"email": "new@example.org", "password1": password}
    run_concurrently([partial(Client().post, "/accounts/signup/", form) for _ in range(4)])
    [message] = mailoutbox
    client.post(re.search(r"/accounts/confirm-email/\S+", message.body)[0])
    client.post("/accounts/login/", {"login": "new@example.org", "password": password})
    assert client.get("/api/v1/me/").json()["email"] == User.objects.get().email


def test_duplicate_signup_does_not_suppress_the_verification_email(client, password, mailoutbox, monkeypatch):
    form = {"email": "new@example.org", "password1": password}
    duplicate_responses = []

    def post_duplicate_signup(adapter, *args):
        duplicate_responses.append(copy_context().run(Client().post, "/accounts/signup/", form))
        return True

    monkeypatch.setattr(AccountAdapter, "should_send_confirmation_mail", post_duplicate_signup)
    first_response = client.post("/accounts/signup/", form)
    assert [response.url for response in duplicate_responses] == [first_response.url]
    [message] = mailoutbox
    assert "/accounts/confirm-email/" in message.body


def test_concurrent_signups_from_one_ip_address_are_counted_exactly(password, settings):
    settings.ACCOUNT_RATE_LIMITS = {"signup": "8/h/ip"}
    forms = [{"email": f"user{index}@example.org", "password1": password} for index in range(12)]
    run_concurrently([partial(Client().post, "/accounts/signup/", form) for form in forms])
    assert User.objects.count() == 8


def test_rate_limit_counters_are_shared_between_processes(owner, settings):
    settings.MAX_UPLOADS_PER_MINUTE = 1
    connection.close()  # The child process must open a separate connection.
    child_process = get_context("fork").Process(
        target=rate_limits.enforce_upload_rate_limit, args=[SimpleNamespace(user=owner)]
    )
    child_process.start()
    child_process.join()
    with pytest.raises(RateLimitError):
        rate_limits.enforce_upload_rate_limit(SimpleNamespace(user=owner))


def test_concurrent_token_creation_respects_the_maximum(owner, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS_PER_USER", 2)
    assert run_concurrently([partial(tokens.create_token, owner, "laptop")] * 6) == 2


def test_concurrent_deletions_keep_one_organiser(create_account):
    staff_users = [create_account(name, is_staff=True) for name in ("one", "two")]
    assert run_concurrently([partial(deletion.delete_account, user) for user in staff_users]) == 1


def test_concurrent_join_and_deletion_leave_no_active_membership(owner, create_account):
    for index in range(4):
        invitee = create_account(f"invitee{index}")
        invitation = invitations.invite_member(owner, invitee.email, "")
        run_concurrently(
            [
                partial(invitations.accept_invitation, invitee, invitation.pk),
                partial(deletion.delete_account, invitee),
            ]
        )
        assert not invitee.memberships.filter(left_at=None).exists()


def test_concurrent_setup_requests_create_one_organiser(password):
    key = organisers.build_setup_url("").split("/")[2]
    emails = [f"user{index}@example.org" for index in range(4)]
    calls = [partial(organisers.create_first_organiser, key, email, password) for email in emails]
    assert run_concurrently(calls) == 1
    assert users.get_active_organisers().count() == User.objects.count() == 1
