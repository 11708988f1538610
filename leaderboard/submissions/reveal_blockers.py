"""Lists what must be resolved before a result is revealed."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Q, QuerySet

from leaderboard.boards.models import Board
from leaderboard.submissions.eligibility import (
    EligibilityRules,
    Exclusion,
    annotate_exclusions,
    get_final_ranking_rules,
)
from leaderboard.submissions.models import PENDING_STATUSES, Status, Submission

type BlockerKind = Literal["open", "pending", "failed", "review", "registration"]


@dataclass(frozen=True)
class RevealBlocker:
    kind: BlockerKind
    message: str
    board: Board | None = None
    submissions: QuerySet[Submission] | None = None


def get_reveal_blockers(board: Board) -> list[RevealBlocker]:
    """Return what prevents the reveal of the hidden `board`, or an empty list."""
    blockers = get_entry_blockers(board, get_final_ranking_rules(board))
    if not board.has_closed():
        message = f"{board} has not closed. Set its closing time, and reveal the scores after it."
        blockers.insert(0, RevealBlocker("open", message, board))
    return blockers


def get_entry_blockers(board: Board, rules: EligibilityRules) -> list[RevealBlocker]:
    """Return a blocker for each kind of submission to `board` that could still change its ranking."""
    submissions = annotate_exclusions(Submission.objects.select_related("team", "board"), board, rules)
    is_ranked = Q(exclusion="")
    if board.hidden:  # Its own final ranking also has the reference entries.
        is_ranked |= Q(reference=True, withdrawn_at=None, hidden_reason="")
    undecided_team_ids = board.challenges.filter(
        requires_registration=True, registrations__status="pending"
    ).values("registrations__team")
    checks: list[tuple[BlockerKind, Q, str]] = [
        ("pending", is_ranked & Q(status__in=PENDING_STATUSES), "still being scored. Try again in a moment."),
        ("failed", is_ranked & Q(status=Status.FAILED), "failed. Rescore or hide each, starting with {}."),
        (
            "review",
            Q(exclusion=Exclusion.AWAITING_REVIEW),
            "awaiting review. Verify or hide each, starting with {}.",
        ),
        (
            "registration",
            Q(exclusion=Exclusion.NOT_REGISTERED, team__in=undecided_team_ids),
            "from a team with a pending registration. Approve or reject it.",
        ),
    ]
    blockers = []
    for kind, condition, description in checks:
        matches = submissions.filter(condition).order_by("pk")
        if match_count := matches.count():
            subject = (
                f"1 entry of {board} is" if match_count == 1 else f"{match_count:,} entries of {board} are"
            )
            blockers.append(
                RevealBlocker(kind, f"{subject} {description.format(matches[0])}", board, matches)
            )
    return blockers
