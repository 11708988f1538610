"""Lists, creates, extends and deletes projects, and shows their progress."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from leaderboard.accounts.views.base import AuthenticatedRequest, get_post_data, redirect_with_message
from leaderboard.annotation import deletion, members, projects
from leaderboard.annotation.kinds.compare import CompareKind
from leaderboard.annotation.models import Action, Project
from leaderboard.annotation.progress import get_progress
from leaderboard.annotation.task_names import PIPELINE_ORDER
from leaderboard.console.annotation.forms import ProjectDeletionForm, ProjectForm, SourcesForm
from leaderboard.console.views.base import ConsolePage, get_page
from leaderboard.console.views.jobs import has_live_worker
from leaderboard.core.form_versions import FormState
from leaderboard.core.preconditions import Precondition

KIND_ORDER = (*PIPELINE_ORDER, CompareKind.name)


def list_projects(request: HttpRequest) -> HttpResponse:
    rows = projects.get_projects().annotate(
        action_count=Count("clips__actions"),
        graph_count=Count("clips__actions", filter=Q(clips__actions__stage=Action.Stage.MERGED)),
    )
    context = {"page": get_page(request, rows.order_by("name"))}
    return render(request, "console/annotation/projects.html", context)


def create_project(request: AuthenticatedRequest) -> HttpResponse:
    page = ConsolePage(request, "annotation/new_project")
    form = ProjectForm(get_post_data(request), request.FILES or None)

    def create_from_form(name: str, annotator_count: int, reference_interval: int, **_: object) -> None:
        with form.open_sources() as sources:
            projects.create_project(request.user, name, sources, annotator_count, reference_interval)

    if page.submit_form(form, create_from_form):
        url = reverse("console_annotation_progress", args=[form.cleaned_data["name"]])
        return redirect_with_message(request, "The project is created.", url)
    return page.render_response(form=form)


def add_sources(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    page = ConsolePage(request, "annotation/sources")
    form = SourcesForm(get_post_data(request), request.FILES or None)

    def add_from_form(**_: object) -> None:
        with form.open_sources() as sources:
            projects.add_sources(request.user, project, sources)

    if page.submit_form(form, add_from_form):
        url = reverse("console_annotation_progress", args=[project.name])
        return redirect_with_message(request, "The project is updated.", url)
    return page.render_response(project=project, form=form)


def show_progress(request: HttpRequest, project: Project) -> HttpResponse:
    # Read first: if a job ends during the counts, the page polls once more.
    jobs = list(projects.get_pending_jobs(project))
    progress = get_progress(project)
    context = {
        "project": project,
        "progress": progress,
        "jobs": jobs,
        "has_worker": has_live_worker(),
        "member_count": members.get_active_members().filter(project=project).count(),
        "task_rows": [(kind, *counts) for kind in KIND_ORDER if (counts := progress.task_counts.get(kind))],
        "page": get_page(request, project.import_issues.all()),
    }
    return render(request, "console/annotation/progress.html", context)


def delete_project(request: AuthenticatedRequest, project: Project) -> HttpResponse:
    page = ConsolePage(request, "annotation/deletion")
    form = ProjectDeletionForm(get_post_data(request), project=project)
    graphs = Action.objects.filter(clip__project=project, stage=Action.Stage.MERGED)

    def get_state() -> FormState:
        return {"The project": project, "The number of final graphs": graphs.count()}

    def delete_from_form(precondition: Precondition, **_: object) -> None:
        deletion.delete_project(request.user, project, precondition)

    if page.submit_form(form, delete_from_form, get_state):
        return redirect_with_message(request, f"“{project}” is deleted.", "console_annotation")
    return page.render_response(
        project=project, form=form, form_state=get_state(), graph_count=graphs.count()
    )
