from typing import Any

from django.core.files.storage import default_storage
from django.core.management.base import CommandParser

from leaderboard.audit import log
from leaderboard.core.commands import OrganiserCommand
from leaderboard.workers.cleanup import list_unknown_files


class Command(OrganiserCommand):
    help = "List the stored files that this database has no record of. The cleanup never deletes them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--delete", action="store_true", help="delete them, if no other or newer database needs them"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        names = list_unknown_files()
        for name in names:
            self.stdout.write(f"{name}\t{default_storage.size(name)}")
        if options["delete"] and names:
            log.record_event(None, "deleted unknown files", f"{len(names)} files")
            for name in names:
                default_storage.delete(name)
        self.stdout.write(f"Unknown files {'deleted' if options['delete'] else 'kept'}: {len(names):,}")
