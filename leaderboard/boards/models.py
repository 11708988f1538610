import secrets
from dataclasses import replace
from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone

from evaluation.datasets import DATASETS
from evaluation.datasets.base import AnyDatasetSpec
from evaluation.tracks import TRACKS
from evaluation.tracks.base import AnyTrack, MetricColumn

DEFAULT_PUBLIC_DAILY_LIMIT = 100
DEFAULT_HIDDEN_DAILY_LIMIT = 3


def generate_revision() -> int:
    """Return a random revision. A counter would repeat cached revisions after a database restore."""
    return secrets.randbits(62)


def build_date_order_constraint(model_name: str) -> models.CheckConstraint:
    """Return the constraint `closes_at > opens_at`, with a name prefixed by `model_name`."""
    return models.CheckConstraint(
        condition=models.Q(closes_at__gt=models.F("opens_at")),
        name=f"{model_name}_closes_after_opening",
        violation_error_message="The closing time must come after the opening time.",
    )


class DatasetVersion(models.Model):
    """The result of one import. It is immutable, so derived data can be cached indefinitely."""

    class Kind(models.TextChoices):
        SAMPLE = "sample"
        REAL = "real"
        HIDDEN = "hidden"

    dataset_name = models.CharField(max_length=40)
    checksum = models.CharField(max_length=64, unique=True)
    kind = models.CharField(max_length=8, choices=Kind)
    file = models.FileField(max_length=255, help_text="The dataset, or a hidden split's key to its ids.")
    secret = models.CharField(
        max_length=64, blank=True, help_text="Of a hidden split: what its ids are made with."
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} {self.checksum[:8]}"

    @property
    def dataset_spec(self) -> AnyDatasetSpec:
        return DATASETS[self.dataset_name]


class Board(models.Model):
    """One track on one split."""

    track = models.CharField(max_length=40)
    split = models.SlugField(max_length=40)
    kind = models.CharField(max_length=8, choices=DatasetVersion.Kind)
    # Null only inside the transaction that creates the board and its first edition.
    current = models.OneToOneField("Edition", models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False, help_text="Readable, but unlisted and closed.")
    paused = models.BooleanField(default=False, help_text="Takes no uploads for now.")
    opens_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True)
    daily_limit = models.PositiveIntegerField(
        null=True,
        blank=True,
        default=DEFAULT_PUBLIC_DAILY_LIMIT,
        help_text="Per team and UTC day. Empty for none.",
    )
    total_limit = models.PositiveIntegerField(null=True, blank=True, help_text="Per team. Empty for none.")
    ranking_metric = models.CharField(
        max_length=40,
        blank=True,
        help_text="A metric's key, or empty for the track's. It is fixed once the board opens.",
    )
    requires_review = models.BooleanField(
        default=True, help_text="On a public board, an implausible score has no rank until it is verified."
    )
    review_threshold = models.FloatField(
        null=True,
        blank=True,
        help_text="A better value of the track's ranking metric is implausible. Empty for the track's.",
    )
    rows_fingerprint = models.CharField(
        max_length=100, blank=True, help_text="The rules under which its leaderboard rows were built."
    )
    revealed_at = models.DateTimeField(null=True, blank=True)
    revision = models.PositiveBigIntegerField(
        default=generate_revision, help_text="Changes with what it shows."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["track", "split"], name="one_board_per_track_and_split"),
            build_date_order_constraint("board"),
        ]

    def __str__(self) -> str:
        return f"{self.track}/{self.split}"

    def get_absolute_url(self) -> str:
        return reverse("board", args=[self.track, self.split])

    @property
    def edition(self) -> Edition:
        assert self.current is not None
        return self.current

    @property
    def track_spec(self) -> AnyTrack:
        """The board's track, with the board's `ranking_metric`."""
        track = TRACKS[self.track]
        if self.ranking_metric in ("", track.ranking_metric):
            return track
        is_swapped = self.ranking_metric == track.secondary_metric
        return replace(
            track,
            ranking_metric=self.ranking_metric,
            secondary_metric=track.ranking_metric if is_swapped else track.secondary_metric,
        )

    @property
    def review_column(self) -> MetricColumn:
        """The metric that `effective_review_threshold` applies to, whichever the board ranks by."""
        return TRACKS[self.track].ranking_column

    @property
    def default_review_threshold(self) -> float | None:
        return TRACKS[self.track].review_threshold

    @property
    def effective_review_threshold(self) -> float | None:
        """The best value of `review_column` that is ranked without review, or None if all are."""
        if self.hidden or not self.requires_review:
            return None
        return self.default_review_threshold if self.review_threshold is None else self.review_threshold

    @property
    def dataset_spec(self) -> AnyDatasetSpec:
        return self.track_spec.dataset

    @property
    def has_explorer(self) -> bool:
        return not self.archived and self.dataset_spec.explorer is not None

    @property
    def has_current_protocol(self) -> bool:
        return self.edition.protocol_version == self.track_spec.protocol_version

    @property
    def title(self) -> str:
        return f"{self.track_spec.title} · {self.split}"

    @property
    def hidden(self) -> bool:
        return self.kind == DatasetVersion.Kind.HIDDEN

    @property
    def is_synthetic(self) -> bool:
        return self.kind == DatasetVersion.Kind.SAMPLE

    def lock_submissions(self) -> None:
        """Lock the board's submissions until the transaction ends. The lock order puts them before it."""
        list(self.submissions.select_for_update(no_key=True).values_list("pk"))

    def lock_and_bump_revision(self) -> None:
        """Invalidate the board's caches, lock its row until the transaction ends, and reload its fields."""
        Board.objects.filter(pk=self.pk).update(revision=generate_revision())
        self.refresh_from_db()

    def get_edition_id_at(self, timestamp: datetime) -> int:
        """Return the id of the edition that the board showed at `timestamp`, or else of its first one."""
        if timestamp >= timezone.now():
            return self.edition.pk
        changes = EditionChange.objects.filter(edition__board=self, changed_at__lte=timestamp)
        return changes.values_list("edition", flat=True).last() or self.editions.earliest("pk").pk

    def get_state(self, timestamp: datetime | None = None) -> str:
        """Return `open`, `archived`, `closed`, `upcoming` or `paused` at `timestamp` (default: now)."""
        timestamp = timestamp or timezone.now()
        if self.archived:
            return "archived"
        if self.has_closed(timestamp):
            return "closed"
        if not self.has_opened(timestamp):
            return "upcoming"
        return "paused" if self.paused else "open"

    def has_opened(self, timestamp: datetime | None = None) -> bool:
        """Return whether the board has opened by `timestamp` (default: now).

        A hidden board requires an explicit `opens_at`, because publishing its inputs is irreversible.
        """
        return (timestamp or timezone.now()) >= self.opens_at if self.opens_at else not self.hidden

    def has_closed(self, timestamp: datetime | None = None) -> bool:
        """Return whether the board is revealed, or `timestamp` (default: now) is after `closes_at`."""
        return bool(self.revealed_at or (self.closes_at and (timestamp or timezone.now()) > self.closes_at))


