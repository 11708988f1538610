"""Health checks of the services that an upload depends on."""

import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import ProgrammingError

from leaderboard.boards.models import Board
from leaderboard.core.outages import OUTAGE_ERRORS, StorageUnavailableError
from leaderboard.submissions.models import Status, Submission

CONTROL_FILE_COUNT = 3


def check_dependencies() -> dict[str, bool]:
    """Return whether the database and the storage are usable, by service name."""
    return {"database": _is_database_ready(), "storage": _is_storage_writable()}


def can_download_other_files(submission: Submission) -> bool:
    """Return False if the storage serves none of the latest scored files, except that of `submission`."""
    other_submissions = Submission.objects.filter(status=Status.SCORED).exclude(
        file__in=["", submission.file.name]
    )
    file_names = other_submissions.order_by("-pk").values_list("file", flat=True)[:CONTROL_FILE_COUNT]
    return not file_names or any(map(_is_download_answered, file_names))


def _is_download_answered(name: str) -> bool:
    try:
        default_storage.open(name).close()  # `BucketStorage` downloads the whole object on opening.
    except StorageUnavailableError:
        return False
    except OSError:  # The storage answered, so this error is specific to the object.
        pass
    return True


def _is_database_ready() -> bool:
    try:
        return Board.objects.exists()
    except (*OUTAGE_ERRORS, ProgrammingError):
        return False


def _is_storage_writable() -> bool:
    try:
        default_storage.verify_write_access()  # type: ignore[attr-defined]
    except OSError:
        return False
    return True


class TtlCachedCheck:
    """Caches the result of `check` for HEALTH_CHECK_TTL_SECONDS. During a refresh, others get the old one."""

    def __init__(self, check: Callable[[], dict[str, bool]]) -> None:
        self._check = check
        self._refresh_lock = threading.Lock()
        self._cached_result: dict[str, bool] = {}
        self._expires_at = 0.0

    def __call__(self) -> dict[str, bool]:
        if self._refresh_lock.acquire(blocking=not self._cached_result):
            try:
                if time.monotonic() >= self._expires_at:
                    self._cached_result = self._check()
                    self._expires_at = time.monotonic() + settings.HEALTH_CHECK_TTL_SECONDS
            finally:
                self._refresh_lock.release()
        return self._cached_result


check_readiness = TtlCachedCheck(check_dependencies)
