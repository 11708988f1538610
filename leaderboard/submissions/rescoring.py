"""Queues submissions for rescoring, at a lower priority than uploads. Superseded scores are retained."""

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Board, EditionChange
from leaderboard.boards.rules import REVIEW_FIELDS
from leaderboard.core.exceptions import ConflictError
from leaderboard.core.worker_notification import notify_workers
from leaderboard.submissions.eligibility import EligibilityRules, annotate_exclusions
from leaderboard.submissions.leaderboard_rows import rebuild_board_rows
from leaderboard.submissions.models import (
    PENDING_STATUSES,
    LeaderboardRow,
    MetricValue,
    Priority,
    Score,
    Status,
    Submission,
)
from leaderboard.submissions.result_changes import REVIEW_REASON, record_result_change


@transaction.atomic
def rescore_submission(actor: User | None, submission: Submission) -> None:
    """Queue `submission` for rescoring. Raises ConflictError if it is pending, cancelled or has no file."""
    _require_current_protocol(submission.board)
    if not _enqueue_rescores(Submission.objects.filter(pk=submission.pk).exclude(status=Status.CANCELLED)):
        raise ConflictError(
            "It cannot be rescored: it is waiting already, was cancelled, or its file has expired."
        )
    log.record_event(actor, "rescored an entry", submission)


@transaction.atomic
def rescore_board(actor: User | None, board: Board) -> int:
    """Queue the previously scored submissions of `board` for rescoring, and return the queued count."""
    _require_current_protocol(board)
    queued_count = _enqueue_rescores(board.submissions.filter(counts_toward_quota=True))
    board.lock_and_bump_revision()
    log.record_event(actor, "rescored a board", board, f"{queued_count} entries")
    return queued_count


def reset_board_for_edition(board: Board, reason: str = "") -> None:
    """Delete the rows of `board` and queue its submissions, so that a ranking never mixes editions.

    If `board` is revealed, its challenge's page shows `reason`.
    """
    EditionChange.objects.create(edition=board.edition)
    if board.revealed_at:
        board.result_changes.create(
            summary="All entries were rescored on a new import.",
            reason=reason.strip() or "The organisers corrected the data.",
        )
    MetricValue.objects.filter(board=board).delete()
    LeaderboardRow.objects.filter(board=board).delete()
    _enqueue_rescores(board.submissions.filter(counts_toward_quota=True))


def apply_rule_changes(board: Board, field_names: set[str]) -> None:
    """Update the scores and rows of the locked `board` after its rules `field_names` changed."""
    if "ranking_metric" in field_names:  # A hidden live score stores only the previous metric.
        board.edition.scores.update(superseded=True)
        reset_board_for_edition(board)
    if not field_names.isdisjoint(REVIEW_FIELDS):
        apply_review_threshold(board)


@transaction.atomic
def apply_review_threshold(board: Board) -> None:
    """Rebuild the rows of `board`, and record each final result that its review threshold changes."""
    board.lock_and_bump_revision()
    with record_result_change(board, "The review threshold was changed.", REVIEW_REASON):
        rebuild_board_rows(board)


def enqueue_missing_scores(board: Board, rules: EligibilityRules) -> None:
    """Queue the eligible submissions of `board` that lack a score on the edition that `rules` rank."""
    if (edition_id := rules.get_edition_id(board)) != board.current_id:
        submissions = board.submissions.filter(counts_toward_quota=True).exclude(scores__edition=edition_id)
        eligible_ids = annotate_exclusions(submissions, board, rules).filter(exclusion="").values("pk")
        _enqueue_rescores(Submission.objects.filter(pk__in=eligible_ids))


def get_outdated_scores(board: Board) -> QuerySet[Score]:
    """Return the current scores of `board` that predate its track's `statistics_version`."""
    return board.edition.scores.filter(
        superseded=False, statistics_version__lt=board.track_spec.statistics_version
    )


def rescore_outdated_submissions(board: Board) -> None:
    """Queue the submissions of `board` whose scores lack added metrics. They keep their rows meanwhile."""
    submissions = board.submissions.filter(pk__in=get_outdated_scores(board).values("submission"))
    if submissions.exists():
        _enqueue_rescores(submissions)


def count_pending_rescores(board: Board) -> int:
    """Return the number of queued or running rescores of `board`."""
    # With the board in the WHERE clause, SQLite reads all of the board's submissions instead of the queue.
    pending_rescores = Submission.objects.filter(status__in=PENDING_STATUSES, priority=Priority.RESCORE)
    return int(pending_rescores.aggregate(count=Count("pk", filter=Q(board=board)))["count"])


def _require_current_protocol(board: Board) -> None:
    if not board.has_current_protocol:
        raise ConflictError(
            f"{board} was scored under protocol {board.edition.protocol_version}, and this release has "
            f"{board.track_spec.protocol_version}. Import its data again to rescore all its entries."
        )


def _enqueue_rescores(submissions: QuerySet[Submission]) -> int:
    transaction.on_commit(notify_workers)
    return (
        submissions.exclude(status__in=PENDING_STATUSES)
        .exclude(file="")
        .update(status=Status.QUEUED, priority=Priority.RESCORE, attempts=0, queued_at=timezone.now())
    )
