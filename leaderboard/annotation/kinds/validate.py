"""Validate: a member who did not annotate an action answers the questions on which its graphs disagree."""

from typing import Any

from evaluation.annotation.merging import parse_answers
from evaluation.annotation.questions import build_questions
from leaderboard.annotation import pipeline
from leaderboard.annotation.kinds.annotate import describe_action, describe_frame_size
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.models import Action, Assignment, Task
from leaderboard.annotation.stored_graphs import decode_validation_inputs
from leaderboard.annotation.task_names import VALIDATE
from leaderboard.core.exceptions import ServiceError


class ValidateKind(TaskKind):
    name = VALIDATE

    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        task = assignment.task
        return {
            **describe_action(task.project, pipeline.get_task_action(task)),
            **describe_frame_size(pipeline.get_task_clip(task).video),
            "groundings": {},
            "questions": build_questions(*decode_validation_inputs(task)),
        }

    def parse_result(self, assignment: Assignment, body: object) -> dict[str, int]:
        if not isinstance(body, dict) or "answers" not in body:
            raise ServiceError('A validate task takes {"answers": {question id: option index}}.')
        return parse_answers(body["answers"], build_questions(*decode_validation_inputs(assignment.task)))

    def complete_task(self, task: Task) -> None:
        pipeline.finish_validation(task)

    def revert_task(self, task: Task) -> None:
        pipeline.return_to_stage(task, Action.Stage.VALIDATE)
