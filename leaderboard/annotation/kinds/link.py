"""Link: a member confirms which objects in the graphs of a clip are the same instance."""

from typing import Any

from evaluation.annotation.linking import InstanceLinks, apply_link_corrections
from leaderboard.annotation import pipeline
from leaderboard.annotation.kinds.annotate import describe_action, describe_frame_size
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.models import Assignment, Clip, Member, Task
from leaderboard.annotation.task_names import LINK, REFERENCE


class LinkKind(TaskKind):
    name = LINK

    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        task = assignment.task
        clip = pipeline.get_task_clip(task)
        actions = {str(action.uid): action for action in clip.actions.all()}
        graphs = [
            {
                "id": uid,
                **describe_action(task.project, actions[uid]),
                **graph,
                "instances": task.payload["suggestions"][uid],
            }
            for uid, graph in task.payload["graphs"]
        ]
        return {
            "clip": clip.uid,
            **describe_frame_size(clip.video),
            "frames": graphs[0]["frames"],
            "graphs": graphs,
        }

    def parse_result(self, assignment: Assignment, body: object) -> InstanceLinks:
        return apply_link_corrections(assignment.task.payload["suggestions"], body)

    def record_claim(self, task: Task, member: Member) -> None:
        """`member` now sees the clip's graphs, so its reference tasks cannot measure them."""
        for reference_task in pipeline.get_task_clip(task).tasks.filter(kind=REFERENCE):
            reference_task.excluded_members.add(member)
            reference_task.assignments.filter(member=member).update(lease_expires_at=None)

    def complete_task(self, task: Task) -> None:
        Clip.objects.filter(tasks=task).update(links=task.list_results()[0])

    def revert_task(self, task: Task) -> None:
        Clip.objects.filter(tasks=task).update(links=None)
