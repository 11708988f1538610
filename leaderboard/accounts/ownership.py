"""Undoes a hand-over, which may have been made with a leaked token.

Only a session can undo: the API has no route for it.
"""

from contextlib import suppress

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.accounts import mail, teams, tokens, users
from leaderboard.accounts.models import TRANSFER_UNDO_PERIOD, OwnershipTransfer, Team, User
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError, NotFoundError


def get_undoable_transfers(user: User) -> QuerySet[OwnershipTransfer]:
    """Return the transfers that `user` can still undo, oldest first."""
    transfers = OwnershipTransfer.objects.filter(
        previous_owner=user, created_at__gt=timezone.now() - TRANSFER_UNDO_PERIOD
    )
    return transfers.select_related("team", "new_owner").order_by("pk")


def get_undoable_transfer(user: User, transfer_id: int) -> OwnershipTransfer:
    """Return the transfer `transfer_id` if `user` can undo it. Raises NotFoundError."""
    if transfer := get_undoable_transfers(user).filter(pk=transfer_id).first():
        return transfer
    raise NotFoundError(
        "This hand-over cannot be undone: it is not yours, was already undone or overruled, "
        f"or is more than {TRANSFER_UNDO_PERIOD.days} days old."
    )


def undo_transfer(user: User, transfer_id: int, remove_new_members: bool = True) -> Team:
    """Make `user` the owner again of the team of `transfer_id`, even if no longer a member, and return it.

    Restores the team's name if it is available, deletes its invitations, revokes the tokens of `user` and
    emails the members. `remove_new_members` also removes the new owner and everyone who joined later.
    """
    with transaction.atomic():
        users.lock_user(user)
        teams.lock_team(get_undoable_transfer(user, transfer_id).team_id)
        # The transfer or its team may have changed while this transaction waited for the team's row lock.
        transfer = get_undoable_transfer(user, transfer_id)
        team = transfer.team
        memberships = teams.get_active_memberships(team)
        if not memberships.filter(user=user).exists():
            teams.lock_user_and_require_can_join(user)
            teams.require_not_banned(team)
            teams.add_member(user, team)
        teams.assign_owner(memberships.get(user=user))
        recipients = teams.get_member_emails(team)
        if remove_new_members:
            is_new_member = Q(user=transfer.new_owner) | Q(joined_at__gte=transfer.created_at)
            for membership in memberships.filter(is_new_member).exclude(user=user):
                teams.end_membership(membership)
        removed_emails = sorted(set(recipients) - set(teams.get_member_emails(team)))
        team.invitations.all().delete()
        if not team.banned_at:
            with suppress(ConflictError):
                teams.set_team_name(user, team, transfer.team_name)
        tokens.revoke_all_tokens(user)
        log.record_event(user, "undid hand-over", team, f"To {transfer.new_owner}.")
    user.clear_membership_cache()
    mail.send_or_defer_email(
        "ownership_restored", recipients, transfer=transfer, removed_emails=removed_emails
    )
    return team
