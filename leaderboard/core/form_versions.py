"""Optimistic concurrency control for HTML forms.

A form's state maps labels to the values that the form displays or depends on, including the object that it
acts on. Its version is a digest of each value, sent in a hidden field and compared with the state on POST.
"""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Model, QuerySet
from django.http import HttpRequest, QueryDict
from django.utils import timezone
from django.utils.text import Truncator, normalize_newlines

from leaderboard.core.exceptions import ConflictError

VERSION_FIELD_NAME = "form_version"
MAX_DISPLAYED_VALUE_LENGTH = 200

type FormState = Mapping[str, object]


class StaleFormError(ConflictError):
    """The state of a form changed between its rendering and its submission."""


def encode_version(state: FormState) -> str:
    """Return the version of `state`: a `label digest:value digest` pair for each item."""
    return ",".join(f"{_compute_digest(label)}:{_compute_digest(value)}" for label, value in state.items())


def require_current_version(request: HttpRequest, state: FormState) -> None:
    """Raise StaleFormError, which lists the changes, if `request` has a version other than that of `state`.

    A request without a version, such as a script's, is accepted.
    """
    if VERSION_FIELD_NAME not in request.POST:
        return
    posted_digests = _decode_version(request)
    changes = [
        f"{label} is now {_format_value(value)}."
        for label, value in state.items()
        if posted_digests.pop(_compute_digest(label), None) != _compute_digest(value)
    ]
    if posted_digests:
        changes.append("Something that the form showed was removed.")
    if changes:
        raise StaleFormError(
            f"Nothing was saved, because the form is out of date. {' '.join(changes)} "
            "Check the page, then submit it again."
        )


def get_initial_state(form: forms.BaseForm, label_prefix: str = "") -> dict[str, object]:
    """Return the initial values of the visible fields of `form`, keyed by `label_prefix` and their labels."""
    return {f"{label_prefix}{field.label}": field.initial for field in form.visible_fields()}


def merge_current_values(request: HttpRequest, form: forms.BaseForm, label_prefix: str = "") -> None:
    """Three-way merge the stale, validated `form`: a field that the user did not edit gets its current value.

    The version in `request` is the merge base, and `label_prefix` is as in `get_initial_state`. Submitting
    the merged form therefore applies the user's edits without reverting the concurrent changes.
    """
    posted_digests, data = _decode_version(request), request.POST.copy()
    for field in form.visible_fields():
        base_digest = posted_digests.get(_compute_digest(f"{label_prefix}{field.label}"))
        if field.name in form.cleaned_data and _compute_digest(form.cleaned_data[field.name]) == base_digest:
            _write_initial_value(data, field)
    form.data = data


def _write_initial_value(data: QueryDict, field: forms.BoundField) -> None:
    widget, value = field.field.widget, field.field.prepare_value(field.initial)
    if isinstance(widget, forms.MultiWidget):
        parts: Any = value if isinstance(value, list) else widget.decompress(value)
        for suffix, part in zip(widget.widgets_names, parts, strict=True):  # type: ignore[attr-defined]
            data[field.html_name + suffix] = part
    else:
        data.setlist(field.html_name, value if isinstance(value, list) else [value])


def _decode_version(request: HttpRequest) -> dict[str, str]:
    pairs = request.POST.get(VERSION_FIELD_NAME, "").split(",")
    return {label: value for label, _, value in (pair.partition(":") for pair in pairs if pair)}


def _compute_digest(value: object) -> str:
    match value:
        case Model():
            text = str(value.pk)
        case list() | QuerySet():
            text = ",".join(sorted(map(_compute_digest, value)))
        case datetime():  # The text includes the time zone, in which the form's input is interpreted.
            text = _format_value(value)
        case _:
            text = "" if value is None else normalize_newlines(str(value)).strip()
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _format_value(value: object) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case None | "" | []:
            return "empty"
        case datetime():
            return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S} ({timezone.get_current_timezone_name()})"
        case list() | QuerySet():
            return ", ".join(map(_format_value, value))
    return f"“{Truncator(str(value)).chars(MAX_DISPLAYED_VALUE_LENGTH)}”"
