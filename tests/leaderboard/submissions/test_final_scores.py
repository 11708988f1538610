"""A hidden board's final scores: confidentiality, final selection and the reveal."""

import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.models import Challenge
from leaderboard.core.exceptions import ConflictError
from leaderboard.submissions import actions, moderation, results
from leaderboard.submissions.models import Part, Score
from leaderboard.submissions.ranking import get_leaderboard
from leaderboard.workers.inline_scoring import process_queued_submissions


def test_no_response_depends_on_final_scores_before_reveal(
    hidden_board, create_user, organiser, upload_submission, time_machine
):
    """Swapping two teams' final scores changes no response for a visitor, a team member or an organiser."""
    time_machine.move_to(now := timezone.now(), tick=False)
    user, other_user = create_user("Ada"), create_user("Bo")
    submission, other_submission = (
        upload_submission(user, hidden_board, 0.5, final=0.9),
        upload_submission(other_user, hidden_board, 0.5, final=0.1),
    )
    one_hour = timedelta(hours=1)
    challenge = Challenge.objects.create(
        name="Cup", slug="cup", opens_at=now - one_hour, closes_at=now + one_hour
    )
    challenge.boards.add(hidden_board)
    call_command("configure_board", "anticipation-t5", "test", "--closes-at=now", stdout=io.StringIO())
    time_machine.shift(2 * one_hour)

    board_url = "/boards/anticipation-t5/test/"
    query_strings = [
        "",
        "?part=final",
        "?part=final&entries=all",
        "?part=final&sort=verb_top1",
        "?sort=verb_top1",
    ]
    ranking_urls = [board_url, f"/api/v1{board_url}leaderboard/"]
    ranking_urls += [
        f"/api/v1{board_url}export/{export_format}/" for export_format in ("csv", "json", "md", "tex")
    ]
    urls = [
        *(url + query_string for url in ranking_urls for query_string in query_strings),
        *("/", "/entries/", f"/teams/{submission.team_id}/", "/challenges/cup/", f"{board_url}badge.svg"),
        *(
            f"{board_url}compare/?a={submission.uid}&b={other_submission.uid}",
            f"/entries/{submission.uid}/",
            f"/entries/{submission.uid}/badge.svg",
        ),
        *(f"/api/v1{board_url}", "/api/v1/submissions/", "/api/v1/challenges/cup/"),
        *(
            f"/api/v1/submissions/{submission.uid}/{suffix}"
            for suffix in ("", "details/", f"compare/{other_submission.uid}/")
        ),
        *("/admin/submissions/submission/", f"/admin/submissions/submission/{submission.pk}/change/"),
    ]
    clients = [Client(), Client(), Client()]
    clients[1].force_login(user)
    clients[2].force_login(organiser)

    def fetch_all_content():
        hidden_board.lock_and_bump_revision()
        call_command("export_results", "anticipation-t5", "test", stdout=(export_output := io.StringIO()))
        responses = {
            (client_index, url): client.get(url)
            for client_index, client in enumerate(clients)
            for url in urls
        }
        assert all(response.status_code < 500 for response in responses.values())
        # Strip CSRF tokens, which are masked differently in each response.
        contents = {
            key: re.sub(rb"\b[A-Za-z0-9]{64}\b", b"", response.content) for key, response in responses.items()
        }
        return contents | {"export": export_output.getvalue()}

    def swap_final_scores():
        first_score, second_score = Score.objects.filter(
            part=Part.FINAL, submission__in=(submission, other_submission)
        )
        for source, target in ((first_score, second_score), (second_score, first_score)):
            fields = {name: getattr(source, name) for name in ("value", "metrics", "intervals")}
            Score.objects.filter(pk=target.pk).update(**fields)

    initial_contents = fetch_all_content()
    swap_final_scores()
    assert [key for key, content in fetch_all_content().items() if content != initial_contents[key]] == []

    moderation.reveal_final_scores(None, hidden_board)
    rows = clients[0].get(f"/api/v1{board_url}leaderboard/").json()["results"]
    assert [row["team"] for row in rows if not row["reference"]] == ["Bo", "Ada"]


def test_live_part_exposes_only_rounded_ranking_metric(
    hidden_board, create_user, get_api_client, upload_submission
):
    user = create_user("Ada")
    url = f"/api/v1/submissions/{upload_submission(user, hidden_board, 1 / 3).uid}/"
    response_body = get_api_client(user).get(url).json()
    ((key, value),) = response_body["metrics"].items()
    assert (key, value, response_body["intervals"], response_body["warnings"]) == (
        "action_top5",
        round(value, 1),
        {},
        [],
    )
    assert get_api_client(user).get(f"{url}details/").status_code == 403
    assert get_api_client(user).get(f"{url}compare/{response_body['id']}/").status_code == 403


def test_queued_submission_can_be_selected_as_final(
    hidden_board, create_user, upload_submission, get_api_client
):
    user = create_user("Ada")
    upload_submission(user, hidden_board, 0.9)
    cancelled_submission, last_submission = (
        upload_submission(user, hidden_board, accuracy, score=False) for accuracy in (0.1, 0.5)
    )
    actions.select_final_submission(user, cancelled_submission)
    assert (
        not get_api_client(user)
        .post(f"/api/v1/submissions/{cancelled_submission.uid}/cancel/")
        .json()["picked"]
    )
    actions.select_final_submission(user, last_submission)
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    process_queued_submissions()
    moderation.reveal_final_scores(None, hidden_board)
    assert [row.method for row in get_leaderboard(hidden_board) if not row.reference] == ["Method 0.5"]


def test_upload_in_progress_is_rejected_after_early_close(hidden_board, create_user, upload_submission):
    stale_board = get_board("anticipation-t5", "test")
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, hidden_board)
    with pytest.raises(ConflictError, match="closed at"):
        upload_submission(create_user("Ada"), stale_board, 1)


def test_failed_rescore_blocks_reveal(hidden_board, create_user, upload_submission):
    submission = upload_submission(create_user("Ada"), hidden_board, 0.9)
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    results.record_failure(submission)
    with pytest.raises(ConflictError, match=str(submission.uid)):
        moderation.reveal_final_scores(None, hidden_board)
    moderation.hide_submission(None, submission, "It cannot be scored.")
    moderation.reveal_final_scores(None, hidden_board)
    assert hidden_board.revealed_at
