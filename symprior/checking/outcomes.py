"""What checking a claim can come to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

Outcome = Literal["proved", "numerically consistent", "unchecked", "failed"]
_BEST_FIRST: tuple[Outcome, ...] = ("proved", "numerically consistent", "unchecked", "failed")


def weakest(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=_BEST_FIRST.index, default="proved")


def strongest(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_BEST_FIRST.index, default="failed")


def is_better(first: Outcome, second: Outcome) -> bool:
    return _BEST_FIRST.index(first) < _BEST_FIRST.index(second)


def required(holds: bool) -> Outcome:
    """For what the record must plainly contain. Every outcome is truthy, so this takes none."""
    return "proved" if holds else "failed"


def combined(is_proved: bool, agrees: bool | None) -> Outcome:
    """A proof, and a numerical trial, which is None where it could not be made. Numbers overrule a proof."""
    if agrees is False:
        return "failed"
    return "proved" if is_proved else "numerically consistent" if agrees else "unchecked"
