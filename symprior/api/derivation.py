"""A record as users see it, and the frame of every public call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import sympy as sp

from symprior import rendering
from symprior.api.reading.decimals import places_in
from symprior.core import caches
from symprior.core.claims import Decision, Status
from symprior.core.context import Context
from symprior.core.errors import InputError, Unanswered, UndecidedError
from symprior.core.record import Entry, Record, Remark, Step
from symprior.core.run import Run, running
from symprior.core.witness import Witness
from symprior.numeric.linear import publishing as linear
from symprior.numeric.publishing import published
from symprior.rendering.layout import PAGE_WIDTH
from symprior.rendering.notation import Notation
from symprior.rendering.outline import Detail

T = TypeVar("T")


class Displayed:
    """Typeset in a notebook and readable in a terminal."""

    record: Record
    _detail: Detail = "result"

    @property
    def places(self) -> int:
        return self.record.places

    def latex(
        self, *, detail: Detail | None = None, notation: Notation | None = None, width: float = PAGE_WIDTH
    ) -> str:
        """`detail` and `notation` are as in docs/handouts.md."""
        return rendering.latex(self.record, detail or self._detail, notation, width)

    def text(self, *, detail: Detail | None = None, notation: Notation | None = None) -> str:
        return rendering.text(self.record, detail or self._detail, notation)

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return rendering.markdown(self.record, self._detail)

    def _repr_latex_(self) -> str:
        return self.latex()


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    """The steps that computed a result, from the question to the answer."""

    record: Record
    _detail = "lecture"

    @property
    def topic(self) -> str:
        return self.record.topic

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.record.steps

    def verify(self, *, time_limit: float | None = None) -> Verdict:
        """Check that every step holds and that the answer follows."""
        from symprior import checking  # most commands never need it, and start sooner

        report: checking.Report = []
        with caches.using({}):  # not even inside another call does it see the engine's cache
            verdict = judged("verify", time_limit, lambda run: checking.verify(self.record, report, run))
        return replace(verdict, report=tuple(report))


class Derived(Displayed):
    @property
    def derivation(self) -> Derivation:
        return Derivation(self.record)


@dataclass(frozen=True, repr=False)
class Verdict(Derived):
    """The outcome of a check, as the last step of its derivation states it."""

    record: Record
    report: tuple[tuple[Step, str], ...] = ()  # from `verify`: each step with its own outcome

    @property
    def status(self) -> Status:
        return self.record.answer(Decision).status

    @property
    def witness(self) -> Witness | None:
        witness = self.record.answer(Decision).witness
        return witness and published(witness, self.record.steps[-1].context)

    @property
    def condition(self) -> sp.Basic | None:
        condition = self.record.answer(Decision).condition
        return (
            linear.published(condition, self.record.steps[-1].context)
            if self.status == "conditional"
            else None
        )

    def __bool__(self) -> bool:
        if self.status in ("proved", "refuted"):
            return self.status == "proved"
        error = UndecidedError(
            f"The verdict is {self.status}, so it is neither true nor false. Read .status."
        )
        error.derivation = self.derivation
        raise error


@contextmanager
def calling(
    topic: str, time_limit: float | None, *given: object, cache: caches.Cache | None = None
) -> Iterator[Run]:
    """Start the clock and a record, for a call with these arguments. An error leaves with the derivation so far."""
    try:
        with running(topic, time_limit, cache) as run:
            run.places = places_in(given)
            yield run
    except Unanswered as error:
        error.derivation = Derivation(error.record)
        raise


def judged(topic: str, time_limit: float | None, judge: Callable[[Run], Record], *given: object) -> Verdict:
    """A call for which not knowing is a verdict and not an error."""
    try:
        with calling(topic, time_limit, *given) as run:
            return Verdict(judge(run))
    except UndecidedError as error:
        why = Entry(Remark("undecided", {"why": str(error)}, Context()), is_result=True)
        return Verdict(replace(error.record, page=(*error.record.page, why)))


def require(value: object, kind: type[T], message: str) -> T:
    if not isinstance(value, kind):
        raise InputError(message.format(type(value).__name__))
    return value
