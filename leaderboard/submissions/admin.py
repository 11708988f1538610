from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from leaderboard.audit.admin import AuditedAdmin, get_actor
from leaderboard.boards.admin import BoardRulesAdmin
from leaderboard.boards.models import Board
from leaderboard.core.download_responses import CSV_CONTENT_TYPE, build_download_response
from leaderboard.submissions import moderation, rescoring, review
from leaderboard.submissions.admin_export import export_submissions_csv
from leaderboard.submissions.models import METADATA_FIELDS, Submission

SubmissionQuerySet = QuerySet[Submission]


class AwaitingReviewFilter(admin.SimpleListFilter):
    title = "review"
    parameter_name = "review"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("awaiting", "Awaiting review")]

    def queryset(self, request: HttpRequest, queryset: SubmissionQuerySet) -> SubmissionQuerySet:
        return review.filter_awaiting_review(queryset) if self.value() == "awaiting" else queryset


@admin.register(Submission)
class SubmissionAdmin(AuditedAdmin):
    """Read-only except for its actions. It omits scores, so that unrevealed final scores cannot leak."""

    list_display = ["method", "team", "board", "status", "public", "verified", "hidden_reason", "created_at"]
    list_filter = [AwaitingReviewFilter, "status", "board", "public", "verified", "reference"]
    list_select_related = ["team", "board"]
    search_fields = ["method", "team__name", "uid"]
    fields = [
        *("uid", "board", "team", "submitted_by", "created_at", *METADATA_FIELDS),
        *("reference", "provenance", "verified", "hidden_reason", "withdrawn_at", "is_final_selection"),
        *("status", "attempts", "finished_at", "errors", "file_name", "file_size", "file_sha256"),
    ]
    actions = [
        "hide_submissions",
        "unhide_submissions",
        "verify_submissions",
        "unverify_submissions",
        "rescore_submissions",
        "export_submissions",
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Submission | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Submission | None = None) -> bool:
        return False

    @admin.action(description="Hide, with a reason")
    def hide_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> HttpResponse | None:
        return self.apply_service_with_reason(
            request, submissions, moderation.hide_submission, "Hide these entries"
        )

    @admin.action(description="Show again")
    def unhide_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> None:
        self.apply_service(request, submissions, moderation.unhide_submission)

    @admin.action(description="Mark as verified")
    def verify_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> None:
        self.apply_service(request, submissions, moderation.set_submission_verified)

    @admin.action(description="Remove the verified mark")
    def unverify_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> None:
        self.apply_service(
            request,
            submissions,
            lambda user, submission: moderation.set_submission_verified(user, submission, verified=False),
        )

    @admin.action(description="Rescore")
    def rescore_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> None:
        self.apply_service(request, submissions, rescoring.rescore_submission)

    @admin.action(description="Export as CSV")
    def export_submissions(self, request: HttpRequest, submissions: SubmissionQuerySet) -> HttpResponse:
        content = export_submissions_csv(get_actor(request), submissions)
        return build_download_response(content, CSV_CONTENT_TYPE, "entries.csv")


@admin.register(Board)
class BoardAdmin(BoardRulesAdmin):
    actions = ["rescore_submissions", "reveal_final_scores"]

    @admin.action(description="Rescore every entry")
    def rescore_submissions(self, request: HttpRequest, boards: QuerySet[Board]) -> None:
        self.apply_service(request, boards, rescoring.rescore_board)

    @admin.action(description="Reveal the final scores")
    def reveal_final_scores(self, request: HttpRequest, boards: QuerySet[Board]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.render_confirmation(
                request, boards, "Reveal the final scores, which cannot be undone"
            )
        self.apply_service(request, boards, moderation.reveal_final_scores)
        return None
