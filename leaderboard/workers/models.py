import os
import secrets
import socket
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, models
from django.db.models.functions import Now
from django.db.models.signals import post_delete, pre_save
from django.dispatch import receiver
from django.urls import reverse

from leaderboard.accounts.models import Team
from leaderboard.boards.models import Attachment
from leaderboard.core.files import schedule_file_deletion
from leaderboard.submissions.models import Submission


def generate_process_name() -> str:
    """Return a unique name. A restarted container has the same host name and pid, so it adds a suffix."""
    return f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"


def get_lease_duration() -> timedelta:
    return timedelta(seconds=settings.LEASE_SECONDS)


class ProcessQuerySet(models.QuerySet["Process"]):
    def filter_alive(self) -> ProcessQuerySet:
        return self.filter(seen_at__gte=Now() - get_lease_duration())

    def record_heartbeat(self, name: str, role: str) -> None:
        if not self.filter(name=name).update(seen_at=Now()):
            self.get_or_create(name=name, role=role)

    def unregister_process(self, name: str) -> None:
        with suppress(DatabaseError):
            self.filter(name=name).delete()


class Process(models.Model):
    """A worker or a sweeper, and its last heartbeat. Times come from the database's clock."""

    class Role(models.TextChoices):
        WORKER = "worker"
        SWEEPER = "sweeper"

    name = models.CharField(max_length=300, primary_key=True)
    role = models.CharField(max_length=8, choices=Role)
    seen_at = models.DateTimeField(db_default=Now())

    objects = ProcessQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class Attempt(models.Model):
    """One attempt to score a submission."""

    class Outcome(models.TextChoices):
        DONE = "done"
        ERROR = "error", "scoring raised an error"
        LOST = "lost", "its process died, or was stopped at the time or memory limit"
        OUTAGE = "outage", "the storage or the database was out"
        DROPPED = "dropped", "it was cancelled meanwhile"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, related_name="+", db_index=False)
    lease = models.UUIDField(unique=True)
    worker = models.CharField(max_length=300)
    started_at = models.DateTimeField(db_index=True)
    queue_wait_seconds = models.FloatField()
    duration_seconds = models.FloatField(null=True)
    outcome = models.CharField(max_length=8, choices=Outcome, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["team", "-id"], name="attempt_turns")]

    def __str__(self) -> str:
        return f"attempt {self.pk}"


class PendingNotification(models.Model):
    """An unsent email. It is committed with the result, so neither a crash nor a mail outage loses it."""

    class Kind(models.TextChoices):
        FAILURE = "failure"
        SLOW_RESULT = "slow"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind)
    created_at = models.DateTimeField(db_default=Now())
    due_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"{self.kind} notice {self.pk}"


class Job(models.Model):
    """Long work that a worker runs for an organiser. `jobs.py` has its transitions."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCEEDED = "succeeded"
        FAILED = "failed"
        CANCELLED = "cancelled"

    PENDING_STATUSES = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=60)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    input_file = models.FileField(max_length=255, blank=True, help_text="Secret: no view serves it.")
    input_name = models.CharField(max_length=255, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    step = models.TextField(blank=True)
    done_count = models.PositiveIntegerField(default=0)
    total_count = models.PositiveIntegerField(default=0)
    report = models.JSONField(default=list)
    error = models.TextField(blank=True)
    attempt_count = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    lease = models.UUIDField(null=True, unique=True)
    lease_expires_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(db_default=Now())
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["worker", "kind"], condition=models.Q(status="running"), name="one_job_per_kind"
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("console:job", args=[self.pk])

    @property
    def is_pending(self) -> bool:
        return self.status in self.PENDING_STATUSES


@receiver(post_delete, sender=Attachment)
@receiver(post_delete, sender=Submission)
def _release_deleted_file(instance: Attachment | Submission, **kwargs: Any) -> None:
    schedule_file_deletion([instance.file.name or ""])


@receiver(pre_save, sender=Attachment)
def _release_replaced_file(instance: Attachment, **kwargs: Any) -> None:
    replaced_attachments = Attachment.objects.filter(pk=instance.pk).exclude(file=instance.file.name)
    schedule_file_deletion(replaced_attachments.values_list("file", flat=True))
