"""One line for each event, on standard error: JSON in production, and plain text otherwise."""

from django.core.exceptions import ImproperlyConfigured

from leaderboard.settings.environment import IS_PRODUCTION, env

_log_level = env.str("EASG_LOG_LEVEL", default="info").upper()
if _log_level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("EASG_LOG_LEVEL must be debug, info, warning or error.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"events": {"()": "leaderboard.core.logs.build_formatter", "as_json": IS_PRODUCTION}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "events"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": _log_level},
        "leaderboard.requests": {
            "level": _log_level if IS_PRODUCTION or _log_level == "DEBUG" else "WARNING"
        },
        # Remove Django's default handlers, which would duplicate each record.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
