"""A board's rules, attachments, key, contacts, rescoring and reveal."""

from functools import partial
from typing import Any

from django.core.files import File
from django.db import transaction
from django.http import HttpResponse
from django.urls import reverse

from leaderboard.accounts.views.base import (
    AuthenticatedRequest,
    call_service_and_redirect,
    get_post_data,
    redirect_with_message,
)
from leaderboard.audit import log
from leaderboard.boards.downloads import attach_file
from leaderboard.boards.rules import configure_board
from leaderboard.boards.selectors import get_board
from leaderboard.challenges.entrants import export_contacts_csv
from leaderboard.console.forms import AttachmentForm, BoardRulesForm, FramesForm, get_changed_values
from leaderboard.console.views.base import ConsolePage
from leaderboard.console.views.data import handle_job_form
from leaderboard.core.download_responses import CSV_CONTENT_TYPE, build_download_response
from leaderboard.core.form_versions import FormState, get_initial_state
from leaderboard.core.preconditions import Precondition
from leaderboard.importer.hidden_splits import export_key_csv
from leaderboard.importer.jobs import ATTACH_FRAMES
from leaderboard.submissions import moderation, rescoring
from leaderboard.submissions.reveal_blockers import get_reveal_blockers
from leaderboard.workers.jobs import enqueue_job
from leaderboard.workers.models import Job


def edit_board(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    page, board = ConsolePage(request, "board"), get_board(track, split)
    form = BoardRulesForm(get_post_data(request), instance=get_board(track, split))

    def get_state() -> FormState:
        return get_initial_state(BoardRulesForm(instance=get_board(track, split)))

    @transaction.atomic
    def save_rules(precondition: Precondition, **_: Any) -> None:
        if "ranking_metric" in form.changed_data:  # The lock order puts submissions before their board.
            board.lock_submissions()
        board.lock_and_bump_revision()
        precondition()
        configure_board(request.user, board, get_changed_values(form))

    if page.submit_form(form, save_rules, get_state):
        return redirect_with_message(request, "The rules are saved.", request.path)
    board = get_board(track, split)
    challenge = board.challenges.first() if board.hidden else None
    can_reveal = board.hidden and not challenge and not board.revealed_at
    return page.render_response(
        board=board,
        form=form,
        form_state=get_state(),
        challenge=challenge,
        can_reveal=can_reveal,
        blockers=get_reveal_blockers(board) if can_reveal else [],
    )


def add_attachment(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    page, board = ConsolePage(request, "attachment"), get_board(track, split)
    form = AttachmentForm(get_post_data(request), request.FILES or None)
    if page.submit_form(form, lambda upload: attach_file(request.user, board, upload.name, upload)):
        return redirect_with_message(request, "The file is attached.", _get_board_url(track, split))
    return page.render_response(board=board, form=form)


def attach_frames(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)

    def enqueue_extraction(master_file: File[bytes], **values: Any) -> Job:
        arguments = {"track": track, "split": split, **values}
        return enqueue_job(request.user, ATTACH_FRAMES, f"Attach frames to {board}", arguments, master_file)

    return handle_job_form(request, "frames", FramesForm, enqueue_extraction, board=board)


def download_key(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    board = get_board(track, split)
    content = export_key_csv(board)
    log.record_event(request.user, "exported a hidden key", board)
    return build_download_response(content, CSV_CONTENT_TYPE, f"{track}-{split}-key.csv")


def download_contacts(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    content = export_contacts_csv(request.user, get_board(track, split))
    return build_download_response(content, CSV_CONTENT_TYPE, f"{track}-{split}-contacts.csv")


def rescore_board(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    service = partial(rescoring.rescore_board, request.user, get_board(track, split))
    return call_service_and_redirect(
        request, service, "The entries are queued.", _get_board_url(track, split)
    )


def reveal_board(request: AuthenticatedRequest, track: str, split: str) -> HttpResponse:
    service = partial(moderation.reveal_final_scores, request.user, get_board(track, split))
    return call_service_and_redirect(
        request, service, "The final scores are revealed.", _get_board_url(track, split)
    )


def _get_board_url(track: str, split: str) -> str:
    return reverse("console:board", args=[track, split])
