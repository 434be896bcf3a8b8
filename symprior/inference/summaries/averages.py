"""Integrals against a density: exact where a closed form is found, and otherwise left for quadrature."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import is_zero
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import tidy
from symprior.calculus.absolute import absolute_mass, integrate_signed
from symprior.calculus.checked import integral
from symprior.core.claims import Equal
from symprior.core.data_product import NUMERICAL, as_typed
from symprior.core.display import Factors, Held, Label, Terms
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS
from symprior.core.integrals import ranges_of, unevaluated
from symprior.core.questions import OfDensity
from symprior.core.record import Lemma, Step
from symprior.core.run import Run
from symprior.core.sizes import large_part
from symprior.numeric.centred import MOST_VARIABLES
from symprior.numeric.clouds import cloud
from symprior.numeric.quadrature import WithIntegrals
from symprior.probability import totals
from symprior.probability.beliefs import open_with, say_numerically

_FAR = 1000  # spreads from 0


class Averages:
    """Integrals against one density, which is normalised first if it has to be."""

    def __init__(self, question: OfDensity, run: Run) -> None:
        self.density = density = question.density
        self.run, kernel = run, density.as_kernel()
        self.formula = open_with(question, run, as_kernel=True)
        self.conditions = density.conditions
        if not density.is_normalised:
            value, more = totals.total(self.formula, kernel.name, density.variables, run, minor=True)
            self.conditions += more
            source = kernel.name / unevaluated(kernel.name, density.variables, run.context)
            claim = Equal(tidy(self.formula / value, run.context), density.name, source)
            is_as_given = value == 1 and run.demote("given")  # the page need not call it g first
            step = run.add("given" if is_as_given else "normalise", claim, because=[run.last_line])
            self.formula = step.output
            run.stand_on(step)

    def add(self, statistic: sp.Expr, name: Label, what: str, shown: sp.Expr | None = None) -> sp.Expr:
        """`shown` is the statistic in the names of earlier lines."""
        run, variables, is_moment = self.run, self.density.variables, what != "probability"
        lemma = self._closed_form(statistic)
        if is_moment and (lemma is None or lemma.conditions):
            before = run.context
            self.require_convergence(statistic, what)
            if run.context is not before:
                lemma = self._closed_form(statistic)
        if lemma is None or lemma.conditions:
            return self.leave_open(statistic, name, shows_source=is_moment, shown=shown)
        value, method = integral(
            lemma, self.formula, variables, run, statistic=statistic, conditions=self.conditions
        )
        named, integrand = (shown or statistic) * self.density.name, statistic * self.formula
        source = unevaluated(named, variables, run.context)
        via = (
            totals.collected(named, integrand, variables, run) if is_moment and method and not shown else None
        )
        claim = Equal(value, name, source, via, conditions=self.conditions)
        rule = "moment" if is_moment else what
        return run.add(rule, claim, because=[lemma], shows_source=True, method=method if via else None).output

    def spread(self, first: sp.Expr, second: sp.Expr, name: Label) -> None:
        """The covariance of two statistics, which may be the same."""
        run = self.run
        names = {t: Label.named("mean", [t], self.density.given) for t in (first, second, first * second)}
        means = {}
        for t in dict.fromkeys((first, second)):
            means[t] = self.add(t, names[t], name.kind)
            run.stand_on(run.line(names[t]))
            say_numerically(means[t], run)
        a, b = means[first], means[second]
        if sp.Tuple(a, b).has(*NUMERICAL):
            self.require_convergence(first * second, name.kind)
        if sp.Tuple(a, b).has(*NUMERICAL) or (
            both := self.add(first * second, names[first * second], name.kind)
        ).has(*NUMERICAL):
            # The difference of two numerical integrals would lose its digits.
            self.leave_open(
                (first - a) * (second - b),
                name,
                shows_source=False,
                shown=(first - names[first]) * (second - names[second]),
            )
        else:
            via = Terms(both, -(Held(a) ** 2 if first == second else Factors(a, b)))
            source = names[first * second] - names[first] * names[second]
            run.add(name.kind, Equal(tidy(both - a * b, run.context), name, source, via))

    def has_a_closed_form(self, statistic: sp.Expr) -> bool:
        return (lemma := self._closed_form(statistic)) is not None and sp.false not in lemma.conditions

    def _closed_form(self, statistic: sp.Expr) -> Lemma | None:
        context, variables = self.run.context, self.density.variables
        search = functools.partial(integrate_signed, statistic, self.formula, variables, context)
        if not context.has_numbers_for(statistic * self.formula, variables):
            return search()
        cuts = (
            statistic.atoms(sp.Rational) if statistic.has(*KINKS) and context[variables[0]].discrete else ()
        )
        has_huge_factorials = any(map(large_part, cuts)) and product(self.formula, context).expr.has(sp.gamma)
        if self.formula.has(*NUMERICAL) or has_huge_factorials:
            return None
        if not self.density.name.given:
            return search()
        patience = 4 if variables[1:] else 1  # the joint normaliser was closed, so the mean very likely is
        return totals.briefly(search, lambda lemma: lemma, context, len(variables), patience)

    def require_convergence(self, statistic: sp.Expr, what: str, because: Sequence[Step] = ()) -> None:
        run, variables = self.run, self.density.variables
        kernel = self.formula.as_independent(*variables, as_Add=False)[1]
        weight = kernel if is_nonnegative(kernel, run.context) else self.formula
        constant, moving = statistic.as_independent(*variables, as_Add=True)
        if constant.has(sp.Integral):  # a normaliser's logarithm changes nothing
            statistic = moving
        if is_zero(statistic, run.context):  # a total of 0 would count as no proper total
            return
        try:
            if sp.Tuple(statistic, weight).has(sp.Integral):
                raise UndecidedError(f"Whether the {what} converges could not be decided.")
            size = totals.unless_hopeless(
                lambda: absolute_mass(statistic, weight, variables, run.context),
                weight,
                variables,
                run.context,
            )
        except UndecidedError:
            if totals.assume_finite(statistic * weight, variables, run, is_signed=True):
                return
            raise
        if size.condition is sp.false:
            totals.show_decisive(size, run)
            step = run.add("no-moment", size.claim, because=size.grounds, what=what)
            raise run.impossible(
                "infinite",
                f"The {what} does not exist: its integral does not converge absolutely.",
                [*because, step],
            )
        run.show(size.comparisons, minor=True)  # the result will carry the condition
        if size.conditions:
            run.stand_on(run.add("finite-if", size.claim, because=size.grounds, minor=True))
        else:
            run.stand_on(run.establish(size.claim, size.grounds))
        self.conditions += size.conditions
        run.context = run.context.assuming(*positive_parts(size.conditions))

    def leave_open(
        self, statistic: sp.Expr, name: Label, *, shows_source: bool, shown: sp.Expr | None = None
    ) -> sp.Expr:
        context, variables = self.run.context, self.density.variables
        constant, kernel = self.formula.as_independent(*variables, as_Add=False)
        centre = self._centre(statistic, kernel) if shows_source else 0
        value = centre + constant * unevaluated((statistic - centre) * kernel, variables, context)
        source = unevaluated((shown or statistic) * self.density.name, variables, context)
        return self.run.add("no-closed-form", Equal(value, name, source), shows_source=shows_source).output

    def _centre(self, statistic: sp.Expr, kernel: sp.Expr) -> sp.Expr:
        """A round number to measure from, where quadrature would lose a small spread beside a large mean."""
        context, variables = self.run.context, self.density.variables
        if len(variables) > MOST_VARIABLES or not context.has_numbers_for(statistic * kernel, variables):
            return sp.S.Zero
        nodes = cloud(kernel, ranges_of(variables, context), context.numbers, 3 if len(variables) == 1 else 1)
        values = np.broadcast_to(WithIntegrals(nodes.points)(statistic), nodes.shares.shape)
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], weights=nodes.shares, method="inverted_cdf")
        if not abs(middle) > _FAR * (high - low) > 0:
            return sp.S.Zero
        return as_typed(round(middle, -math.ceil(math.log10(high - low))))
