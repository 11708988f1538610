"""A challenge's teams, their registrations, and the teams that may be the same people."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from leaderboard.accounts.models import Team
from leaderboard.accounts.teams import get_member_emails
from leaderboard.accounts.views.base import AuthenticatedRequest
from leaderboard.challenges import duplicates
from leaderboard.challenges.entrants import count_entries_by_team
from leaderboard.challenges.models import Challenge, Registration
from leaderboard.challenges.registration import approve_registration, reject_registration
from leaderboard.console.views.base import ConsolePage, get_page, handle_decision_form
from leaderboard.core.form_versions import FormState


def list_entrants(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    entry_counts = count_entries_by_team(challenge)
    statuses = dict(challenge.registrations.values_list("team", "status"))
    team_ids = sorted(
        {*statuses, *entry_counts}, key=lambda pk: (statuses.get(pk) != Registration.Status.PENDING, pk)
    )
    page = get_page(request, team_ids)
    teams = Team.objects.in_bulk(page.object_list)
    registrations = challenge.registrations.filter(team__in=teams).select_related("registered_by")
    registrations_by_team = {registration.team_id: registration for registration in registrations}
    rows = [
        {
            "team": teams[pk],
            "entry_count": entry_counts[pk],
            "registration": (registration := registrations_by_team.get(pk)),
            "form_state": registration and _get_registration_state(registration),
        }
        for pk in page
    ]
    return render(request, "console/entrants.html", {"challenge": challenge, "page": page, "rows": rows})


def list_duplicates(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    context = {
        "challenge": challenge,
        "shared_mailboxes": duplicates.find_shared_mailboxes(challenge),
        "page": get_page(request, duplicates.find_identical_files(challenge)),
    }
    return render(request, "console/duplicates.html", context)


def decide_registration(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    registration = get_object_or_404(Registration, pk=pk)
    return handle_decision_form(
        ConsolePage(request, "registration"),
        registration.team,
        {
            "approve": lambda _: approve_registration(request.user, registration),
            "reject": partial(reject_registration, request.user, registration),
        },
        lambda: _get_registration_state(get_object_or_404(Registration, pk=pk)),
        success_url=reverse("console:entrants", args=[registration.challenge.slug]),
        challenge=registration.challenge,
        registration=registration,
        emails=get_member_emails(registration.team),
    )


def _get_registration_state(registration: Registration) -> FormState:
    return {
        "The registration": registration.status,
        "The reason for rejection": registration.rejection_reason,
    }
