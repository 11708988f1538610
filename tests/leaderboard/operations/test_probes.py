"""The readiness and metrics endpoints."""

from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from leaderboard.submissions.models import Submission


def test_readiness_requires_boards(db, client, request):
    assert client.get("/healthz").status_code == 503
    request.getfixturevalue("site")
    assert client.get("/healthz", headers={"Host": "172.18.0.4:8000"}).status_code == 200
    assert client.post("/healthz").status_code == 405


@pytest.mark.parametrize(
    ("token", "authorization"), [("", ""), ("", "Bearer "), ("right", ""), ("right", "Bearer wröng")]
)
def test_metrics_require_the_token(client, settings, token, authorization):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": authorization}).status_code == 401


def test_metrics_describe_the_queue(board, create_user, upload_submission, client, settings):
    settings.METRICS_TOKEN = "right"

    def scrape_metrics():
        text = client.get("/metrics", headers={"Authorization": "Bearer right"}).text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {(sample.name, *sample.labels.values()): sample.value for sample in samples}

    user, initial_metrics = create_user("Ada"), scrape_metrics()
    failed_submission = upload_submission(user, board, 0.5)
    Submission.objects.filter(pk=failed_submission.pk).update(status="failed")
    queued_submissions = [upload_submission(user, board, 0.5, score=False) for _ in range(2)]
    Submission.objects.filter(pk=queued_submissions[0].pk).update(
        queued_at=timezone.now() - timedelta(seconds=500)
    )

    metrics = scrape_metrics()
    assert metrics["easg_queue_depth", "upload"] == 2
    assert 500 <= metrics["easg_queue_oldest_wait_seconds", "upload"] < 600
    assert metrics["easg_submissions", "failed"] == 1
    for counter in (("easg_attempts_total", "done"), ("easg_scoring_seconds_bucket", "300.0")):
        assert metrics[counter] == initial_metrics[counter] + 1
    assert metrics["easg_scoring_seconds_sum",] > initial_metrics["easg_scoring_seconds_sum",]
