import re

import pytest
from django.test import Client
from rest_framework.test import APIClient

from evaluation.datasets import DATASETS
from leaderboard.accounts import invitations, teams, tokens, users
from tests.leaderboard.extending.toy_dataset import CUPS

PASSWORD = "plum-orbit-candle"


@pytest.fixture
def password():
    return PASSWORD


@pytest.fixture
def create_account(db):
    def create_verified_user(name, **fields):
        user = users.get_or_create_verified_user(f"{name}@example.org")
        user.set_password(PASSWORD)
        for field, value in fields.items():
            setattr(user, field, value)
        user.save()
        return user

    return create_verified_user


@pytest.fixture
def join_team():
    def invite_and_accept(owner, user):
        invitation = invitations.invite_member(owner, user.email, "http://testserver")
        invitations.accept_invitation(user, invitation.pk)
        return user

    return invite_and_accept


@pytest.fixture
def owner(create_account):
    user = create_account("owner")
    teams.create_team(user, "Graph Lab")
    return user


@pytest.fixture
def team_member(create_account, owner, join_team):
    return join_team(owner, create_account("member"))


@pytest.fixture
def staff_user(create_account):
    return create_account("staff", is_staff=True)


@pytest.fixture
def second_dataset(monkeypatch):
    monkeypatch.setitem(DATASETS, CUPS.name, CUPS)
    return CUPS


@pytest.fixture
def create_session_client():
    def create_client(user):
        client = Client()
        client.force_login(user)
        return client

    return create_client


@pytest.fixture
def create_token_client():
    def create_client(user):
        client = APIClient(HTTP_AUTHORIZATION=f"Bearer {tokens.create_token(user, 'test')[1]}")
        client.default_format = "json"
        return client

    return create_client


@pytest.fixture
def get_last_email_link(mailoutbox):
    return lambda: re.search(r"http://testserver(/\S+)", mailoutbox[-1].body)[1]
