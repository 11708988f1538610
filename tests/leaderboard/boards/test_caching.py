import pytest

from leaderboard.accounts import bans
from leaderboard.accounts.teams import get_user_team, rename_team
from leaderboard.submissions import actions, moderation

URLS = ["/boards/anticipation-t5/sample/", "/api/v1/boards/anticipation-t5/sample/leaderboard/"]
NAME_REMOVING_CHANGES = {
    "unpublish": lambda user, submission: actions.edit_submission(user, submission, {"public": False}),
    "anonymous": lambda user, submission: actions.edit_submission(user, submission, {"anonymous": True}),
    "withdraw": actions.withdraw_submission,
    "hide": lambda user, submission: moderation.hide_submission(None, submission, "Why."),
    "ban": lambda user, submission: bans.ban_team(None, get_user_team(user), "Why."),
    "rename": lambda user, submission: rename_team(user, "Other"),
}


@pytest.mark.parametrize("change", NAME_REMOVING_CHANGES)
def test_change_invalidates_cached_board(board, create_user, upload_submission, client, change):
    def get_name_visibility():
        return [b"Lovelace" in client.get(url).content for url in URLS]

    assert get_name_visibility() == [False, False]
    user = create_user("Lovelace")
    submission = upload_submission(user, board, 1)
    assert get_name_visibility() == [True, True]
    NAME_REMOVING_CHANGES[change](user, submission)
    assert get_name_visibility() == [False, False]


@pytest.mark.parametrize("url", URLS)
def test_cache_hit_runs_one_query_and_returns_identical_response(
    board, client, django_assert_num_queries, url
):
    uncached_response = client.get(url)
    with django_assert_num_queries(1):
        cached_response = client.get(url)
    assert (cached_response.content, dict(cached_response.headers)) == (
        uncached_response.content,
        dict(uncached_response.headers),
    )


def test_authenticated_request_bypasses_cache(board, create_user, client):
    anonymous_content = client.get(URLS[0]).content
    client.force_login(create_user("Lovelace"))
    assert client.get(URLS[0]).content != anonymous_content
    client.logout()
    assert client.get(URLS[0]).content == anonymous_content
