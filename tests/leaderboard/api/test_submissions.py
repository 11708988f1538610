import pytest

from leaderboard.workers.inline_scoring import process_queued_submissions

LEADERBOARD_PATH = "/api/v1/boards/anticipation-t5/sample/leaderboard/"


@pytest.fixture
def user(create_user):
    return create_user("Alpha")


def get_submission_path(submission, action=""):
    return f"/api/v1/submissions/{submission.uid}/{action and action + '/'}"


def get_team_rows(client):
    return [
        (row["team"], row["method"])
        for row in client.get(LEADERBOARD_PATH).json()["results"]
        if not row["reference"]
    ]


def test_patch_publishes_edits_and_unpublishes(board, user, get_api_client, upload_submission, client):
    submission = upload_submission(user, board, 1, public=False)

    def patch_submission(**changes):
        return get_api_client(user).patch(get_submission_path(submission), changes, "application/json")

    assert patch_submission(public=True, method="Re\nnamed").json()["rank"] == 1
    assert get_team_rows(client) == [("Alpha", "Re named")]
    assert patch_submission(code_url="javascript:alert(1)").status_code == 400
    patch_submission(public=False)
    assert get_team_rows(client) == []


def test_form_encoded_patch_leaves_other_fields_unchanged(board, user, get_api_client, upload_submission):
    submission = upload_submission(user, board, 1, anonymous=True)
    updated_submission = (
        get_api_client(user)
        .patch(get_submission_path(submission), "method=New", "application/x-www-form-urlencoded")
        .json()
    )
    assert (updated_submission["method"], updated_submission["public"], updated_submission["anonymous"]) == (
        "New",
        True,
        True,
    )


def test_anonymous_submission_reveals_its_team_only_to_members(
    board, user, get_api_client, upload_submission, client
):
    submission = upload_submission(user, board, 1, anonymous=True, code_url="https://example.org/alpha")
    for path in (
        get_submission_path(submission),
        LEADERBOARD_PATH,
        LEADERBOARD_PATH.replace("leaderboard", "export/csv"),
    ):
        assert b"Anonymous" in (content := client.get(path).content)
        assert b"alpha" not in content.lower()
    assert client.get(LEADERBOARD_PATH, {"q": "alpha"}).json()["count"] == 0
    assert get_api_client(user).get(get_submission_path(submission)).json()["team"] == "Alpha"


def test_withdrawal_is_permanent_and_ranks_the_next_best_submission(
    board, user, get_api_client, upload_submission, client
):
    upload_submission(user, board, 0.5)
    best_submission = upload_submission(user, board, 0.9)
    assert get_api_client(user).post(get_submission_path(best_submission, "withdraw")).json()["withdrawn"]
    assert get_team_rows(client) == [("Alpha", "Method 0.5")]
    assert client.get(get_submission_path(best_submission)).status_code == 404
    assert (
        get_api_client(user)
        .patch(get_submission_path(best_submission), {"public": True}, "application/json")
        .status_code
        == 409
    )


def test_only_an_unscored_submission_can_be_cancelled(board, user, get_api_client, upload_submission):
    scored_submission, queued_submission = (
        upload_submission(user, board, 0.5),
        upload_submission(user, board, 0.9, score=False),
    )
    assert (
        get_api_client(user).post(get_submission_path(queued_submission, "cancel")).json()["status"]
        == "cancelled"
    )
    assert process_queued_submissions() == 0
    assert get_api_client(user).post(get_submission_path(scored_submission, "cancel")).status_code == 409


def test_team_can_download_its_submission_file(
    board, user, get_api_client, upload_submission, build_predictions_file
):
    response = get_api_client(user).get(get_submission_path(upload_submission(user, board, 0.5), "file"))
    assert response.getvalue() == build_predictions_file(board, 0.5).read()
    assert response["Content-Disposition"] == 'attachment; filename="predictions.json"'


def test_list_contains_the_team_submissions_newest_first(
    board, user, create_user, get_api_client, upload_submission
):
    upload_submission(user, board, 0.5)
    upload_submission(create_user("Beta"), board, 0.6)
    upload_submission(create_user(teammate=user), board, 0.7, public=False)
    rows = get_api_client(user).get("/api/v1/submissions/").json()["results"]
    assert [row["method"] for row in rows] == ["Method 0.7", "Method 0.5"]


def test_details_expose_only_breakdowns_to_the_public(board, user, get_api_client, upload_submission, client):
    submission = upload_submission(user, board, 0.5)
    team_details, public_details = (
        api_client.get(get_submission_path(submission, "details")).json()
        for api_client in (get_api_client(user), client)
    )
    assert team_details["worst"]
    assert team_details["confusions"]
    assert (public_details["worst"], public_details["confusions"], public_details["breakdowns"]) == (
        [],
        [],
        team_details["breakdowns"],
    )


def test_comparison_reports_paired_differences_on_the_same_board(board, user, upload_submission, client):
    best_submission, worst_submission = upload_submission(user, board, 1), upload_submission(user, board, 0)

    def get_comparison(submission, other_submission):
        return client.get(get_submission_path(submission, f"compare/{other_submission.uid}")).json()[
            "metrics"
        ]["action_top5"]

    assert (
        get_comparison(best_submission, worst_submission)["difference"],
        get_comparison(best_submission, worst_submission)["significant"],
    ) == (100, True)
    assert (
        get_comparison(best_submission, best_submission)["interval"],
        get_comparison(best_submission, best_submission)["significant"],
    ) == ([0, 0], False)
    other_board_submission = best_submission.team.submissions.model.objects.exclude(board=board).first()
    assert (
        client.get(get_submission_path(best_submission, f"compare/{other_board_submission.uid}")).status_code
        == 409
    )
