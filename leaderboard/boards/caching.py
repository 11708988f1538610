"""Caches board responses for anonymous requests in process memory, keyed by the board's revision."""

import hashlib
import re
import threading
from collections.abc import Callable

from django.conf import settings
from django.core.cache import caches
from django.db import connection
from django.http import HttpRequest, HttpResponse

from leaderboard.boards.models import Board

CACHEABLE_PATH_PATTERN = re.compile(r"/(?:api/v1/)?boards/([\w-]+)/([\w-]+)/(?:leaderboard/|badge\.svg)?")
CACHE_KEY_META_FIELDS = (
    "HTTP_HOST",
    "PATH_INFO",
    "QUERY_STRING",
    "HTTP_HX_REQUEST",
    "HTTP_HX_HISTORY_RESTORE_REQUEST",
)
CACHE_TTL_SECONDS = 5
"""Bounds staleness when a board opens or closes, because that does not change its revision."""

# Raw SQL, because the ORM's overhead would dominate the latency of a cache hit.
REVISION_SQL = f"SELECT revision FROM {Board._meta.db_table} WHERE track = %s AND split = %s"

_RENDER_LOCKS = [threading.Lock() for _ in range(64)]


def board_cache_middleware(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        path_match = CACHEABLE_PATH_PATTERN.fullmatch(request.path_info)
        if not path_match or request.method != "GET" or not _is_anonymous_request(request):
            return get_response(request)
        # Query the revision on every request, so that no process serves an unpublished submission.
        with connection.cursor() as cursor:
            cursor.execute(REVISION_SQL, path_match.groups())
            revision = cursor.fetchone()
        cache_key = hashlib.sha256(
            repr((revision, *map(request.META.get, CACHE_KEY_META_FIELDS))).encode()
        ).hexdigest()
        if not (cached_response := caches["local"].get(cache_key)):
            # Concurrent cache misses for one key render the response only once.
            with _RENDER_LOCKS[hash(cache_key) % len(_RENDER_LOCKS)]:
                if not (cached_response := caches["local"].get(cache_key)):
                    response = get_response(request)
                    if response.status_code == 200 and not response.cookies and not response.streaming:
                        caches["local"].set(
                            cache_key, (response.content, dict(response.headers)), CACHE_TTL_SECONDS
                        )
                    return response
        content, headers = cached_response
        return HttpResponse(content, headers=headers)

    return middleware


def _is_anonymous_request(request: HttpRequest) -> bool:
    user_cookie_names = {settings.SESSION_COOKIE_NAME, "messages"}
    return "HTTP_AUTHORIZATION" not in request.META and user_cookie_names.isdisjoint(request.COOKIES)
