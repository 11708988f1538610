"""Errors that services raise. The API, pages, admin and commands display their messages verbatim."""

from datetime import datetime


class ServiceError(Exception):
    status_code = 400


class PermissionDeniedError(ServiceError):
    status_code = 403


class NotFoundError(ServiceError):
    status_code = 404


class ConflictError(ServiceError):
    """The request is valid but conflicts with the resource's current state."""

    status_code = 409


class PayloadTooLargeError(ServiceError):
    status_code = 413


class RateLimitError(ServiceError):
    status_code = 429

    def __init__(self, message: str, retry_at: datetime | None = None) -> None:
        super().__init__(message)
        self.retry_at = retry_at


class StartupError(ServiceError):
    """The site's port or home directory is unavailable."""
