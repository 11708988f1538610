"""Authentication and allauth settings. docs/accounts.md lists the environment variables."""

from django.core.exceptions import ImproperlyConfigured

from leaderboard.settings.environment import HOST, PROXY_COUNT, env, read_numeric_variable

ACCOUNTS_APPS = [
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
]
ACCOUNTS_MIDDLEWARE = [
    "allauth.account.middleware.AccountMiddleware",
    "leaderboard.accounts.time_zones.TimeZoneMiddleware",
]

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "my_team"

ACCOUNT_ADAPTER = "leaderboard.accounts.adapters.AccountAdapter"
ACCOUNT_SIGNUP_FORM_CLASS = "leaderboard.accounts.forms.SignupFieldsForm"
ACCOUNT_FORMS = {
    "signup": "leaderboard.accounts.adapters.SignupForm",
    "reset_password": "leaderboard.accounts.adapters.ResetPasswordForm",
}
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_DISPLAY = str
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[EASG Leaderboard] "
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if HOST else "http"

# Trust only the X-Forwarded-For value that the site's outermost proxy appended.
ALLAUTH_TRUSTED_PROXY_COUNT = PROXY_COUNT
# The per-IP limits are high because many users, as at a workshop, can share one IP address.
ACCOUNT_RATE_LIMITS = {
    "signup": "20/m/ip,200/h/ip",
    "login": "60/m/ip",
    "login_failed": "20/m/ip,5/5m/key",
    "reset_password": "20/m/ip,5/h/key",
    "confirm_email": "3/10m/key",
}
MAX_UPLOADS_PER_MINUTE: int = read_numeric_variable("EASG_UPLOADS_PER_MINUTE", 120, minimum=1)
MAX_INVITATIONS_PER_HOUR: int = read_numeric_variable("EASG_INVITATIONS_PER_HOUR", 20, minimum=1)

_github_credentials = {
    "client_id": env.ENVIRON.get("EASG_GITHUB_CLIENT_ID"),
    "secret": env.ENVIRON.get("EASG_GITHUB_CLIENT_SECRET"),
}
if any(_github_credentials.values()) and not all(_github_credentials.values()):
    raise ImproperlyConfigured(
        "GitHub sign-in needs both EASG_GITHUB_CLIENT_ID and EASG_GITHUB_CLIENT_SECRET."
    )
SOCIALACCOUNT_ADAPTER = "leaderboard.accounts.adapters.SocialAccountAdapter"
SOCIALACCOUNT_FORMS = {"signup": "leaderboard.accounts.adapters.SocialSignupForm"}
SOCIALACCOUNT_PROVIDERS = {
    "github": {
        "SCOPE": ["user:email"],
        "APPS": [_github_credentials] if _github_credentials["secret"] else [],
    }
}
# The short form that follows a first GitHub sign-in asks for the time zone.
SOCIALACCOUNT_AUTO_SIGNUP = False
