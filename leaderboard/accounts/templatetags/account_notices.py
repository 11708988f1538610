"""Template tags for notices on pages whose views do not supply their data."""

from django import template
from django.template import RequestContext

from leaderboard.accounts import allauth_rate_limits, invitations, ownership
from leaderboard.accounts.models import User

# The other pages have only limits of one minute.
_ACTIONS_BY_URL_NAME = {
    "account_login": "login",
    "account_reset_password": "reset_password",
    "account_signup": "signup",
}

register = template.Library()
register.simple_tag(ownership.get_undoable_transfers)


@register.simple_tag(takes_context=True)
def get_invitation_link_problem(context: RequestContext) -> str | None:
    """Return why the user of `context` cannot accept the invitation in the query string, or None."""
    user, key = context.request.user, context.request.GET.get("invitation")
    return invitations.describe_link_problem(user, key) if key and isinstance(user, User) else None


@register.simple_tag(takes_context=True)
def get_request_wait_time(context: RequestContext) -> str | None:
    """Return the time until the rate-limited request of `context` can be repeated, or None if unknown."""
    request = context.request
    action = _ACTIONS_BY_URL_NAME.get(getattr(request.resolver_match, "url_name", ""))
    return action and allauth_rate_limits.get_wait_time(request, action, request.POST.get("email", ""))


@register.simple_tag(takes_context=True)
def get_confirmation_wait_time(context: RequestContext, email: str) -> str | None:
    """Return the time until the request of `context` can send `email` another link, or None if it can."""
    return allauth_rate_limits.get_wait_time(context.request, "confirm_email", email)
