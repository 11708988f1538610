"""Opens the site's listening socket. It works before Django is set up."""

import errno
import os
import socket

from django.conf import settings

from leaderboard.core.exceptions import StartupError
from leaderboard.core.home_lock import lock_home_directory
from leaderboard.settings.environment import ensure_private_file, get_local_site_url


def create_listening_socket(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`. Raises StartupError."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        is_port_in_use = error.errno == errno.EADDRINUSE
        cause = "another program is using it" if is_port_in_use else os.strerror(error.errno or 0).lower()
        raise StartupError(
            f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port."
        ) from None


def claim_local_site(port: int) -> socket.socket:
    """Lock the home directory, and return a loopback socket that listens on `port`. Raises StartupError."""
    lock_home_directory(ensure_private_file("serve.lock"))
    listener = create_listening_socket("127.0.0.1", port)
    # Links must name the actual port, including those that `easg manage` prints.
    ensure_private_file("port").write_text(str(listener.getsockname()[1]))
    if not settings.HOST:
        settings.SITE_URL = get_local_site_url()
    return listener
