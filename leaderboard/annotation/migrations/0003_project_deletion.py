from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_summary_comparisons")]

    operations = [
        migrations.AddField(
            model_name="project", name="deleted_at", field=models.DateTimeField(blank=True, null=True)
        ),
        migrations.AddField(
            model_name="project",
            name="deleted_graph_uids",
            field=models.JSONField(
                blank=True, default=list, help_text="Identifies the splits that came from a deleted project."
            ),
        ),
    ]
