"""Creates, edits, previews and deletes a challenge, and shows it while it runs."""

from functools import partial
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from leaderboard.accounts.models import Team
from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    get_post_data,
    redirect_with_message,
)
from leaderboard.challenges import announcements, editing
from leaderboard.challenges.models import Announcement, Challenge, Registration
from leaderboard.console.forms import (
    AnnouncementForm,
    ConsoleChallengeForm,
    EntryFilterForm,
    get_changed_values,
)
from leaderboard.console.views.base import ConsolePage, bind_row_lock
from leaderboard.console.views.entries import count_entries_by_state, filter_by_challenge, filter_by_state
from leaderboard.core.form_versions import FormState, encode_version, get_initial_state
from leaderboard.core.preconditions import Precondition, require_nothing
from leaderboard.operations.system_status import get_system_status
from leaderboard.pages.views.challenges import build_challenge_context
from leaderboard.submissions.models import SCORED_OR_PENDING_FILTER, Submission

MAX_LISTED_ENTRIES = 10


def show_challenge(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    submissions = filter_by_challenge(Submission.objects.select_related("team", "board"), challenge)
    uploads = submissions.filter(SCORED_OR_PENDING_FILTER, reference=False).order_by()
    counts_by_board = {
        row["board"]: row
        for row in uploads.values("board").annotate(
            upload_count=Count("pk"), team_count=Count("team", distinct=True)
        )
    }
    context = {
        "challenge": challenge,
        "boards": [(board, counts_by_board.get(board.pk)) for board in challenge.boards.all()],
        "pending_count": challenge.registrations.filter(status=Registration.Status.PENDING).count(),
        "entry_counts": count_entries_by_state(submissions),
        "failed_submissions": filter_by_state(submissions, "failed")[:MAX_LISTED_ENTRIES],
        "review_submissions": filter_by_state(submissions, "review")[:MAX_LISTED_ENTRIES],
        "system_status": get_system_status(),
    }
    return render(request, "console/running.html", context)


def edit_challenge(request: AuthenticatedRequest, slug: str | None = None) -> HttpResponse:
    """Show the effects of the form's values. Save them if the pressed button names exactly those values."""
    challenge = get_object_or_404(Challenge, slug=slug) if slug else None
    # Validation modifies the form's instance, so it gets its own.
    instance = Challenge.objects.get(pk=challenge.pk) if challenge else None
    form = ConsoleChallengeForm(get_post_data(request), instance=instance)
    page, outcome = ConsolePage(request, "edit_challenge"), dict[str, Any]()

    def preview_or_save(precondition: Precondition = require_nothing, **values: Any) -> None:
        outcome["confirmation"] = encode_version(values)
        changes = get_changed_values(form) if challenge else values
        if request.POST.get("confirmation") == outcome["confirmation"]:
            outcome["saved"] = editing.save_challenge(request.user, challenge, changes, precondition)
        else:
            outcome["preview"] = editing.preview_challenge_edit(challenge, changes)

    get_state = partial(get_challenge_state, challenge) if challenge else None
    page.submit_form(form, preview_or_save, get_state)
    if saved_challenge := outcome.get("saved"):
        url = reverse("console:challenge", args=[saved_challenge.slug])
        return redirect_with_message(request, "The challenge is saved.", url)
    return page.render_response(
        challenge=challenge, form=form, form_state=get_state and get_state(), **outcome
    )


def delete_challenge(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    return call_service_and_redirect(
        request,
        bind_row_lock(challenge, partial(editing.delete_challenge, request.user, challenge)),
        "The challenge is deleted.",
        "console:home",
        partial(get_challenge_state, challenge),
    )


def preview_challenge(request: HttpRequest, slug: str) -> HttpResponse:
    """Render the public page for the team in the query string, or else for a team that has not registered."""
    challenge = get_object_or_404(Challenge, slug=slug)
    team = EntryFilterForm(request.GET).get_filters().get("team") or Team(pk=0, name="A new team")
    return render(request, "console/preview.html", build_challenge_context(request, challenge, team))


def post_announcement(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    page, form = ConsolePage(request, "announcements"), AnnouncementForm(get_post_data(request))
    if page.submit_form(form, partial(announcements.post_announcement, request.user, challenge)):
        return redirect_with_message(request, "The announcement is posted.", request.path)
    return page.render_response(challenge=challenge, form=form)


def mail_announcement(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    announcement = get_object_or_404(Announcement, pk=pk)
    return call_service_and_redirect(
        request,
        partial(announcements.mail_announcement, request.user, announcement),
        "The announcement is being mailed.",
        reverse("console:announcements", args=[announcement.challenge.slug]),
    )


def get_challenge_state(challenge: Challenge) -> FormState:
    """Return the form state of the stored row of `challenge`."""
    return get_initial_state(ConsoleChallengeForm(instance=get_object_or_404(Challenge, pk=challenge.pk)))
