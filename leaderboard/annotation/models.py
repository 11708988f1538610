"""A project has videos, a video has clips, and a clip has actions. An assignment gives a task to a user."""

import random
import uuid
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models.fields.files import FieldFile
from django.utils import timezone

from evaluation.annotation.seeds import MAX_UID_LENGTH
from evaluation.datasets import DATASETS
from evaluation.datasets.base import AnyDatasetSpec
from leaderboard.accounts.models import User
from leaderboard.core.exceptions import NotFoundError

DEFAULT_ANNOTATOR_COUNT = 3
DEFAULT_REFERENCE_INTERVAL = 20
MAX_PROJECT_NAME_LENGTH = 40
STORAGE_DIRECTORY = "annotation"


class Project(models.Model):
    """Every change to its tasks and assignments holds `lock`."""

    name = models.SlugField(max_length=MAX_PROJECT_NAME_LENGTH, unique=True)
    dataset_name = models.CharField(max_length=40)
    annotator_count = models.PositiveSmallIntegerField(default=DEFAULT_ANNOTATOR_COUNT)
    reference_interval = models.PositiveSmallIntegerField(
        default=DEFAULT_REFERENCE_INTERVAL, help_text="One in this many annotate tasks is a reference task."
    )
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)
    deleted_graph_uids = models.JSONField(
        default=list, blank=True, help_text="Identifies the splits that came from a deleted project."
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def lock_row(self) -> None:
        """Lock this row until the transaction ends. Lock it before a user, a team or a board.

        Raises NotFoundError if the project is deleted.
        """
        if (
            not Project.objects.select_for_update(no_key=True)
            .filter(pk=self.pk, deleted_at=None)
            .values("pk")
        ):
            raise NotFoundError("This annotation project was deleted.")

    def sample_reference_gap(self) -> int:
        """Return a number of annotate tasks between two reference tasks. A fixed one would reveal them."""
        mean_gap = self.reference_interval - 1
        return mean_gap + random.randint(-(mean_gap // 2), mean_gap // 2)

    @property
    def dataset_spec(self) -> AnyDatasetSpec:
        return DATASETS[self.dataset_name]


class Member(models.Model):
    """Retained after `removed_at` is set, because the user's work and knowledge of the labels remain."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="annotation_memberships")
    mailbox_digest = models.CharField(
        max_length=64, help_text="Identifies the person's other accounts, also after a deletion."
    )
    first_claimed_at = models.DateTimeField(
        null=True, blank=True, help_text="When the user first got a task that shows or asks for labels."
    )
    tasks_until_reference = models.PositiveSmallIntegerField(
        default=0, help_text="The number of annotate tasks that precede the next reference task."
    )
    removed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_member_row_per_user")]

    def __str__(self) -> str:
        return f"Deleted account {self.user_id}" if self.user.deleted_at else str(self.user)


class Video(models.Model):
    """Its source is the stored `file` or, if that is empty, `source_path` on the workers' file system."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="videos", db_index=False)
    uid = models.CharField(max_length=MAX_UID_LENGTH)
    source_path = models.TextField(blank=True)
    file = models.FileField(max_length=255, blank=True)
    pending_seeds = models.JSONField(default=list, help_text="Imported actions that have no row yet.")
    should_mark = models.BooleanField(
        default=True, help_text="Whether it gets mark tasks if it has no actions."
    )
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    frames_per_second = models.FloatField(default=0)
    is_pending = models.BooleanField(default=True, help_text="A job has yet to create its clips or frames.")
    error = models.TextField(blank=True, help_text="Why the last job could not read it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "uid"], name="one_video_per_uid")]

    def __str__(self) -> str:
        return self.uid

    @property
    def frame_size(self) -> tuple[int, int]:
        return self.width, self.height


class Clip(models.Model):
    """Frame numbers, here and in its actions, count from the start of the video."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="clips", db_index=False)
    video = models.ForeignKey(Video, models.CASCADE, related_name="clips")
    uid = models.CharField(max_length=MAX_UID_LENGTH)
    first_frame = models.PositiveIntegerField(default=0)
    frame_count = models.PositiveIntegerField(default=0, help_text="The number of frames in `preview`.")
    preview = models.FileField(max_length=255, blank=True, help_text="The video that a mark task shows.")
    is_preview_requested = models.BooleanField(default=False)
    summary = models.TextField(blank=True)
    links = models.JSONField(null=True, blank=True, help_text="Its object instances, once they are linked.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "uid"], name="one_clip_per_uid")]

    def __str__(self) -> str:
        return self.uid


class Action(models.Model):
    class Stage(models.TextChoices):
        EXTRACT = "extract"
        FAILED = "failed"
        ANNOTATE = "annotate"
        VALIDATE = "validate"
        MERGED = "merged"
        REMOVED = "removed"

    uid = models.UUIDField(default=uuid.uuid4, unique=True, help_text="The master file's graph_uid.")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="actions")
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.EXTRACT)
    pre = models.PositiveIntegerField()
    pnr = models.PositiveIntegerField()
    post = models.PositiveIntegerField()
    narration = models.TextField()
    verb = models.TextField(blank=True)
    noun = models.TextField(blank=True)
    seed_groundings = models.JSONField(default=dict, help_text="The imported boxes, as in the master file.")
    pre_image = models.FileField(max_length=255, blank=True)
    pnr_image = models.FileField(max_length=255, blank=True)
    post_image = models.FileField(max_length=255, blank=True)
    excerpt = models.FileField(max_length=255, blank=True, help_text="Five seconds of video around `pnr`.")
    graph = models.JSONField(null=True, blank=True, help_text="The final graph, in the stage MERGED.")

    class Meta:
        ordering = ["pnr", "pk"]

    def __str__(self) -> str:
        return f"{self.clip}, frame {self.pnr}"

    @property
    def frame_numbers(self) -> tuple[int, int, int]:
        return self.pre, self.pnr, self.post

    def get_image(self, frame_name: str) -> FieldFile:
        """Return the JPEG file of the key frame `frame_name`."""
        return {"pre": self.pre_image, "pnr": self.pnr_image, "post": self.post_image}[frame_name]


UNFINISHED_STAGES = (Action.Stage.EXTRACT, Action.Stage.ANNOTATE, Action.Stage.VALIDATE)


class Task(models.Model):
    """Work that `required_count` different members each do once. `kind` names its TaskKind."""

    class State(models.TextChoices):
        OPEN = "open"
        COMPLETE = "complete"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks")
    kind = models.CharField(max_length=20)
    clip = models.ForeignKey(Clip, models.CASCADE, null=True, blank=True, related_name="tasks")
    action = models.ForeignKey(Action, models.CASCADE, null=True, blank=True, related_name="tasks")
    payload = models.JSONField(default=dict, blank=True, help_text="Defined by the kind.")
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    required_count = models.PositiveSmallIntegerField(
        null=True, blank=True, default=1, help_text="Empty for a task that every member can do."
    )
    excluded_members = models.ManyToManyField(Member, related_name="+", blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "state", "kind", "id"], name="task_queue")]

    def __str__(self) -> str:
        return f"{self.kind} task {self.pk}"

    def list_results(self) -> list[Any]:
        """Return the submitted results, in the order of their claims."""
        assignments = self.assignments.filter(state=Assignment.State.SUBMITTED).order_by("pk")
        return list(assignments.values_list("result", flat=True))


class Assignment(models.Model):
    """One member's lease on a task, and then their result. The API calls it a task.

    Once it leaves the state CLAIMED, the member does not get the task again.
    """

    class State(models.TextChoices):
        CLAIMED = "claimed"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"
        DISCARDED = "discarded"

    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="assignments", db_index=False)
    state = models.CharField(max_length=9, choices=State, default=State.CLAIMED)
    claimed_at = models.DateTimeField(default=timezone.now)
    lease_expires_at = models.DateTimeField(null=True, blank=True, help_text="Empty once the lease ends.")
    submitted_at = models.DateTimeField(null=True, blank=True)
    duration_seconds = models.FloatField(null=True, blank=True)
    draft = models.TextField(blank=True, help_text="JSON as text, because PostgreSQL's jsonb rejects NUL.")
    result = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "member"], name="one_assignment_per_member")]
        indexes = [
            models.Index(fields=["member", "state", "submitted_at"], name="assignment_by_member"),
            models.Index(fields=["lease_expires_at"], name="assignment_by_lease"),
        ]

    def __str__(self) -> str:
        return f"{self.task} of {self.member}"

    def is_leased(self, now: datetime) -> bool:
        return self.lease_expires_at is not None and self.lease_expires_at > now


class ImportIssue(models.Model):
    """A row or an action that was skipped. `Video.error` describes an unreadable video."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="import_issues")
    message = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.message
