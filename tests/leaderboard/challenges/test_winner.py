"""Edits and combinations of rules that must not change a challenge's winner."""

import csv
import io
import shutil

import pytest
from django.utils import timezone

from evaluation.datasets.ego4d_easg.synthetic import write_synthetic_dataset
from leaderboard.accounts import bans, teams
from leaderboard.accounts.mailboxes import normalize_mailbox
from leaderboard.accounts.users import get_or_create_verified_user
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.editing import delete_challenge, save_challenge
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError, RateLimitError
from leaderboard.core.request_time import set_request_time
from leaderboard.importer import baseline_submissions, hidden_splits
from leaderboard.importer.public_splits import import_source
from leaderboard.submissions import actions, moderation, rescoring, results
from leaderboard.submissions.models import Part
from leaderboard.submissions.ranking import get_best_score_history, get_leaderboard
from leaderboard.submissions.signals import ineligible_teams_requested
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.leaderboard.challenges.conftest import CLOSES_AT, CODE_URL, DAY, OPENS_AT, get_ranking
from tests.leaderboard.importer.test_public_corrections import get_first_clip_id, remove_clip


@pytest.fixture
def user(site, create_user, monkeypatch):
    monkeypatch.setattr(baseline_submissions, "build_baseline_submissions", lambda *_: [])  # They are slow.
    return create_user("Ada")


@pytest.fixture
def other_user(site, create_user):
    return create_user("Bo")


@pytest.fixture
def challenge(hidden_board, create_challenge):
    return create_challenge(hidden_board)


@pytest.fixture
def unopened_board(site, master_path):
    hidden_splits.import_hidden_split(
        hidden_splits.plan_hidden_import(master_path, "test", ["anticipation-t5"], 0)
    )
    process_queued_submissions()
    return get_board("anticipation-t5", "test")


def create_team_with_email(name, email):
    teams.create_verified_team(name, email)
    return get_or_create_verified_user(email)


def get_board_teams(board):
    board.refresh_from_db()
    return [entry.team for entry in get_leaderboard(board) if not entry.reference]


@pytest.mark.parametrize(
    ("changes", "expected_reason"),
    [({"closes_at": OPENS_AT + 2 * DAY}, "after the closing time"), ({"requires_code": True}, "code link")],
)
def test_entry_that_an_edit_excludes_does_not_win_at_the_reveal(
    changes,
    expected_reason,
    challenge,
    hidden_board,
    user,
    other_user,
    upload_submission,
    time_machine,
    close_and_reveal,
    fetch_text,
    get_api_client,
):
    upload_submission(user, hidden_board, 0.3, code_url=CODE_URL)
    upload_submission(other_user, hidden_board, 0.5, code_url=CODE_URL)
    time_machine.shift(2 * DAY)
    excluded_submission = upload_submission(user, hidden_board, 0.9)
    actions.select_final_submission(user, excluded_submission)
    save_challenge(None, challenge, changes)
    expected_ranking = [("Bo", "Method 0.5"), ("Ada", "Method 0.3")]
    assert get_ranking(challenge) == expected_ranking
    close_and_reveal(challenge)
    assert (get_ranking(challenge), get_board_teams(hidden_board)) == (expected_ranking, ["Bo", "Ada"])
    for url in (excluded_submission.get_absolute_url(), "/entries/"):
        assert expected_reason in fetch_text(url, user)
    assert "Final rank 2 in “Cup”" in fetch_text("/entries/", user)
    assert expected_reason not in fetch_text(excluded_submission.get_absolute_url())
    document = get_api_client(user).get(f"/api/v1/submissions/{excluded_submission.uid}/").json()
    assert expected_reason in document["standings"][0]["exclusion_reason"]
    assert expected_reason in document["warnings"][0]


