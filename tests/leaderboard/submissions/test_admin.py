import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from leaderboard.audit.models import Event
from leaderboard.boards.rules import configure_board
from leaderboard.submissions import moderation

CHANGELIST_URL = "/admin/submissions/submission/"


@pytest.fixture
def organiser_client(client, organiser):
    client.force_login(organiser)
    return client


def test_hide_action_requires_reason_and_reports_it_to_team_and_audit_log(
    board, organiser_client, create_user, upload_submission, get_api_client
):
    user = create_user("Ada")
    submission = upload_submission(user, board, 0.9)
    form_data = {"action": "hide_submissions", "_selected_action": submission.pk}
    assert b'name="reason"' in organiser_client.post(CHANGELIST_URL, form_data).content
    assert submission.leaderboard_rows.exists()

    organiser_client.post(CHANGELIST_URL, form_data | {"reason": "Trained on val."})
    assert not submission.leaderboard_rows.exists()
    assert (
        get_api_client(user).get(f"/api/v1/submissions/{submission.uid}/").json()["hidden_reason"]
        == "Trained on val."
    )
    event = Event.objects.first()
    assert (event.actor, event.action) == ("organiser@example.org", "hid an entry")
    assert b"Trained on val." in organiser_client.get("/admin/audit/event/").content


def test_verify_and_export_actions(board, organiser_client, create_user, upload_submission):
    submission = upload_submission(create_user("Ada"), board, 1)
    organiser_client.post(CHANGELIST_URL, {"action": "verify_submissions", "_selected_action": submission.pk})
    assert organiser_client.get("/api/v1/boards/anticipation-t5/sample/leaderboard/").json()["results"][0][
        "verified"
    ]
    assert (
        b"Ada,Method 1"
        in organiser_client.post(
            CHANGELIST_URL, {"action": "export_submissions", "_selected_action": submission.pk}
        ).content
    )
    assert b"Method 1" in organiser_client.get(f"{CHANGELIST_URL}{submission.pk}/change/").content


def test_board_rules_and_attachment_forms(board, organiser_client):
    organiser_client.post(f"/admin/boards/board/{board.pk}/change/", {"daily_limit": 4, "paused": "on"})
    organiser_client.post(
        "/admin/boards/attachment/add/", {"board": board.pk, "upload": ContentFile(b"x", "frames.zip")}
    )
    response_body = organiser_client.get("/api/v1/boards/anticipation-t5/sample/").json()
    assert (response_body["rules"]["daily_limit"], response_body["rules"]["state"]) == (4, "paused")
    assert response_body["downloads"][-1]["name"] == "frames.zip"


def test_reveal_action_requires_confirmation(hidden_board, organiser_client):
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    form_data = {"action": "reveal_final_scores", "_selected_action": hidden_board.pk}
    assert "cannot be undone" in organiser_client.post("/admin/boards/board/", form_data).text
    hidden_board.refresh_from_db()
    assert not hidden_board.revealed_at
    organiser_client.post("/admin/boards/board/", form_data | {"confirmed": "yes"})
    hidden_board.refresh_from_db()
    assert hidden_board.revealed_at


def test_rejected_rule_change_is_not_reported_as_success(hidden_board, organiser_client):
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, hidden_board)
    html = organiser_client.post(
        f"/admin/boards/board/{hidden_board.pk}/change/", {"daily_limit": 3}, follow=True
    ).text
    assert "its dates cannot change" in html
    assert "successfully" not in html
    assert not Event.objects.filter(action="edited board").exists()
