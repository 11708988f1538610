"""Base classes and argument parsers of the management commands."""

from argparse import ArgumentTypeError
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, ProgrammingError

from evaluation.datasets import DATASETS, DEFAULT_DATASET
from evaluation.errors import DataError
from leaderboard.core import schema
from leaderboard.core.exceptions import ServiceError
from leaderboard.core.outages import OUTAGE_ERRORS
from leaderboard.settings.environment import CLI_COMMAND, HOME_DIRECTORY


class OrganiserCommand(BaseCommand):
    """Checks the database schema, and reports expected errors as a CommandError without a traceback."""

    requires_system_checks: list[str] = []
    requires_current_schema = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.requires_current_schema:
                schema.require_current_schema()
            return super().execute(*args, **options)
        except (ServiceError, DataError, OSError) as error:
            raise CommandError(error) from None
        except (OperationalError, ProgrammingError) as error:
            raise CommandError(_format_database_error(error)) from error


class ServiceCommand(OrganiserCommand):
    """A long-running process. It may start during a database outage, or before `prepare` has finished."""

    requires_current_schema = False

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(*OUTAGE_ERRORS):
            schema.reject_newer_schema(schema.get_applied_migrations())
        self.run_service(options)

    def run_service(self, options: dict[str, Any]) -> None:
        raise NotImplementedError


def _format_database_error(error: Exception) -> str:
    return (
        f"The database cannot be used: {error}\nIs EASG_HOME ({HOME_DIRECTORY}) or EASG_DATABASE_URL right? "
        f"A new or upgraded site first needs: {CLI_COMMAND} manage prepare"
    )


def parse_datetime_argument(text: str) -> datetime | None:
    """Parse `text` as `now`, `none` or an ISO 8601 datetime, in UTC unless it has an offset.

    A date without a time is rejected as ambiguous.
    """
    if text.lower() == "none":
        return None
    if text.lower() == "now":
        return datetime.now(UTC)
    try:
        if ":" not in text:
            raise ValueError
        timestamp = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(
            f"“{text}” is not a date with a time. "
            "Write 2027-06-01T23:59 (UTC), 2027-06-01T23:59-12:00, now or none."
        ) from None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def add_dataset_argument(parser: CommandParser, help_text: str) -> None:
    """Add the option `--dataset NAME` to `parser`, described by `help_text`."""
    parser.add_argument(
        "--dataset",
        choices=DATASETS,
        default=DEFAULT_DATASET.name,
        help=f"{help_text} (default: %(default)s)",
    )
