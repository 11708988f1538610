"""Reference actions: their graphs are known, and members get them as ordinary annotate tasks."""

from django.db import transaction
from django.db.models import Q, QuerySet

from evaluation.annotation.graph_parsing import parse_graph
from evaluation.errors import DataError
from leaderboard.accounts.models import User
from leaderboard.annotation import pipeline
from leaderboard.annotation.corrections import lock_action, require_media
from leaderboard.annotation.models import Action, Assignment, Project, Task
from leaderboard.annotation.task_names import LINK, REFERENCE
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, ServiceError


def get_reference_actions(project: Project) -> QuerySet[Action]:
    """Return the reference actions of `project`."""
    return Action.objects.filter(tasks__project=project, tasks__kind=REFERENCE, tasks__state=Task.State.OPEN)


@transaction.atomic
def set_reference(actor: User | None, action: Action, graph: object = None) -> None:
    """Make `action` a reference with its final graph, or with `graph`, which then replaces it.

    `graph` is the body of an annotate task. Members who have seen the action do not get it again.
    """
    lock_action(action)
    require_media(action)
    if graph is not None:
        try:
            parsed_graph = parse_graph(graph, action.clip.video.frame_size)
        except DataError as error:
            raise ServiceError(str(error)) from None
        pipeline.cancel_tasks(action.tasks.all())
        pipeline.set_final_graph(action, parsed_graph)
    elif action.stage != Action.Stage.MERGED:
        raise ConflictError(f"“{action}” has no final graph yet. Give its graph, or wait until it is merged.")
    elif _get_reference_tasks(action).exists():
        return
    viewers = Assignment.objects.filter(task__in=action.clip.tasks.filter(Q(action=action) | Q(kind=LINK)))
    task = pipeline.create_action_task(
        action, REFERENCE, payload={"graph": action.graph}, required_count=None
    )
    task.excluded_members.add(*viewers.values_list("member", flat=True))
    log.record_event(actor, "set a reference action", action.clip.project, f"{action} ({action.uid})")


@transaction.atomic
def unset_reference(actor: User | None, action: Action) -> None:
    """Stop giving `action` to members as a reference. Its graph and the results so far remain."""
    lock_action(action)
    if _get_reference_tasks(action).exists():
        pipeline.cancel_tasks(_get_reference_tasks(action))
        log.record_event(actor, "unset a reference action", action.clip.project, f"{action} ({action.uid})")


def _get_reference_tasks(action: Action) -> QuerySet[Task]:
    return action.tasks.filter(kind=REFERENCE, state=Task.State.OPEN)
