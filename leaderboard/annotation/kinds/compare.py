"""Compare: a member watches a clip, and picks one of two unnamed summaries."""

from typing import Any, Literal

import msgspec
from django.db.models import Q, QuerySet
from msgspec import Struct

from evaluation.annotation.blind_comparison import QUESTION
from leaderboard.annotation import media_urls, pipeline
from leaderboard.annotation.comparisons.models import Comparison
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.models import Assignment, Member, Task
from leaderboard.boards.models import DatasetVersion
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.models import Submission


class CompareResult(Struct):
    choice: Literal[0, 1]
    """An index into the summaries as the member saw them."""


class CompareKind(TaskKind):
    """A rater sees the videos of a hidden split, so they count as its annotator."""

    name = "compare"

    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        task = assignment.task
        return {
            "question": QUESTION,
            "video": media_urls.get_preview_url(task.project, pipeline.get_task_clip(task)),
            "summaries": task.summary_pair.list_displayed_summaries(assignment.member_id),
        }

    def parse_result(self, assignment: Assignment, body: object) -> CompareResult:
        try:
            return msgspec.convert(body, CompareResult)
        except msgspec.ValidationError, UnicodeError:
            raise ServiceError('The vote is invalid; expected {"choice": 0} or {"choice": 1}.') from None

    def restrict_tasks(self, tasks: QuerySet[Task], member: Member) -> QuerySet[Task]:
        """Exclude whoever can read an entry's file: organisers, and its team's current and former members.

        On a hidden split every entrant is excluded, because rating would disqualify their team.
        """
        if member.user.is_staff:
            return tasks.none()
        own_entries = Submission.objects.filter(team__memberships__user=member.user_id)
        hidden_splits = own_entries.filter(board__kind=DatasetVersion.Kind.HIDDEN).values("board__split")
        excluded_comparisons = Comparison.objects.filter(
            Q(first__team__memberships__user=member.user_id)
            | Q(second__team__memberships__user=member.user_id)
            | Q(first__board__split__in=hidden_splits)
        )
        return tasks.exclude(clip__preview="").exclude(summary_pair__comparison__in=excluded_comparisons)
