from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0001_initial")]
    operations = [
        migrations.RemoveConstraint("submission", "one_final_pick"),
        migrations.RemoveIndex("standing", "best"),
        migrations.RemoveIndex("standing", "best_by_representation"),
        migrations.RemoveIndex("standing", "best_by_training_data"),
        migrations.RemoveIndex("standing", "best_by_both"),
        migrations.RemoveIndex("standing", "standing_all"),
        migrations.RemoveIndex("metricvalue", "metric_of_standing"),
        migrations.RemoveIndex("metricvalue", "metric_order"),
        migrations.RenameModel("Evidence", "ScoreStatistics"),
        migrations.RenameModel("Standing", "LeaderboardRow"),
        migrations.RenameField("submission", "charged", "counts_toward_quota"),
        migrations.RenameField("submission", "picked", "is_final_selection"),
        migrations.RenameField("publication", "since", "starts_at"),
        migrations.RenameField("publication", "until", "ends_at"),
        migrations.RenameField("scorestatistics", "sums", "clip_statistics"),
        migrations.RenameField("metricvalue", "standing", "row"),
        migrations.RenameField("leaderboardrow", "best", "is_best"),
        migrations.RenameField("leaderboardrow", "best_by_representation", "is_best_by_representation"),
        migrations.RenameField("leaderboardrow", "best_by_training_data", "is_best_by_training_data"),
        migrations.RenameField("leaderboardrow", "best_by_both", "is_best_by_both"),
    ]
