from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone


def exempt_closed_challenges(apps: Any, schema_editor: Any) -> None:
    """A flagged score shows that review thresholds were in force before this upgrade, so they stay."""
    challenges = apps.get_model("challenges", "Challenge").objects
    flagged_scores = apps.get_model("submissions", "Score").objects.filter(is_implausible=True)
    is_finished = Q(closes_at__lt=timezone.now()) | Q(boards__revealed_at__isnull=False)
    for challenge in challenges.filter(is_finished).distinct():
        challenge.has_legacy_result = True
        challenge.is_exempt_from_review = not flagged_scores.filter(
            edition__board__challenges=challenge
        ).exists()
        challenge.save()


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0003_review_exemption_and_mailed_announcements"),
        ("submissions", "0009_remove_publication_with_code"),
    ]
    operations = [migrations.RunPython(exempt_closed_challenges)]
