"""Account deletion: erases personal data and keeps the team's submissions."""

import uuid
from contextlib import nullcontext

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.utils import timezone

from leaderboard.accounts import rate_limits, teams, users
from leaderboard.accounts.models import DeferredEmail, Invitation, User
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.preconditions import Precondition, require_nothing


def delete_account_with_confirmation(
    user: User, email: str, password: str = "", precondition: Precondition = require_nothing
) -> None:
    """Delete `user` if `email` and `password` match, so a leaked token or session is not sufficient."""
    if email.strip().lower() != user.email.lower():
        raise ServiceError("That is not this account's email address. Nothing was deleted.")
    if user.has_usable_password():
        rate_limits.enforce_password_check_rate_limit(user)
        if not user.check_password(password):
            raise ServiceError("That is not this account's password. Nothing was deleted.")
    delete_account(user, precondition)


@transaction.atomic
def delete_account(user: User, precondition: Precondition = require_nothing) -> None:
    """Anonymise the row of `user` and delete its related personal data.

    The row and its memberships remain, because quotas and bans depend on them.
    """
    organisers = list(users.get_active_organisers().select_for_update(no_key=True).order_by("pk"))
    if organisers == [user]:
        raise ConflictError("This is the only organiser's account. Make another organiser first.")
    user = users.lock_user(user)
    if user.deleted_at:
        return
    with teams.lock_membership(user) if user.membership else nullcontext() as membership:
        precondition()
        if membership:
            teams.end_membership(membership)
    Invitation.objects.filter(email__in=users.get_verified_emails(user)).delete()
    for queryset in (
        DeferredEmail.objects.filter(recipient=user.email),
        user.tokens,
        user.licence_confirmations,
        EmailAddress.objects.filter(user=user),
        SocialAccount.objects.filter(user=user),
    ):
        queryset.all().delete()
    anonymised_user = User(
        pk=user.pk, username=f"deleted-{uuid.uuid4().hex}", is_active=False, deleted_at=timezone.now()
    )
    anonymised_user.email_digest = users.compute_email_digest(user.email) if user.memberships.exists() else ""
    anonymised_user.set_unusable_password()
    anonymised_user.save()
