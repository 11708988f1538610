from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone

INVITATION_LIFETIME = timedelta(days=14)
TRANSFER_UNDO_PERIOD = timedelta(days=14)


def get_utc_date() -> date:
    """Return the current date in UTC, regardless of the active time zone."""
    return timezone.now().date()


class User(AbstractUser):
    """`is_staff` marks an organiser. Users sign in by email; `username` is generated and never displayed."""

    time_zone = models.CharField(max_length=64, default="UTC")
    mail_slow_results = models.BooleanField("mail me when a slow result arrives", default=False)
    deleted_at = models.DateTimeField(null=True, blank=True)
    email_digest = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="All that a deleted account keeps of its address."
    )

    def __str__(self) -> str:
        return self.email or self.username

    @cached_property
    def membership(self) -> Membership | None:
        """The cached active membership, for display. Services reload it under the team's row lock."""
        return Membership.objects.filter(user=self, left_at=None).select_related("team").first()

    def clear_membership_cache(self) -> None:
        self.__dict__.pop("membership", None)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        self.clear_membership_cache()
        super().refresh_from_db(*args, **kwargs)

    # All organisers have the same role, so the admin needs no groups or per-model permissions.
    def has_perm(self, perm: str, obj: Any = None) -> bool:
        return self.is_active and self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class Team(models.Model):
    name = models.CharField(max_length=80, unique=True)
    name_key = models.CharField(
        max_length=64,
        unique=True,
        null=True,
        blank=True,
        editable=False,
        help_text="Equal for names that look alike.",
    )
    is_reference = models.BooleanField(default=False, help_text="Owns the reference entries.")
    banned_at = models.DateTimeField(null=True, blank=True)
    ban_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    """Retained after `left_at` is set, so that changing teams does not reset a quota."""

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    is_owner = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)
    left_at = models.DateTimeField(null=True, blank=True)
    is_exempt_from_ban = models.BooleanField(
        default=False, help_text="May join another team although this one is banned."
    )
    mailbox_digest = models.CharField(
        max_length=64, blank=True, db_index=True, help_text="Of the user's mailbox at `joined_at`."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user"], condition=Q(left_at=None), name="one_team_per_person"),
            models.UniqueConstraint(
                fields=["team"], condition=Q(left_at=None, is_owner=True), name="one_owner_per_team"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Invitation(models.Model):
    """Refers to an email address, not to a user, so it does not reveal whether an account exists."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    email = models.EmailField(db_index=True)
    sent_at = models.DateTimeField(default=timezone.now)
    is_email_sent = models.BooleanField(default=False, help_text="Whether the mail server took the message.")
    is_from_organiser = models.BooleanField(default=False, help_text="Admits to a team with fixed members.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "email"], name="one_invitation_per_address")]

    def __str__(self) -> str:
        return f"{self.email} to {self.team}"

    @property
    def expires_at(self) -> datetime:
        return self.sent_at + INVITATION_LIFETIME


class OwnershipTransfer(models.Model):
    """A hand-over that `previous_owner` can undo until `expires_at`."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="ownership_transfers")
    previous_owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    new_owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    team_name = models.CharField(max_length=80, help_text="The name at the time of the hand-over.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.team_name} from {self.previous_owner} to {self.new_owner}"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + TRANSFER_UNDO_PERIOD


class DeferredEmail(models.Model):
    """The outbox: a message to one recipient that is queued or failed temporarily. It is sent at `due_at`."""

    recipient = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    invitation = models.ForeignKey(
        Invitation, models.CASCADE, null=True, blank=True, related_name="deferred_emails"
    )
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.subject} to {self.recipient}"


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="children",
        help_text="The token that created this one. Revoking it revokes this one.",
    )
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=12, help_text="How the token starts.")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_on = models.DateField(
        default=get_utc_date, help_text="The last day (UTC) on which it was made or used."
    )

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class LicenceConfirmation(models.Model):
    """A user's statement that they hold one dataset's licence."""

    user = models.ForeignKey(User, models.CASCADE, related_name="licence_confirmations", db_index=False)
    dataset_name = models.CharField("dataset", max_length=40)
    holder = models.CharField(max_length=200, blank=True)
    confirmed_at = models.DateTimeField(default=timezone.now)
    approved_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "dataset_name"], name="one_confirmation_per_dataset")
        ]

    def __str__(self) -> str:
        return f"{self.user}: {self.dataset_name}"


class LicencePolicy(models.Model):
    """A singleton: the site-wide licence settings."""

    approval_required = models.BooleanField(
        default=False,
        help_text="Real data then also needs an organiser's approval, given in the list of users.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "licence policy"

    def __str__(self) -> str:
        return "Licence policy"
