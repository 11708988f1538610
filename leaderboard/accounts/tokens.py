"""API tokens. A token has 256 random bits, so its unsalted SHA-256 is safe to store and index."""

import hashlib
import secrets

from django.db import transaction

from leaderboard.accounts import users
from leaderboard.accounts.models import Token, User, get_utc_date
from leaderboard.accounts.names import clean_line
from leaderboard.core.exceptions import ConflictError, PermissionDeniedError
from leaderboard.core.queries import get_by_id

TOKEN_PREFIX = "easg_"
MAX_TOKENS_PER_USER = 50


@transaction.atomic
def create_token(
    user: User, name: str, secret: str | None = None, parent: Token | None = None
) -> tuple[Token, str]:
    """Create a token called `name` for `user`. It is revoked with `parent`, the token of the request.

    Returns the row and `secret`, which is random by default and is stored only as a hash.
    """
    name = clean_line(name, "A token's name")
    if users.lock_user(user).tokens.count() >= MAX_TOKENS_PER_USER:
        raise ConflictError(f"An account can have {MAX_TOKENS_PER_USER} tokens. Revoke one first.")
    if parent and not user.tokens.filter(pk=parent.pk).exists():
        raise PermissionDeniedError("This token was revoked, so it cannot create another.")
    secret = secret or TOKEN_PREFIX + secrets.token_hex(32)
    token = Token.objects.create(
        user=user,
        parent=parent,
        name=name,
        digest=_hash_secret(secret),
        prefix=secret[: len(TOKEN_PREFIX) + 4],
    )
    return token, secret


@transaction.atomic
def revoke_token(user: User, token_id: int) -> None:
    """Delete the token `token_id` of `user` and all its descendants. Raises NotFoundError."""
    get_by_id(users.lock_user(user).tokens.all(), token_id).delete()


@transaction.atomic
def revoke_all_tokens(user: User) -> None:
    """Delete every token of `user`. The user's row lock excludes a concurrent `create_token`."""
    users.lock_user(user).tokens.all().delete()


def find_token(secret: str) -> Token | None:
    """Return the active user's token that matches `secret`, or None. Writes `last_used_on` once a day."""
    token = (
        Token.objects.filter(digest=_hash_secret(secret), user__is_active=True).select_related("user").first()
    )
    if token and token.last_used_on < get_utc_date():
        token.last_used_on = get_utc_date()
        Token.objects.filter(pk=token.pk).update(last_used_on=token.last_used_on)
    return token


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
