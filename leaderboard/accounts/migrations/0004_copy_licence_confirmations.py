from typing import Any

from django.db import migrations


def copy_confirmations(apps: Any, schema_editor: Any) -> None:
    confirmation_model = apps.get_model("accounts", "LicenceConfirmation")
    confirmation_model.objects.bulk_create(
        confirmation_model(
            user=user,
            dataset_name="ego4d-easg",
            holder=user.licence_holder,
            confirmed_at=user.licence_confirmed_at,
            approved_at=user.licence_approved_at,
        )
        for user in apps.get_model("accounts", "User").objects.exclude(licence_confirmed_at=None)
    )


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_licence_confirmation")]
    operations = [
        migrations.RunPython(copy_confirmations),
    ]
