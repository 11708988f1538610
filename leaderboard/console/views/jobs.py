"""Background jobs: their list, progress and report, and the import that follows a dry run."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from leaderboard.accounts.views.base import AuthenticatedRequest
from leaderboard.console.views.base import get_page
from leaderboard.importer.jobs import IMPORT_HIDDEN_SPLIT, PLAN_HIDDEN_SPLIT
from leaderboard.workers import jobs
from leaderboard.workers.models import Job, Process


def has_live_worker() -> bool:
    """Return whether a worker is alive to run queued jobs."""
    return Process.objects.filter_alive().filter(role=Process.Role.WORKER).exists()


def list_jobs(request: HttpRequest) -> HttpResponse:
    page = get_page(request, Job.objects.select_related("actor"))
    return render(request, "console/jobs.html", {"page": page})


def show_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    has_succeeded = job.status == Job.Status.SUCCEEDED
    context = {
        "job": job,
        "is_dry_run": has_succeeded and job.kind == PLAN_HIDDEN_SPLIT,
        "is_hidden_import": has_succeeded and job.kind == IMPORT_HIDDEN_SPLIT,
        "has_worker": has_live_worker(),
    }
    return render(request, "console/job.html", context)


def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    jobs.cancel_job(job)
    return redirect(job)


def confirm_dry_run(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, kind=PLAN_HIDDEN_SPLIT)
    title = f"Create the hidden split “{job.arguments['split']}”"
    return redirect(jobs.enqueue_follow_up_job(request.user, job, IMPORT_HIDDEN_SPLIT, title))
