"""Validates, updates and enforces a board's dates, limits and state."""

import math
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.tracks import TRACKS
from leaderboard.accounts.models import User
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.boards.signals import rules_changed
from leaderboard.boards.validation import translate_validation_errors
from leaderboard.core.exceptions import ConflictError, ServiceError

DATE_FIELDS = ("opens_at", "closes_at")
REVIEW_FIELDS = ("requires_review", "review_threshold")
RULE_FIELDS = (
    *DATE_FIELDS,
    "daily_limit",
    "total_limit",
    "paused",
    "archived",
    "ranking_metric",
    *REVIEW_FIELDS,
)


@transaction.atomic
def configure_board(actor: User | None, board: Board, changes: dict[str, Any]) -> None:
    """Apply the RULE_FIELDS in `changes` to `board`, and record an audit event if any value changed."""
    if "ranking_metric" in changes:  # It requeues submissions, which are locked before their board.
        board.lock_submissions()
    board.lock_and_bump_revision()
    changes = {
        name: changes[name]
        for name in RULE_FIELDS
        if name in changes and changes[name] != getattr(board, name)
    }
    if not _changes_ranking_metric(board, changes):
        changes.pop("ranking_metric", None)
    if not changes:
        return
    validate_rule_changes(board, changes)
    old_values = {name: getattr(board, name) for name in changes}
    for name, value in changes.items():
        setattr(board, name, value)
    with translate_validation_errors():
        board.full_clean()
    board.save(update_fields=changes)
    rules_changed.send(Board, board=board, field_names=set(changes))
    log.record_event(actor, "set rules", board, log.format_changes(old_values, changes))


def validate_rule_changes(board: Board, changes: dict[str, Any]) -> None:
    """Raise a ServiceError if `board` cannot take `changes`, which maps RULE_FIELDS to new values."""
    if _changes_ranking_metric(board, changes):
        _validate_ranking_metric(board, changes["ranking_metric"] or TRACKS[board.track].ranking_metric)
    if (threshold := changes.get("review_threshold")) is not None:
        if board.hidden:
            raise ConflictError(f"{board} is a hidden split, whose scores need no review threshold.")
        if not math.isfinite(threshold):
            raise ServiceError(f"The review threshold must be a finite number, not {threshold}.")
    if board.revealed_at and changes.keys() & DATE_FIELDS:
        raise ConflictError(f"The final scores of {board} are revealed, so its dates cannot change.")
    if board.hidden and "closes_at" in changes:
        for challenge in board.challenges.all():
            if changes["closes_at"] is None or changes["closes_at"] > challenge.closes_at:
                raise ConflictError(
                    f"{board} cannot stay open after {challenge} closes, "
                    f"at {format_local_time(challenge.closes_at)}. "
                    "Change the challenge's closing time first."
                )


def _changes_ranking_metric(board: Board, changes: dict[str, Any]) -> bool:
    """An empty `ranking_metric` and the track's key name the same metric."""
    key = changes.get("ranking_metric", board.ranking_metric) or TRACKS[board.track].ranking_metric
    return bool(key != board.track_spec.ranking_metric)


def _validate_ranking_metric(board: Board, key: str) -> None:
    metric_keys = [column.key for column in board.track_spec.columns]
    if key not in metric_keys:
        raise ServiceError(f"{board} has no metric “{key}”. Choose from: {', '.join(metric_keys)}.")
    # Postponing `opens_at` must not allow a change after teams have submitted.
    if board.has_opened() or board.submissions.filter(reference=False).exists():
        raise ConflictError(f"{board} has opened, so its ranking metric cannot change.")
    stored_metrics = board.edition.scores.filter(superseded=False).values_list("metrics", flat=True)
    if any(key in metrics and metrics[key] is None for metrics in stored_metrics):
        raise ConflictError(f"The metric “{key}” is undefined on the samples of {board}. Choose another.")


def require_open_board(board: Board, timestamp: datetime) -> None:
    """Raise ConflictError unless `board` accepts submissions at `timestamp`."""
    match board.get_state(timestamp):
        case "archived":
            raise ConflictError(f"{board} is archived. Choose a board from the list of boards.")
        case "closed":
            raise ConflictError(f"{board} closed at {format_local_time(board.closes_at)}.")
        case "upcoming" if board.opens_at:
            raise ConflictError(f"{board} opens at {format_local_time(board.opens_at)}.")
        case "upcoming":
            raise ConflictError(f"{board} has not opened yet.")
        case "paused":
            raise ConflictError(f"The organiser has paused {board}. Try again later.")


def format_local_time(timestamp: datetime | None) -> str:
    """Return `timestamp` as text in the active time zone, which is the requesting user's."""
    return f"{timezone.localtime(timestamp):%Y-%m-%d %H:%M} ({timezone.get_current_timezone_name()})"
