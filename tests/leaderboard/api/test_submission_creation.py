import json

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from evaluation.formats import limits
from evaluation.tracks import TRACKS
from leaderboard.boards.downloads import load_example_file
from leaderboard.boards.rules import configure_board
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.ego4d_tracks import EGO4D_TRACKS

UPLOAD_PATH = "/api/v1/boards/anticipation-t5/sample/submissions/"


@pytest.fixture
def api_client(create_user, get_api_client):
    return get_api_client(create_user("Alpha"))


def test_submission_is_queued_scored_and_private_by_default(
    board, api_client, build_predictions_file, client
):
    response = api_client.post(UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Oracle"})
    assert (response.status_code, response.json()["status"], response.json()["metrics"]) == (
        202,
        "queued",
        None,
    )

    process_queued_submissions()
    submission = api_client.get(response["Location"]).json()
    assert (submission["status"], submission["errors"], submission["public"]) == ("scored", [], False)
    assert (submission["metrics"]["action_top5"], submission["intervals"]["action_top5"]) == (100, [100, 100])
    assert (submission["rank"], submission["would_rank"]) == (None, 1)
    assert client.get(response["Location"]).status_code == 404
    assert b"Oracle" not in client.get("/api/v1/boards/anticipation-t5/sample/leaderboard/").content


@pytest.mark.parametrize("track", EGO4D_TRACKS)
def test_example_file_of_each_board_is_scored(site, api_client, client, track):
    example = client.get(f"/api/v1/boards/{track}/sample/example/").content
    form_data = {"file": ContentFile(example, "example"), "method": "Example", "public": "true"}
    response = api_client.post(f"/api/v1/boards/{track}/sample/submissions/", form_data)
    process_queued_submissions()
    submission = client.get(response["Location"]).json()
    assert list(submission["metrics"]) == [column.key for column in TRACKS[track].columns]


def test_invalid_file_reports_the_first_errors_and_uses_no_quota(board, api_client, build_predictions_file):
    sample_ids = json.load(build_predictions_file(board, 1))["predictions"]
    file = ContentFile(json.dumps(dict.fromkeys(sample_ids, 7)).encode(), "numbers.json")
    response = api_client.post(UPLOAD_PATH, {"file": file, "method": "Broken"})
    process_queued_submissions()
    submission = api_client.get(response["Location"]).json()
    assert (submission["status"], len(submission["errors"]), submission["error_count"]) == (
        "invalid",
        20,
        len(sample_ids),
    )
    assert submission["errors"][0]["id"] in sample_ids
    assert submission["errors"][0]["fix"]
    assert api_client.get("/api/v1/boards/anticipation-t5/sample/").json()["quota"]["left"] == 100


def test_file_for_another_board_reports_the_matching_board(board, api_client):
    file = ContentFile(load_example_file(board).content, "example.json")
    response = api_client.post(
        "/api/v1/boards/summarization/sample/submissions/", {"file": file, "method": "Lost"}
    )
    process_queued_submissions()
    assert "anticipation-t5" in str(api_client.get(response["Location"]).json()["errors"])


@pytest.mark.parametrize(
    ("fields", "invalid_field"),
    [
        ({"method": ""}, "method"),
        ({"method": "x" * 121}, "method"),
        ({"method": "a\x00b"}, "method"),
        ({"code_url": "javascript:alert(1)"}, "code_url"),
        ({"paper_url": "ftp://example.org/paper.pdf"}, "paper_url"),
        ({"representation": "pixels"}, "representation"),
        ({"file": "predictions.json"}, "file"),
    ],
)
def test_validation_error_names_the_invalid_field(
    board, api_client, build_predictions_file, fields, invalid_field
):
    response = api_client.post(
        UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Fine"} | fields
    )
    assert (response.status_code, list(response.json()["fields"])) == (400, [invalid_field])


def test_text_instead_of_a_file_reports_the_curl_syntax(board, api_client):
    assert (
        "file=@PATH"
        in api_client.post(UPLOAD_PATH, {"file": "predictions.json", "method": "M"}).json()["detail"]
    )


def test_submission_requires_a_token_and_a_team(
    board, client, create_user, get_api_client, build_predictions_file
):
    response = client.post(UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "M"})
    assert (response.status_code, "Bearer TOKEN" in response.json()["detail"]) == (401, True)
    response = get_api_client(create_user()).post(
        UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "M"}
    )
    assert (response.status_code, "Create a team" in response.json()["detail"]) == (403, True)


def test_exceeded_quota_returns_429_and_stores_no_file(board, api_client, build_predictions_file):
    configure_board(None, board, {"daily_limit": 1})
    api_client.post(UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "First"})
    files = default_storage.listdir("submissions")
    response = api_client.post(UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Second"})
    assert response.status_code == 429
    assert 0 < int(response["Retry-After"]) <= 86_400
    assert default_storage.listdir("submissions") == files


def test_oversized_file_returns_413(board, api_client, build_predictions_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100)
    response = api_client.post(UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Big"})
    assert (response.status_code, "limit" in response.json()["detail"]) == (413, True)


def test_retry_with_the_same_idempotency_key_succeeds_on_a_paused_board(
    board, api_client, build_predictions_file
):
    def post_submission(accuracy):
        form_data = {"file": build_predictions_file(board, accuracy), "method": "Once"}
        return api_client.post(UPLOAD_PATH, form_data, headers={"Idempotency-Key": "k"})

    first_id = post_submission(1).json()["id"]
    configure_board(None, board, {"daily_limit": 1, "paused": True})
    assert post_submission(1).json()["id"] == first_id
    assert post_submission(0.5).status_code == 409
    assert Submission.objects.filter(method="Once").count() == 1


def test_only_an_organiser_can_create_a_reference_submission(
    board, api_client, organiser, get_api_client, build_predictions_file
):
    def post_submission(client):
        reference_fields = {"reference": True, "provenance": json.dumps({"seed": 0})}
        return client.post(
            UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Baseline"} | reference_fields
        )

    assert post_submission(api_client).status_code == 403
    submission = post_submission(get_api_client(organiser)).json()
    assert (submission["reference"], submission["provenance"]) == (True, {"seed": 0})


def test_path_without_trailing_slash_redirects_with_308(site, api_client):
    response = api_client.post(UPLOAD_PATH.rstrip("/"))
    assert (response.status_code, response["Location"]) == (308, UPLOAD_PATH)


def test_unknown_field_is_rejected(board, api_client, build_predictions_file):
    fields = {"method": "Blind", "public": True}
    response = api_client.post(
        UPLOAD_PATH, {"file": build_predictions_file(board, 1), "anonymus": True} | fields
    )
    assert (response.status_code, list(response.json().get("fields", ()))) == (400, ["anonymus"])
    submission_path = api_client.post(
        UPLOAD_PATH, {"file": build_predictions_file(board, 1), "method": "Blind"}
    )["Location"]
    assert (
        api_client.patch(submission_path, {"anonymus": True} | fields, "application/json").status_code == 400
    )
    assert not api_client.get(submission_path).json()["public"]
