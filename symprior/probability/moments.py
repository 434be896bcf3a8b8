"""Exact means, variances and probabilities under a density."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symprior.algebra.cases import KINKS
from symprior.algebra.conditions import positive_parts
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import tidy
from symprior.base.data_product import NUMERICAL, as_typed
from symprior.base.derivation import Claim, Step
from symprior.base.display import Held, Label, Terms
from symprior.base.domains import Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.clouds import cloud
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.numeric.quadrature import WithIntegrals
from symprior.base.sizes import large_part
from symprior.base.work import Work
from symprior.calculus.absolute import absolute_mass, integrate_signed
from symprior.parsing.formulas import Reader
from symprior.probability import inputs, totals
from symprior.probability.negativity import require_real
from symprior.probability.results import Result

if TYPE_CHECKING:
    from symprior.probability.density import Density


_FAR = 1000  # spreads from 0


class _Averages:
    """Integrals against one density, which is normalised first if it has to be."""

    def __init__(self, density: Density, work: Work) -> None:
        self.density, self.work = density, work
        kernel = density.as_kernel()
        self.formula, self.conditions = kernel.open_in(work), density.requirements
        if not density.is_normalised:
            value, more = totals.total(self.formula, kernel.name, density.variables, work, minor=True)
            self.conditions += more
            source = kernel.name / unevaluated(kernel.name, density.variables, work.scope)
            claim = Claim("equal", tidy(self.formula / value, work.scope), density.name, source)
            self.formula = work.add("normalise", claim)

    def add(self, statistic: sp.Expr, name: Label, rule: str, what: str) -> sp.Expr:
        work, variables = self.work, self.density.variables
        lemma = self._closed_form(statistic)
        if rule != "probability" and (lemma is None or lemma.conditions):
            before = work.scope
            self._require_convergence(statistic, what)
            if work.scope is not before:
                lemma = self._closed_form(statistic)
        if lemma is None or lemma.conditions:
            return self.leave_open(statistic, name, show_source=rule != "probability")
        source = unevaluated(statistic * self.density.name, variables, work.scope)
        value = tidy(lemma.output, work.scope)
        # Nodes are cut at the kinks of the weight alone.
        weight, factor = (
            (statistic * self.formula, sp.S.One) if statistic.has(*KINKS) else (self.formula, statistic)
        )
        ranges = ranges_of(variables, work.scope)
        compared = cross_check(
            weight, ranges, {factor: value}, work.scope, self.conditions, is_density=factor != 1
        )
        totals.note_cross_check(compared, work)
        claim = Claim("equal", value, name, source, show_source=rule != "probability")
        return work.add(rule, claim, substeps=[lemma], conditions=self.conditions)

    def _closed_form(self, statistic: sp.Expr) -> Step | None:
        scope, variables = self.work.scope, self.density.variables
        search = functools.partial(integrate_signed, statistic, self.formula, variables, scope)
        if not scope.has_numbers_for(statistic * self.formula, variables):
            return search()
        cuts = statistic.atoms(sp.Integer) if statistic.has(*KINKS) and scope[variables[0]].discrete else ()
        has_huge_factorials = any(map(large_part, cuts)) and product(self.formula, scope).expr.has(sp.gamma)
        if self.formula.has(*NUMERICAL) or has_huge_factorials:
            return None
        is_brief = self.density.name.given and len(variables) == 1
        return totals.briefly(search, lambda lemma: lemma, scope) if is_brief else search()

    def _require_convergence(self, statistic: sp.Expr, what: str) -> None:
        work, variables = self.work, self.density.variables
        kernel = self.formula.as_independent(*variables, as_Add=False)[1]
        weight = kernel if is_nonnegative(kernel, work.scope) else self.formula
        try:
            size = absolute_mass(statistic, weight, variables, work.scope)
        except UndecidedError:
            if totals.assume_finite(sp.Abs(statistic) * weight, variables, work):
                return
            raise
        work.include(size.comparisons, minor=size.condition is sp.true)
        if size.condition is sp.false:
            work.remark("no-moment", what=what)
            raise work.impossible(
                "infinite", f"The {what} does not exist: its integral does not converge absolutely."
            )
        if size.conditions:
            work.remark("finite-if", condition=size.condition)
        self.conditions += size.conditions
        work.scope = work.scope.assuming(*positive_parts(size.conditions))

    def leave_open(self, statistic: sp.Expr, name: Label, *, show_source: bool) -> sp.Expr:
        scope, variables = self.work.scope, self.density.variables
        constant, kernel = self.formula.as_independent(*variables, as_Add=False)
        centre = self._centre(statistic, kernel) if show_source else 0
        value = centre + constant * unevaluated((statistic - centre) * kernel, variables, scope)
        source = unevaluated(statistic * self.density.name, variables, scope)
        return self.work.add("no-closed-form", Claim("equal", value, name, source, show_source=show_source))

    def _centre(self, statistic: sp.Expr, kernel: sp.Expr) -> sp.Expr:
        """A round number to measure from, where quadrature would lose a small spread beside a large mean."""
        scope, variables = self.work.scope, self.density.variables
        if len(variables) > 2 or not scope.has_numbers_for(statistic * kernel, variables):
            return sp.S.Zero
        nodes = cloud(kernel, ranges_of(variables, scope), scope.numbers, 3)
        values = np.broadcast_to(WithIntegrals(nodes.points)(statistic), nodes.shares.shape)
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], weights=nodes.shares, method="inverted_cdf")
        if not abs(middle) > _FAR * (high - low) > 0:
            return sp.S.Zero
        return as_typed(round(middle, -math.ceil(math.log10(high - low))))


def _statistic(density: Density, of: Any) -> sp.Expr:
    if of is not None:
        statistic = inputs.formula_in(of, density.scope)
        require_real(
            statistic, density.formula, density.scope.assuming(*positive_parts(density.requirements))
        )
        return statistic
    if len(density.variables) > 1:
        raise InputError(f"Say of which variable: one of {', '.join(map(str, density.variables))}.")
    return density.variables[0]


def mean(density: Density, of: Any, work: Work) -> Result:
    statistic, averages = _statistic(density, of), _Averages(density, work)
    averages.add(statistic, Label.named("mean", [statistic], density.name.given), "moment", "mean")
    return Result.of(work, averages.conditions)


def variance(density: Density, of: Any, work: Work) -> Result:
    statistic, averages = _statistic(density, of), _Averages(density, work)
    names = [Label.named("mean", [statistic**k], density.name.given) for k in (1, 2)]
    first, second = (averages.add(name.of[0], name, "moment", "variance") for name in names)
    name = Label.named("variance", [statistic], density.name.given)
    if second.has(*NUMERICAL):  # the difference of two numerical integrals would lose its digits
        averages.leave_open((statistic - first) ** 2, name, show_source=False)
        return Result.of(work, averages.conditions)
    value, via = tidy(second - first**2, work.scope), Terms(second, -(Held(first) ** 2))
    work.add("variance", Claim("equal", value, name, names[1] - names[0] ** 2, via))
    return Result.of(work, averages.conditions)


def as_event(event: Any, density: Density) -> sp.Basic:
    """An event as a condition on the density's variables."""
    scope = density.scope
    if isinstance(event, str):
        reader = Reader(event, inputs.vocabulary_of(scope).complete())
        items = reader.items()
        if all(item.data == "chain" for item in items):
            event = sp.And(*map(reader.condition, items))
        else:
            event = inputs.parse_table(event, reader.vocabulary).sets
    if isinstance(event, sp.Set | tuple | set | range):
        event = {_statistic(density, None): event}
    if isinstance(event, Mapping):
        read = inputs.Declarations(scope).as_set
        event = sp.And(
            *(_membership(inputs.formula_in(x, scope), read(values), density) for x, values in event.items())
        )
    if not isinstance(event, sp.logic.boolalg.Boolean) or event.is_Symbol:
        raise InputError('An event is a set, a table of sets or an inequality such as "p > 1/2".')
    for symbol in event.free_symbols:
        inputs.formula_in(symbol, scope)
    return scope.adopt(inputs.exact(event))


def _membership(x: sp.Expr, values: sp.Set, density: Density) -> sp.Basic:
    if values is sp.S.EmptySet:
        return sp.false
    domain = Domain.from_set(values)
    if domain.discrete and not (x in density.variables and density.scope[x].discrete):
        return sp.false  # single points have no probability
    if domain.discrete and not (x.is_integer and all(span.step == 1 for span in domain.spans)):
        return (
            sp.Or(*(sp.Eq(x, value) for value in values)) if values.is_finite_set else sp.Contains(x, values)
        )
    return domain.contains(x)


def probability(density: Density, event: Any, work: Work) -> Result:
    condition, averages = as_event(event, density), _Averages(density, work)
    name = Label.named("probability", [condition], density.name.given)
    averages.add(sp.Piecewise((1, condition), (0, True)), name, "probability", "probability")
    return Result.of(work, averages.conditions)
