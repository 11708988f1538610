"""Converts exceptions to `{"detail": ...}` responses. A validation error also has `fields`."""

import math
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import NotAuthenticated, ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from leaderboard.core.exceptions import PermissionDeniedError, RateLimitError, ServiceError

MISSING_TOKEN_MESSAGE = "Send an API token from your account page as `Authorization: Bearer TOKEN`."


def handle_api_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, PermissionDeniedError) and not context["request"].user.is_authenticated:
        return Response(
            {"detail": f"{error} {MISSING_TOKEN_MESSAGE}"}, 401, headers={"WWW-Authenticate": "Bearer"}
        )
    if isinstance(error, ServiceError):
        response = Response({"detail": str(error)}, error.status_code)
        if isinstance(error, RateLimitError) and error.retry_at:
            response["Retry-After"] = max(math.ceil((error.retry_at - timezone.now()).total_seconds()), 1)
        return response
    if isinstance(error, ValidationError):
        errors_by_field = error.detail if isinstance(error.detail, dict) else {"request": error.detail}
        fields = {name: _normalize_error_messages(messages) for name, messages in errors_by_field.items()}
        detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in fields.items())
        return Response({"detail": detail, "fields": fields}, 400)
    if isinstance(error, SuspiciousOperation | RecursionError):  # too many fields, or JSON nested too deeply
        error = ParseError(f"The request cannot be read: {error}")
    default_response = exception_handler(error, context)
    if default_response and isinstance(error, NotAuthenticated):
        default_response.data = {"detail": MISSING_TOKEN_MESSAGE}
    return default_response


@csrf_exempt
def handle_unknown_path(request: HttpRequest) -> HttpResponse:
    """Redirect a path without its trailing slash (HTTP 308), and return a JSON 404 for any other path."""
    if not request.path.endswith("/"):
        return HttpResponsePermanentRedirect(
            request.get_full_path(force_append_slash=True), preserve_request=True
        )
    return JsonResponse(
        {"detail": "There is no such address. The API is described at /api/docs/."}, status=404
    )


def _normalize_error_messages(detail: Any) -> list[str]:
    return [str(message) for message in detail] if isinstance(detail, list) else [str(detail)]
