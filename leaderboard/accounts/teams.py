"""Creates teams and changes their membership.

Every change locks the team's row. Joining locks the user's row first.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from evaluation.datasets import DEFAULT_DATASET
from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts import mail, rate_limits, tokens, users
from leaderboard.accounts.licence import grant_licence_access
from leaderboard.accounts.mailboxes import compute_mailbox_digest
from leaderboard.accounts.models import TRANSFER_UNDO_PERIOD, Membership, Team, User
from leaderboard.accounts.names import (
    CLOSED_TEAM_NAME,
    REFERENCE_TEAM_NAME,
    clean_team_name,
    compute_name_key,
)
from leaderboard.accounts.signals import membership_change_requested, team_changed
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError, ServiceError
from leaderboard.core.preconditions import Precondition, require_nothing
from leaderboard.core.queries import get_by_id

NO_TEAM_MESSAGE = "You are not on a team. Create one, or accept an invitation."
DEMO_TEAM_NAME, DEMO_EMAIL = "Demo team", "demo@example.invalid"


def get_user_team(user: User | AnonymousUser | None) -> Team | None:
    """Return the current team of `user`, or None."""
    membership = user.membership if isinstance(user, User) else None
    return membership.team if membership else None


def get_active_memberships(team: Team) -> QuerySet[Membership]:
    """Return the current memberships of `team`, oldest first."""
    return team.memberships.filter(left_at=None).select_related("user").order_by("joined_at", "pk")


def get_member_emails(team: Team) -> list[str]:
    """Return the email addresses of the current members of `team`."""
    return list(get_active_memberships(team).values_list("user__email", flat=True))


def get_or_create_reference_team() -> Team:
    """Return the team that owns the reference submissions."""
    defaults = {"name": REFERENCE_TEAM_NAME, "name_key": compute_name_key(REFERENCE_TEAM_NAME)}
    return Team.objects.get_or_create(is_reference=True, defaults=defaults)[0]


def create_team(user: User, name: str) -> Team:
    """Create and return a team called `name` that `user` owns."""
    name = clean_team_name(name)
    rate_limits.enforce_team_name_rate_limit(user)
    return _create_team(user, name)


@transaction.atomic
def create_verified_team(name: str, email: str, spec: AnyDatasetSpec = DEFAULT_DATASET) -> tuple[Team, str]:
    """Return the team `name` and a new API token of the user `email`, creating either if necessary.

    The user is verified and gets an approved licence for the dataset `spec`.
    """
    name = clean_team_name(name)
    user = users.get_or_create_verified_user(email)
    team = get_user_team(user)
    if team and team.name_key != compute_name_key(name):
        raise ConflictError(f"{user} is already on the team “{team}”, and one person is on one team.")
    team = team or _create_team(user, name)
    if team.banned_at:
        raise PermissionDeniedError(f"The team “{team}” is banned. Lift the ban in the admin first.")
    grant_licence_access(user, spec)
    log.record_event(None, "vouched for team", team, user.email)
    return team, tokens.create_token(user, "Made by an organiser")[1]


def get_or_create_demo_token() -> str | None:
    """Return the demo team's deterministic API token, or None if the team is banned or closed.

    The demo user has no licence confirmation, so the token cannot read real data that is imported later.
    """
    secret = tokens.TOKEN_PREFIX + salted_hmac("accounts.demo", "token", algorithm="sha256").hexdigest()
    try:
        with transaction.atomic():
            user = users.get_or_create_verified_user(DEMO_EMAIL)
            require_not_banned(get_user_team(user) or _create_team(user, DEMO_TEAM_NAME))
            if tokens.find_token(secret) is None:
                tokens.create_token(user, "Demo", secret)
    except ServiceError:
        return None
    return secret


def rename_team(user: User, name: str, precondition: Precondition = require_nothing) -> Team:
    """Rename the team that `user` owns to `name`, and return it."""
    name = clean_team_name(name)
    rate_limits.enforce_team_name_rate_limit(user)
    with lock_owner_membership(user) as owner:
        precondition()
        require_not_banned(owner.team)
        set_team_name(user, owner.team, name)
    return owner.team


@transaction.atomic
def set_team_name(actor: User, team: Team, name: str) -> None:
    """Rename `team` to `name` without checking ownership. The audit log records `actor` and the old name."""
    if team.is_reference:
        raise ConflictError("The reference team keeps its name.")
    previous_name = team.name
    _save_team_with_name(team, clean_team_name(name))
    if team.name != previous_name:
        log.record_event(actor, "renamed team", team, f"Was “{previous_name}”.")
        team_changed.send(Team, team=team)


def transfer_ownership(user: User, membership_id: int, site_url: str | None = None) -> None:
    """Make the membership `membership_id` the owner of the team that `user` owns, and email the members.

    The email links to `site_url` (default: SITE_URL), where `user` can undo the transfer.
    """
    with lock_owner_membership(user) as owner:
        team = owner.team
        membership = get_by_id(get_active_memberships(team), membership_id)
        if membership == owner:
            return
        transfer = team.ownership_transfers.create(
            previous_owner=user, new_owner=membership.user, team_name=team.name
        )
        assign_owner(membership)
        is_undoable = team.ownership_transfers.filter(pk=transfer.pk).exists()
        log.record_event(user, "handed over team", team, f"To {membership.user}.")
        recipients = get_member_emails(team)
    link = (site_url or settings.SITE_URL) + reverse("my_team")
    mail.send_or_defer_email(
        "ownership_transferred", recipients, transfer=transfer, is_undoable=is_undoable, link=link
    )


def remove_member(user: User, membership_id: int) -> None:
    """End the membership `membership_id` in the team that `user` owns."""
    with lock_owner_membership(user) as owner:
        membership = get_by_id(get_active_memberships(owner.team), membership_id)
        if membership == owner:
            raise ConflictError("You cannot remove yourself. Leave the team instead.")
        membership_change_requested.send(Team, team=owner.team)
        end_membership(membership)


def leave_team(user: User, precondition: Precondition = require_nothing) -> None:
    """End the membership of `user`. Raises ConflictError for an owner who is not the last member."""
    with lock_membership(user) as membership:
        precondition()
        if membership.is_owner and get_active_memberships(membership.team).count() > 1:
            raise ConflictError("You own this team. Hand it over to a teammate before you leave.")
        membership_change_requested.send(Team, team=membership.team)
        end_membership(membership)


@contextmanager
def lock_membership(user: User) -> Iterator[Membership]:
    """Open a transaction, lock the team of `user` and yield the active membership."""
    with transaction.atomic():
        active_memberships = Membership.objects.filter(user=user, left_at=None)
        team = lock_team(active_memberships.values_list("team", flat=True).first())
        membership = active_memberships.filter(team=team).first() if team else None
        if team is None or membership is None:
            raise ConflictError(NO_TEAM_MESSAGE)
        membership.team = team
        yield membership
    user.clear_membership_cache()


@contextmanager
def lock_owner_membership(user: User) -> Iterator[Membership]:
    """Like `lock_membership`, but raises PermissionDeniedError unless `user` owns the team."""
    with lock_membership(user) as membership:
        if not membership.is_owner:
            raise PermissionDeniedError("Only the team's owner can do this.")
        yield membership


def lock_team(team_id: int | None) -> Team | None:
    """Lock the row of `team_id` until the transaction ends. Returns the team, or None."""
    return Team.objects.filter(pk=team_id or 0).select_for_update(no_key=True).first()


def require_not_banned(team: Team) -> None:
    """Raise PermissionDeniedError if `team` is banned."""
    if team.banned_at:
        raise PermissionDeniedError(
            f"The team “{team}” is banned, so it cannot change its name or take new members."
        )


def lock_user_and_require_can_join(user: User) -> None:
    """Lock the row of `user`. Raises a ServiceError if the user is inactive, banned or on a team."""
    if not users.lock_user(user).is_active:
        raise PermissionDeniedError("This account is closed.")
    # Take over the memberships of deleted accounts with the same address, so quotas and bans still apply.
    digests = [users.compute_email_digest(email) for email in users.get_verified_emails(user)]
    Membership.objects.filter(user__email_digest__in=digests).update(user=user)
    memberships = Membership.objects.filter(user=user).select_related("team")
    was_member_at_ban = Q(left_at=None, team__banned_at__isnull=False) | Q(left_at__gte=F("team__banned_at"))
    is_same_person = Q(user=user) | Q(mailbox_digest=compute_mailbox_digest(user.email))
    banned_memberships = Membership.objects.filter(
        is_same_person, was_member_at_ban, is_exempt_from_ban=False
    )
    if banned_membership := banned_memberships.first():
        raise PermissionDeniedError(
            f"You were on the team “{banned_membership.team}” when it was banned, "
            "so you cannot start or join another. Only an organiser can lift this."
        )
    if active_membership := memberships.filter(left_at=None).first():
        raise ConflictError(f"You are already on the team “{active_membership.team}”. Leave it first.")


def add_member(user: User, team: Team) -> None:
    """Add `user` to `team`, as its owner if it is empty. Call `lock_user_and_require_can_join` first."""
    Membership.objects.create(
        user=user,
        team=team,
        is_owner=not get_active_memberships(team).exists(),
        mailbox_digest=compute_mailbox_digest(user.email),
    )
    team_changed.send(Team, team=team)
    team.invitations.filter(email__in=users.get_verified_emails(user)).delete()
    user.clear_membership_cache()


def set_owner(membership: Membership) -> None:
    """Like `assign_owner`, for an organiser's decision: no earlier transfer of the team can be undone."""
    membership.team.ownership_transfers.all().delete()
    assign_owner(membership)


