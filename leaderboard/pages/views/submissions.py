"""A submission's page, and the views that edit it or change its state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from evaluation.error_analysis import format_clip_label
from leaderboard.accounts.models import User
from leaderboard.accounts.teams import lock_team
from leaderboard.accounts.views.base import get_post_data, require_authenticated_post
from leaderboard.boards.models import Board
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError, ServiceError
from leaderboard.core.form_versions import (
    FormState,
    StaleFormError,
    get_initial_state,
    merge_current_values,
    require_current_version,
)
from leaderboard.pages import error_analysis
from leaderboard.pages.data_access import get_access_denial_reason
from leaderboard.pages.forms import PublishForm, SubmissionMetadataForm
from leaderboard.submissions import actions, analysis
from leaderboard.submissions.access import get_submission, is_submission_owner
from leaderboard.submissions.entries import SubmissionView, build_submission_views
from leaderboard.submissions.models import METADATA_FIELDS, Submission
from leaderboard.submissions.publication import is_published

SUBMISSION_ACTIONS: dict[str, tuple[Callable[[User, Submission], None], str]] = {
    "unpublish": (partial(actions.edit_submission, changes={"public": False}), "The entry is private."),
    "cancel": (actions.cancel_submission, "The entry is cancelled. It does not count against your limit."),
    "withdraw": (actions.withdraw_submission, "The entry is withdrawn."),
    "pick": (actions.select_final_submission, "This is now your team's final entry."),
}
VERSIONED_ACTIONS = ("pick", "withdraw")
"""The actions that can replace a newer final selection. Unpublishing is never refused as stale."""


@require_safe
@never_cache
def show_submission(request: HttpRequest, uid: UUID) -> HttpResponse:
    submission = get_submission(request.user, uid)
    [submission_view] = build_submission_views(request.user, [submission])
    board = submission_view.board
    context = {
        "board": board,
        "submission": submission_view,
        "allowed_actions": actions.get_allowed_actions(request.user, submission),
        "poll_delay_ms": compute_poll_delay_ms(submission_view),
        "is_published": is_published(submission),
        "is_publishable": submission.counts_toward_quota or submission.is_pending,
        "form_states": {
            "publish": submission_view.can_manage and get_metadata_state(submission_view),
            **dict.fromkeys(VERSIONED_ACTIONS, _get_selection_state(request, submission)),
        },
        "has_file": bool(submission.file),
        "provenance": list(submission_view.provenance.items()),
    }
    if submission_view.metrics and not board.hidden:
        details = analysis.get_visible_details(request.user, submission)
        context |= {
            "details": details,
            "breakdown_tables": error_analysis.build_breakdown_tables(details),
            "worst_samples": error_analysis.build_worst_sample_panels(details),
        }
        if board.has_explorer:
            # Reversing each clip's URL would take a quarter of the page's time.
            clips_url = reverse("clips", kwargs={"dataset_name": board.dataset_spec.name})
            context["clip_urls_by_label"] = {
                format_clip_label(index): f"{clips_url}{uid}/" for index, uid in enumerate(details.clips)
            }
        context["access_denial_reason"] = submission_view.can_manage and get_access_denial_reason(
            request.user, board
        )
        if gain := analysis.compare_with_prior(submission):
            context |= {
                "gain": gain.difference,
                "prior_submission": build_submission_views(request.user, [gain.prior_submission])[0],
            }
    return render(request, "pages/submission.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def edit_submission(request: HttpRequest, uid: UUID) -> HttpResponse:
    submission = get_submission(request.user, uid)
    if "edit" not in actions.get_allowed_actions(request.user, submission):
        raise PermissionDeniedError("Only its own team can edit an entry, and only until it is withdrawn.")
    status_code = 200
    with _lock_submission(submission) if request.method == "POST" else nullcontext():
        [submission_view] = build_submission_views(request.user, [submission])
        state = get_metadata_state(submission_view)
        form = SubmissionMetadataForm(get_post_data(request), initial=get_initial_metadata(submission_view))
        try:
            require_current_version(request, state)
            if form.is_valid():
                actions.edit_submission(cast(User, request.user), submission, form.cleaned_data)
                messages.success(request, "Your changes are saved.")
                return redirect(submission)
        except ServiceError as error:
            form.add_error(None, str(error))
            if isinstance(error, StaleFormError):
                merge_current_values(request, form)
                status_code = error.status_code
    context = {
        "board": submission_view.board,
        "submission": submission_view,
        "form": form,
        "form_state": state,
    }
    return render(request, "pages/edit_submission.html", context, status=status_code)


@require_authenticated_post
def publish_submission(request: HttpRequest, uid: UUID) -> HttpResponse:
    submission, form = get_submission(request.user, uid), PublishForm(request.POST)
    form.full_clean()
    changes = {name: value for name, value in form.cleaned_data.items() if value is not None}
    with _report_conflict(request), _lock_submission(submission):
        [submission_view] = build_submission_views(request.user, [submission])
        require_current_version(request, get_metadata_state(submission_view))
        actions.edit_submission(cast(User, request.user), submission, changes | {"public": True})
        attribution = "without your team's name" if submission.anonymous else f"as {submission.team}"
        messages.success(request, f"The entry is public, {attribution}.")
    return redirect(submission)


@require_authenticated_post
def apply_submission_action(request: HttpRequest, uid: UUID, action: str) -> HttpResponse:
    submission = get_submission(request.user, uid)
    service, success_message = SUBMISSION_ACTIONS[action]
    with _report_conflict(request), _lock_submission(submission):
        if action in VERSIONED_ACTIONS:
            require_current_version(request, _get_selection_state(request, submission))
        service(cast(User, request.user), submission)
        messages.success(request, success_message)
    return redirect(submission)


@contextmanager
def _lock_submission(submission: Submission) -> Iterator[None]:
    """Reload `submission` under its team's row lock, so that a version check and its action are atomic."""
    with transaction.atomic():
        lock_team(submission.team_id)
        submission.refresh_from_db()
        yield


