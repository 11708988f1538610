"""Lets a service's caller check its own assumptions, such as a form's version, under the service's lock."""

from collections.abc import Callable

type Precondition = Callable[[], None]
"""Called after the service takes its row locks and before it writes. Raises a ServiceError to cancel it."""


def require_nothing() -> None:
    """The default Precondition, which always holds."""
