from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.datasets import DATASETS
from leaderboard.core.commands import OrganiserCommand, add_dataset_argument
from leaderboard.core.exceptions import ServiceError


class Command(OrganiserCommand):
    requires_current_schema = False
    help = "Write a made-up dataset for load tests, with a master.json to rehearse a hidden split on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("directory", type=Path)
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--scale", type=int, default=1, help="multiplies the clip count")
        add_dataset_argument(parser, "the dataset whose format is written")

    def handle(self, *args: Any, **options: Any) -> None:
        directory, seed, scale = options["directory"], options["seed"], options["scale"]
        if seed < 0 or scale < 1:
            raise ServiceError("The seed is at least 0, and the scale at least 1.")
        if directory.exists() and any(directory.iterdir()):
            raise ServiceError(f"{directory} is not empty. Name a new directory.")
        spec = DATASETS[options["dataset"]]
        spec.write_synthetic_source(directory, seed, scale)
        spec.write_synthetic_hidden_clips(directory / "master.json", seed, scale)
        self.stdout.write(f"Wrote {directory}.")
