"""Computes and enforces a team's submission quota on a board."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from leaderboard.accounts.mailboxes import get_memberships_of_same_people
from leaderboard.accounts.models import Membership, Team
from leaderboard.boards.models import Board
from leaderboard.boards.rules import format_local_time
from leaderboard.core.exceptions import RateLimitError
from leaderboard.submissions.models import SCORED_OR_PENDING_FILTER, Submission

QUOTA_EXEMPTION_MESSAGE = "Invalid, failed and cancelled uploads do not count."


@dataclass(frozen=True)
class Quota:
    """Remaining submission counts. None means unlimited."""

    daily_remaining: int | None
    total_remaining: int | None
    remaining_count: int | None
    resets_at: datetime
    """The next midnight UTC, so that changing the account's time zone does not reset the daily count."""


def get_quota(team: Team, board: Board, timestamp: datetime | None = None) -> Quota:
    """Return the remaining quota of `team` on `board` at `timestamp` (default: now)."""
    day_start = datetime.combine((timestamp or timezone.now()).astimezone(UTC), time(), UTC)
    day_end = day_start + timedelta(days=1)
    usage = Submission.objects.filter(
        _build_quota_usage_filter(team),
        SCORED_OR_PENDING_FILTER,
        board=board,
    ).aggregate(
        total=Count("pk"), today=Count("pk", filter=Q(created_at__gte=day_start, created_at__lt=day_end))
    )
    daily_remaining, total_remaining = (
        None if limit is None else max(limit - used_count, 0)
        for limit, used_count in ((board.daily_limit, usage["today"]), (board.total_limit, usage["total"]))
    )
    remaining_count = min(
        (count for count in (daily_remaining, total_remaining) if count is not None), default=None
    )
    return Quota(daily_remaining, total_remaining, remaining_count, timezone.localtime(day_end))


def require_quota(team: Team, board: Board, timestamp: datetime) -> None:
    """Raise RateLimitError if `team` has no quota remaining on `board` at `timestamp`."""
    quota = get_quota(team, board, timestamp)
    if quota.total_remaining == 0:
        raise RateLimitError(
            f"Your team has used all its {board.total_limit} uploads to {board}. {QUOTA_EXEMPTION_MESSAGE}"
        )
    if quota.daily_remaining == 0:
        raise RateLimitError(
            f"Your team has used today's {board.daily_limit} uploads to {board}. "
            f"The count resets at {format_local_time(quota.resets_at)}. {QUOTA_EXEMPTION_MESSAGE}",
            quota.resets_at,
        )


def get_quota_memberships(team_id: int) -> QuerySet[Membership]:
    """Return all memberships of the accounts and mailboxes that are now on the team `team_id`."""
    return get_memberships_of_same_people(Membership.objects.filter(team=team_id, left_at=None))


def _build_quota_usage_filter(team: Team) -> Q:
    """Match the submissions of `team`, and those that other teams made while they had one of its members."""
    usage_filter = Q(team=team)
    for membership in get_quota_memberships(team.pk).exclude(team=team):
        is_before_leaving = Q(created_at__lte=membership.left_at) if membership.left_at else Q()
        usage_filter |= Q(is_before_leaving, team=membership.team_id, created_at__gte=membership.joined_at)
    return usage_filter
