"""Direct access to the shared server's database, for fixtures that would take hours over HTTP.

Import it lazily: it needs the `django.setup()` call in `session.get_shared_site`.
"""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from evaluation.submission_metadata import Representation, TrainingData
from leaderboard.accounts.models import Team
from leaderboard.accounts.teams import create_verified_team, get_active_memberships
from leaderboard.boards.models import Board
from leaderboard.core.worker_notification import notify_workers
from leaderboard.submissions import leaderboard_rows, models
from leaderboard.submissions.models import (
    LeaderboardRow,
    MetricValue,
    Score,
    ScoreStatistics,
    Status,
    Submission,
)

BATCH_SIZE = 5000
INSERT_METRIC_VALUES_SQL = f"""
    INSERT INTO {MetricValue._meta.db_table} (row_id, board_id, part, key, value)
    SELECT score.id, %s, score.part, metric.key, metric.value
    FROM {Score._meta.db_table} AS score, json_each(score.metrics) AS metric
    WHERE score.id BETWEEN %s AND %s
"""


def create_benchmark_team() -> tuple[str, dict[str, str]]:
    """Create a team and remove every board's quota. Return its API token and its owner's cookies."""
    Board.objects.update(daily_limit=None, total_limit=None)
    team, token = create_verified_team("Benchmark", "benchmark@example.org")
    client = Client()
    client.force_login(get_active_memberships(team).get().user)
    name = settings.SESSION_COOKIE_NAME
    return token, {name: client.cookies[name].value}


def has_pending_submissions() -> bool:
    """Return whether any submission is queued or running."""
    return Submission.objects.filter(status__in=models.PENDING_STATUSES).exists()


def enqueue_submission_copies(submission_ids: Sequence[str]) -> list[uuid.UUID]:
    """Queue a copy of each of `submission_ids` in one bulk insert, and return the copies' uids."""
    originals = {
        str(uid): submission
        for uid, submission in Submission.objects.in_bulk(submission_ids, field_name="uid").items()
    }
    copied_fields = (
        "board_id",
        "team_id",
        "submitted_by_id",
        "file",
        "file_name",
        "file_size",
        "file_sha256",
        "method",
    )
    copies = Submission.objects.bulk_create(
        Submission(**{name: getattr(originals[uid], name) for name in copied_fields})
        for uid in submission_ids
    )
    for _ in copies:
        notify_workers()
    return [copy.uid for copy in copies]


def get_submission_metrics(submission_ids: Sequence[uuid.UUID]) -> list[dict[str, float | None] | None]:
    """Return the metrics of each of `submission_ids`, or None if it has no score."""
    metrics_by_uid = dict(
        Score.objects.filter(submission__uid__in=submission_ids).values_list("submission__uid", "metrics")
    )
    return [metrics_by_uid.get(uid) for uid in submission_ids]


def get_score_timestamp(submission_id: str) -> float:
    """Return the Unix time at which the score of `submission_id` was created."""
    return Score.objects.get(submission__uid=submission_id).created_at.timestamp()


def invalidate_board_cache(submission_id: str) -> None:
    """Bump the revision of the board of `submission_id`, as a new score does."""
    with transaction.atomic():
        Submission.objects.get(uid=submission_id).board.lock_and_bump_revision()


def populate_board(
    template_id: str, team_count: int, submission_count: int, rng: np.random.Generator
) -> list[Score]:
    """Add `submission_count` public submissions of `team_count` teams to the board of `template_id`.

    All score below the template submission. Return their scores, best first.
    """
    template_score = Score.objects.get(submission__uid=template_id)
    board, start = template_score.submission.board, timezone.now() - timedelta(minutes=submission_count)
    teams = Team.objects.bulk_create(
        Team(name=f"Team {index} of {board.track}") for index in range(team_count)
    )
    max_values = np.array([value or 0 for value in template_score.metrics.values()])
    values = (
        max_values
        * rng.beta(4, 4, (submission_count, 1))
        * rng.uniform(0.8, 1, (submission_count, len(max_values)))
    )
    submissions = [
        Submission(
            board=board,
            team=teams[team_index],
            created_at=start + timedelta(minutes=index),
            file_size=0,
            method=f"Method {index}",
            representation=representation,
            training_data=training_data,
            public=True,
            status=Status.SCORED,
            counts_toward_quota=True,
        )
        for index, team_index, representation, training_data in zip(
            range(submission_count),
            rng.permutation(submission_count) % team_count,
            rng.choice([member.value for member in Representation], submission_count).tolist(),
            rng.choice([member.value for member in TrainingData], submission_count).tolist(),
            strict=True,
        )
    ]
    connection.cursor().execute("PRAGMA cache_size = -1000000")
    scores = []
    # One transaction per batch, because the running server also needs SQLite's write lock.
    for offset in range(0, submission_count, BATCH_SIZE):
        batch = slice(offset, offset + BATCH_SIZE)
        scores += Score.objects.bulk_create(
            _build_score(board, submission, dict(zip(template_score.metrics, metric_values, strict=True)))
            for submission, metric_values in zip(
                Submission.objects.bulk_create(submissions[batch]), values[batch].tolist(), strict=True
            )
        )
    scores.sort(key=lambda score: score.value or 0, reverse=True)
    scores_by_team = defaultdict(list)
    for score in scores:
        scores_by_team[score.submission.team].append(score)
    board_rows = [
        board_row
        for team, team_scores in scores_by_team.items()
        for board_row in leaderboard_rows.iter_leaderboard_rows(board, team, team_scores)
    ]
    board_rows.sort(key=lambda board_row: board_row.pk)
    for offset in range(0, submission_count, BATCH_SIZE):
        row_batch = LeaderboardRow.objects.bulk_create(board_rows[offset : offset + BATCH_SIZE])
        # The SQL copies values as they are: the metrics are non-null, and higher is better for all.
        connection.cursor().execute(INSERT_METRIC_VALUES_SQL, (board.pk, row_batch[0].pk, row_batch[-1].pk))
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    invalidate_board_cache(template_id)
    return scores


def copy_score_statistics(template_id: str, submission_ids: Iterable[str]) -> None:
    """Copy the statistics of `template_id` to `submission_ids`, for the paired test against the leader.

    Pass only the submissions that are read: statistics for all of them would take gigabytes.
    """
    template = ScoreStatistics.objects.get(score__submission__uid=template_id)
    ScoreStatistics.objects.bulk_create(
        ScoreStatistics(score=score, clip_statistics=template.clip_statistics, details=template.details)
        for score in Score.objects.filter(submission__uid__in=submission_ids, statistics=None)
    )


def _build_score(board: Board, submission: Submission, metrics: dict[str, float]) -> Score:
    return Score(
        submission=submission,
        edition=board.edition,
        part=models.Part.LIVE,
        value=metrics[board.track_spec.ranking_metric],
        metrics=metrics,
        intervals={key: (0.9 * value, 1.1 * value) for key, value in metrics.items()},
    )
