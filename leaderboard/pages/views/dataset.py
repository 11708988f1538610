"""A dataset's public page: statistics, downloads and citation."""

from functools import lru_cache
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evaluation.datasets import DATASETS
from evaluation.datasets.presentation import Distribution
from leaderboard.boards import downloads
from leaderboard.boards.models import DatasetVersion
from leaderboard.boards.selectors import get_public_dataset_version, get_unarchived_boards, load_dataset
from leaderboard.pages import charts
from leaderboard.pages.data_access import get_access_denial_reason

MAX_CHART_LABELS = 12


@require_safe
def show_dataset(request: HttpRequest, dataset_name: str) -> HttpResponse:
    spec = DATASETS[dataset_name]
    version = get_public_dataset_version(spec)
    if version is None:
        return render(request, "pages/dataset.html", {"dataset": spec})
    boards = [board for board in get_unarchived_boards() if board.dataset_spec is spec]
    prefetch_related_objects(boards, "current__downloads", "attachments")
    board_downloads = [
        (board, downloads.list_download_links(board), get_access_denial_reason(request.user, board))
        for board in boards
    ]
    context = {
        **_build_statistics_context(version, version.checksum),
        "dataset": spec,
        "is_synthetic": version.kind == DatasetVersion.Kind.SAMPLE,
        "access_denial_reason": next(
            (reason for board, _, reason in board_downloads if not board.hidden), ""
        ),
        "board_downloads": board_downloads,
    }
    return render(request, "pages/dataset.html", context)


@lru_cache(maxsize=8)
def _build_statistics_context(version: DatasetVersion, checksum: str) -> dict[str, Any]:
    """`checksum` is in the cache key because a restored database can reuse the primary key of `version`."""
    statistics = version.dataset_spec.compute_statistics(load_dataset(version))
    return {
        "statistics": statistics,
        "distribution_charts": [
            (distribution, _render_chart(distribution)) for distribution in statistics.distributions
        ],
    }


def _render_chart(distribution: Distribution) -> str:
    if distribution.is_histogram:
        return charts.render_histogram(distribution.caption, distribution.counts)
    return charts.render_horizontal_bar_chart(distribution.caption, distribution.counts[:MAX_CHART_LABELS])
