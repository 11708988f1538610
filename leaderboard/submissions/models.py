import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from evaluation.submission_metadata import REPRESENTATION_LABELS, TRAINING_DATA_LABELS
from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board, Edition
from leaderboard.boards.signals import rules_changed
from leaderboard.core.request_time import get_request_time


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    INVALID = "invalid"
    FAILED = "failed"
    CANCELLED = "cancelled"


PENDING_STATUSES = (Status.QUEUED, Status.RUNNING)
SCORED_OR_PENDING_FILTER = Q(counts_toward_quota=True) | Q(status__in=PENDING_STATUSES)
"""Matches the submissions that use quota."""


class Priority(models.IntegerChoices):
    """Queue priority. Lower values are scored first."""

    UPLOAD = 0
    FIRST_ENTRY = 5
    RESCORE = 10


class Part(models.TextChoices):
    LIVE = "live"
    FINAL = "final"


METADATA_FIELDS = (
    "method",
    "description",
    "paper_url",
    "code_url",
    "representation",
    "training_data",
    "public",
    "anonymous",
)
"""The fields that a team sets on upload and can edit later."""

HTTP_URL_VALIDATOR = URLValidator(schemes=["http", "https"], message="Enter an http:// or https:// address.")


class Submission(models.Model):
    """An uploaded file and its metadata.

    This row, not the broker message, is the state of the scoring job.
    """

    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    board = models.ForeignKey(Board, models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, related_name="submissions")
    submitted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    idempotency_key = models.CharField(max_length=200, blank=True)

    file = models.FileField(max_length=255, blank=True)
    file_name = models.CharField(max_length=255)
    file_size = models.PositiveBigIntegerField()
    file_sha256 = models.CharField(max_length=64)

    method = models.CharField(max_length=120)
    description = models.TextField(max_length=4000, blank=True)
    paper_url = models.URLField("paper link", max_length=500, blank=True, validators=[HTTP_URL_VALIDATOR])
    code_url = models.URLField("code link", max_length=500, blank=True, validators=[HTTP_URL_VALIDATOR])
    representation = models.CharField(
        "input representation", max_length=12, choices=REPRESENTATION_LABELS, blank=True
    )
    training_data = models.CharField(max_length=8, choices=TRAINING_DATA_LABELS, blank=True)
    public = models.BooleanField(default=False)
    anonymous = models.BooleanField(
        default=False, help_text="Hides the team and the links, for blind review."
    )
    reference = models.BooleanField(default=False)
    provenance = models.JSONField(default=dict, blank=True, help_text="How a reference entry was made.")
    baseline_name = models.CharField(max_length=80, blank=True, help_text="Set if an import ran this method.")
    verified = models.BooleanField(default=False)
    hidden_reason = models.TextField(blank=True, help_text="Set when an organiser hides the entry.")
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    is_final_selection = models.BooleanField(
        default=False, help_text="The team's choice for a hidden board's final part."
    )

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    counts_toward_quota = models.BooleanField(
        default=False, help_text="Was scored once, so it counts against the quota."
    )
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.UPLOAD)
    queued_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    errors = models.JSONField(default=list, blank=True)
    error_count = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = "entry"
        verbose_name_plural = "entries"
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["status", "priority", "queued_at"], name="submission_queue"),
            models.Index(fields=["team", "board", "created_at"], name="submission_quota"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["team", "board", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_per_key",
            ),
            models.UniqueConstraint(
                fields=["team", "board"], condition=Q(is_final_selection=True), name="one_final_pick"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.method} ({self.uid})"

    def save(self, **options: Any) -> None:
        """Save the row, and open or close a period if `anonymous` or the presence of `code_url` changed."""
        is_new, update_fields = self._state.adding, options.get("update_fields")
        super().save(**options)
        for name, periods in (("anonymous", self.anonymity_periods), ("code_url", self.code_link_periods)):
            if update_fields is not None and name not in update_fields:
                continue
            if getattr(self, name):
                starts_at = self.created_at if is_new else get_request_time()
                periods.get_or_create(ends_at=None, defaults={"starts_at": starts_at})
            elif not is_new:
                periods.filter(ends_at=None).update(ends_at=get_request_time())

    def get_absolute_url(self) -> str:
        return reverse("entry", args=[self.uid])

    @property
    def arrival_order(self) -> int:
        """`created_at` in microseconds. The lower value wins a tie."""
        return (self.created_at - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)

    @property
    def is_pending(self) -> bool:
        return self.status in PENDING_STATUSES

    @property
    def is_scored_or_pending(self) -> bool:
        """Whether the submission has a valid score or is waiting for one."""
        return self.is_pending or (self.counts_toward_quota and self.status != Status.INVALID)


class Publication(models.Model):
    """An interval in which a submission was public. A challenge ranks those public at its closing time."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="publications")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.submission} since {self.starts_at}"


class AnonymityPeriod(models.Model):
    """An interval in which a submission was anonymous. A challenge uses the state at its closing time."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="anonymity_periods")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.submission} anonymous since {self.starts_at}"


class CodeLinkPeriod(models.Model):
    """An interval in which a submission had a code link. A challenge uses the state at its closing time."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="code_link_periods")
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.submission} with a code link since {self.starts_at}"


class FinalEntry(models.Model):
    """The submission that stands for a team on a revealed board. The reveal stores it."""

    submission = models.OneToOneField(
        Submission, models.PROTECT, primary_key=True, related_name="final_entry"
    )
    board = models.ForeignKey(Board, models.CASCADE, related_name="final_entries", db_index=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="final_entries")
    arrival_order = models.BigIntegerField(help_text="The lower value wins a tie.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "team"], name="one_final_entry_per_team")]

    def __str__(self) -> str:
        return f"final entry of {self.team} on {self.board}"


class ResultChange(models.Model):
    """A public record of a change to a final result. It names no team."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="result_changes")
    challenge = models.ForeignKey(
        "challenges.Challenge",
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="Set for a public board, which can serve several challenges.",
    )
    summary = models.CharField(max_length=200)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.board}: {self.summary}"


