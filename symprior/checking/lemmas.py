"""Replacing the integrals and expectations in a line by what its lemmas say they are."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import constant_factor, is_zero
from symprior.algebra.kernels import constant_and_kernel, depends
from symprior.analysis.supports import without_indicators
from symprior.core import build
from symprior.core.contents import has, nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.display import Expectation
from symprior.core.integrals import Ranges, integrand_and_ranges, put, unevaluated

_MOST_WRITTEN_OUT = 12


def as_integrals(
    expr: sp.Expr, density: sp.Expr, data: Sequence[sp.Symbol], context: Context, *, spread: bool
) -> sp.Expr:
    """Expectations as integrals, term by term if `spread`. A constant is its own expectation."""

    def written(inner: sp.Expr) -> sp.Expr:
        coefficient, statistic = inner.as_independent(*data, as_Add=False)
        if statistic.is_Add and spread:
            return coefficient * sp.Add(*map(written, statistic.args))
        mean = 1 if statistic == 1 else unevaluated(build.mul(statistic, density), data, context)
        return coefficient * mean

    return expr.xreplace({mean: written(mean.args[0]) for mean in nodes_in(expr, Expectation)})


def context_inside(ranges: Ranges, context: Context) -> Context:
    for x, domain in ranges:
        context = context.narrowed(x, domain) if x in context else context.including(x, domain)
    return context


class Integrals:
    """Gives each integral a placeholder, shared by those whose integrands are proportional."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.entries: dict[Hashable, list[tuple[sp.Expr, sp.Symbol]]] = {}
        self.originals: dict[sp.Symbol, sp.Expr] = {}
        self.known: dict[sp.Symbol, sp.Expr] = {}

    def hidden(self, expr: sp.Expr) -> sp.Expr:
        if not has(expr, sp.Integral, sp.Sum):
            return expr
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(self.hidden)
        if isinstance(expr, sp.Integral | sp.Sum):
            return build.replaced(self._placeholder(expr), self.known)
        return build.rebuilt(expr, list(map(self.hidden, expr.args)))

    def _placeholder(self, integral: sp.Expr) -> sp.Expr:
        integrand, ranges = integrand_and_ranges(integral)
        values = listed(ranges[0][1]) if len(ranges) == 1 else None
        if values is not None and len(values) <= _MOST_WRITTEN_OUT:
            return self.hidden(sp.Add(*(put(integrand, {ranges[0][0]: value}) for value in values)))
        integrand, where = without_indicators(integrand)
        variables, inside = tuple(x for x, _ in ranges), context_inside(ranges, self.context)
        constant, kernel = constant_and_kernel(integrand, variables, inside)
        if constant == 0 or (has(integrand, sp.Piecewise) and is_zero(integrand, inside)):
            return sp.S.Zero
        entries = self.entries.setdefault((frozenset(ranges), frozenset(where)), [])
        # The same kernel is looked for first, since that takes no algebra.
        for other, name in sorted(entries, key=lambda entry: entry[0] != kernel):
            ratio = (
                sp.S.One if other == kernel else constant_factor(build.div(kernel, other), variables, inside)
            )
            if ratio is not None:
                return build.mul(self.hidden(build.mul(constant, ratio)), name)
        name = sp.Dummy(positive=True) if kernel.is_positive else sp.Dummy(real=True)
        entries.append((kernel, name))
        self.originals[name] = build.div(integral, constant)
        return build.mul(self.hidden(constant), name)

    def learn(self, source: sp.Expr, value: sp.Expr) -> None:
        """A lemma is a linear relation, which settles one placeholder."""
        relation = build.sub(self.hidden(source), self.hidden(value))
        for name in (name for name in self.originals if name in symbols_in(relation)):
            slope = derivative(relation, name)
            if slope != 0 and not depends(slope, self.originals) and not is_zero(slope, self.context):
                solved = {name: build.div(build.replaced(relation, {name: sp.S.Zero}), build.neg(slope))}
                self.known = {key: build.replaced(v, solved) for key, v in self.known.items()} | solved
                return

    def restored(self, expr: sp.Expr) -> sp.Expr:
        return build.replaced(expr, self.originals)


def inside_expectations(
    left: sp.Expr, right: sp.Expr, data: Sequence[sp.Symbol]
) -> tuple[sp.Expr, sp.Expr] | None:
    """If both sides are linear in expectations, the formulas that they are the expectations of."""
    for term in (*sp.Add.make_args(left), *sp.Add.make_args(right)):
        outside, mean = term.as_independent(Expectation, as_Add=False)
        if depends(outside, data) or not (mean == 1 or isinstance(mean, Expectation)):
            return None
    opened = {mean: mean.args[0] for mean in sp.Tuple(left, right).atoms(Expectation)}
    return left.xreplace(opened), right.xreplace(opened)
