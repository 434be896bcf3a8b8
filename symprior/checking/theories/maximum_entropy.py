"""What the density of greatest entropy is."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.equations import solve_system
from symprior.algebra.identities import are_equal
from symprior.algebra.positivity import NEGATIVE, NONPOSITIVE
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.analysis.statistics import constant_beyond
from symprior.analysis.supports import may_rest_on_an_edge
from symprior.checking import trials
from symprior.checking.outcomes import Outcome, combined, required, weakest
from symprior.checking.premises import Domains, Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement, Meaning, Theory, diverges
from symprior.core.claims import ByTheorem, Converges, Sign
from symprior.core.context import Context
from symprior.core.display import Label, Partial
from symprior.core.errors import Reason
from symprior.core.integrals import integrand_and_ranges
from symprior.core.questions import OfMeans


class MaximumEntropy(Theory):
    def __init__(self, question: OfMeans) -> None:
        self.variables, self.means = question.variables, question.means

    def support(self, at: Premises) -> Domains:
        return {x: at.record.steps[at.step.premises[0]].context[x] for x in self.variables}

    def _multipliers(self, kernel: sp.Expr, context: Context) -> dict[sp.Symbol, sp.Expr]:
        """Each with its statistic, if the kernel is exp(Σ λ t) for statistics whose means are given."""
        others = sp.Tuple(*self.means, *self.variables).free_symbols
        found = {s: log_derivative(kernel, s) for s in context.ordered(kernel.free_symbols - others)}
        if not set(found.values()) <= self.means.keys() or not are_equal(
            kernel, sp.exp(sum(s * t for s, t in found.items())), context
        ):
            raise Unfounded
        return found

    def _partition(self, at: Premises) -> tuple[Established, sp.Expr]:
        """The line for Z, and the kernel that it is the total of."""
        total = last(k for k in at.lines if k.line.name is not None and k.line.name.kind == "normaliser")
        kernel = integrand_and_ranges(sp.Add.make_args(total.source)[0])[0]
        if total.source != at.total(kernel, self.support(at)):
            raise Unfounded
        return total, kernel

    def meanings(self, name: Label, at: Premises) -> list[Meaning]:
        """In an exponential family, a statistic's mean is the slope of log Z in its multiplier."""
        if name.kind != "mean":
            return []
        total, kernel = self._partition(at)
        own = last(s for s, t in self._multipliers(kernel, at.context).items() if name.of == sp.Tuple(t))
        return [Meaning(Partial(sp.log(total.line.name), own))]

    def settled(self, condition: sp.Basic, at: Premises) -> sp.Basic:
        return condition.xreplace(last(at.claims(ByTheorem)).values)

    def by_lagrange(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """Whatever multipliers it has, a stationary point has this form."""
        self._multipliers(first, at.context)
        return "proved", known

    def by_gibbs(self, line: ByTheorem, first: sp.Basic, known: Established, at: Premises) -> Judgement:
        """A density of the form exp(Σ λ t)/Z that has the given means has the greatest entropy."""
        (total, kernel), domains, context = self._partition(at), self.support(at), at.context
        used = self._multipliers(kernel, context).values()
        gaps = [t - self.means[t] for t in used]
        found = [self.link((kernel / total.value).xreplace(line.values), first, at, ())]
        for statistic, mean in self.means.items():
            integral = at.total(statistic * first, domains)
            found.append(combined(True, trials.agree(integral, mean, context)))
            if at.knows(name := Label.named("mean", [statistic])):
                found.append(self.link(at.resolved(name).xreplace(line.values), mean, at, ()))
            elif statistic in used or constant_beyond(statistic - mean, gaps, self.variables, context) != 0:
                found.append(self.link(integral, mean, at, ()))
        return weakest(found), replace(known, is_answer=True, has_mass_one_on=domains)

    def does_not_exist(self, reason: Reason, at: Premises) -> Outcome:
        context, gaps = at.context, [statistic - mean for statistic, mean in self.means.items()]
        if reason != "no-solution":
            return "failed"
        if signs := at.claims(Sign):  # a statistic that stays on one side of its mean
            claim = signs[0]
            is_strict = 0 not in claim.signs or not may_rest_on_an_edge([claim.expr], context)
            return required(claim.expr in gaps and len(claim.signs - {0}) == 1 and is_strict)
        if (totals := at.claims(Converges)) and totals[-1].condition is sp.false:
            # For all multipliers, of all the statistics that are not redundant.
            kernel = totals[-1].integrand
            used = [t - self.means[t] for t in self._multipliers(kernel, context).values()]
            is_whole = all(constant_beyond(gap, used, self.variables, context) == 0 for gap in gaps)
            return weakest([required(is_whole), diverges(kernel, self.support(at), at)])
        clashes = (constant_beyond(gap, gaps[:k], self.variables, context) for k, gap in enumerate(gaps))
        return required(
            any(gap is not None and 0 not in sign(gap, context) for gap in clashes) or self._is_infeasible(at)
        )

    def _is_infeasible(self, at: Premises) -> bool:
        """Z is finite on an open set, and every solution of the equations for the means lies outside it."""
        finite, bare = last(at.claims(Converges)), Context(at.context.declarations)
        multipliers = self._multipliers(finite.integrand, at.context)
        equations = [(at.resolved(Label.named("mean", [t])), self.means[t]) for t in multipliers.values()]
        outside = NEGATIVE if may_rest_on_an_edge(self.means, bare) else NONPOSITIVE
        return not finite.condition.has(sp.Or, sp.Le, sp.Ge, sp.Eq) and all(
            any(
                sign(tidy(gap.xreplace(values), bare), bare) <= outside
                for gap in (*needs, *positive_parts([finite.condition]))
            )
            for values, needs in solve_system(equations, list(multipliers), bare)
        )
