from typing import Any
from uuid import UUID

from django.core.management.base import CommandParser

from evaluation.annotation.blind_comparison import DEFAULT_RATER_COUNT
from evaluation.formats.message_formatting import format_count
from leaderboard.annotation.commands import ProjectCommand
from leaderboard.annotation.comparisons.creation import create_comparison
from leaderboard.annotation.models import Project
from leaderboard.core.exceptions import NotFoundError
from leaderboard.submissions.models import Submission


class Command(ProjectCommand):
    help = "Have a project's members compare the summaries of two or more entries, blind and pair by pair."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "entries", nargs="+", metavar="ENTRY", help="an entry's id, or the URL of its page"
        )
        parser.add_argument(
            "--raters",
            type=int,
            default=DEFAULT_RATER_COUNT,
            help="votes on each pair (default: %(default)s)",
        )

    def handle_project(self, project: Project, options: dict[str, Any]) -> None:
        submissions = list(map(_get_submission, options["entries"]))
        for comparison in create_comparison(project, submissions, actor=None, rater_count=options["raters"]):
            self.stdout.write(
                f"{comparison}: {format_count(comparison.pairs.count(), 'clip')} to rate, "
                f"{comparison.identical_clip_count:,} with identical summaries."
            )
        self.stdout.write("Organisers and the entries' teams do not get these tasks.")


def _get_submission(id_or_url: str) -> Submission:
    try:
        return Submission.objects.get(uid=UUID(id_or_url.strip().rstrip("/").rpartition("/")[2]))
    except ValueError, Submission.DoesNotExist:
        raise NotFoundError(
            f"There is no entry “{id_or_url}”. Give its id, or the URL of its page."
        ) from None
