"""Collects a submission's validation errors and warnings."""

from itertools import chain, islice, zip_longest

from ..errors import MAX_REPORTED_ERRORS, InvalidSubmissionError, ValidationIssue
from .message_formatting import escape_and_truncate_text, quote_text


def build_fatal_error(message: str, fix: str, location: str | None = None) -> InvalidSubmissionError:
    """Return the exception for an error that ends validation, from its `message`, `fix` and `location`."""
    return InvalidSubmissionError([ValidationIssue(message, fix, place=location)])


def check_count_limit(count: int, max_count: int, unit: str) -> None:
    """Raise InvalidSubmissionError if `count` exceeds `max_count`. `unit` names what was counted."""
    if count > max_count:
        raise build_fatal_error(
            f"The file has at least {count:,} {unit}; the limit is {max_count:,}.",
            "Leave out everything but this board's predictions.",
        )


class ErrorCollector:
    """Counts all errors and stores the first few per `fix`, so that a frequent error hides no other."""

    def __init__(self) -> None:
        self.error_count = 0
        self.warnings: list[str] = []
        self.has_board_mismatch = False
        """Whether an error suggests that the file is for another board."""
        self._issues_by_fix: dict[str, list[ValidationIssue]] = {}

    def add_error(
        self, message: str, fix: str, sample_id: str | None = None, location: str | None = None
    ) -> None:
        """Record an error with its `message` and `fix`, at `location` in the sample `sample_id`."""
        self.error_count += 1
        if fix in self._issues_by_fix or len(self._issues_by_fix) < MAX_REPORTED_ERRORS:
            issue_group = self._issues_by_fix.setdefault(fix, [])
            if len(issue_group) < MAX_REPORTED_ERRORS:
                issue_group.append(
                    ValidationIssue(message, fix, sample_id and escape_and_truncate_text(sample_id), location)
                )

    def add_board_mismatch(
        self, message: str, fix: str, sample_id: str | None = None, location: str | None = None
    ) -> None:
        """Record an error as `add_error` does, and set `has_board_mismatch`."""
        self.has_board_mismatch = True
        self.add_error(message, fix, sample_id, location)

    def add_duplicate_key_error(self, key: str, sample_id: str | None, location: str | None) -> None:
        self.add_error(f"The key {quote_text(key)} is repeated.", "Keep one of them.", sample_id, location)

    def add_fatal_error(self, error: InvalidSubmissionError) -> None:
        for issue in error.issues:
            self.add_board_mismatch(issue.message, issue.fix, issue.id, issue.place)

    def count_unreported_errors(self, total_count: int) -> None:
        """Count the rest of `total_count` errors, of which the caller added MAX_REPORTED_ERRORS at most."""
        self.error_count += max(total_count - MAX_REPORTED_ERRORS, 0)

    def get_reported_issues(self) -> list[ValidationIssue]:
        """Return at most MAX_REPORTED_ERRORS issues, selected round-robin from the groups."""
        issue_groups = self._issues_by_fix.values()
        interleaved_issues = filter(None, chain.from_iterable(zip_longest(*issue_groups)))
        reported_ids = set(map(id, islice(interleaved_issues, MAX_REPORTED_ERRORS)))
        return [issue for issue_group in issue_groups for issue in issue_group if id(issue) in reported_ids]
