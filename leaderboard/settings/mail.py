"""The mail server and the sender. Without EASG_EMAIL_URL, messages are printed to standard output."""

import re
from email.errors import MessageError
from email.headerregistry import Address
from email.utils import unquote
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from leaderboard.settings.environment import env
from leaderboard.settings.services import validate_url_scheme

_EXAMPLE_URL = "smtp+tls://USER:PASSWORD@HOST:587"
_IMPLICIT_TLS_PORT = 465
_STARTTLS_PORTS = (25, 587, 2525, 2587)


def _build_mailer() -> dict[str, Any]:
    if "EASG_EMAIL_URL" not in env:
        return {"BACKEND": "leaderboard.accounts.mail.PlainTextConsoleBackend"}
    validate_url_scheme("EASG_EMAIL_URL", tuple(env.EMAIL_SCHEMES), _EXAMPLE_URL)
    url = env.email_url_config(env.ENVIRON["EASG_EMAIL_URL"])
    if url["EMAIL_BACKEND"] != env.EMAIL_SCHEMES["smtp"]:
        return {"BACKEND": url["EMAIL_BACKEND"], "OPTIONS": {}}
    if not url["EMAIL_HOST"]:
        raise ImproperlyConfigured(f"EASG_EMAIL_URL has no host. It must look like {_EXAMPLE_URL}.")
    port = url["EMAIL_PORT"]
    # django-environ maps smtps to STARTTLS, but that scheme and port 465 denote implicit TLS (RFC 8314).
    is_smtps = env.ENVIRON["EASG_EMAIL_URL"].lower().startswith("smtps:") and port not in _STARTTLS_PORTS
    use_ssl = is_smtps or port == _IMPLICIT_TLS_PORT or bool(url.get("EMAIL_USE_SSL"))
    options = {
        "host": url["EMAIL_HOST"],
        "port": port,
        "username": url["EMAIL_HOST_USER"],
        "password": url["EMAIL_HOST_PASSWORD"],
        "use_tls": bool(url.get("EMAIL_USE_TLS")) and not use_ssl,
        "use_ssl": use_ssl,
        "timeout": 10,
    }
    return {"BACKEND": url["EMAIL_BACKEND"], "OPTIONS": options}


def _read_sender() -> str:
    """Return EASG_EMAIL_FROM with its display name quoted: Django rejects an unquoted period or comma."""
    sender = env.ENVIRON.get("EASG_EMAIL_FROM", "leaderboard@localhost").strip()
    match = re.fullmatch(r"(.*)<([^<>]*)>", sender)
    display_name, address = match.groups() if match else ("", sender)
    try:
        mailbox = Address(unquote(display_name.strip()), addr_spec=address.strip())
        mailbox.username.encode("ascii")
        return str(Address(mailbox.display_name, mailbox.username, mailbox.domain.encode("idna").decode()))
    except ValueError, IndexError, MessageError:
        raise ImproperlyConfigured(
            f"EASG_EMAIL_FROM is {sender!r}. It must look like leaderboard@example.org or "
            "NAME <leaderboard@example.org>, with only ASCII characters before the @."
        ) from None


IS_EMAIL_CONFIGURED: bool = "EASG_EMAIL_URL" in env
MAILERS = {"default": _build_mailer()}
DEFAULT_FROM_EMAIL = SERVER_EMAIL = _read_sender()
