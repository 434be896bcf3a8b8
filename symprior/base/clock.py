"""Time limits, on any thread and without signals.

Our own loops call `tick`. For a long call into SymPy, which never ticks, a watchdog thread raises
the same exception in the working thread a moment after the deadline.
"""

from __future__ import annotations

import ctypes
import math
import numbers
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import mpmath

from symprior.base.errors import InputError

DEFAULT_TIME_LIMIT = 10.0
_GRACE = 0.3  # seconds that the watchdog waits for a tick to come first
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class OutOfTime(BaseException):
    """Not an Exception, so that no `except Exception` inside a library can swallow it."""


def tick() -> None:
    deadline = _deadline.get()
    if deadline is not None and time.monotonic() > deadline:
        raise OutOfTime


def is_running() -> bool:
    """Whether an operation is already under way here; its limit then covers what it calls."""
    return _deadline.get() is not None


@contextmanager
def limit(seconds: float) -> Iterator[None]:
    if not isinstance(seconds, numbers.Real) or math.isnan(seconds) or seconds <= 0:
        raise InputError(f"time_limit must be a positive number of seconds, not {seconds!r}.")
    if is_running():
        yield
        return
    watchdog = _Watchdog(min(float(seconds), threading.TIMEOUT_MAX / 2))
    precision = mpmath.mp.prec
    try:
        _deadline.set(time.monotonic() + seconds)
        watchdog.start()
        yield
    except (OutOfTime, KeyboardInterrupt):
        mpmath.mp.prec = precision  # an interrupted SymPy call may have left it raised
        raise
    finally:
        try:
            watchdog.stand_down()
        finally:
            _deadline.set(None)


@contextmanager
def optional(seconds: float) -> Iterator[None]:
    """A remark that a result can do without: abandon it, and nothing else, if it takes too long."""
    outer = _deadline.get() or math.inf
    token = _deadline.set(min(outer, time.monotonic() + seconds))
    try:
        yield
    except OutOfTime:
        if time.monotonic() > outer:
            raise
    finally:
        _deadline.reset(token)


class _Watchdog(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.seconds = seconds
        self.worker = ctypes.c_ulong(threading.get_ident())
        self.finished = threading.Event()
        self.lock = threading.Lock()

    def run(self) -> None:
        wait = self.seconds + _GRACE
        while not self.finished.wait(wait):
            with self.lock:
                if not self.finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self.worker, ctypes.py_object(OutOfTime))
            wait = 2 * _GRACE  # again, in case it landed in a finaliser and was dropped

    def stand_down(self) -> None:
        with self.lock:
            self.finished.set()
