"""Base classes of the annotation commands."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from leaderboard.annotation import preparation, projects
from leaderboard.annotation.models import Action, Project
from leaderboard.annotation.progress import get_progress
from leaderboard.annotation.sources import ProjectSources
from leaderboard.core.commands import OrganiserCommand


class ProjectCommand(OrganiserCommand):
    """A command whose first argument names an existing project."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the project's name")

    def handle(self, *args: Any, **options: Any) -> None:
        self.handle_project(projects.get_project(options["name"]), options)

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        raise NotImplementedError


class SourcesCommand(OrganiserCommand):
    """A command that gives videos and actions to a project, and returns when its tasks can be claimed."""

    requires_videos = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the project's name")
        parser.add_argument(
            "--actions",
            type=Path,
            metavar="FILE",
            help="a table with video, pnr_seconds and narration, or Ego4D's hands-and-objects annotations",
        )
        parser.add_argument("--videos", type=Path, metavar="DIR", required=self.requires_videos)
        parser.add_argument("--no-mark", action="store_true", help="no mark tasks for videos without actions")
        parser.add_argument(
            "--background",
            action="store_true",
            help="return at once, and leave the extraction to the workers, which must be able to read DIR",
        )

    def read_sources(self, options: dict[str, Any]) -> ProjectSources:
        return ProjectSources(options["actions"], options["videos"], should_mark=not options["no_mark"])

    def prepare_and_report(self, project: Project, options: dict[str, Any], old_issue_count: int = 0) -> None:
        """Prepare the pending videos of `project`, and print the issues after the first `old_issue_count`."""
        if not options["background"]:
            videos = preparation.list_pending_videos(project)
            with tqdm(videos, desc="Extracting", unit="video", disable=None) as progress_bar:
                for video in progress_bar:
                    preparation.prepare_video(
                        video,
                        lambda count, total: progress_bar.set_postfix_str(f"action {count} of {total}"),
                    )
        progress = get_progress(project)
        for line in preparation.list_issue_messages(project, old_issue_count):
            self.stdout.write(line)
        action_count = sum(progress.action_counts.values()) - progress.action_counts[Action.Stage.FAILED]
        self.stdout.write(
            f"Project {project}. Videos: {progress.video_count:,}. Clips: {progress.clip_count:,}. "
            f"Actions: {action_count:,}."
        )
        if progress.pending_video_count:
            self.stdout.write(f"Videos that await a worker: {progress.pending_video_count:,}.")
