"""A challenge on a hidden split, using only management commands, the admin and the API."""

from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError

from leaderboard.boards.selectors import get_board
from leaderboard.submissions.models import Score
from leaderboard.workers.inline_scoring import process_queued_submissions

BOARD_URL = "/api/v1/boards/anticipation-t5/test/"
JSON_CONTENT_TYPE = "application/json"


def test_challenge_from_creation_to_final_ranking(
    site,
    master_path,
    organiser,
    client,
    create_user,
    get_api_client,
    build_predictions_file,
    time_machine,
    run_management_command,
):
    time_machine.move_to(datetime(2030, 5, 31, 12, tzinfo=UTC))
    run_management_command(
        "import_hidden", master_path, "--split=test", "--track=anticipation-t5", "--live-share=0.5"
    )
    board = get_board("anticipation-t5", "test")
    client.force_login(organiser)
    form_data = {
        "name": "Cup",
        "slug": "cup",
        "rules": "Be fair.",
        "contact": "cup@example.org",
        "boards": board.pk,
        "requires_registration": "false",
    }
    date_fields = {
        "opens_at_0": "2030-06-01",
        "opens_at_1": "00:00",
        "closes_at_0": "2030-06-03",
        "closes_at_1": "00:00",
    }
    formset_fields = {"announcements-TOTAL_FORMS": 0, "announcements-INITIAL_FORMS": 0}
    assert (
        client.post("/admin/challenges/challenge/add/", form_data | date_fields | formset_fields).status_code
        == 302
    )
    client.logout()

    users = [create_user() for _ in range(3)]
    owner_client, member_client, other_team_client = map(get_api_client, users)
    for api_client in (owner_client, member_client, other_team_client):
        api_client.post("/api/v1/me/licence/", {"confirmed": True}, JSON_CONTENT_TYPE)
    owner_client.post("/api/v1/team/", {"name": "Ants"}, JSON_CONTENT_TYPE)
    other_team_client.post("/api/v1/team/", {"name": "Bees"}, JSON_CONTENT_TYPE)
    invitation_id = owner_client.post(
        "/api/v1/team/invitations/", {"email": users[1].email}, JSON_CONTENT_TYPE
    ).json()["id"]

    def post_submission(api_client, method, live_accuracy, final_accuracy):
        fields = {
            "file": build_predictions_file(board, live_accuracy, final_accuracy),
            "method": method,
            "public": True,
        }
        return api_client.post(f"{BOARD_URL}submissions/", fields)

    def get_ranked_methods(**query):
        rows = client.get(f"{BOARD_URL}leaderboard/", query).json()["results"]
        return [row["method"] for row in rows if not row["reference"]]

    assert post_submission(owner_client, "Too early", 1, 1).status_code == 409
    time_machine.shift(timedelta(days=1))
    assert post_submission(member_client, "Not accepted yet", 1, 1).status_code == 403
    member_client.post(f"/api/v1/me/invitations/{invitation_id}/accept/")

    # Teammates share three uploads a day.
    post_submission(owner_client, "Overfitted", 1, 0.1)
    selected_url = post_submission(member_client, "Sound", 0.5, 0.9)["Location"]
    post_submission(owner_client, "Weak", 0.2, 0.2)
    assert post_submission(member_client, "Fourth", 1, 1).status_code == 429
    post_submission(other_team_client, "Lucky", 0.3, 1)
    process_queued_submissions()
    assert get_ranked_methods() == ["Overfitted", "Lucky"]
    assert member_client.post(f"{selected_url}pick/").json()["picked"]

    # Bees select no final submission, so their best live one, uploaded in the last second, is used.
    time_machine.move_to(datetime(2030, 6, 2, 23, 59, 59, tzinfo=UTC), tick=False)
    with pytest.raises(CommandError, match="has not closed"):
        run_management_command("reveal", "anticipation-t5", "test")
    last_url = post_submission(other_team_client, "Last second", 0.8, 0.6)["Location"]
    time_machine.shift(timedelta(seconds=2))
    assert post_submission(owner_client, "Too late", 1, 1).status_code == 409
    with pytest.raises(CommandError, match="still being scored"):
        run_management_command("reveal", "anticipation-t5", "test")
    process_queued_submissions()
    assert (
        other_team_client.post(f"{last_url}pick/").status_code
        == other_team_client.post(f"{last_url}withdraw/").status_code
        == 409
    )
    assert (get_ranked_methods(part="final"), member_client.get(selected_url).json()["final_metrics"]) == (
        [],
        None,
    )

    run_management_command("reveal", "anticipation-t5", "test")
    for is_rescored in (False, True):
        assert (get_ranked_methods(), get_ranked_methods(part="live")) == (
            ["Sound", "Last second"],
            ["Overfitted", "Last second"],
        )
        assert member_client.get(selected_url).json()["final_metrics"]["action_top5"] == pytest.approx(
            90, abs=2
        )
        challenge = client.get("/api/v1/challenges/cup/").json()
        assert (challenge["state"], challenge["rankings"][0]["part"]) == ("closed", "final")
        assert [row["team"] for row in challenge["overall"]] == ["Ants", "Bees"]
        assert Score.objects.filter(submission__method="Sound").count() == (4 if is_rescored else 2)
        run_management_command("rescore", "anticipation-t5", "test")
        process_queued_submissions()
