"""Applies `core.form_versions` to the admin's change forms."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.db import transaction
from django.db.models import Model
from django.forms.formsets import DELETION_FIELD_NAME
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst

from leaderboard.core import form_versions
from leaderboard.core.form_versions import StaleFormError


class VersionedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rejects a change form if its object or an inline row changed after the form was rendered."""

    def get_form_state(self, request: HttpRequest, obj: Any) -> dict[str, object]:
        """Return the state of the change form of `obj`, with its inlines, for the user of `request`."""
        fields = flatten_fieldsets(self.get_fieldsets(request, obj))
        form_class = self.get_form(request, obj, change=True, fields=fields)
        state = form_versions.get_initial_state(form_class(instance=obj))
        for formset_class, inline in self.get_formsets_with_inlines(request, obj):
            formset = formset_class(instance=obj, queryset=inline.get_queryset(request))
            for form in formset.initial_forms:
                form.fields.pop(DELETION_FIELD_NAME, None)
                state |= form_versions.get_initial_state(form, _get_label_prefix(form.instance))
        return state

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: Any = None,
    ) -> HttpResponse:
        is_post, state = request.method == "POST", {}
        with transaction.atomic() if is_post else nullcontext():
            obj = self.get_object(request, unquote(object_id)) if object_id else None
            if obj and self.has_change_permission(request, obj):
                if is_post:  # The row lock makes the version check and the save atomic.
                    obj.refresh_from_db(from_queryset=self.model.objects.select_for_update(no_key=True))
                state = self.get_form_state(request, obj)
                try:
                    form_versions.require_current_version(request, state)
                except StaleFormError as error:
                    request.stale_form_error = error  # type: ignore[attr-defined]
            context = {"form_state": state, **(extra_context or {})}
            return super().changeform_view(request, object_id, form_url, context)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change, **kwargs)
        if (error := getattr(request, "stale_form_error", None)) is None:
            return form_class

        class StaleForm(form_class):
            def clean(self) -> None:
                raise forms.ValidationError(str(error))

        return StaleForm

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if not hasattr(request, "stale_form_error"):
            return super().render_change_form(request, context, *args, **kwargs)
        form_versions.merge_current_values(request, context["adminform"].form)
        row_forms = [
            form for inline in context["inline_admin_formsets"] for form in inline.formset.initial_forms
        ]
        for form in row_forms:
            form_versions.merge_current_values(request, form, _get_label_prefix(form.instance))
        # The form of a concurrently deleted row passes validation only if it is marked as deleted.
        context["deletion_field_names"] = [
            form.add_prefix(DELETION_FIELD_NAME) for form in row_forms if form.instance.pk is None
        ]
        response = super().render_change_form(request, context, *args, **kwargs)
        response.status_code = StaleFormError.status_code
        return response


def _get_label_prefix(row: Model) -> str:
    return f"{capfirst(row._meta.verbose_name)} {row.pk}: "
