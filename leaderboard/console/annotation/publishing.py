"""Exports a project, and publishes it as a hidden split after a dry run."""

from django.http import HttpResponse
from django.shortcuts import redirect

from leaderboard.accounts.views.base import AuthenticatedRequest
from leaderboard.annotation import exports, publishing
from leaderboard.annotation.models import Action, Project
from leaderboard.console.annotation.forms import PublicationForm
from leaderboard.console.views.base import ConsolePage
from leaderboard.core.download_responses import build_download_response
from leaderboard.core.form_versions import StaleFormError, require_current_version


def publish_project(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    """The query string has the form's fields. A GET shows their dry run, and a POST confirms it."""
    page, is_confirmed = ConsolePage(request, "annotation/publishing"), request.method == "POST"
    form = PublicationForm(request.GET if request.GET or is_confirmed else None, project=project)
    report: list[str] = []

    def run_dry_run(split: str, track_names: list[str], live_share: float, **_: object) -> None:
        publication = publishing.plan_publication(project, split, track_names, live_share)
        report.extend(publishing.describe_publication(publication))

    is_valid = page.submit_form(form, run_dry_run)
    form_state = {"The dry run": "\n".join(report)}
    if is_valid and is_confirmed:
        try:
            require_current_version(request, form_state)
        except StaleFormError as error:
            page.status_code = error.status_code
        else:
            return redirect(publishing.enqueue_publication(request.user, project, **form.cleaned_data))
    return page.render_response(
        project=project,
        form=form,
        report=report,
        form_state=form_state,
        is_stale=is_valid and is_confirmed,
        graph_count=Action.objects.filter(clip__project=project, stage=Action.Stage.MERGED).count(),
    )


def download_master_file(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    export = exports.export_master_file(request.user, project)
    return build_download_response(export.content, "application/json", f"{project}.json")
