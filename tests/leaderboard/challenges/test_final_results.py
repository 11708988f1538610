"""A challenge's final result on a public board changes only with a recorded reason."""

import shutil

import pytest

from leaderboard.accounts import bans, deletion, teams
from leaderboard.boards.models import Board
from leaderboard.boards.rules import configure_board
from leaderboard.challenges.editing import save_challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.challenges.registration import approve_registration, register_team, reject_registration
from leaderboard.challenges.reveal import reveal_challenge
from leaderboard.core.exceptions import ConflictError
from leaderboard.importer import baseline_submissions
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.importer.public_splits import import_source
from leaderboard.submissions import actions, moderation, rescoring
from leaderboard.submissions.models import Status, Submission
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.leaderboard.challenges.conftest import CLOSES_AT, DAY, OPENS_AT, get_ranking
from tests.leaderboard.importer.test_public_corrections import get_first_clip_id, remove_clip

WINNER, RUNNER_UP = ("Ada", "Method 0.9"), ("Bo", "Method 0.5")


@pytest.fixture(params=["closed", "revealed"])
def finished_challenge(request, board, create_challenge, create_user, upload_submission, time_machine):
    """WINNER and RUNNER_UP are ranked on `board`. Bo also has a better private entry and an invalid one."""
    hidden_boards = [request.getfixturevalue("hidden_board")] if request.param == "revealed" else []
    challenge = create_challenge(board, *hidden_boards)
    upload_submission(create_user("Ada"), board, 0.9)
    upload_submission(other_user := create_user("Bo"), board, 0.5)
    upload_submission(other_user, board, 0.95, public=False)
    invalid_submission = upload_submission(other_user, board, 1, score=False)
    Submission.objects.filter(pk=invalid_submission.pk).update(status=Status.INVALID)  # An earlier reader.
    time_machine.move_to(CLOSES_AT + DAY)
    if hidden_boards:
        reveal_challenge(None, challenge)
    return challenge


def get_submission(accuracy):
    return Submission.objects.get(method=f"Method {accuracy}")


def get_ranked_scores(challenge):
    entries = compute_challenge_ranking(challenge).board_rankings[0].entries
    return [(entry.submission_id, entry.metrics) for entry in entries]


def get_summaries(challenge):
    challenge.refresh_from_db()
    return [change.summary for change in challenge.load_result_changes()]


def test_teams_rescores_and_imports_do_not_change_the_result(
    finished_challenge, board, upload_submission, sample_source, tmp_path, monkeypatch
):
    monkeypatch.setattr(baseline_submissions, "build_baseline_submissions", lambda *_: [])  # They are slow.
    winner, runner_up, private_submission = map(get_submission, (0.9, 0.5, 0.95))
    runner_up.scores.update(value=99)  # An earlier scorer gave this value.
    expected_scores = get_ranked_scores(finished_challenge)
    assert [submission_id for submission_id, _ in expected_scores] == [runner_up.pk, winner.pk]
    directory = shutil.copytree(sample_source, tmp_path / "source")
    remove_clip(directory, get_first_clip_id(board.track))
    user, other_user = winner.submitted_by, runner_up.submitted_by
    operations = {
        "rescore": lambda: rescoring.rescore_board(None, board),
        "import": lambda: import_source(directory),
        "import of the earlier data": lambda: import_source(sample_source),
        "upload": lambda: upload_submission(user, board, 0.99),
        "publish": lambda: actions.edit_submission(other_user, private_submission, {"public": True}),
        "rename": lambda: teams.set_team_name(None, winner.team, "Renamed"),
        "anonymise": lambda: actions.edit_submission(user, winner, {"anonymous": True, "public": False}),
        "withdraw": lambda: actions.withdraw_submission(user, winner),
        "leave": lambda: teams.leave_team(user),
        "join the other team": lambda: teams.add_member(user, runner_up.team),
        "delete an account": lambda: deletion.delete_account(other_user),
    }
    for name, apply_operation in operations.items():
        apply_operation()
        process_queued_submissions()
        assert get_ranked_scores(finished_challenge) == expected_scores, name
        assert runner_up.leaderboard_rows.exists(), name
    with pytest.raises(ConflictError, match="ranking metric cannot change"):
        configure_board(None, board, {"ranking_metric": board.track_spec.secondary_metric})
    assert get_summaries(finished_challenge) == []


def test_each_change_is_recorded_only_for_the_challenge_that_it_changes(
    finished_challenge, board, monkeypatch, fetch_text
):
    other_values = {"name": "Other", "slug": "other", "rules": "None.", "contact": "other@example.org"}
    other_values |= {"boards": [board], "opens_at": OPENS_AT - 2 * DAY, "closes_at": OPENS_AT - DAY}
    other_challenge = save_challenge(None, None, other_values)
    winner, expected_summaries = get_submission(0.9), []

    def assert_change(summary, expected_ranking):
        expected_summaries.append(summary)
        assert get_ranking(finished_challenge) == expected_ranking
        assert get_summaries(finished_challenge) == expected_summaries

    moderation.hide_submission(None, winner, "It used val labels.")
    assert_change("An entry was hidden.", [RUNNER_UP])
    moderation.unhide_submission(None, winner)
    assert_change("An entry was restored.", [WINNER, RUNNER_UP])
    bans.ban_team(None, winner.team, "Two accounts.")
    assert_change("A team was banned.", [RUNNER_UP])
    bans.unban_team(None, winner.team)
    assert_change("A team's ban was lifted.", [WINNER, RUNNER_UP])
    rescoring.rescore_submission(None, get_submission(1))
    process_queued_submissions()
    assert_change("An entry was rescored.", [("Bo", "Method 1"), WINNER])
    configure_board(None, board, {"requires_review": True, "review_threshold": 95})
    assert_change("The review threshold was changed.", [WINNER, RUNNER_UP])
    monkeypatch.setattr(Board, "default_review_threshold", 95)
    configure_board(None, board, {"review_threshold": None})
    monkeypatch.setattr(Board, "default_review_threshold", 70)  # A new release.
    upgrade_boards()
    assert_change("The review threshold was changed.", [RUNNER_UP])
    moderation.set_submission_verified(None, winner)
    assert_change("An entry was verified.", [WINNER, RUNNER_UP])
    assert "An entry was hidden. It used val labels." in fetch_text("/challenges/cup/")
    assert get_summaries(other_challenge) == []


def test_edits_and_registration_decisions_after_the_close_are_recorded_until_an_extension(
    board, create_challenge, create_user, upload_submission, time_machine, fetch_text
):
    challenge, user = create_challenge(board, requires_registration=True), create_user("Ada")
    approve_registration(None, registration := register_team(user, challenge, True))
    upload_submission(user, board, 0.9)
    time_machine.move_to(CLOSES_AT + DAY)
    save_challenge(None, challenge, {"rules": "Thank you."})
    reject_registration(None, registration, "A private reason.")
    save_challenge(None, challenge, {"requires_registration": False})
    assert get_summaries(challenge) == ["A registration was rejected.", "The challenge was edited."]
    assert "A private reason." not in fetch_text("/challenges/cup/")
    save_challenge(None, challenge, {"closes_at": CLOSES_AT + 2 * DAY, "requires_code": True})
    time_machine.shift(2 * DAY)
    assert get_summaries(challenge) == []
