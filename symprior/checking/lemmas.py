"""Replacing the integrals and expectations in a line by what its lemmas say they are."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp

from symprior.algebra.identities import are_equal, constant_factor, is_zero
from symprior.algebra.kernels import depends, separate
from symprior.algebra.products import product
from symprior.base.display import Expectation
from symprior.base.domains import Domain
from symprior.base.integrals import Ranges, integrand_and_ranges, unevaluated
from symprior.base.scope import Scope


def as_integrals(
    expr: Any, density: sp.Expr, data: Sequence[sp.Symbol], scope: Scope, *, spread: bool
) -> Any:
    """Expectations as integrals, term by term if `spread`. A constant is its own expectation."""

    def written(inner: sp.Expr) -> sp.Expr:
        coefficient, statistic = inner.as_independent(*data, as_Add=False)
        if statistic.is_Add and spread:
            return coefficient * sp.Add(*map(written, statistic.args))
        return coefficient if statistic == 1 else coefficient * unevaluated(statistic * density, data, scope)

    return expr.xreplace({mean: written(mean.args[0]) for mean in expr.atoms(Expectation)})


def scope_inside(ranges: Ranges, scope: Scope) -> Scope:
    for x, domain in ranges:
        scope = scope.narrowed(x, domain) if x in scope else scope.including(x, domain)
    return scope


class Integrals:
    """Gives each integral a placeholder, shared by those whose integrands are proportional."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.entries: dict[tuple[tuple[sp.Symbol, Domain], ...], list[tuple[sp.Expr, sp.Symbol]]] = {}
        self.originals: dict[sp.Symbol, sp.Expr] = {}
        self.known: dict[sp.Symbol, sp.Expr] = {}

    def hidden(self, expr: Any) -> Any:
        if not expr.has(sp.Integral, sp.Sum):
            return expr
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(self.hidden)
        if isinstance(expr, sp.Integral | sp.Sum):
            return self._placeholder(expr).xreplace(self.known)
        return expr.func(*map(self.hidden, expr.args))

    def _placeholder(self, integral: sp.Expr) -> sp.Expr:
        integrand, ranges = integrand_and_ranges(integral)
        variables, inside = tuple(x for x, _ in ranges), scope_inside(ranges, self.scope)
        constant, kernel = (part.expr for part in separate(product(integrand, inside), variables))
        if constant == 0 or (integrand.has(sp.Piecewise) and is_zero(integrand, inside)):
            return sp.S.Zero
        entries = self.entries.setdefault(tuple(sorted(ranges, key=str)), [])
        found = next(((sp.S.One, name) for other, name in entries if other == kernel), None)
        for other, name in entries if found is None else ():
            if (ratio := constant_factor(kernel / other, variables, inside)) is not None:
                found = ratio, name
                break
        if found is None:
            found = sp.S.One, sp.Dummy(positive=True) if kernel.is_positive else sp.Dummy(real=True)
            entries.append((kernel, found[1]))
            self.originals[found[1]] = integral / constant
        return self.hidden(constant * found[0]) * found[1]

    def learn(self, lemmas: Iterable[tuple[sp.Expr, sp.Expr]]) -> None:
        """Each lemma is a linear relation, which settles one placeholder."""
        for source, value in lemmas:
            relation = self.hidden(source) - self.hidden(value)
            for name in self.originals:
                slope = relation.diff(name)
                if slope != 0 and not depends(slope, self.originals):
                    solved = {name: -relation.xreplace({name: sp.S.Zero}) / slope}
                    self.known = {key: v.xreplace(solved) for key, v in self.known.items()} | solved
                    break

    def restored(self, expr: Any) -> Any:
        return expr.xreplace(self.originals)


def agree_inside_expectations(left: sp.Expr, right: sp.Expr, data: Sequence[sp.Symbol], scope: Scope) -> bool:
    """Both sides are linear in expectations, and the formulas inside are equal."""
    gap = sp.Add(*sp.Add.make_args(left), *(-term for term in sp.Add.make_args(right)))
    for term in sp.Add.make_args(gap):
        outside, mean = term.as_independent(Expectation, as_Add=False)
        if depends(outside, data) or not (mean == 1 or isinstance(mean, Expectation)):
            return False
    return are_equal(gap.xreplace({mean: mean.args[0] for mean in gap.atoms(Expectation)}), sp.S.Zero, scope)
