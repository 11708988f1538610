from typing import Any

from django.core.management.base import CommandParser

from leaderboard.annotation.commands import SourcesCommand
from leaderboard.annotation.models import DEFAULT_ANNOTATOR_COUNT, DEFAULT_REFERENCE_INTERVAL
from leaderboard.annotation.projects import create_project


class Command(SourcesCommand):
    help = "Create an annotation project from videos and a table of actions, and extract its frames."
    requires_videos = True

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--annotators",
            type=int,
            default=DEFAULT_ANNOTATOR_COUNT,
            metavar="N",
            help="per action (default: %(default)s)",
        )
        parser.add_argument(
            "--reference-interval",
            type=int,
            default=DEFAULT_REFERENCE_INTERVAL,
            metavar="N",
            help="about one in N annotate tasks is a reference task (default: %(default)s)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project = create_project(
            None,
            options["name"],
            self.read_sources(options),
            options["annotators"],
            options["reference_interval"],
            should_enqueue=options["background"],
        )
        self.prepare_and_report(project, options)
