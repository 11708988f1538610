"""A release that adds metrics rescores stored entries, which keep their ranks throughout."""

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from evaluation.bootstrap import ClipStatistics
from leaderboard.boards.models import Board, Edition
from leaderboard.boards.selectors import get_board, load_task
from leaderboard.core.models import PendingFileDeletion
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.submissions import rescoring
from leaderboard.submissions.models import Score, ScoreStatistics, Submission
from leaderboard.workers.inline_scoring import process_queued_submissions

ADDED_METRIC = "noun_top1"


@pytest.fixture
def submissions(board, create_user, upload_submission):
    return [upload_submission(create_user(name), board, 0.9) for name in ("Ada", "Bo")]


def downgrade_scores(board):
    """Store the scores of `board` as a release without ADDED_METRIC would have."""
    version = board.track_spec.statistics_version - 1
    for score in Score.objects.filter(edition__board=board):
        score.metrics.pop(ADDED_METRIC, None)
        score.intervals.pop(ADDED_METRIC, None)
        score.statistics_version = version
        score.save()
    statistics = ClipStatistics(("clip",), np.ones((1, 1))).to_bytes()
    ScoreStatistics.objects.filter(score__edition__board=board).update(clip_statistics=statistics)
    Edition.objects.filter(board=board).update(statistics_version=version)
    Board.objects.update(rows_fingerprint="")


def fetch_rows(client, board, query=""):
    return client.get(f"/api/v1/boards/{board}/leaderboard/?{query}").json()["results"]


def test_board_is_complete_before_during_and_after_rescoring(board, submissions, client):
    expected_rows, task_file_name = fetch_rows(client, board), board.edition.task_file.name
    expected_ranks = [(row["id"], row["rank"]) for row in expected_rows]
    downgrade_scores(board)
    upgrade_boards()
    assert rescoring.count_pending_rescores(board) == len(expected_rows)
    edition = get_board(board.track, board.split).edition
    assert (edition.pk, load_task(edition)) == (board.edition.pk, load_task(board.edition))
    assert edition.task_file.name != task_file_name
    assert PendingFileDeletion.objects.filter(name=task_file_name).exists()

    first_uid, second_uid = (submission.uid for submission in submissions)
    for is_partly_rescored in (False, True):
        if is_partly_rescored:
            Submission.objects.exclude(uid=first_uid).update(status="scored")
            process_queued_submissions()
        assert [(row["id"], row["rank"]) for row in fetch_rows(client, board)] == expected_ranks
        assert len(fetch_rows(client, board, f"sort={ADDED_METRIC}")) == len(expected_rows)
        for path in (
            f"/boards/{board}/?metrics=all",
            f"/boards/{board}/compare/?entry={first_uid}&entry={second_uid}",
            *(f"/entries/{uid}/" for uid in (first_uid, second_uid)),
            *(f"/api/v1/boards/{board}/export/{name}/?metrics=all" for name in ("csv", "json", "md", "tex")),
        ):
            assert client.get(path).status_code == 200, path
        response = client.get(f"/api/v1/submissions/{first_uid}/compare/{second_uid}/")
        assert (response.status_code, "rescored" in response.text) == (409, True)

    upgrade_boards()
    process_queued_submissions()
    assert fetch_rows(client, board) == expected_rows
    upgrade_boards()
    assert rescoring.count_pending_rescores(board) == 0


def test_hidden_board_is_rescored_on_its_stored_task(hidden_board, client):
    expected_rows = fetch_rows(client, hidden_board)
    downgrade_scores(hidden_board)
    upgrade_boards()
    process_queued_submissions()
    assert fetch_rows(client, hidden_board) == expected_rows
    scores = hidden_board.edition.scores.filter(part="final", superseded=False)
    assert [ADDED_METRIC in score.metrics for score in scores] == [True] * len(expected_rows)


def test_entry_that_a_newer_validation_rejects_keeps_its_score(board, submissions, client):
    invalid_file_name = default_storage.save("submissions/invalid", ContentFile(b"{}"))
    Submission.objects.filter(pk=submissions[0].pk).update(file=invalid_file_name)
    downgrade_scores(board)
    upgrade_boards()
    process_queued_submissions()
    entry = client.get(f"/api/v1/submissions/{submissions[0].uid}/").json()
    assert (entry["status"], entry["rank"]) == ("scored", 1)
