"""The server of an HTTP case, and the clients of its benchmark team."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from benchmarks.harness import BenchmarkContext, BenchmarkError, check_metric_agreement
from benchmarks.site.server import Server, create_http_client, run_server, wait_until
from benchmarks.submissions import BenchmarkSubmission
from easg.client import PENDING_STATUSES
from evaluation.scoring import score_predictions
lazy from benchmarks.site import database

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class BenchmarkSite:
    server: Server
    api_client: httpx.Client
    """Authenticated with the team's API token."""
    session_client: httpx.Client
    """Authenticated with the session cookie of the team's owner."""

    def upload_submission(
        self, submission: BenchmarkSubmission, method: str = "Benchmark", public: bool = False
    ) -> JsonObject:
        """Upload `submission` with the fields `method` and `public`, and return the response body."""
        with submission.path.open("rb") as file:
            fields = {"method": method, "public": public}
            return dict(
                self.api_client.post(get_upload_path(submission), data=fields, files={"file": file}).json()
            )

    def wait_until_scored(self, upload_response: JsonObject) -> JsonObject:
        """Poll the submission of `upload_response` and return it once scored. Raises BenchmarkError."""

        def fetch_if_finished() -> JsonObject | None:
            submission = self.api_client.get(f"/api/v1/submissions/{upload_response['id']}/").json()
            return None if submission["status"] in PENDING_STATUSES else submission

        submission = wait_until("a score", fetch_if_finished)
        if submission["status"] != "scored":
            raise BenchmarkError(
                f"Expected the status 'scored'; got {submission['status']!r}: {submission['errors']}"
            )
        return submission

    def wait_until_idle(self) -> None:
        """Wait until the queue is empty and the server's processes are idle."""
        wait_until("the queue", lambda: not database.has_pending_submissions(), poll_interval_seconds=0.2)
        self.server.wait_until_idle()


def get_board_path(submission: BenchmarkSubmission) -> str:
    """Return the URL path of the page of the board of `submission`."""
    return f"/boards/{submission.task.inputs.track}/{submission.task.inputs.split}/"


def get_upload_path(submission: BenchmarkSubmission) -> str:
    """Return the API path to which `submission` is posted."""
    return f"/api/v1{get_board_path(submission)}submissions/"


def check_metrics_match_local(metrics: dict[str, float | None], submission: BenchmarkSubmission) -> None:
    """Raise BenchmarkError if `metrics` differ from those of scoring `submission` in this process."""
    local_metrics = score_predictions(submission.predictions, submission.task).parts["live"].metrics
    check_metric_agreement(metrics, local_metrics, 1e-9)


@cache
def get_shared_site(context: BenchmarkContext) -> BenchmarkSite:
    """Return the site of `context` once it has scored its reference entries and is idle."""
    site = start_site(context)
    site.wait_until_idle()
    return site


def start_site(context: BenchmarkContext) -> BenchmarkSite:
    """Start a new site and return it as soon as it responds. `context.exit_stack` stops it."""
    import django

    from leaderboard.__main__ import load_site_settings

    command = (
        sys.executable,
        "-m",
        "benchmarks.site.instrumented_cli",
        "serve",
        "--data",
        context.annotation_directory,
    )
    server = context.exit_stack.enter_context(run_server(context.home_directory, *command))
    load_site_settings()
    django.setup()

    token, cookies = database.create_benchmark_team()
    url = server.anonymous_client.base_url
    api_client = context.exit_stack.enter_context(
        create_http_client(url, headers={"Authorization": f"Bearer {token}"})
    )
    return BenchmarkSite(
        server, api_client, context.exit_stack.enter_context(create_http_client(url, cookies=cookies))
    )