def test_hidden_entry_from_before_the_opening_is_excluded(
    hidden_board, user, upload_submission, create_challenge, close_and_reveal, time_machine
):
    time_machine.move_to(OPENS_AT - DAY)
    upload_submission(user, hidden_board, 0.9)
    challenge = create_challenge(hidden_board)
    assert get_ranking(challenge) == []
    time_machine.move_to(OPENS_AT + DAY)
    upload_submission(user, hidden_board, 0.5)
    close_and_reveal(challenge)
    assert get_ranking(challenge) == [("Ada", "Method 0.5")]


@pytest.mark.parametrize("changes", [{}, {"opens_at": OPENS_AT - DAY}, {"closes_at": CLOSES_AT - DAY}])
def test_board_closed_early_stays_closed_when_a_board_is_added(changes, challenge, hidden_board, board):
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    save_challenge(None, challenge, {"boards": [hidden_board, board]} | changes)
    hidden_board.refresh_from_db()
    assert hidden_board.get_state() == "closed"


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("earlier_dates", [(None, None), (OPENS_AT - 9 * DAY, OPENS_AT - DAY)])
def test_hidden_board_regains_its_dates_outside_its_challenge(
    is_deleted, earlier_dates, unopened_board, board, user, create_challenge, get_api_client
):
    configure_board(None, unopened_board, dict(zip(("opens_at", "closes_at"), earlier_dates, strict=True)))
    challenge = save_challenge(None, create_challenge(unopened_board, board), {"closes_at": CLOSES_AT + DAY})
    inputs_url = f"/api/v1/boards/{unopened_board}/inputs/"
    assert get_api_client(user).get(inputs_url).status_code == 200
    delete_challenge(None, challenge) if is_deleted else save_challenge(None, challenge, {"boards": [board]})
    unopened_board.refresh_from_db()
    assert (unopened_board.opens_at, unopened_board.closes_at) == earlier_dates
    assert get_api_client(user).get(inputs_url).status_code == (200 if earlier_dates[0] else 403)


def test_revealed_result_cannot_be_edited_moved_or_deleted(
    hidden_board, board, user, upload_submission, create_challenge, close_and_reveal
):
    challenge, other_challenge = create_challenge(hidden_board, board), create_challenge(board, slug="other")
    upload_submission(user, hidden_board, 0.5)
    close_and_reveal(challenge)
    for changes in (
        {"boards": [board], "closes_at": CLOSES_AT + 9 * DAY},
        {"boards": [hidden_board]},
        {"opens_at": OPENS_AT + 2 * DAY},
        {"requires_code": True},
        {"requires_registration": True},
    ):
        with pytest.raises(ConflictError, match="cannot change"):
            save_challenge(None, challenge, changes)
    with pytest.raises(ConflictError, match="belongs to Cup"):
        save_challenge(None, other_challenge, {"boards": [hidden_board]})
    with pytest.raises(ConflictError, match="cannot be deleted"):
        delete_challenge(None, challenge)
    assert save_challenge(None, challenge, {"rules": "Thank you."}).rules == "Thank you."
    assert get_ranking(challenge, 1) == [("Ada", "Method 0.5")]


def test_revealed_board_cannot_join_a_challenge(hidden_board, create_challenge):
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, hidden_board)
    with pytest.raises(ConflictError, match="cannot join"):
        create_challenge(hidden_board)


@pytest.mark.parametrize("is_picked", [True, False])
def test_reveal_waits_for_a_failed_upload(
    is_picked, challenge, hidden_board, user, other_user, upload_submission, close_and_reveal
):
    upload_submission(other_user, hidden_board, 0.5)
    submission = upload_submission(user, hidden_board, 0.9, score=False)
    if is_picked:
        actions.select_final_submission(user, submission)
    results.record_failure(submission)
    with pytest.raises(ConflictError, match=str(submission.uid)):
        close_and_reveal(challenge)
    rescoring.rescore_submission(None, submission)
    process_queued_submissions()
    close_and_reveal(challenge)
    assert get_ranking(challenge) == [("Ada", "Method 0.9"), ("Bo", "Method 0.5")]


