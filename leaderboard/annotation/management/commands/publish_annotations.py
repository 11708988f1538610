from typing import Any

from django.core.management.base import CommandParser

from leaderboard.annotation import publishing
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.models import Project
from leaderboard.importer.hidden_splits import describe_hidden_import
from leaderboard.importer.management.commands.import_hidden import add_split_arguments


class Command(ProjectCommand):
    help = "Make an annotation project's finished clips a hidden split with its frames."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_split_arguments(parser)

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        publication = publishing.plan_publication(
            project, options["split"], options["track"], options["live_share"]
        )
        self.stdout.write("\n".join(publishing.describe_publication(publication)))
        if options["dry_run"]:
            self.stdout.write("Dry run: nothing changed.")
            return
        boards = publishing.apply_publication(
            None, project, publication, options["opens_at"], options["reason"]
        )
        self.stdout.write("\n".join(describe_hidden_import(boards)))
