"""The rule for which submissions the public sees, and the history of when each was public."""

from collections.abc import Mapping
from datetime import datetime
from functools import reduce

from django.db.models import Q

from leaderboard.submissions.models import Submission

UNMODERATED_CONDITIONS: Mapping[str, object] = {"hidden_reason": "", "team__banned_at": None}
"""No organiser has hidden the submission or banned its team."""
PUBLISHED_CONDITIONS: Mapping[str, object] = {
    "public": True,
    "counts_toward_quota": True,
    **UNMODERATED_CONDITIONS,
}


def is_published(submission: Submission) -> bool:
    """Return whether `submission` meets PUBLISHED_CONDITIONS."""
    return all(
        reduce(getattr, lookup.split("__"), submission) == expected
        for lookup, expected in PUBLISHED_CONDITIONS.items()
    )


def build_submission_filter(conditions: Mapping[str, object], prefix: str = "") -> Q:
    """Return `conditions` as a query filter. `prefix` is the lookup path to the submission."""
    return Q(**{prefix + lookup: expected for lookup, expected in conditions.items()})


def record_publication(submission: Submission, timestamp: datetime) -> None:
    """Close or open a Publication at `timestamp` if the visibility of `submission` changed."""
    last_publication = submission.publications.order_by("pk").last()
    open_publication = last_publication if last_publication and last_publication.ends_at is None else None
    if last_publication:  # Requests can commit in another order than they arrived in.
        timestamp = max(timestamp, last_publication.ends_at or last_publication.starts_at)
    if open_publication and not submission.public:
        open_publication.ends_at = timestamp
        open_publication.save(update_fields=["ends_at"])
    elif submission.public and not open_publication:
        submission.publications.create(starts_at=timestamp)
