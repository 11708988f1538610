"""`easg baseline run --submit` against the real API."""

import json

import pytest

from easg.client import Client
from leaderboard.accounts.tokens import create_token
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.baselines.command import invoke_cli

BOARD_OPTIONS = ("--track", "sg-cls", "--split", "sample")


@pytest.fixture
def sign_in(live_server, site, monkeypatch, tmp_path):
    """`sign_in(user)` points the CLI at a live server, whose queue is processed when the CLI waits."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    original_wait = Client.wait
    monkeypatch.setattr(
        Client, "wait", lambda *arguments: (process_queued_submissions(), original_wait(*arguments))[1]
    )
    monkeypatch.setenv("EASG_URL", live_server.url)
    return lambda user: monkeypatch.setenv("EASG_TOKEN", create_token(user, "test")[1])


def test_submit_creates_reproducible_public_reference_submission(sign_in, organiser):
    pytest.importorskip("torch", reason="needs the baselines extra").set_num_threads(1)
    sign_in(organiser)
    arguments = (
        "baseline",
        "run",
        "graph-transformer",
        *BOARD_OPTIONS,
        "--epochs",
        1,
        "--members",
        1,
        "--seed",
        7,
        "--device",
        "cpu",
    )
    submission = json.loads(invoke_cli(*arguments, "--submit", "--json").stdout)
    assert (submission["status"], submission["reference"], submission["public"]) == ("scored", True, True)
    assert submission["provenance"] == {
        "command": "easg baseline run graph-transformer --track sg-cls --split sample "
        "--epochs 1 --members 1 --seed 7",
        "seed": 7,
        "version": invoke_cli("--version").stdout.split()[-1],
        "device": "cpu (1 thread)",
    }
    with Client.configured() as client:
        rows_by_id = {row["id"]: row for row in client.leaderboard("sg-cls", "sample")}
    assert rows_by_id[submission["id"]]["reference"]
    assert len(rows_by_id) == 3
    # The recorded command reproduces the submission's scores.
    rerun_result = invoke_cli(
        *submission["provenance"]["command"].split()[1:], "--device", "cpu", "--retrain", "--json"
    )
    assert json.loads(rerun_result.stdout)["metrics"] == pytest.approx(submission["metrics"])


def test_submit_runs_on_hidden_board(sign_in, organiser, hidden_board):
    sign_in(organiser)
    result = invoke_cli(
        "baseline", "run", "recent", "--track", "anticipation-t5", "--split", "test", "--submit"
    )
    assert "anticipation-t5/test: scored" in result.stdout


def test_run_all_submits_each_missing_entry_once(sign_in, organiser, hidden_board):
    sign_in(organiser)
    arguments = (
        "baseline",
        "run-all",
        "--submit",
        "--json",
        "--method",
        "recent",
        "--track",
        "anticipation-t5",
    )

    def run_all(*more_arguments):
        initial_count = Submission.objects.count()
        rows = json.loads(invoke_cli(*arguments, *more_arguments).stdout)
        assert all(row["metrics"]["action_top5"] is not None for row in rows)
        return {row["split"]: row["status"] for row in rows}, Submission.objects.count() - initial_count

    process_queued_submissions()
    # The import made the entries of seed 0.
    assert run_all() == ({"sample": "reused", "test": "reused"}, 0)
    assert run_all("--seed", 1) == ({"sample": "finished", "test": "finished"}, 2)
    assert run_all("--seed", 1) == ({"sample": "reused", "test": "reused"}, 0)
    assert run_all("--seed", 1, "--rerun") == ({"sample": "finished", "test": "finished"}, 0)
    Submission.objects.filter(provenance__seed=1).update(status="failed")
    assert run_all("--seed", 1, "--rerun") == ({"sample": "finished", "test": "finished"}, 2)


def test_team_token_cannot_create_reference_submission(sign_in, create_user, tmp_path):
    sign_in(create_user("Ada"))
    initial_count = Submission.objects.count()
    assert (
        "Only an organiser"
        in invoke_cli("baseline", "run", "prior", *BOARD_OPTIONS, "--submit", expected_exit_code=4).stderr
    )
    assert "Only an organiser" in invoke_cli("baseline", "run-all", "--submit", expected_exit_code=4).stderr
    assert (Submission.objects.count(), list(tmp_path.iterdir())) == (initial_count, [])
