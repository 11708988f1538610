"""The site's settings with a temporary home, on SQLite or on the PostgreSQL that DATABASE_URL names."""

import atexit
import os
import shutil
import tempfile

# A real site's variables must reach neither these settings nor the servers that tests start.
for _name in [name for name in os.environ if name.startswith("EASG_") and name != "EASG_DATA"]:
    del os.environ[_name]
os.environ["EASG_HOME"] = _home = tempfile.mkdtemp(prefix="easg-tests-")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
atexit.register(shutil.rmtree, _home, ignore_errors=True)
if os.environ.get("DATABASE_URL"):
    os.environ["EASG_DATABASE_URL"] = os.environ["DATABASE_URL"]

from leaderboard.settings import *  # noqa: E402, F403
from leaderboard.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402
from leaderboard.settings.environment import HOME_DIRECTORY, HOST, SITE_URL  # noqa: E402, F401 (for mypy)

if not os.environ.pop("EASG_DATABASE_URL", None):
    # A file, because threads do not wait for each other's locks on an in-memory database.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME_DIRECTORY / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0

ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
BROKER_URL = None
HEALTH_CHECK_TTL_SECONDS = 0
# Finds static files on request, instead of indexing them all for each test client.
WHITENOISE_AUTOREFRESH = True
