"""Gives a challenge's hidden boards its dates, and restores their own when they leave it."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.boards.models import Board
from leaderboard.boards.rules import DATE_FIELDS, configure_board
from leaderboard.challenges.models import Challenge, SavedBoardDates


@transaction.atomic
def apply_challenge_dates(
    actor: User | None, challenge: Challenge, boards: Iterable[Board] | None = None
) -> None:
    """Save the dates of the hidden `boards` (default: all) of `challenge`, and give them its dates."""
    for board in challenge.boards.all() if boards is None else boards:
        if board.hidden and not board.revealed_at:
            SavedBoardDates.objects.get_or_create(board=board, defaults=_get_dates(board))
            configure_board(actor, board, _get_dates(challenge))


def move_board_dates(actor: User | None, board: Board, previous: Challenge, challenge: Challenge) -> None:
    """Apply to the hidden `board` the dates in which `challenge` differs from its `previous` state.

    A board that closes before its challenge keeps that time, unless the challenge now closes even earlier.
    """
    changes = {}
    if challenge.opens_at != previous.opens_at:
        changes["opens_at"] = challenge.opens_at
    if board.closes_at and board.closes_at < previous.closes_at:
        changes["closes_at"] = min(board.closes_at, challenge.closes_at)
    elif challenge.closes_at != previous.closes_at:
        changes["closes_at"] = challenge.closes_at
    if changes:
        configure_board(actor, board, changes)


def restore_board_dates(actor: User | None, board: Board) -> None:
    """Give the hidden `board` the dates that it had before its challenge. Without a record, it has none."""
    saved_dates = SavedBoardDates.objects.filter(board=board)
    configure_board(actor, board, _get_dates(saved_dates.first() or SavedBoardDates()))
    saved_dates.delete()


def _get_dates(source: Board | Challenge | SavedBoardDates) -> dict[str, datetime | None]:
    return {name: getattr(source, name) for name in DATE_FIELDS}
