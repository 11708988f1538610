"""Annotate: a member gives the graph and the boxes of one action."""

from typing import Any

from evaluation.annotation.graph_parsing import parse_graph
from evaluation.annotation.graphs import GraphAnnotation
from leaderboard.annotation import media_urls, pipeline
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.models import Action, Assignment, Project, Task, Video
from leaderboard.annotation.proposals import propose_edges
from leaderboard.annotation.task_names import ANNOTATE, REFERENCE


def describe_action(project: Project, action: Action) -> dict[str, Any]:
    """Return the API's fields that show `action`. None of them depends on an annotation."""
    return {
        "narration": action.narration,
        "verb": action.verb,
        "noun": action.noun,
        "frames": media_urls.get_frame_urls(project, action),
        "video": media_urls.get_excerpt_url(project, action),
    }


def describe_frame_size(video: Video) -> dict[str, int]:
    """Return the API's fields for the size of the frames of `video`."""
    return {"width": video.width, "height": video.height}


class _GraphKind(TaskKind):
    public_name = ANNOTATE

    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        task = assignment.task
        action = pipeline.get_task_action(task)
        return {
            **describe_action(task.project, action),
            **describe_frame_size(pipeline.get_task_clip(task).video),
            "groundings": action.seed_groundings,
            "proposals": propose_edges(assignment.member, action),
        }

    def parse_result(self, assignment: Assignment, body: object) -> GraphAnnotation:
        return parse_graph(body, pipeline.get_task_clip(assignment.task).video.frame_size)


class AnnotateKind(_GraphKind):
    name = ANNOTATE

    def complete_task(self, task: Task) -> None:
        pipeline.finish_annotation(task)

    def revert_task(self, task: Task) -> None:
        pipeline.return_to_stage(task, Action.Stage.ANNOTATE)


class ReferenceKind(_GraphKind):
    """An action with a known graph, in `payload["graph"]`. Its results only measure their annotators."""

    name = REFERENCE
