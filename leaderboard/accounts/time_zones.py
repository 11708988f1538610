"""Activates each user's time zone."""

import zoneinfo
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone


@cache
def get_time_zone_names() -> list[str]:
    """Return the IANA time zone names, sorted."""
    return sorted(zoneinfo.available_timezones() - {"Factory", "localtime"})


def get_time_zone_choices() -> list[tuple[str, str]]:
    """Return a (name, label) pair for each time zone."""
    return [(name, name.replace("_", " ")) for name in get_time_zone_names()]


class TimeZoneMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Without a session cookie, skip `request.user`: it would add `Vary: Cookie` to every response.
        has_session = settings.SESSION_COOKIE_NAME in request.COOKIES
        with timezone.override(getattr(request.user, "time_zone", None) if has_session else None):
            return self.get_response(request)
