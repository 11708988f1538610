"""Shares an intermediate result between the hooks of a track during one scoring call.

The cache ends with the call, because the caller may then change its arrays in place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

_results: ContextVar[dict[tuple[int, ...], tuple[Any, object]]] = ContextVar("scoring_results")


@contextmanager
def open_scoring_cache() -> Iterator[None]:
    """Make functions with `cache_during_scoring` reuse their results in the block."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def cache_during_scoring[*Arguments, T](function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Cache `function` by the identity of its arguments. Callers must not change its result."""

    @wraps(function)
    def call_cached(*arguments: *Arguments) -> T:
        results, key = _results.get({}), (id(function), *map(id, arguments))
        if key not in results:
            results[key] = function(*arguments), arguments  # The reference keeps their ids unique.
        result: T = results[key][0]
        return result

    return call_cached
