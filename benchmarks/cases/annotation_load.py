"""Simultaneous annotators on a large project, over HTTP."""

import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np
lazy import psycopg

from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkSkippedError, Measurement
from benchmarks.site.server import create_http_client
from benchmarks.site.session import get_shared_site
lazy from benchmarks.site import annotation_project

ACTION_COUNT, ANNOTATOR_COUNT = 10_000, 20
PACED_TASK_COUNT, MEAN_WORK_SECONDS = 15, 3
UNPACED_TASK_COUNT = 60
DISAGREEMENT_RATE = 0.15


@dataclass
class SimulatedAnnotator:
    client: httpx.Client
    rng: np.random.Generator
    graph_bodies: dict[int, dict[str, Any]] = field(default_factory=dict)
    submit_count: int = 0

    def complete_tasks(self, task_count: int, mean_work_seconds: float) -> list[float]:
        """Claim, draft and twice submit `task_count` tasks. Return the seconds of each claim."""
        claim_durations = []
        for _ in range(task_count):
            time.sleep(self.rng.uniform(0, mean_work_seconds))
            start = time.perf_counter()
            task = self.client.post("claim/").json()
            claim_durations.append(time.perf_counter() - start)
            body = self._build_body(task)
            time.sleep(self.rng.uniform(0, mean_work_seconds))
            self.client.put(f"tasks/{task['id']}/draft/", json={"draft": body})
            for _ in range(2):
                self.client.post(f"tasks/{task['id']}/", json=body)
            self.submit_count += 1
        return claim_durations

    def _build_body(self, task: dict[str, Any]) -> dict[str, Any]:
        if task["kind"] == "validate":
            return {"answers": {question["id"]: 0 for question in task["questions"]}}
        if task["kind"] == "link":
            return {}
        hand = "left hand" if self.rng.random() < DISAGREEMENT_RATE else "right hand"
        self.graph_bodies[task["id"]] = build_graph_body(hand, int(self.rng.integers(1000)))
        return self.graph_bodies[task["id"]]


def build_graph_body(hand: str, left: int) -> dict[str, Any]:
    """Return a graph with `hand`, whose boxes start at `left`."""
    boxes = {name: {"left": left, "top": 100, "width": 200, "height": 200} for name in ("bowl", hand)}
    return {
        "triplets": [["CW", "verb", "take"], ["take", "dobj", "bowl"], ["take", "with", hand]],
        "groundings": dict.fromkeys(("pre", "pnr", "post"), boxes),
    }


def measure_claim_latency(context: BenchmarkContext) -> Measurement:
    """Measure the 95th percentile of claims at a working pace, then check a run without pauses."""
    site = get_shared_site(context)
    tokens = annotation_project.create_half_finished_project(
        ACTION_COUNT, ANNOTATOR_COUNT, build_graph_body("right hand", 0)
    )
    url = site.server.anonymous_client.base_url.join(f"/api/v1/annotation/{annotation_project.PROJECT_NAME}/")
    annotators = [
        SimulatedAnnotator(
            context.exit_stack.enter_context(
                create_http_client(url, headers={"Authorization": f"Bearer {token}"})
            ),
            rng,
        )
        for token, rng in zip(tokens, context.create_rng().spawn(ANNOTATOR_COUNT), strict=True)
    ]

    def run_annotators(task_count: int, mean_work_seconds: float) -> list[float]:
        with ThreadPoolExecutor(ANNOTATOR_COUNT) as executor:
            runs = executor.map(
                lambda member: member.complete_tasks(task_count, mean_work_seconds), annotators
            )
            return [duration for durations in runs for duration in durations]

    run_annotators(1, 0)  # Each web process builds its proposal model.
    paced_durations = run_annotators(PACED_TASK_COUNT, MEAN_WORK_SECONDS)
    start = time.perf_counter()
    unpaced_durations = run_annotators(UNPACED_TASK_COUNT, 0)
    task_rate = len(unpaced_durations) / (time.perf_counter() - start)
    submit_count = sum(annotator.submit_count for annotator in annotators)
    annotation_project.check_stored_results(
        {task_id: body for annotator in annotators for task_id, body in annotator.graph_bodies.items()},
        submit_count,
    )
    note = (
        f"median {1000 * np.median(paced_durations):.0f} ms at {MEAN_WORK_SECONDS} s a task; without pauses, "
        f"median {1000 * np.median(unpaced_durations):.0f} ms, 95th percentile "
        f"{1000 * np.percentile(unpaced_durations, 95):.0f} ms and {task_rate:.0f} tasks/s; "
        f"each of {submit_count:,} results was sent twice and stored once"
    )
    return Measurement(float(np.percentile(paced_durations, 95)), note=note)


def measure_claim_latency_on_postgresql(context: BenchmarkContext) -> Measurement:
    """Run `measure_claim_latency` on a temporary database of the server that DATABASE_URL names."""
    if not (server_url := os.environ.get("DATABASE_URL")):
        raise BenchmarkSkippedError("needs DATABASE_URL")
    name = f"easg_benchmark_{uuid.uuid4().hex}"
    connection = context.exit_stack.enter_context(psycopg.connect(server_url, autocommit=True))
    connection.execute(f"CREATE DATABASE {name}".encode())
    context.exit_stack.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)".encode())
    os.environ["EASG_DATABASE_URL"] = urlsplit(server_url)._replace(path=name).geturl()
    return measure_claim_latency(context)


CASES = tuple(
    BenchmarkCase(
        name,
        f"A claim, {ACTION_COUNT:,} actions, {ANNOTATOR_COUNT} annotators, {database}, 95th percentile",
        "",
        measure_performance,
        max_seconds=0.1,
    )
    for name, database, measure_performance in (
        ("claim", "SQLite", measure_claim_latency),
        ("claim-postgresql", "PostgreSQL", measure_claim_latency_on_postgresql),
    )
)
