"""The preference rates of a project's comparisons. They name the entries, so they are for organisers only."""

from dataclasses import dataclass

from evaluation.annotation.blind_comparison import Preference, compute_preference
from leaderboard.annotation.comparisons.models import Comparison
from leaderboard.annotation.models import Assignment, Project
from leaderboard.boards.models import Board


@dataclass(frozen=True)
class ComparisonResult:
    id: int
    board: Board
    first_name: str
    second_name: str
    is_cancelled: bool
    clip_count: int
    """The clips to rate. It excludes `identical_clip_count`."""
    identical_clip_count: int
    required_vote_count: int
    preference: Preference
    """For the first entry."""


def list_comparison_results(project: Project) -> list[ComparisonResult]:
    """Return the result so far of each comparison in `project`. Discarded votes do not count."""
    comparisons = project.comparisons.select_related("first__board", "first__team", "second__team")
    return list(map(_compute_result, comparisons))


def _compute_result(comparison: Comparison) -> ComparisonResult:
    pairs = {pair.task_id: pair for pair in comparison.pairs.select_related("task")}
    votes_by_task: dict[int, list[int]] = {}
    assignments = Assignment.objects.filter(
        task__summary_pair__comparison=comparison, state=Assignment.State.SUBMITTED
    )
    for task_id, member_id, choice in assignments.values_list("task", "member", "result__choice"):
        votes_by_task.setdefault(task_id, []).append(pairs[task_id].get_entry_index(member_id, choice))
    first_name, second_name = comparison.entry_names
    return ComparisonResult(
        id=comparison.pk,
        board=comparison.first.board,
        first_name=first_name,
        second_name=second_name,
        is_cancelled=comparison.cancelled_at is not None,
        clip_count=len(pairs),
        identical_clip_count=comparison.identical_clip_count,
        required_vote_count=sum(pair.task.required_count or 0 for pair in pairs.values()),
        preference=compute_preference(votes_by_task.values()),
    )
