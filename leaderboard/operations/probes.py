"""The liveness, readiness and metrics endpoints."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.workers import health


@require_safe
@never_cache
def show_liveness(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"alive": True})


@require_safe
@never_cache
def show_readiness(request: HttpRequest) -> HttpResponse:
    """Checks neither the broker nor the workers, because uploads are accepted without them."""
    checks = health.check_readiness()
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


@require_safe
@never_cache
def show_metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        detail = "Set EASG_METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`."
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    from leaderboard.operations.metrics import CONTENT_TYPE, render_metrics

    return HttpResponse(render_metrics(), content_type=CONTENT_TYPE)


PROBE_VIEWS_BY_PATH = {"/livez": show_liveness, "/healthz": show_readiness, "/metrics": show_metrics}
