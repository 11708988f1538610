"""A board's page. The anonymous response is cached, so it must not contain a cookie or a CSRF token."""

from datetime import datetime, time

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.accounts.teams import get_user_team
from leaderboard.boards import downloads
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board, get_unarchived_boards
from leaderboard.pages import charts, columns
from leaderboard.pages.data_access import get_access_denial_reason
from leaderboard.pages.forms import BoardFilterForm
from leaderboard.pages.templatetags.error_bars import compute_axis_range
from leaderboard.submissions import ranking, rescoring
from leaderboard.submissions.models import Part
from leaderboard.submissions.quota import get_quota

ROWS_PER_PAGE = 25
EXPORT_FORMAT_LABELS = {"csv": "CSV", "json": "JSON", "md": "Markdown", "tex": "LaTeX"}


@require_safe
def show_board(request: HttpRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)
    query = ranking.LeaderboardQuery.parse_query_parameters(request.GET)
    leaderboard = ranking.get_leaderboard(board, query)
    page = Paginator(leaderboard, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    show_all_metrics = query.all_metrics
    is_filtered = bool(query.search_text or query.representation or query.training_data)
    headers = columns.build_column_headers(
        board.track_spec, leaderboard.columns, show_all_metrics, leaderboard.sort_key
    )
    leaderboard.mark_column_leaders(page, (header.column.key for header in headers))
    unarchived_boards, team = get_unarchived_boards(), get_user_team(request.user)
    context = {
        "board": board,
        "track_boards": _select_board_per_track(unarchived_boards, split),
        "split_boards": [other_board for other_board in unarchived_boards if other_board.track == track],
        "part": leaderboard.part,
        "sort_key": leaderboard.sort_key,
        "order": leaderboard.order,
        "reverse_order": {"asc": "desc", "desc": "asc"}[leaderboard.order]
        if leaderboard.order == leaderboard.best_first_order
        else None,
        "lower_is_better_columns": [column for column in leaderboard.columns if not column.higher_is_better],
        "has_more_metrics": len(leaderboard.columns) > 1,
        "page": page,
        "show_all_metrics": show_all_metrics,
        "is_filtered": is_filtered,
        "headers": headers,
        "has_column_groups": any(header.column.title != header.column.label for header in headers),
        "axis_range": None
        if show_all_metrics
        else compute_axis_range(entry.ranking_interval for entry in page),
        "glossary": columns.build_glossary(leaderboard.columns),
        "decimal_count": 1 if board.hidden and leaderboard.part == Part.LIVE else 2,
        "filter_form": BoardFilterForm(initial=request.GET.dict(), label_suffix=""),
        "published_results": None
        if is_filtered or board.hidden
        else board.track_spec.published_results.get(split),
        "export_formats": EXPORT_FORMAT_LABELS,
        "pending_rescore_count": rescoring.count_pending_rescores(board),
        "score_history": _build_score_history_context(board),
        "quota": get_quota(team, board) if team else None,
        "challenges": list(board.challenges.all()),
        "download_links": downloads.list_download_links(board),
        "access_denial_reason": get_access_denial_reason(request.user, board),
    }
    return render(request, "pages/board.html", context)


def _select_board_per_track(boards: list[Board], split: str) -> list[Board]:
    """Return one of `boards` per track: the one for `split` if it exists, otherwise the first."""
    boards_by_track: dict[str, Board] = {}
    for board in boards:
        if board.track not in boards_by_track or board.split == split:
            boards_by_track[board.track] = board
    return list(boards_by_track.values())


def _build_score_history_context(board: Board) -> dict[str, object] | None:
    steps = ranking.get_best_score_history(board)
    if not steps:
        return None
    records = tuple((timezone.make_naive(step.submitted_at), step.value, step.method) for step in steps)
    # Truncated to the date, so that the chart's cache key changes only once a day.
    today = datetime.combine(timezone.localdate(), time())
    return {
        "chart": charts.render_step_chart("The best score over time", records, today),
        "latest": steps[-1],
    }
