"""Operations that a team performs on its submissions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db import transaction

from leaderboard.accounts.models import Team, User
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError
from leaderboard.core.request_time import get_request_time
from leaderboard.submissions import leaderboard_rows
from leaderboard.submissions.access import is_submission_owner
from leaderboard.submissions.anonymity import get_anonymity_conflict
from leaderboard.submissions.metadata import apply_metadata
from leaderboard.submissions.models import Status, Submission
from leaderboard.submissions.publication import record_publication


def edit_submission(user: User, submission: Submission, changes: dict[str, Any]) -> None:
    """Apply the METADATA_FIELDS in `changes`, which include `public`, to `submission` as `user`."""
    with _lock_and_save_submission(user, submission, "edit"):
        previous_visibility = submission.public, submission.anonymous
        apply_metadata(submission, changes)
        is_visibility_changed = (submission.public, submission.anonymous) != previous_visibility
        if submission.public and is_visibility_changed and (message := get_anonymity_conflict(submission)):
            raise ConflictError(message)


def cancel_submission(user: User, submission: Submission) -> None:
    """Cancel the unscored `submission` as `user`. It no longer counts toward the quota."""
    with _lock_and_save_submission(user, submission, "cancel"):
        submission.status, submission.finished_at = Status.CANCELLED, get_request_time()
        submission.lease = submission.lease_expires_at = None


def withdraw_submission(user: User, submission: Submission) -> None:
    """Permanently remove `submission` from its board as `user`. It still counts toward the quota."""
    with _lock_and_save_submission(user, submission, "withdraw"):
        submission.withdrawn_at = get_request_time()
        submission.public = submission.is_final_selection = False


def select_final_submission(user: User, submission: Submission) -> None:
    """Make `submission` its team's final selection on a hidden board, as `user`."""
    with _lock_and_save_submission(user, submission, "pick"):
        submission.team.submissions.filter(board=submission.board, is_final_selection=True).update(
            is_final_selection=False
        )
        submission.is_final_selection = True


def get_allowed_actions(user: User | AnonymousUser, submission: Submission) -> set[str]:
    """Return the keys of _PRECONDITION_CHECKS that `user` may perform on `submission`."""
    if not is_submission_owner(user, submission):
        return set()
    return {action for action, get_error in _PRECONDITION_CHECKS.items() if not get_error(submission)}


@contextmanager
def _lock_and_save_submission(user: User, submission: Submission, action: str) -> Iterator[None]:
    if not is_submission_owner(user, submission):
        raise PermissionDeniedError("Only the entry's team can change it.")
    with transaction.atomic():
        # The lock order is team, submission, board, as in uploading and scoring.
        Team.objects.select_for_update(no_key=True).get(pk=submission.team_id)
        submission.refresh_from_db(from_queryset=Submission.objects.select_for_update(no_key=True))
        if error_message := _PRECONDITION_CHECKS[action](submission):
            raise ConflictError(error_message)
        yield
        submission.save()
        record_publication(submission, get_request_time())
        leaderboard_rows.refresh_board_rows(submission.board, submission.team)


def _get_edit_error(submission: Submission) -> str | None:
    return "This entry was withdrawn." if submission.withdrawn_at else None


def _get_cancel_error(submission: Submission) -> str | None:
    if submission.counts_toward_quota:
        return "This entry has been scored, so it cannot be cancelled. You can withdraw it."
    if not submission.is_pending:
        return f"This entry is {submission.status} already."
    if (
        submission.board.hidden
        and not submission.reference
        and submission.board.has_closed(get_request_time())
    ):
        return "The board has closed, so its entries are fixed. This one will be scored."
    return None


def _get_withdraw_error(submission: Submission) -> str | None:
    if not submission.counts_toward_quota:
        return "Only a scored entry can be withdrawn."
    if submission.board.hidden and submission.board.has_closed(get_request_time()):
        return "The board has closed, so its entries are fixed. You can unpublish this one."
    return _get_edit_error(submission)


def _get_final_selection_error(submission: Submission) -> str | None:
    if not submission.board.hidden:
        return "Only a hidden split has final entries."
    if submission.board.has_closed(get_request_time()):
        return "The board has closed, so the final entries are fixed."
    # Pending submissions are selectable, so that queue latency at the deadline cannot restrict the selection.
    if not submission.is_scored_or_pending or submission.hidden_reason or submission.reference:
        return "Only a team's scored or waiting entry that no organiser has hidden can be its final one."
    return _get_edit_error(submission)


_PRECONDITION_CHECKS: dict[str, Callable[[Submission], str | None]] = {
    "edit": _get_edit_error,
    "cancel": _get_cancel_error,
    "withdraw": _get_withdraw_error,
    "pick": _get_final_selection_error,
}