def assign_owner(membership: Membership) -> None:
    """Make `membership` the only owner of its team. The caller holds the team's row lock.

    If ownership returns to a previous owner, that user's transfer and all later ones are deleted, so that
    an intermediate owner cannot regain the team by undoing one.
    """
    transfers = membership.team.ownership_transfers
    undoable_transfers = transfers.filter(created_at__gt=timezone.now() - TRANSFER_UNDO_PERIOD)
    if transfer := undoable_transfers.filter(previous_owner=membership.user_id).order_by("pk").first():
        transfers.filter(pk__gte=transfer.pk).delete()
    get_active_memberships(membership.team).update(is_owner=False)
    get_active_memberships(membership.team).filter(pk=membership.pk).update(is_owner=True)


def end_membership(membership: Membership) -> None:
    """End `membership`. The caller holds the team's row lock.

    If it was the owner's, ownership passes to the earliest remaining member.
    """
    team = membership.team
    membership.left_at = timezone.now()
    membership.save(update_fields=["left_at"])
    team.invitations.filter(email__in=users.get_verified_emails(membership.user)).delete()
    if earliest_membership := get_active_memberships(team).first():
        if membership.is_owner:
            assign_owner(earliest_membership)
        return
    team.invitations.all().delete()
    # Release the name of an empty team, unless it is banned, is the reference team or has submissions.
    if not (team.banned_at or team.is_reference or team.submissions.exists()):
        _save_team_with_name(team, f"{CLOSED_TEAM_NAME} {team.pk}")


@transaction.atomic
def _create_team(user: User, name: str) -> Team:
    lock_user_and_require_can_join(user)
    team = Team()
    _save_team_with_name(team, name)
    add_member(user, team)
    return team


def _save_team_with_name(team: Team, name: str) -> None:
    previous_name_and_key = team.name, team.name_key
    team.name, team.name_key = name, compute_name_key(name)
    try:
        with transaction.atomic():
            team.save(update_fields=["name", "name_key"] if team.pk else None)
    except IntegrityError:
        team.name, team.name_key = previous_name_and_key
        raise ConflictError(
            f"A team is already called “{name}”, apart from case or spacing. Choose another name."
        ) from None
