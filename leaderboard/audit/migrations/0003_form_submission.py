import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_standard_names")]

    operations = [
        migrations.CreateModel(
            name="FormSubmission",
            fields=[
                ("fingerprint", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("request_cookie_digest", models.CharField(max_length=64)),
                ("response_cookie_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("is_complete", models.BooleanField(default=False)),
                ("updated_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("encrypted_response", models.TextField(blank=True)),
                ("is_redirect", models.BooleanField(default=False)),
                ("result_url", models.TextField(blank=True)),
            ],
        ),
    ]
