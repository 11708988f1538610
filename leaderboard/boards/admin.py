from typing import Any

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from leaderboard.audit import log
from leaderboard.audit.admin import AuditedAdmin, get_actor
from leaderboard.boards.date_fields import TimeZoneModelForm
from leaderboard.boards.downloads import attach_file, validate_attachment_name
from leaderboard.boards.models import Attachment, Board
from leaderboard.boards.rules import RULE_FIELDS, configure_board, validate_rule_changes
from leaderboard.core.exceptions import ServiceError
from leaderboard.settings.environment import CLI_COMMAND


class BoardRulesForm(TimeZoneModelForm):
    @property
    def changed_values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in self.changed_data}

    def clean(self) -> None:
        super().clean()
        try:
            validate_rule_changes(self.instance, self.changed_values)
        except ServiceError as error:
            raise forms.ValidationError(str(error)) from error


class BoardRulesAdmin(AuditedAdmin):
    """Edits a board's rules. The submissions app adds its actions and registers it."""

    form = BoardRulesForm
    is_audited_by_service = True
    list_display = [
        "__str__",
        "kind",
        "get_state",
        "opens_at",
        "closes_at",
        "daily_limit",
        "total_limit",
        "revealed_at",
    ]
    list_filter = ["kind", "archived", "track"]
    readonly_fields = ["track", "split", "kind", "format_edition", "revealed_at"]
    fields = [*readonly_fields, *RULE_FIELDS]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Board | None = None) -> bool:
        return False

    @admin.display(description="state")
    def get_state(self, board: Board) -> str:
        return board.get_state()

    @admin.display(description="version")
    def format_edition(self, board: Board) -> str:
        return str(board.edition)

    def save_model(self, request: HttpRequest, obj: Board, form: Any, change: bool) -> None:
        configure_board(get_actor(request), obj, form.changed_values)


class AttachmentForm(forms.ModelForm):  # type: ignore[type-arg]
    upload = forms.FileField(
        help_text=f"For a file past the upload limit, use `{CLI_COMMAND} manage attach`."
    )

    class Meta:
        model = Attachment
        fields = ["board"]

    def clean_upload(self) -> UploadedFile[bytes]:
        uploaded_file: UploadedFile[bytes] = self.cleaned_data["upload"]
        validate_attachment_name(uploaded_file.name or "")
        return uploaded_file


@admin.register(Attachment)
class AttachmentAdmin(AuditedAdmin):
    form = AttachmentForm
    is_audited_by_service = True
    list_display = ["name", "board", "size", "sha256"]
    list_display_links = None

    def has_change_permission(self, request: HttpRequest, obj: Attachment | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Attachment, form: Any, change: bool) -> None:
        uploaded_file = form.cleaned_data["upload"]
        obj.pk, obj.name = (
            attach_file(get_actor(request), obj.board, uploaded_file.name, uploaded_file).pk,
            uploaded_file.name,
        )

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for attachment in queryset:
            log.record_event(get_actor(request), "deleted attachment", attachment)
        return super().log_deletions(request, queryset)
