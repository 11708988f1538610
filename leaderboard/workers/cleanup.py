"""Deletes expired and released files, sessions and process records, and reports unknown files."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.storage import default_storage
from django.utils import timezone

from leaderboard.core.files import delete_scheduled_files, get_referenced_files
from leaderboard.core.models import PendingFileDeletion
from leaderboard.settings.environment import CLI_COMMAND
from leaderboard.submissions import storage_limit
from leaderboard.submissions.models import Status
from leaderboard.workers.jobs import expire_jobs
from leaderboard.workers.models import Process

MIN_UNKNOWN_FILE_AGE = timedelta(hours=6)
"""A file is stored before the row that references it, and a long import stores many files first."""

logger = logging.getLogger(__name__)


def run_cleanup() -> None:
    """Delete expired and released files, expired jobs and sessions, and process records older than a day."""
    expire_submission_files()
    expire_jobs()
    storage_limit.enforce_all_storage_limits()
    delete_released_files()
    SessionStore.clear_expired()
    Process.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    if unknown_names := list_unknown_files():
        logger.warning(
            "kept files that this database has no record of. Is it an older copy, or another site's? "
            f"List them with: {CLI_COMMAND} manage unknown_files",
            extra={"count": len(unknown_names)},
        )


def expire_submission_files() -> None:
    """Delete the files of expired invalid and cancelled submissions that were never scored."""
    storage_limit.delete_submission_files(
        storage_limit.get_uncharged_submissions().filter(
            status__in=(Status.INVALID, Status.CANCELLED),
            finished_at__lt=timezone.now() - timedelta(days=settings.INVALID_FILE_RETENTION_DAYS),
        )
    )


def delete_released_files() -> None:
    """Delete the files that have a PendingFileDeletion and that no row references."""
    delete_scheduled_files(_get_scheduled_files() - get_referenced_files(apps.get_models()))


def list_unknown_files() -> list[str]:
    """Return the sorted names of stored files older than MIN_UNKNOWN_FILE_AGE that no row names."""
    names = set(_iter_stored_files()) - get_referenced_files(apps.get_models()) - _get_scheduled_files()
    unknown_names = []
    for name in sorted(names):
        with suppress(FileNotFoundError):
            if default_storage.get_modified_time(name) < timezone.now() - MIN_UNKNOWN_FILE_AGE:
                unknown_names.append(name)
    return unknown_names


def _get_scheduled_files() -> set[str]:
    return set(PendingFileDeletion.objects.values_list("name", flat=True))


def _iter_stored_files() -> Iterator[str]:
    """Yield the names that match those of `store_file`: a directory, then 32 hexadecimal digits."""
    for directory in default_storage.listdir("")[0]:
        for name in default_storage.listdir(directory)[1]:
            if len(name) == 32 and set(name) <= set("0123456789abcdef"):
                yield f"{directory}/{name}"
