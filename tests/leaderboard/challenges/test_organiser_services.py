"""The edit preview, duplicates, blockers, announcements, contacts and results."""

import csv
import io

import pytest
from django.core.management import CommandError
from django.utils import timezone

from leaderboard.accounts import bans, teams
from leaderboard.accounts.users import get_or_create_verified_user
from leaderboard.audit.models import Event
from leaderboard.boards.rules import configure_board
from leaderboard.challenges import duplicates
from leaderboard.challenges.announcements import mail_announcement, post_announcement
from leaderboard.challenges.editing import preview_challenge_edit, save_challenge
from leaderboard.challenges.exports import export_challenge_results
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.reveal import get_challenge_blockers, reveal_challenge
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.submissions import actions, moderation, results
from leaderboard.workers.inline_scoring import process_queued_submissions
from tests.leaderboard.challenges.conftest import CLOSES_AT, CODE_URL, DAY, OPENS_AT, get_ranking


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_preview_lists_the_effects_of_an_edit_and_saves_nothing(
    board, hidden_board, create_challenge, create_user, upload_submission, time_machine
):
    challenge, user = create_challenge(board, hidden_board), create_user("Ada")
    time_machine.move_to(OPENS_AT - DAY)
    early_submission = upload_submission(user, board, 0.5, code_url=CODE_URL)
    time_machine.move_to(OPENS_AT + DAY)
    upload_submission(user, hidden_board, 0.5, code_url=CODE_URL)
    unlinked_submission = upload_submission(user, hidden_board, 0.9, public=False)
    event_count = Event.objects.count()
    changes = {"requires_code": True, "opens_at": OPENS_AT - 2 * DAY, "closes_at": timezone.now()}
    preview = preview_challenge_edit(challenge, changes)
    assert [(change.submission, change.reason) for change in preview.admitted + preview.excluded] == [
        (early_submission, "It was uploaded before the opening time."),
        (unlinked_submission, "It needs a code link by the closing time."),
    ]
    assert (preview.admitted_count, preview.excluded_count) == (1, 1)
    assert [(change.board, change.old_state, change.new_state) for change in preview.board_changes] == [
        (hidden_board, "open", "closed")
    ]
    assert (Challenge.objects.get().requires_code, Event.objects.count()) == (False, event_count)
    assert preview_challenge_edit(challenge, {"boards": [board]}).excluded_count == 2


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"closes_at": OPENS_AT}, "must come after"),
        ({"boards": []}, "at least one board"),
        ({"slug": "other"}, "slug: .*already exists"),
        ({"contact": "nobody"}, "contact: "),
    ],
)
def test_invalid_edit_is_refused(changes, expected_message, board, create_challenge):
    challenge, _ = create_challenge(board), create_challenge(board, slug="other")
    with pytest.raises(ServiceError, match=expected_message):
        save_challenge(None, challenge, changes)


def test_edit_is_audited_with_old_and_new_values_only_if_it_changes_something(
    board, create_challenge, organiser
):
    challenge = create_challenge(board)
    for _ in range(2):
        save_challenge(organiser, challenge, {"name": "Prize", "boards": [board]})
    [event] = Event.objects.filter(action="edited challenge")
    assert (event.actor, event.detail) == (organiser.email, "name: Cup → Prize")


def test_shared_mailboxes_and_identical_files(board, create_challenge, upload_submission):
    challenge = create_challenge(board)
    for name, email, accuracy in [
        ("First", "a.b@gmail.com", 0.1),
        ("Second", "ab+2@gmail.com", 0.5),
        ("Third", "c@example.org", 0.5),
        ("Absent", "c+2@example.org", None),
    ]:
        teams.create_verified_team(name, email)
        for _ in range(2 if accuracy else 0):
            upload_submission(get_or_create_verified_user(email), board, accuracy, score=False)
    [mailbox] = duplicates.find_shared_mailboxes(challenge)
    assert (mailbox.emails, list(map(str, mailbox.teams))) == (
        ["a.b@gmail.com", "ab+2@gmail.com"],
        ["First", "Second"],
    )
    [files] = duplicates.find_identical_files(challenge)
    assert [submission.team.name for submission in files.submissions] == [
        "Second",
        "Second",
        "Third",
        "Third",
    ]


