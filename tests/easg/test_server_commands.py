"""The commands that need a server, tested against a live one."""

import json
import re
import uuid
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from easg.credentials import get_token_file_path
from evaluation.formats import limits
from leaderboard.accounts.models import Team
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.editing import save_challenge
from leaderboard.importer import hidden_splits
from leaderboard.submissions import actions, moderation
from leaderboard.submissions.models import Submission
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.ego4d_tracks import EGO4D_TRACKS

TRACK = "anticipation-t5"


def get_uploaded_submissions():
    return Submission.objects.filter(reference=False)


def test_login_validates_token_and_restricts_file_mode(server, run_cli, monkeypatch):
    monkeypatch.delenv("EASG_URL")
    monkeypatch.delenv("EASG_TOKEN")
    assert "easg login URL" in run_cli("status", exit_code=2).stderr
    assert "does not accept the token" in run_cli("login", server.url, "--token", "wrong", exit_code=4).stderr
    assert not get_token_file_path().exists()

    result = run_cli("login", f"{server.url}/api/v1/", input=f" {server.token}\r\n")
    assert "for the team Ada" in result.stdout
    assert server.token not in result.stdout + result.stderr
    assert [
        path.stat().st_mode & 0o777 for path in (get_token_file_path(), get_token_file_path().parent)
    ] == [0o600, 0o700]
    assert "submitted nothing yet" in run_cli("status").stdout

    run_cli("login", "--forget")
    assert server.token not in get_token_file_path().read_text()
    assert "needs a token" in run_cli("status", "--url", server.url, exit_code=4).stderr


def test_downloaded_data_supports_score_and_baseline(server, run_cli, working_directory):
    results = run_cli("download", "--out", "downloads", "--json").json()
    assert {board["track"] for board in results} == set(EGO4D_TRACKS)
    expected_names = {"inputs.json", "vocabulary.json", "labels.json", "train.json", "example.json"}
    assert all(set(board["fetched"]) == expected_names for board in results)
    for track in EGO4D_TRACKS:
        assert (
            f"Valid for {track}/sample"
            in run_cli("validate", f"downloads/{track}/sample/example.json", "--data", "downloads").stdout
        )

    board_options = "--track", "sg-cls", "--split", "sample", "--data", "downloads"
    run_cli("baseline", "run", "prior", *board_options, "--out", "prior.npz")
    local_result = run_cli("score", "prior.npz", "--track", "sg-cls", "--data", "downloads", "--json").json()
    leader = run_cli("leaderboard", "sg-cls", "--json").json()["results"][0]
    assert (local_result["metrics"], local_result["intervals"]) == (leader["metrics"], leader["intervals"])

    (working_directory / "downloads/sg-cls/sample/labels.json").write_text("corrupt")
    assert run_cli("download", "sg-cls/sample", "--out", "downloads").stdout.endswith("sample: labels.json\n")
    assert run_cli("download", "--track", "sg-cls", "--out", "downloads").stdout.endswith("up to date\n")


