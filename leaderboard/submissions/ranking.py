"""Queries a board with any sort order, filter and page in a constant number of indexed queries."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.expressions import RawSQL

from evaluation.submission_metadata import REPRESENTATION_LABELS, TRAINING_DATA_LABELS
from leaderboard.accounts.names import normalize_line
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.entries import SubmissionView, build_ranked_entry
from leaderboard.submissions.leaderboard_rows import get_visible_columns
from leaderboard.submissions.models import (
    FILTERS_BY_BEST_FLAG,
    ROW_ORDERING,
    LeaderboardRow,
    MetricValue,
    Part,
    Score,
)
from leaderboard.submissions.ranks import get_rank, get_sorted_best_scores
from leaderboard.submissions.significance import find_column_leaders, find_scores_tied_with_leader

QUERY_BATCH_SIZE = 500
MAX_SUBQUERY_SORT_ROWS = 2500
SEARCH_PREFETCH_LIMIT = 250
QUERY_PARAMETER_CHOICES = {
    "part": Part.values,
    "order": ["desc", "asc"],
    "entries": ["best", "all"],
    "representation": list(REPRESENTATION_LABELS),
    "training_data": list(TRAINING_DATA_LABELS),
}

_ROW_TABLE_NAME = LeaderboardRow._meta.db_table
# A row set a record if it was submitted before every better row. The query is one pass over an index.
BEST_SCORE_HISTORY_SQL = f"""
    WITH RECURSIVE record (id) AS (
        SELECT (
            SELECT score_id FROM {_ROW_TABLE_NAME} WHERE board_id = %s AND part = %s
            ORDER BY value DESC, arrival_order, submission_id LIMIT 1
        )
        UNION ALL
        SELECT (
            SELECT score_id FROM {_ROW_TABLE_NAME} AS s
            WHERE s.board_id = later.board_id AND s.part = later.part
            AND s.value <= later.value
            AND (s.arrival_order, s.submission_id) < (later.arrival_order, later.submission_id)
            ORDER BY s.value DESC, s.arrival_order, s.submission_id LIMIT 1
        )
        FROM record JOIN {_ROW_TABLE_NAME} AS later ON later.score_id = record.id
    )
    SELECT id FROM record
"""


@dataclass(frozen=True)
class LeaderboardQuery:
    """Sort order and filters. An empty field selects the board's default."""

    part: str = ""
    sort_key: str = ""
    order: str = ""
    search_text: str = ""
    representation: str = ""
    training_data: str = ""
    all_entries: bool = False
    all_metrics: bool = False
    """Whether tables have every column, not only those visible by default."""

    @classmethod
    def parse_query_parameters(cls, parameters: Mapping[str, Any]) -> LeaderboardQuery:
        """Return the query for the URL `parameters`, which the pages and the API share."""
        for name, choices in QUERY_PARAMETER_CHOICES.items():
            if parameters.get(name) and parameters[name] not in choices:
                raise ServiceError(
                    f"{name} is one of {', '.join(choices)}, not “{normalize_line(parameters[name])[:40]}”."
                )
        return cls(
            part=parameters.get("part", ""),
            sort_key=normalize_line(parameters.get("sort", ""))[:40],
            order=parameters.get("order", ""),
            search_text=normalize_line(parameters.get("q", ""))[:200],
            representation=parameters.get("representation", ""),
            training_data=parameters.get("training_data", ""),
            all_entries=parameters.get("entries") == "all",
            all_metrics=parameters.get("metrics") == "all",
        )


@dataclass(frozen=True)
class BestScorePoint:
    """A submission that improved the board's best score."""

    submitted_at: datetime
    value: float
    method: str


def get_default_part(board: Board) -> str:
    """Return the final part if `board` is revealed, else the live part."""
    return Part.FINAL if board.revealed_at else Part.LIVE


