"""The package's exceptions, and the validation issues of a submission."""

from msgspec import Struct

MAX_REPORTED_ERRORS = 20


class ValidationIssue(Struct, frozen=True):
    message: str
    fix: str
    id: str | None = None
    """The id of the affected sample, if there is exactly one."""
    place: str | None = None
    """The location in the sample or the file, such as `slots[1].relation`. The name is part of the API."""

    def __str__(self) -> str:
        prefix = ", ".join(part for part in (self.id, self.place) if part)
        return f"{prefix + ': ' if prefix else ''}{self.message} {self.fix}"


class InvalidSubmissionError(Exception):
    """The submission is invalid. Has the first MAX_REPORTED_ERRORS `issues` and the total `error_count`."""

    def __init__(self, issues: list[ValidationIssue], error_count: int | None = None) -> None:
        super().__init__(issues, error_count)
        self.issues = issues[:MAX_REPORTED_ERRORS]
        self.error_count = error_count or len(issues)

    def __str__(self) -> str:
        lines = [str(issue) for issue in self.issues]
        if self.error_count > len(lines):
            lines.append(f"… and {self.error_count - len(lines):,} more.")
        return "\n".join(lines)


class DataError(Exception):
    """The annotations are missing or unreadable. The message names the cause and the fix."""


class MissingExtraError(Exception):
    """An optional dependency is not installed. The message names the extra and the install command."""
