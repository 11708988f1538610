"""The kinds of task, one module each."""

from leaderboard.annotation.kinds.annotate import AnnotateKind, ReferenceKind
from leaderboard.annotation.kinds.base import TaskKind
from leaderboard.annotation.kinds.compare import CompareKind
from leaderboard.annotation.kinds.link import LinkKind
from leaderboard.annotation.kinds.mark import MarkKind
from leaderboard.annotation.kinds.validate import ValidateKind

CLAIM_ORDER: tuple[TaskKind, ...] = (ValidateKind(), LinkKind(), AnnotateKind(), MarkKind(), CompareKind())
"""Later stages come first, so that clips finish. A reference task only replaces an annotate task."""

TASK_KINDS = {kind.name: kind for kind in (*CLAIM_ORDER, ReferenceKind())}
