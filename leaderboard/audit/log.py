from collections.abc import Mapping
from datetime import UTC, datetime

from django.contrib.auth.base_user import AbstractBaseUser
from django.db.models import QuerySet

from leaderboard.audit.models import Event


def record_event(actor: AbstractBaseUser | None, action: str, target: object, detail: str = "") -> None:
    """Log that `actor` performed `action` on `target`. An `actor` of None means a management command."""
    actor_name = str(actor) if actor else "command line"
    Event.objects.create(actor=actor_name, action=action, target=str(target)[:300], detail=detail)


def format_changes(old_values: Mapping[str, object], new_values: Mapping[str, object]) -> str:
    """Return `name: old → new` for each of `new_values` that differs. A new name has no old value."""
    changes = []
    for name, value in new_values.items():
        if name not in old_values:
            changes.append(f"{name}: {_format_value(value)}")
        elif (old_text := _format_value(old_values[name])) != (new_text := _format_value(value)):
            changes.append(f"{name}: {old_text} → {new_text}")
    return "; ".join(changes)


def _format_value(value: object) -> str:
    match value:
        case None | "" | []:
            return "none"
        case datetime():
            return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
        case list() | QuerySet():
            return ", ".join(map(str, value))
    return str(value)
