"""Chooses a member's next task and leases it.

Under the project's lock, a task's results and unexpired leases together never exceed its `required_count`.
"""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from leaderboard.annotation import eligibility
from leaderboard.annotation.kinds import CLAIM_ORDER, TASK_KINDS
from leaderboard.annotation.members import lock_member
from leaderboard.annotation.models import Assignment, Member, Task
from leaderboard.annotation.task_names import ANNOTATE, REFERENCE

LEASE_DURATION = timedelta(minutes=30)
MAX_HELD_TASK_COUNT = 2


@transaction.atomic
def claim_task(member: Member, held_ids: Collection[int] = ()) -> Assignment | None:
    """Lease the next task to `member`, and return its assignment, or None if there is none for them.

    A task that they have claimed and not finished comes first, unless its assignment is in `held_ids`.
    """
    member, now = lock_member(member), timezone.now()
    unfinished_assignments = member.assignments.filter(
        state=Assignment.State.CLAIMED, lease_expires_at__isnull=False
    )
    for assignment in unfinished_assignments.exclude(pk__in=held_ids).order_by("pk"):
        if acquire_lease(assignment, now):
            return assignment
    if (task := _select_task(member, held_ids, now)) is None:
        return None
    # A task that the member released has a row, with their draft.
    assignment = member.assignments.filter(task=task).first() or Assignment(task=task, member=member)
    if assignment.pk is None:
        _record_claim(task, member, now)
    assignment.claimed_at, assignment.lease_expires_at = now, now + LEASE_DURATION
    assignment.save()
    return assignment


def acquire_lease(assignment: Assignment, now: datetime) -> bool:
    """Extend the lease of the claimed `assignment`, or end it if the task is no longer available.

    Returns whether it was extended. The caller holds the project's lock.
    """
    is_available = is_task_available(assignment, now)
    if not assignment.is_leased(now):
        assignment.claimed_at = now
    assignment.lease_expires_at = now + LEASE_DURATION if is_available else None
    assignment.save(update_fields=["claimed_at", "lease_expires_at"])
    return is_available


def is_task_available(assignment: Assignment, now: datetime) -> bool:
    """Return whether the claimed `assignment` has a lease at `now`, or could get one."""
    return (
        assignment.is_leased(now)
        or get_available_tasks(assignment.member, now).filter(pk=assignment.task_id).exists()
    )


def get_permitted_tasks(member: Member) -> QuerySet[Task]:
    """Return the open tasks that `member` has not done and is not excluded from."""
    own_assignments = Assignment.objects.filter(task=OuterRef("pk"), member=member)
    exclusions = Task.excluded_members.through.objects.filter(task=OuterRef("pk"), member=member)
    return Task.objects.filter(
        ~Exists(own_assignments.exclude(state=Assignment.State.CLAIMED)),
        ~Exists(exclusions),
        project=member.project_id,
        state=Task.State.OPEN,
    )


def get_available_tasks(member: Member, now: datetime) -> QuerySet[Task]:
    """Return the permitted tasks that need another result, and on which `member` has no unexpired lease."""
    assignments = Assignment.objects.filter(task=OuterRef("pk"))
    is_leased = Q(lease_expires_at__gt=now)
    counted_assignments = assignments.filter(is_leased | Q(state=Assignment.State.SUBMITTED))
    taken_count = Subquery(counted_assignments.values(count=Func(F("pk"), function="COUNT")))
    return get_permitted_tasks(member).filter(
        ~Exists(assignments.filter(is_leased, member=member)),
        Q(required_count=None) | Q(required_count__gt=taken_count),
    )


def _select_task(member: Member, held_ids: Collection[int], now: datetime) -> Task | None:
    tasks = get_available_tasks(member, now).order_by("pk")
    if held_ids:
        tasks = tasks.exclude(pk__in=member.assignments.filter(pk__in=held_ids).values("task"))
    task = next(filter(None, map(QuerySet.first, _iter_candidates(tasks, member, now))), None)
    if task and task.kind == ANNOTATE and not member.tasks_until_reference:
        return tasks.filter(kind=REFERENCE).first() or task
    return task


def _iter_candidates(tasks: QuerySet[Task], member: Member, now: datetime) -> Iterator[QuerySet[Task]]:
    """Yield subsets of `tasks` in order of preference.

    A member stays in one clip, because proposals come from their own earlier graphs of that clip. So they
    also prefer to start a clip in which fewer than `annotator_count` others work.
    """
    latest_assignments = member.assignments.filter(task__kind=ANNOTATE).order_by("-pk")
    if clip_id := latest_assignments.values_list("task__clip", flat=True).first():
        yield tasks.filter(kind=ANNOTATE, clip=clip_id)
    for kind in CLAIM_ORDER:
        kind_tasks = kind.restrict_tasks(tasks.filter(kind=kind.name), member)
        if kind.name == ANNOTATE and (full_clip_ids := _list_full_clips(member, now)):
            yield kind_tasks.exclude(clip__in=full_clip_ids)
        yield kind_tasks


def _list_full_clips(member: Member, now: datetime) -> list[int]:
    leases = Assignment.objects.filter(lease_expires_at__gt=now, task__kind=ANNOTATE).exclude(member=member)
    return list(
        leases.values("task__clip")
        .annotate(member_count=Count("member", distinct=True))
        .filter(member_count__gte=member.project.annotator_count)
        .values_list("task__clip", flat=True)
    )


def _record_claim(task: Task, member: Member, now: datetime) -> None:
    kind = TASK_KINDS[task.kind]
    kind.record_claim(task, member)
    if task.kind == REFERENCE:
        member.tasks_until_reference = member.project.sample_reference_gap()
        member.save(update_fields=["tasks_until_reference"])
    elif task.kind == ANNOTATE and member.tasks_until_reference:
        member.tasks_until_reference -= 1
        member.save(update_fields=["tasks_until_reference"])
    if kind.involves_labels and member.first_claimed_at is None:
        eligibility.record_first_claim(member, now)
