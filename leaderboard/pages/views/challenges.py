"""The list of challenges, a challenge's page and its registration form."""

from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from leaderboard.accounts.models import Team
from leaderboard.accounts.teams import get_user_team
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    require_authenticated_post,
)
from leaderboard.challenges import registration
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.ranking import compute_challenge_ranking
from leaderboard.core.form_versions import FormState
from leaderboard.submissions.rescoring import count_pending_rescores

RANKS_PER_PAGE = 50


@require_safe
def list_challenges(request: HttpRequest) -> HttpResponse:
    return render(
        request, "pages/challenges.html", {"challenges": Challenge.objects.prefetch_related("boards")}
    )


@require_safe
def show_challenge(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    context = build_challenge_context(request, challenge, get_user_team(request.user))
    return render(request, "pages/challenge.html", context)


@require_authenticated_post
def register_team(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    return call_service_and_redirect(
        request,
        partial(registration.register_team, request.user, challenge, "accept_rules" in request.POST),
        "Your team has registered.",
        challenge.get_absolute_url(),
        lambda: _get_registration_state(challenge, get_user_team(request.user)),
    )


def build_challenge_context(request: HttpRequest, challenge: Challenge, team: Team | None) -> dict[str, Any]:
    """Return the context of `pages/challenge.html` for a member of `team`, at the page of `request`."""
    ranking = compute_challenge_ranking(challenge)
    # Every ranked team has an overall row, so these pages also cover each board's ranking.
    page = Paginator(ranking.overall_rows, RANKS_PER_PAGE).get_page(request.GET.get("page"))
    boards = [board_ranking.board for board_ranking in ranking.board_rankings]
    hidden_boards = [board for board in boards if board.hidden]
    return {
        "challenge": challenge,
        "challenge_ranking": ranking.slice_rows(page.number, RANKS_PER_PAGE),
        "page": page,
        "has_public_board": len(hidden_boards) < len(boards),
        "has_hidden_board": bool(hidden_boards),
        "has_live_part": any("live" in board.edition.parts for board in hidden_boards),
        "has_review": not challenge.is_exempt_from_review
        and any(board.effective_review_threshold is not None for board in boards),
        "is_rescoring": any(map(count_pending_rescores, hidden_boards)),
        "result_changes": challenge.load_result_changes(),
        "announcements": challenge.published_announcements,
        "team": team,
        "registration": registration.get_registration(challenge, team),
        "form_state": _get_registration_state(challenge, team),
    }


def _get_registration_state(challenge: Challenge, team: Team | None) -> FormState:
    return {"The text of the rules": challenge.rules, "Your team": team}
