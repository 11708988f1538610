"""Opens a form, changes its object elsewhere, and submits the stale form."""

from datetime import UTC, datetime

import pytest

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import licence, teams, users
from leaderboard.accounts.models import Invitation, LicencePolicy, User
from leaderboard.boards.rules import configure_board
from leaderboard.challenges.models import Challenge
from leaderboard.submissions import actions
from tests.leaderboard.forms.html_forms import (
    create_client,
    find_form,
    get_page_text,
    open_form,
    snapshot_state,
)


@pytest.fixture
def owner(create_user):
    return create_user("Graph Lab")


def submit_stale_form(form, expected_text, **values):
    """Assert that submitting `form` changes nothing and shows `expected_text`. Return the response."""
    expected_state = snapshot_state()
    response = form.submit(follow=True, **values)
    assert response.status_code == (200 if response.redirect_chain else 409)
    assert expected_text in get_page_text(response)
    assert snapshot_state() == expected_state
    return response


@pytest.mark.parametrize(
    ("field_name", "value", "expected_text"),
    [("anonymous", True, "Show it as anonymous is now on"), ("public", False, "on the board is now off")],
)
def test_edit_keeps_newer_visibility_and_input(
    board, owner, upload_submission, field_name, value, expected_text
):
    submission = upload_submission(owner, board, 0.5, description="Two\nlines")
    form = open_form(owner, f"{submission.get_absolute_url()}edit/", "Save")
    actions.edit_submission(owner, submission, {field_name: value})
    find_form(submit_stale_form(form, expected_text, method="Typed"), "Save").submit()
    submission.refresh_from_db()
    assert (submission.method, getattr(submission, field_name)) == ("Typed", value)


def test_line_break_counts_as_one_character(board, owner, upload_submission):
    submission = upload_submission(owner, board, 0.5)
    form = open_form(owner, f"{submission.get_absolute_url()}edit/", "Save")
    assert form.submit(description="a\r\n" * 1999 + "ab").status_code == 302
    submission.refresh_from_db()
    assert submission.description == "a\n" * 1999 + "ab"


@pytest.mark.parametrize(
    ("button_text", "is_anonymous"), [("Publish as Graph Lab", False), ("Publish anon", True)]
)
def test_publish_button_sets_visibility(board, owner, upload_submission, button_text, is_anonymous):
    submission = upload_submission(owner, board, 0.5, public=False)
    open_form(owner, f"{board.get_absolute_url()}upload/?entry={submission.uid}", button_text).submit()
    submission.refresh_from_db()
    assert (submission.public, submission.anonymous) == (True, is_anonymous)


def test_stale_publish_does_not_name_the_team(board, owner, upload_submission):
    submission = upload_submission(owner, board, 0.5, public=False)
    form = open_form(owner, submission.get_absolute_url(), "Publish as")
    actions.edit_submission(owner, submission, {"anonymous": True})
    assert "Publish as" not in submit_stale_form(form, "Show it as anonymous is now on").text

    form.submit(anonymous=None, form_version=None)
    submission.refresh_from_db()
    assert (submission.public, submission.anonymous) == (True, True)


@pytest.mark.parametrize("button_text", ["Pick as final", "Withdraw"])
def test_stale_action_keeps_newer_final_selection(hidden_board, owner, upload_submission, button_text):
    first, second = (upload_submission(owner, hidden_board, accuracy) for accuracy in (0.4, 0.5))
    form = open_form(owner, first.get_absolute_url(), button_text)
    actions.select_final_submission(owner, second)
    submit_stale_form(form, "final entry is now “Method 0.5")


@pytest.mark.parametrize(
    ("url", "button_text", "values"),
    [
        ("/account/team/leave/", "Leave", {}),
        ("/account/team/", "Rename", {"name": "Typed"}),
        ("/account/team/", "Send invitation", {"email": "typed@example.org"}),
        ("/boards/anticipation-t5/sample/upload/", "Upload", {"method": "Typed"}),
    ],
)
def test_team_form_does_not_act_on_another_team(site, owner, url, button_text, values):
    form = open_form(owner, url, button_text)
    teams.leave_team(owner)
    teams.create_team(owner, "Second Lab")
    response = submit_stale_form(form, "Your team is now “Second Lab”", **values)
    assert all(f'value="{value}"' in response.text for value in values.values())
    assert not Invitation.objects.exists()


