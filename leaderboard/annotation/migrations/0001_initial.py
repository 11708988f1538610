import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Clip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(max_length=255)),
                ("first_frame", models.PositiveIntegerField(default=0)),
                (
                    "frame_count",
                    models.PositiveIntegerField(default=0, help_text="The number of frames in `preview`."),
                ),
                (
                    "preview",
                    models.FileField(
                        blank=True,
                        help_text="The video that a mark task shows.",
                        max_length=255,
                        upload_to="",
                    ),
                ),
                ("is_preview_requested", models.BooleanField(default=False)),
                ("summary", models.TextField(blank=True)),
                (
                    "links",
                    models.JSONField(
                        blank=True, help_text="Its object instances, once they are linked.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(max_length=40, unique=True)),
                ("dataset_name", models.CharField(max_length=40)),
                ("annotator_count", models.PositiveSmallIntegerField(default=3)),
                (
                    "reference_interval",
                    models.PositiveSmallIntegerField(
                        default=20, help_text="One in this many annotate tasks is a reference task."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="The master file's graph_uid.", unique=True
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("extract", "Extract"),
                            ("failed", "Failed"),
                            ("annotate", "Annotate"),
                            ("validate", "Validate"),
                            ("merged", "Merged"),
                            ("removed", "Removed"),
                        ],
                        default="extract",
                        max_length=8,
                    ),
                ),
                ("pre", models.PositiveIntegerField()),
                ("pnr", models.PositiveIntegerField()),
                ("post", models.PositiveIntegerField()),
                ("narration", models.TextField()),
                ("verb", models.TextField(blank=True)),
                ("noun", models.TextField(blank=True)),
                (
                    "seed_groundings",
                    models.JSONField(default=dict, help_text="The imported boxes, as in the master file."),
                ),
                ("pre_image", models.FileField(blank=True, max_length=255, upload_to="")),
                ("pnr_image", models.FileField(blank=True, max_length=255, upload_to="")),
                ("post_image", models.FileField(blank=True, max_length=255, upload_to="")),
                (
                    "excerpt",
                    models.FileField(
                        blank=True,
                        help_text="Five seconds of video around `pnr`.",
                        max_length=255,
                        upload_to="",
                    ),
                ),
                (
                    "graph",
                    models.JSONField(
                        blank=True, help_text="The final graph, in the stage MERGED.", null=True
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="annotation.clip",
                    ),
                ),
            ],
            options={
                "ordering": ["pnr", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "mailbox_digest",
                    models.CharField(
                        help_text="Identifies the person's other accounts, also after a deletion.",
                        max_length=64,
                    ),
                ),
                (
                    "first_claimed_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When the user first got a task that shows or asks for labels.",
                        null=True,
                    ),
                ),
                (
                    "tasks_until_reference",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="The number of annotate tasks that precede the next reference task.",
                    ),
                ),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="annotation_memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="annotation.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportIssue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="import_issues",
                        to="annotation.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="clip",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="clips",
                to="annotation.project",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("payload", models.JSONField(blank=True, default=dict, help_text="Defined by the kind.")),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("complete", "Complete"), ("cancelled", "Cancelled")],
                        default="open",
                        max_length=9,
                    ),
                ),
                (
                    "required_count",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=1,
                        help_text="Empty for a task that every member can do.",
                        null=True,
                    ),
                ),
                (
                    "action",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.action",
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.clip",
                    ),
                ),
                (
                    "excluded_members",
                    models.ManyToManyField(blank=True, related_name="+", to="annotation.member"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("claimed", "Claimed"),
                            ("submitted", "Submitted"),
                            ("skipped", "Skipped"),
                            ("discarded", "Discarded"),
                        ],
                        default="claimed",
                        max_length=9,
                    ),
                ),
                ("claimed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "lease_expires_at",
                    models.DateTimeField(blank=True, help_text="Empty once the lease ends.", null=True),
                ),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                ("duration_seconds", models.FloatField(blank=True, null=True)),
                (
                    "draft",
                    models.TextField(
                        blank=True, help_text="JSON as text, because PostgreSQL's jsonb rejects NUL."
                    ),
                ),
                ("result", models.JSONField(blank=True, null=True)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.member",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotation.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Video",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(max_length=255)),
                ("source_path", models.TextField(blank=True)),
                ("file", models.FileField(blank=True, max_length=255, upload_to="")),
                (
                    "pending_seeds",
                    models.JSONField(default=list, help_text="Imported actions that have no row yet."),
                ),
                (
                    "should_mark",
                    models.BooleanField(
                        default=True, help_text="Whether it gets mark tasks if it has no actions."
                    ),
                ),
                ("width", models.PositiveIntegerField(default=0)),
                ("height", models.PositiveIntegerField(default=0)),
                ("frames_per_second", models.FloatField(default=0)),
                (
                    "is_pending",
                    models.BooleanField(
                        default=True, help_text="A job has yet to create its clips or frames."
                    ),
                ),
                ("error", models.TextField(blank=True, help_text="Why the last job could not read it.")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="videos",
                        to="annotation.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="clip",
            name="video",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="clips", to="annotation.video"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_member_row_per_user"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["project", "state", "kind", "id"], name="task_queue"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["member", "state", "submitted_at"], name="assignment_by_member"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["lease_expires_at"], name="assignment_by_lease"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("task", "member"), name="one_assignment_per_member"),
        ),
        migrations.AddConstraint(
            model_name="video",
            constraint=models.UniqueConstraint(fields=("project", "uid"), name="one_video_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="clip",
            constraint=models.UniqueConstraint(fields=("project", "uid"), name="one_clip_per_uid"),
        ),
    ]
