import re
from datetime import timedelta

from django.core import serializers

from leaderboard.accounts import tokens
from leaderboard.accounts.models import Token, get_utc_date


def get_status_code(client, secret):
    return client.get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_token_page_displays_the_secret_once_and_revokes_it(owner, create_session_client, client):
    session_client = create_session_client(owner)
    response = session_client.post("/account/tokens/", {"name": "laptop"})
    secret = re.search(r"easg_[0-9a-f]{64}", response.text)[0]
    assert "no-store" in response["Cache-Control"]
    assert get_status_code(client, secret) == 200
    assert secret[12:] not in session_client.get("/account/tokens/").text + serializers.serialize(
        "json", Token.objects.all()
    )
    session_client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert get_status_code(client, secret) == 401


def test_api_creates_lists_and_revokes_tokens(owner, create_token_client, client):
    api_client = create_token_client(owner)
    created_token = api_client.post("/api/v1/me/tokens/", {"name": "cluster"}).json()
    secret = created_token.pop("token")
    assert get_status_code(client, secret) == 200
    assert api_client.get("/api/v1/me/tokens/").json()[-1] == created_token
    assert api_client.delete(f"/api/v1/me/tokens/{created_token['id']}/").status_code == 204
    assert get_status_code(client, secret) == 401


def test_authentication_requires_the_exact_secret_and_an_active_user(owner, client):
    token, secret = tokens.create_token(owner, "laptop")
    for invalid_secret in ("", secret[:-1], token.prefix, token.digest, f"{secret} {secret}", "é"):
        assert get_status_code(client, invalid_secret) == 401
    owner.is_active = False
    owner.save()
    assert get_status_code(client, secret) == 401


def test_authentication_takes_one_query_after_the_daily_update(owner, django_assert_num_queries):
    _, secret = tokens.create_token(owner, "laptop")
    Token.objects.update(last_used_on=get_utc_date() - timedelta(days=3))
    tokens.find_token(secret)
    with django_assert_num_queries(1):
        token = tokens.find_token(secret)
        assert (token.user, token.last_used_on) == (owner, get_utc_date())
