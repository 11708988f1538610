"""Creates organiser accounts without a default password."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.core import signing
from django.db import transaction
from django.urls import reverse

from leaderboard.accounts import users
from leaderboard.accounts.models import LicencePolicy, User
from leaderboard.audit import log
from leaderboard.core.exceptions import PermissionDeniedError
from leaderboard.settings.environment import CLI_COMMAND

SETUP_LINK_LIFETIME = timedelta(days=1)


def build_setup_url(base_url: str) -> str | None:
    """Return a signed URL under `base_url` that creates the first organiser, or None if one exists."""
    if users.get_active_organisers().exists():
        return None
    return base_url.rstrip("/") + reverse("first_organiser", args=[_create_signer().sign("first")])


def validate_setup_key(key: str) -> None:
    """Raise PermissionDeniedError if `key` is invalid or expired, or if an organiser exists."""
    try:
        _create_signer().unsign(key, max_age=SETUP_LINK_LIFETIME)
    except signing.BadSignature:
        raise PermissionDeniedError(
            "This link is incomplete or more than a day old. Restart the server for a new one, "
            f"or run: {CLI_COMMAND} manage make_organiser EMAIL"
        ) from None
    if users.get_active_organisers().exists():
        raise PermissionDeniedError("This link has been used: the site has an organiser. Sign in instead.")


@transaction.atomic
def create_first_organiser(key: str, email: str, password: str) -> User:
    """Validate the setup `key`, and return a new organiser with `email` and `password`."""
    # Locking the singleton row serialises concurrent requests.
    LicencePolicy.objects.select_for_update().get_or_create(pk=1)
    validate_setup_key(key)
    user = make_organiser(email, is_self_appointed=True)
    user.set_password(password)
    user.save(update_fields=["password"])
    return user


@transaction.atomic
def make_organiser(email: str, *, is_self_appointed: bool = False) -> User:
    """Return the user with `email` as an organiser, creating the account if necessary.

    The audit log's actor is that user if `is_self_appointed`, otherwise the command line.
    """
    user = users.get_or_create_verified_user(email)
    if not user.is_staff:
        user.is_staff = True
        user.save(update_fields=["is_staff"])
        log.record_event(user if is_self_appointed else None, "made organiser", user)
    return user


def build_password_reset_url(user: User, base_url: str) -> str:
    """Return a single-use password reset URL for `user` under `base_url`."""
    url_kwargs = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return base_url.rstrip("/") + reverse("account_reset_password_from_key", kwargs=url_kwargs)


def _create_signer() -> signing.TimestampSigner:
    # The separator is a dot because terminals end a clickable URL at a colon.
    return signing.TimestampSigner(salt="accounts.first-organiser", sep=".")
