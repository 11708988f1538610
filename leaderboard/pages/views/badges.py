"""SVG badges for READMEs. They are rendered for an anonymous user, regardless of the request's user."""

from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.text import Truncator
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.pages.graph_layout import estimate_text_width
from leaderboard.pages.templatetags.formatting import format_final_or_live_score
from leaderboard.submissions.access import get_submission
from leaderboard.submissions.entries import SubmissionView, build_submission_views
from leaderboard.submissions.ranking import get_leaderboard


# no-cache makes image proxies revalidate, so they do not serve a withdrawn result.
@require_safe
@cache_control(no_cache=True)
def show_board_badge(request: HttpRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)
    return _render_badge(board, next(iter(get_leaderboard(board).get_top_entries(1)), None))


@require_safe
@cache_control(no_cache=True)
def show_submission_badge(request: HttpRequest, uid: UUID) -> HttpResponse:
    anonymous_user = AnonymousUser()
    [entry] = build_submission_views(anonymous_user, [get_submission(anonymous_user, uid)])
    return _render_badge(entry.board, entry)


def _render_badge(board: Board, entry: SubmissionView | None) -> HttpResponse:
    label = f"EASG {board}{' (made-up)' if board.is_synthetic else ''}"
    message = _format_badge_message(entry) if entry else "no entries"
    label_width, message_width = (estimate_text_width(text, 11) + 14 for text in (label, message))
    context = {"label": label, "message": message, "label_width": label_width, "message_width": message_width}
    return HttpResponse(render_to_string("pages/svg/badge.svg", context), "image/svg+xml; charset=utf-8")


def _format_badge_message(entry: SubmissionView) -> str:
    track = entry.board.track_spec
    rank = f"#{entry.rank} " if entry.rank else ""
    # Some non-printable characters are invalid in XML.
    method = Truncator("".join(filter(str.isprintable, entry.method))).chars(40)
    if entry.awaiting_review:
        return f"{method} · awaiting review"
    return (
        f"{rank}{method} · {track.get_column(track.ranking_metric).label} {format_final_or_live_score(entry)}"
    )
