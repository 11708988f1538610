from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_unarchived_boards
from leaderboard.challenges.models import Challenge
from leaderboard.pages import example
from leaderboard.submissions.entries import SubmissionView
from leaderboard.submissions.ranking import get_leaderboard


@require_safe
def show_home(request: HttpRequest) -> HttpResponse:
    context = {
        "diagrams": example.build_example_diagrams(),
        "frames": example.build_example_frames(),
        "boards": [
            {"board": board, "leader": _get_top_entry(board, board.revision)}
            for board in get_unarchived_boards()
        ],
        "challenges": Challenge.objects.filter(closes_at__gte=timezone.now()).order_by("closes_at"),
    }
    return render(request, "pages/home.html", context)


@lru_cache(maxsize=64)
def _get_top_entry(board: Board, revision: int) -> SubmissionView | None:
    return next(iter(get_leaderboard(board).get_top_entries(1)), None)
