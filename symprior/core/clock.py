"""Time limits, on any thread and without signals.

Our own loops call `tick`. For a long call into SymPy, which never ticks, a watchdog thread raises
the same exception in the working thread a moment after the deadline.
"""

from __future__ import annotations

import ctypes
import numbers
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import mpmath

from symprior.core.errors import InputError, UndecidedError

T = TypeVar("T")
DEFAULT_TIME_LIMIT = 10.0
_GRACE = 0.3  # seconds that the watchdog waits for a tick to come first
_POLL = 0.1
_ASIDE = 12_000  # ticks: two or three seconds


class OutOfTime(BaseException):
    """Not an Exception, so that no `except Exception` inside a library can swallow it."""


class _OutOfEffort(BaseException):
    pass


class _Watchdog(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.seconds, self.deadline = seconds, time.monotonic() + seconds
        self.worker = ctypes.c_ulong(threading.get_ident())
        self.finished = threading.Event()
        self.lock = threading.Lock()

    def run(self) -> None:
        wait = _POLL
        while not self.finished.wait(wait):
            with self.lock:
                is_late = time.monotonic() > self.deadline + _GRACE and not self.finished.is_set()
                if is_late and not self._is_importing():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self.worker, ctypes.py_object(OutOfTime))
            wait = 2 * _GRACE if is_late else _POLL  # and again, in case a finaliser dropped it

    def _is_importing(self) -> bool:
        """A module that is interrupted as it loads can be left broken for every later call."""
        frame = sys._current_frames().get(self.worker.value)
        stack = traceback.walk_stack(frame) if frame else ()
        return any(caller.f_code.co_name == "_find_and_load" for caller, _ in stack)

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


def allowed(seconds: float | None) -> float:
    """With no limit of its own, a call inside another has that one's."""
    outer = _watchdog.get()
    if outer is None:
        return DEFAULT_TIME_LIMIT if seconds is None else seconds
    return outer.seconds if seconds is None or time.monotonic() > outer.deadline else seconds


def require_seconds(seconds: float | None) -> None:
    if not (seconds is None or (isinstance(seconds, numbers.Real) and seconds > 0)):
        raise InputError(f"time_limit must be a positive number of seconds, not {seconds!r}.")


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    require_seconds(seconds)
    outer, precision = _watchdog.get(), mpmath.mp.prec
    watchdog = outer or _Watchdog(allowed(seconds))
    deadline = watchdog.deadline
    try:
        if outer is None:
            _watchdog.set(watchdog)
            watchdog.start()
        elif seconds is not None:
            watchdog.deadline = min(deadline, time.monotonic() + seconds)
        yield
    except (OutOfTime, KeyboardInterrupt):
        mpmath.mp.prec = precision  # an interrupted SymPy call may have left it raised
        raise
    finally:
        try:
            watchdog.deadline = deadline
            if outer is None:
                watchdog.stand_down()
        finally:
            _watchdog.set(outer)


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


def if_quick(search: Callable[[], T]) -> T | None:
    """For a remark that a result can do without: None if it is undecided, or takes much work."""
    with suppress(UndecidedError):
        return within(_ASIDE, search)
    return None
