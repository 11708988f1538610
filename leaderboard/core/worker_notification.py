"""Notifies workers through the broker. The queue itself is the submission table."""

import logging
import threading

from django.conf import settings

logger = logging.getLogger(__name__)

# More calls are pending only if the broker hangs. They are dropped, because workers also poll the database.
_publish_semaphore = threading.BoundedSemaphore(4)
_THREAD_NAME = "notify-workers"
_publish_lock = threading.Lock()


def notify_workers() -> None:
    """Notify a worker from a background thread. Call it after the commit; it neither raises nor blocks."""
    if settings.BROKER_URL and _publish_semaphore.acquire(blocking=False):
        threading.Thread(target=_publish_notification, name=_THREAD_NAME, daemon=False).start()


def _publish_notification() -> None:
    try:
        with _publish_lock:
            from leaderboard.core.broker import publish_task

            publish_task()
    except Exception as error:
        logger.warning("the broker took no message", extra={"error": repr(error)})
    finally:
        _publish_semaphore.release()


def wait_for_pending_notifications() -> None:
    """Block until every `notify_workers` call has finished. Call it before forking."""
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join()
