"""Validates a submission's metadata on upload and on edit."""

from typing import Any

from django.utils.text import normalize_newlines

from leaderboard.accounts.names import normalize_line
from leaderboard.boards.validation import translate_validation_errors
from leaderboard.core.exceptions import ServiceError
from leaderboard.submissions.models import METADATA_FIELDS, Submission


def apply_metadata(submission: Submission, metadata: dict[str, Any]) -> None:
    """Set and validate the METADATA_FIELDS in `metadata` on `submission`, without saving it."""
    # A submission that predates its challenge's `requires_code` must remain editable, to be unpublished.
    is_code_url_optional = submission.reference or (submission.pk and not submission.code_url)
    for name in METADATA_FIELDS:
        if name in metadata:
            setattr(submission, name, metadata[name])
    submission.method = normalize_line(submission.method)
    submission.description = normalize_newlines(submission.description)
    with translate_validation_errors():
        submission.clean_fields({field.name for field in Submission._meta.fields} - set(METADATA_FIELDS))
    # A public board accepts a submission without `code_url`; the challenge ranking excludes it.
    if submission.board.hidden and not submission.code_url and not is_code_url_optional:
        challenge = submission.board.challenges.filter(requires_code=True).first()
        if challenge:
            raise ServiceError(f"{challenge} requires a link to your code. Give it as code_url.")
