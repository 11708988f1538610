"""The console's forms. Services validate the rules, so these only parse."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django import forms
from django.db.models import Q

from evaluation.datasets import DATASETS
from evaluation.tracks import TRACKS
from evaluation.tracks.base import AnyTrack, Track
from leaderboard.accounts.models import Team
from leaderboard.audit.models import Event
from leaderboard.boards.date_fields import TimeZoneModelForm
from leaderboard.boards.models import Board
from leaderboard.boards.rules import DATE_FIELDS, REVIEW_FIELDS, RULE_FIELDS
from leaderboard.boards.selectors import get_all_boards
from leaderboard.challenges.forms import ChallengeForm
from leaderboard.challenges.models import Challenge
from leaderboard.core.form_fields import MultilineCharField
from leaderboard.importer.hidden_splits import MAX_SPLIT_NAME_LENGTH

MAX_REASON_LENGTH = 1000
ENTRY_STATES = {
    "": "Any",
    "review": "Awaiting review",
    "pending": "Queued or running",
    "failed": "Failed",
    "invalid": "Invalid",
    "hidden": "Hidden",
}


class DirectoryField(forms.CharField):
    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not Path(value).is_absolute():
            raise forms.ValidationError("Enter an absolute path, such as /srv/data.")


class ImportDataForm(forms.Form):
    dataset_name = forms.ChoiceField(
        label="Dataset", choices=lambda: [(name, spec.title) for name, spec in DATASETS.items()]
    )
    archive = forms.FileField(label="Zip file", required=False, help_text="The source directory, zipped.")
    directory = DirectoryField(
        label="Directory on the server",
        required=False,
        help_text="Without a zip file or a directory, the authors' files are downloaded.",
    )
    invalidate_entries = forms.BooleanField(
        label="Invalidate entries that do not fit the new data",
        required=False,
        help_text="Otherwise such an import changes nothing, and reports their number.",
    )

    def clean(self) -> None:
        if self.cleaned_data.get("archive") and self.cleaned_data.get("directory"):
            raise forms.ValidationError("Give either a zip file or a directory, not both.")


class HiddenSplitForm(forms.Form):
    master_file = forms.FileField(help_text="It is never served, and is deleted after the import or a day.")
    split = forms.SlugField(
        label="Split name",
        max_length=MAX_SPLIT_NAME_LENGTH,
        initial="test",
        help_text="The name of an existing hidden split corrects its labels.",
    )
    track_names = forms.MultipleChoiceField(
        label="Tracks",
        choices=lambda: [(track.name, track.title) for track in list_hidden_split_tracks()],
        widget=forms.CheckboxSelectMultiple,
        help_text="The videos are divided among them, because one track's inputs reveal another's targets.",
    )
    live_share = forms.FloatField(
        min_value=0,
        max_value=1,
        initial=0,
        help_text="The share of clips whose score teams see at once, such as 0.5. With 0, they see none.",
    )
    reason = forms.CharField(
        label="Reason for a correction",
        required=False,
        max_length=MAX_REASON_LENGTH,
        help_text="If the split is revealed, its challenge's page shows this.",
    )


class AttachmentForm(forms.Form):
    upload = forms.FileField(label="File", help_text="It replaces an attachment with the same name.")


class FramesForm(forms.Form):
    master_file = forms.FileField(help_text="The file that this split was imported from.")
    video_directory = DirectoryField(help_text="On the server, with a file <clip uid>.mp4 for each clip.")
    allow_missing = forms.BooleanField(label="Use blank frames for missing videos", required=False)


class BoardRulesForm(TimeZoneModelForm):
    class Meta:
        model = Board
        fields = RULE_FIELDS

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _use_date_pickers(self)
        track = TRACKS[self.instance.track]
        self.fields["ranking_metric"] = forms.ChoiceField(
            choices=[
                ("", f"The track's: {track.ranking_column.title}"),
                *((column.key, column.title) for column in track.columns),
            ],
            required=False,
            help_text="It is fixed once the board opens.",
        )
        if self.instance.hidden:
            for name in REVIEW_FIELDS:
                del self.fields[name]


class ConsoleChallengeForm(ChallengeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _use_date_pickers(self)
        current_ids = [board.pk for board in self.initial.get("boards", ())]
        self.fields["boards"] = BoardsField(
            get_all_boards().filter(Q(archived=False) | Q(pk__in=current_ids)),
            widget=forms.CheckboxSelectMultiple,
            help_text=self.fields["boards"].help_text,
        )
        self.fields["slug"].help_text = "The last part of its address, such as workshop-2027."


class BoardsField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Board) -> str:
        return f"{obj} (hidden)" if obj.hidden else str(obj)


class AnnouncementForm(forms.Form):
    title = forms.CharField(max_length=200)
    text = MultilineCharField()
    send_email = forms.BooleanField(label="Also mail it to the teams", required=False)


class DecisionForm(forms.Form):
    """A reason, and the value of the button that was pressed."""

    reason = MultilineCharField(
        required=False,
        max_length=MAX_REASON_LENGTH,
        widget=forms.Textarea({"rows": 3}),
        help_text="The team reads it. If a final result changes, it is public on the challenge's page.",
    )

    def __init__(self, *args: Any, decisions: Iterable[str]) -> None:
        super().__init__(*args)
        self._decisions = set(decisions)

    def clean(self) -> None:
        if (decision := self.data.get("decision")) not in self._decisions:
            raise forms.ValidationError("Press one of the form's buttons.")
        self.cleaned_data["decision"] = decision


class SearchForm(forms.Form):
    search = forms.CharField(required=False)

    def get_filters(self) -> dict[str, Any]:
        """Return the valid, non-empty fields. The page shows the errors of the others."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class EntryFilterForm(SearchForm):
    state = forms.ChoiceField(choices=ENTRY_STATES, required=False)
    board = forms.ModelChoiceField(Board.objects.all(), required=False, empty_label="Any")
    challenge = forms.ModelChoiceField(Challenge.objects.all(), required=False, empty_label="Any")
    team = forms.ModelChoiceField(Team.objects.all(), required=False, widget=forms.HiddenInput)


def _list_action_choices() -> list[tuple[str, str]]:
    actions = Event.objects.order_by("action").values_list("action", flat=True).distinct()
    return [("", "Any"), *((action, action) for action in actions)]


class AuditFilterForm(SearchForm):
    action = forms.ChoiceField(choices=_list_action_choices, required=False)


def get_changed_values(form: forms.BaseForm) -> dict[str, Any]:
    """Return the edited fields of the valid `form`. An unedited date has lost its microseconds."""
    return {name: value for name, value in form.cleaned_data.items() if name in form.changed_data}


def _use_date_pickers(form: forms.BaseForm) -> None:
    for name in DATE_FIELDS:
        has_seconds = getattr(form.initial.get(name), "second", 0)
        form.fields[name].widget = forms.DateTimeInput(
            {"type": "datetime-local", "step": 1 if has_seconds else 60},
            "%Y-%m-%dT%H:%M:%S" if has_seconds else "%Y-%m-%dT%H:%M",
        )


def list_hidden_split_tracks() -> list[AnyTrack]:
    """Return the tracks that implement hidden sampling."""
    default_sampler = Track.iter_hidden_candidates
    return [track for track in TRACKS.values() if type(track).iter_hidden_candidates is not default_sampler]
