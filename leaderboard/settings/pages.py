"""The pages: htmx, and a content security policy that allows only this site's own files."""

from django.utils.csp import CSP

PAGES_APPS = ["django_htmx", "leaderboard.pages"]
PAGES_CONTEXT_PROCESSORS = ["leaderboard.pages.context_processors.get_site_context"]
CSRF_FAILURE_VIEW = "leaderboard.pages.views.errors.handle_csrf_failure"

SECURE_CSP = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF],
    "style-src": [CSP.SELF],
    "font-src": [CSP.SELF],
    "connect-src": [CSP.SELF],
    "media-src": [CSP.SELF],
    # Swagger UI's stylesheet embeds its icons as data: URLs.
    "img-src": [CSP.SELF, "data:"],
    # Browsers apply this to a form's redirects too, and GitHub sign-in redirects there.
    "form-action": [CSP.SELF, "https://github.com"],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}
