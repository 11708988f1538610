"""Bans teams and lifts bans."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from leaderboard.accounts import mail
from leaderboard.accounts.models import Team, User
from leaderboard.accounts.signals import ban_changing, team_changed
from leaderboard.accounts.teams import get_member_emails
from leaderboard.audit import log
from leaderboard.core.exceptions import ServiceError


@transaction.atomic
def ban_team(actor: User | None, team: Team, reason: str) -> None:
    """Ban `team` for `reason`, email its members, and record `actor` in the audit log.

    If the ban changes a final result, `reason` is public.
    """
    reason = clean_reason(reason)
    team.refresh_from_db(from_queryset=Team.objects.select_for_update(no_key=True))
    if team.banned_at and team.ban_reason == reason:
        return
    if not team.banned_at:
        ban_changing.send(Team, team=team, is_banned=True, reason=reason)
    # A repeated ban keeps `banned_at`, so it still applies to members who left after the first ban.
    _save_ban(team, team.banned_at or timezone.now(), reason)
    log.record_event(actor, "banned a team", team, reason)


@transaction.atomic
def unban_team(actor: User | None, team: Team, reason: str = "") -> None:
    """Remove the ban of `team`, like `ban_team`. Does nothing if it is not banned."""
    team.refresh_from_db(from_queryset=Team.objects.select_for_update(no_key=True))
    if not team.banned_at:
        return
    _save_ban(team, None, "")
    ban_changing.send(Team, team=team, is_banned=False, reason=reason.strip())
    log.record_event(actor, "lifted a ban", team, reason.strip())


def _save_ban(team: Team, banned_at: datetime | None, reason: str) -> None:
    team.banned_at, team.ban_reason = banned_at, reason
    team.save(update_fields=["banned_at", "ban_reason"])
    team_changed.send(Team, team=team)
    mail.enqueue_email("ban_changed", get_member_emails(team), team=team)


def clean_reason(reason: str) -> str:
    """Return `reason` stripped of surrounding whitespace. Raises ServiceError if it is empty."""
    if not reason.strip():
        raise ServiceError("Give a reason. The team will read it.")
    return reason.strip()
