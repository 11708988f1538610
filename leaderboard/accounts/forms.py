"""Forms only parse input. Services validate it, and `FormPage` adds their errors to the form."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest

from evaluation.datasets.base import Licence
from leaderboard.accounts.licence import MAX_HOLDER_LENGTH
from leaderboard.accounts.models import User
from leaderboard.accounts.names import MAX_NAME_LENGTH
from leaderboard.accounts.time_zones import get_time_zone_choices

TIME_ZONE_HELP_TEXT = "Deadlines and the time at which your quota resets are shown in this zone."


class SignupFieldsForm(forms.Form):
    time_zone = forms.ChoiceField(
        choices=get_time_zone_choices,
        initial="UTC",
        required=False,
        help_text=TIME_ZONE_HELP_TEXT,
        widget=forms.Select({"data-zone": "detect"}),
    )
    field_order = ["email", "password1", "time_zone"]

    def signup(self, request: HttpRequest, user: User) -> None:
        user.time_zone = self.cleaned_data["time_zone"] or "UTC"
        user.save(update_fields=["time_zone"])


class PreferencesForm(forms.Form):
    time_zone = forms.ChoiceField(
        choices=get_time_zone_choices,
        help_text=TIME_ZONE_HELP_TEXT,
        widget=forms.Select({"data-zone": "offer"}),
    )
    mail_slow_results = forms.BooleanField(
        required=False,
        label=f"Mail me when a result takes more than {settings.SLOW_RESULT_THRESHOLD_SECONDS:g} seconds",
    )


class TeamNameForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=MAX_NAME_LENGTH, help_text="Shown on the boards.")


class InvitationForm(forms.Form):
    email = forms.EmailField(label="Email address", max_length=254)


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH, help_text="Where you will use it, such as “laptop” or “cluster”."
    )


class LicenceForm(forms.Form):
    holder = forms.CharField(
        label="Licence holder",
        max_length=MAX_HOLDER_LENGTH,
        required=False,
        help_text="The person or institution that signed it. Only organisers see this.",
    )
    confirmed = forms.BooleanField()

    def __init__(self, *args: Any, licence: Licence, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["confirmed"].label = f"I hold the {licence.name} licence, or work under my institution's"


class AccountDeletionForm(forms.Form):
    email = forms.CharField(label="Type your email address", widget=forms.EmailInput({"autocomplete": "off"}))
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not user.has_usable_password():
            del self.fields["password"]


class FirstOrganiserForm(SignupFieldsForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))
    password1 = forms.CharField(
        label="Password",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
