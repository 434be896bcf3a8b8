"""What the density of new variables is."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.cases import by_cases, holds, listed, single_spans, smoothed
from symprior.algebra.conditions import where_defined
from symprior.algebra.identities import are_equal, is_zero
from symprior.algebra.kernels import Variables
from symprior.algebra.products import factored
from symprior.algebra.tidy import tidy
from symprior.analysis.supports import indicator, without_indicators
from symprior.checking.conditions import implied, membership, same_support
from symprior.checking.outcomes import Outcome, combined, weakest
from symprior.checking.premises import Domains, Established, Premises, differentiated, last
from symprior.checking.theories.base import Judgement, Meaning, is_the_map
from symprior.checking.theories.summaries import Summaries
from symprior.core.arrays import IndexProduct, stem
from symprior.core.claims import Bijection, ByTheorem, Claim, Converges, Support
from symprior.core.context import Context
from symprior.core.display import Det, Label, Partial
from symprior.core.errors import Reason, UndecidedError
from symprior.core.integrals import integrand_and_ranges, put
from symprior.core.joint import Joint
from symprior.core.questions import OfDensity
from symprior.core.repeats import closed
from symprior.core.run import Run
from symprior.numeric.crosscheck import Disagreement
from symprior.probability.maps import pullback
from symprior.probability.maps.charts import Chart
from symprior.probability.maps.entrywise import Entrywise
from symprior.probability.maps.relabelling import all_points


class Maps(Summaries):
    def __init__(self, question: OfDensity) -> None:
        super().__init__(question)
        self.old = self.density.variables

    def moving(self, at: Premises) -> Variables:
        return self.old

    def support(self, at: Premises) -> Domains:
        return last(at.claims(Support)).domains

    def _forward(self, context: Context) -> dict[sp.Symbol, sp.Expr]:
        return {context.adopt(new.symbol): context.adopt(formula) for new, formula in self.question.to}

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        if name.kind != "jacobian":
            return []
        branch = last(at.claims(Bijection))
        slopes = sp.ImmutableMatrix(
            [[Partial(x, y) for y in branch.forward] for x in branch.inverse.values()]
        )
        return [Meaning(sp.Abs(Det(slopes) if slopes.rows > 1 else slopes[0], evaluate=False))]

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if isinstance(claim, Bijection):
            return weakest([is_the_map(claim, self.question.to, at), super().statement(claim, at)])
        if not isinstance(claim, Support):
            return super().statement(claim, at)
        old = where_defined(self.density)
        asked = {new.symbol.name for new, _ in self.question.to}
        if claim.indicator != 1 or {y.name for y in claim.domains} != asked:
            return "failed"
        images = {y: old.adopt(formula) for y, formula in self._forward(at.context).items()}
        if (finite := all_points(self.old, old)) is not None:
            reached = [p for p in finite if put(self.density.formula, p) != 0]
            return weakest(
                implied(old.adopt(membership(images, claim.domains)).xreplace(p), (), old) for p in reached
            )
        positive = without_indicators(self.density.formula)[1]
        outcome = implied(membership(images, claim.domains), tuple(positive), old)
        return outcome if outcome == "proved" else self._vanishes_outside(claim, at)

    def _chart(self, at: Premises) -> Chart:
        """The map, completed by the old variables that no branch replaces."""
        kept = {new.symbol.name for new, _ in self.question.to}
        kept |= {x.name for branch in at.claims(Bijection) for x in branch.inverse}
        old = where_defined(self.density)
        extra = ((old.declarations[x], x) for x in old.ordered(self.old) if x.name not in kept)
        return Chart.of((*self.question.to, *extra), self.old, old)

    def _joint(self, chart: Chart, cell: Context) -> sp.Expr:
        """The old density at each preimage, times the absolute Jacobian there."""
        terms = []
        for branch in chart.active(cell):
            stretch = sp.S.One
            if branch.inverse and not chart.discrete:
                slopes = sp.Matrix(
                    [[differentiated(x, y) for y in chart.forward] for x in branch.inverse.values()]
                )
                stretch = sp.Abs(factored(slopes.det(method="berkowitz"), cell), evaluate=False)
            height = put(chart.context.adopt(self.density.formula), branch.inverse)
            terms.append(_on_cell(height, chart, cell) * stretch)
        return sp.Add(*terms)

    def _everywhere(self, chart: Chart, claimed: sp.Expr, where: sp.Basic) -> bool:
        """Whether `claimed` is the joint density of the chart's new variables wherever `where` holds."""

        def agrees(cell: Context) -> bool:
            if not holds(where, cell):
                return True
            gap = self._joint(chart, cell) - _on_cell(claimed, chart, cell)
            pinned = {y: cell[y].low for y in chart.new if cell[y].low == cell[y].high}
            return is_zero(put(gap, pinned), cell)

        return all(
            truth for cell in single_spans(chart.target, chart.new) for _, truth in by_cases(agrees, cell)
        )

    def _vanishes_outside(self, claim: Support, at: Premises) -> Outcome:
        chart = self._chart(at)
        outside = sp.Not(chart.target.adopt(membership({}, claim.domains)))
        return "proved" if self._everywhere(chart, sp.S.Zero, outside) else self._tried(sp.S.One, at, False)

    def _tried(self, value: sp.Expr, at: Premises, is_proved: bool) -> Outcome:
        domains = self.support(at)
        new = at.context.on(domains).without(x for x in map(at.context.adopt, self.old) if x not in domains)
        try:
            compared = pullback.agreements(
                self.density, self._forward(at.context), Joint.of(value, tuple(domains), new)
            )
        except Disagreement:
            return "failed"
        return combined(is_proved, bool(compared) or None)

    def _concluded(self, is_proved: bool, known: Established, at: Premises) -> Judgement:
        mass = self.support(at) if self.density.is_normalised else None
        return self._tried(known.value, at, is_proved), replace(known, is_answer=True, has_mass_one_on=mass)

    def by_change_of_variables(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        chart, domains = self._chart(at), self.support(at)
        extra = chart.new[len(domains) :]
        claimed = chart.target.adopt(_opened(first, extra))
        inside = chart.target.adopt(membership({}, domains))
        return self._concluded(self._everywhere(chart, claimed, inside), known, at)

    def by_relabelling(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A new value's probability is the sum over the old values that give it."""
        context, new, forward = at.context, tuple(self.support(at)), self._forward(at.context)
        if at.claims(Bijection):  # of an affine map, which carries one lattice onto the other
            ((x, inverse),), (y,) = last(at.claims(Bijection)).inverse.items(), new
            values = listed(context[y])
            ends = values or [
                e for s in context[y].spans for e in (s.origin, s.origin + s.step) if not s.is_point
            ]
            lattice = context[x].spans[0]
            places = ((inverse.xreplace({y: e}) - lattice.origin) / lattice.step for e in ends)
            is_onto = all(factored(place, context).is_integer for place in places)
            is_onto &= implied(membership({x: inverse}, {x: context[x]}), (), context) == "proved"
            is_proved = is_onto and are_equal(put(self.density.formula, {x: inverse}), first, context)
            return self._concluded(is_proved, known, at)
        totals: dict[tuple[sp.Expr, ...], sp.Expr] = {
            tuple(p[y] for y in new): 0 for p in all_points(new, context) or ()
        }
        for point in all_points(self.old, context) or ():
            image = tuple(tidy(forward[y].xreplace(point), context) for y in new)
            totals[image] = totals.get(image, 0) + put(self.density.formula, point)
        is_proved = all(
            are_equal(put(first, dict(zip(new, image, strict=True))), total, context)
            for image, total in totals.items()
        )
        return self._concluded(bool(totals) and is_proved, known, at)

    def by_distribution_function(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        """The slope of F is the density if it has all the mass, so that none sits on a single point."""
        ((z, formula),), domains = self._forward(at.context).items(), self.support(at)
        below = at.total(self.density.formula * indicator([formula <= z]), self.density.domains)
        cumulative = next((premise for premise in at.lines if premise.source == below), None)
        if cumulative is None:
            return "failed", known
        height, is_discrete = at.resolved(cumulative.value), at.context[z].discrete
        slope = (
            height - put(height, {z: z - 1}) * indicator([z > domains[z].low])
            if is_discrete
            else differentiated(height, z)
        )
        whole = self.link(
            at.total(known.value, domains), at.total(self.density.formula, self.density.domains), at, ()
        )
        return self._concluded(whole == "proved" and self.link(slope, first, at, ()) == "proved", known, at)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        is_improper = reason == "improper" and last(at.claims(Converges)).condition is sp.false
        return "unchecked" if is_improper else "failed"


class MapsOfArrays(Maps):
    @functools.cached_property
    def change(self) -> Entrywise:
        run = Run(self.question.topic)
        run.context = self.density.context
        return Entrywise.of(self.question.to, self.old, self.density, run)

    def moving(self, at: Premises) -> Variables:
        return tuple(x for x in self.density.context.declarations if stem(x) in map(stem, self.old))

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not isinstance(claim, Support):
            return super().statement(claim, at)
        ours, theirs = (
            {own.typical(own.adopt(y)): own.stated_for_each(own.adopt(y)) for y in variables}
            for own, variables in ((self.change.context, self.change.new), (at.context, claim.domains))
        )
        return same_support(ours, theirs, at.context)

    def by_entry_by_entry(
        self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises
    ) -> Judgement:
        """The Jacobian matrix is block triangular, with a block for each entry."""
        change, context = self.change, at.context
        expected = change.put_in(self.density.formula)
        for level in change.levels:
            old, new = change.slopes(level)
            volume = sp.Matrix([[differentiated(x, y) for y in new] for x in old]).det(method="berkowitz")
            expected *= closed(IndexProduct, sp.Abs(factored(volume, context)), level.indices, context)
        mass = self.support(at) if self.density.is_normalised else None
        return self.link(context.adopt(expected), first, at, ()), replace(
            known, is_answer=True, has_mass_one_on=mass
        )


def _on_cell(formula: sp.Expr, chart: Chart, cell: Context) -> sp.Expr:
    return smoothed(formula, chart.new, cell) if formula.has(sp.Piecewise) else formula


def _opened(expr: sp.Expr, extra: Sequence[sp.Symbol]) -> sp.Expr:
    """A sum of integrals over `extra` as its integrand, which is 0 beyond their ends."""
    if isinstance(expr, sp.Piecewise) and extra:
        return sp.Piecewise(*((_opened(piece, extra), where) for piece, where in expr.args))
    if not extra or expr == 0:
        return expr
    if expr.is_Add:
        return sp.Add(*(_opened(term, extra) for term in expr.args))
    integrand, ranges = integrand_and_ranges(expr)
    if {x.name for x, _ in ranges} != {x.name for x in extra}:
        raise UndecidedError("The line does not integrate out just the other variables.")
    return integrand * indicator([membership({}, dict(ranges))])
