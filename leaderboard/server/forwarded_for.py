"""Middleware for requests that passed through fewer reverse proxies than EASG_PROXY_COUNT."""

import logging
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from leaderboard.server.middleware import RequestHandler

logger = logging.getLogger(__name__)


def forwarded_for_middleware(get_response: RequestHandler) -> RequestHandler:
    """Pads a short X-Forwarded-For with its first address. allauth raises ImproperlyConfigured on one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if header := request.META.get("HTTP_X_FORWARDED_FOR"):
            addresses = header.split(",")
            if (missing_count := settings.ALLAUTH_TRUSTED_PROXY_COUNT - len(addresses)) > 0:
                _log_short_header_once(len(addresses))
                request.META["HTTP_X_FORWARDED_FOR"] = ",".join(addresses[:1] * missing_count + addresses)
                vars(request).pop("headers", None)  # a cached copy of META
        return get_response(request)

    return middleware


@cache
def _log_short_header_once(address_count: int) -> None:
    logger.warning(
        "X-Forwarded-For has fewer addresses than EASG_PROXY_COUNT", extra={"addresses": address_count}
    )
