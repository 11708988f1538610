from typing import Any

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.importer.hidden_splits import export_key_csv


class Command(BoardCommand):
    help = "Print, as CSV, the source of each id of a hidden board. Never give it to a team."

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        self.stdout.write(export_key_csv(board), ending="")
