"""Limits the storage of uncharged files: those of submissions that have never been scored."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from leaderboard.core.exceptions import RateLimitError
from leaderboard.core.files import delete_files_on_commit
from leaderboard.submissions.models import PENDING_STATUSES, Status, Submission

PENDING_RETRY_DELAY = timedelta(seconds=10)
OWNER_FIELDS = ("team_id", "submitted_by_id")
"""The limit applies to each separately, so that changing teams does not reset it."""


def require_pending_capacity(submission: Submission) -> None:
    """Raise RateLimitError if the unsaved `submission` and its owners' pending files exceed the limit.

    Pending files cannot be deleted to make room. One is always accepted, whatever its size.
    """
    for owner_filter in _build_owner_filters(submission):
        pending_submissions = get_uncharged_submissions().filter(owner_filter, status__in=PENDING_STATUSES)
        pending_bytes = pending_submissions.aggregate(total=Sum("file_size"))["total"]
        if pending_bytes and pending_bytes + submission.file_size > _get_limit_bytes():
            raise RateLimitError(
                f"You have {pending_bytes / 2**20:,.1f} MB of files waiting to be scored, and this one would "
                f"exceed the limit of {settings.UNCHARGED_STORAGE_LIMIT_MB:,g} MB. "
                "Send it again when they are scored, or cancel one.",
                timezone.now() + PENDING_RETRY_DELAY,
            )


def enforce_storage_limit(submission: Submission) -> None:
    """Delete the oldest uncharged files of the team and the account of `submission` above the limit."""
    for owner_filter in _build_owner_filters(submission):
        _delete_excess_files(owner_filter)


def enforce_all_storage_limits() -> None:
    """Delete the oldest uncharged files of every team and account above the limit."""
    for field in OWNER_FIELDS:
        usage = get_uncharged_submissions().order_by().values(field).annotate(total=Sum("file_size"))
        for owner_id in usage.filter(total__gt=_get_limit_bytes()).values_list(field, flat=True):
            if owner_id is not None:
                _delete_excess_files(Q(**{field: owner_id}))


def get_uncharged_submissions() -> QuerySet[Submission]:
    """Return the submissions that have a stored file and have never been scored."""
    return Submission.objects.filter(counts_toward_quota=False).exclude(file="")


@transaction.atomic
def delete_submission_files(submissions: QuerySet[Submission]) -> None:
    """Delete the files of `submissions`, and keep their rows and errors. Locked rows are skipped."""
    file_names = dict(submissions.select_for_update(no_key=True, skip_locked=True).values_list("pk", "file"))
    Submission.objects.filter(pk__in=file_names).update(file="")
    delete_files_on_commit(file_names.values())


def _delete_excess_files(owner_filter: Q) -> None:
    submissions = get_uncharged_submissions().filter(owner_filter, reference=False)
    rows = list(submissions.values_list("pk", "status", "file_size"))
    excess_bytes = sum(file_size for _, _, file_size in rows) - _get_limit_bytes()
    excess_ids = []
    # Failed submissions come last, because they may be valid and an organiser can rescore them.
    for pk, status, file_size in sorted(rows, key=lambda row: (row[1] == Status.FAILED, row[0])):
        if excess_bytes > 0 and status not in PENDING_STATUSES:
            excess_ids.append(pk)
            excess_bytes -= file_size
    if excess_ids:
        delete_submission_files(submissions.filter(pk__in=excess_ids).exclude(status__in=PENDING_STATUSES))


def _build_owner_filters(submission: Submission) -> Iterable[Q]:
    return (Q(**{field: getattr(submission, field)}, reference=False) for field in OWNER_FIELDS)


def _get_limit_bytes() -> int:
    return int(settings.UNCHARGED_STORAGE_LIMIT_MB * 2**20)
