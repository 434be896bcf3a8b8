"""The errors that users see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from symprior.base.derivation import Derivation

Reason = Literal["nonregular", "infinite", "singular", "improper", "no-solution"]


class SympriorError(Exception):
    """The base of every error that symprior raises."""


class InputError(SympriorError):
    """The input is unreadable, incomplete or not what it claims to be."""


class DoesNotExistError(SympriorError):
    """What was asked for is shown not to exist; `derivation` is the argument."""

    def __init__(self, message: str, reason: Reason, derivation: Derivation) -> None:
        super().__init__(message)
        self.reason = reason
        self.derivation = derivation

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.reason, self.derivation)


class UndecidedError(SympriorError):
    """symprior could not tell, or ran out of time; `derivation` holds the steps so far."""

    derivation: Derivation  # attached by the operation that the error passes through
