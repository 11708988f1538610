"""The upload page. htmx swaps only the result, the quota and the idempotency key, so inputs keep values."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from evaluation.formats import limits
from leaderboard.accounts.rate_limits import enforce_upload_rate_limit
from leaderboard.accounts.teams import get_user_team
from leaderboard.accounts.views.form_states import get_team_state
from leaderboard.boards import downloads
from leaderboard.boards.models import Board
from leaderboard.boards.selectors import get_board
from leaderboard.core.exceptions import PermissionDeniedError, ServiceError
from leaderboard.core.form_versions import require_current_version
from leaderboard.pages.data_access import get_access_denial_reason
from leaderboard.pages.forms import UploadForm
from leaderboard.pages.views.submissions import (
    compute_poll_delay_ms,
    get_initial_metadata,
    get_metadata_state,
    get_requested_submissions,
)
from leaderboard.submissions import uploads
from leaderboard.submissions.access import get_team_submissions
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.models import Submission
from leaderboard.submissions.quota import get_quota

MAX_HIDDEN_NOTICES = 3


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def upload_submission(request: HttpRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)
    if request.method != "POST":
        submission_view = next(
            iter(build_submission_views(request.user, get_requested_submissions(request, board))), None
        )
        form = UploadForm(
            initial=get_initial_metadata(submission_view)
            if submission_view and submission_view.can_manage
            else None
        )
        return _render_upload_page(
            request,
            board,
            {
                "form": form,
                "submission": submission_view,
                "form_states": {"publish": submission_view and get_metadata_state(submission_view)},
                "poll_delay_ms": compute_poll_delay_ms(submission_view),
            },
        )

    form = UploadForm(request.POST, request.FILES)
    try:
        return redirect(f"{request.path}?entry={_submit_upload_form(request, board, form).uid}")
    except ServiceError as error:
        # htmx does not swap in 4xx responses.
        status = 200 if request.headers.get("HX-Request") else error.status_code
        return _render_upload_page(request, board, {"form": form, "error": error}, status)


def _submit_upload_form(request: HttpRequest, board: Board, form: UploadForm) -> Submission:
    if not request.user.is_authenticated:
        raise PermissionDeniedError("You are signed out. Sign in, and send the file again.")
    enforce_upload_rate_limit(request)
    require_current_version(request, get_team_state(request.user))
    if not form.is_valid():
        raise ServiceError(
            " ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        )
    data = form.cleaned_data
    return uploads.create_submission(request.user, board, data["file"], data, data["idempotency_key"])


def _render_upload_page(
    request: HttpRequest, board: Board, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    team = get_user_team(request.user)
    hidden_submissions = (
        get_team_submissions(request.user).filter(board=board, withdrawn_at=None).exclude(hidden_reason="")
    )
    if shown_submission := context.get("submission"):
        hidden_submissions = hidden_submissions.exclude(uid=shown_submission.uid)
    context |= {
        "hidden_submissions": build_submission_views(request.user, hidden_submissions[:MAX_HIDDEN_NOTICES]),
        "upload_refusal": uploads.get_upload_refusal(request.user, board),
        "board": board,
        "team": team,
        "form_state": get_team_state(request.user),
        "quota": get_quota(team, board) if team else None,
        "access_denial_reason": get_access_denial_reason(request.user, board),
        "example_file": next(
            file for file in downloads.list_download_links(board) if file.name.startswith("example.")
        ),
        "max_bytes": limits.MAX_UPLOAD_BYTES,
    }
    return render(request, "pages/upload.html", context, status=status)
