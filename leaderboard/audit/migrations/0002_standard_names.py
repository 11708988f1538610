from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]
    operations = [
        migrations.RenameField("event", "at", "created_at"),
        migrations.AlterModelOptions("event", {"ordering": ["-created_at", "-pk"]}),
    ]
