"""Names the time zone in which a form's date fields are read."""

from typing import Any

from django import forms
from django.utils import timezone


def add_time_zone_help(field: forms.Field) -> None:
    """Append the active time zone to the help text of `field`, if it takes a date and a time."""
    if isinstance(field, forms.DateTimeField | forms.SplitDateTimeField):
        field.help_text = f"{field.help_text} Time zone: {timezone.get_current_timezone_name()}.".lstrip()


class TimeZoneModelForm(forms.ModelForm):  # type: ignore[type-arg]
    """A model form whose date fields name the active time zone."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            add_time_zone_help(field)
