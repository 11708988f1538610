"""Records each change to a final result with its reason, which the challenge's page shows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board
from leaderboard.submissions.eligibility import EligibilityRules
from leaderboard.submissions.entry_selection import RankedEntry, select_ranked_entries

DEFAULT_REVERSAL_REASON = "The organisers reversed their earlier decision."
REVIEW_REASON = "A score over the review threshold counts only if an organiser has verified it."


class RankedChallenge(Protocol):
    """The interface of `challenges.Challenge`, which this app cannot import."""

    pk: int

    @property
    def has_final_result(self) -> bool: ...

    def load_eligibility_rules(self) -> EligibilityRules: ...


@contextmanager
def record_result_change(board: Board, summary: str, reason: str) -> Iterator[None]:
    """Record `summary` and `reason` if the block changes a final result on the locked `board`."""
    if board.hidden:
        previous_entries = _load_revealed_entries(board)
        yield
        if _load_revealed_entries(board) != previous_entries:
            board.result_changes.create(summary=summary, reason=reason)
        return
    with ExitStack() as stack:
        for challenge in board.challenges.all():
            stack.enter_context(record_challenge_change(challenge, summary, reason, board))
        yield


@contextmanager
def record_challenge_change(
    challenge: RankedChallenge, summary: str, reason: str, board: Board | None = None
) -> Iterator[None]:
    """Record `summary` and `reason` for each ranking of the final `challenge` that the block changes.

    `board` restricts the comparison to one ranking. A block that reopens `challenge` records nothing.
    """
    if not challenge.has_final_result:
        yield
        return
    previous_rankings = _load_rankings(challenge, board)
    yield
    if challenge.has_final_result:
        rankings = _load_rankings(challenge, board)
        for ranked_board in previous_rankings | rankings:
            if rankings.get(ranked_board, []) != previous_rankings.get(ranked_board, []):
                ranked_board.result_changes.create(challenge_id=challenge.pk, summary=summary, reason=reason)


def record_ban_change(team: Team, is_banned: bool, reason: str) -> None:
    """Record a ban or its removal for each final result that has the unbanned `team`."""
    for board in Board.objects.filter(pk__in=team.submissions.values("board")):
        board.lock_and_bump_revision()  # Waits for a concurrent reveal.
        for challenge_id, entries in _iter_final_rankings(board):
            if any(entry.team_id == team.pk for entry in entries):
                board.result_changes.create(
                    challenge_id=challenge_id,
                    summary="A team was banned." if is_banned else "A team's ban was lifted.",
                    reason=reason or DEFAULT_REVERSAL_REASON,
                )


def _iter_final_rankings(board: Board) -> Iterator[tuple[int | None, list[RankedEntry]]]:
    """Yield the `ResultChange.challenge` id and the entries of each final ranking on `board`."""
    if board.hidden:
        yield None, _load_revealed_entries(board)
        return
    for challenge in board.challenges.all():
        if challenge.has_final_result:
            yield challenge.pk, select_ranked_entries(board, challenge.load_eligibility_rules())


def _load_revealed_entries(board: Board) -> list[RankedEntry]:
    return select_ranked_entries(board, EligibilityRules((board,))) if board.revealed_at else []


def _load_rankings(challenge: RankedChallenge, board: Board | None) -> dict[Board, list[RankedEntry]]:
    rules = challenge.load_eligibility_rules()
    return {each: select_ranked_entries(each, rules) for each in rules.boards if board in (None, each)}
