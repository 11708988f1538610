"""Caches values derived from a task's immutable inputs and labels across submissions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any

MAX_CACHED_RESULT_COUNT = 12


@dataclass(frozen=True)
class _IdentityKey:
    object_ids: tuple[int, ...]
    arguments: tuple[Any, ...] = field(compare=False)


def cache_by_identity[*Arguments, T](function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Cache `function` by the identity of its arguments: hashing a split takes longer than scoring it."""

    @lru_cache(maxsize=MAX_CACHED_RESULT_COUNT)
    def call_with_key(key: _IdentityKey) -> T:
        return function(*key.arguments)

    @wraps(function)
    def call_cached(*arguments: *Arguments) -> T:
        return call_with_key(_IdentityKey(tuple(map(id, arguments)), arguments))

    return call_cached
