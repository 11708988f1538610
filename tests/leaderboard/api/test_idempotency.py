"""A retry with the same idempotency key must repeat the same metadata."""

import pytest

from leaderboard.submissions.models import Submission


@pytest.mark.parametrize(
    ("changes", "expected_fields"),
    [
        ({"anonymous": True}, "anonymous"),
        ({"public": False}, "public"),
        ({"method": "Other", "public": False, "anonymous": True}, "method, public, anonymous"),
    ],
)
def test_retry_with_other_metadata_names_the_differing_fields(
    board, create_user, get_api_client, build_predictions_file, changes, expected_fields
):
    api_client = get_api_client(create_user("Ada"))

    def post_submission(**fields):
        form_data = {"file": build_predictions_file(board, 1), "method": " Once ", "public": True} | fields
        return api_client.post(
            f"/api/v1/boards/{board}/submissions/", form_data, headers={"Idempotency-Key": "key"}
        )

    uid = post_submission().json()["id"]
    response = post_submission(**changes)
    assert response.status_code == 409
    assert f"{uid}, which differs in: {expected_fields}." in response.json()["detail"]
    assert post_submission().json()["id"] == uid
    assert Submission.objects.filter(reference=False).count() == 1
