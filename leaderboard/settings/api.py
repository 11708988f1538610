"""The REST API and its OpenAPI schema."""

API_APPS = ["leaderboard.api", "rest_framework", "drf_spectacular", "drf_spectacular_sidecar"]
API_MIDDLEWARE = ["leaderboard.boards.caching.board_cache_middleware"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "leaderboard.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "leaderboard.api.negotiation.JsonOnlyContentNegotiation",
    "DEFAULT_PAGINATION_CLASS": "leaderboard.api.pagination.DefaultPagination",
    "DEFAULT_SCHEMA_CLASS": "leaderboard.api.schema.ErrorResponseAutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "leaderboard.api.errors.handle_api_exception",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "EASG Leaderboard",
    "DESCRIPTION": "Download a board's inputs, submit predictions and read the rankings. "
    "Send your token as `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["leaderboard.api.schema.add_result_components"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "REDOC_DIST": "SIDECAR",
}
