"""The effects of a password reset, beyond the password."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from django.contrib import messages
from django.http import HttpRequest

from leaderboard.accounts import tokens
from leaderboard.accounts.models import User


def complete_password_reset(request: HttpRequest, user: User, **kwargs: Any) -> None:
    """Revoke the tokens of `user` and verify the primary address. Receives allauth's `password_reset`."""
    tokens.revoke_all_tokens(user)
    messages.info(request, "All your API tokens are revoked.")
    # Reset links are sent only to `user.email`, so using one proves control of that address.
    if address := EmailAddress.objects.filter(user=user, email=user.email, verified=False).first():
        get_adapter().confirm_email(request, address)
