"""Settings for every deployment. docs/deployment.md lists the environment variables."""

from leaderboard.settings.environment import HOME_DIRECTORY, HOST, SITE_URL  # noqa: F401
from leaderboard.settings.logs import LOGGING  # noqa: F401
from leaderboard.settings.mail import *  # noqa: F403
from leaderboard.settings.security import *  # noqa: F403
from leaderboard.settings.services import *  # noqa: F403

# isort: split
from leaderboard.settings import accounts, api, pages
from leaderboard.settings.accounts import *  # noqa: F403
from leaderboard.settings.api import *  # noqa: F403
from leaderboard.settings.pages import *  # noqa: F403

# The project's apps come first, so that their templates override those of the libraries.
INSTALLED_APPS = [
    *pages.PAGES_APPS,
    "leaderboard.core",
    "leaderboard.accounts",
    "leaderboard.audit",
    "leaderboard.boards",
    "leaderboard.submissions",
    "leaderboard.challenges",
    "leaderboard.workers",
    "leaderboard.importer",
    "leaderboard.annotation",
    "leaderboard.operations",
    "leaderboard.console",
    "leaderboard.server",
    *accounts.ACCOUNTS_APPS,
    *api.API_APPS,
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "leaderboard.server.middleware.probe_middleware",
    "leaderboard.server.middleware.request_log_middleware",
    "leaderboard.server.forwarded_for.forwarded_for_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "leaderboard.server.middleware.body_limit_middleware",
    *api.API_MIDDLEWARE,
    "leaderboard.server.middleware.request_time_middleware",
    "leaderboard.server.database_wait.DatabaseWaitMiddleware",
    "leaderboard.server.form_replay.FormReplayMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    *accounts.ACCOUNTS_MIDDLEWARE,
    "leaderboard.pages.views.errors.ServiceErrorMiddleware",
    "leaderboard.pages.views.errors.ActionUrlRedirectMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                *pages.PAGES_CONTEXT_PROCESSORS,
            ]
        },
    }
]

ROOT_URLCONF = "leaderboard.server.urls"
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Served directly from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
