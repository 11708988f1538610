"""Serializers of the API's requests and responses."""

from typing import Any

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers
from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
    UUIDField,
)

from leaderboard.accounts.names import normalize_line
from leaderboard.submissions.models import HTTP_URL_VALIDATOR, METADATA_FIELDS, Part, Status, Submission

MAX_PROVENANCE_LENGTH = 4000


class MetricDictField(DictField):
    def to_representation(self, value: Any) -> Any:
        """Return `value` unchanged: it is JSON already, and converting it takes 25% of a ranking's time."""
        return value


def build_metrics_field(**options: Any) -> DictField:
    """Return a nullable field of values by metric key. `options` are passed to the field."""
    return MetricDictField(child=FloatField(allow_null=True), allow_null=True, **options)


def build_intervals_field(**options: Any) -> DictField:
    """Return a nullable field of [lower, upper] bounds by metric key. `options` are passed to the field."""
    bounds_field = ListField(child=FloatField(), min_length=2, max_length=2, allow_null=True)
    return MetricDictField(child=bounds_field, allow_null=True, **options)


class ResponseSerializer(serializers.Serializer):  # type: ignore[type-arg]
    pass


class ColumnSerializer(ResponseSerializer):
    key = CharField()
    label = CharField()  # type: ignore[assignment]
    group = CharField()
    help = CharField(source="help_text")
    headline = BooleanField(source="is_visible_by_default")
    higher_is_better = BooleanField()


class RulesSerializer(ResponseSerializer):
    state = ChoiceField(["open", "upcoming", "paused", "closed", "archived"], source="get_state")
    opens_at = DateTimeField(allow_null=True)
    closes_at = DateTimeField(allow_null=True)
    daily_limit = IntegerField(allow_null=True)
    total_limit = IntegerField(allow_null=True)
    paused = BooleanField()
    revealed_at = DateTimeField(allow_null=True)
    review_threshold = FloatField(
        source="effective_review_threshold",
        allow_null=True,
        help_text="A better `review_metric` has no rank until an organiser verifies the entry.",
    )
    review_metric = CharField(source="review_column.key")


class QuotaSerializer(ResponseSerializer):
    """Null stands for no limit."""

    left = IntegerField(source="remaining_count", allow_null=True)
    daily_left = IntegerField(source="daily_remaining", allow_null=True)
    total_left = IntegerField(source="total_remaining", allow_null=True)
    resets_at = DateTimeField(help_text="In your account's time zone.")


class DownloadSerializer(ResponseSerializer):
    name = CharField()
    url = CharField()
    sha256 = CharField()
    size = IntegerField(source="size_bytes")


class BoardSerializer(ResponseSerializer):
    track = CharField()
    split = CharField()
    dataset = CharField(source="dataset_spec.name")
    title = CharField()
    url = CharField(source="get_absolute_url")
    hidden = BooleanField()
    made_up = BooleanField(source="is_synthetic", help_text="Whether this is the generated sample dataset.")
    samples = IntegerField(source="edition.sample_count")
    parts = ListField(source="edition.parts", child=ChoiceField(Part.values))
    dataset_version = CharField(source="edition.dataset.checksum")
    protocol_version = IntegerField(source="edition.protocol_version")
    annotation_file = CharField(
        source="edition.annotation_file",
        allow_blank=True,
        help_text="Empty unless the dataset has alternatives.",
    )
    ranked_by = CharField(source="track_spec.ranking_metric")
    shown_beside = CharField(source="track_spec.secondary_metric", allow_null=True)
    columns = ColumnSerializer(source="track_spec.columns", many=True)
    rules = RulesSerializer(source="*")


class ClassSupportSerializer(ResponseSerializer):
    metric = CharField()
    class_type = CharField()
    unit = CharField()
    counts = DictField(child=IntegerField())


class BoardDetailSerializer(BoardSerializer):
    class_support = ClassSupportSerializer(
        source="edition.class_support", many=True, help_text="The sample counts behind a mean over classes."
    )
    max_upload_bytes = IntegerField()
    quota = QuotaSerializer(allow_null=True, help_text="Your team's; null without one.")
    downloads = DownloadSerializer(many=True)


