"""Maintains the denormalized LeaderboardRow and MetricValue tables, from which boards are read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evaluation.tracks.base import MetricColumn
from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board
from leaderboard.submissions.models import (
    FILTERS_BY_BEST_FLAG,
    NULL_SORT_VALUE,
    LeaderboardRow,
    MetricValue,
    Part,
    ReviewRequest,
    Score,
)
from leaderboard.submissions.publication import UNMODERATED_CONDITIONS, build_submission_filter, is_published
from leaderboard.submissions.review import is_awaiting_review, update_implausible_flags

ROW_RULES_VERSION = 3
"""Increment it when the same scores give other rows. The next start then rebuilds every board."""
DERIVED_FIELDS = ("representation", "training_data", "search_text", *FILTERS_BY_BEST_FLAG)

CompetitorKey = tuple[int, str, bool]


def get_rankable_scores(edition_id: int) -> QuerySet[Score]:
    """Return the current, non-null scores of `edition_id`, excluding hidden submissions and banned teams.

    They are ordered best first, and the earlier submission wins a tie.
    """
    return Score.objects.filter(
        build_submission_filter(UNMODERATED_CONDITIONS, "submission__"),
        edition=edition_id,
        superseded=False,
        value__isnull=False,
    ).order_by("-value", "submission__created_at", "submission_id")


def get_competitor_key(score: Score) -> CompetitorKey:
    """Return the key under which `score` competes for one rank: team, a reference's method, and anonymity.

    Named and anonymous live scores compete separately, because a named entry that lost its rank to an
    anonymous one would identify that entry's team. A team has only one final score.
    """
    submission = score.submission
    return (
        submission.team_id,
        submission.method if submission.reference else "",
        submission.anonymous and score.part == Part.LIVE,
    )


@transaction.atomic
def refresh_board_rows(board: Board, team: Team) -> None:
    """Recompute the rows of `team` on `board`. Call it in the transaction that changes their submissions."""
    board.lock_and_bump_revision()
    scores = list(
        get_rankable_scores(board.edition.pk)
        # As a join, SQLite would start from all of the board's scores.
        .filter(submission__in=team.submissions.filter(board=board, withdrawn_at=None))
        .select_related("submission__team")
        .defer("intervals")
    )
    visible_scores, review_requests = [], []
    for score in scores:
        if score.part == Part.LIVE and is_published(score.submission):
            if is_awaiting_review(score, score.submission):
                review_requests.append(ReviewRequest(submission=score.submission))
            else:
                visible_scores.append(score)
    ReviewRequest.objects.bulk_create(review_requests, ignore_conflicts=True)
    if board.revealed_at:
        visible_scores += select_final_scores(score for score in scores if score.submission.reference)
    expected_rows = {row.pk: row for row in iter_leaderboard_rows(board, team, visible_scores)}
    if board.revealed_at and (final_entry := board.final_entries.filter(team=team).first()):
        # No other entry replaces a hidden one, so moderation cannot improve a team's rank.
        final_scores = [
            score for score in scores if (score.submission_id, score.part) == (final_entry.pk, Part.FINAL)
        ]
        for row in iter_leaderboard_rows(board, team, final_scores):
            row.arrival_order, expected_rows[row.pk] = final_entry.arrival_order, row
    stored_rows = {
        row.pk: row for row in LeaderboardRow.objects.filter(submission__team=team, submission__board=board)
    }

    LeaderboardRow.objects.filter(pk__in=stored_rows.keys() - expected_rows.keys()).delete()
    changed_rows = [
        row
        for pk, row in expected_rows.items()
        if pk in stored_rows and _get_derived_values(row) != _get_derived_values(stored_rows[pk])
    ]
    LeaderboardRow.objects.bulk_update(changed_rows, DERIVED_FIELDS)
    created_rows = LeaderboardRow.objects.bulk_create(
        row for pk, row in expected_rows.items() if pk not in stored_rows
    )
    # A metric that a score lacks gets a row too, or sorting by that metric would omit the score.
    MetricValue.objects.bulk_create(
        MetricValue(
            row=row,
            board=board,
            part=row.part,
            key=column.key,
            value=NULL_SORT_VALUE
            if (value := row.score.metrics.get(column.key)) is None
            else column.sign * value,
        )
        for row in created_rows
        for column in get_visible_columns(board, row.part)
    )


@transaction.atomic
def rebuild_board_rows(board: Board) -> None:
    """Recompute all rows of `board` from its stored scores, under its current rules."""
    board.lock_and_bump_revision()
    update_implausible_flags(board)
    MetricValue.objects.filter(board=board).delete()
    LeaderboardRow.objects.filter(board=board).delete()
    for team in Team.objects.filter(pk__in=board.submissions.values("team")):
        refresh_board_rows(board, team)
    board.rows_fingerprint = compute_rows_fingerprint(board)
    board.save(update_fields=["rows_fingerprint"])


def compute_rows_fingerprint(board: Board) -> str:
    """Return a string of the inputs of the rows of `board` that a new release can change."""
    return f"{ROW_RULES_VERSION}:{board.track_spec.statistics_version}:{board.effective_review_threshold}"


def get_visible_columns(board: Board, part: str) -> tuple[MetricColumn, ...]:
    """Return the public columns of `part` on `board`. A hidden live part has only the ranking metric."""
    track = board.track_spec
    return (track.ranking_column,) if board.hidden and part == Part.LIVE else track.columns


@transaction.atomic
def refresh_team_rows(team: Team) -> None:
    """Recompute the rows of `team` on every board to which it has submitted."""
    for board in Board.objects.filter(pk__in=team.submissions.values("board")):
        refresh_board_rows(board, team)


def select_final_scores(scores: Iterable[Score]) -> list[Score]:
    """Return one final score per competitor from `scores`.

    The precedence is the final selection, then the best live score, then (without a live part) the latest
    submission. A hidden submission is chosen only if its competitor has no other.
    """
    live_values: dict[int, float] = {}
    final_scores_by_competitor: dict[CompetitorKey, list[Score]] = defaultdict(list)
    for score in scores:
        if score.part == Part.LIVE:
            live_values[score.submission_id] = score.value or 0
        else:
            final_scores_by_competitor[get_competitor_key(score)].append(score)

    def get_priority(score: Score) -> tuple[bool, bool, float, int, int]:
        submission, direction = score.submission, -1 if live_values else 1
        return (
            not submission.hidden_reason,
            submission.is_final_selection,
            live_values.get(submission.pk, NULL_SORT_VALUE),
            direction * submission.arrival_order,
            direction * submission.pk,
        )

    return [max(candidates, key=get_priority) for candidates in final_scores_by_competitor.values()]


def iter_leaderboard_rows(board: Board, team: Team, scores: list[Score]) -> Iterator[LeaderboardRow]:
    """Yield an unsaved row on `board` for each of the `scores` of `team`, which must be sorted best first."""
    seen_groups: set[tuple[object, ...]] = set()

    def register_group(*group: object) -> bool:
        is_new = group not in seen_groups
        seen_groups.add(group)
        return is_new

    for score in scores:
        submission = score.submission
        # A private final submission is ranked, but filters and search must not disclose its metadata.
        is_public = is_published(submission)
        representation, training_data = (
            (submission.representation, submission.training_data) if is_public else ("", "")
        )
        search_text = f"{submission.method}\n{'' if submission.anonymous else team.name}" if is_public else ""
        group = score.part, get_competitor_key(score)
        yield LeaderboardRow(
            score=score,
            board=board,
            part=score.part,
            submission=submission,
            value=score.value or 0,
            arrival_order=submission.arrival_order,
            representation=representation,
            training_data=training_data,
            search_text=search_text.casefold(),
            is_best=register_group(group),
            is_best_by_representation=register_group(group, representation, None),
            is_best_by_training_data=register_group(group, None, training_data),
            is_best_by_both=register_group(group, representation, training_data),
        )


def _get_derived_values(row: LeaderboardRow) -> list[Any]:
    return [getattr(row, name) for name in DERIVED_FIELDS]
