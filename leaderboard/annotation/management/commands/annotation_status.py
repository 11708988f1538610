from typing import Any

from django.core.management.base import CommandParser

from evaluation.annotation.agreement import GraphAgreement
from evaluation.reports.escaping import format_spreadsheet_csv
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.models import Action, Project
from leaderboard.annotation.preparation import list_issue_messages
from leaderboard.annotation.progress import get_progress
from leaderboard.annotation.quality import WorkSummary, build_quality_report


class Command(ProjectCommand):
    help = "Print an annotation project's progress, time per task and agreement."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--actions", action="store_true", help="instead list its actions as CSV")

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        if options["actions"]:
            rows = Action.objects.filter(clip__project=project).order_by("clip__uid", "pnr")
            columns = rows.values_list("uid", "clip__uid", "pnr", "stage", "narration")
            header = ["uid", "clip", "pnr", "stage", "narration"]
            self.stdout.write(format_spreadsheet_csv([header, *columns]), ending="")
            return
        report = build_quality_report(project)
        lines = [*_format_progress(project), *_format_summary("All members", report.total)]
        for member, summary in report.members:
            lines += _format_summary(f"{member}{' (removed)' if member.removed_at else ''}", summary)
        self.stdout.write("\n".join(lines))


def _format_progress(project: Project) -> list[str]:
    progress = get_progress(project)
    stages = ", ".join(f"{count:,} {stage}" for stage, count in progress.action_counts.items() if count)
    return [
        f"Videos: {progress.video_count:,}, of which {progress.pending_video_count:,} await extraction",
        f"Clips: {progress.finished_clip_count:,} of {progress.clip_count:,} finished",
        f"Actions by stage: {stages or 'none'}",
        *(
            f"Tasks to {kind}: {done:,} of {total:,} complete"
            for kind, (done, total) in progress.task_counts.items()
        ),
        f"Tasks that need a new member: {progress.blocked_task_count:,}",
        *list_issue_messages(project),
    ]


def _format_summary(title: str, summary: WorkSummary) -> list[str]:
    agreements = {
        "annotate": _format_graph_agreement(summary.annotate),
        "reference": _format_graph_agreement(summary.reference),
        "validate": f"; agrees with the majority {_format_rate(summary.validate.rate)}",
        "link": f"; agrees with the suggestions {_format_rate(summary.link.rate)}",
    }
    return [
        f"\n{title}",
        *(
            f"  {kind}: {timing.count:,} tasks, median {timing.median_seconds:.1f} s"
            + agreements.get(kind, "")
            for kind, timing in summary.timings.items()
        ),
    ]


def _format_graph_agreement(agreement: GraphAgreement) -> str:
    return (
        f"; same action {_format_rate(agreement.action_rate)}, "
        f"same graph {_format_rate(agreement.graph_rate)}, "
        f"edge F1 {_format_rate(agreement.edge_f1)}, box IoU {_format_rate(agreement.mean_iou)}"
    )


def _format_rate(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate:.0%}"
