from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def is_email_enabled() -> bool:
    return bool(settings.IS_EMAIL_CONFIGURED)
