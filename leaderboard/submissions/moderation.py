"""Organiser operations on submissions and hidden boards. Each records an audit event."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from leaderboard.accounts import mail
from leaderboard.accounts.bans import clean_reason
from leaderboard.accounts.models import User
from leaderboard.accounts.teams import get_member_emails
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ConflictError
from leaderboard.submissions import leaderboard_rows
from leaderboard.submissions.entry_selection import store_final_entries
from leaderboard.submissions.models import Submission
from leaderboard.submissions.result_changes import (
    DEFAULT_REVERSAL_REASON,
    REVIEW_REASON,
    record_result_change,
)
from leaderboard.submissions.reveal_blockers import get_reveal_blockers


def hide_submission(actor: User | None, submission: Submission, reason: str) -> None:
    """Remove `submission` from public view, and email `reason` to its team.

    If that changes a final result, `reason` is public.
    """
    reason = clean_reason(reason)
    _apply_moderation(actor, submission, "hid an entry", "An entry was hidden.", reason, hidden_reason=reason)


def unhide_submission(actor: User | None, submission: Submission, reason: str = "") -> None:
    """Restore `submission` to its board. If that changes a final result, `reason` is public."""
    _apply_moderation(
        actor, submission, "restored an entry", "An entry was restored.", reason.strip(), hidden_reason=""
    )


def set_submission_verified(actor: User | None, submission: Submission, verified: bool = True) -> None:
    """Set the `verified` flag of `submission`."""
    action, summary = (
        ("verified an entry", "An entry was verified.")
        if verified
        else ("unverified an entry", "An entry lost its verification.")
    )
    _apply_moderation(actor, submission, action, summary, "", verified=verified)


@transaction.atomic
def reveal_final_scores(actor: User | None, board: Board) -> None:
    """Store and publish the final ranking of the closed hidden `board`, which then cannot reopen."""
    board.lock_and_bump_revision()
    if not board.hidden:
        raise ConflictError(f"{board} is a public split, which has no final scores.")
    if board.revealed_at:
        raise ConflictError(f"The final scores of {board} are revealed already.")
    if blockers := get_reveal_blockers(board):
        raise ConflictError(" ".join(blocker.message for blocker in blockers))
    store_final_entries(board)
    board.revealed_at = timezone.now()
    board.save(update_fields=["revealed_at"])
    leaderboard_rows.rebuild_board_rows(board)
    log.record_event(actor, "revealed final scores", board)


@transaction.atomic
def _apply_moderation(
    actor: User | None, submission: Submission, action: str, summary: str, reason: str, **values: Any
) -> None:
    """Save `values` on `submission` if one differs. `action` is for the audit log, `summary` is public."""
    submission.refresh_from_db(from_queryset=Submission.objects.select_for_update(no_key=True))
    if all(getattr(submission, name) == value for name, value in values.items()):
        return
    board = submission.board
    board.lock_and_bump_revision()
    default_reason = REVIEW_REASON if "verified" in values else DEFAULT_REVERSAL_REASON
    with record_result_change(board, summary, reason or default_reason):
        Submission.objects.filter(pk=submission.pk).update(**values)
        submission.refresh_from_db()
        leaderboard_rows.refresh_board_rows(board, submission.team)
    if "hidden_reason" in values:
        mail.enqueue_email("entry_moderated", get_member_emails(submission.team), submission=submission)
    log.record_event(actor, action, submission, reason)
