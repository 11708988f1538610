"""The pages that list a team's submissions."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.accounts.models import Team
from leaderboard.accounts.teams import get_user_team
from leaderboard.submissions.access import get_public_submissions, get_team_submissions
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.models import Submission

SUBMISSIONS_PER_PAGE = 25


@require_safe
def show_team(request: HttpRequest, pk: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=pk)
    submissions, is_member = get_public_submissions(team), team == get_user_team(request.user)
    # Enumerating teams without public submissions could deanonymize an anonymous submission.
    if not (is_member or request.user.is_staff or submissions.exists()):
        raise Http404
    return render(
        request,
        "pages/team.html",
        {"team": team, "is_member": is_member, **_paginate_submissions(request, submissions)},
    )


@require_safe
@login_required
@never_cache
def list_team_submissions(request: HttpRequest) -> HttpResponse:
    context = {
        "team": get_user_team(request.user),
        **_paginate_submissions(request, get_team_submissions(request.user)),
    }
    return render(request, "pages/team_submissions.html", context)


def _paginate_submissions(request: HttpRequest, submissions: QuerySet[Submission]) -> dict[str, object]:
    page = Paginator(submissions, SUBMISSIONS_PER_PAGE).get_page(request.GET.get("page"))
    return {"page": page, "submissions": build_submission_views(request.user, page)}