@pytest.mark.parametrize("is_close_moved_earlier", [False, True])
def test_entry_queued_at_the_close_counts_after_a_reimport(
    is_close_moved_earlier,
    board,
    user,
    other_user,
    upload_submission,
    create_challenge,
    time_machine,
    tmp_path,
    sample_source,
):
    challenge = create_challenge(
        board, closes_at=CLOSES_AT + 5 * DAY if is_close_moved_earlier else CLOSES_AT
    )
    upload_submission(other_user, board, 0.5)
    upload_submission(user, board, 0.9, score=False)
    time_machine.move_to(CLOSES_AT + DAY)
    previous_edition, directory = board.edition, shutil.copytree(sample_source, tmp_path / "source")
    remove_clip(directory, get_first_clip_id(board.track))
    import_source(directory)
    process_queued_submissions()
    board.refresh_from_db()
    assert board.edition != previous_edition
    save_challenge(None, challenge, {"closes_at": CLOSES_AT})
    process_queued_submissions()
    assert get_ranking(challenge) == [("Ada", "Method 0.9"), ("Bo", "Method 0.5")]


def test_entry_queued_at_the_close_counts_if_the_new_data_invalidates_it(
    board, user, upload_submission, create_challenge, time_machine, tmp_path
):
    challenge = create_challenge(board)
    submission = upload_submission(user, board, 0.9, score=False)
    time_machine.move_to(CLOSES_AT + DAY)
    write_synthetic_dataset(tmp_path, 2)
    import_source(tmp_path, invalidate_entries=True)
    process_queued_submissions()
    submission.refresh_from_db()
    assert (submission.status, get_ranking(challenge)) == ("invalid", [("Ada", "Method 0.9")])


def test_queued_pick_cannot_be_cancelled_after_the_close(
    challenge, hidden_board, user, upload_submission, time_machine, get_api_client, close_and_reveal
):
    upload_submission(user, hidden_board, 0.9)
    submission = upload_submission(user, hidden_board, 0.5, score=False)
    actions.select_final_submission(user, submission)
    time_machine.move_to(CLOSES_AT + DAY)
    assert get_api_client(user).post(f"/api/v1/submissions/{submission.uid}/cancel/").status_code == 409
    process_queued_submissions()
    close_and_reveal(challenge)
    assert get_ranking(challenge) == [("Ada", "Method 0.5")]


def test_hiding_a_pick_after_the_reveal_removes_its_team_with_a_public_reason(
    challenge, hidden_board, user, other_user, upload_submission, close_and_reveal, fetch_text, client
):
    unpicked_submission = upload_submission(user, hidden_board, 0.9)
    actions.select_final_submission(user, pick := upload_submission(user, hidden_board, 0.3))
    upload_submission(other_user, hidden_board, 0.5)
    close_and_reveal(challenge)
    moderation.hide_submission(None, pick, "It used <b>test</b> videos.")
    assert get_ranking(challenge) == [("Bo", "Method 0.5")]
    assert "An entry was hidden. It used <b>test</b> videos." in fetch_text("/challenges/cup/")
    moderation.hide_submission(None, unpicked_submission, "This stays private.")
    moderation.unhide_submission(None, pick, "The appeal succeeded.")
    assert get_ranking(challenge) == [("Bo", "Method 0.5"), ("Ada", "Method 0.3")]
    bans.ban_team(None, pick.team, "Two accounts.")
    assert get_ranking(challenge) == [("Bo", "Method 0.5")]
    bans.unban_team(None, pick.team, "They were two people.")
    assert [
        change["reason"] for change in client.get("/api/v1/challenges/cup/").json()["result_changes"]
    ] == [
        "It used <b>test</b> videos.",
        "The appeal succeeded.",
        "Two accounts.",
        "They were two people.",
    ]


