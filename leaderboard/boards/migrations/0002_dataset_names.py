from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("boards", "0001_initial")]
    operations = [
        migrations.AddField(
            "datasetversion",
            "dataset_name",
            models.CharField(default="ego4d-easg", max_length=40),
            preserve_default=False,
        ),
        migrations.AddField(
            "frame",
            "dataset_name",
            models.CharField(default="ego4d-easg", max_length=40),
            preserve_default=False,
        ),
        migrations.AlterField(
            "frame", "name", models.CharField(help_text="<graph id>/<frame name>", max_length=200)
        ),
        migrations.AddConstraint(
            "frame", models.UniqueConstraint(fields=("dataset_name", "name"), name="one_frame_per_name")
        ),
    ]
