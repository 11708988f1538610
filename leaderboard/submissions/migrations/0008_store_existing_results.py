"""Fills the new tables so that every closed or revealed ranking stays as it is."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import migrations
from django.db.models import Max, Q
from django.utils import timezone


def start_code_link_periods(apps: Any, schema_editor: Any) -> None:
    """The history covers only the time in public. A current link dates from its last known absence."""
    period_model = apps.get_model("submissions", "CodeLinkPeriod")
    publications = apps.get_model("submissions", "Publication").objects.filter(with_code=True)
    period_model.objects.bulk_create(
        period_model(submission_id=row.submission_id, starts_at=row.starts_at, ends_at=row.ends_at)
        for row in publications.exclude(ends_at=None)
    )
    submissions = apps.get_model("submissions", "Submission").objects.exclude(code_url="")
    rows = submissions.annotate(
        absent_at=Max("publications__ends_at", filter=Q(publications__with_code=False))
    )
    period_model.objects.bulk_create(
        period_model(submission_id=pk, starts_at=absent_at or created_at)
        for pk, created_at, absent_at in rows.values_list("pk", "created_at", "absent_at")
    )


def record_edition_changes(apps: Any, schema_editor: Any) -> None:
    """A closed challenge ranked the edition of the last score before its close."""
    change_model = apps.get_model("boards", "EditionChange")
    for board in apps.get_model("boards", "Board").objects.all():
        scores = apps.get_model("submissions", "Score").objects.filter(edition__board=board).order_by("pk")
        history = [*scores.values_list("edition", "created_at"), (board.current_id, timezone.now())]
        previous_edition_id = None
        for edition_id, created_at in history:
            if edition_id != previous_edition_id:
                change_model.objects.create(edition_id=edition_id, changed_at=created_at)
            previous_edition_id = edition_id


def store_final_entries(apps: Any, schema_editor: Any) -> None:
    """Store the entries of revealed boards, also those of banned teams and of boards being rescored."""
    entry_model = apps.get_model("submissions", "FinalEntry")
    for board in apps.get_model("boards", "Board").objects.exclude(revealed_at=None):
        values_by_part: dict[str, dict[int, float]] = defaultdict(dict)
        scores = apps.get_model("submissions", "Score").objects.filter(
            edition__board=board, superseded=False, value__isnull=False
        )
        for part, submission_id, value in scores.order_by("pk").values_list("part", "submission", "value"):
            values_by_part[part][submission_id] = value
        live_values = values_by_part["live"]
        candidates_by_team, arrival_order = defaultdict(list), 0
        for submission in board.submissions.order_by("pk"):
            # The primary key broke ties, so the stored order must not decrease with it.
            elapsed_time = submission.created_at - datetime.fromtimestamp(0, UTC)
            arrival_order = max(arrival_order, elapsed_time // timedelta(microseconds=1))
            if submission.pk in values_by_part["final"] and not (
                submission.reference or submission.withdrawn_at
            ):
                priority = (
                    not submission.hidden_reason,
                    submission.is_final_selection,
                    live_values.get(submission.pk, float("-inf")),
                    -submission.pk if live_values else submission.pk,
                )
                candidates_by_team[submission.team_id].append((priority, submission.pk, arrival_order))
        for team_id, candidates in candidates_by_team.items():
            _, submission_id, arrival_order = max(candidates)
            entry_model.objects.create(
                submission_id=submission_id, board=board, team_id=team_id, arrival_order=arrival_order
            )


class Migration(migrations.Migration):
    dependencies = [("submissions", "0007_stored_results")]
    operations = [
        migrations.RunPython(start_code_link_periods),
        migrations.RunPython(record_edition_changes),
        migrations.RunPython(store_final_entries),
    ]
