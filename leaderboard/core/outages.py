"""The exceptions that indicate an outage, and a periodic loop that survives them."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import InterfaceError, OperationalError, close_old_connections

OUTAGE_ERRORS = (OperationalError, InterfaceError, OSError)
"""Both storages raise OSError, and so does a full disk."""

logger = logging.getLogger(__name__)


class StorageError(OSError):
    """A request to the S3 bucket failed or timed out."""


class StorageUnavailableError(StorageError):
    """A transfer failed, or the S3 server answered 429 or 5xx. The cause is an outage or a damaged object."""


def run_periodically(job: Callable[[], object], interval_seconds: float) -> NoReturn:
    """Call `job` every `interval_seconds`, forever. Consecutive identical exceptions are logged once."""
    last_error = ""
    while True:
        try:
            close_old_connections()
            job()
            last_error = ""
        except Exception as error:
            if repr(error) != last_error:
                log_fields = {"job": job.__qualname__, "error": repr(error)}
                logger.error(
                    "will try again", extra=log_fields, exc_info=not isinstance(error, OUTAGE_ERRORS)
                )
            last_error = repr(error)
        time.sleep(interval_seconds)
