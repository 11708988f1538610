"""The time that is compared with deadlines: when the current request's body was complete."""

from contextvars import ContextVar, Token
from datetime import datetime

from django.utils import timezone

_request_time: ContextVar[datetime | None] = ContextVar("request_time", default=None)


def get_request_time() -> datetime:
    """Return when the current request's last byte arrived, or the current time outside a request."""
    return _request_time.get() or timezone.now()


def set_request_time(timestamp: datetime) -> Token[datetime | None]:
    """Make `get_request_time` return `timestamp`. Returns a context manager that resets it on exit."""
    return _request_time.set(timestamp)
