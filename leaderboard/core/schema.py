"""Compares the migrations that a database or backup has with those of this version.

A migration is named `<app label>.<name>`.
"""

from collections.abc import Collection
from pathlib import Path

from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from leaderboard.core.exceptions import ConflictError
from leaderboard.settings.environment import CLI_COMMAND, HOME_DIRECTORY


def get_applied_migrations() -> list[str]:
    """Return the database's migrations, sorted."""
    return sorted(".".join(key) for key in MigrationRecorder(connection).applied_migrations())


def require_current_schema() -> None:
    """Raise ConflictError unless the database has exactly this version's migrations."""
    applied_migrations = get_applied_migrations()
    reject_newer_schema(applied_migrations)
    if not _list_project_migrations().issubset(applied_migrations):
        cause = (
            "The database has the schema of an older version."
            if applied_migrations
            else f"The database has no tables. Is EASG_HOME ({HOME_DIRECTORY}) or EASG_DATABASE_URL right?"
        )
        raise ConflictError(f"{cause} A new or upgraded site first needs: {CLI_COMMAND} manage prepare")


def reject_newer_schema(migrations: Collection[str], source: str = "The database") -> None:
    """Raise ConflictError if a newer version wrote one of `migrations`. `source` names what has them."""
    library_labels = {app.label for app in apps.get_app_configs() if not app.name.startswith("leaderboard.")}
    unknown_migrations = [
        name
        for name in set(migrations) - _list_project_migrations()
        if name.partition(".")[0] not in library_labels
    ]
    if unknown_migrations:
        raise ConflictError(
            f"{source} was written by a newer version of easg-leaderboard: it has the migration "
            f"{min(unknown_migrations)}, which this version lacks. Nothing was changed. "
            "Install the version that wrote it, or a later one."
        )


def _list_project_migrations() -> set[str]:
    """List file names, because Django's loader would import every migration at each command's start."""
    return {f"{path.parts[-3]}.{path.stem}" for path in Path(__file__).parents[1].glob("*/migrations/0*.py")}
