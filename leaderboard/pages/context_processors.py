"""Supplies the template context of `base.html`."""

from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from evaluation.datasets import DATASETS
from leaderboard.accounts.views.base import get_site_url
from leaderboard.annotation.members import get_active_members
from leaderboard.boards.models import DatasetVersion
from leaderboard.settings.environment import CLI_COMMAND, IS_PRODUCTION


def get_site_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "active_section": request.path_info.split("/")[1].replace("datasets", "dataset"),
        # Lazy, so the query runs only if a template reads the value.
        "has_only_synthetic_data": SimpleLazyObject(_has_only_synthetic_data),
        "is_annotator": SimpleLazyObject(lambda: get_active_members().filter(user=request.user.pk).exists()),
        "origin": SimpleLazyObject(lambda: get_site_url(request)),
        "datasets": DATASETS.values(),
        "easg": CLI_COMMAND,
        "is_production": IS_PRODUCTION,
    }


def _has_only_synthetic_data() -> bool:
    kinds = set(DatasetVersion.objects.values_list("kind", flat=True))
    return DatasetVersion.Kind.SAMPLE in kinds and DatasetVersion.Kind.REAL not in kinds
