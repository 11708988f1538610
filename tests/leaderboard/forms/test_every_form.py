"""Finds every POST form on the pages of routes.txt, and submits it twice and with a stale version."""

import json
import re
from copy import deepcopy
from dataclasses import replace
from urllib.parse import urlsplit

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from bs4 import BeautifulSoup
from django.core import mail
from django.core.files.base import ContentFile
from django.db import transaction
from django.urls import resolve

from leaderboard.accounts import users
from leaderboard.annotation.comparisons.creation import list_comparable_submissions
from leaderboard.annotation.models import Clip
from leaderboard.boards.selectors import load_task
from leaderboard.challenges.models import Challenge
from leaderboard.core.form_versions import VERSION_FIELD_NAME
from tests.leaderboard.annotation.conftest import build_graph_body
from tests.leaderboard.forms.html_forms import (
    create_client,
    find_form,
    get_page_text,
    open_form,
    parse_forms,
    snapshot_state,
)
from tests.leaderboard.test_routes import PASSWORD, ROLES, ROUTE_ROWS, populated_site  # noqa: F401

NEW_PASSWORD = "quince-comet-lantern"
# Routes whose forms need no version. A new form fails the test until it has a version or is listed here.
UNVERSIONED_ROUTE_PATTERNS = {
    "creates an object": r"account/tokens/|account/team/|admin/.*/add/",
    "names its object, and the service checks the object's state": (
        r".*<int:pk>.*|entries/.*/(unpublish|cancel)/|admin/\w+/\w+/|admin/.*/delete/"
    ),
    "creates a console object, or queues work": (
        r"console/(data/.*|new-challenge/|boards/.*/(attach|frames|rescore)/|.*/announcements/)"
    ),
    "adds to an annotation project": r"console/annotation/(new|.*/(sources|members|comparisons))/",
    "authenticates, or names the address or password that it replaces": r"accounts/.*|admin/logout/",
}


def collect_forms(site):
    """Return each distinct form, with its user and cookies, keyed by route, button and admin action."""
    forms = {}

    def add_form(form, user):
        route = resolve(urlsplit(form.url).path).route
        key = (route, form.button_text, *form.fields.get("action", []))
        forms.setdefault(key, (form, user, deepcopy(form.client.cookies)))

    for role in ("anonymous", "new_user", "teammate", "owner", "organiser"):
        user = site.users[role]
        client = create_client(user)
        for row in ROUTE_ROWS:
            if row.method != "GET" or row.expected_outcomes[ROLES.index(role)] != "200" or "/api/" in row.url:
                continue
            if role == "teammate" and "/team/" not in row.url:
                continue
            response = client.get(row.url.format_map(site.url_parameters))
            if response.streaming or b"csrfmiddlewaretoken" not in response.content:
                continue
            for form in parse_forms(response):
                for variant in expand_admin_actions(form, response):
                    add_form(variant, user)

    user = users.get_or_create_verified_user("unconfirmed@example.org")
    EmailAddress.objects.filter(user=user).update(verified=False)
    key = EmailConfirmationHMAC(EmailAddress.objects.get(user=user)).key
    add_form(open_form(None, f"/accounts/confirm-email/{key}/", "Confirm"), user)
    reset_form = parse_forms(create_client().get("/accounts/password/reset/"))[0]
    reset_form.submit(email=site.users["owner"].email)
    reset_path = re.search(r"/accounts/password/reset/key/\S+", mail.outbox[-1].body)[0]
    add_form(find_form(create_client().get(reset_path, follow=True), "Set"), site.users["owner"])
    return forms


def expand_admin_actions(form, response):
    """Return a form per action of a change list, with one row selected. Other forms are not expanded."""
    if "index" not in form.fields:
        return [form]
    page = BeautifulSoup(response.content, "html.parser")
    selection = {"_selected_action": [page.select("input.action-select")[-1]["value"]]}
    confirmation = {"reason": ["A reason"], "confirmed": ["yes"], "post": ["yes"]}
    return [
        replace(form, fields=form.fields | selection | confirmation | {"action": [option["value"]]})
        for option in page.select("select[name=action] option:not([value=''])")
    ]


