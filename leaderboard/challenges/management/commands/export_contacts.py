from typing import Any

from django.core.management.base import CommandParser

from leaderboard.boards.selectors import get_board
from leaderboard.challenges.entrants import export_contacts_csv
from leaderboard.challenges.models import Challenge
from leaderboard.core.commands import OrganiserCommand
from leaderboard.core.exceptions import NotFoundError, ServiceError


class Command(OrganiserCommand):
    help = (
        "Print the addresses of a board's or a challenge's entrants as CSV, private entries' teams included."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("track", nargs="?")
        parser.add_argument("split", nargs="?")
        parser.add_argument("--challenge", metavar="SLUG", help="instead of a track and a split")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, track, split = options["challenge"], options["track"], options["split"]
        if track if slug else not split:
            raise ServiceError("Give either TRACK and SPLIT, or --challenge SLUG.")
        target = _get_challenge(slug) if slug else get_board(track, split)
        self.stdout.write(export_contacts_csv(None, target), ending="")


def _get_challenge(slug: str) -> Challenge:
    if challenge := Challenge.objects.filter(slug=slug).first():
        return challenge
    slugs = ", ".join(Challenge.objects.values_list("slug", flat=True)) or "none"
    raise NotFoundError(f"There is no challenge “{slug}”. The challenges are: {slugs}.")
