from typing import Any

from django.core.management.base import CommandError
from django.core.management.commands import migrate
from django.db import connection

from leaderboard.core.exceptions import ConflictError
from leaderboard.core.schema import get_applied_migrations, reject_newer_schema
from leaderboard.operations.upgrades import copy_embedded_database, has_pending_migrations


class Command(migrate.Command):
    """Django's `migrate`, which first rejects a newer schema and copies an embedded database."""

    def handle(self, *args: Any, **options: Any) -> None:
        applied_migrations = get_applied_migrations()
        try:
            reject_newer_schema(applied_migrations)
        except ConflictError as error:
            raise CommandError(error) from None
        is_dry_run = options["plan"] or options["check_unapplied"]
        if (
            applied_migrations
            and connection.vendor == "sqlite"
            and not is_dry_run
            and has_pending_migrations()
        ):
            self.stdout.write(f"Copied the database to {copy_embedded_database()} before migrating it.")
        super().handle(*args, **options)
