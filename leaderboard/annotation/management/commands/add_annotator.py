from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from leaderboard.accounts.tokens import create_token
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.members import add_member
from leaderboard.annotation.models import Project


class Command(ProjectCommand):
    help = (
        "Add a member to an annotation project, and create their account if necessary. "
        "The last line is their API token. Repeat the command for another token."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--email", required=True)

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        with transaction.atomic():
            member, _ = add_member(None, project, options["email"])
            _, secret = create_token(member.user, "Made by an organiser")
        self.stdout.write(
            f"{member} is a member of {project}.\n"
            "Without a password, they sign in through “Forgot your password?”.\n"
            f"The API token, shown only now:\n{secret}"
        )
