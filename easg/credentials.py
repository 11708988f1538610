"""Resolves the server URL and its API token. A token is never used for another server."""

import json
import os
import re
from pathlib import Path
from urllib.parse import urlsplit
lazy import tempfile

lazy import platformdirs

from easg.errors import EasgError

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def resolve_server_and_token(url: str | None = None) -> tuple[str, str | None]:
    """Return the server URL (`url`, `$EASG_URL` or the last login) and `$EASG_TOKEN` or its saved token."""
    raw_url = url or os.environ.get("EASG_URL") or next(reversed(load_saved_tokens()), None)
    if not raw_url:
        raise EasgError("No server is configured. Run `easg login URL`, or set EASG_URL and EASG_TOKEN.")
    server_url = normalize_server_url(raw_url)
    return server_url, get_environment_token(server_url) or load_saved_tokens().get(server_url)


def get_environment_token(server_url: str) -> str | None:
    """Return `$EASG_TOKEN`, or None if it is unset or `$EASG_URL` differs from `server_url`."""
    environment_url = os.environ.get("EASG_URL")
    if environment_url and normalize_server_url(environment_url) != server_url:
        return None
    return os.environ.get("EASG_TOKEN") or None


def normalize_server_url(url: str) -> str:
    """Return the canonical form of `url`, without the API path.

    The default scheme is HTTPS, or HTTP for a loopback host.
    """
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host) or parts.scheme not in ("", "http", "https") or parts.username:
        raise EasgError("The server URL must look like https://easg.example.org, without a user name.")
    scheme = parts.scheme or ("http" if host in LOOPBACK_HOSTS else "https")
    authority = f"[{host}]" if ":" in host else host
    if port not in (None, {"http": 80, "https": 443}[scheme]):
        authority += f":{port}"
    return f"{scheme}://{authority}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def get_token_file_path() -> Path:
    """Return the path of `tokens.json`, in `$EASG_CONFIG` or the user's configuration directory."""
    config_directory = os.environ.get("EASG_CONFIG") or platformdirs.user_config_path("easg", appauthor=False)
    return Path(config_directory).expanduser() / "tokens.json"


def load_saved_tokens() -> dict[str, str]:
    """Return the saved tokens by server URL, in login order."""
    try:
        tokens = json.loads(get_token_file_path().read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        tokens = None
    if not isinstance(tokens, dict) or not all(isinstance(token, str) for token in tokens.values()):
        raise EasgError(f"{get_token_file_path()} is corrupt. Delete it and run `easg login` again.")
    return tokens


def save_token(server_url: str, token: str | None) -> None:
    """Save `token` and make `server_url` the default. If `token` is None, delete the server's token."""
    tokens = load_saved_tokens()
    tokens.pop(server_url, None)
    if token:
        tokens[server_url] = token
    path = get_token_file_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is created with mode 600, so the token is never readable by other users.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        json.dump(tokens, file, indent=2)
    Path(file.name).replace(path)
