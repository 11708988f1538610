"""Scores a submission and stores the outcome."""

import math
import zlib
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.errors import InvalidSubmissionError, ValidationIssue
from evaluation.scoring import PartResult, ScoreReport, score_file
from evaluation.task import Inputs
from leaderboard.boards.models import Board, Edition
from leaderboard.boards.selectors import get_unarchived_boards, load_task
from leaderboard.core.worker_notification import notify_workers
from leaderboard.submissions import leaderboard_rows, rescoring, review
from leaderboard.submissions.compatible_tasks import read_with_compatible_task
from leaderboard.submissions.models import Part, Priority, Score, ScoreStatistics, Status, Submission
from leaderboard.submissions.result_changes import record_result_change

FIRST_SCORE_REASON = "It arrived in time, and had no score until an organiser rescored it."
INTERNAL_ERROR_ISSUE = ValidationIssue(
    "Scoring failed on our side, and the organisers have been told.",
    "A failure costs no quota. Send the file again, or ask an organiser to rescore it.",
)


@dataclass(frozen=True)
class ScoringOutcome:
    edition: Edition
    report: ScoreReport | InvalidSubmissionError
    earlier_reports: dict[Edition, ScoreReport] = field(default_factory=dict)
    """For the replaced editions on which a closed challenge still ranks the submission."""


def score_submission(submission: Submission) -> ScoringOutcome:
    """Score `submission` on its board's current edition, and on those that its closed challenges lack.

    It is slow, so call it outside any transaction.
    """
    edition = submission.board.edition
    earlier_reports = {
        earlier_edition: report
        for earlier_edition in _find_unscored_challenge_editions(submission)
        if isinstance(report := _score_on_edition(submission, earlier_edition), ScoreReport)
    }
    return ScoringOutcome(edition, _score_on_edition(submission, edition), earlier_reports)


def record_outcome(submission: Submission, outcome: ScoringOutcome) -> None:
    """Store `outcome` for `submission`. Call it in the transaction that verified the worker's lease."""
    board = submission.board
    board.lock_and_bump_revision()
    if outcome.edition.pk != board.current_id:  # An import changed the edition during scoring.
        _update_and_clear_lease(submission, status=Status.QUEUED, attempts=0)
        transaction.on_commit(notify_workers)
        return

    if _must_retain_scores(submission, outcome.report):
        _finish_submission(submission, Status.SCORED, warnings=submission.warnings)
    elif submission.priority == Priority.RESCORE and not submission.counts_toward_quota:
        with record_result_change(board, "An entry was rescored.", FIRST_SCORE_REASON):
            _store_outcome(submission, outcome)
    else:
        _store_outcome(submission, outcome)
    # Also for retained scores: an import that returns to an earlier edition has deleted their rows.
    leaderboard_rows.refresh_board_rows(board, submission.team)


def _store_outcome(submission: Submission, outcome: ScoringOutcome) -> None:
    report = outcome.report
    for edition, earlier_report in outcome.earlier_reports.items():
        _store_scores(submission, edition, earlier_report)
    submission.scores.filter(edition=outcome.edition).update(superseded=True)
    if isinstance(report, InvalidSubmissionError):
        _finish_submission(
            submission,
            Status.INVALID,
            errors=msgspec.to_builtins(report.issues),
            error_count=report.error_count,
            counts_toward_quota=submission.counts_toward_quota or bool(outcome.earlier_reports),
        )
    else:
        _store_scores(submission, outcome.edition, report)
        _finish_submission(submission, Status.SCORED, warnings=report.warnings, counts_toward_quota=True)


def record_failure(submission: Submission) -> None:
    """Mark `submission` as failed because of an internal error."""
    _finish_submission(
        submission, Status.FAILED, errors=[msgspec.to_builtins(INTERNAL_ERROR_ISSUE)], error_count=1
    )


def _score_on_edition(submission: Submission, edition: Edition) -> ScoreReport | InvalidSubmissionError:
    score = partial(score_file, get_other_inputs=_load_opened_board_inputs, include_details=True)
    try:
        return read_with_compatible_task(submission.file.name, edition.board_id, load_task(edition), score)
    except InvalidSubmissionError as error:
        return error


