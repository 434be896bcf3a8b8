"""Seeded variants of one script."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CURRENT: ContextVar[tuple[int | None, random.Random]] = ContextVar("variant")


def variant() -> random.Random:
    """The source of a script's random choices. `symprior build --variants` seeds it afresh for each variant."""
    if _CURRENT.get(None) is None:
        _CURRENT.set((None, _generator(0, None)))
    return _CURRENT.get()[1]


def number() -> int | None:
    return _CURRENT.get((None, None))[0]


@contextmanager
def running(seed: int, number: int | None) -> Iterator[None]:
    token = _CURRENT.set((number, _generator(seed, number)))
    try:
        yield
    finally:
        _CURRENT.reset(token)


def _generator(seed: int, number: int | None) -> random.Random:
    """A variant does not depend on how many there are. Without variants, a script makes the first."""
    return random.Random(f"{seed}:{number or 1}")
