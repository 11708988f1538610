"""Error pages and the middleware that renders service errors."""

from pathlib import PurePosixPath

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin

from leaderboard.accounts.licence import LicenceRequiredError
from leaderboard.core.exceptions import NotFoundError, PermissionDeniedError, ServiceError


class ServiceErrorMiddleware(MiddlewareMixin):
    """Renders a page view's ServiceError. PermissionDeniedError redirects anonymous users to login."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        match error:
            case NotFoundError():
                return handle_not_found(request)
            case PermissionDeniedError() if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            case PermissionDeniedError():
                return handle_permission_denied(request, error)
            case ServiceError():
                return render(
                    request, "pages/request_error.html", {"reason": error}, status=error.status_code
                )
        return None


class ActionUrlRedirectMiddleware(MiddlewareMixin):
    """Redirects a GET of a POST-only page route to its nearest parent page.

    After a form error the address bar shows the form's action URL, which a reload or a restored tab GETs.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405 or request.method != "GET" or request.path.startswith("/api/v1/"):
            return response
        parent_paths = (f"{parent}/" for parent in PurePosixPath(request.path_info).parents)
        return redirect(next(filter(is_valid_path, parent_paths), "/"))


def handle_permission_denied(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    spec = exception.dataset_spec if isinstance(exception, LicenceRequiredError) else None
    return render(request, "403.html", {"reason": str(exception or ""), "dataset": spec}, status=403)


def handle_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "The form was too old, or this site's cookies are blocked. Go back, reload it and send it again."
    )
    return render(request, "pages/request_error.html", {"reason": message}, status=403)


def handle_not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return render(request, "404.html", status=404)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": "The server failed. Try again in a moment."}, status=500)
    # Rendering without `request` skips the context processors, which query a database that may be down.
    return HttpResponse(render_to_string("500.html"), status=500)
