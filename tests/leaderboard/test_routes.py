"""Checks each route's status code per method and role against routes.txt. A route without a row fails."""

import re
from datetime import timedelta
from http.cookies import SimpleCookie
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import invitations, licence, organisers, teams, tokens
from leaderboard.accounts.models import Invitation, LicencePolicy, Membership, Team, Token, User
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.models import Board, DatasetVersion, Frame
from leaderboard.boards.selectors import get_public_dataset_version, load_dataset
from leaderboard.challenges.models import Challenge
from leaderboard.core.files import store_bytes
from leaderboard.importer.jobs import PLAN_HIDDEN_SPLIT
from leaderboard.operations import probes
from leaderboard.submissions.models import Submission
from leaderboard.workers.models import Job
from tests.leaderboard.annotation.conftest import build_graph_body
from tests.leaderboard.annotation.route_project import create_route_project

ROLES = ("anonymous", "new_user", "other_owner", "former_member", "teammate", "owner", "organiser")
"""`former_member`, `teammate` and `owner` refer to the team under test, and `other_owner` to another team.
`new_user` has no team and no licence."""
NON_MEMBER_ROLES = ROLES[:4]
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SECRET = "confidential"
"""A marker in the team's email addresses, token name and private submissions."""
PASSWORD = "plum-orbit-candle"

# An organiser's status codes for a model's admin views: list, add, delete, change (GET) and change (POST).
ADMIN_MODELS = {
    "audit/event": ("200", "403", "403", "200", "403"),
    "accounts/user": ("200", "403", "403", "200", "200"),
    "accounts/team": ("200", "403", "403", "200", "200"),
    "accounts/licencepolicy": ("302", "403", "403", "200", "302"),
    "boards/board": ("200", "403", "403", "200", "302"),
    "boards/attachment": ("200", "200", "200", "200", "403"),
    "submissions/submission": ("200", "403", "403", "200", "403"),
    "challenges/challenge": ("200", "200", "200", "200", "200"),
}


class RouteRow(NamedTuple):
    section: str
    method: str
    url: str
    expected_outcomes: list[str]
    body_name: str | None


def generate_admin_lines():
    for model, (list_status, add_status, delete_status, view_status, change_status) in ADMIN_MODELS.items():
        object_url = f"/admin/{model}/{{{model}}}"
        yield f"GET,POST /admin/{model}/ staff {list_status}"
        yield f"GET,POST /admin/{model}/add/ staff {add_status}"
        yield f"GET,POST {object_url}/delete/ staff {delete_status}"
        yield f"GET {object_url}/change/ staff {view_status}"
        yield f"POST {object_url}/change/ staff {change_status}"
        yield f"GET {object_url}/history/ staff 200"
        yield f"GET {object_url}/ staff 302"


def read_route_rows():
    for line in [
        *Path(__file__).with_name("routes.txt").read_text().splitlines(),
        "[admin]",
        *generate_admin_lines(),
    ]:
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            methods, url, *expected_outcomes = line.split()
            body_name = expected_outcomes.pop()[1:] if expected_outcomes[-1].startswith("=") else None
            if expected_outcomes[0] == "staff":
                expected_outcomes = ["login"] * (len(ROLES) - 1) + expected_outcomes[1:]
            elif expected_outcomes[0] == "console":
                expected_outcomes = ["login"] + ["403"] * (len(ROLES) - 2) + expected_outcomes[1:]
            elif len(expected_outcomes) <= 2:
                expected_outcomes = expected_outcomes[:1] + expected_outcomes[-1:] * (len(ROLES) - 1)
            assert len(expected_outcomes) == len(ROLES), line
            yield from (
                RouteRow(section, method, url, expected_outcomes, body_name) for method in methods.split(",")
            )


ROUTE_ROWS = list(read_route_rows())


def iter_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        yield from iter_routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def resolve_route(row):
    """Return the URL pattern of `row`. Placeholders get dummy values, so no database is needed."""
    if row.url in probes.PROBE_VIEWS_BY_PATH:
        return row.url[1:]
    url = re.sub(r"{(real|sample|hidden)}", "track/split", row.url)
    url = url.replace("{dataset}", DEFAULT_DATASET.name)
    url = re.sub(r"{(public|anonymous|private|queued|final|annotation_action)}", str(uuid4()), url)
    return resolve(urlsplit(re.sub(r"{.*?}", "1", url)).path).route


def test_every_route_has_a_row():
    served_routes = {
        *iter_routes(get_resolver().url_patterns),
        *(path[1:] for path in probes.PROBE_VIEWS_BY_PATH),
    }
    missing_routes = sorted(served_routes - set(map(resolve_route, ROUTE_ROWS)))
    rows = "".join(f"\n    GET /{route} OUTCOMES" for route in missing_routes)
    assert not missing_routes, (
        f"Add a row to tests/leaderboard/routes.txt for each method of these routes, with the outcomes for "
        f"{', '.join(ROLES)}. For a new model in the admin, add a line to ADMIN_MODELS instead.{rows}"
    )


