"""Queries, creates and locks users."""

import uuid
from email.errors import MessageError
from email.headerregistry import Address

from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from leaderboard.accounts.models import User
from leaderboard.core.exceptions import ConflictError, ServiceError
from leaderboard.core.preconditions import Precondition, require_nothing


def clean_email(text: str) -> str:
    """Return `text` as a lowercase email address. Raises ServiceError if it is invalid."""
    email = text.strip().lower()
    local_part, _, domain = email.rpartition("@")
    if not local_part.isascii():
        raise ServiceError(f"Mail cannot be sent to {text!r}: use only ASCII characters before the @.")
    try:
        validate_email(email)
        # Sending needs the next two checks, which the validator omits.
        domain.encode("idna")
        Address(addr_spec=email)
    except ValidationError, ValueError, MessageError:
        raise ServiceError(f"{text!r} is not an email address.") from None
    # Python's header parser decodes an RFC 2047 encoded word, which would change the recipient.
    if "=?" in email:
        raise ServiceError(f"Mail cannot be sent to {text!r}: an address cannot contain “=?”.")
    if len(email) > 254 or not email.isprintable():
        raise ServiceError("An email address has at most 254 characters, all of them printable.")
    return email


def get_verified_emails(user: User) -> list[str]:
    """Return the verified email addresses of `user`."""
    return list(EmailAddress.objects.filter(user=user, verified=True).values_list("email", flat=True))


def compute_email_digest(email: str) -> str:
    """Return the HMAC of `email` that a deleted account retains."""
    return salted_hmac("accounts.deleted", email.lower(), algorithm="sha256").hexdigest()


def get_active_organisers() -> QuerySet[User]:
    """Return the active staff users."""
    return User.objects.filter(is_staff=True, is_active=True)


def lock_user(user: User) -> User:
    """Lock the row of `user` until the transaction ends, and return it reloaded. Lock it before a team."""
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)


@transaction.atomic
def get_or_create_verified_user(email: str) -> User:
    """Return the user with `email`, creating it or marking the address as verified if necessary."""
    email = clean_email(email)
    address = EmailAddress.objects.filter(email=email, verified=True).select_related("user").first()
    user = address.user if address else User.objects.filter(email__iexact=email).first()
    if user and not user.is_active:
        raise ConflictError(f"The account of {email} was deactivated. Activate it in the admin first.")
    if user is None or address is None:
        # Anyone can sign up with another user's address, so discard an unverified account's credentials.
        user = user or User(username=uuid.uuid4().hex, email=email)
        user.set_unusable_password()
        user.save()
        user.socialaccount_set.all().delete()  # type: ignore[union-attr]
        EmailAddress.objects.filter(user=user).delete()
        EmailAddress.objects.create(user=user, email=email, verified=True, primary=True)
    return user


@transaction.atomic
def set_preferences(user: User, precondition: Precondition = require_nothing, **preferences: object) -> None:
    """Save `preferences`, keyed by field name, on `user`."""
    lock_user(user)
    precondition()
    for name, value in preferences.items():
        setattr(user, name, value)
    user.save(update_fields=list(preferences))
