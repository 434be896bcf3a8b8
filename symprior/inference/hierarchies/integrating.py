"""Integrating unknowns out of a joint density: an array entry by entry, and then single numbers."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import depends, factors_holding
from symprior.algebra.linearity import regrouped, without_exponentials
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.holding import split
from symprior.calculus.integration import orders
from symprior.core.arrays import Index, IndexProduct, stem
from symprior.core.claims import Conditions, Converges, Define, Equal, Proportional
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Label
from symprior.core.errors import UndecidedError
from symprior.core.questions import OfHierarchy
from symprior.core.record import Step
from symprior.core.repeats import closed, is_under_an_index, spelt_out
from symprior.core.run import Run
from symprior.numeric.columns import Columns
from symprior.probability import totals
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names


class Integration:
    """`formula`, on `line`, is the joint density of the unknowns `left`. If `exact`, no constant is dropped."""

    def __init__(self, question: OfHierarchy, line: Step, run: Run, *, exact: bool) -> None:
        self.question, self.line, self.run, self.exact = question, line, run, exact
        self.formula, self.left = line.output, list(question.joint.unknowns)
        self.conditions: Conditions = ()
        self.what = "posterior" if question.joint.given else "density"
        self.shorthand: dict[sp.Expr, sp.Expr] = {}

    def fork(self) -> Integration:
        other = copy.copy(self)
        other.run = self.run.fork()
        return other

    def follow(self, fork: Integration) -> None:
        self.run.follow(fork.run)
        vars(self).update(vars(fork), run=self.run)

    @property
    def shown(self) -> sp.Expr:
        return self.formula.xreplace(
            self.shorthand | {-formula: -name for formula, name in self.shorthand.items()}
        )

    def down_to(self, kept: Sequence[sp.Symbol]) -> None:
        """`kept` may have an array's typical entry in place of the array."""
        self.all_arrays(kept)
        if gone := self.closed_forms(kept):
            self._total(gone)

    def all_arrays(self, kept: Sequence[sp.Symbol] = ()) -> None:
        context = self.run.context
        while arrays := [x for x in self.left if context.is_array(x) and x not in kept]:
            failure = None
            whole = [x for x in arrays if context.typical(x) not in kept]
            for x in arrays if len(arrays) == 1 else whole:
                try:
                    (attempt := self.fork())._array(x, context.typical(x) in kept)
                except UndecidedError as error:
                    failure = failure or error
                else:
                    self.follow(attempt)
                    break
            else:
                raise failure or UndecidedError("The joint law of entries of several arrays was not found.")

    def _array(self, x: sp.Symbol, keeps_an_entry: bool) -> None:
        run, ranges = self.run, self.question.joint.range_of(x)
        kept, rest, is_linked, context = split(self.formula, x, ranges, run.context)
        entry, others = context.typical(x), [s for s in self.left if s != x]
        own = sp.Mul(*kept)
        unknown = (entry, *(s for s in context.ordered(own.free_symbols) if stem(s) in map(stem, others)))
        factor = collected(own, unknown, names := Names(context, unknown, ranges), exact=True)
        if is_linked or is_under_an_index(factor, [entry]):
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
        if value.has(*NUMERICAL) or depends(value, [x]) or depends(sp.Tuple(*conditions), unknown):
            raise UndecidedError(f"The integral over {entry} has no closed form that holds everywhere.")
        conditions = self._left_open_by_the_data(conditions, ranges, line)
        value = sp.Mul(*tidy_kernel(value, unknown[1:], run.context)) if unknown[1:] else value
        source = (
            rest * closed(IndexProduct, total, ranges, run.context) * (name / total if keeps_an_entry else 1)
        )
        whole = regrouped(rest * closed(IndexProduct, value, ranges, run.context), run.context) * (
            factor / value if keeps_an_entry else 1
        )
        self.left, self.conditions = [entry] * keeps_an_entry + others, self.conditions + conditions
        self._add("integrate-entries", whole, source, [line, run.line(total)], array=x)

    def _left_open_by_the_data(
        self, conditions: Conditions, ranges: tuple[Index, ...], line: Step
    ) -> Conditions:
        """One entry whose integral diverges makes the whole diverge."""
        run, columns = self.run, Columns(self.run.context)
        truths = {c: columns.for_every_entry(c, ranges) if run.context.has_data else None for c in conditions}
        if failing := [condition for condition in conditions if truths[condition] is False]:
            run.remark("fails-on-the-data", what=self.what)
            finite = [step for step in run.record.steps if isinstance(step.claim, Converges)][-1]
            needed = spelt_out(failing[0], run.context)
            message = (
                f"The {self.what} is improper: it needs {needed} for every entry, which the data do not meet."
            )
            raise run.impossible("improper", message, [self.line, line, finite])
        return tuple(c for c in conditions if not truths[c])

    def _add(
        self, rule: str, value: sp.Expr, source: sp.Expr, grounds: Sequence[Step] = (), **notes: object
    ) -> None:
        name, variables = self.question.name(self.left), () if self.exact else tuple(self.left)
        rest, exponential = without_exponentials(value)
        parts = tidy_kernel(rest, tuple(self.left), self.run.context) if self.left else (rest,)
        self.formula = sp.Mul(
            *parts[bool(variables) :],
            factors_holding(exponential, variables) if variables else exponential,
        )
        claim = (
            Proportional(self.shown, name, source, variables=variables)
            if variables
            else Equal(self.shown, name, source)
        )
        notes["up_to_constant"] = bool(self.left) and not self.question.keeps_constants
        self.line = self.run.add(rule, claim, because=[self.line, *grounds], **notes)  # type: ignore[arg-type]

    def closed_forms(self, kept: Sequence[sp.Symbol] = ()) -> list[sp.Symbol]:
        """Integrate out each location that only sums hide. Returns the unknowns that are still to go."""
        self.collect()
        gone = [x for x in self.left if x not in kept]
        for x in next(orders(self.formula, gone, self.run.context)) if gone else ():
            if not is_under_an_index(self.formula, self.left) or len(self.left) == 1:
                break
            (attempt := self.fork()).collect([x])
            if not is_under_an_index(attempt.formula, [x]):
                attempt._total([x])
                if not attempt.formula.has(*NUMERICAL):
                    self.follow(attempt)
        return [x for x in self.left if x not in kept]

    def collect(self, variables: Sequence[sp.Symbol] = ()) -> None:
        """In these variables, or in all the single numbers. Nothing is said if that frees none from its sum."""
        run = self.run
        variables = variables or [x for x in self.left if not run.context.is_array(x)]
        if not is_under_an_index(self.formula, variables):
            return
        value = collected(self.formula, variables, names := Names(run.context, self.left), exact=True)
        if all(is_under_an_index(value, [x]) for x in variables if is_under_an_index(self.formula, [x])):
            return
        names.state(run, value)
        definitions = [
            self._name(formula, f"{variables[0]}_hat" if len(variables) == 1 else letters)
            for formula, letters in names.estimates.items()
        ]
        self._add("collect", value, self.question.name(self.left))
        for step in definitions:
            run.end_with(step)

    def _name(self, formula: sp.Expr, letters: str) -> Step:
        taken = (str(name.index[0]) for name in self.shorthand.values())
        name = Label.named("argument", index=[sp.Symbol(self.run.context.fresh_name(letters, avoid=taken))])
        self.shorthand = {**self.shorthand, formula: name}
        return self.run.add("name-argument", Define(formula, name))

    def _total(self, gone: Sequence[sp.Symbol]) -> None:
        run, shown, left = self.run, self.question.name(self.left), [x for x in self.left if x not in gone]
        run.stand_on(self.line)
        is_a_kernel = bool(left) and not self.question.keeps_constants
        name = self.question.name(left)
        self.formula, conditions = totals.total(
            self.formula, shown, gone, run, name=name, what=self.what, up_to_constant=is_a_kernel
        )
        if depends(sp.Tuple(*conditions), left):
            raise UndecidedError(f"The integral converges only where {sp.And(*conditions)}.")
        self.line, self.left, self.conditions = run.last_line, left, self.conditions + conditions
        if is_a_kernel and not self.formula.has(*NUMERICAL):
            run.demote("total")
            self._add("marginalise", self.formula, name, method=self.line.notes["method"])
