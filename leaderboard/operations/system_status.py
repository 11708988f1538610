"""The state of the queue and the services. It is read from the database, so all processes agree."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone

from leaderboard.submissions.models import Priority, Status, Submission
from leaderboard.workers import health
from leaderboard.workers.leases import get_queued_submissions
from leaderboard.workers.models import Process


@dataclass(frozen=True)
class QueueBacklog:
    depth: int = 0
    oldest_wait_seconds: float = 0


@dataclass(frozen=True)
class SystemStatus:
    backlogs: dict[Priority, QueueBacklog]
    running_count: int
    worker_count: int
    sweeper_count: int
    service_health: dict[str, bool]


def get_system_status() -> SystemStatus:
    """Return the current backlogs, process counts and service health."""
    backlogs = dict.fromkeys(Priority, QueueBacklog())
    for priority, depth, oldest_queued_at in (
        get_queued_submissions().order_by().values_list("priority").annotate(Count("pk"), Min("queued_at"))
    ):
        backlogs[Priority(priority)] = QueueBacklog(
            depth, max((timezone.now() - oldest_queued_at).total_seconds(), 0)
        )
    roles = list(Process.objects.filter_alive().values_list("role", flat=True))
    return SystemStatus(
        backlogs,
        running_count=Submission.objects.filter(status=Status.RUNNING).count(),
        worker_count=roles.count(Process.Role.WORKER),
        sweeper_count=roles.count(Process.Role.SWEEPER),
        service_health=health.check_readiness() | _check_broker(),
    )


@health.TtlCachedCheck
def _check_broker() -> dict[str, bool]:
    if not settings.BROKER_URL:
        return {"broker": False}
    from leaderboard.core.broker import is_broker_reachable

    return {"broker": is_broker_reachable()}
