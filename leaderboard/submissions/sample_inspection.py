"""Shows a team its submission's predictions for any one sample of a public split."""

import threading
from functools import lru_cache
from typing import Any

from evaluation.submission_reader import read_submission
from evaluation.task import Task
from evaluation.tracks.illustration import SampleIllustration
from leaderboard.boards.downloads import require_download_access
from leaderboard.boards.models import Edition
from leaderboard.boards.selectors import load_task
from leaderboard.core.exceptions import PermissionDeniedError, ServiceError
from leaderboard.submissions.access import RequestUser, can_manage_submission
from leaderboard.submissions.analysis import build_unscored_error, require_public_split
from leaderboard.submissions.compatible_tasks import read_with_compatible_task
from leaderboard.submissions.models import Submission

# Parsing takes several times the file's size in memory, so a web process parses one file at a time.
_parse_lock = threading.Lock()


def illustrate_submission_sample(
    user: RequestUser, submission: Submission, sample_id: str
) -> SampleIllustration:
    """Return the top predictions of `submission` and the target for `sample_id`, if `user` may see both."""
    board = submission.board
    require_public_split(board)
    if not can_manage_submission(user, submission):
        raise PermissionDeniedError("Only the entry's team and the organisers can see its predictions.")
    require_download_access(user, board)
    if not submission.scores.filter(edition=board.edition, superseded=False).exists():
        raise build_unscored_error(submission)
    with _parse_lock:
        task, predictions = _load_task_and_predictions(submission.file.name, board.edition)
    labels = task.labels["live"]
    sample_ids = [task.inputs.samples[row].id for row in labels.sample_indices]
    if sample_id not in sample_ids:
        raise ServiceError(f"{board} has no sample with this id. Its ids look like {sample_ids[0]}.")
    return board.track_spec.illustrate_sample(predictions, task.inputs, labels, sample_ids.index(sample_id))


@lru_cache(maxsize=2)
def _load_task_and_predictions(file_name: str, edition: Edition) -> tuple[Task[Any, Any], Any]:
    return read_with_compatible_task(
        file_name,
        edition.board_id,
        load_task(edition),
        lambda file, task: (task, read_submission(file, task.inputs)[0]),
    )
