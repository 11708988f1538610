"""Counts how much of a project is done."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from leaderboard.annotation.claims import get_permitted_tasks
from leaderboard.annotation.kinds import TASK_KINDS
from leaderboard.annotation.members import get_active_members
from leaderboard.annotation.models import UNFINISHED_STAGES, Action, Assignment, Clip, Project, Task, Video
from leaderboard.annotation.task_names import LINK, MARK, REFERENCE


@dataclass(frozen=True)
class Progress:
    video_count: int
    pending_video_count: int
    failed_videos: list[Video]
    action_counts: dict[str, int]
    """By stage."""
    task_counts: dict[str, tuple[int, int]]
    """(complete, total) by kind."""
    clip_count: int
    finished_clip_count: int
    blocked_task_count: int
    """Open tasks that need more results than the current members can give."""


def get_progress(project: Project) -> Progress:
    """Return the progress of `project`."""
    actions = Action.objects.filter(clip__project=project).order_by()
    tasks = project.tasks.exclude(state=Task.State.CANCELLED).exclude(kind=REFERENCE).order_by("kind")
    task_rows = tasks.values_list("kind").annotate(
        complete=Count("pk", filter=Q(state=Task.State.COMPLETE)), total=Count("pk")
    )
    clip_count = project.clips.count()
    return Progress(
        video_count=project.videos.count(),
        pending_video_count=project.videos.filter(is_pending=True).count(),
        failed_videos=list(project.videos.exclude(error="").order_by("uid")),
        action_counts=dict.fromkeys(Action.Stage.values, 0)
        | dict(actions.values_list("stage").annotate(Count("pk"))),
        task_counts={kind: (complete, total) for kind, complete, total in task_rows},
        clip_count=clip_count,
        finished_clip_count=clip_count - get_unfinished_clips(project).count(),
        blocked_task_count=_count_blocked_tasks(project),
    )


def get_unfinished_clips(project: Project) -> QuerySet[Clip]:
    """Return the clips of `project` that have an unfinished action, or await marking or linking."""
    actions = Action.objects.filter(clip__project=project, stage__in=UNFINISHED_STAGES)
    tasks = project.tasks.filter(state=Task.State.OPEN, kind__in=(MARK, LINK))
    return project.clips.filter(Q(pk__in=actions.values("clip")) | Q(pk__in=tasks.values("clip")))


def _count_blocked_tasks(project: Project) -> int:
    tasks = project.tasks.filter(state=Task.State.OPEN).exclude(required_count=None)
    tasks = tasks.exclude(clip__is_preview_requested=True, clip__preview="")  # These await a worker.
    results = Assignment.objects.filter(task__in=tasks, state=Assignment.State.SUBMITTED)
    possible_result_counts = Counter(results.values_list("task", flat=True))
    kind_names = set(tasks.values_list("kind", flat=True).distinct())
    for member in get_active_members().filter(project=project).select_related("user"):
        for name in kind_names:
            permitted_tasks = TASK_KINDS[name].restrict_tasks(
                get_permitted_tasks(member).filter(kind=name), member
            )
            possible_result_counts.update(permitted_tasks.values_list("pk", flat=True))
    return sum(
        possible_result_counts[task_id] < (required_count or 0)
        for task_id, required_count in tasks.values_list("pk", "required_count")
    )