def test_moderation_of_a_public_board_is_recorded_after_the_reveal(
    hidden_board, board, user, upload_submission, create_challenge, close_and_reveal
):
    challenge = create_challenge(hidden_board, board)
    first, second = (upload_submission(user, board, accuracy) for accuracy in (0.9, 0.5))
    moderation.hide_submission(None, first, "Before the reveal.")
    close_and_reveal(challenge)
    moderation.hide_submission(None, second, "After the reveal.")
    assert [change.reason for change in challenge.load_result_changes()] == ["After the reveal."]


@pytest.mark.parametrize("part", Part.values)
def test_rescore_does_not_change_a_revealed_score(
    part, board, hidden_board, user, upload_submission, create_challenge, close_and_reveal
):
    challenge = create_challenge(board, hidden_board)
    submission = upload_submission(user, hidden_board if part == Part.FINAL else board, 0.9)
    close_and_reveal(challenge)
    scores = submission.scores.filter(part=part, superseded=False)
    scores.update(value=12.5)  # An earlier scorer gave this value.
    rescoring.rescore_submission(None, submission)
    process_queued_submissions()
    assert scores.get().value == 12.5


def test_import_after_the_reveal_keeps_the_final_entries_and_gives_its_reason(
    challenge, hidden_board, user, upload_submission, close_and_reveal, fetch_text
):
    worse_submission = upload_submission(user, hidden_board, 0.5)
    upload_submission(user, hidden_board, 0.9)
    close_and_reveal(challenge)
    hidden_board.refresh_from_db()
    rescoring.reset_board_for_edition(hidden_board, "Ten verbs were wrong.")
    assert "being rescored" in fetch_text("/challenges/cup/")
    process_queued_submissions()
    worse_submission.scores.filter(part=Part.LIVE).update(value=100)
    rescoring.rebuild_board_rows(hidden_board)
    assert get_ranking(challenge) == [("Ada", "Method 0.9")]
    assert "Ten verbs were wrong." in fetch_text("/challenges/cup/")


@pytest.mark.parametrize("is_in_challenge", [True, False])
def test_person_who_changes_teams_has_one_final_entry(
    is_in_challenge, hidden_board, user, upload_submission, create_challenge, fetch_text
):
    if is_in_challenge:
        create_challenge(hidden_board)
    first_submission = upload_submission(user, hidden_board, 0.5)
    for name in ("Second", "Third"):
        teams.leave_team(user)
        teams.create_team(user, name)
        last_submission = upload_submission(user, hidden_board, 0.9)
    assert "One person enters with one team" in fetch_text(last_submission.get_absolute_url(), user)
    configure_board(None, hidden_board, {"closes_at": timezone.now()})
    moderation.reveal_final_scores(None, hidden_board)
    assert get_board_teams(hidden_board) == ["Ada"]
    moderation.hide_submission(None, first_submission, "A reason.")
    assert get_board_teams(hidden_board) == []


def test_new_member_does_not_exclude_a_teams_earlier_entries(
    challenge, hidden_board, user, other_user, upload_submission
):
    upload_submission(user, hidden_board, 0.3)
    upload_submission(other_user, hidden_board, 0.5)
    teams.leave_team(user)
    teams.add_member(user, teams.get_user_team(other_user))
    upload_submission(other_user, hidden_board, 0.9)
    assert get_ranking(challenge) == [("Bo", "Method 0.5"), ("Ada", "Method 0.3")]


