import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_licence_confirmation"),
        ("boards", "0002_dataset_names"),
        ("submissions", "0002_standard_names"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="baseline_name",
            field=models.CharField(blank=True, help_text="Set if an import ran this method.", max_length=80),
        ),
        migrations.AlterField(
            model_name="leaderboardrow",
            name="score",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="leaderboard_row",
                serialize=False,
                to="submissions.score",
            ),
        ),
        migrations.AlterField(
            model_name="leaderboardrow",
            name="submission",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="leaderboard_rows",
                to="submissions.submission",
            ),
        ),
        migrations.AlterField(
            model_name="metricvalue",
            name="value",
            field=models.FloatField(help_text="Negated if lower is better. NULL_SORT_VALUE stands for null."),
        ),
        migrations.AlterField(
            model_name="score",
            name="value",
            field=models.FloatField(help_text="The ranking metric, negated if lower is better.", null=True),
        ),
        migrations.AlterField(
            model_name="scorestatistics",
            name="score",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="statistics",
                serialize=False,
                to="submissions.score",
            ),
        ),
        migrations.AddIndex(
            model_name="leaderboardrow",
            index=models.Index(
                fields=["board", "part", "-value", "submission", "score", "search_text"],
                name="leaderboard_row_all",
            ),
        ),
        migrations.AddIndex(
            model_name="leaderboardrow",
            index=models.Index(
                condition=models.Q(("is_best", True)),
                fields=["board", "part", "-value", "submission", "score"],
                name="is_best",
            ),
        ),
        migrations.AddIndex(
            model_name="leaderboardrow",
            index=models.Index(
                condition=models.Q(("is_best_by_representation", True)),
                fields=["board", "part", "representation", "-value", "submission", "score"],
                name="is_best_by_representation",
            ),
        ),
        migrations.AddIndex(
            model_name="leaderboardrow",
            index=models.Index(
                condition=models.Q(("is_best_by_training_data", True)),
                fields=["board", "part", "training_data", "-value", "submission", "score"],
                name="is_best_by_training_data",
            ),
        ),
        migrations.AddIndex(
            model_name="leaderboardrow",
            index=models.Index(
                condition=models.Q(("is_best_by_both", True)),
                fields=["board", "part", "representation", "training_data", "-value", "submission", "score"],
                name="is_best_by_both",
            ),
        ),
        migrations.AddIndex(
            model_name="metricvalue",
            index=models.Index(fields=["row", "key", "value"], name="metric_of_row"),
        ),
        migrations.AddIndex(
            model_name="metricvalue",
            index=models.Index(fields=["board", "part", "key", "-value", "row"], name="metric_order"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_final_selection", True)),
                fields=("team", "board"),
                name="one_final_pick",
            ),
        ),
    ]
