"""Keeps the submissions of a hidden board valid when its split is imported again."""

from dataclasses import replace

from django.db.models import QuerySet

from evaluation.errors import DataError
from evaluation.hidden.corrections import apply_corrected_labels
from evaluation.hidden.key import HiddenKeyRow
from evaluation.hidden.splits import HiddenSplit
from leaderboard.boards.models import Board, Edition
from leaderboard.boards.selectors import load_task
from leaderboard.core.exceptions import ConflictError
from leaderboard.submissions.models import Status, Submission


def preserve_published_inputs(
    hidden_split: HiddenSplit, board: Board, published_key_rows: list[HiddenKeyRow]
) -> HiddenSplit:
    """Return `hidden_split` with the current inputs and `published_key_rows` of `board`, if it has entries.

    Raises ConflictError, with their count, if the entries cannot be scored on the corrected labels.
    """
    submission_count = get_valid_submissions(board).count()
    if not submission_count:
        return hidden_split
    try:
        task = apply_corrected_labels(load_task(board.edition), hidden_split.tasks[board.track])
    except DataError as error:
        raise _build_conflict_error(board, submission_count, str(error)) from error
    return replace(
        hidden_split,
        tasks=hidden_split.tasks | {board.track: task},
        key_rows=[row for row in hidden_split.key_rows if row.track != board.track]
        + [row for row in published_key_rows if row.track == board.track],
    )


def require_unchanged_inputs(board: Board, previous_edition: Edition) -> None:
    """Raise ConflictError if `board` has entries and its inputs differ from those of `previous_edition`."""
    submission_count = get_valid_submissions(board).count()
    if submission_count and load_task(board.edition).inputs != load_task(previous_edition).inputs:
        raise _build_conflict_error(board, submission_count, "They arrived during the import. Run it again.")


def get_valid_submissions(board: Board) -> QuerySet[Submission]:
    """Return the submissions of `board` that must stay valid. Each import runs the baselines again."""
    submissions = board.submissions.filter(baseline_name="", withdrawn_at=None)
    return submissions.exclude(status__in=(Status.INVALID, Status.CANCELLED))


def _build_conflict_error(board: Board, submission_count: int, cause: str) -> ConflictError:
    noun = "entry" if submission_count == 1 else "entries"
    return ConflictError(
        f"This correction would invalidate {submission_count:,} {noun} of {board}, so nothing was changed. "
        f"{cause}"
    )
