"""Queries that raise service errors."""

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, QuerySet

from leaderboard.core.exceptions import NotFoundError


def get_by_id[ModelT: Model](queryset: QuerySet[ModelT], pk: int) -> ModelT:
    """Return the row of `queryset` with the primary key `pk`. Raises NotFoundError."""
    try:
        return queryset.get(pk=pk)
    except ObjectDoesNotExist:
        raise NotFoundError(f"There is no {queryset.model._meta.verbose_name} with the id {pk}.") from None
