"""The interface of a kind of task. Claims, leases, drafts and submits are the same for every kind."""

from abc import ABC, abstractmethod
from typing import Any

from django.db.models import QuerySet

from leaderboard.annotation.models import Assignment, Member, Task


class TaskKind(ABC):
    """`record_claim`, `complete_task` and `revert_task` run under the project's lock."""

    name: str
    """The value of `Task.kind`."""
    involves_labels = True
    """Whether a member who gets such a task counts as an annotator of the project's splits."""

    @property
    def public_name(self) -> str:
        """The `kind` that the API reports."""
        return self.name

    @abstractmethod
    def describe_task(self, assignment: Assignment) -> dict[str, Any]:
        """Return the fields that the API adds for this kind. msgspec must be able to encode them."""

    @abstractmethod
    def parse_result(self, assignment: Assignment, body: object) -> Any:
        """Return the value to store, as JSON, for the request's `body`. Raises ServiceError or DataError."""

    def restrict_tasks(self, tasks: QuerySet[Task], member: Member) -> QuerySet[Task]:
        """Return those of `tasks` that `member` may claim now."""
        return tasks

    def record_claim(self, task: Task, member: Member) -> None:
        """Called when `member` first claims `task`."""
        return

    def complete_task(self, task: Task) -> None:
        """Called when `task` has `required_count` results."""
        return

    def revert_task(self, task: Task) -> None:
        """Undo `complete_task`, because a result of `task` was discarded."""
        return
