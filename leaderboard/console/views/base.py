"""Building blocks of the console's views: access, forms and paging."""

from collections.abc import Callable, Mapping
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from leaderboard.accounts.views.base import FormPage, StateGetter, get_post_data, redirect_with_message
from leaderboard.console.forms import DecisionForm
from leaderboard.core.exceptions import PermissionDeniedError
from leaderboard.core.preconditions import Precondition

ROWS_PER_PAGE = 50

type View = Callable[..., HttpResponseBase]


def restrict_to_organisers(view: View, *methods: str) -> View:
    """Return `view` for organisers and the HTTP `methods` only. No cache may store its responses."""

    def check_user(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
        if not request.user.is_staff:
            raise PermissionDeniedError("The console is for this site's organisers.")
        return view(request, **parameters)

    return never_cache(login_required(require_http_methods(methods)(check_user)))


class ConsolePage(FormPage):
    def __init__(self, request: HttpRequest, page_name: str) -> None:
        super().__init__(request, page_name)
        self.template_name = f"console/{page_name}.html"


def bind_row_lock(row: Model, service: Callable[..., object]) -> Callable[..., None]:
    """Return `service` with a `precondition` parameter, checked once `row` is locked and reloaded."""

    @transaction.atomic
    def call_service(precondition: Precondition, **values: Any) -> None:
        row.refresh_from_db(from_queryset=type(row)._default_manager.select_for_update(no_key=True))
        precondition()
        service(**values)

    return call_service


def handle_decision_form(
    page: ConsolePage,
    row: Model,
    services: Mapping[str, Callable[[str], object]],
    get_state: StateGetter,
    *,
    success_url: str = "",
    **context: object,
) -> HttpResponse:
    """Render `page`, or call the service that the pressed button names with the reason, locking `row`."""
    form = DecisionForm(get_post_data(page.request), decisions=services)
    service = bind_row_lock(row, lambda decision, reason: services[decision](reason))
    if page.submit_form(form, service, get_state):
        return redirect_with_message(page.request, "Saved.", success_url or page.request.path)
    return page.render_response(form=form, form_state=get_state(), **context)


def get_page(request: HttpRequest, rows: Any) -> Page[Any]:
    """Return the page of `rows` that the query string of `request` names."""
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
