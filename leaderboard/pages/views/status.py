from datetime import timedelta

from django.db.models import Avg, Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.operations.system_status import SystemStatus, get_system_status
from leaderboard.submissions.models import Priority, Status
from leaderboard.workers.models import Attempt

QUEUE_WAIT_WARNING_SECONDS = 120


@require_safe
@never_cache
def show_status(request: HttpRequest) -> HttpResponse:
    system_status = get_system_status()
    is_done = Q(outcome=Attempt.Outcome.DONE)
    daily_statistics = Attempt.objects.filter(started_at__gte=timezone.now() - timedelta(days=1)).aggregate(
        completed_count=Count("pk", filter=is_done),
        mean_scoring_seconds=Avg("duration_seconds", filter=is_done),
        mean_wait_seconds=Avg("queue_wait_seconds", filter=is_done & Q(submission__priority=Priority.UPLOAD)),
        failed_count=Count("submission", distinct=True, filter=Q(submission__status=Status.FAILED)),
    )
    upload_backlog = system_status.backlogs[Priority.UPLOAD]
    context = {
        "warning": _get_status_warning(system_status),
        "system_status": system_status,
        "upload_backlog": upload_backlog,
        "background_queue_depth": sum(backlog.depth for backlog in system_status.backlogs.values())
        - upload_backlog.depth,
        "daily_statistics": daily_statistics,
    }
    return render(request, "pages/status.html", context)


def _get_status_warning(system_status: SystemStatus) -> str | None:
    if not (system_status.service_health["database"] and system_status.service_health["storage"]):
        return "Uploads cannot be taken just now. Those that were accepted are safe."
    if not system_status.worker_count:
        return "No worker is running. Uploads are taken, and are scored when one is back."
    if not system_status.sweeper_count:
        return (
            "The sweeper is not running. Uploads are scored, but an interrupted one waits until it is back."
        )
    if system_status.backlogs[Priority.UPLOAD].oldest_wait_seconds > QUEUE_WAIT_WARNING_SECONDS:
        return "Scoring is behind. Teams take turns, so yours does not wait for another's backlog."
    if not system_status.service_health["broker"]:
        return "The broker is not answering. Uploads are scored about a second later than usual."
    return None