def test_licence_form_reports_newer_confirmation(create_user):
    user = create_user()
    form = open_form(user, "/account/licence/", "Confirm")
    licence.confirm_licence(user, DEFAULT_DATASET, "Newer holder", "")
    response = submit_stale_form(form, "holder is now “Newer holder”", holder="Typed", confirmed="on")
    assert "Typed" in response.text


def test_preferences_are_merged(owner):
    form = open_form(owner, "/account/", "Save")
    users.set_preferences(owner, time_zone="Asia/Tokyo")
    find_form(submit_stale_form(form, "is now “Asia/Tokyo”", mail_slow_results="on"), "Save").submit()
    owner.refresh_from_db()
    assert (owner.time_zone, owner.mail_slow_results) == ("Asia/Tokyo", True)


def test_deletion_warns_only_the_last_member(owner, create_user):
    teammate = create_user(teammate=owner)
    response = create_client(owner).get("/account/delete/")
    assert "last member" not in response.text
    teams.leave_team(teammate)
    submit_stale_form(
        find_form(response, "Delete"), "You are the last member of Graph Lab", email=owner.email
    )


def test_admin_challenge_keeps_newer_deadline_boards_and_announcement(board, hidden_board, organiser):
    opens_at, closes_at, extended_closes_at = (datetime(2030, month, 1, tzinfo=UTC) for month in (1, 2, 3))
    challenge = Challenge.objects.create(
        name="Workshop", slug="w", opens_at=opens_at, closes_at=closes_at, rules="A\nB", contact="a@b.org"
    )
    challenge.boards.set([board])
    challenge.announcements.create(title="Old title", text="Text")
    form = open_form(organiser, f"/admin/challenges/challenge/{challenge.pk}/change/", "Save")
    Challenge.objects.update(closes_at=extended_closes_at)
    challenge.boards.add(hidden_board)
    challenge.announcements.update(title="New title")

    response = submit_stale_form(form, "Closes at is now 2030-03-01 00:00:00 (UTC)", rules="Typed")
    assert "Title is now “New title”" in get_page_text(response)
    assert find_form(response, "Save").submit().status_code == 302
    challenge.refresh_from_db()
    assert (challenge.rules, challenge.closes_at, challenge.boards.count()) == (
        "Typed",
        extended_closes_at,
        2,
    )
    assert challenge.announcements.get().title == "New title"

    form = open_form(organiser, form.url, "Save")
    challenge.announcements.all().delete()
    response = submit_stale_form(form, "was removed", rules="Typed again")
    assert find_form(response, "Save").submit().status_code == 302
    assert (Challenge.objects.get().rules, challenge.announcements.count()) == ("Typed again", 0)


def test_admin_board_keeps_newer_limit(board, organiser):
    form = open_form(organiser, f"/admin/boards/board/{board.pk}/change/", "Save")
    configure_board(None, board, {"daily_limit": 3})
    find_form(submit_stale_form(form, "Daily limit is now “3”", total_limit=9), "Save").submit()
    board.refresh_from_db()
    assert (board.daily_limit, board.total_limit) == (3, 9)


def test_admin_does_not_restore_a_demoted_organiser(owner, organiser):
    User.objects.filter(pk=owner.pk).update(is_staff=True)
    form = open_form(organiser, f"/admin/accounts/user/{owner.pk}/change/", "Save")
    User.objects.filter(pk=owner.pk).update(is_staff=False)
    assert find_form(submit_stale_form(form, "Organiser is now off"), "Save").submit().status_code == 302
    assert not User.objects.get(pk=owner.pk).is_staff


def test_admin_keeps_newer_approval_policy(organiser):
    form = open_form(organiser, "/admin/accounts/licencepolicy/", "Save")
    LicencePolicy.objects.update(approval_required=True)
    submit_stale_form(form, "Approval required is now on")
