from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from leaderboard.core.commands import OrganiserCommand
from leaderboard.core.home_lock import lock_home_directory
from leaderboard.operations.backups import has_matching_secret_key, restore_backup
from leaderboard.settings.environment import ensure_private_file


class Command(OrganiserCommand):
    requires_current_schema = False
    help = "Fill an unused site from a backup. The database and the storage may be of another kind."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.HOME_DIRECTORY.exists():
            lock_home_directory(ensure_private_file("serve.lock"))
        manifest = restore_backup(options["file"])
        self.stdout.write(f"Restored the site as of {manifest.created_at}, with {len(manifest.files)} files.")
        if manifest.missing_files:
            self.stderr.write(
                f"{len(manifest.missing_files)} files were lost already when the backup was made."
            )
        if not has_matching_secret_key(manifest):
            key_location = (
                "`key` in the backup's manifest.json"
                if manifest.secret_key
                else "the old site's EASG_SECRET_KEY"
            )
            self.stderr.write(
                "This site has another secret key, so mailed links stop working and a deleted account's "
                "address no longer carries its ban or quota. "
                f"To keep them, set EASG_SECRET_KEY to {key_location}."
            )
