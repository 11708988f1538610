"""The licence filter, inline and actions of the user admin."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts import licence
from leaderboard.accounts.models import LicenceConfirmation, User
from leaderboard.accounts.views.base import get_site_url
from leaderboard.audit.admin import AuditedAdmin

UserAction = Callable[[AuditedAdmin, HttpRequest, QuerySet[User]], None]


class LicenceConfirmationInline(admin.TabularInline):  # type: ignore[type-arg]
    model = LicenceConfirmation
    fields = readonly_fields = ("dataset_name", "holder", "confirmed_at", "approved_at")
    max_num = 0
    can_delete = False


class LicenceFilter(admin.SimpleListFilter):
    title = parameter_name = "licence"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("unconfirmed", "Not confirmed"),
            ("unapproved", "Confirmed, not approved"),
            ("approved", "Approved"),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        confirmations = LicenceConfirmation.objects.filter(user=OuterRef("pk"))
        conditions_by_state = {
            "unconfirmed": ~Exists(confirmations),
            "unapproved": Exists(confirmations.filter(approved_at=None)),
            "approved": Exists(confirmations.exclude(approved_at=None)),
        }
        condition = conditions_by_state.get(self.value() or "")
        return queryset if condition is None else queryset.filter(condition)


def build_licence_actions(spec: AnyDatasetSpec) -> list[UserAction]:
    """Return the admin actions that approve and revoke the licence of the dataset `spec`."""

    @admin.action(description=f"Approve the {spec.licence.name} licence")
    def approve_licence(model_admin: AuditedAdmin, request: HttpRequest, users: QuerySet[User]) -> None:
        site_url = get_site_url(request)
        model_admin.apply_service(
            request, users, lambda actor, user: licence.approve_licence(actor, user, spec, site_url)
        )

    @admin.action(description=f"Revoke the {spec.licence.name} licence's approval")
    def revoke_approval(model_admin: AuditedAdmin, request: HttpRequest, users: QuerySet[User]) -> None:
        model_admin.apply_service(
            request, users, lambda actor, user: licence.revoke_approval(actor, user, spec)
        )

    actions: list[UserAction] = [approve_licence, revoke_approval]
    for action in actions:
        action.__name__ += f":{spec.name}"  # The admin identifies an action by its name.
    return actions
