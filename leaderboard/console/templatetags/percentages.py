"""A template filter for rates."""

from django import template

from leaderboard.pages.templatetags.formatting import MISSING_VALUE_PLACEHOLDER

register = template.Library()


@register.filter
def format_percentage(rate: float | None) -> str:
    """Return `rate`, which is between 0 and 1, as a percentage with one decimal, or a dash for None."""
    return MISSING_VALUE_PLACEHOLDER if rate is None else f"{rate:.1%}"
