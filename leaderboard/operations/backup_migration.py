"""Converts the tables of an older version's backup to this version's schema, in a temporary database."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from leaderboard.core.exceptions import ConflictError
from leaderboard.operations import tables


@contextmanager
def migrate_tables(
    migrations: Collection[str], open_table: tables.TableOpener
) -> Iterator[tables.TableOpener]:
    """Yield an opener of the tables of `open_table`, converted from the schema of `migrations`.

    The site's database is not used, so a failure leaves it unchanged.
    """
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        with _use_temporary_database(directory / "staging.sqlite3"):
            _create_schema(migrations)
            tables.load_tables(tables.get_database_models(), open_table)
            call_command(migrate.Command(), verbosity=0, skip_checks=True)
            tables.dump_tables(tables.get_database_models(), lambda label: (directory / label).open("wb"))
        yield lambda label: (directory / label).open("rb")


def _create_schema(migrations: Collection[str]) -> None:
    executor = MigrationExecutor(connection)
    full_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [
        (migration, is_backwards) for migration, is_backwards in full_plan if str(migration) in migrations
    ]
    if unknown_migrations := set(migrations) - {str(migration) for migration, _ in plan}:
        raise ConflictError(
            f"The backup has the migration {min(unknown_migrations)}, which the installed libraries lack. "
            "Upgrade them to the versions that wrote it, or later ones."
        )
    executor.migrate(None, plan)


@contextmanager
def _use_temporary_database(path: Path) -> Iterator[None]:
    """Replaces the default connection, because the libraries' data migrations ignore other aliases."""
    config = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    site_connection = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = DatabaseWrapper(
        connections.configure_settings({DEFAULT_DB_ALIAS: config})[DEFAULT_DB_ALIAS]
    )
    try:
        yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = site_connection
        ContentType.objects.clear_cache()
