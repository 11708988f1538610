from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from leaderboard.audit import log
from leaderboard.audit.models import Event
from leaderboard.audit.versioned_admin import VersionedAdmin
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.form_fields import MultilineCharField


def get_actor(request: HttpRequest) -> Any:
    """Return the organiser who sent the admin `request`. The user model is defined in a higher layer."""
    return request.user


class ReasonForm(forms.Form):
    reason = MultilineCharField(
        max_length=1000,
        help_text="A team reads why it was banned or its entry hidden. "
        "If a challenge's final result changes, the reason is public.",
    )


def _record_form(actor: Any, form: Any, *, is_new: bool) -> None:
    """Record the model fields that the saved `form` changed, if any."""
    options = form.instance._meta
    names = [field.name for field in options.get_fields() if field.name in form.changed_data]
    old_values = {} if is_new else {name: form[name].initial for name in names}
    if detail := log.format_changes(old_values, {name: form.cleaned_data[name] for name in names}):
        action = f"{'added' if is_new else 'edited'} {options.verbose_name}"
        log.record_event(actor, action, form.instance, detail)


class AuditedAdmin(VersionedAdmin):
    """Writes every edit to the audit log, and runs services as admin actions."""

    is_audited_by_service = False
    """Whether `save_model` and `delete_model` call services that record their own events."""

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Record the saved `form` and `formsets`. No later hook of the admin has their old values."""
        actor = get_actor(request)
        if not self.is_audited_by_service:
            _record_form(actor, form, is_new=add)
        for formset in formsets or ():
            deleted_forms = formset.deleted_forms
            for row_form in formset.forms:
                if row_form not in deleted_forms:
                    _record_form(actor, row_form, is_new=row_form in formset.extra_forms)
            for row in formset.deleted_objects:
                log.record_event(actor, f"deleted {row._meta.verbose_name}", row)
        return super().construct_change_message(request, form, formsets, add)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        if not self.is_audited_by_service:
            for obj in queryset:
                log.record_event(get_actor(request), f"deleted {obj._meta.verbose_name}", obj)
        return super().log_deletions(request, queryset)

    def apply_service[ModelT: Model](
        self, request: HttpRequest, objects: Iterable[ModelT], service: Callable[[Any, ModelT], object]
    ) -> None:
        """Call `service(actor, obj)` for each of `objects`, and report errors and the success count."""
        success_count = 0
        for obj in objects:
            try:
                service(get_actor(request), obj)
                success_count += 1
            except ServiceError as error:
                self.message_user(request, f"{obj}: {error}", messages.ERROR)
        if success_count:
            self.message_user(request, f"Done for {success_count}.", messages.SUCCESS)

    def apply_service_with_reason[ModelT: Model](
        self,
        request: HttpRequest,
        objects: QuerySet[ModelT],
        service: Callable[[Any, ModelT, str], object],
        title: str,
    ) -> HttpResponse | None:
        """Call `service(actor, obj, reason)` for each of `objects` if `request` has a valid reason.

        Otherwise return the confirmation page, headed `title`, that asks for the reason.
        """
        form = ReasonForm(request.POST if "reason" in request.POST else None)
        if form.is_valid():
            self.apply_service(
                request, objects, lambda user, obj: service(user, obj, form.cleaned_data["reason"])
            )
            return None
        return self.render_confirmation(request, objects, title, form)

    def render_confirmation(
        self, request: HttpRequest, objects: QuerySet[Any], title: str, form: ReasonForm | None = None
    ) -> HttpResponse:
        """Return a page that posts the same action for `objects` again, with `confirmed` and `form`."""
        context = {"title": title, "form": form, "objects": objects, "checkbox_name": ACTION_CHECKBOX_NAME}
        return TemplateResponse(request, "audit/reason.html", self.admin_site.each_context(request) | context)


@admin.register(Event)
class EventAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["created_at", "actor", "action", "target", "detail"]
    list_filter = ["action"]
    search_fields = ["actor", "action", "target", "detail"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Event | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Event | None = None) -> bool:
        return False
