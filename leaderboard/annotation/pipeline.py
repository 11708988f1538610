"""Moves actions and clips from stage to stage. Callers hold the project's lock."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from evaluation.annotation.graphs import GraphAnnotation
from evaluation.annotation.linking import suggest_links
from evaluation.annotation.merging import merge_graphs
from evaluation.annotation.questions import build_questions
from leaderboard.annotation.models import UNFINISHED_STAGES, Action, Assignment, Clip, Task
from leaderboard.annotation.stored_graphs import (
    convert_to_json,
    decode_graph,
    decode_link_graphs,
    decode_validation_inputs,
    load_merged_graphs,
)
from leaderboard.annotation.task_names import ANNOTATE, LINK, VALIDATE


def get_task_action(task: Task) -> Action:
    """Return the action of `task`, whose kind always has one."""
    assert task.action is not None
    return task.action


def get_task_clip(task: Task) -> Clip:
    """Return the clip of `task`, whose kind always has one."""
    assert task.clip is not None
    return task.clip


def start_annotation(action: Action) -> Task:
    """Create and return the annotate task of `action`."""
    _set_stage(action, Action.Stage.ANNOTATE)
    return create_action_task(action, ANNOTATE, required_count=action.clip.project.annotator_count)


def finish_annotation(task: Task) -> None:
    """Merge the graphs of the annotate task `task`, or create a validate task if they raise a question."""
    action, results = get_task_action(task), task.list_results()
    graphs, pair = list(map(decode_graph, results)), (action.verb, action.noun)
    if not build_questions(graphs, pair):
        set_final_graph(action, merge_graphs(graphs, {}, pair))
        return
    _set_stage(action, Action.Stage.VALIDATE)
    validate_task = create_action_task(action, VALIDATE, payload={"graphs": results, "pair": pair})
    validate_task.excluded_members.add(
        *task.assignments.exclude(submitted_at=None).values_list("member", flat=True)
    )


def finish_validation(task: Task) -> None:
    """Merge by the answers to the validate task `task`. If they reject every graph, annotation restarts."""
    graphs, pair = decode_validation_inputs(task)
    if graph := merge_graphs(graphs, task.list_results()[0], pair):
        set_final_graph(get_task_action(task), graph)
    else:
        restart_annotation(get_task_action(task))


def set_final_graph(action: Action, graph: GraphAnnotation | None) -> None:
    """Make `graph` the final graph of `action`. None removes `action` from the project's output."""
    _set_stage(action, Action.Stage.MERGED if graph else Action.Stage.REMOVED, graph)
    update_link_task(action.clip)


def restart_annotation(action: Action) -> None:
    """Cancel the tasks of `action`, and create a new annotate task."""
    cancel_tasks(action.tasks.all())
    return_to_stage(start_annotation(action), Action.Stage.ANNOTATE)


def remove_actions(actions: Iterable[Action]) -> None:
    """Cancel the tasks of `actions`, and exclude them from the project's output."""
    for action in actions:
        cancel_tasks(action.tasks.all())
        set_final_graph(action, None)


def return_to_stage(task: Task, stage: Action.Stage) -> None:
    """Put the action of the open `task` back in `stage`, and cancel the tasks that followed `task`.

    Members who have seen other members' graphs of the action cannot annotate it afterwards.
    """
    action = get_task_action(task)
    cancel_tasks(action.tasks.filter(pk__gt=task.pk))
    _set_stage(action, stage)
    update_link_task(action.clip)
    if stage == Action.Stage.ANNOTATE:
        viewers = Assignment.objects.filter(
            task__in=action.clip.tasks.filter(Q(kind=LINK) | Q(kind=VALIDATE, action=action))
        )
        task.excluded_members.add(*viewers.values_list("member", flat=True))


def update_link_task(clip: Clip) -> None:
    """Cancel the link task of `clip` if its graphs have changed, and create one once all are final."""
    link_tasks = clip.tasks.filter(kind=LINK).exclude(state=Task.State.CANCELLED)
    if current_task := link_tasks.first():
        if decode_link_graphs(current_task) == load_merged_graphs(clip):
            return
        cancel_tasks(link_tasks)
        Clip.objects.filter(pk=clip.pk).update(links=None)
    if not clip.actions.filter(stage__in=UNFINISHED_STAGES).exists():
        graphs = load_merged_graphs(clip)
        if len(graphs) > 1:
            payload = convert_to_json({"graphs": list(graphs.items()), "suggestions": suggest_links(graphs)})
            clip.tasks.create(project_id=clip.project_id, kind=LINK, payload=payload)


def cancel_tasks(tasks: QuerySet[Task]) -> None:
    """Cancel `tasks` and end their leases. Their results remain for the quality report."""
    if task_ids := list(tasks.exclude(state=Task.State.CANCELLED).values_list("pk", flat=True)):
        Assignment.objects.filter(task__in=task_ids).update(lease_expires_at=None)
        Task.objects.filter(pk__in=task_ids).update(state=Task.State.CANCELLED)


def create_action_task(action: Action, kind: str, **fields: object) -> Task:
    """Create and return a task of `kind` on `action`, with the model's `fields`."""
    return action.tasks.create(project_id=action.clip.project_id, clip=action.clip, kind=kind, **fields)


def _set_stage(action: Action, stage: Action.Stage, graph: GraphAnnotation | None = None) -> None:
    action.stage, action.graph = stage, convert_to_json(graph)
    action.save(update_fields=["stage", "graph"])