def _find_unscored_challenge_editions(submission: Submission) -> list[Edition]:
    """An import can replace a closed challenge's edition while a submission that counts is still queued."""
    board = submission.board
    if board.hidden or submission.reference:
        return []
    edition_ids = {
        board.get_edition_id_at(challenge.closes_at)
        for challenge in _get_challenges(submission).filter(has_legacy_result=False)
    }
    editions = board.editions.filter(pk__in=edition_ids - {board.current_id})
    return list(editions.exclude(pk__in=submission.scores.filter(superseded=False).values("edition")))


def _get_challenges(submission: Submission) -> QuerySet[Any]:
    """Return the challenges on the board of `submission` between whose dates it arrived."""
    created_at = submission.created_at
    return submission.board.challenges.filter(opens_at__lte=created_at, closes_at__gte=created_at)


def _get_final_result_score(submission: Submission) -> Score | None:
    """Return the score of `submission` on the current edition if a final result depends on it."""
    board = submission.board
    if not submission.counts_toward_quota:
        return None
    scores = submission.scores.filter(edition=board.edition, superseded=False)
    if board.hidden:
        return scores.filter(part=Part.FINAL).first() if board.revealed_at else None
    edition_ids = {
        board.get_edition_id_at(challenge.closes_at)
        for challenge in _get_challenges(submission)
        if challenge.has_final_result
    }
    return scores.filter(edition__in=edition_ids).first()


def _must_retain_scores(submission: Submission, report: ScoreReport | InvalidSubmissionError) -> bool:
    """Return whether `report`, from a rescore on the same edition, must not replace the stored scores."""
    board = submission.board
    if score := _get_final_result_score(submission):  # Only an import changes it.
        if isinstance(report, InvalidSubmissionError):
            return True
        value = _build_score(
            board, score.part, report.parts["final" if score.part == Part.FINAL else "live"]
        ).value
        return not math.isclose(value or 0, score.value or 0, abs_tol=1e-9)
    # A rescore that only adds metrics must not unrank a file that a newer validation rule rejects.
    return (
        isinstance(report, InvalidSubmissionError)
        and rescoring.get_outdated_scores(board).filter(submission=submission).exists()
    )


def _store_scores(submission: Submission, edition: Edition, report: ScoreReport) -> None:
    details = zlib.compress(msgspec.json.encode(report.details), 1) if report.details else b""
    for part, result in report.parts.items():
        score = _build_score(submission.board, part, result)
        score.submission, score.edition = submission, edition
        score.statistics_version = edition.statistics_version
        score.save()
        ScoreStatistics.objects.create(
            score=score, clip_statistics=result.clip_statistics.to_bytes(), details=details
        )


def _build_score(board: Board, part: str, result: PartResult) -> Score:
    ranking_metric = board.track_spec.ranking_metric
    value = result.metrics[ranking_metric]
    if board.hidden and part == Part.LIVE:
        # More precision would allow label probing. Rounding before storage also keeps it out of the ranks.
        value = None if value is None else round(value, 1)
        score = Score(part=part, metrics={ranking_metric: value}, intervals={})
    else:
        score = Score(part=part, metrics=result.metrics, intervals=result.intervals)
    score.value = None if value is None else board.track_spec.ranking_column.sign * value
    score.is_implausible = review.exceeds_review_threshold(board, score.metrics)
    return score


def _load_opened_board_inputs() -> list[Inputs[Any]]:
    """Return the inputs of all opened boards, to detect a file uploaded to the wrong board."""
    return [load_task(board.edition).inputs for board in get_unarchived_boards() if board.has_opened()]


def _finish_submission(submission: Submission, status: Status, **field_values: Any) -> None:
    defaults: dict[str, Any] = {"warnings": [], "errors": [], "error_count": 0}
    _update_and_clear_lease(submission, status=status, finished_at=timezone.now(), **defaults | field_values)


def _update_and_clear_lease(submission: Submission, **field_values: Any) -> None:
    """Save only `field_values` and the lease, because the team may have edited other fields concurrently."""
    field_values |= {"lease": None, "lease_expires_at": None}
    for name, value in field_values.items():
        setattr(submission, name, value)
    submission.save(update_fields=field_values)
