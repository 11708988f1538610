"""Building blocks of the account views: access decorators, form handling and service error rendering."""

from collections.abc import Callable
from functools import partial
from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render, resolve_url
from django.views.decorators.http import require_http_methods, require_POST

from leaderboard.accounts.models import User
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.form_versions import (
    FormState,
    StaleFormError,
    merge_current_values,
    require_current_version,
)
from leaderboard.settings.environment import HOST, SITE_URL

type StateGetter = Callable[[], FormState]

require_form_methods = require_http_methods(["GET", "HEAD", "POST"])


def require_authenticated_post(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Restrict `view` to authenticated POSTs. The login redirect omits `next`, because GET would fail."""
    return login_required(require_POST(view), redirect_field_name=None)


class AuthenticatedRequest(HttpRequest):
    user: User


def get_site_url(request: HttpRequest) -> str:
    """Return the site's base URL. Without EASG_HOST it comes from `request`, as the port may be forwarded."""
    return SITE_URL if HOST else request.build_absolute_uri("/").rstrip("/")


def get_post_data(request: HttpRequest) -> dict[str, str] | None:
    """Return the form data of a POST `request`, or None for any other method."""
    return cast(dict[str, str], request.POST) if request.method == "POST" else None


class FormPage:
    """Renders a page with forms. A ServiceError becomes a form error and sets the HTTP status code."""

    def __init__(self, request: HttpRequest, page_name: str) -> None:
        self.request, self.template_name, self.status_code = request, f"accounts/{page_name}.html", 200

    def submit_form(
        self, form: forms.BaseForm, service: Callable[..., object], get_state: StateGetter | None = None
    ) -> bool:
        """If `form` is valid, call `service` with its fields as keywords, and return True on success.

        With `get_state`, `service` also gets a `precondition` that checks the form's version.
        """
        if not form.is_bound:
            return False
        try:
            if get_state:  # A stale form that is also invalid must not be rendered with the current version.
                require_current_version(self.request, get_state())
            if form.is_valid():
                _bind_version_check(self.request, service, get_state)(**form.cleaned_data)
                return True
            self.status_code = 400
        except ServiceError as error:
            form.add_error(None, str(error))
            self.status_code = error.status_code
            if isinstance(error, StaleFormError):
                merge_current_values(self.request, form)
        return False

    def render_response(self, **context: object) -> HttpResponse:
        return render(self.request, self.template_name, context, status=self.status_code)


def redirect_with_message(request: HttpRequest, message: str, target: str) -> HttpResponse:
    """Redirect to `target`, a URL or URL name, with the success `message`."""
    messages.success(request, message)
    return redirect(target)


def render_service_error(request: HttpRequest, error: ServiceError, target: str) -> HttpResponse:
    """Render `error` with its status code and a link to `target`, a URL or URL name."""
    context = {"error": error, "return_url": resolve_url(target)}
    return render(request, "accounts/service_error.html", context, status=error.status_code)


def call_service_and_redirect(
    request: HttpRequest,
    service: Callable[..., object],
    message: str,
    target: str,
    get_state: StateGetter | None = None,
) -> HttpResponse:
    """Call `service` and redirect to `target`, a URL or URL name, with `message`, or render its ServiceError.

    With `get_state`, `service` gets a `precondition` that checks the form's version.
    """
    try:
        if get_state:  # The list of changes is more specific than the service's own errors.
            require_current_version(request, get_state())
        _bind_version_check(request, service, get_state)()
    except ServiceError as error:
        return render_service_error(request, error, target)
    return redirect_with_message(request, message, target)


def _bind_version_check(
    request: HttpRequest, service: Callable[..., object], get_state: StateGetter | None
) -> Callable[..., object]:
    """Return `service` with a `precondition` that compares the version in `request` with `get_state()`."""
    if get_state is None:
        return service

    def check_version() -> None:
        cast(User, request.user).refresh_from_db()  # It was loaded before the service's lock.
        require_current_version(request, get_state())

    return partial(service, precondition=check_version)
