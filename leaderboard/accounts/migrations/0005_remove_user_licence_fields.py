from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_copy_licence_confirmations")]
    operations = [
        migrations.RemoveField("user", "licence_holder"),
        migrations.RemoveField("user", "licence_confirmed_at"),
        migrations.RemoveField("user", "licence_approved_at"),
    ]
