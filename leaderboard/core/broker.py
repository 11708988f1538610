"""The Celery application. Its only task has no payload: it notifies a worker to poll the queue."""

import ssl
from urllib.parse import urlsplit

from celery import Celery
from django.conf import settings

TASK_NAME = "work"
TIMEOUT_SECONDS = 2

_REDIS_TRANSPORT_OPTIONS = {
    "socket_timeout": TIMEOUT_SECONDS,
    "socket_connect_timeout": TIMEOUT_SECONDS,
    "socket_keepalive": True,
}
_IS_EMBEDDED_BROKER = str(settings.BROKER_URL).startswith("sqlite")
_IS_TLS_BROKER = urlsplit(str(settings.BROKER_URL)).scheme == "rediss"

# No Django fix-up: it would run the system checks at each start and reconnect for each message.
app = Celery("leaderboard", fixups=[], set_as_current=False)
app.conf.update(
    # Unlike broker_url, these are not overridden by another project's CELERY_BROKER_URL.
    broker_read_url=f"sqla+{settings.BROKER_URL}" if _IS_EMBEDDED_BROKER else settings.BROKER_URL,
    broker_write_url=f"sqla+{settings.BROKER_URL}" if _IS_EMBEDDED_BROKER else settings.BROKER_URL,
    broker_transport_options={"connect_args": {"timeout": TIMEOUT_SECONDS}}
    if _IS_EMBEDDED_BROKER
    else _REDIS_TRANSPORT_OPTIONS,
    # kombu's default for rediss:// is CERT_NONE. The URL's ssl_* parameters replace this value.
    broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if _IS_TLS_BROKER else False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_channel_error_retry=True,
    task_default_queue="easg",
    task_acks_late=True,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_redirect_stdouts=False,
    worker_proc_alive_timeout=60,
    worker_lost_wait=1,
)
if _IS_EMBEDDED_BROKER:
    from kombu.transport import TRANSPORT_ALIASES

    TRANSPORT_ALIASES["sqla"] = "leaderboard.core.sqlite_transport:Transport"


def publish_task() -> None:
    """Publish the task without retries, so that a broker outage raises within seconds."""
    with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
        app.send_task(TASK_NAME, connection=connection, retry=False, ignore_result=True)


def is_broker_reachable() -> bool:
    """Return whether a connection and a channel to the broker can be opened."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0).channel()
    except Exception:
        return False
    return True
