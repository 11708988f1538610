"""How long a web request waits for the database.

A write can have a deadline that its retry would miss, so it waits up to DATABASE_WAIT_SECONDS. During an
outage only MAX_OUTAGE_WRITE_COUNT writes wait, which leaves threads for the probes.
"""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponse

SHORT_WAIT_SECONDS = 5.0
"""The timeout of one request to the pool, and of a probe's wait for a lock."""
MAX_OUTAGE_WRITE_COUNT = 32
DATABASE_POOL_OPTIONS = {"min_size": 1, "max_size": 8, "timeout": SHORT_WAIT_SECONDS, "reconnect_timeout": 3}

is_probe_request: ContextVar[bool] = ContextVar("is_probe_request", default=False)


def enable_connection_pool() -> None:
    """Make the threads of this process share a pool of PostgreSQL connections."""
    connection.settings_dict["OPTIONS"]["pool"] = DATABASE_POOL_OPTIONS | {"check": _prepare_connection}
    connection.settings_dict["CONN_MAX_AGE"] = 0


def _prepare_connection(pooled_connection: Any) -> None:
    """Set the `lock_timeout` of `pooled_connection`. If it is broken, replace every connection of the pool.

    After a server restart, the pool alone discards one at a time, with a backoff that exceeds its timeout.
    """
    timeout_seconds = SHORT_WAIT_SECONDS if is_probe_request.get() else settings.DATABASE_WAIT_SECONDS
    try:
        pooled_connection.autocommit = True
        pooled_connection.execute(f"SET lock_timeout = {round(timeout_seconds * 1000)}")
    except Exception:
        connection.pool.drain()  # type: ignore[attr-defined]
        raise


class DatabaseWaitMiddleware:
    """A circuit breaker for writes. Must follow `request_time_middleware` and precede all database access.

    It opens when PostgreSQL is unreachable or a write times out, and closes when a write succeeds.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self._outage_permits = threading.BoundedSemaphore(MAX_OUTAGE_WRITE_COUNT)
        self._outage_expires_at = 0.0

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return self.get_response(request)
        deadline = time.monotonic() + settings.DATABASE_WAIT_SECONDS
        has_permit = self._outage_permits.acquire(blocking=False)
        try:
            self._wait_for_connection(deadline, has_permit)
            response = self.get_response(request)
        finally:
            if has_permit:
                self._outage_permits.release()
        if response.status_code < 400:
            self._outage_expires_at = 0.0
        elif response.status_code == 503 and time.monotonic() >= deadline:
            self._record_outage()
        return response

    def _wait_for_connection(self, deadline: float, has_permit: bool) -> None:
        """Acquire a pooled connection, if there is a pool. Raises OperationalError after `deadline`.

        Without `has_permit`, it raises as soon as an outage is known.
        """
        while has_permit or time.monotonic() >= self._outage_expires_at:
            if "pool" not in connection.settings_dict["OPTIONS"]:
                return
            initial_error_count = _get_connection_error_count()
            try:
                # A pool that stopped reconnecting resumes only on a new request, so one long wait would fail.
                connection.ensure_connection()
                return
            except OperationalError:
                is_expired = time.monotonic() >= deadline
                if is_expired or _get_connection_error_count() > initial_error_count:
                    self._record_outage()
                if is_expired:
                    raise
        raise OperationalError(f"{MAX_OUTAGE_WRITE_COUNT} writes already wait for the unavailable database.")

    def _record_outage(self) -> None:
        # Longer than one wait, so that the writes that time out next renew it before it expires.
        self._outage_expires_at = time.monotonic() + 2 * settings.DATABASE_WAIT_SECONDS


def _get_connection_error_count() -> int:
    return int(connection.pool.get_stats().get("connections_errors", 0))  # type: ignore[attr-defined]
