import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0004_preserve_closed_results"),
        ("submissions", "0009_remove_publication_with_code"),
    ]
    operations = [
        migrations.AddField(
            model_name="resultchange",
            name="challenge",
            field=models.ForeignKey(
                help_text="Set for a public board, which can serve several challenges.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="challenges.challenge",
            ),
        )
    ]
