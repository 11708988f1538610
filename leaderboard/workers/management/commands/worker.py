from typing import Any

from leaderboard.core.commands import ServiceCommand
from leaderboard.workers import worker


class Command(ServiceCommand):
    help = "Score submissions until SIGTERM, then finish the running ones."

    def run_service(self, options: dict[str, Any]) -> None:
        worker.run_worker()
