from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandParser

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.models import Board


class Command(BoardCommand):
    help = "Add frames or features to a board's gated downloads, replacing a file of the same name."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--name", help="default: the file's")

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        with options["file"].open("rb") as file:
            attachment = attach_file(None, board, options["name"] or options["file"].name, File(file))
        self.stdout.write(f"Attached {attachment} ({attachment.size:,} bytes, SHA-256 {attachment.sha256}).")
