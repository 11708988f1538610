from typing import Any

from leaderboard.core.commands import ServiceCommand
from leaderboard.workers import sweeper


class Command(ServiceCommand):
    help = "Queue again what lost its worker, send mail and remove unused files, until SIGTERM."

    def run_service(self, options: dict[str, Any]) -> None:
        sweeper.run_sweeper()
