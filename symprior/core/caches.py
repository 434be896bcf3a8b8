"""What a run has already worked out. It belongs to one call or one result, never to the process."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, TypeVarTuple, cast

from sympy.core.cache import CACHE

Cache = dict[Hashable, Any]
Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")
_MOST_NODES = 4096
_MISSING = object()
current: ContextVar[Cache | None] = ContextVar("cache", default=None)


@contextmanager
def using(cache: Cache | None) -> Iterator[None]:
    """With None, the cache of the run that this one is inside, or else a new one."""
    token = current.set(next(c for c in (cache, current.get(), {}) if c is not None))
    try:
        yield
    finally:
        current.reset(token)


def cached(
    function: Callable[[*Arguments], T], key_of: Callable[..., Hashable] | None = None
) -> Callable[[*Arguments], T]:
    """Remember by the positional arguments, or by `key_of` them. Outside a run, the call has a cache to itself."""

    @functools.wraps(function)
    def lookup(*args: *Arguments) -> T:
        cache = current.get()
        if cache is None:
            with using({}):
                return function(*args)
        key = function, args if key_of is None else key_of(*args)
        if (value := cache.get(key, _MISSING)) is _MISSING:
            cache[key] = value = function(*args)
        return value

    return lookup


def as_sympy_does(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """`sp.cacheit`, less a wrapper, for what a formula alone decides. SymPy's `clear_cache` empties it."""
    lookup = functools.lru_cache(_MOST_NODES, typed=True)(function)
    CACHE.append(lookup)
    return cast(Callable[[*Arguments], T], lookup)
