"""Integrating unknowns out of a joint density: an array entry by entry, and then single numbers."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linearity import product_over
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.holding import split
from symprior.calculus.integration import orders
from symprior.core.arrays import IndexProduct, stem
from symprior.core.claims import Conditions, Equal
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.questions import OfHierarchy
from symprior.core.record import Step
from symprior.core.repeats import closed, outermost
from symprior.core.run import Run
from symprior.probability import totals
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names


class Integration:
    """`line` is the joint density of the unknowns that are `left`. No step after the first drops a constant."""

    def __init__(self, question: OfHierarchy, line: Step, run: Run) -> None:
        self.question, self.line, self.run = question, line, run
        self.left = list(question.joint.unknowns)
        self.conditions: Conditions = ()
        self.what = "posterior" if question.joint.given else "density"

    @property
    def formula(self) -> sp.Expr:
        return self.run.context.adopt(self.line.output)

    def down_to(self, kept: Sequence[sp.Symbol]) -> None:
        """`kept` may have an array's typical entry in place of the array."""
        self.all_arrays(kept)
        if gone := self.closed_forms(kept):
            self._total(gone)

    def all_arrays(self, kept: Sequence[sp.Symbol] = ()) -> None:
        context = self.run.context
        while arrays := [x for x in self.left if context.is_array(x) and x not in kept]:
            failure = None
            for x in [x for x in arrays if context.typical(x) not in kept] or arrays[: len(arrays) == 1]:
                fork = self.run.fork()
                try:
                    self._array(x, context.typical(x) in kept)
                    break
                except UndecidedError as error:
                    failure = failure or error
                    self.run.follow(fork)
            else:
                raise failure or UndecidedError("The joint law of entries of several arrays was not found.")

    def _array(self, x: sp.Symbol, keeps_an_entry: bool) -> None:
        run, ranges = self.run, self.question.joint.range_of(x)
        kept, rest, is_linked, context = split(self.formula, x, ranges, run.context)
        entry, others = context.typical(x), [s for s in self.left if s != x]
        own = sp.Mul(*kept)
        unknown = (entry, *(s for s in context.ordered(own.free_symbols) if stem(s) in map(stem, others)))
        factor = collected(own, unknown, names := Names(context, unknown, ranges), exact=True)
        if is_linked or any(depends(node, [entry]) for node in outermost(factor)):
            raise UndecidedError(
                f"The integral over {x} does not split into one for each entry, in closed form."
            )
        names.state(run, factor)
        name, total = (
            Label.named("factor", [entry]),
            Label.named("share", index=[i.symbol for i in ranges], given=[x]),
        )
        line = run.add("keep", Equal(factor, name, own), because=[self.line], variable=entry)
        run.stand_on(line)
        value, conditions = totals.total(factor, name, [entry], run, name=total, what=self.what)
        if value.has(*NUMERICAL) or depends(sp.Tuple(*conditions), unknown):
            raise UndecidedError(f"The integral over {entry} has no closed form that holds everywhere.")
        shown = sp.Mul(*tidy_kernel(value, unknown[1:], run.context)) if unknown[1:] else value
        whole = rest * product_over(shown, ranges, run.context) * (factor / value if keeps_an_entry else 1)
        source = (
            rest * closed(IndexProduct, total, ranges, run.context) * (name / total if keeps_an_entry else 1)
        )
        self.left, self.conditions = [entry] * keeps_an_entry + others, self.conditions + conditions
        self._add("integrate-entries", whole, source, [line, run.line(total)], array=x)

    def _add(
        self, rule: str, value: sp.Expr, source: sp.Expr, grounds: Sequence[Step] = (), **notes: object
    ) -> None:
        claim, is_a_kernel = (
            Equal(value, self.question.name(self.left), source),
            not self.question.keeps_constants,
        )
        self.line = self.run.add(
            rule,
            claim,
            because=[self.line, *grounds],
            up_to_constant=is_a_kernel and bool(self.left),
            **notes,
        )  # type: ignore[arg-type]

    def closed_forms(self, kept: Sequence[sp.Symbol] = ()) -> list[sp.Symbol]:
        """Integrate out each location that only sums hide. Returns the unknowns that are still to go."""
        context = self.run.context
        self.collect([x for x in self.left if not context.is_array(x)])
        gone = [x for x in self.left if x not in kept]
        for x in next(orders(self.formula, gone, self.run.context)) if gone else ():
            if not self._is_under_a_sum(self.left) or len(self.left) == 1:
                break
            before, state = self.run.fork(), (self.line, self.left, self.conditions)
            self.collect([x])
            if not self._is_under_a_sum([x]):
                self._total([x])
            if x in self.left or self.formula.has(*NUMERICAL):
                self.run.follow(before)
                self.line, self.left, self.conditions = state
        return [x for x in self.left if x not in kept]

    def _is_under_a_sum(self, variables: Sequence[sp.Symbol]) -> bool:
        return any(depends(node, variables) for node in outermost(self.formula))

    def collect(self, variables: Sequence[sp.Symbol]) -> None:
        if variables and self._is_under_a_sum(variables):
            value = collected(
                self.formula, variables, names := Names(self.run.context, self.left), exact=True
            )
            if value != self.formula:
                names.state(self.run, value)
                self._add("collect", value, self.question.name(self.left))

    def _total(self, gone: Sequence[sp.Symbol]) -> None:
        self.run.stand_on(self.line)
        shown, left = self.question.name(self.left), [x for x in self.left if x not in gone]
        _, conditions = totals.total(
            self.formula, shown, gone, self.run, name=self.question.name(left), what=self.what
        )
        if depends(sp.Tuple(*conditions), left):
            raise UndecidedError(f"The integral converges only where {sp.And(*conditions)}.")
        self.line, self.left, self.conditions = self.run.last_line, left, self.conditions + conditions
