"""Paired tests between the rows of a board, cached by the board's revision."""

from functools import lru_cache

from django.db.models import QuerySet

from evaluation.bootstrap import ClipStatistics, compute_paired_comparison, compute_ties_with_leader
from evaluation.tracks import TRACKS
from leaderboard.boards.models import Board
from leaderboard.submissions.models import NULL_SORT_VALUE, MetricValue, ScoreStatistics


@lru_cache(maxsize=256)
def find_scores_tied_with_leader(
    board: Board, revision: int, part: str, leader_submission_id: int, score_ids: tuple[int, ...]
) -> list[int]:
    """Return the `score_ids` whose paired difference from the score of `leader_submission_id` includes 0.

    The scores are rows of `part` on `board`. `revision` is part of the cache key.
    """
    statistics = _get_comparable_statistics(board)
    leader_statistics = (
        statistics.filter(score__leaderboard_row__submission=leader_submission_id, score__part=part)
        .only("clip_statistics")
        .first()
    )
    if leader_statistics is None:
        return []
    statistics_by_score_id = dict(
        statistics.filter(pk__in=score_ids)
        .exclude(pk=leader_statistics.pk)
        .values_list("pk", "clip_statistics")
    )
    clip_statistics = (ClipStatistics.from_bytes(bytes(data)) for data in statistics_by_score_id.values())
    tie_flags = compute_ties_with_leader(
        board.track_spec, ClipStatistics.from_bytes(bytes(leader_statistics.clip_statistics)), clip_statistics
    )
    return [pk for pk, is_tied in zip(statistics_by_score_id, tie_flags, strict=True) if is_tied]


@lru_cache(maxsize=256)
def find_column_leaders(board: Board, revision: int, part: str, keys: tuple[str, ...]) -> dict[str, int]:
    """Return the best score's id for each of the metric `keys` whose best leads significantly.

    The lead is over the second-best ranked row of `part` on `board`, and is significant if its paired 95%
    interval excludes 0. `revision` is part of the cache key.
    """
    values = MetricValue.objects.filter(board=board, part=part, row__is_best=True, value__gt=NULL_SORT_VALUE)
    top_score_ids = {
        key: list(values.filter(key=key).order_by("-value", "row_id").values_list("row", flat=True)[:2])
        for key in keys
    }
    statistics = _get_comparable_statistics(board).filter(pk__in=set().union(*top_score_ids.values()))
    statistics_by_score_id = {pk: bytes(data) for pk, data in statistics.values_list("pk", "clip_statistics")}
    return {
        key: score_ids[0]
        for key, score_ids in top_score_ids.items()
        if len(statistics_by_score_id.keys() & score_ids) == 2
        and key
        in _find_significant_metrics(board.track, *(statistics_by_score_id[pk] for pk in sorted(score_ids)))
    }


@lru_cache(maxsize=128)
def _find_significant_metrics(track: str, statistics_a: bytes, statistics_b: bytes) -> frozenset[str]:
    """Cached by content, because most revisions leave the top two rows of every column unchanged."""
    comparison = compute_paired_comparison(
        TRACKS[track], ClipStatistics.from_bytes(statistics_a), ClipStatistics.from_bytes(statistics_b)
    )
    return frozenset(key for key, difference in comparison.metrics.items() if difference.significant)


def _get_comparable_statistics(board: Board) -> QuerySet[ScoreStatistics]:
    """Exclude the statistics of another `statistics_version`, whose layout the track cannot read."""
    return ScoreStatistics.objects.filter(score__statistics_version=board.track_spec.statistics_version)
