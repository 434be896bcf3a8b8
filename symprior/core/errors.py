"""The errors that users see."""

from __future__ import annotations

from typing import Any, Literal

Reason = Literal["nonregular", "infinite", "singular", "improper", "no-solution"]


class SympriorError(Exception):
    """The base of every error that symprior raises."""


class InputError(SympriorError):
    """The input is unreadable, incomplete or not what it claims to be."""


class FailedStep(SympriorError):
    """A derivation that was to go into a file has a step that does not hold."""


class Unanswered(SympriorError):
    """The run attaches its record, and the public call wraps that as `derivation`. Both types lie above this file."""

    record: Any
    derivation: Any


class DoesNotExistError(Unanswered):
    """What was asked for is shown not to exist; `derivation` is the argument."""

    def __init__(self, message: str, reason: Reason) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.reason), vars(self)


class UndecidedError(Unanswered):
    """symprior could not tell, or ran out of time; `derivation` holds the steps so far."""
