"""The exceptions of the command and the Python API, and their exit codes."""

from enum import IntEnum


class ExitCode(IntEnum):
    INVALID_FILE = 1
    USAGE_ERROR = 2
    MISSING_DATA = 3
    REFUSED = 4
    LIMIT_REACHED = 5
    UNAVAILABLE = 6
    UNFINISHED = 7
    MISSING_EXTRA = 8
    INTERNAL_ERROR = 70
    INTERRUPTED = 130


class EasgError(Exception):
    """The base class, and a usage error if raised directly. The message states the cause and the fix."""

    exit_code = ExitCode.USAGE_ERROR
    retry_after_seconds = 0
    """The Retry-After header of the HTTP response that caused the error, or 0."""


class InvalidFile(EasgError):
    """The predictions failed validation. An invalid submission does not count toward the quota."""

    exit_code = ExitCode.INVALID_FILE


class MissingData(EasgError):
    """A board's data is not on this machine, or cannot be read."""

    exit_code = ExitCode.MISSING_DATA


class MissingExtra(EasgError):
    """An optional dependency is not installed. The message contains the install command."""

    exit_code = ExitCode.MISSING_EXTRA


class Refused(EasgError):
    """The server rejected the request, as for an invalid token, a closed board or an unknown id."""

    exit_code = ExitCode.REFUSED


class LimitReached(Refused):
    """The team's submission quota or a request rate limit is exceeded."""

    exit_code = ExitCode.LIMIT_REACHED


class Unavailable(EasgError):
    """A network error or a server error occurred. A later retry may succeed."""

    exit_code = ExitCode.UNAVAILABLE


class Unfinished(EasgError):
    """The submission has no score: it was cancelled, or the timeout expired."""

    exit_code = ExitCode.UNFINISHED
