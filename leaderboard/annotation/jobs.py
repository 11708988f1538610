"""The background jobs of annotation projects."""

from datetime import datetime

from leaderboard.annotation import preparation, projects, publishing
from leaderboard.importer.hidden_splits import describe_hidden_import
from leaderboard.workers.jobs import JobContext, register_job


@register_job(preparation.PREPARATION_JOB)
def run_preparation(context: JobContext, project_name: str) -> list[str]:
    project = projects.get_project(project_name)
    old_issue_count = project.import_issues.count()
    videos = preparation.list_pending_videos(project)
    for number, video in enumerate(videos, 1):
        context.report_step(f"Video {number:,} of {len(videos):,}: {video}")
        preparation.prepare_video(video, context.report_progress)
    return [*preparation.list_issue_messages(project, old_issue_count), f"Videos read: {len(videos):,}."]


@register_job(publishing.PUBLICATION_JOB)
def run_publication(
    context: JobContext,
    project_name: str,
    split: str,
    track_names: list[str],
    live_share: float,
    opens_at: str | None,
    reason: str = "",
) -> list[str]:
    project = projects.get_project(project_name)
    publication = publishing.plan_publication(project, split, track_names, live_share)
    context.report_step("Importing the split and attaching its frames")
    opening_time = datetime.fromisoformat(opens_at) if opens_at else None
    boards = publishing.apply_publication(context.actor, project, publication, opening_time, reason)
    return [*publishing.describe_publication(publication), *describe_hidden_import(boards)]
