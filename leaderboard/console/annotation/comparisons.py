"""Starts and cancels a project's blind comparisons, and shows their results."""

from collections.abc import Iterable
from functools import partial

from django.http import HttpResponse
from django.urls import reverse

from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    get_post_data,
    redirect_with_message,
)
from leaderboard.annotation.comparisons import creation
from leaderboard.annotation.comparisons.exports import export_comparisons_csv
from leaderboard.annotation.comparisons.results import list_comparison_results
from leaderboard.annotation.models import Project
from leaderboard.console.annotation.forms import ComparisonForm
from leaderboard.console.views.base import ConsolePage
from leaderboard.core.download_responses import CSV_CONTENT_TYPE, build_download_response
from leaderboard.core.queries import get_by_id
from leaderboard.submissions.models import Submission


def list_comparisons(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    page, form = ConsolePage(request, "annotation/comparisons"), ComparisonForm(get_post_data(request))

    def start_comparison(submissions: Iterable[Submission], rater_count: int) -> None:
        creation.create_comparison(project, list(submissions), actor=request.user, rater_count=rater_count)

    if page.submit_form(form, start_comparison):
        return redirect_with_message(request, "The comparison has started.", request.path)
    return page.render_response(
        project=project,
        form=form,
        results=list_comparison_results(project),
        entry_count=creation.list_comparable_submissions().count(),
    )


def cancel_comparison(request: AuthenticatedRequest, project: Project, pk: int) -> HttpResponse:
    service = partial(
        creation.cancel_comparison, get_by_id(project.comparisons.all(), pk), actor=request.user
    )
    url = reverse("console_annotation_comparisons", args=[project.name])
    return call_service_and_redirect(request, service, "The comparison is cancelled.", url)


def download_results(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    content = export_comparisons_csv(request.user, project)
    return build_download_response(content, CSV_CONTENT_TYPE, f"{project}-comparisons.csv")
