from datetime import UTC, datetime

import pytest
from django.utils import timezone

from evaluation.datasets import DEFAULT_DATASET


def test_pages_and_api_use_the_user_time_zone(owner, create_session_client, create_token_client):
    owner.licence_confirmations.create(
        dataset_name=DEFAULT_DATASET.name, confirmed_at=datetime(2026, 1, 1, 20, tzinfo=UTC)
    )
    session_client, api_client = create_session_client(owner), create_token_client(owner)
    session_client.post("/account/", {"time_zone": "Asia/Tokyo", "mail_slow_results": "on"})
    assert "2 Jan 2026, 05:00 JST" in session_client.get("/account/licence/").text

    account = api_client.patch("/api/v1/me/", {"time_zone": "Europe/Rome"}).json()
    assert account["licence"]["confirmed_at"] == "2026-01-01T21:00:00+01:00"
    assert account["mail_slow_results"] is True
    assert api_client.get("/api/v1/me/").json() == account
    assert timezone.get_current_timezone_name() == "UTC"


@pytest.mark.parametrize("time_zone", ["Mars/Olympus", "../../etc/passwd", "", None])
def test_unknown_time_zone_is_rejected(owner, create_token_client, time_zone):
    response = create_token_client(owner).patch("/api/v1/me/", {"time_zone": time_zone})
    assert "time_zone" in response.json()["fields"]


def test_email_preference_label_states_the_slow_result_threshold(owner, client, settings):
    client.force_login(owner)
    assert f"more than {settings.SLOW_RESULT_THRESHOLD_SECONDS:g} seconds" in client.get("/account/").text


def test_only_preferences_can_be_patched(owner, create_token_client):
    response = create_token_client(owner).patch(
        "/api/v1/me/", {"organiser": True, "is_staff": True, "email": "x@example.org"}
    )
    assert (response.json()["organiser"], response.json()["email"]) == (False, owner.email)


def test_login_redirect_from_post_only_view_omits_next_parameter(db, client):
    assert client.post("/account/team/rename/", {"name": "New"})["Location"] == "/accounts/login/"


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("post", "/account/tokens/987654/revoke/"),
        ("post", "/account/invitations/987654/accept/"),
        ("get", "/account/team/members/987654/remove/"),
        ("get", "/boards/edge-cls/unknown/"),  # ServiceErrorMiddleware handles this one.
    ],
)
def test_not_found_error_renders_html_404(owner, create_session_client, method, path):
    response = getattr(create_session_client(owner), method)(path)
    assert response.resolver_match.url_name
    assert (response.status_code, response["Content-Type"]) == (404, "text/html; charset=utf-8")
