"""Lists and moderates entries and teams. No page shows a score, so no unrevealed one can leak."""

from functools import partial

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from leaderboard.accounts import bans
from leaderboard.accounts.models import Membership, Team
from leaderboard.accounts.teams import get_member_emails
from leaderboard.accounts.views.base import AuthenticatedRequest
from leaderboard.challenges.models import Challenge
from leaderboard.console.forms import EntryFilterForm, SearchForm
from leaderboard.console.views.base import ConsolePage, get_page, handle_decision_form
from leaderboard.submissions import moderation, rescoring
from leaderboard.submissions.models import PENDING_STATUSES, Status, Submission
from leaderboard.submissions.review import filter_awaiting_review
from leaderboard.workers.models import Attempt


def list_entries(request: HttpRequest) -> HttpResponse:
    form, submissions = EntryFilterForm(request.GET), Submission.objects.select_related("team", "board")
    filters = form.get_filters()
    if challenge := filters.get("challenge"):
        submissions = filter_by_challenge(submissions, challenge)
    if state := filters.get("state"):
        submissions = filter_by_state(submissions, state)
    if text := filters.get("search"):
        submissions = submissions.filter(Q(method__icontains=text) | Q(team__name__icontains=text))
    submissions = submissions.filter(**{name: filters[name] for name in filters.keys() & {"board", "team"}})
    context = {"form": form, "team": filters.get("team"), "page": get_page(request, submissions)}
    return render(request, "console/entries.html", context)


def moderate_entry(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    actor, submission = request.user, get_object_or_404(Submission, pk=pk)
    return handle_decision_form(
        ConsolePage(request, "entry"),
        submission,
        {
            "hide": partial(moderation.hide_submission, actor, submission),
            "unhide": partial(moderation.unhide_submission, actor, submission),
            "verify": lambda _: moderation.set_submission_verified(actor, submission),
            "unverify": lambda _: moderation.set_submission_verified(actor, submission, verified=False),
            "rescore": lambda _: rescoring.rescore_submission(actor, submission),
        },
        lambda: {"The reason for hiding it": submission.hidden_reason, "Verified": submission.verified},
        submission=submission,
        is_awaiting_review=filter_awaiting_review(Submission.objects.filter(pk=pk)).exists(),
        last_attempt=Attempt.objects.filter(submission=submission).order_by("pk").last(),
    )


def list_teams(request: HttpRequest) -> HttpResponse:
    form, teams = SearchForm(request.GET), Team.objects.filter(is_reference=False).order_by("name", "pk")
    if text := form.get_filters().get("search"):
        team_ids = Membership.objects.filter(user__email__icontains=text).values("team")
        teams = teams.filter(Q(name__icontains=text) | Q(pk__in=team_ids))
    teams = teams.annotate(member_count=Count("memberships", filter=Q(memberships__left_at=None)))
    return render(request, "console/teams.html", {"form": form, "page": get_page(request, teams)})


def moderate_team(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=pk)
    return handle_decision_form(
        ConsolePage(request, "team"),
        team,
        {
            "ban": partial(bans.ban_team, request.user, team),
            "unban": partial(bans.unban_team, request.user, team),
        },
        lambda: {"The reason for the ban": team.ban_reason},
        team=team,
        emails=get_member_emails(team),
        registrations=team.registrations.select_related("challenge"),
    )


def filter_by_challenge(submissions: QuerySet[Submission], challenge: Challenge) -> QuerySet[Submission]:
    """Return those `submissions` that arrived on a board of `challenge` between its dates."""
    dates = (challenge.opens_at, challenge.closes_at)
    return submissions.filter(board__challenges=challenge, created_at__range=dates)


def filter_by_state(submissions: QuerySet[Submission], state: str) -> QuerySet[Submission]:
    """Return those `submissions` that are in `state`, a key of `forms.ENTRY_STATES`."""
    match state:
        case "review":
            return filter_awaiting_review(submissions)
        case "pending":
            return submissions.filter(status__in=PENDING_STATUSES)
        case "hidden":
            return submissions.exclude(hidden_reason="")
        case Status.FAILED:
            return submissions.filter(status=state, hidden_reason="", withdrawn_at=None)
    return submissions.filter(status=state)


def count_entries_by_state(submissions: QuerySet[Submission]) -> dict[str, int]:
    """Return how many of `submissions` are pending, have failed and await review."""
    return {state: filter_by_state(submissions, state).count() for state in ("pending", "failed", "review")}
