"""Posts a challenge's announcements, and emails them to its teams."""

from django.db import transaction
from django.utils import timezone

from leaderboard.accounts import mail
from leaderboard.accounts.models import Membership, User
from leaderboard.accounts.names import normalize_line
from leaderboard.audit import log
from leaderboard.boards.rules import format_local_time
from leaderboard.boards.validation import translate_validation_errors
from leaderboard.challenges.entrants import find_participant_team_ids
from leaderboard.challenges.models import Announcement, Challenge
from leaderboard.core.exceptions import ConflictError


@transaction.atomic
def post_announcement(
    actor: User | None, challenge: Challenge, title: str, text: str, *, send_email: bool = False
) -> Announcement:
    """Publish and return an announcement of `challenge`. With `send_email`, also mail it."""
    announcement = Announcement(challenge=challenge, title=normalize_line(title), text=text.strip())
    with translate_validation_errors():
        announcement.full_clean(exclude=["mailed_at"])
    announcement.save()
    log.record_event(actor, "posted an announcement", challenge, announcement.title)
    if send_email:
        mail_announcement(actor, announcement)
    return announcement


@transaction.atomic
def mail_announcement(actor: User | None, announcement: Announcement) -> int:
    """Queue `announcement`, once, for each member of its challenge's teams. Returns their count."""
    announcement.refresh_from_db(from_queryset=Announcement.objects.select_for_update(no_key=True))
    if announcement.mailed_at:
        raise ConflictError(f"“{announcement}” was mailed at {format_local_time(announcement.mailed_at)}.")
    if announcement.posted_at > timezone.now():
        raise ConflictError(
            f"“{announcement}” is not shown until {format_local_time(announcement.posted_at)}. Mail it then."
        )
    challenge = announcement.challenge
    memberships = Membership.objects.filter(
        team__in=find_participant_team_ids(challenge), left_at=None, user__is_active=True
    )
    recipient_count = mail.enqueue_email(
        "announcement",
        memberships.values_list("user__email", flat=True),
        challenge=challenge,
        announcement=announcement,
        title=normalize_line(announcement.title),
    )
    announcement.mailed_at = timezone.now()
    announcement.save(update_fields=["mailed_at"])
    log.record_event(actor, "mailed an announcement", announcement, f"{recipient_count} recipients")
    return recipient_count
