"""Adapters and forms that customise django-allauth."""

import uuid
from functools import partial
from typing import Any

from allauth.account import forms as account_forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.account.signals import password_reset
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.core.internal import ratelimit
from allauth.socialaccount import forms as social_forms
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from django.contrib import messages
from django.contrib.sites.shortcuts import get_current_site
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import salted_hmac

from leaderboard.accounts import allauth_rate_limits, mail, organisers, users
from leaderboard.accounts.models import User
from leaderboard.accounts.password_reset import complete_password_reset
from leaderboard.core.exceptions import ServiceError

DUPLICATE_SIGNUP_WINDOW_SECONDS = 60
_SIGNUP_SESSION_KEY = "pending_signup"
_RATE_LIMIT_ACTIONS_BY_TEMPLATE = {
    "account/email/account_already_exists": "confirm_email",
    "account/email/email_confirmation": "confirm_email",
    "account/email/email_confirmation_signup": "confirm_email",
    "account/email/password_reset_key": "reset_password",
    "account/email/unknown_account": "reset_password",
}

# A request that times out on a counter's lock gets HTTP 429, even below the limit. allauth's timeout of 1 s
# has no setting, and rejects some concurrent sign-ups from one IP address.
ratelimit.CACHE_LOCK_WAIT_TIMEOUT = 8

# allauth loads the adapter, and so this module, before it sends the signal.
password_reset.connect(complete_password_reset)


class AccountAdapter(DefaultAccountAdapter):
    def populate_username(self, request: HttpRequest, user: User) -> None:
        user.username = uuid.uuid4().hex

    def clean_email(self, email: str) -> str:
        try:
            return users.clean_email(email)
        except ServiceError as error:
            raise ValidationError(str(error)) from None

    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        is_confirmed: bool = super().confirm_email(request, email_address)
        if is_confirmed:
            # Concurrent or abandoned sign-ups leave unverified users with the same email address.
            _get_unconfirmed_users(email_address.email).delete()
            _require_new_password_if_signup_was_replaced(request, email_address)
        return is_confirmed

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home" if getattr(request.user, "membership", None) else "my_team")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Send the template `template_prefix` with `context` to `email`.

        A notification is sent after the commit, because allauth resets a password in a transaction, and is
        deferred if that fails. The failure of any other email ends the request on an error page.
        """
        request = self.request
        defaults = {"request": request, "email": email, "current_site": get_current_site(request)}
        message = self.render_mail(template_prefix, email, defaults | context)
        if context.get("is_notification"):
            transaction.on_commit(partial(mail.deliver_or_defer_message, message))
            return
        status = mail.deliver_message(message)
        is_rejected = status is mail.DeliveryStatus.REJECTED
        if status is mail.DeliveryStatus.SENT:
            request.is_mail_sent = True
        else:
            if action := _RATE_LIMIT_ACTIONS_BY_TEMPLATE.get(template_prefix):
                allauth_rate_limits.refund_recipient_limit(request, action, email)
            raise ImmediateHttpResponse(
                _render_mail_not_sent(request, 400 if is_rejected else 503, email, is_rejected=is_rejected)
            )

    def send_notification_mail(
        self,
        template_prefix: str,
        user: User,
        context: dict[str, Any] | None = None,
        email: str | None = None,
    ) -> None:
        super().send_notification_mail(
            template_prefix, user, {**(context or {}), "is_notification": True}, email
        )

    def respond_email_verification_sent(self, request: HttpRequest, user: User | None) -> Any:
        # allauth skips a rate-limited email silently.
        if not getattr(request, "is_mail_sent", False):
            return _render_confirmation_limit(request, user.email if user else request.POST.get("email", ""))
        return super().respond_email_verification_sent(request, user)


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def get_app(self, *args: Any, **kwargs: Any) -> SocialApp:
        try:
            return super().get_app(*args, **kwargs)
        except SocialApp.DoesNotExist:
            raise Http404("GitHub sign-in is not set up on this site.") from None


class _ReplacingSignupForm(account_forms.BaseSignupForm):
    """Replaces an unconfirmed sign-up, or another user's unconfirmed email change, with the same address."""

    account_already_exists: bool

    def try_save(self, request: HttpRequest) -> Any:
        email = self.cleaned_data["email"]
        # Checked first, because replacing a sign-up invalidates its link.
        if allauth_rate_limits.get_wait_time(request, "confirm_email", email):
            return None, _render_confirmation_limit(request, email)
        if self.account_already_exists:
            _get_unconfirmed_users(email).filter(is_active=True).delete()
            if not User.objects.filter(email=email).exists():
                EmailAddress.objects.filter(email=email, verified=False).delete()
                self.account_already_exists = False
        user, response = super().try_save(request)
        if user:
            request.session[_SIGNUP_SESSION_KEY] = {"email": email, "user_id": user.pk}
        return user, response


