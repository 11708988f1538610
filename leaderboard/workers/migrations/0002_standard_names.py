from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workers", "0001_initial")]
    operations = [
        migrations.RenameModel("Notice", "PendingNotification"),
        migrations.RenameField("attempt", "waited", "queue_wait_seconds"),
        migrations.RenameField("attempt", "seconds", "duration_seconds"),
        migrations.RenameField("attempt", "end", "outcome"),
        migrations.AlterField("attempt", "queue_wait_seconds", models.FloatField()),
    ]