class ReviewRequest(models.Model):
    """Records that a published submission awaited review, so that the organisers are emailed once."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True, related_name="+")
    due_at = models.DateTimeField(
        null=True, db_default=Now(), db_index=True, help_text="Of the email. Null once it is sent."
    )

    def __str__(self) -> str:
        return f"review of {self.submission}"


class Score(models.Model):
    """The metrics of one part.

    A rescore supersedes the row; a hidden live score stores only public values.
    """

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="scores")
    edition = models.ForeignKey(Edition, models.PROTECT, related_name="scores")
    part = models.CharField(max_length=5, choices=Part)
    value = models.FloatField(null=True, help_text="The ranking metric, negated if lower is better.")
    metrics = models.JSONField()
    intervals = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    superseded = models.BooleanField(default=False)
    statistics_version = models.PositiveIntegerField(
        default=1, help_text="Below the track's, it lacks metrics and its statistics cannot be resampled."
    )
    is_implausible = models.BooleanField(default=False, help_text="Exceeds the board's review threshold.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["submission", "edition", "part"],
                condition=Q(superseded=False),
                name="one_current_score",
            )
        ]

    def __str__(self) -> str:
        return f"{self.part} score of {self.submission}"


class ScoreStatistics(models.Model):
    """A score's per-clip statistics and error analysis, in a separate table to keep board queries small."""

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="statistics")
    clip_statistics = models.BinaryField()
    details = models.BinaryField(help_text="Compressed JSON. Empty on a hidden split.")

    def __str__(self) -> str:
        return str(self.score)


FILTERS_BY_BEST_FLAG = {
    "is_best": (),
    "is_best_by_representation": ("representation",),
    "is_best_by_training_data": ("training_data",),
    "is_best_by_both": ("representation", "training_data"),
}
"""Maps each flag of LeaderboardRow to the filters under which it marks a competitor's best row."""

NULL_SORT_VALUE = -1e300
"""Sorts below every score. It is finite because a backup stores it as JSON."""

RANKING_ORDER_FIELDS = ("-value", "arrival_order", "submission", "score")
ROW_ORDERING = ("-value", "arrival_order", "submission_id")
"""Best first, for `order_by`, in which `submission` would apply that model's default ordering."""


class LeaderboardRow(models.Model):
    """A public row of a board, derived by `refresh_board_rows` and indexed for every filter."""

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="leaderboard_row")
    board = models.ForeignKey(Board, models.CASCADE, related_name="+", db_index=False)
    part = models.CharField(max_length=5, choices=Part)
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="leaderboard_rows")
    value = models.FloatField()
    arrival_order = models.BigIntegerField(default=0, help_text="The lower value wins a tie.")
    representation = models.CharField(max_length=12, blank=True)
    training_data = models.CharField(max_length=8, blank=True)
    search_text = models.TextField()
    is_best = models.BooleanField()
    is_best_by_representation = models.BooleanField()
    is_best_by_training_data = models.BooleanField()
    is_best_by_both = models.BooleanField()

    class Meta:
        indexes = [
            # Includes `search_text`, so that a search is an index-only scan.
            models.Index(
                fields=["board", "part", *RANKING_ORDER_FIELDS, "search_text"], name="leaderboard_row_all"
            ),
            *(
                models.Index(
                    fields=["board", "part", *filters, *RANKING_ORDER_FIELDS],
                    name=flag.replace("is_best", "all"),
                )
                for flag, filters in FILTERS_BY_BEST_FLAG.items()
                if filters
            ),
            *(
                models.Index(
                    fields=["board", "part", *filters, *RANKING_ORDER_FIELDS],
                    condition=Q(**{flag: True}),
                    name=flag,
                )
                for flag, filters in FILTERS_BY_BEST_FLAG.items()
            ),
        ]

    def __str__(self) -> str:
        return str(self.score)


class MetricValue(models.Model):
    """One metric of a LeaderboardRow, so that a board can be sorted by any metric."""

    row = models.ForeignKey(LeaderboardRow, models.CASCADE, related_name="metric_values", db_index=False)
    board = models.ForeignKey(Board, models.CASCADE, related_name="+", db_index=False)
    part = models.CharField(max_length=5, choices=Part)
    key = models.CharField(max_length=40)
    value = models.FloatField(help_text="Negated if lower is better. NULL_SORT_VALUE stands for null.")

    class Meta:
        indexes = [
            models.Index(fields=["row", "key", "value"], name="metric_of_row"),
            models.Index(fields=["board", "part", "key", "-value", "row"], name="metric_order"),
        ]

    def __str__(self) -> str:
        return f"{self.key} = {self.value}"


@receiver(rules_changed)
def _apply_rule_changes(board: Board, field_names: set[str], **_: Any) -> None:
    from leaderboard.submissions.rescoring import apply_rule_changes

    apply_rule_changes(board, field_names)
