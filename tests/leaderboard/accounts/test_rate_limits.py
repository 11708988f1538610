from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from leaderboard.accounts import rate_limits, teams
from leaderboard.core.exceptions import RateLimitError


def test_page_and_api_share_the_upload_rate_limit(
    board, owner, team_member, create_session_client, create_token_client, build_predictions_file, settings
):
    settings.MAX_UPLOADS_PER_MINUTE = 2

    def post_to_page(user):
        form_data = {"file": build_predictions_file(board, 0.5), "method": "Page"}
        return create_session_client(user).post(f"/boards/{board}/upload/", form_data)

    def post_to_api(user):
        form_data = {"file": build_predictions_file(board, 0.5), "method": "API"}
        return create_token_client(user).post(
            f"/api/v1/boards/{board}/submissions/", form_data, format="multipart"
        )

    assert [post(owner).status_code for post in (post_to_page, post_to_api, post_to_page)] == [302, 202, 429]
    response = post_to_api(owner)
    assert "2 uploads a minute" in response.json()["detail"]
    assert 0 < int(response["Retry-After"]) <= 60
    assert teams.get_user_team(owner).submissions.count() == 2
    assert post_to_api(team_member).status_code == 202


def test_upload_rate_limit_is_per_user_and_reports_retry_time(owner, team_member, settings, monkeypatch):
    settings.MAX_UPLOADS_PER_MINUTE = 1
    rate_limits.enforce_upload_rate_limit(SimpleNamespace(user=owner))
    with pytest.raises(RateLimitError, match="Try again in") as error_info:
        rate_limits.enforce_upload_rate_limit(SimpleNamespace(user=owner))
    rate_limits.enforce_upload_rate_limit(SimpleNamespace(user=team_member))
    assert error_info.value.retry_at <= timezone.now() + timedelta(minutes=1)
    monkeypatch.setattr(timezone, "now", lambda: error_info.value.retry_at)
    rate_limits.enforce_upload_rate_limit(SimpleNamespace(user=owner))
