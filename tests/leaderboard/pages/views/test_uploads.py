import pytest
from django.core.files.base import ContentFile

from leaderboard.boards.rules import configure_board
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions

URL = "/boards/anticipation-t5/sample/upload/"


@pytest.fixture
def post_upload_form(board, user, build_predictions_file, fetch_page):
    def post_form(status=200, headers=None, **fields):
        form = {"file": build_predictions_file(board, 1.0), "method": "Mine"} | fields
        return fetch_page(URL, user, post=form, status=status, headers=headers)

    return post_form


def get_team_submissions():
    return Submission.objects.filter(reference=False)


def test_result_is_polled_until_scored(post_upload_form, user, fetch_page):
    result = post_upload_form(code_url="example.org/code").select_one("#result")
    assert "Waiting for a worker" in result.get_text()
    process_queued_submissions()
    page = fetch_page(URL + result["hx-get"], user)
    assert not page.select_one("#result").has_attr("hx-get")
    assert "100.00" in page.get_texts("#result strong")
    assert "Would rank#1" in page.main_text
    assert page.get_texts("#result button") == [f"Publish as {user.membership.team}", "Publish anonymously"]
    assert "99 uploads left" in page.main_text
    assert (get_team_submissions().get().public, get_team_submissions().get().code_url) == (
        False,
        "https://example.org/code",
    )


def test_invalid_file_shows_issues_and_preserves_form(post_upload_form, user, fetch_page):
    post_upload_form(
        file=ContentFile(b'{"predictions": {}}', "empty.json"),
        description="Long text",
        representation="video",
    )
    process_queued_submissions()
    page = fetch_page(f"{URL}?entry={get_team_submissions().get().uid}", user)
    for issue in get_team_submissions().get().errors:
        assert all(" ".join(value.split()) in page.main_text for value in issue.values() if value)
    assert "empty.json has" in page.main_text
    assert page.select_one("[name=method]")["value"] == "Mine"
    assert page.get_texts("textarea") == ["Long text"]
    assert page.select_one("[name=representation] [selected]")["value"] == "video"
    assert "100 uploads left" in page.main_text


def test_quota_error_preserves_form(board, post_upload_form):
    configure_board(None, board, {"daily_limit": 1})
    post_upload_form()
    page = post_upload_form(429, method="Second")
    assert "has used today's 1" in page.get_texts("#result")[0]
    assert page.select_one("[name=method]")["value"] == "Second"
    # htmx does not swap in 4xx responses.
    assert "has used today's 1" in post_upload_form(200, {"HX-Request": "true"}).get_texts("#result")[0]
    assert get_team_submissions().count() == 1


@pytest.mark.parametrize("missing_field", ["file", "method"])
def test_missing_field_is_named_in_error(post_upload_form, missing_field):
    assert "is required" in post_upload_form(400, **{missing_field: ""}).get_texts("#result")[0]
    assert not get_team_submissions().exists()


def test_repeated_idempotency_key_creates_one_submission(post_upload_form, user, fetch_page):
    key = fetch_page(URL, user).select_one("#key")["value"]
    post_upload_form(idempotency_key=key)
    assert post_upload_form(idempotency_key=key).select_one("#key")["value"] != key
    assert get_team_submissions().count() == 1


def test_only_organiser_can_create_reference_submission(
    board, post_upload_form, organiser, build_predictions_file, fetch_page
):
    post_upload_form(403, reference="on")
    fetch_page(
        URL,
        organiser,
        post={"file": build_predictions_file(board, 0.5), "method": "Theirs", "reference": "on"},
    )
    assert Submission.objects.get(method="Theirs").reference


def test_user_without_session_or_team_sees_instructions(
    board, create_user, build_predictions_file, fetch_page
):
    assert f"/accounts/login/?next={URL}" in fetch_page(URL).link_urls
    assert "Create a team" in fetch_page(URL, create_user()).main_text
    page = fetch_page(URL, post={"file": build_predictions_file(board, 0.5), "method": "Mine"}, status=403)
    assert "signed out" in page.main_text


def test_page_shows_commands_for_board(user, fetch_page):
    commands = " ".join(fetch_page(URL, user).get_texts("pre"))
    assert "--track anticipation-t5 --split sample" in commands
    assert "http://testserver/api/v1/boards/anticipation-t5/sample/submissions/" in commands


def test_other_team_submission_does_not_prefill_form(board, user, other_user, upload_submission, fetch_page):
    page = fetch_page(f"{URL}?entry={upload_submission(other_user, board, 0.5).uid}", user)
    assert not page.select_one("[name=method]").has_attr("value")
