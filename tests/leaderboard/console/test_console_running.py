"""Edits, moderation, the checklist, query counts and the audit log."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from leaderboard.audit.models import Event
from leaderboard.challenges.editing import save_challenge
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.registration import register_team
from leaderboard.submissions.models import Submission
from tests.leaderboard.forms.html_forms import create_client, find_form, get_page_text, open_form, parse_forms

CHALLENGE_URL = "/console/challenges/workshop/"


@pytest.fixture
def challenge(board):
    now = timezone.now()
    values = {"name": "Workshop", "slug": "workshop", "rules": "Rules", "contact": "chair@example.org"}
    dates = {"opens_at": now - timedelta(1), "closes_at": now + timedelta(1)}
    return save_challenge(None, None, values | dates | {"boards": [board]})


def confirm_edit(response, **values):
    """Press the save button, which is outside its form, on the preview page `response`."""
    form = find_form(response, "Check the effects")
    return form.submit(confirmation=response.context["confirmation"], **values)


def test_edit_lists_excluded_entries_before_saving(
    challenge, organiser, board, create_user, upload_submission
):
    upload_submission(create_user("Graph Lab"), board, 0.5, method="No code")
    response = open_form(organiser, CHALLENGE_URL + "edit/", "Check").submit(requires_code="on")
    assert "1 entry would be excluded No code, by Graph Lab" in get_page_text(response)
    assert not Challenge.objects.get().requires_code
    assert confirm_edit(response).status_code == 302
    saved = Challenge.objects.get()
    assert (saved.requires_code, saved.closes_at) == (True, challenge.closes_at)
    event = Event.objects.get(action="edited challenge")
    assert (event.actor, event.detail) == (organiser.email, "requires_code: False → True")


def test_values_changed_after_the_preview_are_previewed_again(challenge, organiser):
    response = open_form(organiser, CHALLENGE_URL + "edit/", "Check").submit(name="Renamed")
    assert "Not saved yet" in get_page_text(confirm_edit(response, requires_code="on"))
    assert Challenge.objects.get().name == "Workshop"


def test_concurrent_edit_rejects_the_confirmation(challenge, organiser):
    response = open_form(organiser, CHALLENGE_URL + "edit/", "Check").submit(name="Renamed")
    save_challenge(None, challenge, {"rules": "New rules"})
    rejection = confirm_edit(response)
    assert rejection.status_code == 409
    confirm_edit(find_form(rejection, "Check").submit())
    assert list(Challenge.objects.values_list("name", "rules")) == [("Renamed", "New rules")]


def test_closed_challenge_is_not_extended_by_close_now(challenge, organiser):
    form = open_form(organiser, CHALLENGE_URL + "finish/", "Close now")
    Challenge.objects.update(closes_at=timezone.now() - timedelta(hours=1))
    assert form.submit(form_version=None).status_code == 409


def test_review_blocks_the_checklist_until_verified(
    challenge, organiser, board, create_user, upload_submission, default_review_threshold
):
    submission, client = upload_submission(create_user("Lab"), board, 1), create_client(organiser)
    entry_url = f"/console/entries/{submission.pk}/"
    urls = (CHALLENGE_URL, CHALLENGE_URL + "finish/", "/console/entries/?state=review")
    assert all(entry_url in client.get(url).text for url in urls)
    open_form(organiser, entry_url, "Verify").submit()
    assert not any(entry_url in client.get(url).text for url in urls)


def test_hiding_requires_a_reason(organiser, board, create_user, upload_submission):
    submission = upload_submission(create_user("Lab"), board, 0.5)
    form = open_form(organiser, f"/console/entries/{submission.pk}/", "Hide")
    assert "Give a reason" in get_page_text(form.submit())
    form.submit(reason="Copied labels")
    assert Submission.objects.get(pk=submission.pk).hidden_reason == "Copied labels"


def test_board_rules_record_only_changes(board, organiser):
    url = f"/console/boards/{board}/"
    open_form(organiser, url, "Save the rules").submit()
    assert not Event.objects.filter(action="set rules").exists()
    open_form(organiser, url, "Save the rules").submit(daily_limit=7)
    assert Event.objects.get(action="set rules").detail == "daily_limit: 100 → 7"


@pytest.mark.parametrize(
    "query", ["board=x&team=%00&state=none&page=-1", "search=%00", "challenge=" + "9" * 30]
)
def test_invalid_filter_is_reported(site, organiser, query):
    assert "was ignored" in get_page_text(create_client(organiser).get(f"/console/entries/?{query}"))


def test_query_counts_do_not_grow_with_teams(challenge, organiser, board, create_user, upload_submission):
    challenge, client = (
        save_challenge(None, challenge, {"requires_registration": True}),
        create_client(organiser),
    )
    urls = [f"/console/{page}" for page in ("", "entries/", "teams/", "audit/", "data/")]
    urls += [CHALLENGE_URL + page for page in ("", "entrants/", "duplicates/", "finish/", "preview/")]

    def add_teams_and_count_queries(names):
        for name in names:
            register_team(user := create_user(name), challenge, True)
            challenge.registrations.update(status="approved")
            upload_submission(user, board, 0.5)
        counts = {}
        for url in urls * 2:  # The second request finds the caches filled.
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            counts[url] = len(queries)
        return counts

    assert add_teams_and_count_queries(["One", "Two"]) == add_teams_and_count_queries(
        ["Three", "Four", "Five"]
    )
    assert "5 uploads of" in get_page_text(client.get(CHALLENGE_URL + "duplicates/"))


def test_admin_records_old_and_new_values_of_real_changes(organiser, create_user):
    url = f"/admin/accounts/user/{create_user().pk}/change/"
    events = Event.objects.filter(action="edited user")
    open_form(organiser, url, "Save").submit()
    assert not events.exists()
    open_form(organiser, url, "Save").submit(is_staff="on")
    assert list(events.values_list("actor", "detail")) == [(organiser.email, "is_staff: False → True")]


def test_admin_records_a_service_change_once(challenge, organiser):
    client = create_client(organiser)
    response = client.get(f"/admin/challenges/challenge/{challenge.pk}/change/")
    next(form for form in parse_forms(response) if form.button_text == "Save").submit(name="Renamed")
    assert Event.objects.filter(action="edited challenge").count() == 1


@pytest.mark.parametrize("url", ["/console/audit/?action=added+challenge", "/console/audit/?search=ADDED"])
def test_audit_log_is_searched_by_action(challenge, organiser, url):
    Event.objects.create(actor="someone", action="banned a team", target="Lab")
    events = create_client(organiser).get(url).context["page"]
    assert [event.action for event in events] == ["added challenge"]