class EntrySerializer(ResponseSerializer):
    rank = IntegerField(
        allow_null=True, help_text="Null unless it is its team's best named, or best anonymous, public entry."
    )
    id = UUIDField(source="uid", allow_null=True, help_text="Null for a private entry in a frozen ranking.")
    team = CharField()
    method = CharField()
    metrics = build_metrics_field()
    intervals = build_intervals_field(help_text="95% intervals.")
    url = CharField(allow_null=True)
    created_at = DateTimeField(allow_null=True)
    description = CharField()
    paper_url = CharField()
    code_url = CharField()
    representation = CharField()
    training_data = CharField()
    anonymous = BooleanField()
    reference = BooleanField()
    verified = BooleanField()
    provenance = DictField()


class LeaderboardRowSerializer(EntrySerializer):
    tied_with_leader = BooleanField(help_text="A paired test cannot tell it from the leader.")


@extend_schema_serializer(component_name="Problem")
class ValidationIssueSerializer(ResponseSerializer):
    message = CharField()
    fix = CharField()
    id = CharField(allow_null=True)
    place = CharField(allow_null=True)


class StandingSerializer(ResponseSerializer):
    challenge = CharField(source="challenge_slug", allow_null=True, help_text="Null outside a challenge.")
    exclusion_reason = CharField(help_text="Why the entry does not count. Empty if it is eligible.")
    final_rank = IntegerField(allow_null=True, help_text="After the reveal, of its team's final entry.")


class SubmissionSerializer(EntrySerializer):
    """Warnings, errors and the fields after them are filled in for the entry's team and the organisers."""

    status = ChoiceField(Status.values)
    track = CharField(source="board.track")
    split = CharField(source="board.split")
    public = BooleanField()
    would_rank = IntegerField(
        source="hypothetical_rank",
        allow_null=True,
        help_text="The place that its score earns on the board. "
        "Null if it is withdrawn, hidden or awaiting review.",
    )
    awaiting_review = BooleanField(help_text="It has no rank until an organiser verifies it.")
    final_metrics = build_metrics_field(help_text="Of a hidden split, once the organiser has revealed them.")
    final_intervals = build_intervals_field()
    warnings = ListField(child=CharField())
    error_count = IntegerField()
    file_name = CharField()
    hidden_reason = CharField()
    withdrawn = BooleanField()
    picked = BooleanField(source="is_final_selection")
    ban_reason = CharField()
    standings = StandingSerializer(many=True, help_text="One for each challenge of its board.")

    def get_fields(self) -> dict[str, Any]:
        # A class attribute would shadow the `Serializer.errors` property.
        return super().get_fields() | {
            "errors": ValidationIssueSerializer(many=True, help_text="The first 20.")
        }


@extend_schema_serializer(component_name="Description")
class MetadataSerializer(serializers.ModelSerializer):  # type: ignore[type-arg]
    class Meta:
        model = Submission
        fields: tuple[str, ...] = METADATA_FIELDS
        extra_kwargs = {name: {"validators": [HTTP_URL_VALIDATOR]} for name in ("paper_url", "code_url")}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # Reject unknown fields: ignoring a misspelt `anonymous` would publish the team's name.
        if unknown_fields := self.initial_data.keys() - {*self.fields, "csrfmiddlewaretoken"}:
            error_message = f"There is no such field. The fields are {', '.join(self.fields)}."
            raise serializers.ValidationError({normalize_line(min(unknown_fields))[:40]: error_message})
        return attrs


@extend_schema_serializer(component_name="Upload")
class UploadSerializer(MetadataSerializer):
    file = serializers.FileField(
        allow_empty_file=True,
        error_messages={"invalid": "This is text, not a file. With curl, write -F file=@PATH, with the @."},
    )
    reference = BooleanField(required=False, help_text="Organisers only: make it a reference entry.")
    provenance = serializers.JSONField(required=False, help_text="Of a reference entry: a flat JSON object.")

    class Meta(MetadataSerializer.Meta):
        fields = ("file", *METADATA_FIELDS, "reference", "provenance")

    def validate_provenance(self, value: Any) -> Any:
        is_flat = isinstance(value, dict) and all(isinstance(item, str | int) for item in value.values())
        text = "".join(f"{key}{item}" for key, item in value.items()) if is_flat else ""
        if not is_flat or len(text) > MAX_PROVENANCE_LENGTH or not text.isprintable():
            raise serializers.ValidationError(
                "Give a JSON object of texts and whole numbers, "
                f"of at most {MAX_PROVENANCE_LENGTH:,} characters."
            )
        return value


class AttributeProxy:
    """Exposes the attributes of `base` and the additional `attributes` to a serializer."""

    def __init__(self, base: object, **attributes: object) -> None:
        self.__dict__.update(attributes, _base=base)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base, name)
