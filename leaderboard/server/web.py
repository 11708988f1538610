"""The web server: gunicorn, with one thread per active request."""

import gc
import socket
import struct
import threading
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections
from django.http import FileResponse
from django.urls import reverse
from gunicorn import glogging
from gunicorn.app.base import BaseApplication

from leaderboard.annotation.proposals import preload_proposal_model
from leaderboard.core.worker_notification import notify_workers
from leaderboard.pages.preload import preload_explorer
from leaderboard.server.database_wait import enable_connection_pool

MAX_THREAD_COUNT = 64
"""A slow client occupies one thread. Threads start on demand."""
SOCKET_TIMEOUT_SECONDS = 60
FILE_BLOCK_SIZE_BYTES = 256 << 10


class _GunicornApplication(BaseApplication):
    def __init__(self, **options: Any) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_wsgi_application()
        reverse("home")  # imports every view, once for all processes
        connections.close_all()
        if connection.vendor == "postgresql":  # a connection per thread would exceed max_connections
            enable_connection_pool()
        FileResponse.block_size = FILE_BLOCK_SIZE_BYTES  # without sendfile, each block is a system call
        gc.freeze()
        return application


def run_web_server(listener: socket.socket) -> None:
    """Serve on `listener` until SIGTERM, then finish the active requests."""
    # Accepted sockets inherit these timeouts, so an idle client releases its thread.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", SOCKET_TIMEOUT_SECONDS, 0))
    _GunicornApplication(
        bind=f"fd://{listener.detach()}",
        workers=settings.WEB_PROCESS_COUNT,
        worker_class="gthread",
        threads=MAX_THREAD_COUNT,
        # Longer than a proxy's, so that it never sends a request down a closing connection.
        keepalive=75,
        # Only EASG_PROXY_COUNT decides which forwarded headers are trusted.
        forwarded_allow_ips="",
        # `socket.sendfile` retries after SO_SNDTIMEO expires, so a stalled client would keep its thread.
        sendfile=False,
        preload_app=True,
        post_worker_init=lambda worker: threading.Thread(target=_preload_web_process, daemon=True).start(),
        logger_class="leaderboard.server.web.GunicornLogger",
        control_socket_disable=True,
    ).run()


class GunicornLogger(glogging.Logger):
    def setup(self, cfg: Any) -> None:
        """Propagates gunicorn's messages to the site's log handlers."""
        self.error_log.propagate = True


def _preload_web_process() -> None:
    notify_workers()  # loads the broker's client before the first upload needs it
    preload_explorer()
    preload_proposal_model()
    connections.close_all()
