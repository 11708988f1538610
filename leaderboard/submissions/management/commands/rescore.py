from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.rescoring import rescore_board, rescore_submission


class Command(BoardCommand):
    help = "Score a board's entries again, behind every new upload. Old scores are kept."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--entry", type=UUID, metavar="ID", help="only this one")

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        if options["entry"] is None:
            self.stdout.write(f"Queued {rescore_board(None, board):,} entries.")
        elif submission := board.submissions.filter(uid=options["entry"]).first():
            rescore_submission(None, submission)
            self.stdout.write(f"Queued {submission}.")
        else:
            raise ServiceError(f"{board} has no entry {options['entry']}.")
