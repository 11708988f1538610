"""A submission filtered by one user's permissions. Pages, exports and the API render only this type."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from leaderboard.boards.models import Board
from leaderboard.submissions.access import RequestUser, can_manage_submission
from leaderboard.submissions.anonymity import get_anonymity_conflict
from leaderboard.submissions.models import LeaderboardRow, Part, Score, Status, Submission
from leaderboard.submissions.publication import is_published
from leaderboard.submissions.ranks import get_rank
from leaderboard.submissions.review import format_review_warning, is_awaiting_review
from leaderboard.submissions.standings import Standing, load_standings

ANONYMOUS_TEAM_NAME = "Anonymous"
PRIVATE_METHOD_NAME = "Private entry"

Metrics = dict[str, float | None]
Intervals = dict[str, tuple[float, float] | None]


@dataclass
class SubmissionView:
    """The visible fields of a submission. `uid` is None for a private submission in a frozen ranking."""

    board: Board
    team: str = ANONYMOUS_TEAM_NAME
    team_id: int | None = None
    method: str = PRIVATE_METHOD_NAME
    uid: UUID | None = None
    url: str | None = None
    created_at: datetime | None = None
    status: str = Status.SCORED
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    representation: str = ""
    training_data: str = ""
    public: bool = False
    anonymous: bool = False
    reference: bool = False
    verified: bool = False
    provenance: dict[str, Any] = field(default_factory=dict)

    metrics: Metrics | None = None
    """In a ranking, the metrics of the ranked part. Otherwise, those of the live part."""
    intervals: Intervals | None = None
    final_metrics: Metrics | None = None
    """Set on a hidden board after the reveal."""
    final_intervals: Intervals | None = None
    rank: int | None = None
    """Set if this is its team's best published submission. Named and anonymous ones rank separately."""
    hypothetical_rank: int | None = None
    """The rank that its score would have among the board's rows. None if it cannot be ranked."""
    awaiting_review: bool = False
    """Its score exceeds the board's review threshold, and no organiser has verified it."""
    tied_with_leader: bool = False
    score_id: int | None = None
    submission_id: int | None = None
    """Both ids are set in a ranking. They are internal, and never rendered."""
    leading_metrics: set[str] = field(default_factory=set)
    """The keys of the metrics in which it is the board's best by a significant lead."""

    # The remaining fields are set only for the submission's team and for organisers.
    can_manage: bool = False
    warnings: list[str] = field(default_factory=list)
    errors: list[dict[str, str | None]] = field(default_factory=list)
    error_count: int = 0
    file_name: str = ""
    hidden_reason: str = ""
    withdrawn: bool = False
    is_final_selection: bool = False
    ban_reason: str = ""
    standings: list[Standing] = field(default_factory=list)

    @property
    def ranking_score(self) -> float | None:
        return (self.metrics or {}).get(self.board.track_spec.ranking_metric)

    @property
    def ranking_interval(self) -> tuple[float, float] | None:
        return (self.intervals or {}).get(self.board.track_spec.ranking_metric)

    @property
    def is_pending(self) -> bool:
        return self.status in (Status.QUEUED, Status.RUNNING)


def build_ranked_entry(board: Board, score: Score, rank: int | None) -> SubmissionView:
    """Return the entry for `score` at `rank` on `board`. It is identical for all users."""
    submission = score.submission
    entry = (
        _build_submission_view(board, submission, can_manage=False)
        if is_published(submission)
        else SubmissionView(board)
    )
    entry.status, entry.rank, entry.score_id = Status.SCORED, rank, score.pk
    entry.submission_id = submission.pk
    entry.metrics, entry.intervals = (
        _order_by_columns(board, score.metrics),
        _order_by_columns(board, score.intervals),
    )
    return entry


