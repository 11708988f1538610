"""Reads and validates the environment variables.

Every name starts with EASG_, so another project's DATABASE_URL cannot select the wrong database.
"""

import os
import secrets
import shlex
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from evaluation.cache import open_atomic
from evaluation.errors import MissingExtraError
from evaluation.extras import require_extra

env = environ.Env()
# A Compose file passes an unset variable on as an empty one.
env.ENVIRON = {name: value for name, value in os.environ.items() if value}

IS_PRODUCTION: bool = env.ENVIRON.get("EASG_PRODUCTION", "0").lower() not in ("0", "false", "no", "off")
HOME_DIRECTORY: Path = Path(env.str("EASG_HOME", default="var")).expanduser().resolve()

_REQUIRED_PRODUCTION_VARIABLES = {
    "EASG_SECRET_KEY": "at least 50 random characters, such as the output of `openssl rand -hex 32`",
    "EASG_HOST": "the site's host name, such as leaderboard.example.org",
    "EASG_EMAIL_URL": "the mail server, such as smtp+tls://USER:PASSWORD@mail.example.org:587",
    "EASG_EMAIL_FROM": "the sender of the site's mail, such as leaderboard@example.org",
}


def _validate_production_environment() -> None:
    invalid_names = [name for name in _REQUIRED_PRODUCTION_VARIABLES if name not in env]
    secret_key = env.ENVIRON.get("EASG_SECRET_KEY")
    if secret_key and (len(secret_key) < 50 or len(set(secret_key)) < 5):
        invalid_names.append("EASG_SECRET_KEY")
    # A non-SMTP backend would write sign-in links to the log, or discard them.
    if not env.ENVIRON.get("EASG_EMAIL_URL", "smtp").startswith("smtp"):
        invalid_names.append("EASG_EMAIL_URL")
    if invalid_names:
        lines = "".join(f"\n  {name}: {_REQUIRED_PRODUCTION_VARIABLES[name]}" for name in invalid_names)
        raise ImproperlyConfigured(f"A production site needs these environment variables:{lines}")


def ensure_home_directory() -> Path:
    """Return `HOME_DIRECTORY`, creating it with mode 0700. Raises ImproperlyConfigured if unwritable."""
    try:
        HOME_DIRECTORY.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"EASG_HOME cannot be {HOME_DIRECTORY}: {error.strerror}.") from None
    if not os.access(HOME_DIRECTORY, os.W_OK | os.X_OK):
        raise ImproperlyConfigured(f"EASG_HOME cannot be {HOME_DIRECTORY}: this user may not write there.")
    return HOME_DIRECTORY


def ensure_private_file(name: str) -> Path:
    """Return the path of `name` in the home directory, creating the file with mode 0600.

    SQLite's journal files inherit that mode.
    """
    path = ensure_home_directory() / name
    if not path.exists():
        path.touch(mode=0o600)
    return path


def read_numeric_variable[NumberT: (int, float)](name: str, default: NumberT, minimum: NumberT) -> NumberT:
    """Return the environment variable `name`, parsed as the type of `default`.

    Raises ImproperlyConfigured unless it is between `minimum` and 10**6.
    """
    text = env.ENVIRON.get(name, default)
    with suppress(ValueError):
        if minimum <= (value := type(default)(text)) <= 10**6:
            return value
    type_description = "a whole number" if isinstance(default, int) else "a number"
    raise ImproperlyConfigured(
        f"{name} is “{text}”, and must be {type_description} from {minimum:g} to 1000000."
    )


def require_package(package: str, variable: str) -> None:
    """Raise ImproperlyConfigured unless `package`, which the environment `variable` needs, is installed."""
    try:
        require_extra("production", [package], variable)
    except MissingExtraError as error:
        raise ImproperlyConfigured(error) from None


def get_secret_key_path() -> Path | None:
    """Return the path of the secret key file, or None if EASG_SECRET_KEY is set."""
    return None if "EASG_SECRET_KEY" in env else ensure_home_directory() / "secret-key"


def load_or_create_secret_key() -> str:
    """Return EASG_SECRET_KEY or the content of the secret key file, which is generated on first use."""
    if (path := get_secret_key_path()) is None:
        return str(env.ENVIRON["EASG_SECRET_KEY"])
    if not path.exists():
        with FileLock(HOME_DIRECTORY / "secret-key.lock", mode=0o600):
            if not path.exists():
                with open_atomic(path, mode=0o600) as file:
                    file.write(secrets.token_urlsafe(48).encode())
    return path.read_text()


def get_local_site_url() -> str:
    """Return the loopback URL with the port that `easg serve` last used, or 8000."""
    port_path = HOME_DIRECTORY / "port"
    return f"http://127.0.0.1:{(port_path.is_file() and port_path.read_text()) or 8000}"


if IS_PRODUCTION:
    _validate_production_environment()

HOST: str = env.str("EASG_HOST", default="")
if set(HOST) & set("/*, "):
    raise ImproperlyConfigured(f"EASG_HOST must be {_REQUIRED_PRODUCTION_VARIABLES['EASG_HOST']}.")
# The executable in the commands that the site prints. A local path is meaningless to remote users.
CLI_COMMAND: str = "easg" if HOST else shlex.quote(env.ENVIRON.get("EASG_COMMAND", "easg"))
SITE_URL: str = f"https://{HOST}" if HOST else get_local_site_url()
# The number of trusted reverse proxies, each of which appends to X-Forwarded-For.
PROXY_COUNT: int = read_numeric_variable("EASG_PROXY_COUNT", 1 if HOST else 0, minimum=0)
