from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.datasets import DATASETS
from leaderboard.core.commands import OrganiserCommand, add_dataset_argument
from leaderboard.importer.frames import import_frames


class Command(OrganiserCommand):
    help = "Import the public clips' key frames, which the clip explorer shows under the boxes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("directory", type=Path, help="holds <graph id>/<clip uid>_<pre|pnr|post>.jpg")
        add_dataset_argument(parser, "the dataset that the frames belong to")

    def handle(self, *args: Any, **options: Any) -> None:
        new_count, total_count = import_frames(DATASETS[options["dataset"]], options["directory"])
        self.stdout.write(f"Found {total_count:,} frames, of which {new_count:,} are new.")
