from typing import Any

from django.core.management.base import CommandParser

from leaderboard.accounts import organisers
from leaderboard.core.commands import OrganiserCommand
from leaderboard.settings.environment import SITE_URL


class Command(OrganiserCommand):
    help = "Make an address an organiser. One without an account gets one, and a link to set its password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--url", default=SITE_URL, help="the site's address (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        user = organisers.make_organiser(options["email"])
        if user.has_usable_password():
            self.stdout.write(f"{user} is an organiser, and signs in as before.")
        else:
            self.stdout.write(
                f"{user} is an organiser. This link sets the password, once, within three days:"
            )
            self.stdout.write(organisers.build_password_reset_url(user, options["url"]))
