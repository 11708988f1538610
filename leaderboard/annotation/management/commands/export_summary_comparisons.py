from typing import Any

from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.comparisons.exports import export_comparisons_csv
from leaderboard.annotation.models import Project


class Command(ProjectCommand):
    help = "Print as CSV how often raters prefer the first entry of each comparison, with 95% intervals."

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        self.stdout.write(export_comparisons_csv(None, project), ending="")
