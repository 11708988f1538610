"""The forms of annotation projects. Services validate the rules, so these only parse."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.conf import settings
from django.forms.fields import InvalidJSONInput
from django.utils import timezone

from evaluation.annotation.blind_comparison import DEFAULT_RATER_COUNT
from evaluation.formats import limits
from evaluation.video.extraction import VIDEO_SUFFIXES
from leaderboard.annotation.comparisons.creation import MAX_RATER_COUNT, list_comparable_submissions
from leaderboard.annotation.models import (
    DEFAULT_ANNOTATOR_COUNT,
    DEFAULT_REFERENCE_INTERVAL,
    MAX_PROJECT_NAME_LENGTH,
    Action,
    Project,
)
from leaderboard.annotation.projects import MAX_ANNOTATOR_COUNT, MAX_REFERENCE_INTERVAL, ProjectSources
from leaderboard.boards.date_fields import add_time_zone_help
from leaderboard.console.forms import DirectoryField, HiddenSplitForm, SearchForm, list_hidden_split_tracks
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.form_fields import MultilineCharField
from leaderboard.submissions.models import Submission

MAX_EMAIL_COUNT = 100
MAX_FILE_NAME_BYTES = 255


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super().clean(file, initial) for file in data or ()]


class SourcesForm(forms.Form):
    videos = MultipleFileField(
        required=False,
        allow_empty_file=True,  # It is reported as damaged, and the other videos are kept.
        widget=MultipleFileInput({"accept": ",".join(VIDEO_SUFFIXES)}),
    )
    video_directory = DirectoryField(
        label="Or a video directory on the server",
        required=False,
        help_text="For videos of any size. The site and its workers must be able to read it.",
    )
    table = forms.FileField(
        label="Table of actions",
        required=False,
        help_text="With the columns video, pnr_seconds and narration, or Ego4D's hands-and-objects file.",
    )
    table_path = DirectoryField(label="Or the table's path on the server", required=False)
    should_mark = forms.BooleanField(
        label="Have members mark the actions of videos that have none", required=False, initial=True
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        max_file_count = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        field = self.fields["videos"]
        field.help_text = (
            f"Up to {max_file_count} files and {limits.MAX_UPLOAD_BYTES / 2**20:,.0f} MB at a time, "
            "including the table. You can add more later."
        )
        field.widget.attrs |= {
            "data-max-total-bytes": limits.MAX_UPLOAD_BYTES,
            "data-max-file-count": max_file_count,
        }

    def clean_table_path(self) -> str:
        path: str = self.cleaned_data["table_path"]
        if path and not Path(path).is_file():
            raise forms.ValidationError(f"{path} is not a file on the server.")
        return path

    def clean(self) -> None:
        if self.cleaned_data.get("table") and self.data.get("table_path"):
            raise forms.ValidationError("Give either a table or its path, not both.")

    @contextmanager
    def open_sources(self) -> Iterator[ProjectSources]:
        """Yield the sources of this valid form. An uploaded table is a temporary file with its own name."""
        values = self.cleaned_data
        table_path = Path(values["table_path"]) if values["table_path"] else None
        video_directory = Path(values["video_directory"]) if values["video_directory"] else None
        with TemporaryDirectory() as directory:
            if table := values["table"]:
                name = table.name.encode()[-MAX_FILE_NAME_BYTES:].decode(errors="ignore")
                table_path = Path(directory, name)
                with table_path.open("wb") as file:
                    file.writelines(table.chunks())
            try:
                yield ProjectSources(table_path, video_directory, values["videos"], values["should_mark"])
            except ServiceError as error:
                error.args = (str(error).replace(f"{directory}/", ""),)
                raise


class ProjectForm(SourcesForm):
    name = forms.CharField(
        max_length=MAX_PROJECT_NAME_LENGTH, help_text="Letters, digits and hyphens, such as kitchen-2027."
    )
    annotator_count = forms.IntegerField(
        label="Annotators per action",
        min_value=1,
        max_value=MAX_ANNOTATOR_COUNT,
        initial=DEFAULT_ANNOTATOR_COUNT,
        help_text="The project needs one more member than this, to validate.",
    )
    reference_interval = forms.IntegerField(
        min_value=2,
        max_value=MAX_REFERENCE_INTERVAL,
        initial=DEFAULT_REFERENCE_INTERVAL,
        help_text="Once you choose reference actions, about one in this many annotate tasks is one of them.",
    )
    field_order = ("name",)


class ProjectDeletionForm(forms.Form):
    name = forms.CharField(label="Type the project's name", widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, *args: Any, project: Project) -> None:
        super().__init__(*args)
        self._project = project

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self._project.name:
            raise forms.ValidationError(f"To delete the project, type “{self._project}”.")
        return self._project.name


class MembersForm(forms.Form):
    emails = MultilineCharField(
        label="Email addresses",
        widget=forms.Textarea({"rows": 4}),
        help_text="Separated by lines, spaces or commas. A new address gets an account.",
    )

    def clean_emails(self) -> list[str]:
        emails = re.findall(r"[^\s,;]+", self.cleaned_data["emails"])
        if not 1 <= len(emails) <= MAX_EMAIL_COUNT:
            raise forms.ValidationError(
                f"There are {len(emails):,} addresses; expected 1 to {MAX_EMAIL_COUNT}."
            )
        return emails


class ActionFilterForm(SearchForm):
    stage = forms.ChoiceField(choices=[("", "Any"), *Action.Stage.choices], required=False)
    reference = forms.ChoiceField(choices={"": "Any", "yes": "Yes", "no": "No"}, required=False)


class GraphField(forms.JSONField):
    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except RecursionError, ValueError:  # Django catches only JSONDecodeError.
            raise forms.ValidationError(self.error_messages["invalid"]) from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        """Return the text as it was entered. Django would parse it again."""
        return InvalidJSONInput(data or "")

    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class ReferenceGraphForm(forms.Form):
    graph = GraphField(
        widget=forms.Textarea({"rows": 8, "spellcheck": "false"}),
        help_text="JSON with triplets and groundings, as in the master file. It replaces the final graph.",
    )


class PublicationForm(HiddenSplitForm):
    master_file = None  # type: ignore[assignment]
    opens_at = forms.DateTimeField(
        label="Opening time",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        help_text="Without one, a new board stays closed until you open it.",
    )

    def __init__(self, *args: Any, project: Project) -> None:
        super().__init__(*args)
        add_time_zone_help(self.fields["opens_at"])
        self.fields["track_names"].choices = [  # type: ignore[attr-defined]
            (track.name, track.title)
            for track in list_hidden_split_tracks()
            if track.dataset.name == project.dataset_name
        ]


class EntriesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Submission) -> str:
        return f"{obj.method} ({obj.team}), {obj.board}, {timezone.localtime(obj.created_at):%Y-%m-%d %H:%M}"


class ComparisonForm(forms.Form):
    submissions = EntriesField(
        None,
        label="Entries",
        widget=forms.CheckboxSelectMultiple,
        help_text="Two or more of one board. Each pair is compared.",
    )
    rater_count = forms.IntegerField(
        label="Raters per clip", min_value=1, max_value=MAX_RATER_COUNT, initial=DEFAULT_RATER_COUNT
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        submissions = list_comparable_submissions().order_by("board", "team", "pk")
        self.fields["submissions"].queryset = submissions  # type: ignore[attr-defined]
