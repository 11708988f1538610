from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [
        migrations.RenameModel("Policy", "LicencePolicy"),
        migrations.RenameField("membership", "excused", "is_exempt_from_ban"),
        migrations.RenameField("invitation", "mailed", "is_email_sent"),
        migrations.RenameField("token", "hint", "prefix"),
        migrations.RenameField("token", "active_on", "last_used_on"),
    ]
