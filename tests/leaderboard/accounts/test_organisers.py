import io
import time

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import bans, licence, organisers, teams, tokens
from leaderboard.accounts.models import LicencePolicy, Team, User

pytestmark = pytest.mark.django_db


def run_command(*arguments):
    """Run the management command `arguments` and return the last line of its output."""
    stdout = io.StringIO()
    call_command(*arguments, stdout=stdout)
    return stdout.getvalue().splitlines()[-1]


def test_setup_url_works_once(client, password):
    url = organisers.build_setup_url("http://testserver/")
    assert client.post(url, {"email": "first@example.org", "password1": "123"}).status_code == 400
    response = client.post(url, {"email": "first@example.org", "password1": password}, follow=True)
    assert (response.status_code, response.request["PATH_INFO"]) == (200, "/console/")

    second_response = Client().post(url, {"email": "second@example.org", "password1": password})
    assert (second_response.status_code, "has been used" in second_response.text) == (403, True)
    assert organisers.build_setup_url("http://testserver") is None
    assert User.objects.get().check_password(password)


def test_altered_or_expired_setup_url_is_rejected(client, monkeypatch):
    url, expiry_timestamp = organisers.build_setup_url(""), time.time() + 25 * 3600
    assert client.get(url).status_code == 200
    assert client.get(url[:-2] + "/").status_code == 403
    monkeypatch.setattr(time, "time", lambda: expiry_timestamp)
    assert client.get(url).status_code == 403


def test_make_organiser_prints_a_password_reset_url(client, password):
    url = run_command("make_organiser", "next@example.org", "--url", "http://testserver")
    client.post(client.get(url).url, {"password1": password, "password2": password})
    assert client.get("/admin/").status_code == 200


def test_make_organiser_keeps_an_existing_password(owner, password):
    assert "signs in as before" in run_command("make_organiser", owner.email)
    owner.refresh_from_db()
    assert (owner.is_staff, owner.check_password(password)) == (True, True)


def test_make_organiser_discards_the_password_of_an_unverified_account(client, password):
    client.post("/accounts/signup/", {"email": "organiser@example.org", "password1": password})
    run_command("make_organiser", "organiser@example.org")
    client.post("/accounts/login/", {"login": "organiser@example.org", "password": password})
    assert client.get("/admin/").status_code == 302


def test_create_team_prints_a_valid_token_as_the_last_line():
    LicencePolicy.objects.create(approval_required=True)
    first_secret, second_secret = (
        run_command("create_team", "张伟", "--email", "Lead@Example.org") for _ in range(2)
    )
    user = tokens.find_token(first_secret).user
    assert (user.email, teams.get_user_team(user).name, user.membership.is_owner) == (
        "lead@example.org",
        "张伟",
        True,
    )
    assert licence.can_read_real_data(user, DEFAULT_DATASET)
    assert tokens.find_token(second_secret).user == user


@pytest.mark.parametrize(
    ("name", "email", "expected_message"),
    [
        ("New", "nobody", "not an email address"),
        ("graph lab", "new@example.org", "already called"),
        ("New", "owner@example.org", "already on the team"),
        ("Anonymous", "new@example.org", "site itself uses"),
        ("", "new@example.org", "empty"),
    ],
)
def test_create_team_reports_invalid_input_and_creates_no_rows(owner, name, email, expected_message):
    with pytest.raises(CommandError, match=expected_message):
        run_command("create_team", name, "--email", email)
    assert (User.objects.count(), Team.objects.count()) == (1, 1)


def test_create_team_grants_only_the_licence_of_the_dataset_option(second_dataset):
    secret = run_command(
        "create_team", "Lab", "--email", "lead@example.org", "--dataset", second_dataset.name
    )
    user = tokens.find_token(secret).user
    assert licence.can_read_real_data(user, second_dataset)
    assert not licence.can_read_real_data(user, DEFAULT_DATASET)


def test_create_team_rejects_a_banned_team(owner, staff_user):
    bans.ban_team(staff_user, teams.get_user_team(owner), "Several accounts")
    with pytest.raises(CommandError, match="banned"):
        run_command("create_team", "Graph Lab", "--email", owner.email)
