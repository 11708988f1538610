"""Checks the optional dependencies of the commands that run the site."""

lazy from evaluation.extras import require_extra

SERVER_MODULE_NAMES = ("django", "allauth", "rest_framework", "celery", "gunicorn")


def require_server_extra(command_name: str) -> None:
    """Raise MissingExtraError, naming `easg <command_name>`, unless the `server` extra is installed."""
    require_extra("server", SERVER_MODULE_NAMES, f"`easg {command_name}`")
