"""Sums over a lattice, reduced to the standard series."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy.concrete.gosper import gosper_term

from symprior.algebra.kernels import coefficients
from symprior.algebra.limits import limit
from symprior.algebra.products import Product, factored
from symprior.algebra.signs import is_nonnegative
from symprior.calculus import rewrites
from symprior.calculus.abel import by_abel
from symprior.calculus.fractions import degree, rational_part
from symprior.calculus.integrals import attempt, justified
from symprior.calculus.problems import Diverges, Problem, Reduction, once_per_integrand
from symprior.calculus.standard import by_master
from symprior.core import build
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.display import Relation
from symprior.core.domains import End, Span
from symprior.core.moves import Antiderivative, Enumeration, Rewriting, Substitution
from symprior.core.record import Lemma

_LONGEST_HEAD = 12


@once_per_integrand
def solve_sum(problem: Problem) -> Lemma | None:
    span = problem.span
    if span.is_point:
        value = problem.kernel.expr.xreplace({problem.x: span.low})
        return None if value.has(*UNDEFINED) else problem.solved("write-out", value, Enumeration())
    if (span.low, span.high) == (-sp.oo, sp.oo):
        return attempt(problem, rewrites.cut_at_zero(problem), solve_sum)
    if (nonzero := nonzero_span(problem.kernel, problem.x, problem.context)) != span:
        part = problem.over(nonzero).with_integrand(problem.kernel)
        return attempt(problem, Reduction("drop-zeros", [part], Rewriting()), solve_sum)
    if span.low != 0 or span.step != 1:
        return attempt(problem, _completed(problem), solve_sum) or attempt(
            problem, _from_zero(problem), solve_sum
        )
    return (
        justified(by_master, problem)
        or justified(by_abel, problem)
        or attempt(problem, rewrites.multiplied_out(problem), solve_sum)
        or attempt(problem, rewrites.in_partial_fractions(problem), solve_sum)
        or justified(lambda p: by_master(p, last_resort=True), problem)
        or justified(_telescoped, problem)
    )


def nonzero_span(kernel: Product, x: sp.Symbol, context: Context) -> Span:
    """The span without the terms in which a factor 1/k! has k < 0."""
    (span,) = context[x].spans
    for base, power in kernel.powers.items():
        if isinstance(base, sp.gamma) and power.is_negative and base.args[0].is_integer and span.step == 1:
            terms = coefficients(base.args[0], (x,), context)
            if set(terms) <= {1, x} and terms.get(x) in (1, -1):
                edge = (1 - terms.get(1, 0)) * terms[x]
                if terms[x] == 1 and (span.low == -sp.oo or is_nonnegative(edge - span.low, context)):
                    span = Span.lattice(edge, span.high)
                elif terms[x] == -1 and (span.high == sp.oo or is_nonnegative(span.high - edge, context)):
                    span = Span.lattice(span.low, edge)
    return span


def _completed(problem: Problem) -> Reduction | None:
    """A series in 1/x! that starts late is the whole series, less its first terms."""
    x, span = problem.x, problem.span
    late = span.step == 1 and span.low.is_Integer and 0 < span.low <= _LONGEST_HEAD
    if not late or sp.gamma(x + 1) not in problem.kernel.powers:
        return None
    if any(problem.kernel.expr.xreplace({x: sp.Integer(k)}).has(*UNDEFINED) for k in range(span.low)):
        return None
    whole = problem.in_new_variable(Span.lattice(sp.S.Zero, span.high))
    constant, series = whole.with_integrand(problem.kernel.expr.xreplace({x: whole.x}))
    minus = replace(constant, number=-constant.number)
    head = [(minus, series.over(Span.point(sp.Integer(k)))) for k in range(span.low)]
    return Reduction("complete-series", [(constant, series), *head], Rewriting())


def _from_zero(problem: Problem) -> Reduction:
    x, span = problem.x, problem.span
    count = (
        sp.oo
        if span.low == -sp.oo or span.high == sp.oo
        else factored((span.high - span.low) / span.step, problem.context)
    )
    target = problem.in_new_variable(Span.lattice(sp.S.Zero, count))
    start, step = (span.high, -span.step) if span.low == -sp.oo else (span.low, span.step)
    inverse = start + step * target.x
    part = target.with_integrand(build.replaced(problem.kernel.expr, {x: inverse}))
    notes = {"change": Relation(target.x, "=", (x - start) / step)}
    return Reduction("reindex", [part], Substitution(inverse), notes)


def _telescoped(problem: Problem) -> Lemma | None:
    x, context, term = problem.x, problem.context, problem.kernel.expr
    if degree(term, x, context) is not None:
        orders = (
            (sp.degree(monomial, x) + 1, c) for monomial, c in coefficients(term, (x,), context).items()
        )
        function = sp.Add(*(c * sp.bernoulli(order, x) / order for order, c in orders))
    else:
        others = problem.kernel.without(*rational_part(problem.kernel, x, context).powers).powers
        if not all(
            (isinstance(b, sp.gamma) and e.is_Integer) or (not b.has_free(x) and degree(e, x, context) == 1)
            for b, e in others.items()
        ):
            return None
        if (
            len(term.free_symbols) > 3
            or term.count(sp.gamma) > 2
            or (term.has(sp.gamma) and any(e.is_Integer and e < -1 for e in problem.kernel.powers.values()))
            or any(abs(e) > 1 for e in others.values() if e.is_Integer)
            or (ratio := gosper_term(term, x)) is None
        ):
            return None
        function = factored(ratio * term, context)
    high = problem.span.high
    last = limit(function, End(x, high, -1), context) if high == sp.oo else function.xreplace({x: high + 1})
    if last.is_infinite and high == sp.oo:
        raise Diverges
    value = last - function.xreplace({x: sp.S.Zero})
    if value.has(*UNDEFINED):
        return None
    return problem.solved("telescope", value, Antiderivative(function), function=function)
