"""Implausible scores on a public board, which have no rank until an organiser verifies them."""

from collections.abc import Mapping

from django.db.models import Q, QuerySet

from leaderboard.boards.models import Board
from leaderboard.submissions.models import Score, Submission

AWAITING_REVIEW_FILTER = Q(is_implausible=True, submission__verified=False, submission__reference=False)
"""`is_awaiting_review` as a filter on Score."""


def exceeds_review_threshold(board: Board, metrics: Mapping[str, float | None]) -> bool:
    """Return whether `metrics` is better than the review threshold of `board`."""
    threshold, column = board.effective_review_threshold, board.review_column
    value = metrics.get(column.key)
    return threshold is not None and value is not None and column.sign * (value - threshold) > 0


def is_awaiting_review(score: Score, submission: Submission) -> bool:
    """Return whether `score`, which belongs to `submission`, is unranked until an organiser verifies it."""
    return score.is_implausible and not (submission.verified or submission.reference)


def filter_awaiting_review(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Return those `submissions` that await review and are neither withdrawn nor hidden."""
    scores = Score.objects.filter(AWAITING_REVIEW_FILTER, superseded=False)
    return submissions.filter(pk__in=scores.values("submission"), withdrawn_at=None, hidden_reason="")


def update_implausible_flags(board: Board) -> None:
    """Recompute `is_implausible` on the scores of all editions of `board`, as challenges rank older ones."""
    scores = Score.objects.filter(edition__board=board, superseded=False).only("metrics", "is_implausible")
    changed_scores = []
    for score in scores.iterator():
        if score.is_implausible != exceeds_review_threshold(board, score.metrics):
            score.is_implausible = not score.is_implausible
            changed_scores.append(score)
    Score.objects.bulk_update(changed_scores, ["is_implausible"], batch_size=500)


def format_review_warning(board: Board) -> str:
    """Return the message that tells a team why its submission to `board` is unranked, and what to send."""
    threshold = board.effective_review_threshold
    limit = "the review threshold" if threshold is None else f"the review threshold of {threshold:g}"
    return (
        f"This entry has no rank until an organiser verifies it: its {board.review_column.title} is better "
        f"than {limit}, and this split's labels are public. Check that no input or training step contains "
        "the targets. Organisers are notified of it once it is public. They need a link to the code and "
        "weights, and the command that reproduces the file in its description."
    )
