"""What an organiser does about bad work: reopen or remove an action, or discard a member's results."""

from uuid import UUID

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.annotation import pipeline
from leaderboard.annotation.kinds import TASK_KINDS
from leaderboard.annotation.models import Action, Assignment, Member, Project, Task
from leaderboard.annotation.task_names import REFERENCE
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, NotFoundError
from leaderboard.core.preconditions import Precondition, require_nothing


def get_action(project: Project, uid: str) -> Action:
    """Return the action of `project` with the graph uid `uid`. Raises NotFoundError."""
    try:
        return Action.objects.select_related("clip__project").get(clip__project=project, uid=UUID(uid))
    except ValueError, Action.DoesNotExist:
        raise NotFoundError(f"The project “{project}” has no action with the uid {uid!r}.") from None


def lock_action(action: Action, precondition: Precondition = require_nothing) -> None:
    """Lock the project of `action`, reload `action` and check `precondition`."""
    action.clip.project.lock_row()
    action.refresh_from_db()
    precondition()


def require_media(action: Action) -> None:
    """Raise ConflictError if `action` has no frames to show."""
    if not action.excerpt:
        raise ConflictError(f"The frames of “{action}” have not been extracted.")


@transaction.atomic
def reopen_action(actor: User | None, action: Action, precondition: Precondition = require_nothing) -> None:
    """Have `action` annotated again from the start, by members who have not seen others' graphs of it."""
    lock_action(action, precondition)
    require_media(action)
    pipeline.restart_annotation(action)
    log.record_event(actor, "reopened an action", action.clip.project, f"{action} ({action.uid})")


@transaction.atomic
def remove_action(actor: User | None, action: Action, precondition: Precondition = require_nothing) -> None:
    """Exclude `action` from tasks and exports, so that its clip can finish. Reopening restores it."""
    lock_action(action, precondition)
    if action.stage != Action.Stage.REMOVED:
        pipeline.remove_actions([action])
        log.record_event(actor, "removed an action", action.clip.project, f"{action} ({action.uid})")


def discard_member_work(
    actor: User | None, member: Member, precondition: Precondition = require_nothing
) -> int:
    """Discard the results of `member`, have other members redo them, and return their count.

    Results of reference tasks remain, as evidence. Each result has its own transaction, so that the other
    members can continue. If this is interrupted, calling it again discards the rest.
    """
    results = member.assignments.filter(state=Assignment.State.SUBMITTED).exclude(task__kind=REFERENCE)
    with transaction.atomic():
        member.project.lock_row()
        precondition()
        if assignment_ids := list(results.order_by("-pk").values_list("pk", flat=True)):
            detail = f"{member}: {len(assignment_ids):,} results"
            log.record_event(actor, "discarded an annotator's work", member.project, detail)
    for assignment_id in assignment_ids:
        with transaction.atomic():
            member.project.lock_row()
            if results.filter(pk=assignment_id).update(state=Assignment.State.DISCARDED):
                _reopen_task(Task.objects.get(assignments=assignment_id))
    return len(assignment_ids)


def _reopen_task(task: Task) -> None:
    if task.state == Task.State.COMPLETE:
        task.state = Task.State.OPEN
        task.save(update_fields=["state"])
        TASK_KINDS[task.kind].revert_task(task)
