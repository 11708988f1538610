from typing import Any

from django.db import migrations
from django.utils import timezone


def start_anonymity_periods(apps: Any, schema_editor: Any) -> None:
    """The periods start now, so that the rankings of closed challenges do not change."""
    period_model, now = apps.get_model("submissions", "AnonymityPeriod"), timezone.now()
    submissions = apps.get_model("submissions", "Submission").objects.filter(anonymous=True)
    period_model.objects.bulk_create(
        period_model(submission_id=pk, starts_at=now) for pk in submissions.values_list("pk", flat=True)
    )


class Migration(migrations.Migration):
    dependencies = [("submissions", "0005_ranking_rules")]
    operations = [migrations.RunPython(start_anonymity_periods)]
