from typing import Any

from django.core.management.base import CommandParser

from leaderboard.core.commands import ServiceCommand
from leaderboard.server import web
from leaderboard.server.startup import create_listening_socket


class Command(ServiceCommand):
    help = "Serve the site until SIGTERM, then answer the requests under way."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--port", type=int, default=8000)

    def run_service(self, options: dict[str, Any]) -> None:
        web.run_web_server(create_listening_socket(options["host"], options["port"]))
