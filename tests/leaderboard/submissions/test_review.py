"""An implausible score on a public board has no rank until an organiser verifies it."""

import json
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.utils import timezone

from evaluation.serialization import encode_inputs
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import load_task
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.submissions import actions, moderation, rescoring
from leaderboard.submissions.models import ReviewRequest, Submission
from leaderboard.submissions.uploads import create_submission
from leaderboard.workers import notifications
from leaderboard.workers.inline_scoring import process_queued_submissions

pytestmark = pytest.mark.usefixtures("default_review_threshold")


@pytest.fixture
def user(site, create_user):
    return create_user("Ada")


@pytest.fixture
def fetch_entry(get_api_client, user):
    return lambda submission: get_api_client(user).get(f"/api/v1/submissions/{submission.uid}/").json()


def build_next_window_file(board):
    """Return predictions that copy each target from the inputs: it ends the next window of its clip."""
    samples = json.loads(encode_inputs(load_task(board.edition).inputs))["samples"]
    predictions = {}
    for sample, next_sample in zip(samples, [*samples[1:], samples[-1]], strict=True):
        action = next_sample["observed"][-1]
        predictions[sample["id"]] = [[action["verb"], action["noun"]]]
    return ContentFile(json.dumps({"predictions": predictions}).encode(), "predictions.json")


def test_targets_copied_from_the_next_window_have_no_rank_until_verified(board, user, client, fetch_entry):
    now = timezone.now()
    challenge = Challenge.objects.create(name="Cup", slug="cup", opens_at=now, closes_at=now + timedelta(1))
    challenge.boards.add(board)
    submission = create_submission(
        user, board, build_next_window_file(board), {"method": "Lookahead", "public": True}
    )
    process_queued_submissions()
    entry = fetch_entry(submission)
    assert entry["metrics"]["action_top5"] > board.effective_review_threshold
    assert (entry["status"], entry["rank"], entry["would_rank"]) == ("scored", None, None)
    assert entry["awaiting_review"]
    assert "link to the code" in entry["warnings"][-1]
    paths = [
        "/",
        "/challenges/cup/",
        f"/boards/{board}/",
        f"/boards/{board}/badge.svg",
        f"/api/v1/boards/{board}/leaderboard/?entries=all",
        f"/api/v1/boards/{board}/export/csv/",
    ]
    assert [path for path in paths if "Lookahead" in client.get(path).text] == []
    assert "until an organiser verifies it" in client.get(submission.get_absolute_url()).text
    assert "awaiting review" in client.get(f"{submission.get_absolute_url()}badge.svg").text

    moderation.set_submission_verified(None, submission)
    entry = fetch_entry(submission)
    assert (entry["rank"], entry["awaiting_review"], entry["warnings"]) == (1, False, [])
    assert [path for path in paths if "Lookahead" not in client.get(path).text] == []
    moderation.set_submission_verified(None, submission, verified=False)
    assert compute_challenge_ranking(challenge).overall_rows == []


def test_plausible_entry_of_the_team_keeps_its_rank(board, user, upload_submission, fetch_entry):
    plausible_submission = upload_submission(user, board, 0.8)
    upload_submission(user, board, 1)
    assert fetch_entry(plausible_submission)["rank"] == 1


def test_hidden_boards_and_reference_entries_are_exempt(
    board, hidden_board, user, upload_submission, fetch_entry
):
    assert fetch_entry(upload_submission(user, hidden_board, 1))["rank"] == 1
    submission = upload_submission(user, board, 1, score=False)
    Submission.objects.filter(pk=submission.pk).update(reference=True)
    process_queued_submissions()
    assert fetch_entry(submission)["rank"] == 1


def test_threshold_override_applies_to_stored_scores(
    board, user, upload_submission, fetch_entry, run_management_command
):
    submission = upload_submission(user, board, 1)
    for threshold, expected_rank in (("none", 1), ("99.9", None), ("100", 1), ("default", None)):
        run_management_command("configure_board", board.track, board.split, "--review-threshold", threshold)
        assert fetch_entry(submission)["rank"] == expected_rank, threshold
    for threshold in ("nan", "high"):
        with pytest.raises(CommandError, match=threshold):
            run_management_command(
                "configure_board", board.track, board.split, "--review-threshold", threshold
            )


def test_release_with_another_threshold_applies_at_start(
    board, user, upload_submission, fetch_entry, monkeypatch
):
    submission = upload_submission(user, board, 0.8)
    upgrade_boards()
    monkeypatch.setattr(Board, "default_review_threshold", 50)
    upgrade_boards()
    assert fetch_entry(submission)["rank"] is None


def test_organisers_are_emailed_once_on_publication(
    board, user, organiser, upload_submission, mailoutbox, monkeypatch
):
    submission = upload_submission(user, board, 1, public=False)
    notifications.send_due_notifications()
    assert mailoutbox == []
    actions.edit_submission(user, submission, {"public": True})
    with monkeypatch.context() as patch:
        patch.setattr(notifications.mail, "send_templated_email", lambda *_, **__: False)
        notifications.send_due_notifications()
    assert ReviewRequest.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(minutes=1))
    notifications.send_due_notifications()
    rescoring.rescore_submission(None, submission)
    process_queued_submissions()
    notifications.send_due_notifications()
    [message] = mailoutbox
    assert message.recipients() == [organiser.email]
    assert "1 entry awaits review" in message.subject
    assert str(submission.uid) in message.body


def test_admin_filter_lists_only_entries_awaiting_review(board, user, organiser, upload_submission, client):
    upload_submission(user, board, 0.5)
    moderation.set_submission_verified(None, upload_submission(user, board, 1))
    submission = upload_submission(user, board, 1)
    client.force_login(organiser)
    response = client.get("/admin/submissions/submission/?review=awaiting")
    assert list(response.context["cl"].result_list) == [submission]
