"""The outermost middleware: probes, request logging, the body size limit and the request time."""

import logging
import time
from collections.abc import Callable
from tempfile import SpooledTemporaryFile

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from evaluation.formats import limits
from leaderboard.core.exceptions import PayloadTooLargeError
from leaderboard.core.logs import get_route_pattern
from leaderboard.core.request_time import set_request_time
from leaderboard.operations import probes
from leaderboard.server.database_wait import is_probe_request
from leaderboard.server.errors import build_error_response
from leaderboard.server.request_body import buffer_request_body, get_arrival_time
from leaderboard.server.upload_handler import release_connection
from leaderboard.submissions.uploads import validate_upload_size

MAX_FORM_OVERHEAD_BYTES = 1 << 20
"""The allowance for a form's other fields, in addition to the largest file."""

logger = logging.getLogger("leaderboard.requests")

RequestHandler = Callable[[HttpRequest], HttpResponse]


def probe_middleware(get_response: RequestHandler) -> RequestHandler:
    """Serves the probes before the host and HTTPS checks, because a prober knows only an IP address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (view := probes.PROBE_VIEWS_BY_PATH.get(request.path_info)) is None:
            return get_response(request)
        with is_probe_request.set(True):
            return view(request)

    return middleware


def request_log_middleware(get_response: RequestHandler) -> RequestHandler:
    """Logs each request's method, route, status and duration."""

    def middleware(request: HttpRequest) -> HttpResponse:
        start_time = time.monotonic()
        response = get_response(request)
        release_connection()
        if logger.isEnabledFor(logging.INFO):
            log_fields = {
                "method": request.method,
                "route": get_route_pattern(request),
                "status": response.status_code,
            }
            logger.info("request", extra=log_fields | {"seconds": round(time.monotonic() - start_time, 4)})
        return response

    return middleware


def body_limit_middleware(get_response: RequestHandler) -> RequestHandler:
    """Rejects a request from its headers, before reading the body."""

    def middleware(request: HttpRequest) -> HttpResponse:
        content_length = request.META.get("CONTENT_LENGTH", "")
        if not content_length and "HTTP_TRANSFER_ENCODING" in request.META:  # Django would read it as empty
            return build_error_response(
                request, 411, "Send the request with a Content-Length header, not in chunks."
            )
        if content_length and int(content_length) > limits.MAX_UPLOAD_BYTES + MAX_FORM_OVERHEAD_BYTES:
            if request.path.startswith("/console/annotation/"):
                message = (
                    f"The files have {int(content_length) / 2**20:,.1f} MB and the limit is "
                    f"{limits.MAX_UPLOAD_BYTES / 2**20:,.0f} MB. Upload fewer at a time, "
                    "or give their path on the server."
                )
                return build_error_response(request, PayloadTooLargeError.status_code, message)
            try:
                validate_upload_size(int(content_length))
            except PayloadTooLargeError as error:
                return build_error_response(request, error.status_code, str(error))
        return get_response(request)

    return middleware


def request_time_middleware(get_response: RequestHandler) -> RequestHandler:
    """Receives the whole body and sets the request time. It must precede all database access."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE) as buffer:
            if content_length := int(request.META.get("CONTENT_LENGTH") or 0):
                buffer_request_body(request, buffer, content_length)
            with set_request_time(get_arrival_time(request)):
                return get_response(request)

    return middleware
