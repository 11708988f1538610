from typing import Any

from django.core.management.base import CommandParser

from evaluation.datasets import DATASETS
from leaderboard.accounts.teams import create_verified_team
from leaderboard.core.commands import OrganiserCommand, add_dataset_argument


class Command(OrganiserCommand):
    help = (
        "Make a team that you vouch for: its owner counts as verified and as holding a dataset's licence. "
        "The last line is its API token. Repeat the command for another token."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--email", required=True, help="the owner's address")
        add_dataset_argument(parser, "the dataset whose licence the owner holds")

    def handle(self, *args: Any, **options: Any) -> None:
        team, token = create_verified_team(options["name"], options["email"], DATASETS[options["dataset"]])
        self.stdout.write(
            f"The team {team} is ready.\n"
            f"Without a password, {options['email']} signs in through “Forgot your password?”.\n"
            f"The API token, shown only now:\n{token}"
        )
