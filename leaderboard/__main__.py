"""Entry point of `python -m leaderboard`, `manage.py` and `easg manage`."""

import os
import sys
from collections.abc import Sequence


def load_site_settings() -> None:
    """Load the Django settings. Exits with the error message if the environment is misconfigured."""
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    # Overwrite any value that another project exported in this shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard.settings"
    # Scoring runs one process per core, and extra BLAS threads only busy-wait on its small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "darwin":
        _configure_macos_for_fork()
    try:
        settings.INSTALLED_APPS  # noqa: B018
    except ImproperlyConfigured as error:
        sys.exit(str(error))


def _configure_macos_for_fork() -> None:
    """Keep forked processes out of the system frameworks, which can crash after a fork without exec."""
    from urllib.request import getproxies, getproxies_environment

    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Accelerate, numpy's BLAS
    # urllib, and through it requests and boto3, query SystemConfiguration unless a proxy variable is set.
    if not getproxies_environment():
        system_proxies = getproxies()
        for scheme in system_proxies.keys() & {"http", "https"}:
            os.environ[f"{scheme}_proxy"] = system_proxies[scheme]
        os.environ["no_proxy"] = "localhost,127.0.0.1,::1"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the management command in `arguments`, which defaults to `sys.argv`."""
    from django.core.management import execute_from_command_line

    load_site_settings()
    execute_from_command_line(list(arguments or sys.argv))


if __name__ == "__main__":
    main()