def test_addresses_of_one_mailbox_share_the_quota_the_final_rank_and_a_ban(
    challenge, hidden_board, upload_submission, close_and_reveal
):
    first_user = create_team_with_email("First", "name@example.org")
    second_user = create_team_with_email("Second", "Name+2@example.org")
    upload_submission(first_user, hidden_board, 0.5)
    for accuracy in (0.8, 0.9):
        upload_submission(second_user, hidden_board, accuracy)
    for each_user in (first_user, second_user):
        with pytest.raises(RateLimitError):
            upload_submission(each_user, hidden_board, 1)
    close_and_reveal(challenge)
    assert get_ranking(challenge) == [("First", "Method 0.5")]
    bans.ban_team(None, teams.get_user_team(first_user), "A reason.")
    with pytest.raises(PermissionDeniedError, match="when it was banned"):
        create_team_with_email("Third", "name+3@example.org")


@pytest.mark.parametrize(
    ("email", "expected_mailbox"),
    [
        ("A.B+x+y@Example.org", "a.b@example.org"),
        ("a.b+x@googlemail.com", "ab@gmail.com"),
        ("+x@example.org", "+x@example.org"),
    ],
)
def test_mailbox_normalization(email, expected_mailbox):
    assert normalize_mailbox(email) == expected_mailbox


def test_exports_have_the_challenge_rank(
    challenge,
    hidden_board,
    user,
    organiser,
    upload_submission,
    close_and_reveal,
    run_management_command,
    client,
):
    upload_submission(organiser, hidden_board, 1, reference=True)
    upload_submission(user, hidden_board, 0.9)
    close_and_reveal(challenge)
    export_url = f"/api/v1/boards/{hidden_board}/export"
    for text in (
        run_management_command("export_results", "anticipation-t5", "test"),
        client.get(f"{export_url}/csv/").text,
    ):
        rows = {row["method"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}
        ranks = [(rows[name]["rank"], rows[name]["challenge_rank"]) for name in ("Method 1", "Method 0.9")]
        assert ranks == [("1", ""), ("2", "1")]
    assert client.get(f"{export_url}/json/").json()["results"][1]["challenge_rank"] == 1
    assert "| 2 | Ada | Method 0\\.9 | 1 |" in client.get(f"{export_url}/md/").text
    assert "2 & Ada & Method 0.9 & 1 &" in client.get(f"{export_url}/tex/").text


def test_earlier_arrival_wins_a_tie_although_it_is_stored_later(
    hidden_board, board, user, other_user, upload_submission, create_challenge, close_and_reveal
):
    challenge = create_challenge(board, hidden_board)
    for each_board in (board, hidden_board):
        upload_submission(user, each_board, 1)
        with set_request_time(OPENS_AT + DAY / 2):
            earlier_submission = upload_submission(other_user, each_board, 1, method="Earlier")
        assert get_board_teams(each_board) == ["Bo", "Ada"]
        assert get_best_score_history(each_board)[-1].submitted_at == earlier_submission.created_at
    expected_ranking = [("Bo", "Earlier"), ("Ada", "Method 1")]
    assert get_ranking(challenge, 0) == get_ranking(challenge, 1) == expected_ranking
    close_and_reveal(challenge)
    assert get_ranking(challenge, 1) == expected_ranking


def test_private_anonymous_final_entry_of_a_named_team_counts(
    hidden_board, board, user, upload_submission, create_challenge, close_and_reveal
):
    challenge = create_challenge(board, hidden_board)
    upload_submission(user, board, 0.5)
    upload_submission(user, hidden_board, 0.9, public=False, anonymous=True)
    close_and_reveal(challenge)
    assert get_ranking(challenge, 1) == [("Anonymous", "Private entry")]


def test_team_that_another_app_declares_ineligible_has_no_final_entry(
    challenge, hidden_board, user, upload_submission, close_and_reveal, fetch_text
):
    submission = upload_submission(user, hidden_board, 0.9)

    def get_reasons(**_):
        return {submission.team_id: "It has seen the labels."}

    ineligible_teams_requested.connect(get_reasons)
    try:
        close_and_reveal(challenge)
        assert "It has seen the labels." in fetch_text(submission.get_absolute_url(), user)
    finally:
        ineligible_teams_requested.disconnect(get_reasons)
    assert get_ranking(challenge) == []
