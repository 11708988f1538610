from typing import Any

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.submissions.moderation import reveal_final_scores


class Command(BoardCommand):
    help = "Show a closed hidden board's final scores. This cannot be undone."

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        reveal_final_scores(None, board)
        self.stdout.write(f"The final ranking of {board} is public.")
