"""The organiser's CSV export, which includes private submissions but no unrevealed final scores."""

from django.db.models import QuerySet

from evaluation.reports.escaping import format_spreadsheet_csv
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.exports import EXPORT_FIELDS, get_challenge_cells
from leaderboard.submissions.models import Submission
from leaderboard.submissions.standings import load_challenge_ranks

ADMIN_EXPORT_FIELDS = (
    "uid",
    "board",
    "status",
    *EXPORT_FIELDS,
    "public",
    "anonymous",
    "withdrawn",
    "picked",
    "hidden_reason",
)
ATTRIBUTES_BY_HEADER = {"picked": "is_final_selection"}
QUERY_BATCH_SIZE = 500


def export_submissions_csv(actor: User | None, submissions: QuerySet[Submission]) -> str:
    """Return `submissions` and their scores as CSV, and record an audit event for `actor`."""
    submission_list = list(
        submissions.select_related("team").prefetch_related("board__current").order_by("pk")
    )
    organiser = actor or User(is_staff=True)
    views = [
        view
        for start in range(0, len(submission_list), QUERY_BATCH_SIZE)
        for view in build_submission_views(organiser, submission_list[start : start + QUERY_BATCH_SIZE])
    ]
    metrics_by_row = [
        (view.metrics or {}) | {f"final_{key}": value for key, value in (view.final_metrics or {}).items()}
        for view in views
    ]
    metric_keys = list(dict.fromkeys(key for metrics in metrics_by_row for key in metrics))
    board_ranks = [load_challenge_ranks(board) for board in {view.board for view in views}]
    challenge_ranks = None
    if any(ranks is not None for ranks in board_ranks):
        challenge_ranks = {pk: rank for ranks in board_ranks for pk, rank in (ranks or {}).items()}
    log.record_event(actor, "exported results", f"{len(views)} entries")
    return format_spreadsheet_csv(
        [
            [*ADMIN_EXPORT_FIELDS, *metric_keys, *get_challenge_cells(challenge_ranks, None)],
            *(
                [
                    *(getattr(view, ATTRIBUTES_BY_HEADER.get(name, name)) for name in ADMIN_EXPORT_FIELDS),
                    *map(metrics.get, metric_keys),
                    *get_challenge_cells(challenge_ranks, submission.pk).values(),
                ]
                for submission, view, metrics in zip(submission_list, views, metrics_by_row, strict=True)
            ),
        ]
    )
