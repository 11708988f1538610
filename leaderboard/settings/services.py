"""The database, broker, storage and cache: embedded unless the environment names a service."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.core.exceptions import ImproperlyConfigured

from leaderboard.settings.environment import (
    ensure_home_directory,
    ensure_private_file,
    env,
    read_numeric_variable,
    require_package,
)

# How long a write waits for a lock or a pooled connection, on both SQLite and PostgreSQL.
DATABASE_WAIT_SECONDS = 60.0


def validate_url_scheme(name: str, schemes: tuple[str, ...], example: str) -> None:
    """Require one of `schemes` in the variable `name`. The error omits the value, which may be secret."""
    with suppress(ValueError):
        url = urlsplit(env.ENVIRON[name])
        if url.scheme in schemes and url.port != 0:
            return
    raise ImproperlyConfigured(
        f"{name} must look like {example}, with any / # ? or @ in the password %-encoded."
    )


def _get_broker_url() -> str:
    if "EASG_REDIS_URL" not in env:
        return f"sqlite:///{ensure_private_file('broker.sqlite3')}"
    validate_url_scheme("EASG_REDIS_URL", ("redis", "rediss"), "redis://:PASSWORD@HOST:6379/0")
    require_package("redis", "EASG_REDIS_URL")
    url = str(env.ENVIRON["EASG_REDIS_URL"])
    # kombu disables certificate verification for any value that it does not know.
    known_modes = {"required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE"}
    if not known_modes.issuperset(parse_qs(urlsplit(url).query).get("ssl_cert_reqs", ())):
        raise ImproperlyConfigured("ssl_cert_reqs in EASG_REDIS_URL must be required, optional or none.")
    return url


def _build_database_config() -> dict[str, Any]:
    database: dict[str, Any]
    options: dict[str, Any]
    if "EASG_DATABASE_URL" in env:
        validate_url_scheme(
            "EASG_DATABASE_URL", ("postgres", "postgresql"), "postgres://USER:PASSWORD@HOST/NAME"
        )
        require_package("psycopg_pool", "EASG_DATABASE_URL")
        database = env.db_url("EASG_DATABASE_URL")
        options = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
    else:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(ensure_private_file("site.sqlite3"))}
        # Without IMMEDIATE, a transaction that reads and then writes fails at once instead of waiting.
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": DATABASE_WAIT_SECONDS,
            "init_command": "PRAGMA journal_mode=WAL",
        }
    options |= database.get("OPTIONS", {})
    return database | {"OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def _build_storage_config() -> dict[str, Any]:
    if "EASG_S3_BUCKET" not in env:
        options = {"location": ensure_home_directory() / "files"}
        return {"BACKEND": "leaderboard.core.disk_storage.DiskStorage", "OPTIONS": options}
    require_package("storages", "EASG_S3_BUCKET")
    key_names = {"EASG_S3_ACCESS_KEY", "EASG_S3_SECRET_KEY"}
    defined_names = env.ENVIRON.keys() & {*key_names, "EASG_S3_SESSION_TOKEN"}
    if defined_names and (missing_names := key_names - defined_names):
        raise ImproperlyConfigured(f"{min(defined_names)} also needs {' and '.join(sorted(missing_names))}.")
    return {
        "BACKEND": "leaderboard.core.bucket_storage.BucketStorage",
        "OPTIONS": {
            "bucket_name": env.str("EASG_S3_BUCKET"),
            "location": env.str("EASG_S3_PREFIX", default="easg"),
            "endpoint_url": env.str("EASG_S3_ENDPOINT", default=None),
            "region_name": env.str("EASG_S3_REGION", default=None),
            "access_key": env.ENVIRON.get("EASG_S3_ACCESS_KEY"),
            "secret_key": env.ENVIRON.get("EASG_S3_SECRET_KEY"),
            # The default is AWS_SESSION_TOKEN, which belongs to the keys that boto3 looks up itself.
            "security_token": env.ENVIRON.get("EASG_S3_SESSION_TOKEN"),
        },
    }


DATABASES = {"default": _build_database_config()}
STORAGES = {
    "default": _build_storage_config(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_HANDLERS = ["leaderboard.server.upload_handler.SpooledFileUploadHandler"]
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

BROKER_URL: str | None = _get_broker_url()

# Stored in the database, so that all processes share the rate limits, even during a broker outage.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    },
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

WEB_PROCESS_COUNT = read_numeric_variable("EASG_WEB_PROCESSES", 2, minimum=1)
WORKER_PROCESS_COUNT = read_numeric_variable("EASG_WORKER_PROCESSES", 2, minimum=1)
LEASE_SECONDS = read_numeric_variable("EASG_LEASE_SECONDS", 15.0, minimum=1)
SCORING_TIMEOUT_SECONDS = read_numeric_variable("EASG_SCORING_SECONDS", 300.0, minimum=1)
SCORING_MEMORY_LIMIT_MB = read_numeric_variable("EASG_SCORING_MEMORY_MB", 4096, minimum=400)
SLOW_RESULT_THRESHOLD_SECONDS = read_numeric_variable("EASG_SLOW_RESULT_SECONDS", 120.0, minimum=0)
INVALID_FILE_RETENTION_DAYS = read_numeric_variable("EASG_INVALID_FILE_DAYS", 14.0, minimum=0)
UNCHARGED_STORAGE_LIMIT_MB = read_numeric_variable("EASG_UNCHARGED_STORAGE_MB", 1024.0, minimum=0)
# How long a health check's result is cached.
HEALTH_CHECK_TTL_SECONDS = 2
METRICS_TOKEN: str = env.ENVIRON.get("EASG_METRICS_TOKEN", "")
