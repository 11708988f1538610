from typing import Any

from django.conf import settings

from leaderboard.accounts.organisers import build_setup_url
from leaderboard.core.commands import OrganiserCommand
from leaderboard.importer.board_upgrades import upgrade_boards
from leaderboard.importer.public_splits import ensure_data_imported
from leaderboard.operations.upgrades import upgrade_database


class Command(OrganiserCommand):
    requires_current_schema = False
    help = "Before a first start or after an upgrade: migrate, and give a site without data the sample."

    def handle(self, *args: Any, **options: Any) -> None:
        upgrade_database()
        ensure_data_imported()
        upgrade_boards()
        if setup_url := build_setup_url(settings.SITE_URL):
            self.stdout.write(
                f"To become the site's first organiser, open this link within a day: {setup_url}"
            )
