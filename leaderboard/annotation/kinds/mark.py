"""Mark: a member finds the actions of a clip, narrates them and summarizes the clip."""

from typing import Annotated, Any

import msgspec
from django.db.models import QuerySet
from msgspec import Meta, Struct

from evaluation.annotation.narrations import MAX_NARRATION_LENGTH
from leaderboard.accounts.names import clean_line, normalize_line
from leaderboard.annotation import media_urls, pipeline, preparation
from leaderboard.annotation.kinds.annotate import describe_frame_size
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.models import Action, Assignment, Clip, Member, Task
from leaderboard.annotation.proposals import get_proposal_model
from leaderboard.annotation.seeding import fill_verb_and_noun
from leaderboard.annotation.task_names import MARK
from leaderboard.core.exceptions import ServiceError

MAX_MARKED_ACTION_COUNT = 1000
MAX_SUMMARY_LENGTH = 2000


class MarkedAction(Struct):
    """The fields have the names of Action's."""

    pre: int
    pnr: int
    post: int
    narration: str


class MarkResult(Struct):
    actions: Annotated[list[MarkedAction], Meta(max_length=MAX_MARKED_ACTION_COUNT)]
    summary: str = ""


class MarkKind(TaskKind):
    name = MARK

    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        project, clip = assignment.task.project, pipeline.get_task_clip(assignment.task)
        return {
            "clip": clip.uid,
            **describe_frame_size(clip.video),
            "video": media_urls.get_preview_url(project, clip),
            "frame_template": media_urls.get_frame_url_template(project, clip),
            "frame_rate": clip.video.frames_per_second,
            "first_frame": clip.first_frame,
            "frame_count": clip.frame_count,
        }

    def parse_result(self, assignment: Assignment, body: object) -> MarkResult:
        try:
            result = msgspec.convert(body, MarkResult)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise ServiceError(f"The marks are invalid: {error}.") from None
        clip = pipeline.get_task_clip(assignment.task)
        positions: dict[tuple[int, str], int] = {}
        for position, action in enumerate(result.actions, 1):
            _require_valid_frames(clip, action, position)
            label = f"The narration of action {position}"
            action.narration = clean_line(action.narration, label, MAX_NARRATION_LENGTH)
            if (first := positions.setdefault((action.pnr, action.narration), position)) != position:
                raise ServiceError(
                    f"Action {position} has the PNR frame and the narration of action {first}."
                )
        summary = normalize_line(result.summary)
        if summary or result.actions:
            summary = clean_line(summary, "The clip's summary", MAX_SUMMARY_LENGTH)
        return MarkResult(sorted(result.actions, key=lambda action: action.pnr), summary)

    def restrict_tasks(self, tasks: QuerySet[Task], member: Member) -> QuerySet[Task]:
        return tasks.exclude(clip__preview="")

    def complete_task(self, task: Task) -> None:
        clip, (result,) = pipeline.get_task_clip(task), task.list_results()
        Clip.objects.filter(pk=clip.pk).update(summary=result["summary"])
        model = get_proposal_model()
        actions = Action.objects.bulk_create(
            fill_verb_and_noun(Action(clip=clip, **fields), model) for fields in result["actions"]
        )
        task.payload = {"action_ids": [action.pk for action in actions]}
        task.save(update_fields=["payload"])
        task.project.videos.filter(pk=clip.video_id).update(is_pending=True)
        preparation.enqueue_preparation(task.project)

    def revert_task(self, task: Task) -> None:
        clip = pipeline.get_task_clip(task)
        Clip.objects.filter(pk=clip.pk).update(summary="")
        pipeline.remove_actions(clip.actions.filter(pk__in=task.payload["action_ids"]))


def _require_valid_frames(clip: Clip, action: MarkedAction, position: int) -> None:
    first, last = clip.first_frame, clip.first_frame + clip.frame_count - 1
    if not first <= action.pre <= action.pnr <= action.post <= last:
        raise ServiceError(
            f"Action {position} has pre {action.pre}, pnr {action.pnr} and post {action.post}; "
            f"expected {first} <= pre <= pnr <= post <= {last}."
        )