@pytest.fixture
def populated_site(board, hidden_board, create_user, upload_submission, build_predictions_file):
    """A site with non-synthetic data, a user per role, and a team with a submission in each state."""
    setup_key = organisers.build_setup_url("").split("/")[2]
    organiser = organisers.make_organiser("organiser@example.org")
    owner, other_owner, new_user = create_user("Graph Lab"), create_user("Other"), create_user()
    teammate, former_member = create_user(teammate=owner), create_user(teammate=owner)
    users = dict(
        zip(ROLES, (None, new_user, other_owner, former_member, teammate, owner, organiser), strict=True)
    )
    for user in (teammate, former_member):
        licence.grant_licence_access(user, DEFAULT_DATASET)
    for user in (teammate, owner):
        user.email = f"{SECRET}-{user.email}"
    for user in filter(None, users.values()):
        user.set_password(PASSWORD)
        user.save()
    Board.objects.filter(kind="sample").exclude(track="edge-cls").update(kind="real")
    DatasetVersion.objects.filter(kind="sample").update(kind="real")
    board.refresh_from_db()

    # The former member uploads every submission, and must lose access to them on leaving the team.
    submissions = {
        "public": upload_submission(former_member, board, 0.7),
        "anonymous": upload_submission(
            former_member, board, 0.6, anonymous=True, code_url=f"https://example.org/{SECRET}"
        ),
        "private": upload_submission(former_member, board, 0.8, public=False, method=SECRET),
        "final": upload_submission(former_member, hidden_board, 0.5),
        "queued": upload_submission(former_member, board, 0.9, score=False, method=SECRET),
    }
    team, former_membership = teams.get_user_team(owner), former_member.membership
    teams.leave_team(former_member)
    now = timezone.now()
    Challenge.objects.create(
        name="Registered",
        slug="registered",
        opens_at=now,
        closes_at=now + timedelta(1),
        requires_registration=True,
    ).boards.set([board])
    Challenge.objects.create(
        name="Workshop", slug="workshop", opens_at=now - timedelta(1), closes_at=now + timedelta(1)
    ).boards.set([board, hidden_board])
    attach_file(None, hidden_board, "frames.zip", ContentFile(b"frames"))
    Frame.objects.create(
        dataset_name=DEFAULT_DATASET.name, name="graph/pnr", file=store_bytes("frames", b"frame")
    )
    LicencePolicy.objects.create(pk=1)
    workshop = Challenge.objects.get(slug="workshop")
    dry_run = Job.objects.create(
        kind=PLAN_HIDDEN_SPLIT,
        status=Job.Status.SUCCEEDED,
        arguments={"split": "next"},
        input_file=store_bytes("jobs", b"{}"),
    )
    url_parameters = {
        **{"job": dry_run.pk, "private_pk": submissions["private"].pk},
        "announcement": workshop.announcements.create(title="Opening", text="It is open.").pk,
        "registration": workshop.registrations.create(team=team).pk,
        **{name: submission.uid for name, submission in submissions.items()},
        **{"real": board, "hidden": hidden_board, "sample": "edge-cls/sample"},
        **{"team": team.pk, "member": teammate.membership.pk, "former_member": former_membership.pk},
        "invitation": invitations.invite_member(owner, f"{SECRET}@example.org", "").pk,
        "new_user_invitation": invitations.invite_member(other_owner, new_user.email, "").pk,
        "token": tokens.create_token(owner, SECRET)[0].pk,
        "clip": next(
            clip.uid
            for clip in load_dataset(get_public_dataset_version(DEFAULT_DATASET)).clips
            if clip.actions
        ),
        "dataset": DEFAULT_DATASET.name,
        "setup_key": setup_key,
        **create_route_project([owner, teammate], SECRET),
        **{"board": board.pk, "board_type": ContentType.objects.get_for_model(Board).pk},
    }
    for model in admin.site._registry:
        url_parameters[model._meta.label_lower.replace(".", "/")] = model.objects.order_by("pk").last().pk
    predictions = build_predictions_file(board, 0.5).read()

    def build_request_bodies(user):
        upload = {"file": ContentFile(predictions, "predictions.json"), "method": "New"}
        return {
            None: {},
            "upload": upload,
            "reference": upload | {"reference": True},
            "graph": build_graph_body(),
            "draft": {"draft": {"verb": "take"}},
            "method": {"method": "Changed"},
            "name": {"name": "New name"},
            "time_zone": {"time_zone": "Asia/Tokyo"},
            "licence": {"confirmed": True},
            "accept_rules": {"accept_rules": True},
            "email": {"email": "guest@example.org"},
            "new_email": {"email": "guest@example.org", "action_add": ""},
            "credentials": {"email": str(user), "password": PASSWORD},
        }

    def snapshot_team_rows():
        """Return the database rows of the team and its members."""
        members = [owner, teammate]
        return [
            list(rows.order_by("pk").values_list())
            for rows in (
                Team.objects.filter(pk=team.pk),
                Submission.objects.filter(team=team),
                Membership.objects.filter(team=team),
                Invitation.objects.filter(team=team),
                Token.objects.filter(user__in=members),
                User.objects.filter(pk__in=[member.pk for member in members]),
            )
        ]

    return SimpleNamespace(
        users=users,
        url_parameters=url_parameters,
        build_request_bodies=build_request_bodies,
        snapshot_team_rows=snapshot_team_rows,
    )