def test_submit_status_and_leaderboard(server_with_worker, run_cli, write_predictions):
    configure_board(None, get_board(TRACK, "sample"), {"review_threshold": 90})
    private_submission = run_cli("submit", write_predictions(0.5), "--json").json()
    assert (private_submission["method"], private_submission["public"]) == ("Unnamed method", False)
    assert (
        private_submission["metrics"] == run_cli("score", write_predictions(0.5), "--json").json()["metrics"]
    )
    assert "Ada" not in run_cli("leaderboard", TRACK).stdout

    options = "--code-url", "https://example.org/code", "--representation", "easg", "--training-data", "none"
    result = run_cli("submit", write_predictions(1), "--method", "Oracle", "--public", *options)
    assert "Awaiting review: " in result.stdout
    oracle = get_uploaded_submissions().get(method="Oracle")
    moderation.set_submission_verified(None, oracle)
    assert "Public, at rank 1." in run_cli("status", re.search(r"http\S+", result.stdout)[0]).stdout
    assert "left on this board: 98, until" in result.stdout
    top_entries = run_cli("leaderboard", TRACK, "sample", "--limit", 1, "--json").json()["results"]
    assert [(row["team"], row["code_url"], row["training_data"]) for row in top_entries] == [
        ("Ada", options[1], "none")
    ]
    assert top_entries[0]["id"] in result.stderr
    assert re.search(
        rf"1 +Ada +Oracle +100.00 .* {top_entries[0]['id']}", run_cli("leaderboard", TRACK, "--ids").stdout
    )
    assert "No public entry matches" in run_cli("leaderboard", TRACK, "--search", "nobody").stdout
    assert "verb_top1" in run_cli("leaderboard", TRACK, "--sort", "verb_top1", "--all").stdout

    assert [submission["id"] for submission in run_cli("status", "--json").json()] == [
        top_entries[0]["id"],
        private_submission["id"],
    ]
    assert re.search(r"scored +100.00 +public +Oracle", run_cli("status").stdout)
    stdout = run_cli("status", f"{server_with_worker.url}{private_submission['url']}", "--details").stdout
    assert "Private." in stdout
    assert "Worst samples" in stdout

    remote_result, local_result = (
        run_cli("compare", top_entries[0]["id"], private_submission["id"]),
        run_cli("compare", write_predictions(1), write_predictions(0.5)),
    )
    assert remote_result.stdout.splitlines()[3:] == local_result.stdout.splitlines()[3:]


def test_server_errors_map_to_exit_codes(
    server_with_worker, run_cli, write_predictions, working_directory, monkeypatch
):
    assert all(track in run_cli("leaderboard").stdout for track in EGO4D_TRACKS)
    assert (
        "It has edge-cls/sample"
        in run_cli("submit", write_predictions(), "--track", "edge", exit_code=4).stderr
    )
    run_cli("status", uuid.uuid4(), exit_code=4)
    assert "full id" in run_cli("status", "12ab", exit_code=2).stderr
    assert (
        run_cli("submit", write_predictions(), "--paper-url", "javascript:x", exit_code=4).stderr.count(
            "paper_url"
        )
        == 1
    )

    stderr = run_cli("submit", write_predictions(), "--track", "summarization", exit_code=1).stderr
    assert "The file fits anticipation-t5/sample" in stderr
    (working_directory / "none.json").write_text('{"split": "sample"}')
    assert re.search(r"… and \d+ more", run_cli("submit", "none.json", "--track", TRACK, exit_code=1).stderr)

    configure_board(None, get_board(TRACK, "sample"), {"total_limit": 1})
    assert "left on this board: 0 in all" in run_cli("submit", write_predictions()).stdout
    run_cli("submit", write_predictions(), exit_code=5)
    configure_board(None, get_board(TRACK, "sample"), {"paused": True})
    assert "paused" in run_cli("submit", write_predictions(), exit_code=4).stderr

    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 1000)
    assert "nothing was sent" in run_cli("submit", write_predictions(), "--track", TRACK, exit_code=1).stderr
    assert get_uploaded_submissions().count() == 3


def test_submission_remains_queued_after_timeout(server, run_cli, write_predictions):
    first_submission = run_cli("submit", write_predictions(), "--no-wait", "--key", "run-7", "--json").json()
    assert first_submission["status"] == "queued"
    stderr = run_cli("submit", write_predictions(), "--key", "run-7", "--timeout", 0, exit_code=7).stderr
    assert f"easg status {first_submission['id']}" in stderr
    process_queued_submissions()
    assert run_cli("status", first_submission["id"], "--wait", "--json").json()["status"] == "scored"

    second_submission = run_cli("submit", write_predictions(), "--no-wait", "--json").json()
    actions.cancel_submission(server.user, get_uploaded_submissions().get(uid=second_submission["id"]))
    assert "cancelled" in run_cli("status", second_submission["id"], "--wait", exit_code=7).stderr
    assert get_uploaded_submissions().count() == 2


