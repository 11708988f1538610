from datetime import datetime

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from leaderboard.accounts.models import Team
from leaderboard.boards.models import Board, build_date_order_constraint
from leaderboard.boards.selectors import get_all_boards
from leaderboard.submissions.eligibility import EligibilityRules
from leaderboard.submissions.models import ResultChange


class Challenge(models.Model):
    name = models.CharField(max_length=120)
    slug = models.SlugField(unique=True)
    boards = models.ManyToManyField(
        Board, related_name="challenges", help_text="A hidden board takes the challenge's dates."
    )
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField()
    rules = models.TextField(help_text="Plain text. Paragraphs and links are kept.")
    contact = models.EmailField()
    requires_code = models.BooleanField("requires a code link", default=False)
    requires_registration = models.BooleanField(
        default=False,
        help_text="Teams register, accept the rules and are approved. A first upload fixes a team's members.",
    )
    has_legacy_result = models.BooleanField(
        default=False,
        editable=False,
        help_text="It closed under a release without the one-team-per-person rule, ties by arrival time "
        "and date checks on hidden boards, so it is ranked without them.",
    )
    is_exempt_from_review = models.BooleanField(
        default=False, editable=False, help_text="It closed under a release without review thresholds."
    )

    class Meta:
        ordering = ["-closes_at"]
        constraints = [build_date_order_constraint("challenge")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("challenge", args=[self.slug])

    def load_eligibility_rules(self) -> EligibilityRules:
        """Return the settings that decide which entries count, with the boards' current rows."""
        approved_registrations = self.registrations.filter(status=Registration.Status.APPROVED)
        return EligibilityRules(
            tuple(get_all_boards().filter(challenges=self)),
            self.opens_at,
            self.closes_at,
            self.requires_code,
            frozenset(approved_registrations.values_list("team", flat=True))
            if self.requires_registration
            else None,
            self.has_legacy_result,
            self.is_exempt_from_review,
        )

    def load_result_changes(self) -> list[ResultChange]:
        """Return the changes to its result since that became final, oldest first."""
        if (finalized_at := self._get_finalization_time()) is None:
            return []
        changes = ResultChange.objects.filter(
            models.Q(challenge=self) | models.Q(challenge=None, board__in=self.boards.all()),
            created_at__gte=finalized_at,
        )
        return list(changes.select_related("board"))

    def _get_finalization_time(self) -> datetime | None:
        """Return the time of its first reveal or, without a hidden board, of its close. None until then."""
        if hidden_boards := [board for board in self.boards.all() if board.hidden]:
            return min((board.revealed_at for board in hidden_boards if board.revealed_at), default=None)
        return self.closes_at if self.state == "closed" else None

    @property
    def has_final_result(self) -> bool:
        """Whether a rescore retains its scores, and every change to its ranking is recorded."""
        return self._get_finalization_time() is not None

    @property
    def state(self) -> str:
        now = timezone.now()
        return "upcoming" if now < self.opens_at else "open" if now <= self.closes_at else "closed"

    @property
    def is_revealed(self) -> bool:
        """Whether any of its boards is revealed, which fixes the fields that decide who counts."""
        return self.boards.exclude(revealed_at=None).exists()

    @property
    def published_announcements(self) -> models.QuerySet[Announcement]:
        return self.announcements.filter(posted_at__lte=timezone.now())


class SavedBoardDates(models.Model):
    """The dates that a hidden board had before it joined its challenge. It regains them when it leaves."""

    board = models.OneToOneField(Board, models.CASCADE, primary_key=True, related_name="+")
    opens_at = models.DateTimeField(null=True)
    closes_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"saved dates of {self.board}"


class Registration(models.Model):
    """A team's application to a challenge."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="registrations", db_index=False)
    team = models.ForeignKey(Team, models.CASCADE, related_name="registrations")
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    registered_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    accepted_rules = models.TextField(help_text="The challenge's rules when the team accepted them.")
    created_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True, blank=True)
    rejection_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["challenge", "team"], name="one_registration_per_team")
        ]

    def __str__(self) -> str:
        return f"{self.team} in {self.challenge}"


class Announcement(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="announcements")
    title = models.CharField(max_length=200)
    text = models.TextField()
    posted_at = models.DateTimeField(default=timezone.now, help_text="It is shown from this time on.")
    mailed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-posted_at"]

    def __str__(self) -> str:
        return self.title
