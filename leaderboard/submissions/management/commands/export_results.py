from typing import Any

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.submissions.admin_export import export_submissions_csv


class Command(BoardCommand):
    help = "Print every entry of a board as CSV, private ones too."

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        self.stdout.write(export_submissions_csv(None, board.submissions.all()), ending="")