def test_submit_gives_an_unregistered_team_the_next_step(
    server_with_worker, master_path, run_cli, write_predictions, settings
):
    settings.SITE_URL, now = server_with_worker.url, timezone.now()
    plan = hidden_splits.plan_hidden_import(master_path, "test", [TRACK], 0.5)
    boards = [get_board(TRACK, "sample"), *hidden_splits.import_hidden_split(plan)]
    values = {"name": "Cup", "slug": "cup", "rules": "Be fair.", "contact": "cup@example.org"}
    dates = {"opens_at": now, "closes_at": now + timedelta(days=1)}
    save_challenge(None, None, values | dates | {"boards": boards})
    path, url = write_predictions(), f"{server_with_worker.url}/challenges/cup/"
    refusal = run_cli("submit", path, "--track", TRACK, "--split", "test", exit_code=4).stderr
    assert f"Accept its rules and register at {url}" in " ".join(refusal.split())
    warning = run_cli("submit", path, "--track", TRACK, "--split", "sample").stderr
    assert f"Register, or check the registration's status, at {url}" in " ".join(warning.split())


def test_hidden_board_download_submit_and_reveal(server, master_path, run_cli, working_directory):
    plan = hidden_splits.plan_hidden_import(master_path, "test", [TRACK], 0.5)
    (board,) = hidden_splits.import_hidden_split(plan, timezone.now() + timedelta(days=1))
    attach_file(None, board, "features.bin", ContentFile(b"\0\1" * 100))
    assert "published when it opens" in run_cli("download", TRACK, "test", exit_code=4).stderr
    result = run_cli("download", TRACK)
    assert "Skipped" in result.stderr
    assert "sample: inputs.json" in result.stdout

    configure_board(None, board, {"opens_at": timezone.now() - timedelta(days=1)})
    run_cli("download", "--split", "test")
    board_directory = working_directory / "easg-data" / TRACK / "test"
    assert (board_directory / "features.bin").read_bytes() == b"\0\1" * 100
    assert not (board_directory / "labels.json").exists()
    run_cli("baseline", "run", "recent", "--track", TRACK, "--split", "test", "--out", "recent.json")
    predictions = json.loads((working_directory / "recent.json").read_text())["predictions"]
    (working_directory / "undeclared.json").write_text(json.dumps(predictions))
    assert f"Valid for {TRACK}/test" in run_cli("validate", "undeclared.json").stdout
    assert "scored only by its server" in run_cli("score", "undeclared.json", exit_code=3).stderr
    (working_directory / "incomplete.json").write_text(json.dumps(dict(list(predictions.items())[1:])))
    assert "The prediction is missing" in run_cli("validate", "incomplete.json", exit_code=1).stderr

    submission = run_cli("submit", "undeclared.json", "--public", "--no-wait", "--json").json()
    process_queued_submissions()
    stdout = run_cli("status", submission["id"]).stdout
    assert "Live part" in stdout
    assert re.findall(r"\w+_top\d", stdout) == ["action_top5"]
    assert "Ada" in run_cli("leaderboard", TRACK, "test").stdout
    assert "hidden split" in run_cli("status", submission["id"], "--details", exit_code=4).stderr
    configure_board(None, board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, get_board(TRACK, "test"))
    assert "changed_action_top5" in run_cli("status", submission["id"]).stdout.partition("Final part")[2]


@pytest.mark.parametrize("text", ["[bold]{x}%s 张伟\x1b]0;title\x07\r\nforged"])
def test_control_characters_in_names_are_escaped(server_with_worker, run_cli, write_predictions, text):
    submission = run_cli("submit", write_predictions(1), "--public", "--json").json()
    # The site sanitizes names, but the client must not rely on that.
    get_uploaded_submissions().update(method=text)
    Team.objects.filter(name="Ada").update(name=text)
    get_board(TRACK, "sample").lock_and_bump_revision()
    for command in (["leaderboard", TRACK], ["status"], ["status", submission["id"]], ["login"]):
        assert r"[bold]{x}%s 张伟\x1b]0;title\x07\r\nforged" in run_cli(*command).stdout
    assert run_cli("status", "--json").stdout.isascii()