def test_blockers_list_what_could_still_change_the_result(
    board, hidden_board, create_challenge, create_user, upload_submission, time_machine
):
    challenge, user = create_challenge(board, hidden_board), create_user("Ada")
    configure_board(None, board, {"review_threshold": 80})
    implausible_submission = upload_submission(user, board, 1)
    upload_submission(user, board, 1, public=False)
    results.record_failure(failed_submission := upload_submission(user, hidden_board, 0.5, score=False))
    queued_submission = upload_submission(user, hidden_board, 0.5, score=False)
    assert [blocker.kind for blocker in get_challenge_blockers(challenge)].count("open") == 2
    time_machine.move_to(CLOSES_AT + DAY)
    upload_submission(user, board, 0.5, score=False)
    assert {blocker.kind: list(blocker.submissions) for blocker in get_challenge_blockers(challenge)} == {
        "review": [implausible_submission],
        "failed": [failed_submission],
        "pending": [queued_submission],
    }
    process_queued_submissions()
    moderation.hide_submission(None, failed_submission, "It cannot be scored.")
    with pytest.raises(ConflictError, match="awaiting review"):
        reveal_challenge(None, challenge)
    moderation.set_submission_verified(None, implausible_submission)
    reveal_challenge(None, challenge)
    assert get_ranking(challenge) == [("Ada", "Method 1")]
    configure_board(None, board, {"review_threshold": 70})
    moderation.set_submission_verified(None, implausible_submission, verified=False)
    assert [change.summary for change in challenge.load_result_changes()] == [
        "An entry lost its verification."
    ]


def test_announcement_is_mailed_once_to_each_member_of_each_entrant(
    board, create_challenge, create_user, upload_submission, deliver_outbox
):
    challenge, user, _ = create_challenge(board), create_user("Ada"), create_user("Absent")
    teammate = create_user(teammate=user)
    upload_submission(user, board, 0.5, public=False)
    post_announcement(None, challenge, "Not mailed", "Text")
    announcement = post_announcement(None, challenge, "Q&A\ntoday", "Ask <anything>.", send_email=True)
    messages = deliver_outbox()
    assert sorted(message.to for message in messages) == [[user.email], [teammate.email]]
    assert (messages[0].subject.endswith("Cup: Q&A today"), "Ask <anything>." in messages[0].body) == (
        True,
        True,
    )
    with pytest.raises(ConflictError, match="was mailed"):
        mail_announcement(None, announcement)
    with pytest.raises(ConflictError, match="not shown until"):
        mail_announcement(
            None, challenge.announcements.create(title="Winners", text="…", posted_at=CLOSES_AT)
        )


def test_contacts_are_exactly_the_entrants(
    board, create_challenge, create_user, upload_submission, time_machine, run_management_command
):
    create_challenge(board)
    owner = create_user("=Private")
    teammate, former_member = create_user(teammate=owner), create_user(teammate=owner)
    upload_submission(owner, board, 0.5, public=False)
    teams.leave_team(former_member)
    create_user("Absent")
    bans.ban_team(None, upload_submission(create_user("Banned"), board, 0.5).team, "A reason.")
    cancelling_user = create_user("Cancelled")
    actions.cancel_submission(cancelling_user, upload_submission(cancelling_user, board, 0.5, score=False))
    time_machine.move_to(CLOSES_AT + DAY)
    upload_submission(late_user := create_user("Late"), board, 0.5)

    assert parse_csv(run_management_command("export_contacts", "--challenge", "cup")) == [
        {"team": "'=Private", "email": owner.email, "is_owner": "True", "entry_count": "1"},
        {"team": "'=Private", "email": teammate.email, "is_owner": "False", "entry_count": "1"},
    ]
    rows = parse_csv(run_management_command("export_contacts", board.track, board.split))
    assert [row["email"] for row in rows] == [owner.email, teammate.email, late_user.email]
    assert {event.target for event in Event.objects.filter(action="exported contacts")} == {"Cup", str(board)}
    for arguments in ([], [board.track], [board.track, board.split, "--challenge=cup"]):
        with pytest.raises(CommandError, match="either TRACK and SPLIT"):
            run_management_command("export_contacts", *arguments)
    with pytest.raises(CommandError, match="The challenges are: cup"):
        run_management_command("export_contacts", "--challenge=other")


def test_csv_results_name_a_private_winner_and_latex_results_do_not(
    board, hidden_board, create_challenge, create_user, upload_submission, close_and_reveal
):
    challenge = create_challenge(board, hidden_board)
    upload_submission(create_user("Secret"), hidden_board, 0.1, final=1, public=False)
    upload_submission(create_user("R&D"), hidden_board, 0.5)
    assert b"Secret" not in export_challenge_results(None, challenge, "csv").content
    close_and_reveal(challenge)
    rows = parse_csv(export_challenge_results(None, challenge, "csv").content.decode())
    assert [(row["rank"], row["overall_rank"], row["team"], row["public"]) for row in rows] == [
        ("1", "1", "Secret", "False"),
        ("2", "2", "R&D", "True"),
    ]
    assert (rows[0]["part"], rows[0]["action_top5"]) == ("final", "100.0")
    latex = export_challenge_results(None, challenge, "tex").content.decode()
    assert ("Secret" in latex, r"2 & R\&D & Method 0.5" in latex, latex.count(r"\begin{table*}")) == (
        False,
        True,
        3,
    )
