from argparse import SUPPRESS, ArgumentTypeError, BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from leaderboard.boards.commands import BoardCommand
from leaderboard.boards.models import Board
from leaderboard.boards.rules import RULE_FIELDS, configure_board
from leaderboard.core.commands import parse_datetime_argument


def parse_limit(text: str) -> int | None:
    """Return `text` as a non-negative integer, or None if it is `none`."""
    if not (text.isdecimal() or text.lower() == "none"):
        raise ArgumentTypeError(f"“{text}” is not a limit. Write a whole number, or none.")
    return int(text) if text.isdecimal() else None


def parse_review_threshold(text: str) -> dict[str, Any]:
    """Return the values of REVIEW_FIELDS for `text`, which is a number, `default` or `none`."""
    if text.lower() in ("default", "none"):
        return {"requires_review": text.lower() == "default", "review_threshold": None}
    try:
        return {"requires_review": True, "review_threshold": float(text)}
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a threshold. Write a number, default or none.") from None


class Command(BoardCommand):
    help = "Set a board's rules, and print them. The word none lifts a limit or a date."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--daily-limit", type=parse_limit, default=SUPPRESS, metavar="N", help="per team and UTC day"
        )
        parser.add_argument("--total-limit", type=parse_limit, default=SUPPRESS, metavar="N", help="per team")
        parser.add_argument("--opens-at", type=parse_datetime_argument, default=SUPPRESS, metavar="TIME")
        parser.add_argument("--closes-at", type=parse_datetime_argument, default=SUPPRESS, metavar="TIME")
        parser.add_argument("--paused", action=BooleanOptionalAction, default=SUPPRESS)
        parser.add_argument("--archived", action=BooleanOptionalAction, default=SUPPRESS)
        parser.add_argument("--ranking-metric", default=SUPPRESS, metavar="KEY", help="until the board opens")
        parser.add_argument(
            "--review-threshold",
            type=parse_review_threshold,
            default={},
            dest="review_changes",
            metavar="SCORE",
            help="a better score has no rank until it is verified; a number, default or none",
        )

    def handle_board(self, board: Board, options: dict[str, Any]) -> None:
        configure_board(None, board, options | options["review_changes"])
        self.stdout.write(f"{board} is {board.get_state()}.")
        values = {name: getattr(board, name) for name in RULE_FIELDS if name != "requires_review"} | {
            "ranking_metric": board.track_spec.ranking_metric,
            "review_threshold": board.effective_review_threshold,
        }
        for name, value in values.items():
            self.stdout.write(f"  {name.replace('_', ' ')}: {str(value).lower()}")
