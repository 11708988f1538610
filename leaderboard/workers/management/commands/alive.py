import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from leaderboard.workers.models import Process


class Command(BaseCommand):
    help = "Fail unless a worker or sweeper on this machine has a recent heartbeat."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", choices=Process.Role.values)

    def handle(self, *args: Any, **options: Any) -> None:
        local_processes = Process.objects.filter_alive().filter(name__startswith=f"{socket.gethostname()}:")
        if not local_processes.filter(role=options["role"]).exists():
            raise CommandError(f"No {options['role']} on this machine has a recent heartbeat.")
