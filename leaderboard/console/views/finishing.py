"""Closes a challenge, lists what blocks its reveal, reveals it and exports its results and contacts."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.views.base import AuthenticatedRequest, call_service_and_redirect
from leaderboard.challenges import editing, reveal
from leaderboard.challenges.entrants import export_contacts_csv
from leaderboard.challenges.exports import export_challenge_results
from leaderboard.challenges.models import Challenge
from leaderboard.console.views.base import bind_row_lock
from leaderboard.console.views.challenges import get_challenge_state
from leaderboard.core.download_responses import CSV_CONTENT_TYPE, build_download_response
from leaderboard.core.exceptions import ConflictError

CHECK_LABELS = {
    "open": "Uploads have closed",
    "pending": "Every entry is scored",
    "failed": "No entry has failed",
    "review": "No entry awaits review",
    "registration": "No entry depends on a pending registration",
}


def show_checklist(request: HttpRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    blockers = reveal.get_challenge_blockers(challenge)
    hidden_boards = [board for board in challenge.boards.all() if board.hidden]
    context = {
        "challenge": challenge,
        "checks": [
            (label, [blocker for blocker in blockers if blocker.kind == kind])
            for kind, label in CHECK_LABELS.items()
        ],
        "is_blocked": bool(blockers),
        "has_hidden_board": bool(hidden_boards),
        "has_unrevealed_board": any(not board.revealed_at for board in hidden_boards),
        "form_state": get_challenge_state(challenge),
    }
    return render(request, "console/finishing.html", context)


def close_challenge(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)

    def set_closing_time() -> None:
        if challenge.state != "open":  # It must not extend a challenge that has closed meanwhile.
            raise ConflictError(f"“{challenge}” is {challenge.state}, so it cannot be closed now.")
        editing.save_challenge(request.user, challenge, {"closes_at": timezone.now()})

    return call_service_and_redirect(
        request,
        bind_row_lock(challenge, set_closing_time),
        "The challenge is closed.",
        reverse("console:finishing", args=[slug]),
        partial(get_challenge_state, challenge),
    )


def reveal_challenge(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    challenge = get_object_or_404(Challenge, slug=slug)
    return call_service_and_redirect(
        request,
        bind_row_lock(challenge, partial(reveal.reveal_challenge, request.user, challenge)),
        "The final scores are revealed.",
        reverse("console:finishing", args=[slug]),
        partial(get_challenge_state, challenge),
    )


def download_results(request: AuthenticatedRequest, slug: str, export_format: str) -> HttpResponse:
    file = export_challenge_results(request.user, get_object_or_404(Challenge, slug=slug), export_format)
    return build_download_response(file.content, file.content_type, file.file_name)


def download_contacts(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    content = export_contacts_csv(request.user, get_object_or_404(Challenge, slug=slug))
    return build_download_response(content, CSV_CONTENT_TYPE, f"{slug}-contacts.csv")
