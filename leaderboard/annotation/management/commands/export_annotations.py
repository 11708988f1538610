from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.cache import open_atomic
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.exports import export_master_file
from leaderboard.annotation.models import Project


class Command(ProjectCommand):
    help = "Write an annotation project's final graphs in the authors' master format."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        with open_atomic(options["out"], mode=0o600) as file:
            export = export_master_file(None, project)
            file.write(export.content)
        self.stdout.write(
            f"Wrote {export.graph_count:,} graphs in {export.clip_count:,} clips to {options['out']}. "
            f"Unfinished actions, which it omits: {export.unfinished_action_count:,}."
        )
