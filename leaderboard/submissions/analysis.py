"""Error analysis and paired comparisons of stored scores, filtered by the user's permissions."""

import zlib
from dataclasses import dataclass

import msgspec
from msgspec import structs

from baselines.registry import METHODS
from evaluation.bootstrap import ClipStatistics, Comparison, Difference, compute_paired_comparison
from evaluation.error_analysis import Details
from leaderboard.accounts.licence import can_read_real_data
from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError
from leaderboard.submissions.access import RequestUser, can_manage_submission
from leaderboard.submissions.models import Part, ScoreStatistics, Submission
from leaderboard.submissions.publication import PUBLISHED_CONDITIONS, build_submission_filter


@dataclass(frozen=True)
class PriorComparison:
    """The difference in the ranking metric between a submission and the board's prior baseline."""

    prior_submission: Submission
    difference: Difference


def get_visible_details(user: RequestUser, submission: Submission) -> Details:
    """Return the error analysis of `submission` without the fields that `user` may not read.

    Confusions and worst samples quote both predictions and annotations, so they require the permission to
    manage `submission` and the dataset's licence.
    """
    details = msgspec.json.decode(zlib.decompress(_get_score_statistics(submission).details), type=Details)
    if not _can_read_dataset(user, submission):
        details = structs.replace(details, clips=(), confusions=(), worst_samples=())
    return (
        details
        if can_manage_submission(user, submission)
        else structs.replace(details, confusions=(), worst_samples=())
    )


def compare_submissions(user: RequestUser, submission_a: Submission, submission_b: Submission) -> Comparison:
    """Return the paired comparison of two submissions to one board.

    Clip ids are blank unless `user` may read the dataset.
    """
    if submission_a.board_id != submission_b.board_id:
        raise ConflictError(
            f"These entries are on {submission_a.board} and {submission_b.board}. Choose two of one board."
        )
    comparison = _compare_clip_statistics(submission_a, submission_b)
    if _can_read_dataset(user, submission_a):
        return comparison
    return structs.replace(
        comparison, clips=tuple(structs.replace(clip, clip="") for clip in comparison.clips)
    )


def compare_with_prior(submission: Submission) -> PriorComparison | None:
    """Return the comparison of `submission` with its board's prior baseline, or None if unavailable."""
    board = submission.board
    prior_submission = board.submissions.filter(
        build_submission_filter(PUBLISHED_CONDITIONS),
        team__in=Team.objects.filter(is_reference=True),
        baseline_name__in=[method.name for method in METHODS.values() if method.is_prior],
    ).first()
    if prior_submission is None or prior_submission == submission:
        return None
    try:
        return PriorComparison(
            prior_submission,
            _compare_clip_statistics(submission, prior_submission).metrics[board.track_spec.ranking_metric],
        )
    except ConflictError, PermissionDeniedError:
        return None


def require_public_split(board: Board) -> None:
    """Raise PermissionDeniedError if `board` is hidden, because detailed results would reveal its labels."""
    if board.hidden:
        raise PermissionDeniedError("A hidden split gives no results by sample, clip or class.")


def build_unscored_error(submission: Submission) -> ConflictError:
    """Return the error for a request that needs a current score of `submission`."""
    return ConflictError(f"“{submission.method}” has no score: it is {submission.status}.")


def _compare_clip_statistics(submission_a: Submission, submission_b: Submission) -> Comparison:
    statistics_a, statistics_b = map(_load_clip_statistics, (submission_a, submission_b))
    return compute_paired_comparison(submission_a.board.track_spec, statistics_a, statistics_b)


def _load_clip_statistics(submission: Submission) -> ClipStatistics:
    statistics = _get_score_statistics(submission)
    if statistics.score.statistics_version != submission.board.track_spec.statistics_version:
        raise ConflictError(
            f"“{submission.method}” was scored before metrics were added. "
            "It can be compared once it has been rescored."
        )
    return ClipStatistics.from_bytes(bytes(statistics.clip_statistics))


def _get_score_statistics(submission: Submission) -> ScoreStatistics:
    require_public_split(submission.board)
    statistics = (
        ScoreStatistics.objects.select_related("score")
        .filter(
            score__submission=submission,
            score__edition=submission.board.current_id,
            score__part=Part.LIVE,
            score__superseded=False,
        )
        .first()
    )
    if statistics is None:
        raise build_unscored_error(submission)
    return statistics


def _can_read_dataset(user: RequestUser, submission: Submission) -> bool:
    return submission.board.is_synthetic or can_read_real_data(user, submission.board.dataset_spec)