class Leaderboard:
    """The entries that match a query.

    Slicing, as Paginator does, sets `tied_with_leader`; iterating does not.
    """

    def __init__(self, board: Board, query: LeaderboardQuery) -> None:
        self.board, self.query = board, query
        self.part = query.part or get_default_part(board)
        self.columns = get_visible_columns(board, self.part)
        self.sort_key = query.sort_key or board.track_spec.ranking_metric
        metric_keys = [column.key for column in self.columns]
        if self.sort_key not in metric_keys:
            raise ServiceError(
                f"This board cannot be sorted by “{self.sort_key}”. Choose from: {', '.join(metric_keys)}."
            )
        self.best_first_order = (
            "desc" if board.track_spec.get_column(self.sort_key).higher_is_better else "asc"
        )
        self.order = query.order or self.best_first_order

    def count(self) -> int:
        return _count_rows(self.board.revision, tuple(self._filter_conditions.items()))

    def __len__(self) -> int:
        return self.count()

    def __getitem__(self, row_slice: slice) -> list[SubmissionView]:
        start, stop, _ = row_slice.indices(row_count := self.count())
        if start > row_count - stop:  # Query in reverse order, which needs a smaller OFFSET.
            score_ids = list(
                self._query_score_ids(row_count - start).reverse()[row_count - stop : row_count - start]
            )[::-1]
        else:
            score_ids = list(self._query_score_ids(stop)[start:stop])
        entries = self._load_entries(score_ids)
        best_scores = get_sorted_best_scores(self.board, self.part)
        # The live part of a hidden split must disclose only its rounded score.
        if best_scores and not (self.board.hidden and self.part == Part.LIVE):
            *_, leader_submission_id = best_scores[0]
            for score_id in find_scores_tied_with_leader(
                self.board, self.board.revision, self.part, leader_submission_id, tuple(entries)
            ):
                entries[score_id].tied_with_leader = True
        return list(entries.values())

    def __iter__(self) -> Iterator[SubmissionView]:
        score_ids = list(self._query_score_ids(self.count()))
        for start in range(0, len(score_ids), QUERY_BATCH_SIZE):
            yield from self._load_entries(score_ids[start : start + QUERY_BATCH_SIZE]).values()

    def mark_column_leaders(self, entries: Iterable[SubmissionView], keys: Iterable[str]) -> None:
        """Set `leading_metrics` on `entries`, which are rows of this leaderboard, for the metric `keys`."""
        if self.board.hidden and self.part == Part.LIVE:
            return
        leaders = find_column_leaders(self.board, self.board.revision, self.part, tuple(keys))
        for entry in entries:
            entry.leading_metrics = {key for key, score_id in leaders.items() if score_id == entry.score_id}

    def get_top_entries(self, entry_count: int) -> list[SubmissionView]:
        """Return the first `entry_count` entries, without setting `tied_with_leader`."""
        return list(self._load_entries(list(self._query_score_ids(entry_count)[:entry_count])).values())

    @cached_property
    def _filter_conditions(self) -> dict[str, Any]:
        query = self.query
        conditions: dict[str, Any] = {"board": self.board.pk, "part": self.part}
        filters = {
            name: value for name in ("representation", "training_data") if (value := getattr(query, name))
        }
        if not query.all_entries:
            conditions |= {
                flag: True for flag, names in FILTERS_BY_BEST_FLAG.items() if names == tuple(filters)
            }
        if not query.search_text:
            return conditions | filters
        conditions |= filters | {"search_text__contains": query.search_text.casefold()}
        # A substring search needs a scan. With few matches, one scan serves both the count and the page.
        matching_ids = tuple(
            LeaderboardRow.objects.filter(**conditions).values_list("pk", flat=True)[:SEARCH_PREFETCH_LIMIT]
        )
        return {"pk__in": matching_ids} if len(matching_ids) < SEARCH_PREFETCH_LIMIT else conditions

    def _query_score_ids(self, scan_count: int) -> QuerySet[Any, int]:
        """Return the sorted score ids. `scan_count` is the number that the caller will skip or read."""
        conditions = self._filter_conditions
        score_ids: QuerySet[Any, int]
        if self.sort_key == self.board.track_spec.ranking_metric:
            score_ids = (
                LeaderboardRow.objects.filter(**conditions)
                .order_by(*ROW_ORDERING)
                .values_list("pk", flat=True)
            )
        elif len(conditions) == 2 or self.count() > MAX_SUBQUERY_SORT_ROWS:
            # Many rows: scan the metric's index until the page is full.
            row_conditions = {f"row__{name}": value for name, value in list(conditions.items())[2:]}
            # On a long scan, one subquery is faster than a join.
            if row_conditions and 10 * scan_count > self.count():
                row_conditions = {"row__in": LeaderboardRow.objects.filter(**conditions)}
            values = MetricValue.objects.filter(
                board=self.board, part=self.part, key=self.sort_key, **row_conditions
            )
            score_ids = values.order_by("-value", "row_id").values_list("row", flat=True)
        else:
            # Few rows: fetch each value with a subquery and sort.
            value = MetricValue.objects.filter(row=OuterRef("pk"), key=self.sort_key).values("value")
            rows = LeaderboardRow.objects.filter(**conditions).order_by(Subquery(value).desc(), "pk")
            score_ids = rows.values_list("pk", flat=True)
        return score_ids if self.order == self.best_first_order else score_ids.reverse()

    def _load_entries(self, score_ids: list[int]) -> dict[int, SubmissionView]:
        scores = (
            Score.objects.filter(leaderboard_row__isnull=False)
            .select_related("leaderboard_row", "submission__team")
            .in_bulk(score_ids)
        )
        return {
            pk: build_ranked_entry(self.board, scores[pk], self._get_row_rank(scores[pk].leaderboard_row))
            for pk in score_ids
            if pk in scores
        }

    def _get_row_rank(self, row: LeaderboardRow) -> int | None:
        if not row.is_best:
            return None
        return get_rank(self.board, self.part, row.value, row.arrival_order, row.submission_id)


def get_leaderboard(board: Board, query: LeaderboardQuery | None = None) -> Leaderboard:
    """Return the entries of `board` that match `query` (default: each competitor's best, ranked)."""
    return Leaderboard(board, query or LeaderboardQuery())


def get_best_score_history(board: Board) -> list[BestScorePoint]:
    """Return each improvement of the best live score of `board`, oldest first."""
    return _load_best_score_history(board.pk, board.revision, board.track_spec.ranking_column.sign)


@lru_cache(maxsize=1024)
def _count_rows(revision: int, conditions: tuple[tuple[str, Any], ...]) -> int:
    return LeaderboardRow.objects.filter(**dict(conditions)).count()


@lru_cache(maxsize=32)
def _load_best_score_history(board_id: int, revision: int, sign: int) -> list[BestScorePoint]:
    rows = LeaderboardRow.objects.filter(
        pk__in=RawSQL(BEST_SCORE_HISTORY_SQL, (board_id, Part.LIVE))
    ).order_by("arrival_order", "submission_id")
    return [
        BestScorePoint(created_at, sign * value, method)
        for created_at, value, method in rows.values_list(
            "submission__created_at", "value", "submission__method"
        )
    ]