@contextmanager
def _report_conflict(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except ConflictError as error:
        messages.error(request, str(error))


def _get_selection_state(request: HttpRequest, submission: Submission) -> FormState:
    # A team's final selection is private, so it must not reach another user's conflict message.
    if not submission.board.hidden or not is_submission_owner(request.user, submission):
        return {}
    selections = Submission.objects.filter(
        team=submission.team_id, board=submission.board, is_final_selection=True
    )
    return {"Your team's final entry": selections.first()}


def get_metadata_state(submission_view: SubmissionView) -> FormState:
    """Return the state of the forms that edit or publish `submission_view`."""
    return get_initial_state(SubmissionMetadataForm(initial=get_initial_metadata(submission_view)))


def get_requested_submissions(request: HttpRequest, board: Board) -> list[Submission]:
    """Return up to two submissions from `?entry=` of `request`. Raise Http404 if one is not on `board`."""
    try:
        uids = [UUID(uid) for uid in request.GET.getlist("entry") if uid][:2]
    except ValueError as error:
        raise Http404 from error
    submissions = [get_submission(request.user, uid) for uid in uids]
    if any(submission.board != board for submission in submissions):
        raise Http404
    return submissions


def get_initial_metadata(submission_view: SubmissionView) -> dict[str, Any]:
    """Return the metadata of `submission_view` as initial form data."""
    return {name: getattr(submission_view, name) for name in METADATA_FIELDS}


def compute_poll_delay_ms(submission_view: SubmissionView | None) -> int | None:
    """Return the polling interval for `submission_view`, which grows with its age, or None if not pending."""
    if (
        submission_view is None
        or not submission_view.is_pending
        or submission_view.metrics
        or submission_view.created_at is None
    ):
        return None
    return min(300 + round(100 * (timezone.now() - submission_view.created_at).total_seconds()), 5000)
