import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0004_convert_baseline_keys_and_nulls"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReviewRequest",
            fields=[
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="submissions.submission",
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        db_index=True,
                        help_text="Of the email. Null once it is sent.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="score",
            name="is_implausible",
            field=models.BooleanField(default=False, help_text="Exceeds the board's review threshold."),
        ),
        migrations.AddField(
            model_name="score",
            name="statistics_version",
            field=models.PositiveIntegerField(
                default=1,
                help_text="Below the track's, it lacks metrics and its statistics cannot be resampled.",
            ),
        ),
        migrations.CreateModel(
            name="AnonymityPeriod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("starts_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField(null=True)),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anonymity_periods",
                        to="submissions.submission",
                    ),
                ),
            ],
        ),
    ]
