"""Creates submissions, for both the upload page and the API."""

import logging
from datetime import datetime
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from evaluation.formats import limits
from leaderboard.accounts.licence import require_licence
from leaderboard.accounts.models import Team, User
from leaderboard.accounts.names import normalize_line
from leaderboard.accounts.teams import get_active_memberships, get_or_create_reference_team, get_user_team
from leaderboard.boards.models import Board
from leaderboard.boards.rules import RULE_FIELDS, require_open_board
from leaderboard.core.exceptions import (
    ConflictError,
    PayloadTooLargeError,
    PermissionDeniedError,
    ServiceError,
)
from leaderboard.core.files import store_file
from leaderboard.core.request_time import get_request_time
from leaderboard.core.worker_notification import notify_workers
from leaderboard.submissions.access import RequestUser
from leaderboard.submissions.anonymity import get_anonymity_conflict
from leaderboard.submissions.metadata import apply_metadata
from leaderboard.submissions.models import METADATA_FIELDS, Submission
from leaderboard.submissions.publication import record_publication
from leaderboard.submissions.quota import get_quota_memberships, require_quota
from leaderboard.submissions.signals import upload_requested
from leaderboard.submissions.storage_limit import enforce_storage_limit, require_pending_capacity

MAX_IDEMPOTENCY_KEY_LENGTH = 200

logger = logging.getLogger(__name__)


def create_submission(
    user: User, board: Board, file: File[bytes], metadata: dict[str, Any], idempotency_key: str = ""
) -> Submission:
    """Queue `file` on `board` and return its submission, or the existing one with `idempotency_key`.

    `metadata` has METADATA_FIELDS and, if `user` is an organiser, optionally `reference` and `provenance`.
    Raises ConflictError if the existing submission has another file or other metadata.
    """
    received_at = get_request_time()
    is_reference = bool(metadata.get("reference"))
    team = _get_submitting_team(user, is_reference)
    if not board.is_synthetic:  # Validation errors quote the board's inputs.
        require_licence(user, board.dataset_spec)
    validate_upload_size(file.size)
    if len(idempotency_key) > MAX_IDEMPOTENCY_KEY_LENGTH or not idempotency_key.isprintable():
        raise ServiceError(
            f"An idempotency key is at most {MAX_IDEMPOTENCY_KEY_LENGTH} printable characters, "
            "such as a UUID."
        )

    submission = Submission(
        board=board,
        team=team,
        submitted_by=user,
        created_at=received_at,
        idempotency_key=idempotency_key,
        file_name=normalize_line(file.name or "")[:255] or "submission",
        reference=is_reference,
        provenance=(metadata.get("provenance") or {}) if is_reference else {},
    )
    apply_metadata(submission, metadata)
    stored_file = store_file("submissions", file)
    submission.file, submission.file_sha256, submission.file_size = stored_file
    saved_submission = None
    try:
        with transaction.atomic():
            saved_submission = _enqueue_submission(submission, received_at)
    finally:
        # A commit that raises may still have succeeded, so the file is kept in that case.
        if saved_submission is not submission:
            default_storage.delete(stored_file.name)
    logger.info(
        "accepted",
        extra={"submission": str(saved_submission.uid), "board": str(board), "bytes": stored_file.size_bytes},
    )
    return saved_submission


def get_upload_refusal(user: RequestUser, board: Board) -> str:
    """Return why a receiver of `upload_requested` would refuse an upload of `user` to `board`, or ""."""
    team = get_user_team(user)
    if team is None or team.banned_at or board.has_closed():
        return ""
    try:
        upload_requested.send(Submission, board=board, team=team, user=user)
    except ServiceError as error:
        return str(error)
    return ""


def validate_upload_size(size_bytes: int) -> None:
    """Raise PayloadTooLargeError if `size_bytes` exceeds MAX_UPLOAD_BYTES."""
    if size_bytes > limits.MAX_UPLOAD_BYTES:
        raise PayloadTooLargeError(
            f"The file has {size_bytes / 2**20:,.1f} MB "
            f"and the limit is {limits.MAX_UPLOAD_BYTES / 2**20:,.0f} MB. "
            "Save the scores as an .npz file, or list only each slot's best labels."
        )


def _get_submitting_team(user: User, is_reference: bool) -> Team:
    if is_reference and not user.is_staff:
        raise PermissionDeniedError("Only an organiser can make a reference entry.")
    team = get_or_create_reference_team() if is_reference else get_user_team(user)
    if team is None:
        raise PermissionDeniedError(
            "Entries belong to teams. Create a team, or accept an invitation, on your team page."
        )
    return team


def _enqueue_submission(submission: Submission, received_at: datetime) -> Submission:
    """Lock the rows of the teams that share the quota, so that its check and the insert are atomic."""
    team_ids = get_quota_memberships(submission.team_id).filter(left_at=None).values_list("team", flat=True)
    teams = Team.objects.select_for_update(no_key=True).filter(pk__in={submission.team_id, *team_ids})
    team = next(team for team in teams.order_by("pk") if team.pk == submission.team_id)
    if team.banned_at:
        raise PermissionDeniedError(f"Your team is banned: {team.ban_reason}")
    # Refusing the upload instead could make it miss a deadline. Its warnings give the cause.
    submission.public = submission.public and not get_anonymity_conflict(submission)
    if idempotency_key := submission.idempotency_key:
        existing_submission = team.submissions.filter(
            board=submission.board, idempotency_key=idempotency_key
        ).first()
        if existing_submission:
            _require_same_upload(existing_submission, submission)
            return existing_submission
    if not submission.reference:
        if not get_active_memberships(team).filter(user=submission.submitted_by).exists():
            raise PermissionDeniedError(
                f"You left the team “{team}” while this file was on its way. Send it again."
            )
        # The rules may have changed while a large file was being uploaded.
        submission.board.refresh_from_db(fields=[*RULE_FIELDS, "revealed_at"])
        require_open_board(submission.board, received_at)
        upload_requested.send(Submission, board=submission.board, team=team, user=submission.submitted_by)
        require_quota(team, submission.board, received_at)
        require_pending_capacity(submission)
    submission.save()
    enforce_storage_limit(submission)
    record_publication(submission, received_at)
    transaction.on_commit(notify_workers)
    return submission


def _require_same_upload(existing_submission: Submission, submission: Submission) -> None:
    if existing_submission.file_sha256 != submission.file_sha256:
        raise ConflictError("This idempotency key was used for another file. Give each upload its own key.")
    if differing_fields := [
        name
        for name in (*METADATA_FIELDS, "provenance")
        if getattr(existing_submission, name) != getattr(submission, name)
    ]:
        raise ConflictError(
            f"This idempotency key belongs to the entry {existing_submission.uid}, which differs in: "
            f"{', '.join(differing_fields)}. Nothing was changed. Edit that entry, or use a new key."
        )
