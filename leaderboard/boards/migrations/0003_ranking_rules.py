from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0002_dataset_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="edition",
            name="class_support",
            field=models.JSONField(default=list, help_text="ClassSupport objects. Empty on a hidden split."),
        ),
        migrations.AddField(
            model_name="board",
            name="ranking_metric",
            field=models.CharField(
                blank=True,
                help_text="A metric's key, or empty for the track's. It is fixed once the board opens.",
                max_length=40,
            ),
        ),
        migrations.AddField(
            model_name="board",
            name="requires_review",
            field=models.BooleanField(
                default=True,
                help_text="On a public board, an implausible score has no rank until it is verified.",
            ),
        ),
        migrations.AddField(
            model_name="board",
            name="review_threshold",
            field=models.FloatField(
                blank=True,
                help_text="A better value of the track's ranking metric is implausible. Empty for the track's.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="board",
            name="rows_fingerprint",
            field=models.CharField(
                blank=True, help_text="The rules under which its leaderboard rows were built.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="edition",
            name="statistics_version",
            field=models.PositiveIntegerField(default=1, help_text="That its files were built for."),
        ),
    ]
