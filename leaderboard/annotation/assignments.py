"""What a member does with a claimed task: read it, save a draft, renew, release or submit it."""

import json
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.errors import DataError
from evaluation.formats.message_formatting import sanitize_text
from leaderboard.annotation.claims import acquire_lease, is_task_available
from leaderboard.annotation.kinds import TASK_KINDS
from leaderboard.annotation.members import lock_member
from leaderboard.annotation.models import Assignment, Member, Task
from leaderboard.annotation.stored_graphs import convert_to_json
from leaderboard.core.exceptions import ConflictError, NotFoundError, PayloadTooLargeError, ServiceError

MAX_DRAFT_BYTES = 256 << 10
TASK_UNAVAILABLE_MESSAGE = (
    "This task is no longer yours: your lease ended and others took it, or an organiser withdrew it. "
    "Claim the next task."
)
_DEFAULT_TASK_FIELDS = {"narration": "", "verb": "", "noun": "", "frames": None, "proposals": ()}
"""Every task has these fields, also if its kind concerns a whole clip."""


def get_assignment(member: Member, assignment_id: int) -> Assignment:
    """Return the assignment `assignment_id` of `member`. Raises NotFoundError, also for another member's."""
    assignments = member.assignments.select_related("task__action", "task__clip__video")
    assignment = assignments.filter(pk=assignment_id).first()
    if assignment is None:
        raise NotFoundError(f"You have no task with the id {assignment_id} in “{member.project}”.")
    assignment.task.project = member.project
    return assignment


def describe_assignment(assignment: Assignment) -> dict[str, Any]:
    """Return `assignment` as the API's task."""
    kind = TASK_KINDS[assignment.task.kind]
    return {
        "id": assignment.pk,
        "kind": kind.public_name,
        "state": assignment.state,
        "lease_expires_at": assignment.lease_expires_at,
        "draft": json.loads(assignment.draft or "null"),
        **_DEFAULT_TASK_FIELDS,
        **kind.describe_task(assignment),
    }


def renew_lease(member: Member, assignment_id: int, draft_text: str | None = None) -> Assignment:
    """Extend the lease of the assignment `assignment_id`, even after its expiry. Raises ConflictError.

    `draft_text` replaces its draft, also if the task is no longer available.
    """
    with transaction.atomic():
        assignment = get_assignment(lock_member(member), assignment_id)
        _require_claimed(assignment)
        if draft_text is not None:
            assignment.draft = draft_text
            assignment.save(update_fields=["draft"])
        is_renewed = acquire_lease(assignment, timezone.now())
    if not is_renewed:
        raise ConflictError(TASK_UNAVAILABLE_MESSAGE)
    return assignment


def save_draft(member: Member, assignment_id: int, draft: object) -> Assignment:
    """Store the JSON value `draft` and renew the lease. The draft is stored even if the renewal raises."""
    try:
        text = json.dumps(draft, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except ValueError, TypeError:
        raise ServiceError("A draft must be JSON with finite numbers.") from None
    text = sanitize_text(text)  # A lone surrogate could not be stored or returned.
    if (size := len(text.encode())) > MAX_DRAFT_BYTES:
        raise PayloadTooLargeError(f"The draft has {size:,} bytes; the maximum is {MAX_DRAFT_BYTES:,}.")
    return renew_lease(member, assignment_id, text)


@transaction.atomic
def release_task(member: Member, assignment_id: int, skip: bool = False) -> Assignment:
    """End the lease of the assignment `assignment_id`. With `skip`, `member` never gets its task again."""
    assignment = get_assignment(lock_member(member), assignment_id)
    if assignment.state == Assignment.State.CLAIMED:
        assignment.lease_expires_at = None
        assignment.state = Assignment.State.SKIPPED if skip else Assignment.State.CLAIMED
        assignment.save(update_fields=["lease_expires_at", "state"])
    return assignment


def submit_result(member: Member, assignment_id: int, body: object) -> Assignment:
    """Store the result in `body`, and advance the task if it is the last that the task needs.

    A repeated submit changes nothing. A late one counts if the task still needs a result.
    Raises ServiceError.
    """
    assignment = get_assignment(member, assignment_id)
    try:
        result = TASK_KINDS[assignment.task.kind].parse_result(assignment, body)
    except DataError as error:
        raise ServiceError(str(error)) from None
    result = convert_to_json(result)
    with transaction.atomic():
        assignment = get_assignment(lock_member(member), assignment_id)
        if assignment.state == Assignment.State.SUBMITTED and assignment.result == result:
            return assignment
        _require_claimed(assignment)
        if not is_task_available(assignment, timezone.now()):
            raise ConflictError(TASK_UNAVAILABLE_MESSAGE)
        _store_result(assignment, result)
    return assignment


def _store_result(assignment: Assignment, result: Any) -> None:
    task, now = assignment.task, timezone.now()
    submitted_assignments = assignment.member.assignments.filter(state=Assignment.State.SUBMITTED)
    submit_times = submitted_assignments.order_by("-submitted_at").values_list("submitted_at", flat=True)
    # Work on a preloaded task starts when the previous one is submitted.
    started_at = max(assignment.claimed_at, submit_times.first() or assignment.claimed_at)
    assignment.state, assignment.result, assignment.draft = Assignment.State.SUBMITTED, result, ""
    assignment.submitted_at, assignment.lease_expires_at = now, None
    assignment.duration_seconds = (now - started_at).total_seconds()
    assignment.save()
    if task.assignments.filter(state=Assignment.State.SUBMITTED).count() == task.required_count:
        task.state = Task.State.COMPLETE
        task.save(update_fields=["state"])
        TASK_KINDS[task.kind].complete_task(task)


def _require_claimed(assignment: Assignment) -> None:
    if assignment.state == Assignment.State.SUBMITTED:
        raise ConflictError("You have already submitted this task, and the first result counts.")
    if assignment.state != Assignment.State.CLAIMED:
        raise ConflictError(f"This task was {assignment.state}. Claim the next task.")
