"""Computes the rank of a score among the competitors' best scores."""

from bisect import bisect_left
from functools import lru_cache

from leaderboard.boards.models import Board
from leaderboard.submissions.models import ROW_ORDERING, LeaderboardRow


def get_rank(board: Board, part: str, value: float, arrival_order: int, submission_id: int) -> int:
    """Return 1 + the number of best rows in `part` of `board` that precede a row with the given values."""
    return bisect_left(get_sorted_best_scores(board, part), (-value, arrival_order, submission_id)) + 1


def get_sorted_best_scores(board: Board, part: str) -> list[tuple[float, int, int]]:
    """Return (negated score, arrival order, submission id) of the best rows in `part` of `board`, sorted."""
    return _load_sorted_best_scores(board.pk, part, board.revision)


@lru_cache(maxsize=64)
def _load_sorted_best_scores(board_id: int, part: str, revision: int) -> list[tuple[float, int, int]]:
    rows = LeaderboardRow.objects.filter(board=board_id, part=part, is_best=True).order_by(*ROW_ORDERING)
    return [
        (-value, arrival_order, submission_id)
        for value, arrival_order, submission_id in rows.values_list("value", "arrival_order", "submission")
    ]
