"""Migrates the database to this version's schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from evaluation.cache import open_atomic
from leaderboard.core.schema import get_applied_migrations, reject_newer_schema


def upgrade_database() -> None:
    """Apply the pending migrations. With none, it is much faster than Django's `migrate` command."""
    reject_newer_schema(get_applied_migrations())
    if has_pending_migrations():
        print("Setting up the database.", flush=True)
        call_command("migrate", verbosity=0, skip_checks=True)


def has_pending_migrations() -> bool:
    """Return whether the database lacks a migration of this version or of its libraries."""
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def list_available_migrations() -> set[str]:
    """Return the migrations of this version and of its libraries, as `<app label>.<name>`."""
    return {".".join(key) for key in MigrationLoader(None).disk_migrations}


def copy_embedded_database() -> Path:
    """Write a consistent copy of the SQLite database beside it, and return the copy's path."""
    source_path = Path(connection.settings_dict["NAME"])
    copy_path = source_path.with_stem(f"{source_path.stem}-before-{timezone.now():%Y%m%dT%H%M%S}")
    connection.ensure_connection()
    with open_atomic(copy_path, mode=0o600) as file, closing(sqlite3.connect(file.name)) as copy:
        connection.connection.backup(copy)
    return copy_path
