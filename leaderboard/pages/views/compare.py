from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from msgspec import structs

from evaluation.bootstrap import Comparison, Difference
from evaluation.tracks.base import MetricColumn
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.core.exceptions import ServiceError
from leaderboard.pages import charts
from leaderboard.pages.templatetags.error_bars import compute_axis_range
from leaderboard.pages.views.submissions import get_requested_submissions
from leaderboard.submissions import analysis
from leaderboard.submissions.access import get_team_submissions
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.ranking import LeaderboardQuery, get_leaderboard

MAX_SUBMISSION_CHOICES = 50
"""The maximum number of public submissions, and of the team's submissions, in each select element."""
MAX_LISTED_CLIPS = 8


@require_safe
@never_cache
def compare_submissions(request: HttpRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)
    submissions = get_requested_submissions(request, board)
    team_submissions = get_team_submissions(request.user).filter(board=board, counts_toward_quota=True)
    views = build_submission_views(request.user, [*submissions, *team_submissions[:MAX_SUBMISSION_CHOICES]])
    selected_views, team_views = views[: len(submissions)], views[len(submissions) :]
    query = LeaderboardQuery.parse_query_parameters({"q": request.GET.get("q", ""), "entries": "all"})
    leaderboard = get_leaderboard(board, query)
    views_by_uid = {
        submission_view.uid: submission_view
        for submission_view in (
            *selected_views,
            *leaderboard.get_top_entries(MAX_SUBMISSION_CHOICES),
            *team_views,
        )
        if submission_view.uid
    }
    submission_a, submission_b = [*selected_views, None, None][:2]
    context: dict[str, Any] = {
        "board": board,
        "submission_a": submission_a,
        "submission_b": submission_b,
        "selections": (("A", submission_a), ("B", submission_b)),
        "choices": list(views_by_uid.values()),
        "query": query.search_text,
        "is_searchable": query.search_text or leaderboard.count() > MAX_SUBMISSION_CHOICES,
    }
    if (requested_count := sum(map(bool, request.GET.getlist("entry")))) > 2:
        context["error"] = f"A comparison takes two entries, and {requested_count} were ticked. Choose two."
    elif len(submissions) == 2:
        try:
            context |= _build_comparison_context(
                board, analysis.compare_submissions(request.user, *submissions)
            )
        except ServiceError as error:
            context["error"] = error
    return render(request, "pages/compare.html", context)


def _build_comparison_context(board: Board, comparison: Comparison) -> dict[str, Any]:
    track = board.track_spec
    sign = track.ranking_column.sign
    clip_margins = [
        (clip, sign * (clip.a - clip.b))
        for clip in comparison.clips
        if clip.a is not None and clip.b is not None
    ]
    wins = [
        ("A", [(clip, margin) for clip, margin in clip_margins if round(margin, 6) > 0]),
        ("B", [(clip, margin) for clip, margin in reversed(clip_margins) if round(margin, 6) < 0]),
    ]
    advantages = {
        column.key: _orient_difference(comparison.metrics[column.key], column) for column in track.columns
    }
    return {
        "ranking_difference": comparison.metrics[track.ranking_metric],
        "ranking_advantage": advantages[track.ranking_metric],
        "differences": [
            (column, comparison.metrics[column.key], advantages[column.key]) for column in track.columns
        ],
        "axis_range": compute_axis_range(
            [(0, 0), *(advantage.interval for advantage in advantages.values())]
        ),
        "chart": charts.render_clip_bar_chart(
            f"{'A minus B' if sign > 0 else 'B minus A'} on each clip",
            tuple((clip.label, margin) for clip, margin in clip_margins),
        ),
        "wins": [(name, len(clips), clips[:MAX_LISTED_CLIPS]) for name, clips in wins],
        "clip_count": len(clip_margins),
    }


def _orient_difference(difference: Difference, column: MetricColumn) -> Difference:
    """Return `difference` with the sign for which a positive value means that A is better on `column`."""
    if column.higher_is_better or difference.difference is None:
        return difference
    interval = difference.interval and (-difference.interval[1], -difference.interval[0])
    return structs.replace(difference, difference=-difference.difference, interval=interval)
