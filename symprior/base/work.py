"""A computation under way: the steps so far, inside a time limit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.base import clock
from symprior.base.derivation import Claim, Derivation, Status, Step, Verdict, Witness
from symprior.base.display import Assumed
from symprior.base.errors import DoesNotExistError, Reason, UndecidedError
from symprior.base.scope import Scope


class Work:
    """Every formula that an operation goes on with is the output of a step that it added here."""

    def __init__(self, topic: str, scope: Scope | None = None) -> None:
        self.topic = topic
        self.scope = scope or Scope()
        self.steps: list[Step] = []

    def add(
        self,
        rule: str,
        claim: Claim,
        /,
        *,
        substeps: Iterable[Step] = (),
        conditions: Iterable[sp.Basic] = (),
        minor: bool = False,
        **notes: Any,
    ) -> Any:
        """Record a step and return its output."""
        step = Step(rule, claim, self.scope, notes, tuple(substeps), tuple(conditions), minor)
        self.steps.append(step)
        return None if claim.value is None else step.output

    def remark(self, rule: str, /, **notes: Any) -> None:
        self.add(rule, Claim(), **notes)

    def state(self, rule: str, evidence: Any, /, **notes: Any) -> None:
        self.add(rule, Claim("statement", evidence=evidence), **notes)

    def assume(self, rule: str, condition: sp.Basic, variables: Iterable[sp.Symbol], /, **notes: Any) -> None:
        """State what could not be shown. It becomes a condition of the result."""
        self.add(
            rule, Claim(), conditions=[Assumed(condition, sp.Tuple(*variables))], condition=condition, **notes
        )

    @property
    def assumed(self) -> tuple[sp.Basic, ...]:
        return tuple(
            dict.fromkeys(c for step in self.steps for c in step.conditions if isinstance(c, Assumed))
        )

    def include(self, steps: Iterable[Step], *, minor: bool = False) -> None:
        """Take over the steps of an earlier result, which is no longer the result."""
        self.steps += [replace(step, is_result=False, minor=minor or step.minor) for step in steps]

    def mark_result(self) -> None:
        self.steps[-1] = replace(self.steps[-1], is_result=True, minor=False)

    @property
    def derivation(self) -> Derivation:
        return Derivation(self.topic, tuple(self.steps))

    def impossible(self, reason: Reason, message: str) -> DoesNotExistError:
        """The error for a thing shown not to exist by the last step."""
        self.mark_result()
        return DoesNotExistError(message, reason, self.derivation)

    def verdict(self, status: Status, witness: Witness | None = None, condition: Any = None) -> Verdict:
        self.mark_result()
        return Verdict(status, self.derivation, witness, condition)


@contextmanager
def working(topic: str, time_limit: float) -> Iterator[Work]:
    """Run an operation. Whatever leaves it undecided leaves with the steps so far."""
    work = Work(topic)
    outermost = not clock.is_running()
    try:
        with clock.limit(time_limit):
            yield work
    except clock.OutOfTime as timeout:
        if not outermost:
            timeout.args = (*work.steps, *timeout.args)
            raise
        work.steps += timeout.args
        error = UndecidedError(f"No answer within {time_limit:g} s. A larger time_limit may settle it.")
        error.derivation = work.derivation
        raise error from None
    except RecursionError as depth:
        error = UndecidedError("The formulas became too deeply nested to work with.")
        error.derivation = work.derivation
        raise error from depth
    except UndecidedError as error:
        inner = error.derivation.steps if hasattr(error, "derivation") else ()
        error.derivation = Derivation(topic, (*work.steps, *inner))
        raise


def judged(topic: str, time_limit: float, judge: Callable[[Work], Verdict]) -> Verdict:
    """Run a check, for which not knowing is a verdict and not an error."""
    try:
        with working(topic, time_limit) as work:
            return judge(work)
    except UndecidedError as error:
        work.steps = list(error.derivation.steps)
        work.remark("undecided", why=str(error))
        return work.verdict("undecided")
