"""Time limits, on any thread and without signals.

Our own loops call `tick`. For a long call into SymPy, which never ticks, a watchdog thread raises
the same exception in the working thread a moment after the deadline.
"""

from __future__ import annotations

import ctypes
import math
import numbers
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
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


@dataclass(eq=False)
class _Timer:
    seconds: float
    deadline: float
    worker: int = field(default_factory=threading.get_ident)
    last_raised: float = -math.inf

    def interrupt_if_late(self) -> None:
        """And again after a while, in case a finaliser dropped the exception."""
        now = time.monotonic()
        if now > max(self.deadline, self.last_raised + _GRACE) + _GRACE and not self._is_importing():
            self.last_raised = now
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self.worker), ctypes.py_object(OutOfTime)
            )

    def _is_importing(self) -> bool:
        """A module that is interrupted as it loads can be left broken for every later call."""
        frame = sys._current_frames().get(self.worker)
        stack = traceback.walk_stack(frame) if frame else ()
        return any(caller.f_code.co_name == "_find_and_load" for caller, _ in stack)


class _Watchdog:
    """One thread for all calls, since starting one takes longer than a quick call. It ends when calls stop."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock, self.is_awake, self.was_needed = threading.Lock(), False, False
        self.timers: set[_Timer] = set()

    def watch(self, timer: _Timer) -> None:
        with self.lock:
            self.timers.add(timer)
            self.was_needed = True
            if not self.is_awake:
                threading.Thread(target=self._patrol, daemon=True).start()
                self.is_awake = True

    def release(self, timer: _Timer) -> None:
        try:
            with self.lock:
                self.timers.discard(timer)
        finally:
            self.timers.discard(timer)  # the exception may have come while it waited for the lock

    def _patrol(self) -> None:
        while True:
            time.sleep(_POLL)
            with self.lock:
                self.is_awake, self.was_needed = bool(self.timers) or self.was_needed, False
                if not self.is_awake:
                    return
                for timer in list(self.timers):
                    timer.interrupt_if_late()


_WATCHDOG = _Watchdog()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_WATCHDOG.reset)


_timer: ContextVar[_Timer | None] = ContextVar("timer", default=None)
_allowance: ContextVar[Iterator[int] | None] = ContextVar("allowance", default=None)


def tick() -> None:
    timer = _timer.get()
    if timer is not None and time.monotonic() > timer.deadline:
        raise OutOfTime
    if (allowance := _allowance.get()) is not None and next(allowance, None) is None:
        raise _OutOfEffort


def allowed(seconds: float | None) -> float:
    """With no limit of its own, a call inside another has that one's."""
    outer = _timer.get()
    if outer is None:
        return DEFAULT_TIME_LIMIT if seconds is None else seconds
    return outer.seconds if seconds is None or time.monotonic() > outer.deadline else seconds


def require_seconds(seconds: float | None) -> None:
    if not (seconds is None or (isinstance(seconds, numbers.Real) and seconds > 0)):
        raise InputError(f"time_limit must be a positive number of seconds, not {seconds!r}.")


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    require_seconds(seconds)
    outer, precision = _timer.get(), mpmath.mp.prec
    timer = outer or _Timer(allowed(seconds), time.monotonic() + allowed(seconds))
    deadline = timer.deadline
    try:
        if outer is None:
            _timer.set(timer)
            _WATCHDOG.watch(timer)
        elif seconds is not None:
            timer.deadline = min(deadline, time.monotonic() + seconds)
        yield
    except (OutOfTime, KeyboardInterrupt):
        mpmath.mp.prec = precision  # an interrupted SymPy call may have left it raised
        raise
    finally:
        try:
            timer.deadline = deadline
            if outer is None:
                _WATCHDOG.release(timer)
        finally:
            _timer.set(outer)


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


class Patience:
    """A store of ticks for many searches. Only one that fails uses it up, and later ones then give up sooner."""

    def __init__(self, ticks: int, least: int) -> None:
        self.left, self.least = ticks, least

    def within(self, search: Callable[[], T | None]) -> T | None:
        allowed = max(self.left * 2 // 3, self.least)
        own, outer, found = iter(range(allowed)), _allowance.get(), None
        token = _allowance.set(own if outer is None else map(max, own, outer))
        try:
            with suppress(_OutOfEffort):
                found = search()
        finally:
            _allowance.reset(token)
            if found is None:
                self.left -= next(own, allowed)
        return found


def uncounted() -> AbstractContextManager[None]:
    return _allowing(None)


def if_quick(search: Callable[[], T]) -> T | None:
    """For a remark that a result can do without: None if it is undecided, or takes much work."""
    with suppress(UndecidedError):
        return within(_ASIDE, search)
    return None
