"""A site with a host name is served over HTTPS by a proxy; one without is served on loopback."""

from urllib.parse import urlsplit

from leaderboard.settings.environment import HOST, PROXY_COUNT, SITE_URL, load_or_create_secret_key

DEBUG = False
SECRET_KEY = load_or_create_secret_key()
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname] if HOST else ["127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if HOST else []

SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXY_COUNT else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(HOST)
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HOST else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = bool(HOST)
