from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.utils import timezone

from leaderboard.annotation import members
from leaderboard.annotation.assignments import MAX_DRAFT_BYTES
from leaderboard.annotation.claims import LEASE_DURATION
from leaderboard.annotation.models import Assignment, Task
from tests.leaderboard.annotation.conftest import Annotator, build_graph_body, list_actions


def travel_past_lease():
    return time_machine.travel(timezone.now() + LEASE_DURATION + timedelta(seconds=1))


def save_draft(annotator, task, draft):
    return annotator.send(f"tasks/{task['id']}/draft/", {"draft": draft}, "put")


def map_concurrently(function, items):
    barrier = Barrier(len(items))

    def call_function(item):
        barrier.wait()
        try:
            return function(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as executor:
        return list(executor.map(call_function, items))


def test_unfinished_task_returns_with_its_draft_and_the_next_can_be_preloaded(create_project, add_annotators):
    (annotator,) = add_annotators(create_project(3), 1)
    task, draft = annotator.claim(), {"label": "Schüssel\0", "boxes": [1.5, None]}
    assert save_draft(annotator, task, draft).status_code == 200

    preloaded_task = annotator.claim(task)
    assert preloaded_task["frames"] != task["frames"]
    assert annotator.claim(task)["id"] == preloaded_task["id"]
    resumed_task = annotator.claim()
    assert (resumed_task["id"], resumed_task["draft"]) == (task["id"], draft)
    assert annotator.send("claim/", {"held": [1, 2, 3]}).status_code == 400


def test_invalid_requests_keep_the_lease_and_the_draft(create_project, add_annotators):
    (annotator,) = add_annotators(create_project(), 1)
    task = annotator.claim()
    save_draft(annotator, task, "half \ud83d")

    assert save_draft(annotator, task, "x" * MAX_DRAFT_BYTES).status_code == 413
    for body in ({"triplets": [["CW", "verb", "take"]]}, [1], build_graph_body(left=5000), "{"):
        assert annotator.submit(task, body).status_code == 400
    assert annotator.claim()["draft"] == "half \N{REPLACEMENT CHARACTER}"


def test_expired_lease_passes_to_another_member_and_keeps_the_draft(create_project, add_annotators):
    absent_annotator, other_annotator = add_annotators(create_project(annotator_count=1), 2)
    task = absent_annotator.claim()
    assert other_annotator.claim() is None

    with travel_past_lease():
        other_task = other_annotator.claim()
        assert absent_annotator.submit(task, build_graph_body()).status_code == 409
        assert save_draft(absent_annotator, task, "late").status_code == 409
        other_annotator.send(f"tasks/{other_task['id']}/release/")
        assert absent_annotator.claim()["draft"] == "late"


def test_late_submit_counts_if_nobody_took_the_task(create_project, add_annotators):
    project = create_project(annotator_count=1)
    (annotator,) = add_annotators(project, 1)
    task = annotator.claim()
    with travel_past_lease():
        assert annotator.submit(task, build_graph_body()).status_code == 200
    assert list_actions(project)[0].stage == "merged"


def test_renewal_extends_the_lease(create_project, add_annotators):
    annotator, other_annotator = add_annotators(create_project(annotator_count=1), 2)
    task = annotator.claim()
    with time_machine.travel(timezone.now() + LEASE_DURATION / 2):
        assert annotator.send(f"tasks/{task['id']}/lease/").status_code == 200
    with travel_past_lease():
        assert other_annotator.claim() is None


def test_repeated_submit_counts_once(create_project, add_annotators):
    project = create_project(annotator_count=2)
    (annotator,) = add_annotators(project, 1)
    task = annotator.complete_task()

    assert annotator.submit(task, build_graph_body()).status_code == 200
    assert annotator.submit(task, build_graph_body("left hand")).status_code == 409
    assert annotator.claim() is None
    assert annotator.send("progress/", method="get").json() == {"submitted_count": 1}
    assert list_actions(project)[0].stage == "annotate"


def test_skipped_task_goes_to_others_only(create_project, add_annotators):
    annotator, other_annotator = add_annotators(create_project(annotator_count=1), 2)
    task = annotator.claim()
    annotator.send(f"tasks/{task['id']}/release/", {"skip": True})

    assert annotator.claim() is None
    assert annotator.submit(task, build_graph_body()).status_code == 409
    assert other_annotator.claim()["frames"] == task["frames"]


def test_tasks_and_media_are_for_members_only(create_project, add_annotators):
    project = create_project()
    annotator, colleague, removed_annotator = add_annotators(project, 3)
    (outsider,) = add_annotators(create_project(name="other"), 1)
    task = annotator.complete_task()
    members.remove_member(None, removed_annotator.member)
    media_urls = [*task["frames"].values(), task["video"]]

    assert colleague.send(f"tasks/{task['id']}/", method="get").status_code == 404
    assert {annotator.client.get(url).status_code for url in media_urls} == {200}
    assert {colleague.client.get(url).status_code for url in media_urls} == {403}  # Not an annotator yet.
    for client, status_code in ((Client(), 401), (outsider.client, 404), (removed_annotator.client, 404)):
        assert {client.get(url).status_code for url in media_urls} == {status_code}
        assert Annotator(annotator.member, client).send("claim/").status_code == status_code
    outsider.claim()
    assert outsider.client.get(task["video"].replace("/pilot/", "/other/")).status_code == 404


@pytest.mark.django_db(transaction=True)
def test_simultaneous_claims_and_submits_neither_lose_nor_double(create_project, add_annotators):
    project = create_project(4)
    annotators = add_annotators(project, 14)
    tasks = map_concurrently(Annotator.claim, annotators)
    claims = [(annotator, task) for annotator, task in zip(annotators, tasks, strict=True) if task]
    assert sorted(Counter(task["video"] for _, task in claims).values()) == [3] * 4

    def submit_graph(claim):
        annotator, task = claim
        return annotator.submit(task, build_graph_body()).status_code

    assert set(map_concurrently(submit_graph, claims * 2)) == {200}
    assert Assignment.objects.filter(state="submitted").count() == 12
    assert [action.stage for action in list_actions(project)] == ["merged"] * 4
    assert Task.objects.filter(kind="link").count() == 1
