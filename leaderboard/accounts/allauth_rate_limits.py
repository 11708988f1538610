"""Reads and resets the counters of `ACCOUNT_RATE_LIMITS`, for which allauth has no public API."""

import time

from allauth.core.internal import ratelimit
from django.core.cache import cache
from django.http import HttpRequest

from leaderboard.accounts.rate_limits import format_wait_time

_APP_NAME = "allauth.account"


def get_wait_time(request: HttpRequest, action: str, email: str) -> str | None:
    """Return the formatted time until `request` may repeat `action` for `email`, or None if it may now."""
    wait_seconds = 0.0
    for rate in ratelimit.get_rates(app=_APP_NAME, action=action):
        cache_key = ratelimit.get_cache_key(
            request, app=_APP_NAME, action=action, rate=rate, key=email.strip().lower()
        )
        timestamps = cache.get(cache_key, [])  # Newest first.
        if len(timestamps) >= rate.amount:
            wait_seconds = max(wait_seconds, timestamps[rate.amount - 1] + rate.duration - time.time())
    return format_wait_time(wait_seconds) if wait_seconds else None


def refund_recipient_limit(request: HttpRequest, action: str, email: str) -> None:
    """Remove the latest `action` for `email` from its counters, because `request` sent no mail."""
    for rate in ratelimit.get_rates(app=_APP_NAME, action=action):
        if rate.per == "key":
            cache_key = ratelimit.get_cache_key(
                request, app=_APP_NAME, action=action, rate=rate, key=email.lower()
            )
            if timestamps := cache.get(cache_key):
                ratelimit.SingleRateLimitUsage(cache_key, rate.duration, timestamps[0]).rollback()
