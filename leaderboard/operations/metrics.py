"""The Prometheus metrics. They describe the whole site, so scrape any one web process."""

from collections import Counter
from collections.abc import Iterator, Mapping

from django.db.models import Count, Q, QuerySet, Sum
from prometheus_client import CONTENT_TYPE_LATEST as CONTENT_TYPE
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from leaderboard.operations.system_status import get_system_status
from leaderboard.submissions.models import Status, Submission
from leaderboard.workers.models import Attempt, PendingNotification

__all__ = ["CONTENT_TYPE", "render_metrics"]

HISTOGRAM_BUCKETS_SECONDS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)


def render_metrics() -> bytes:
    """Return the site's metrics in Prometheus's text format."""
    return generate_latest(_SiteCollector())


class _SiteCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        system_status = get_system_status()
        backlogs = {priority.name.lower(): backlog for priority, backlog in system_status.backlogs.items()}
        depths = {name: backlog.depth for name, backlog in backlogs.items()}
        oldest_wait_seconds = {name: backlog.oldest_wait_seconds for name, backlog in backlogs.items()}
        yield _build_gauge("queue_depth", "Submissions that wait for a worker.", "priority", depths)
        yield _build_gauge(
            "queue_oldest_wait_seconds",
            "Age of the oldest queued submission.",
            "priority",
            oldest_wait_seconds,
        )
        yield _build_gauge("up", "Whether a service is reachable.", "service", system_status.service_health)
        process_counts = {"worker": system_status.worker_count, "sweeper": system_status.sweeper_count}
        yield _build_gauge("processes", "Processes with a recent heartbeat.", "role", process_counts)
        status_counts = Counter(
            dict(Submission.objects.order_by().values_list("status").annotate(Count("pk")))
        )
        yield _build_gauge(
            "submissions",
            "Submissions by status.",
            "status",
            {name: status_counts[name] for name in Status.values},
        )
        yield GaugeMetricFamily(
            "easg_mail_owed", "Unsent notifications.", PendingNotification.objects.count()
        )

        outcome_counts = Counter(dict(Attempt.objects.values_list("outcome").annotate(Count("pk"))))
        attempts = CounterMetricFamily("easg_attempts", "Scoring attempts, by outcome.", labels=["end"])
        for outcome in Attempt.Outcome.values:
            attempts.add_metric([outcome], outcome_counts[outcome])
        yield attempts
        completed_attempts = Attempt.objects.filter(outcome=Attempt.Outcome.DONE)
        yield _build_histogram(
            "scoring_seconds", "From claim to result.", completed_attempts, "duration_seconds"
        )
        yield _build_histogram(
            "wait_seconds",
            "From queueing to the claim that gave a result.",
            completed_attempts,
            "queue_wait_seconds",
        )


def _build_gauge(name: str, help_text: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"easg_{name}", help_text, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _build_histogram(name: str, help_text: str, attempts: QuerySet[Attempt], field: str) -> Metric:
    bucket_counts = {
        f"le{index}": Count("pk", filter=Q((f"{field}__lte", bound)))
        for index, bound in enumerate(HISTOGRAM_BUCKETS_SECONDS)
    }
    aggregates = attempts.aggregate(count=Count("pk"), total=Sum(field, default=0), **bucket_counts)
    buckets = [
        (str(bound), aggregates[key])
        for bound, key in zip(HISTOGRAM_BUCKETS_SECONDS, bucket_counts, strict=True)
    ]
    return HistogramMetricFamily(
        f"easg_{name}",
        help_text,
        buckets=[*buckets, ("+Inf", aggregates["count"])],
        sum_value=aggregates["total"],
    )