@pytest.fixture
def send_request(populated_site):
    """`send_request(role, method, row)` returns the outcome of one request, and rolls back its changes.

    API requests authenticate with a token, and all others with a session.
    """
    client, sessions, headers = Client(raise_request_exception=False), {}, {}
    for role, user in populated_site.users.items():
        if user:
            client.force_login(user)
            sessions[role], client.cookies = (
                client.cookies.output(attrs=[], header="", sep=";"),
                SimpleCookie(),
            )
            headers[role] = {"Authorization": f"Bearer {tokens.create_token(user, 'test')[1]}"}
    original_rows = populated_site.snapshot_team_rows()

    def send_request(role, method, row):
        url, uses_token = row.url.format_map(populated_site.url_parameters), row.url.startswith("/api/v1/")
        body = (
            populated_site.build_request_bodies(populated_site.users[role])[row.body_name]
            if method != "GET"
            else {}
        )
        options = {"headers": headers.get(role)} if uses_token else {}
        if uses_token and method != "GET" and "file" not in body:
            options["content_type"] = "application/json"
        client.cookies = SimpleCookie(None if uses_token else sessions.get(role))
        caches["local"].clear()
        with transaction.atomic():
            response = getattr(client, method.lower())(url, body or None, **options)
            content = response.getvalue()
            has_changed_team = (
                role in NON_MEMBER_ROLES
                and method != "GET"
                and populated_site.snapshot_team_rows() != original_rows
            )
            transaction.set_rollback(True)
        if has_changed_team:
            return "modified team rows"
        if role in NON_MEMBER_ROLES and SECRET.encode() in content:
            return "leaked private text"
        is_login_redirect = response.get("Location", "").startswith(("/accounts/login/", "/admin/login/"))
        return "login" if is_login_redirect else str(response.status_code)

    return send_request


@pytest.mark.parametrize("section", dict.fromkeys(row.section for row in ROUTE_ROWS))
def test_status_codes_match_table(send_request, section):
    rows, mismatches = [row for row in ROUTE_ROWS if row.section == section], []
    for row in rows:
        actual = [send_request(role, row.method, row) for role in ROLES]
        differences = [
            f"{role} gets {outcome}, expected {expected}"
            for role, outcome, expected in zip(ROLES, actual, row.expected_outcomes, strict=True)
            if outcome != expected
        ]
        if differences:
            mismatches.append(f"{row.method} {row.url}: {'; '.join(differences)}")

    listed_methods = {(resolve_route(row), row.method) for row in rows}
    for route, row in {resolve_route(row): row for row in rows}.items():
        for method in (method for method in METHODS if (route, method) not in listed_methods):
            if outcome := check_unlisted_method(send_request, method, row):
                mismatches.append(f"{method} {row.url} gets {outcome}: return 405 or add a row")
    assert not mismatches, "\n".join(["Mismatches with tests/leaderboard/routes.txt:", *mismatches])


def check_unlisted_method(send_request, method, row):
    """Return the outcome of the unlisted `method` on the route of `row` if it is unexpected, otherwise None.

    The Django admin treats any method as GET, and allauth treats PUT as POST. Other views must return 405,
    except that a GET of a POST-only page redirects to its parent page.
    """
    if row.section == "admin":
        actual, allowed_outcomes = (
            send_request("other_owner", method, row),
            {"login", row.expected_outcomes[ROLES.index("other_owner")]},
        )
    elif row.url.startswith("/accounts/"):
        actual, allowed_outcomes = (
            send_request("other_owner", method, row),
            {"200", "302", "405", row.expected_outcomes[ROLES.index("other_owner")]},
        )
    elif method == "GET" and not row.url.startswith("/api/v1/"):
        actual, allowed_outcomes = send_request("owner", method, row), {"302"}
    else:
        actual, allowed_outcomes = send_request("owner", method, row), {"405"}
    return None if actual in allowed_outcomes else actual
