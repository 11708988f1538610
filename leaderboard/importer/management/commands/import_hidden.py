from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.tracks import TRACKS
from leaderboard.core.commands import OrganiserCommand, parse_datetime_argument
from leaderboard.importer import hidden_splits


def add_split_arguments(parser: CommandParser) -> None:
    """Add the options of a hidden import to `parser`."""
    parser.add_argument("--split", required=True, help="its name, such as test")
    parser.add_argument(
        "--track", required=True, action="append", choices=TRACKS, help="repeat it to deal the videos out"
    )
    parser.add_argument(
        "--live-share", type=float, default=0, help="the share of clips scored at once (default: none)"
    )
    parser.add_argument(
        "--opens-at", type=parse_datetime_argument, help="default: it waits until you give it one"
    )
    parser.add_argument("--reason", default="", help="why a revealed split is corrected; it is public")
    parser.add_argument("--dry-run", action="store_true", help="only print the counts")


class Command(OrganiserCommand):
    help = "Import new annotations, in the authors' master format, as a hidden split."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("master", type=Path, help="the JSON file")
        add_split_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        plan = hidden_splits.plan_hidden_import(
            options["master"], options["split"], options["track"], options["live_share"]
        )
        self.stdout.write("\n".join(hidden_splits.describe_hidden_plan(plan)))
        if options["dry_run"]:
            self.stdout.write("Dry run: nothing changed.")
            return
        boards = hidden_splits.import_hidden_split(plan, options["opens_at"], reason=options["reason"])
        self.stdout.write("\n".join(hidden_splits.describe_hidden_import(boards)))
