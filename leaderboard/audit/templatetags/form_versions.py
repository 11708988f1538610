from django import template
from django.utils.html import format_html

from leaderboard.core.form_versions import VERSION_FIELD_NAME, FormState, encode_version

register = template.Library()


@register.simple_tag(name="version_field")
def render_version_field(state: FormState) -> str:
    """Return the hidden input that holds the version of `state`."""
    return format_html(
        '<input type="hidden" name="{}" value="{}">', VERSION_FIELD_NAME, encode_version(state)
    )
