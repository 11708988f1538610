from typing import Any

from django.db import migrations


def extract_baseline_names(apps: Any, schema_editor: Any) -> None:
    """An imported baseline had the idempotency key `first-entry:<method name>:<random hex>`."""
    submissions = apps.get_model("submissions", "Submission").objects
    for submission in submissions.filter(reference=True, idempotency_key__regex=r"^first-entry:[^:]{1,80}:"):
        submission.baseline_name, submission.idempotency_key = submission.idempotency_key.split(":")[1], ""
        submission.save(update_fields=["baseline_name", "idempotency_key"])


def lower_null_sort_values(apps: Any, schema_editor: Any) -> None:
    """Null was stored as -1, which sorts above most values of a negated metric."""
    apps.get_model("submissions", "MetricValue").objects.filter(value=-1).update(value=-1e300)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_baseline_name_and_indexes")]
    operations = [
        migrations.RunPython(extract_baseline_names),
        migrations.RunPython(lower_null_sort_values),
    ]
