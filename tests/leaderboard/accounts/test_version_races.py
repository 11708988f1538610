"""A change that commits after a form's first version check and before its service's lock is a conflict."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.cache import cache
from django.db import connection
from django.urls import reverse

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import licence, teams
from leaderboard.accounts.models import Invitation, User
from leaderboard.accounts.views import base, form_states
from leaderboard.core.form_versions import encode_version


@pytest.fixture
def before_service(monkeypatch):
    """`before_service(callback)` calls `callback` between each form's first version check and its service."""
    bind_version_check = base._bind_version_check

    def set_callback(callback):
        def call_and_bind(*arguments):
            callback()
            return bind_version_check(*arguments)

        monkeypatch.setattr(base, "_bind_version_check", call_and_bind)

    return set_callback


@pytest.fixture
def post_stale_form(owner, create_session_client, before_service):
    """`post_stale_form(url, state, change, **fields)` posts as `owner` during `change`, and expects 409."""

    def post_form(url, state, change, **fields):
        before_service(change)
        response = create_session_client(owner).post(url, fields | {"form_version": encode_version(state)})
        assert response.status_code == 409
        assert "the form is out of date" in response.text
        owner.refresh_from_db()
        return response

    return post_form


def read_version(response):
    return re.search(r'name="form_version" value="([^"]*)"', response.text)[1]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("url_name", "field_name", "values"),
    [("rename_team", "name", ["Lab A", "Lab B"]), ("account", "time_zone", ["Asia/Tokyo", "Europe/Rome"])],
)
def test_only_one_of_two_simultaneous_saves_succeeds(
    owner, create_session_client, before_service, request, url_name, field_name, values
):
    request.addfinalizer(cache.clear)
    clients = [create_session_client(owner) for _ in values]
    version = encode_version(form_states.get_rename_state(owner))
    if url_name == "account":
        version = read_version(clients[0].get(reverse("account")))
    before_service(Barrier(2, timeout=30).wait)

    def post_value(client, value):
        try:
            return client.post(reverse(url_name), {field_name: value, "form_version": version}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as executor:
        status_codes = list(executor.map(post_value, clients, values))
    assert sorted(status_codes) == [302, 409]
    owner.refresh_from_db()
    assert values[status_codes.index(302)] in (owner.time_zone, owner.membership.team.name)


def test_conflict_under_the_lock_merges_current_preferences(owner, create_session_client, before_service):
    client = create_session_client(owner)
    fields = {"time_zone": owner.time_zone, "form_version": read_version(client.get(reverse("account")))}
    before_service(lambda: User.objects.update(time_zone="Asia/Tokyo"))
    response = client.post(reverse("account"), fields | {"mail_slow_results": "on"})
    assert response.status_code == 409
    form = response.context["form"]
    assert (form["time_zone"].value(), form["mail_slow_results"].value()) == ("Asia/Tokyo", True)
    assert read_version(response) == read_version(client.get(reverse("account")))


def test_invitation_is_not_sent_for_another_team(owner, post_stale_form):
    def switch_team():
        teams.leave_team(owner)
        teams.create_team(owner, "Other Lab")

    post_stale_form(reverse("invite"), form_states.get_team_state(owner), switch_team, email="a@example.org")
    assert not Invitation.objects.exists()


@pytest.mark.parametrize("url_name", ["leave_team", "delete_account"])
def test_last_member_does_not_depart_without_warning(owner, team_member, password, post_stale_form, url_name):
    state, fields = form_states.get_departure_state(owner), {"email": owner.email, "password": password}
    post_stale_form(reverse(url_name), state, lambda: teams.leave_team(team_member), **fields)
    assert owner.is_active
    assert owner.membership


@pytest.mark.parametrize("url_name", ["licence", "withdraw_licence"])
def test_concurrently_granted_licence_is_kept(owner, post_stale_form, url_name):
    post_stale_form(
        reverse(url_name, kwargs={"dataset_name": DEFAULT_DATASET.name}),
        form_states.get_licence_state(owner, DEFAULT_DATASET),
        lambda: licence.grant_licence_access(owner, DEFAULT_DATASET),
        confirmed="on",
        holder="Another holder",
    )
    assert licence.find_confirmation(owner, DEFAULT_DATASET).approved_at
