"""Reveals all final scores of a challenge at once."""

from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.boards.rules import format_local_time
from leaderboard.challenges.models import Challenge
from leaderboard.core.exceptions import ConflictError
from leaderboard.submissions.moderation import reveal_final_scores
from leaderboard.submissions.reveal_blockers import RevealBlocker, get_entry_blockers, get_reveal_blockers


def get_challenge_blockers(challenge: Challenge) -> list[RevealBlocker]:
    """Return what could still change the result of `challenge`, on its public and its hidden boards."""
    rules, blockers = challenge.load_eligibility_rules(), []
    if challenge.state != "closed" and not all(board.hidden for board in rules.boards):
        message = f"“{challenge}” closes at {format_local_time(challenge.closes_at)}."
        blockers.append(RevealBlocker("open", message))
    for board in rules.boards:
        if not board.revealed_at:
            blockers += get_reveal_blockers(board) if board.hidden else get_entry_blockers(board, rules)
    return blockers


@transaction.atomic
def reveal_challenge(actor: User | None, challenge: Challenge) -> None:
    """Reveal every unrevealed hidden board of `challenge`, or none. A ConflictError lists the blockers."""
    challenge.refresh_from_db(from_queryset=Challenge.objects.select_for_update(no_key=True))
    boards = list(challenge.boards.all())
    for board in boards:
        board.lock_and_bump_revision()
    if not (unrevealed_boards := [board for board in boards if board.hidden and not board.revealed_at]):
        raise ConflictError(f"“{challenge}” has no unrevealed hidden board.")
    if blockers := get_challenge_blockers(challenge):
        raise ConflictError(" ".join(blocker.message for blocker in blockers))
    for board in unrevealed_boards:
        reveal_final_scores(actor, board)
