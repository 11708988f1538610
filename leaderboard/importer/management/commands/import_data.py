from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.datasets import DATASETS
from leaderboard.core.commands import OrganiserCommand, add_dataset_argument
from leaderboard.importer.public_splits import describe_import, ensure_data_imported, import_source


class Command(OrganiserCommand):
    help = (
        "Import the public splits. With no option, a new site gets the sample and any other keeps its data."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        source_group = parser.add_mutually_exclusive_group()
        source_group.add_argument(
            "--data", type=Path, metavar="DIR", help="a dataset's files, as its authors publish them"
        )
        source_group.add_argument("--download", action="store_true", help="fetch the authors' files")
        parser.add_argument(
            "--invalidate-entries",
            action="store_true",
            help="import even if stored entries do not fit the new data and become invalid",
        )
        add_dataset_argument(parser, "what --download fetches")

    def handle(self, *args: Any, **options: Any) -> None:
        data_directory = (
            DATASETS[options["dataset"]].download_source() if options["download"] else options["data"]
        )
        if data_directory is None:
            ensure_data_imported()
            self.stdout.write("The data is ready.")
        else:
            has_changed = import_source(data_directory, invalidate_entries=options["invalidate_entries"])
            self.stdout.write(describe_import(has_changed))
