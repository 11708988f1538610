from datetime import UTC, datetime

import pytest
from django.core.management import CommandError

from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import hidden_splits
from leaderboard.submissions.models import LeaderboardRow
from leaderboard.workers.inline_scoring import process_queued_submissions

JOINT_RECALL, RECALL = "with_constraint_jr20", "with_constraint_r20"


@pytest.fixture
def unopened_board(site, master_path):
    hidden_splits.import_hidden_split(
        hidden_splits.plan_hidden_import(master_path, "test", ["edge-cls"], 0.5)
    )
    process_queued_submissions()
    return get_board("edge-cls", "test")


def test_new_hidden_board_ranks_by_joint_recall_and_public_board_by_recall(unopened_board, client):
    boards = client.get("/api/v1/boards/").json()
    assert {
        board["split"]: (board["ranked_by"], board["shown_beside"])
        for board in boards
        if board["track"] == "edge-cls"
    } == {"sample": (RECALL, JOINT_RECALL), "test": (JOINT_RECALL, RECALL)}
    assert client.get("/api/v1/boards/edge-cls/test/").json()["class_support"] == []
    assert "<small>With Constraint jR@20</small>" in client.get("/").text
    rows = LeaderboardRow.objects.filter(board=unopened_board)
    assert rows
    assert all(row.score.metrics == {JOINT_RECALL: row.value} for row in rows)


def test_changing_the_metric_reranks_the_baselines(unopened_board, run_management_command, client):
    arguments, key = ("configure_board", "edge-cls", "test", "--ranking-metric"), "no_constraint_mr10"
    assert f"ranking metric: {key}" in run_management_command(*arguments, key)
    process_queued_submissions()
    rows = client.get("/api/v1/boards/edge-cls/test/leaderboard/").json()["results"]
    assert [list(row["metrics"]) for row in rows] == [[key], [key]]
    assert rows[0]["metrics"][key] > rows[1]["metrics"][key]
    with pytest.raises(CommandError, match="has no metric “r20”"):
        run_management_command(*arguments, "r20")
    unopened_board.edition.scores.filter(part="final").update(metrics={"no_constraint_zr10": None})
    with pytest.raises(CommandError, match="undefined"):
        run_management_command(*arguments, "no_constraint_zr10")


def test_metric_is_fixed_once_the_board_has_opened(hidden_board, create_user, upload_submission):
    with pytest.raises(ConflictError, match="has opened"):
        configure_board(None, hidden_board, {"ranking_metric": "verb_top1"})
    submission = upload_submission(create_user("Ada"), hidden_board, 0.9)
    configure_board(None, hidden_board, {"ranking_metric": "action_top5"})
    assert submission.leaderboard_rows.exists()
    configure_board(None, hidden_board, {"opens_at": datetime(2100, 1, 1, tzinfo=UTC)})
    with pytest.raises(ConflictError, match="has opened"):
        configure_board(None, hidden_board, {"ranking_metric": "verb_top1"})
