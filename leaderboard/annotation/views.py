"""The annotators' pages. The workspace is a script that uses the annotation API."""

from typing import cast

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from evaluation.annotation.graph_parsing import MAX_LABEL_LENGTH, MAX_TRIPLET_COUNT
from evaluation.annotation.narrations import MAX_NARRATION_LENGTH
from leaderboard.accounts.models import User
from leaderboard.annotation import members
from leaderboard.annotation.kinds.mark import MAX_SUMMARY_LENGTH
from leaderboard.annotation.models import Assignment
from leaderboard.core.exceptions import NotFoundError


@require_safe
@never_cache
@login_required
def list_projects(request: HttpRequest) -> HttpResponse:
    """List the projects of which the user is a member."""
    is_submitted = Q(assignments__state=Assignment.State.SUBMITTED)
    memberships = (
        members.get_active_members()
        .filter(user=cast(User, request.user))
        .annotate(submitted_count=Count("assignments", filter=is_submitted))
        .order_by("project__name")
    )
    return render(request, "annotation/projects.html", {"memberships": memberships})


@require_safe
@never_cache
@login_required
@ensure_csrf_cookie
def show_workspace(request: HttpRequest, project: str) -> HttpResponse:
    """Show the page on which a member does the tasks of `project`."""
    try:
        member = members.get_member(project, cast(User, request.user))
    except NotFoundError:
        raise Http404 from None
    config = {
        "apiUrl": reverse("annotation-api:claim", args=(project,)).removesuffix("claim/"),
        "storagePrefix": f"annotation/{project}/{member.pk}/",
        "limits": {
            "labelLength": MAX_LABEL_LENGTH,
            "tripletCount": MAX_TRIPLET_COUNT,
            "narrationLength": MAX_NARRATION_LENGTH,
            "summaryLength": MAX_SUMMARY_LENGTH,
        },
    }
    return render(request, "annotation/workspace.html", {"project": member.project, "config": config})
