"""Per-user rate limits, counted in the cache that all processes share.

Each function counts one request and raises RateLimitError above its limit. Call them outside a transaction,
because a rollback would undo the count. allauth's per-IP limits are in `ACCOUNT_RATE_LIMITS`.
"""

import math
from datetime import timedelta
from typing import cast

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from leaderboard.accounts import users
from leaderboard.accounts.models import User
from leaderboard.core.exceptions import RateLimitError

SECONDS_PER_MINUTE, SECONDS_PER_HOUR = 60, 3600


def enforce_upload_rate_limit(request: HttpRequest) -> None:
    _enforce_rate_limit(
        cast(User, request.user),
        "upload",
        settings.MAX_UPLOADS_PER_MINUTE,
        SECONDS_PER_MINUTE,
        "uploads a minute",
    )


def enforce_invitation_rate_limit(user: User) -> None:
    _enforce_rate_limit(
        user, "invitation", settings.MAX_INVITATIONS_PER_HOUR, SECONDS_PER_HOUR, "invitations an hour"
    )


def enforce_team_name_rate_limit(user: User) -> None:
    _enforce_rate_limit(user, "team-name", 20, SECONDS_PER_HOUR, "new teams or team names an hour")


def enforce_licence_confirmation_rate_limit(user: User) -> None:
    _enforce_rate_limit(user, "licence", 5, SECONDS_PER_HOUR, "licence confirmations an hour")


def enforce_password_check_rate_limit(user: User) -> None:
    _enforce_rate_limit(user, "password", 5, SECONDS_PER_MINUTE, "tries of the password a minute")


def format_wait_time(seconds: float) -> str:
    """Return `seconds` rounded up, as "40 s" or "12 minutes"."""
    if seconds <= SECONDS_PER_MINUTE:
        return f"{math.ceil(seconds)} s"
    return f"{math.ceil(seconds / SECONDS_PER_MINUTE)} minutes"


@transaction.atomic
def _enforce_rate_limit(user: User, action: str, limit: int, window_seconds: int, unit: str) -> None:
    # The cache has no atomic increment, so the user's row lock serialises the update.
    users.lock_user(user)
    cache_key, now = f"limit:{action}:{user.pk}", timezone.now()
    request_count, window_end = cache.get(cache_key, (0, now))
    if window_end <= now:
        request_count, window_end = 0, now + timedelta(seconds=window_seconds)
    if request_count >= limit:
        wait_text = format_wait_time((window_end - now).total_seconds())
        raise RateLimitError(f"The limit is {limit} {unit}. Try again in {wait_text}.", window_end)
    cache.set(cache_key, (request_count + 1, window_end), window_seconds)
