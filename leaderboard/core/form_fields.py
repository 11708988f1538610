"""Form fields that several apps use."""

from typing import Any

from django import forms
from django.utils.text import normalize_newlines


class MultilineCharField(forms.CharField):
    """Counts a line break as one character, like the browser's `maxlength`. Browsers send it as CRLF."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value and normalize_newlines(value))