class Edition(models.Model):
    """A board on one dataset version and one protocol version. Only scores of one edition are compared."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="editions")
    dataset = models.ForeignKey(DatasetVersion, models.PROTECT, related_name="editions")
    protocol_version = models.PositiveIntegerField()
    statistics_version = models.PositiveIntegerField(default=1, help_text="That its files were built for.")
    task_file = models.FileField(max_length=255)
    sample_count = models.PositiveIntegerField()
    parts = models.JSONField(help_text="Of live and final, those that it has.")
    class_support = models.JSONField(default=list, help_text="ClassSupport objects. Empty on a hidden split.")
    annotation_file = models.CharField(
        max_length=200, blank=True, default="", db_default="", help_text="If the dataset has alternatives."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["board", "dataset", "protocol_version"], name="one_edition_per_version"
            )
        ]

    def __str__(self) -> str:
        return f"data {self.dataset.checksum[:8]}, protocol {self.protocol_version}"


class EditionChange(models.Model):
    """Records when an edition became its board's current one. A closed challenge keeps that of its close."""

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["changed_at", "pk"]

    def __str__(self) -> str:
        return f"{self.edition} since {self.changed_at}"


class Download(models.Model):
    """A published file of an edition, stored gzipped. `sha256` and `size` describe the uncompressed file."""

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="downloads")
    kind = models.SlugField(help_text="inputs, vocabulary, labels, train or example")
    name = models.CharField(max_length=100)
    file = models.FileField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["edition", "kind"], name="one_download_per_kind")]

    def __str__(self) -> str:
        return self.name


class Attachment(models.Model):
    """Frames or features that the organiser adds to a board's gated downloads."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=100)
    file = models.FileField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["board", "name"], name="one_attachment_per_name")]

    def __str__(self) -> str:
        return self.name


class Frame(models.Model):
    """A key frame of a public split that the organiser supplied, for the clip explorer."""

    dataset_name = models.CharField(max_length=40)
    name = models.CharField(max_length=200, help_text="<graph id>/<frame name>")
    file = models.FileField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset_name", "name"], name="one_frame_per_name")]

    def __str__(self) -> str:
        return self.name
