from typing import Any

from django.core.management.base import CommandParser

from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.corrections import discard_member_work
from leaderboard.annotation.members import get_member_by_email, remove_member
from leaderboard.annotation.models import Project


class Command(ProjectCommand):
    help = "Remove a member from an annotation project. add_annotator admits them again."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--email", required=True)
        parser.add_argument("--discard-work", action="store_true", help="have others redo all their tasks")

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        member = get_member_by_email(project, options["email"])
        remove_member(None, member)
        self.stdout.write(f"{member} is no longer a member of {project}.")
        if options["discard_work"]:
            self.stdout.write(f"Discarded results: {discard_member_work(None, member):,}.")
