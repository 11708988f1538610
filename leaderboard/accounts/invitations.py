"""Invitations to join a team."""

from django.core import signing
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts import mail, rate_limits, teams, users
from leaderboard.accounts.models import INVITATION_LIFETIME, Invitation, Team, User
from leaderboard.accounts.signals import membership_change_requested
from leaderboard.core.exceptions import ConflictError, NotFoundError
from leaderboard.core.preconditions import Precondition, require_nothing
from leaderboard.core.queries import get_by_id


def get_sent_invitations(team: Team) -> QuerySet[Invitation]:
    """Return the unexpired invitations of `team`."""
    return _get_unexpired_invitations().filter(team=team)


def get_received_invitations(user: User) -> QuerySet[Invitation]:
    """Return the unexpired invitations to the verified addresses of `user`.

    An invitation is excluded if it was sent before the user's membership of that team ended.
    """
    superseding_memberships = user.memberships.filter(
        Q(left_at=None) | Q(left_at__gt=OuterRef("sent_at")), team=OuterRef("team")
    )
    return _get_unexpired_invitations().filter(
        ~Exists(superseding_memberships), email__in=users.get_verified_emails(user)
    )


def describe_link_problem(user: User, key: str) -> str | None:
    """Return why `user` cannot accept the invitation whose emailed link has `key`, or None."""
    try:
        invitation_id, team_id = map(int, _create_signer().unsign(key).split("-"))
    except signing.BadSignature:
        return "This invitation link is incomplete. Copy the whole link from the mail."
    if user.membership and user.membership.team_id == team_id:
        return None
    if get_received_invitations(user).filter(team=team_id).exists():
        return None
    invitation = _get_unexpired_invitations().filter(pk=invitation_id).first()
    if invitation is None or invitation.email in users.get_verified_emails(user):
        return "This invitation was used, declined or revoked, or has expired. Ask the owner for a new one."
    return (
        f"This invitation is for {invitation.email}, but you are signed in as {user.email}. "
        f"Sign out and use that address, or ask the team's owner to invite {user.email}."
    )


def invite_member(
    user: User, email: str, site_url: str, precondition: Precondition = require_nothing
) -> Invitation:
    """Create or renew an invitation of `email` to the team that `user` owns, and return it.

    The email links to `site_url`. The result does not reveal whether `email` has an account.
    """
    email = users.clean_email(email)
    rate_limits.enforce_invitation_rate_limit(user)
    with teams.lock_owner_membership(user) as owner:
        precondition()
        membership_change_requested.send(Team, team=owner.team)
        invitation = _create_or_renew_invitation(owner.team, email)
    return _send_invitation_email(invitation, user, site_url)


def invite_member_as_organiser(organiser: User, team: Team, email: str, site_url: str) -> Invitation:
    """Invite `email` to `team` as `organiser`, and return the invitation. `team` may have no members."""
    if team.is_reference:
        raise ConflictError("The reference team has no members: its entries belong to the organisers.")
    return _send_invitation_email(
        _create_or_renew_invitation(team, users.clean_email(email), is_from_organiser=True),
        organiser,
        site_url,
    )


def revoke_invitation(user: User, invitation_id: int) -> None:
    """Delete the invitation `invitation_id` of the team that `user` owns."""
    with teams.lock_owner_membership(user) as owner:
        get_by_id(get_sent_invitations(owner.team), invitation_id).delete()


@transaction.atomic
def accept_invitation(user: User, invitation_id: int) -> Team:
    """Add `user` to the team of the invitation `invitation_id`, and return that team."""
    invitation = get_by_id(get_received_invitations(user), invitation_id)
    teams.lock_user_and_require_can_join(user)
    team = teams.lock_team(invitation.team_id)
    # The invitation may have been revoked while this transaction waited for the team's row lock.
    if team is None or not invitation.delete()[0]:
        raise NotFoundError("This invitation was revoked.")
    teams.require_not_banned(team)
    if not invitation.is_from_organiser:
        membership_change_requested.send(Team, team=team)
    teams.add_member(user, team)
    return team


def decline_invitation(user: User, invitation_id: int) -> None:
    """Delete the invitation `invitation_id` that `user` received."""
    get_by_id(get_received_invitations(user), invitation_id).delete()


def _create_signer() -> signing.Signer:
    return signing.Signer(salt="accounts.invitation", sep=".")


def _get_unexpired_invitations() -> QuerySet[Invitation]:
    unexpired_invitations = Invitation.objects.filter(sent_at__gt=timezone.now() - INVITATION_LIFETIME)
    return unexpired_invitations.select_related("team").order_by("pk")


def _create_or_renew_invitation(team: Team, email: str, is_from_organiser: bool = False) -> Invitation:
    teams.require_not_banned(team)
    if teams.get_active_memberships(team).filter(user__email__iexact=email).exists():
        raise ConflictError(f"{email} is already on this team.")
    Invitation.objects.filter(sent_at__lte=timezone.now() - INVITATION_LIFETIME, team=team).delete()
    invitation, _ = team.invitations.update_or_create(
        email=email, defaults={"sent_at": timezone.now(), "is_from_organiser": is_from_organiser}
    )
    return invitation


def _send_invitation_email(invitation: Invitation, sender: User, site_url: str) -> Invitation:
    key = _create_signer().sign(f"{invitation.pk}-{invitation.team_id}")
    url = site_url + reverse("my_team", query={"invitation": key})
    invitation.deferred_emails.all().delete()
    invitation.is_email_sent = mail.send_or_defer_email(
        "invitation", [invitation.email], invitation=invitation, sender=sender, link=url
    )
    Invitation.objects.filter(pk=invitation.pk).update(is_email_sent=invitation.is_email_sent)
    return invitation
