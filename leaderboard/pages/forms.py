"""The forms of the pages. The service functions enforce the business rules."""

from typing import Any
from uuid import uuid4

from django import forms
from django.db import models

from evaluation.submission_metadata import REPRESENTATION_LABELS, TRAINING_DATA_LABELS
from leaderboard.core.form_fields import MultilineCharField
from leaderboard.submissions.models import METADATA_FIELDS, Submission


def _build_form_field(field: models.Field[Any, Any], **kwargs: Any) -> forms.Field | None:
    if isinstance(field, models.URLField):
        # An invalid type="url" input in a closed <details> blocks submission without any message.
        kwargs |= {"assume_scheme": "https", "widget": forms.TextInput({"inputmode": "url"})}
    if isinstance(field, models.TextField):
        kwargs["form_class"] = MultilineCharField
    if field.choices:
        kwargs["choices"] = [("", "Not stated"), *field.choices]
    return field.formfield(**kwargs)


class SubmissionMetadataForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Submission
        fields = METADATA_FIELDS
        formfield_callback = _build_form_field
        labels = {
            "method": "Method name",
            "public": "Show it on the board",
            "anonymous": "Show it as anonymous",
        }
        help_texts = {"public": "Otherwise only your team and the organisers can see it."}
        widgets = {"description": forms.Textarea({"rows": 3})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""


class UploadForm(SubmissionMetadataForm):
    file = forms.FileField(label="Predictions file", allow_empty_file=True)
    reference = forms.BooleanField(label="Make it a reference entry", required=False)
    idempotency_key = forms.CharField(widget=forms.HiddenInput, required=False)

    @property
    def next_idempotency_key(self) -> str:
        """A new key for each response. A retry after a lost response reuses the previous key."""
        return str(uuid4())


class PublishForm(forms.Form):
    """`anonymous` is the value of the pressed button. Without it, the submission keeps its setting."""

    anonymous = forms.NullBooleanField()


class BoardFilterForm(forms.Form):
    q = forms.CharField(
        label="Search", required=False, widget=forms.SearchInput({"placeholder": "Method or team"})
    )
    representation = forms.ChoiceField(choices=[("", "Any"), *REPRESENTATION_LABELS.items()], required=False)
    training_data = forms.ChoiceField(choices=[("", "Any"), *TRAINING_DATA_LABELS.items()], required=False)
    entries = forms.ChoiceField(choices=[("", "Best per team"), ("all", "All entries")], required=False)
    metrics = forms.ChoiceField(choices=[("", "Main metrics"), ("all", "All metrics")], required=False)
