"""Time limits, on any thread and without signals.

Our own loops call `tick`. For a long call into SymPy, which never ticks, a watchdog thread raises
the same exception in the working thread a moment after the deadline.
"""

from __future__ import annotations

import ctypes
import numbers
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import mpmath

from symprior.base.errors import InputError

T = TypeVar("T")
DEFAULT_TIME_LIMIT = 10.0
_GRACE = 0.3  # seconds that the watchdog waits for a tick to come first
_POLL = 0.1


class OutOfTime(BaseException):
    """Not an Exception, so that no `except Exception` inside a library can swallow it."""


class _OutOfEffort(BaseException):
    pass


class _Watchdog(threading.Thread):
    def __init__(self, deadline: float) -> None:
        super().__init__(daemon=True)
        self.deadline = deadline
        self.worker = ctypes.c_ulong(threading.get_ident())
        self.finished = threading.Event()
        self.lock = threading.Lock()

    def run(self) -> None:
        wait = _POLL
        while not self.finished.wait(wait):
            with self.lock:
                is_late = time.monotonic() > self.deadline + _GRACE and not self.finished.is_set()
                if is_late:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self.worker, ctypes.py_object(OutOfTime))
            wait = 2 * _GRACE if is_late else _POLL  # and again, in case a finaliser dropped it

    def stand_down(self) -> None:
        with self.lock:
            self.finished.set()


_watchdog: ContextVar[_Watchdog | None] = ContextVar("watchdog", default=None)
_allowance: ContextVar[Iterator[int] | None] = ContextVar("allowance", default=None)


def tick() -> None:
    watchdog = _watchdog.get()
    if watchdog is not None and time.monotonic() > watchdog.deadline:
        raise OutOfTime
    if (allowance := _allowance.get()) is not None and next(allowance, None) is None:
        raise _OutOfEffort


def is_running() -> bool:
    """Whether an operation is already under way here; its limit then covers what it calls."""
    return _watchdog.get() is not None


@contextmanager
def limit(seconds: float) -> Iterator[None]:
    if not isinstance(seconds, numbers.Real) or not seconds > 0:
        raise InputError(f"time_limit must be a positive number of seconds, not {seconds!r}.")
    if is_running():
        yield
        return
    watchdog, precision = _Watchdog(time.monotonic() + seconds), mpmath.mp.prec
    try:
        _watchdog.set(watchdog)
        watchdog.start()
        yield
    except (OutOfTime, KeyboardInterrupt):
        mpmath.mp.prec = precision  # an interrupted SymPy call may have left it raised
        raise
    finally:
        try:
            watchdog.stand_down()
        finally:
            _watchdog.set(None)


@contextmanager
def _allowing(ticks: int | None) -> Iterator[None]:
    token = _allowance.set(None if ticks is None else iter(range(ticks)))
    try:
        yield
    finally:
        _allowance.reset(token)


def within(ticks: int, search: Callable[[], T]) -> T | None:
    """The outcome, or None if it takes more ticks. They count work, so a busy machine gives the same page."""
    with suppress(_OutOfEffort), _allowing(ticks):
        return search()
    return None


def uncounted() -> AbstractContextManager[None]:
    return _allowing(None)


@contextmanager
def optional(share: float = 0.25) -> Iterator[None]:
    """A remark that a result can do without: abandon it if it takes this share of the time that is left."""
    watchdog, precision = _watchdog.get(), mpmath.mp.prec
    assert watchdog is not None
    outer, now = watchdog.deadline, time.monotonic()
    try:
        watchdog.deadline = now + share * (outer - now)
        yield
    except OutOfTime:
        mpmath.mp.prec = precision
    finally:
        watchdog.deadline = outer
