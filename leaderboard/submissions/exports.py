"""Exports a leaderboard as CSV, JSON, Markdown or LaTeX, escaping user-supplied text in each format."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from evaluation.reports.escaping import escape_latex, escape_markdown, format_spreadsheet_csv
from evaluation.reports.latex_tables import join_latex_cells, render_latex_table
from evaluation.tracks.base import MetricColumn
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.entries import SubmissionView
from leaderboard.submissions.ranking import Leaderboard, LeaderboardQuery, get_default_part
from leaderboard.submissions.standings import ChallengeRanks, load_challenge_ranks

MAX_EXPORT_ROWS = 10_000
EXPORT_FIELDS = (
    "rank",
    "team",
    "method",
    "reference",
    "verified",
    "representation",
    "training_data",
    "paper_url",
    "code_url",
    "created_at",
)
CHALLENGE_FIELDS = ("challenge", "challenge_rank")
"""The last columns of the export of a board that is in a challenge."""


class ExportFile(NamedTuple):
    content: bytes
    content_type: str
    file_name: str


def export_leaderboard(board: Board, query: LeaderboardQuery, export_format: str) -> ExportFile:
    """Return the rows of `board` that match `query` as a file in `export_format`, a key of EXPORT_FORMATS."""
    if export_format not in EXPORT_FORMATS:
        raise ServiceError(f"A board is exported as one of {', '.join(EXPORT_FORMATS)}.")
    leaderboard = Leaderboard(board, query)
    if leaderboard.count() > MAX_EXPORT_ROWS:
        raise ServiceError(
            f"An export holds up to {MAX_EXPORT_ROWS:,} rows, "
            f"and this view has {leaderboard.count():,}. Filter it."
        )
    challenge_ranks = load_challenge_ranks(board) if leaderboard.part == get_default_part(board) else None
    content_type, render = EXPORT_FORMATS[export_format]
    return ExportFile(
        render(leaderboard, challenge_ranks).encode(),
        f"{content_type}; charset=utf-8",
        f"{board.track}-{board.split}.{export_format}",
    )


def render_latex_ranking(
    caption: str,
    board: Board,
    columns: Sequence[MetricColumn],
    entries: Iterable[SubmissionView],
    query: LeaderboardQuery | None = None,
    challenge_ranks: ChallengeRanks | None = None,
) -> str:
    """Return a LaTeX table of `entries` on `board`, with those `columns` that its page shows for `query`."""
    columns = _select_summary_columns(board, columns, query or LeaderboardQuery())
    label_titles = _get_label_titles(challenge_ranks)
    group_cells = [
        rf"\multicolumn{{{column_count}}}{{c}}{{{escape_latex(group)}}}"
        for group, column_count in Counter(column.group for column in columns).items()
    ]
    lines = [
        join_latex_cells([*("" for _ in label_titles), *group_cells]),
        join_latex_cells([*label_titles, *(escape_latex(column.label) for column in columns)]),
        r"\midrule",
        *(
            join_latex_cells(_format_row_cells(entry, columns, escape_latex, challenge_ranks))
            for entry in entries
        ),
    ]
    return render_latex_table(caption, "rll" + "r" * (len(label_titles) - 3 + len(columns)), lines)


def get_challenge_cells(challenge_ranks: ChallengeRanks | None, submission_id: int | None) -> dict[str, Any]:
    """Return the CHALLENGE_FIELDS of `submission_id`, or no fields if `challenge_ranks` is None."""
    if challenge_ranks is None:
        return {}
    return dict(zip(CHALLENGE_FIELDS, challenge_ranks.get(submission_id or 0, (None, None)), strict=True))


def _render_csv(leaderboard: Leaderboard, challenge_ranks: ChallengeRanks | None) -> str:
    metric_keys = [column.key for column in leaderboard.columns]
    table: list[list[Any]] = [
        [
            *EXPORT_FIELDS,
            *metric_keys,
            *(f"{key}_{suffix}" for key in metric_keys for suffix in ("low", "high")),
            *get_challenge_cells(challenge_ranks, None),
        ]
    ]
    for entry in leaderboard:
        metrics, intervals = entry.metrics or {}, entry.intervals or {}
        table.append(
            [
                *(getattr(entry, name) for name in EXPORT_FIELDS),
                *map(metrics.get, metric_keys),
                *(bound for key in metric_keys for bound in intervals.get(key) or (None, None)),
                *get_challenge_cells(challenge_ranks, entry.submission_id).values(),
            ]
        )
    return format_spreadsheet_csv(table)


def _render_json(leaderboard: Leaderboard, challenge_ranks: ChallengeRanks | None) -> str:
    results = [
        {name: getattr(entry, name) for name in (*EXPORT_FIELDS, "metrics", "intervals")}
        | get_challenge_cells(challenge_ranks, entry.submission_id)
        for entry in leaderboard
    ]
    document = {
        "track": leaderboard.board.track,
        "split": leaderboard.board.split,
        "part": leaderboard.part,
        "results": results,
    }
    return msgspec.json.format(msgspec.json.encode(document).decode()) + "\n"


def _render_markdown(leaderboard: Leaderboard, challenge_ranks: ChallengeRanks | None) -> str:
    columns = _select_summary_columns(leaderboard.board, leaderboard.columns, leaderboard.query)
    titles = [*_get_label_titles(challenge_ranks), *(column.title for column in columns)]
    table = [
        titles,
        ["---:", "---", "---", *("---:" for _ in titles[3:])],
        *(_format_row_cells(entry, columns, escape_markdown, challenge_ranks) for entry in leaderboard),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in table)


def _render_latex(leaderboard: Leaderboard, challenge_ranks: ChallengeRanks | None) -> str:
    board = leaderboard.board
    caption = f"{board.track_spec.title} on {board.split}."
    return render_latex_ranking(
        caption, board, leaderboard.columns, leaderboard, leaderboard.query, challenge_ranks
    )


def _select_summary_columns(
    board: Board, columns: Sequence[MetricColumn], query: LeaderboardQuery
) -> list[MetricColumn]:
    """Return the `columns` that the page of `board` shows, ordered so that each group is contiguous."""
    required_keys = (board.track_spec.ranking_metric, board.track_spec.secondary_metric, query.sort_key)
    visible_columns = [
        column
        for column in columns
        if query.all_metrics or column.is_visible_by_default or column.key in required_keys
    ]
    groups = [column.group for column in visible_columns]
    return sorted(visible_columns, key=lambda column: groups.index(column.group))


def _get_label_titles(challenge_ranks: ChallengeRanks | None) -> list[str]:
    return ["Rank", "Team", "Method", *(["Challenge rank"] if challenge_ranks else [])]


def _format_row_cells(
    entry: SubmissionView,
    columns: Sequence[MetricColumn],
    escape: Callable[[str], str],
    challenge_ranks: ChallengeRanks | None,
) -> list[str]:
    cells = [str(entry.rank or ""), escape(entry.team), escape(entry.method)]
    if challenge_ranks:
        cells.append(str(get_challenge_cells(challenge_ranks, entry.submission_id)["challenge_rank"] or ""))
    values = ((entry.metrics or {}).get(column.key) for column in columns)
    decimal_count = 2 if entry.intervals else 1  # A hidden board's live score is rounded to 1 decimal.
    return [*cells, *("n/a" if value is None else f"{value:.{decimal_count}f}" for value in values)]


EXPORT_FORMATS: dict[str, tuple[str, Callable[[Leaderboard, ChallengeRanks | None], str]]] = {
    "csv": ("text/csv", _render_csv),
    "json": ("application/json", _render_json),
    "md": ("text/markdown", _render_markdown),
    "tex": ("application/x-tex", _render_latex),
}
