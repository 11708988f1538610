"""Refuses an import of public data that would make stored submissions invalid."""

from collections import Counter
from typing import Any

from evaluation.errors import DataError, InvalidSubmissionError
from evaluation.submission_reader import read_submission
from evaluation.task import Task
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_all_boards, load_task
from leaderboard.importer.hidden_corrections import get_valid_submissions
from leaderboard.submissions.compatible_tasks import read_with_compatible_task
from leaderboard.submissions.models import Submission


class IncompatibleEntriesError(DataError):
    """The imported data would make stored submissions invalid."""


class SubmissionCompatibilityCheck:
    """Validates stored files against the `tasks` of the dataset version `checksum`."""

    def __init__(self, tasks: list[Task[Any, Any]], checksum: str) -> None:
        # A new protocol version on unchanged data is not refused, because start-up depends on it.
        boards = get_all_boards().exclude(current__dataset__checksum=checksum)
        self._tasks_by_board = {
            board: task
            for task in tasks
            for board in boards.filter(track=task.inputs.track, split=task.inputs.split)
            if load_task(board.edition).inputs != task.inputs
        }
        self._checked_ids: set[int] = set()

    def require_compatible_submissions(self) -> None:
        """Raise IncompatibleEntriesError, with the counts, if a valid file does not fit its board's new task.

        A later call reads only the files that were uploaded since the previous one.
        """
        counts_by_board: Counter[Board] = Counter()
        for board, task in self._tasks_by_board.items():
            current_task = load_task(board.edition)
            for submission in get_valid_submissions(board).exclude(file=""):
                if submission.pk not in self._checked_ids:
                    self._checked_ids.add(submission.pk)
                    if not _is_file_valid(submission, task) and _is_file_valid(submission, current_task):
                        counts_by_board[board] += 1
        if total_count := counts_by_board.total():
            board_counts = ", ".join(f"{count:,} of {board}" for board, count in counts_by_board.items())
            raise IncompatibleEntriesError(
                f"This data would invalidate {total_count:,} {'entry' if total_count == 1 else 'entries'} "
                f"({board_counts}), so nothing was changed. It adds samples, renumbers them, or changes "
                "their inputs or the vocabulary. To import it anyway, select “Invalidate entries that do "
                "not fit the new data” in the console, or run import_data with --invalidate-entries."
            )


def _is_file_valid(submission: Submission, task: Task[Any, Any]) -> bool:
    try:
        read_with_compatible_task(
            submission.file.name,
            submission.board_id,
            task,
            lambda file, candidate_task: read_submission(file, candidate_task.inputs),
        )
    except InvalidSubmissionError:
        return False
    return True
