import re
from copy import deepcopy
from datetime import timedelta

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.utils import timezone

from leaderboard.accounts import organisers, teams
from leaderboard.accounts.models import User
from leaderboard.audit.models import FormSubmission
from leaderboard.boards.models import Attachment
from leaderboard.server import form_replay
from tests.leaderboard.forms.html_forms import create_client, find_form, get_page_text, open_form

PASSWORD = "plum-orbit-candle"


@pytest.fixture
def owner(create_user):
    user = create_user("Graph Lab")
    user.tokens.all().delete()
    return user


@pytest.fixture
def token_form(owner):
    form = open_form(owner, "/account/tokens/", "Make token")
    form.fields["name"] = ["laptop"]
    return form


def find_secret(response):
    return next(iter(re.findall(r"easg_[0-9a-f]{64}", response.text)), None)


def test_token_is_replayed_but_not_stored_in_readable_form(owner, token_form):
    secret = find_secret(token_form.submit())
    assert find_secret(token_form.submit()) == secret
    assert owner.tokens.count() == 1
    record = FormSubmission.objects.values().get()
    assert secret[5:] not in repr(record)
    assert b"easg_" not in form_replay.base64.urlsafe_b64decode(record["encrypted_response"])


def test_late_reload_redirects_without_the_secret(owner, token_form):
    token_form.submit()
    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        response = token_form.submit(follow=True)
    assert response.redirect_chain == [("/account/tokens/", 302)]
    assert form_replay.DUPLICATE_MESSAGE in response.text
    assert (find_secret(response), owner.tokens.count()) == (None, 1)


def test_token_is_not_replayed_after_logout(token_form):
    token_form.submit()
    find_form(token_form.client.get("/accounts/logout/"), "Sign out").submit()
    assert find_secret(token_form.submit(follow=True)) is None


def test_session_is_not_replayed_to_another_browser(owner):
    owner.set_password(PASSWORD)
    owner.save()
    form = open_form(None, "/accounts/login/", "Sign in")
    assert "sessionid" in form.submit(login=owner.email, password=PASSWORD).cookies
    other_cookies = open_form(None, "/accounts/login/", "Sign in").client.cookies
    response = form.submit(cookies=other_cookies, login=owner.email, password=PASSWORD)
    assert (response.status_code, "sessionid" in response.cookies) == (403, False)


def test_duplicate_setup_ends_signed_in(db):
    form = open_form(None, organisers.build_setup_url(""), "Become")
    cookies = deepcopy(form.client.cookies)
    for _ in range(2):
        response = form.submit(cookies=cookies, follow=True, email="first@example.org", password1=PASSWORD)
    assert "You are this site's organiser" in get_page_text(response)
    assert User.objects.count() == 1


def test_other_input_on_the_same_page_is_a_new_submission(owner, token_form):
    assert find_secret(token_form.submit()) != find_secret(token_form.submit(name="cluster"))
    assert owner.tokens.count() == 2


def test_other_file_content_is_a_new_submission(board, organiser):
    form = open_form(organiser, "/admin/boards/attachment/add/", "Save")
    digests = set()
    for content in (b"first", b"other"):
        form.submit(board=board.pk, upload=ContentFile(content, "notes.txt"))
        digests |= set(Attachment.objects.values_list("sha256", flat=True))
    assert len(digests) == 2


def test_form_acts_again_after_another_form(board, owner, upload_submission):
    submission = upload_submission(owner, board, 0.5)
    unpublish_form = open_form(owner, submission.get_absolute_url(), "Unpublish")
    find_form(unpublish_form.submit(follow=True), "Publish").submit()
    unpublish_form.submit()
    submission.refresh_from_db()
    assert not submission.public


def test_failed_submission_can_be_retried(owner, create_user):
    form = open_form(create_user(), "/account/team/", "Create team")
    assert form.submit(name="Graph Lab").status_code == 409
    teams.rename_team(owner, "Other Lab")
    assert form.submit(name="Graph Lab").status_code == 302


def test_duplicate_waits_for_the_first_request(owner, token_form, monkeypatch):
    secret = find_secret(token_form.submit())
    FormSubmission.objects.update(is_complete=False)
    monkeypatch.setattr(form_replay.time, "sleep", lambda _: FormSubmission.objects.update(is_complete=True))
    assert (find_secret(token_form.submit()), owner.tokens.count()) == (secret, 1)


def test_submission_of_a_killed_process_is_taken_over(owner, token_form):
    token_form.submit()
    owner.tokens.all().delete()
    FormSubmission.objects.update(is_complete=False, updated_at=timezone.now() - form_replay.PENDING_TIMEOUT)
    token_form.submit()
    assert owner.tokens.count() == 1


def test_expired_records_are_deleted(owner, token_form):
    token_form.submit()
    FormSubmission.objects.update(updated_at=timezone.now() - form_replay.RECORD_TTL)
    open_form(owner, "/account/", "Save").submit()
    assert FormSubmission.objects.get().result_url == "/account/"


def test_script_with_the_unmasked_token_is_not_deduplicated(owner, token_form):
    for _ in range(2):
        token_form.submit(csrfmiddlewaretoken=token_form.client.cookies["csrftoken"].value)
    assert owner.tokens.count() == 2


@pytest.mark.parametrize("path", ["rename/", "invitations/", "invitations/7/revoke/"])
def test_get_of_an_action_url_redirects_to_its_page(owner, path):
    response = create_client(owner).get(f"/account/team/{path}", follow=True)
    assert (response.status_code, response.wsgi_request.path) == (200, "/account/team/")
