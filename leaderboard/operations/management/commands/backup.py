from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from leaderboard.core.commands import OrganiserCommand
from leaderboard.operations.backups import create_backup


class Command(OrganiserCommand):
    requires_current_schema = False
    help = "Write the database and the stored files to one zip file. The site may keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        manifest = create_backup(options["file"])
        self.stdout.write(f"Wrote {options['file']}: the database and {len(manifest.files)} files.")
        self.stdout.write(
            "It holds the annotations, any hidden labels and people's addresses. Keep it private."
        )
        if missing_files := manifest.missing_files:
            raise CommandError(
                f"The storage has lost {len(missing_files)} files, such as {missing_files[0]}. "
                "The backup has the rest."
            )
