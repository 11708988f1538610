"""The base class of management commands that act on one board."""

from typing import Any

from django.core.management.base import CommandParser

from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.core.commands import OrganiserCommand


class BoardCommand(OrganiserCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("track")
        parser.add_argument("split")

    def handle(self, *args: Any, **options: Any) -> None:
        self.handle_board(get_board(options["track"], options["split"]), options)

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        """Run the command on `board` with the parsed command-line `options`."""
        raise NotImplementedError
