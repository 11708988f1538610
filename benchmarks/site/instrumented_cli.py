"""`easg` with a trivial view, SQL query counts and a higher upload rate limit."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse

from easg.cli import main
from leaderboard.__main__ import load_site_settings


def count_queries(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Middleware that returns the SQL query count in `X-Queries` if the request has that header."""

    def add_query_count_header(request: HttpRequest) -> HttpResponse:
        if "HTTP_X_QUERIES" not in request.META:
            return get_response(request)
        queries = []

        def record_query(execute: Callable[..., Any], *query: Any) -> Any:
            queries.append(query)
            return execute(*query)

        with connection.execute_wrapper(record_query):
            response = get_response(request)
        response["X-Queries"] = len(queries)
        return response

    return add_query_count_header


if __name__ == "__main__":
    load_site_settings()
    settings.ROOT_URLCONF = "benchmarks.site.urls"
    settings.MIDDLEWARE = ["benchmarks.site.instrumented_cli.count_queries", *settings.MIDDLEWARE]
    settings.MAX_UPLOADS_PER_MINUTE = 10_000
    main()
