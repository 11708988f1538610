"""The form that creates or edits a challenge. Its `cleaned_data` is the input of `editing.save_challenge`."""

from typing import Any

from django import forms

from leaderboard.boards.date_fields import TimeZoneModelForm
from leaderboard.challenges.models import Challenge

REGISTRATION_CHOICES = [("unknown", "If a board is hidden"), ("true", "Yes"), ("false", "No")]


class ChallengeForm(TimeZoneModelForm):
    requires_registration = forms.NullBooleanField(
        help_text=Challenge._meta.get_field("requires_registration").help_text
    )

    class Meta:
        model = Challenge
        fields = ["name", "slug", "boards", "opens_at", "closes_at", "rules", "contact", "requires_code"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        is_new = self.instance.pk is None
        self.initial["requires_registration"] = None if is_new else self.instance.requires_registration
        self.fields["requires_registration"].widget.choices = REGISTRATION_CHOICES[0 if is_new else 1 :]

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("requires_registration") is None:  # The service applies the default.
            self.cleaned_data.pop("requires_registration", None)