def build_valid_input(form, user, site):
    """Return values for the empty fields of `form`."""
    is_own_email = any(name in form.url for name in ("login", "delete", "reset"))
    account = user or site.users["owner"]
    values = {
        "email": account.email if is_own_email else "guest@example.org",
        "login": account.email,
        **dict.fromkeys(("password", "oldpassword"), PASSWORD),
        **dict.fromkeys(("password1", "password2"), NEW_PASSWORD),
        **dict.fromkeys(("name", "new_name", "method", "slug", "rules"), "new-value"),
        **dict.fromkeys(("contact", "invite"), "guest@example.org"),
        **{"opens_at_0": "2030-01-01", "opens_at_1": "00:00", "confirmed": "on", "accept_rules": "on"},
        **{"closes_at_0": "2030-02-01", "closes_at_1": "00:00"},
        **dict.fromkeys(("board", "boards"), site.url_parameters["board"]),
        "file": site.build_request_bodies(user)["upload"]["file"],
        "upload": ContentFile(b"notes", "notes.txt"),
    }
    if form.url.startswith("/console/"):
        values |= {"master_file": ContentFile(b"{}", "master.json"), "track_names": "sg-cls"}
        values |= dict.fromkeys(("title", "text", "reason"), "Text") | {"video_directory": "/videos"}
        if "challenge" in form.url:
            values |= {"opens_at": "2030-01-01T00:00", "closes_at": "2030-02-01T00:00"}
    if form.url.startswith("/console/annotation/"):
        values = {"name": "pilot" if "delete" in form.url else "new-value", "emails": "guest@example.org"}
        values |= {"videos": ContentFile(b"video", "garden.mp4"), "graph": json.dumps(build_graph_body())}
        values["submissions"] = [entry.pk for entry in list_comparable_submissions()]
    if "/boards/board/" in form.url:
        values = {"total_limit": 7}
    return {name: value for name, value in values.items() if form.fields.get(name) in ([], [""])}


def check_duplicate_submission(form, cookies, values):
    first_response = form.submit(cookies=cookies, **values)
    assert first_response.status_code in (200, 302), get_page_text(first_response)
    assert b"errorlist" not in first_response.content, get_page_text(first_response)
    expected_state = snapshot_state()
    # The browser may or may not have stored the first response's cookies before the second click.
    for duplicate_cookies in (deepcopy(form.client.cookies), cookies):
        response = form.submit(cookies=duplicate_cookies, **values)
        assert response.status_code == first_response.status_code
        assert response.get("Location") == first_response.get("Location")
        assert response.content == first_response.content
        assert response.cookies.output() == first_response.cookies.output()
    assert snapshot_state() == expected_state


def check_stale_submission(route, form, cookies, values):
    if VERSION_FIELD_NAME not in form.fields:
        assert any(re.fullmatch(pattern, route) for pattern in UNVERSIONED_ROUTE_PATTERNS.values())
        return
    expected_state = snapshot_state()
    response = form.submit(cookies=cookies, follow=True, **values, **{VERSION_FIELD_NAME: "old:version"})
    assert "Nothing was saved" in get_page_text(response)
    assert snapshot_state() == expected_state


def test_every_form_acts_once_and_rejects_a_stale_version(populated_site, settings):  # noqa: F811
    settings.ACCOUNT_RATE_LIMITS = False
    Challenge.objects.get(slug="workshop").announcements.create(title="Title", text="Two\nlines")
    # A blind comparison needs a clip of the entries' board.
    Clip.objects.update(uid=load_task(list_comparable_submissions()[0].board.edition).inputs.samples[0].id)
    forms = collect_forms(populated_site)
    failures = []
    for key, (form, user, cookies) in forms.items():
        values = build_valid_input(form, user, populated_site)
        with transaction.atomic():
            try:
                check_stale_submission(key[0], form, cookies, values)
                check_duplicate_submission(form, cookies, values)
            except AssertionError as error:
                failures.append(f"{key}: {str(error)[:600]}")
            transaction.set_rollback(True)
    assert not failures, "\n".join(failures)

    form_url_names = {resolve(urlsplit(form.url).path).url_name for form, _, _ in forms.values()}
    post_url_names = {
        resolve(urlsplit(row.url.format_map(populated_site.url_parameters)).path).url_name
        for row in ROUTE_ROWS
        if row.method == "POST" and row.section in ("pages", "accounts") and "302" in row.expected_outcomes
    }
    # These allauth routes only redirect under the site's settings, or for a user who has a password.
    assert {name for name in post_url_names - form_url_names if not name.startswith("account_")} == set()
