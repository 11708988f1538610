from typing import Any

from django.core.management.base import CommandParser

from leaderboard.core.commands import OrganiserCommand
from leaderboard.workers.job_runner import run_job_process


class Command(OrganiserCommand):
    requires_current_schema = False
    help = "Internal: a worker starts this to run the background job that has a lease."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("lease")

    def handle(self, *args: Any, **options: Any) -> None:
        run_job_process(options["lease"])
