import csv
import io

import pytest
from django.core.management import CommandError


def test_export_results_includes_private_submissions(
    board, create_user, upload_submission, run_management_command
):
    upload_submission(create_user("=Ada"), board, 1, public=False)
    output = run_management_command("export_results", board.track, board.split)
    *_, last_row = csv.DictReader(io.StringIO(output.removeprefix("\ufeff")))
    assert (last_row["team"], last_row["public"], last_row["action_top5"]) == ("'=Ada", "False", "100.0")


def test_rescore_queues_one_submission_or_all(board, run_management_command):
    submission = board.submissions.first()
    assert submission.method in run_management_command(
        "rescore", board.track, board.split, f"--entry={submission.uid}"
    )
    assert f"Queued {board.submissions.count() - 1} " in run_management_command(
        "rescore", board.track, board.split
    )


def test_reveal_rejects_public_board(site, run_management_command):
    with pytest.raises(CommandError, match="public split"):
        run_management_command("reveal", "edge-cls", "sample")
