"""The meanings of one step: each reading of its sides, with each way of using what the notes have said."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from symprior.auditing.judging.claims import Claim, Pair, claim_of, pairs
from symprior.auditing.judging.comparing import Comparison
from symprior.auditing.judging.steps import WrittenStep
from symprior.auditing.meaning.ledger import SAMPLES
from symprior.core.choices import Choices, every_way

_MOST_MEANINGS = 120


class Meaning(NamedTuple):
    pair: Pair
    choices: Choices
    comparison: Comparison

    @property
    def claim(self) -> Claim:
        return self.comparison.claim


class Meanings:
    """Iterating over them adds to `found` and `obstacles`."""

    def __init__(self, step: WrittenStep) -> None:
        self.step = step
        self.found: list[Meaning] = []
        self.obstacles: list[str] = []  # why some reading has no meaning

    def __iter__(self) -> Iterator[Meaning]:
        step = self.step
        readings = pairs(step.left.readings, step.sign, step.right.readings, step.variables)
        ways = [
            every_way(functools.partial(self._one, p)) for p in itertools.islice(readings, _MOST_MEANINGS + 1)
        ]
        for count, meaning in enumerate(_in_turn(ways)):
            if count == _MOST_MEANINGS:
                self.obstacles.append("out of time")
                return
            if meaning is not None:
                self.found.append(meaning)
                yield meaning

    def _one(self, pair: Pair, choices: Choices) -> Meaning | None:
        claim = claim_of(pair, self.step.setting, choices, 0)
        if isinstance(claim, Claim):
            return Meaning(pair, choices, Comparison(claim))
        if not choices.answers.get("only new facts"):
            self.obstacles.append(str(claim))
        return None

    def with_other_lengths(self, meaning: Meaning) -> Iterator[Comparison]:
        """The same meaning, for more or fewer data."""
        for sample in range(1, SAMPLES if meaning.claim.ledger.sizes else 1):
            claim = claim_of(meaning.pair, self.step.setting, Choices(meaning.choices.answers), sample)
            if isinstance(claim, Claim):
                yield Comparison(claim)


def _in_turn(sources: list[Iterator[Meaning | None]]) -> Iterator[Meaning | None]:
    while sources:
        for source in list(sources):
            try:
                yield next(source)
            except StopIteration:
                sources.remove(source)
