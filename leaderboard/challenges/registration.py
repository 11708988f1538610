"""Registers teams for challenges, and enforces registration on uploads and on changes of members."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from leaderboard.accounts import mail, teams, users
from leaderboard.accounts.bans import clean_reason
from leaderboard.accounts.models import Team, User
from leaderboard.audit import log
from leaderboard.boards.models import Board
from leaderboard.boards.rules import format_local_time
from leaderboard.challenges.models import Challenge, Registration
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError, ServiceError
from leaderboard.core.preconditions import Precondition, require_nothing
from leaderboard.core.request_time import get_request_time
from leaderboard.submissions.models import SCORED_OR_PENDING_FILTER
from leaderboard.submissions.result_changes import record_challenge_change


def get_registration(challenge: Challenge, team: Team | None) -> Registration | None:
    """Return the registration of `team` for `challenge`, or None."""
    return challenge.registrations.filter(team=team).first() if team else None


def register_team(
    user: User, challenge: Challenge, accept_rules: bool, precondition: Precondition = require_nothing
) -> Registration:
    """Register the team of `user` for `challenge` and email the organisers, or return its registration."""
    if not challenge.requires_registration:
        raise ConflictError(f"“{challenge}” needs no registration. Upload to its boards while it is open.")
    with teams.lock_membership(user) as membership:
        challenge.refresh_from_db()
        precondition()
        if registration := get_registration(challenge, membership.team):
            return registration
        if membership.team.banned_at:
            raise PermissionDeniedError(f"Your team is banned: {membership.team.ban_reason}")
        if get_request_time() > challenge.closes_at:
            raise ConflictError(f"“{challenge}” closed at {format_local_time(challenge.closes_at)}.")
        if not accept_rules:
            raise ServiceError(f"To register, accept the rules of “{challenge}” for your team.")
        registration = challenge.registrations.create(
            team=membership.team, registered_by=user, accepted_rules=challenge.rules
        )
        recipients = users.get_active_organisers().values_list("email", flat=True)
        mail.enqueue_email("registration_request", recipients, registration=registration)
    return registration


def approve_registration(actor: User | None, registration: Registration) -> None:
    """Approve `registration`, also one that was rejected, and email its team."""
    _decide_registration(actor, registration, Registration.Status.APPROVED, "")


def reject_registration(actor: User | None, registration: Registration, reason: str) -> None:
    """Reject `registration` and email `reason` to its team, whose entries then do not count."""
    _decide_registration(actor, registration, Registration.Status.REJECTED, clean_reason(reason))


def require_approved_registration(board: Board, team: Team, **_: Any) -> None:
    """Raise PermissionDeniedError, with the next step, if `team` must register to upload to `board`.

    A public board accepts every upload, because it also serves teams outside its challenges.
    """
    challenge = board.challenges.filter(requires_registration=True).first() if board.hidden else None
    if challenge is None:
        return
    match get_registration(challenge, team):
        case None:
            raise PermissionDeniedError(
                f"Your team is not registered for “{challenge}”. Accept its rules and register at "
                f"{settings.SITE_URL}{challenge.get_absolute_url()} and upload after its approval."
            )
        case Registration(status=Registration.Status.PENDING):
            raise PermissionDeniedError(
                f"Your team's registration for “{challenge}” awaits approval. You will get an email, and can "
                f"upload then. Contact: {challenge.contact}"
            )
        case Registration(status=Registration.Status.REJECTED, rejection_reason=reason):
            raise PermissionDeniedError(
                f"Your team's registration for “{challenge}” was rejected: {reason} "
                f"Contact: {challenge.contact}"
            )


def require_changeable_members(team: Team, **_: Any) -> None:
    """Raise ConflictError if `team` has uploaded to an unfinished challenge for which it is approved."""
    for challenge in Challenge.objects.filter(
        requires_registration=True,
        closes_at__gte=get_request_time(),
        registrations__team=team,
        registrations__status=Registration.Status.APPROVED,
    ):
        if team.submissions.filter(
            SCORED_OR_PENDING_FILTER, board__challenges=challenge, created_at__gte=challenge.opens_at
        ).exists():
            raise ConflictError(
                f"“{team}” has uploaded to “{challenge}”, so its members are fixed until "
                f"{format_local_time(challenge.closes_at)}. For a change, write to {challenge.contact}"
            )


@transaction.atomic
def _decide_registration(actor: User | None, registration: Registration, status: str, reason: str) -> None:
    teams.lock_team(registration.team_id)
    registration.refresh_from_db()
    if (registration.status, registration.rejection_reason) == (status, reason):
        return
    challenge = registration.challenge
    for board in challenge.boards.all():  # Waits for a concurrent reveal.
        board.lock_and_bump_revision()
    if challenge.is_revealed:
        raise ConflictError(
            f"The final scores of “{challenge}” are revealed, so its registrations cannot change. "
            "To disqualify a team, hide its entry or ban it."
        )
    detail = f"status: {registration.status} → {status}. {reason}".strip()
    registration.status, registration.rejection_reason = status, reason
    registration.decided_at = timezone.now()
    # `reason` is for the team alone.
    with record_challenge_change(
        challenge, f"A registration was {status}.", "Only approved teams are ranked."
    ):
        registration.save()
    recipients = teams.get_member_emails(registration.team)
    mail.enqueue_email("registration_decided", recipients, registration=registration)
    log.record_event(actor, f"{status} a registration", registration, detail)
