from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from leaderboard.audit.admin import AuditedAdmin, get_actor
from leaderboard.boards.date_fields import TimeZoneModelForm
from leaderboard.challenges import editing
from leaderboard.challenges.forms import ChallengeForm
from leaderboard.challenges.models import Announcement, Challenge
from leaderboard.core.exceptions import ServiceError


class AnnouncementInline(admin.StackedInline):  # type: ignore[type-arg]
    model = Announcement
    form = TimeZoneModelForm
    extra = 0


class ChallengeAdminForm(ChallengeForm):
    def _post_clean(self) -> None:
        """Report the service's errors on the form, because the admin cannot show one from `save_model`."""
        super()._post_clean()  # type: ignore[misc]
        if self.errors:
            return
        try:
            with transaction.atomic():
                editing.save_challenge(None, self.instance, self.cleaned_data)
                transaction.set_rollback(True)
        except ServiceError as error:
            self.add_error(None, forms.ValidationError(str(error)))


@admin.register(Challenge)
class ChallengeAdmin(AuditedAdmin):
    form = ChallengeAdminForm
    is_audited_by_service = True
    list_display = ["name", "state", "opens_at", "closes_at"]
    prepopulated_fields = {"slug": ["name"]}
    filter_horizontal = ["boards"]
    inlines = [AnnouncementInline]

    def has_delete_permission(self, request: HttpRequest, obj: Challenge | None = None) -> bool:
        return not (obj and obj.is_revealed) and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Challenge, form: Any, change: bool) -> None:
        obj.pk = editing.save_challenge(get_actor(request), obj, form.cleaned_data).pk
        obj.refresh_from_db()
        obj._state.adding = False

    def delete_model(self, request: HttpRequest, obj: Challenge) -> None:
        editing.delete_challenge(get_actor(request), obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Challenge]) -> None:
        for challenge in queryset:
            self.delete_model(request, challenge)