def build_submission_views(user: RequestUser, submissions: Iterable[Submission]) -> list[SubmissionView]:
    """Return a view of each of `submissions` for `user`. The caller must have checked read access."""
    submissions = list(submissions)
    scores = Score.objects.filter(submission__in=submissions, superseded=False)
    scores_by_key = {(score.submission_id, score.edition_id, score.part): score for score in scores}
    best_rows = LeaderboardRow.objects.filter(submission__in=submissions, is_best=True)
    arrival_orders_by_best_score = dict(best_rows.values_list("pk", "arrival_order"))
    standings = load_standings([each for each in submissions if can_manage_submission(user, each)])
    has_two_identities = cache(_has_two_identities)
    views = []
    for submission in submissions:
        board = submission.board
        view = _build_submission_view(board, submission, can_manage_submission(user, submission))
        view.standings = standings.get(submission.pk, [])
        if live_score := scores_by_key.get((submission.pk, board.edition.pk, Part.LIVE)):
            view.metrics, view.intervals = (
                _order_by_columns(board, live_score.metrics),
                _order_by_columns(board, live_score.intervals),
            )
        final_score = (
            scores_by_key.get((submission.pk, board.edition.pk, Part.FINAL)) if board.revealed_at else None
        )
        if final_score:
            view.final_metrics = _order_by_columns(board, final_score.metrics)
            view.final_intervals = _order_by_columns(board, final_score.intervals)
        if not (submission.withdrawn_at or submission.hidden_reason):
            if score := final_score or live_score:
                view.awaiting_review = is_awaiting_review(score, submission)
                if score.value is not None and not view.awaiting_review:
                    order = arrival_orders_by_best_score.get(score.pk, submission.arrival_order)
                    view.hypothetical_rank = get_rank(board, score.part, score.value, order, submission.pk)
                    view.rank = view.hypothetical_rank if score.pk in arrival_orders_by_best_score else None
            view.warnings = [*view.warnings, *(each.message for each in view.standings if each.is_warning)]
            if view.can_manage and view.awaiting_review:
                view.warnings = [*view.warnings, format_review_warning(board)]
            if view.can_manage and submission.is_scored_or_pending and has_two_identities(submission.team_id):
                view.warnings = [*view.warnings, *_build_anonymity_warnings(submission)]
        views.append(view)
    return views


def _has_two_identities(team_id: int) -> bool:
    return Submission.objects.filter(team=team_id).values("anonymous").order_by().distinct().count() > 1


def _build_anonymity_warnings(submission: Submission) -> list[str]:
    conflict = get_anonymity_conflict(submission)
    prefix = "" if submission.public else "This entry stays private. "
    return [prefix + conflict] if conflict else []


def _build_submission_view(board: Board, submission: Submission, can_manage: bool) -> SubmissionView:
    view = SubmissionView(
        board,
        method=submission.method,
        uid=submission.uid,
        url=submission.get_absolute_url(),
        created_at=submission.created_at,
        status=submission.status,
        description=submission.description,
        representation=submission.representation,
        training_data=submission.training_data,
        public=submission.public,
        anonymous=submission.anonymous,
        reference=submission.reference,
        verified=submission.verified,
        provenance=submission.provenance,
    )
    if can_manage or not submission.anonymous:
        view.team, view.team_id = submission.team.name, submission.team_id
        view.paper_url, view.code_url = submission.paper_url, submission.code_url
    if can_manage:
        view.can_manage, view.file_name = True, submission.file_name
        view.warnings, view.errors = submission.warnings, submission.errors
        view.error_count, view.hidden_reason = submission.error_count, submission.hidden_reason
        view.withdrawn = submission.withdrawn_at is not None
        view.ban_reason = submission.team.ban_reason
        # The reveal waits for a failed selection to be rescored.
        view.is_final_selection = submission.is_final_selection and (
            submission.is_scored_or_pending or submission.status == Status.FAILED
        )
    return view


def _order_by_columns(board: Board, values_by_key: dict[str, Any]) -> dict[str, Any]:
    """Return `values_by_key` in column order, because PostgreSQL's jsonb does not preserve key order."""
    return {
        column.key: values_by_key[column.key]
        for column in board.track_spec.columns
        if column.key in values_by_key
    }
