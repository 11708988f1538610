"""A large annotation project, inserted directly because extracting its media would take hours.

Import it lazily, like `database`.
"""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from benchmarks.harness import BenchmarkError
from evaluation.annotation.graph_parsing import parse_graph
from evaluation.annotation.proposals import ANNOTATED_DATASET
from leaderboard.accounts.tokens import create_token
from leaderboard.annotation.members import add_member
from leaderboard.annotation.models import Action, Assignment, Clip, Project, Task, Video
from leaderboard.annotation.stored_graphs import convert_to_json
from leaderboard.annotation.task_names import ANNOTATE

PROJECT_NAME = "load"
ACTIONS_PER_CLIP = 50
FRAME_SIZE = (1920, 1080)


@transaction.atomic
def create_half_finished_project(action_count: int, member_count: int, body: dict[str, Any]) -> list[str]:
    """Create a project in which half of `action_count` actions have the graph `body`. Return the tokens."""
    project = Project.objects.create(name=PROJECT_NAME, dataset_name=ANNOTATED_DATASET.name)
    members = [add_member(None, project, f"annotator{index}@example.org")[0] for index in range(member_count)]
    width, height = FRAME_SIZE
    video = Video.objects.create(project=project, uid="video", width=width, height=height, is_pending=False)
    clips = Clip.objects.bulk_create(
        Clip(project=project, video=video, uid=f"clip-{index}")
        for index in range(action_count // ACTIONS_PER_CLIP)
    )
    graph, finished_count = convert_to_json(parse_graph(body, FRAME_SIZE)), action_count // 2
    actions = Action.objects.bulk_create(
        Action(
            clip=clips[index // ACTIONS_PER_CLIP],
            stage=Action.Stage.MERGED if index < finished_count else Action.Stage.ANNOTATE,
            graph=graph if index < finished_count else None,
            pre=100 * index,
            pnr=100 * index + 10,
            post=100 * index + 30,
            narration="#C C takes a bowl from the table with his right hand",
            verb="take",
            noun="bowl",
        )
        for index in range(action_count)
    )
    tasks = Task.objects.bulk_create(
        Task(
            project=project,
            kind=ANNOTATE,
            clip=action.clip,
            action=action,
            required_count=project.annotator_count,
            state=Task.State.COMPLETE if action.graph else Task.State.OPEN,
        )
        for action in actions
    )
    Assignment.objects.bulk_create(
        Assignment(
            task=task,
            member=members[(index // ACTIONS_PER_CLIP + offset) % member_count],
            state=Assignment.State.SUBMITTED,
            submitted_at=timezone.now(),
            result=graph,
        )
        for index, task in enumerate(tasks[:finished_count])
        for offset in range(project.annotator_count)
    )
    return [create_token(member.user, "Benchmark")[1] for member in members]


def check_stored_results(graph_bodies: Mapping[int, dict[str, Any]], submit_count: int) -> None:
    """Raise BenchmarkError unless each of `submit_count` results counts once.

    `graph_bodies` has the bodies that were sent for annotate tasks, by task id.
    """
    results = Assignment.objects.filter(state=Assignment.State.SUBMITTED).exclude(duration_seconds=None)
    stored_results = dict(results.values_list("pk", "result"))
    if len(stored_results) != submit_count:
        raise BenchmarkError(f"{submit_count} results were accepted, and {len(stored_results)} are stored.")
    for task_id, body in graph_bodies.items():
        if stored_results.get(task_id) != convert_to_json(parse_graph(body, FRAME_SIZE)):
            raise BenchmarkError(f"The stored result of task {task_id} differs from the submitted one.")
    tasks = Task.objects.annotate(
        result_count=Count("assignments", filter=Q(assignments__state=Assignment.State.SUBMITTED))
    )
    rows = list(tasks.values_list("kind", "clip", "action", "state", "required_count", "result_count"))
    if len({row[:3] for row in rows}) < len(rows):
        raise BenchmarkError("An action or a clip has two tasks of one kind.")
    for kind, _, _, state, required_count, result_count in rows:
        if result_count > required_count or (state == Task.State.COMPLETE) != (
            result_count == required_count
        ):
            raise BenchmarkError(
                f"A task to {kind} is {state} with {result_count} of {required_count} results."
            )
