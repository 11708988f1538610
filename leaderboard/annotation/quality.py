"""Time per task, and agreement per stage, for a project and for each member."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaluation.annotation.agreement import (
    DecisionAgreement,
    GraphAgreement,
    compare_answers_with_majority,
    compare_graphs,
    compare_links,
    compute_annotator_agreement,
)
from evaluation.annotation.graphs import GraphAnnotation
from leaderboard.annotation.models import Assignment, Member, Project, Task
from leaderboard.annotation.stored_graphs import decode_graph, decode_validation_inputs
from leaderboard.annotation.task_names import ANNOTATE, LINK, REFERENCE, VALIDATE


class Timing(NamedTuple):
    count: int  # type: ignore[assignment]
    median_seconds: float


@dataclass
class WorkSummary:
    durations: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """The seconds that each task took, by kind."""
    annotate: GraphAgreement = field(default_factory=GraphAgreement)
    """With the other annotators of the same action."""
    reference: GraphAgreement = field(default_factory=GraphAgreement)
    """With the reference graphs."""
    validate: DecisionAgreement = field(default_factory=DecisionAgreement)
    """With the majority of the annotators."""
    link: DecisionAgreement = field(default_factory=DecisionAgreement)
    """With the suggestions."""

    @property
    def timings(self) -> dict[str, Timing]:
        return {
            kind: Timing(len(values), statistics.median(values))
            for kind, values in sorted(self.durations.items())
        }


@dataclass(frozen=True)
class QualityReport:
    total: WorkSummary
    members: list[tuple[Member, WorkSummary]]


def build_quality_report(project: Project) -> QualityReport:
    """Return the report on the submitted results of `project`. Discarded results do not count."""
    rows = list(
        Assignment.objects.filter(task__project=project, state=Assignment.State.SUBMITTED).values_list(
            "task", "task__kind", "member", "duration_seconds", "result"
        )
    )
    tasks = project.tasks.filter(kind__in=(REFERENCE, VALIDATE, LINK))
    tasks_by_id = {task.pk: task for task in tasks}
    total, summaries = WorkSummary(), defaultdict[int, WorkSummary](WorkSummary)
    graphs_by_task: dict[int, dict[int, GraphAnnotation]] = defaultdict(dict)
    for task_id, kind, member_id, duration_seconds, result in rows:
        targets = (total, summaries[member_id])
        for summary in targets:
            summary.durations[kind].append(duration_seconds or 0)
        if kind == ANNOTATE:
            graphs_by_task[task_id][member_id] = decode_graph(result)
        elif task_id in tasks_by_id:
            agreement = _compute_result_agreement(tasks_by_id[task_id], result)
            for summary in targets:
                setattr(summary, kind, getattr(summary, kind) + agreement)
    total.annotate, agreement_by_member = compute_annotator_agreement(graphs_by_task.values())
    for member_id, graph_agreement in agreement_by_member.items():
        summaries[member_id].annotate = graph_agreement
    members = project.members.select_related("user").order_by("pk")
    return QualityReport(total, [(member, summaries[member.pk]) for member in members])


def _compute_result_agreement(task: Task, result: Any) -> GraphAgreement | DecisionAgreement:
    if task.kind == REFERENCE:
        return compare_graphs(decode_graph(result), decode_graph(task.payload["graph"]))
    if task.kind == LINK:
        return compare_links(result, task.payload["suggestions"])
    graphs, pair = decode_validation_inputs(task)
    return compare_answers_with_majority(graphs, result, pair)
