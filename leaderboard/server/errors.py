"""Error responses that need neither the database nor the storage."""

import errno
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.template.loader import render_to_string

from leaderboard.core.outages import OUTAGE_ERRORS, StorageError
from leaderboard.pages.views import errors

RETRY_AFTER_SECONDS = 10


def build_error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Return `message` with the HTTP `status`: JSON for an API request, and HTML otherwise."""
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": message}, status=status)
    title = "The site is unavailable for now" if status == 503 else "The request was not accepted"
    page = render_to_string("pages/static_error.html", {"title": title, "message": message})
    return HttpResponse(page, status=status)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it."""
    error = sys.exception()
    if isinstance(error, UnreadablePostError):
        return build_error_response(
            request, 408, "The upload stopped before its end, so nothing was kept. Send it again."
        )
    if not isinstance(error, OUTAGE_ERRORS) or isinstance(error, FileNotFoundError):
        return errors.handle_server_error(request)
    response = build_error_response(
        request, 503, f"{_describe_outage(error)} Try again in a moment. Accepted uploads are safe."
    )
    response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def _describe_outage(error: Exception) -> str:
    is_disk_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    # SQLite's message, then PostgreSQL's.
    if is_disk_full or "disk is full" in str(error) or "No space left" in str(error):
        return "The server's disk is full."
    if isinstance(error, OperationalError | InterfaceError):
        return "The database is not answering."
    if isinstance(error, StorageError):
        return "The file storage is not answering."
    return "The server cannot reach its files or its mail server."