class SignupForm(_ReplacingSignupForm, account_forms.SignupForm):
    def try_save(self, request: HttpRequest) -> Any:
        # A repeated POST must not invalidate the link of the first. It is detected by its credentials and
        # not by the account's state, so that the response does not reveal whether the account exists.
        email = self.cleaned_data["email"]
        digest = salted_hmac(
            "accounts.signup", self.cleaned_data["password1"], algorithm="sha256"
        ).hexdigest()
        cache_key = _build_signup_cache_key(email)
        if not cache.add(cache_key, digest, DUPLICATE_SIGNUP_WINDOW_SECONDS):
            if cache.get(cache_key) == digest:
                return None, redirect("account_email_verification_sent")
            cache.set(cache_key, digest, DUPLICATE_SIGNUP_WINDOW_SECONDS)
        return super().try_save(request)


class SocialSignupForm(_ReplacingSignupForm, social_forms.SignupForm):
    pass


class ResetPasswordForm(account_forms.ResetPasswordForm):
    """Sends a reset link only to a user's primary address, never to a pending email change."""

    users: list[User]

    def clean_email(self) -> str:
        email: str = super().clean_email()
        self.users = [user for user in self.users if user.email == email.lower()]
        return email


def _get_unconfirmed_users(email: str) -> QuerySet[User]:
    candidates = User.objects.filter(email=email, last_login=None, is_staff=False, memberships=None)
    return candidates.exclude(emailaddress__verified=True)


def _require_new_password_if_signup_was_replaced(request: HttpRequest, address: EmailAddress) -> None:
    """Discard the credentials of `address.user` if they replaced this session's sign-up.

    Anyone can sign up with another person's address, so they may be a third party's.
    """
    signup = request.session.pop(_SIGNUP_SESSION_KEY, None)
    is_password_reset = getattr(request.resolver_match, "url_name", "") == "account_reset_password_from_key"
    if not signup or is_password_reset or signup["email"] != address.email:
        return
    user = address.user
    if signup["user_id"] != user.pk and user.last_login is None:
        user.set_unusable_password()
        user.save(update_fields=["password"])
        user.socialaccount_set.all().delete()
        messages.warning(request, "This address was also signed up in another browser. Choose your password.")
        raise ImmediateHttpResponse(redirect(organisers.build_password_reset_url(user, "")))


def _build_signup_cache_key(email: str) -> str:
    return f"signup:{users.compute_email_digest(email)}"


def _render_confirmation_limit(request: HttpRequest, email: str) -> HttpResponse:
    wait_time = allauth_rate_limits.get_wait_time(request, "confirm_email", email)
    return _render_mail_not_sent(request, 429, email, wait_time=wait_time)


def _render_mail_not_sent(request: HttpRequest, status_code: int, email: str, **context: Any) -> HttpResponse:
    # The retry of a sign-up that sent no email is not a duplicate.
    cache.delete(_build_signup_cache_key(email))
    return render(request, "account/mail_not_sent.html", {"email": email, **context}, status=status_code)
