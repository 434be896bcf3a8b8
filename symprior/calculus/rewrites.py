"""Moves that turn one problem into a few simpler ones."""

from __future__ import annotations

import math

import sympy as sp

from symprior.algebra import special
from symprior.algebra.kernels import coefficients, depends, is_multiplied_out, linear_terms
from symprior.algebra.products import Product, factored, multiplied, product, summed
from symprior.algebra.signs import is_positive
from symprior.analysis.convergence import convergence
from symprior.calculus.fractions import degree, partial_fractions, rational_part
from symprior.calculus.problems import Part, Problem, Reduction
from symprior.calculus.substitutions import hard_part, trapped_functions
from symprior.core import build
from symprior.core.contents import has, nodes_in
from symprior.core.display import Relation
from symprior.core.domains import Span
from symprior.core.moves import PeriodShift, Reflection, Rewriting

_MOST_TERMS = 130


def _as_parts(problem: Problem, form: Product, keep: tuple[sp.Expr, ...] = ()) -> list[Part]:
    terms = linear_terms(form, (problem.x,), problem.context, keep)
    return [(constant, problem.with_integrand(kernel)[1]) for constant, kernel in terms]


def multiplied_out(problem: Problem) -> Reduction | None:
    """Expand sums, sparing if possible those that a master on this range would take whole."""
    x, form = problem.x, problem.kernel
    if has(form.expr, sp.sin, sp.cos) and any(isinstance(b, sp.sin | sp.cos) for b in form.powers):
        waves = Product(powers={b: e for b, e in form.powers.items() if isinstance(b, sp.sin | sp.cos)})
        if sp.E in form.powers and form.powers[sp.E].has(sp.sin, sp.cos):
            opened = product(special.with_angles_expanded(waves.expr), problem.context)
            form = multiplied([form.without(*waves.powers), opened], problem.context)
    sums = [base for base, power in form.powers.items() if is_multiplied_out(base, power)]
    if not sums:
        return None
    spare = (1 - x,) if (problem.span.low, problem.span.high) == (0, 1) and sums != [1 - x] else ()
    counts = (
        math.comb(int(form.powers[b]) + len(b.args) - 1, len(b.args) - 1) for b in sums if b not in spare
    )
    if math.prod(counts) > 40 * _MOST_TERMS:
        return None
    parts = _in_components(_as_parts(problem, form, spare), problem)
    return Reduction("multiply-out", parts, Rewriting()) if len(parts) <= _MOST_TERMS else None


def _in_components(parts: list[Part], problem: Problem) -> list[Part]:
    """Terms that differ only by a polynomial, added up again where that cancels a pole.

    Over a common denominator, each component of a mixture has the poles of all: its terms may diverge
    although it does not.
    """
    x, context = problem.x, problem.context
    poles = [base for base in hard_part(problem).powers if base.is_Add and base.is_polynomial(x)]
    has_root = any(not problem.kernel.powers[pole].is_Integer for pole in poles)
    if not poles or (has(problem.kernel.expr, sp.log) and not has_root):
        return parts  # a logarithm over whole poles is left to partial fractions
    groups: dict[frozenset[tuple[sp.Expr, sp.Expr]], list[Part]] = {}
    for constant, term in parts:
        powers = ((b, e - sp.floor(e.as_coeff_Add()[0])) for b, e in term.kernel.powers.items())
        shape = frozenset((b, e) for b, e in powers if e != 0 or not b.is_polynomial(x))
        groups.setdefault(shape, []).append((constant, term))
    if len(groups) == 1:
        return parts
    for group in groups.values():
        total = summed([multiplied([constant, term.kernel], context) for constant, term in group], context)
        if any(total.powers.get(pole) != group[0][1].kernel.powers.get(pole) for pole in poles):
            parts = [*(part for part in parts if part not in group), problem.with_integrand(total)]
    return parts


def in_powers_of(base: sp.Expr, problem: Problem) -> Reduction | None:
    """Multiply out a polynomial factor in powers of a linear `base`, so that only its exponent varies."""
    x, context, hard = problem.x, problem.context, hard_part(problem)
    soft = problem.kernel.without(*hard.powers).expr
    if degree(base, x, context) != 1 or not degree(soft, x, context):
        return None
    terms, y = coefficients(base, (x,), context), sp.Dummy("y", real=True)
    shifted = coefficients(soft.xreplace({x: (y - terms.get(1, 0)) / terms[x]}), (y,), context)
    parts = [
        problem.with_integrand(c * power.xreplace({y: base}) * hard.expr) for power, c in shifted.items()
    ]
    return Reduction("multiply-out", parts, Rewriting())


def in_partial_fractions(problem: Problem) -> Reduction | None:
    x, context = problem.x, problem.context
    power = problem.kernel.powers.get(x, sp.S.Zero)
    # Leave a power of x in (-1, 0], so that each term converges at both ends.
    whole = sp.ceiling(power) if power.is_Rational else sp.S.Zero
    rational = rational_part(problem.kernel.without(x), x, context)
    rest = problem.kernel.without(*rational.powers).expr / x**whole
    rational = Product(powers={**rational.powers, **({x: whole} if whole else {})})
    if not any(power < 0 for power in rational.powers.values()):
        return None
    fractions = partial_fractions(rational, x)
    if len(fractions) < 2:
        return None
    terms = (product(top / base**order * rest, context) for top, base, order in fractions)
    return Reduction(
        "partial-fractions", [part for term in terms for part in _as_parts(problem, term)], Rewriting()
    )


def folded(problem: Problem) -> Reduction | None:
    """On a range symmetric about 0, add f(-x) to f(x). Each half must converge on its own."""
    x, span, context = problem.x, problem.span, problem.context
    if span.low != -span.high:
        return None
    hard = hard_part(problem).expr
    may_cancel = has(hard, sp.erf) and not trapped_functions(problem)
    if depends(factored(build.div(build.replaced(hard, {x: -x}), hard), context), [x]) and not may_cancel:
        return None
    whole = problem.kernel.expr
    mirror = build.replaced(whole, {x: -x})
    is_even = not product(build.sub(whole, mirror), context).number
    condition = sp.true if is_even else convergence(whole, context, x).condition
    if condition is sp.false:
        return None
    half = problem.over(Span(sp.S.Zero, span.high))
    constant, rest = half.with_integrand(build.add(whole, mirror))
    conditions = tuple(c for c in sp.And.make_args(condition) if c is not sp.true)
    rule = "even" if is_even else "fold" if constant.number else "odd"
    return Reduction(rule, [(constant, rest)] if constant.number else [], Reflection(), conditions=conditions)


def cut_at_zero(problem: Problem) -> Reduction | None:
    span, context = problem.span, problem.context
    if not (is_positive(-span.low, context) and is_positive(span.high, context)):
        return None
    if span.discrete:
        spans = [Span.lattice(span.low, -span.step, span.step), Span.lattice(sp.S.Zero, span.high, span.step)]
    else:
        spans = [Span(span.low, sp.S.Zero), Span(sp.S.Zero, span.high)]
    return Reduction(
        "split", [problem.over(s).with_integrand(problem.kernel.expr) for s in spans], Rewriting()
    )


def turned(problem: Problem) -> Reduction | None:
    """Over whole periods, keep one, and move the angle so that the waves are centred on (-π, π)."""
    x, span, context = problem.x, problem.span, problem.context
    expr, length = problem.kernel.expr, span.high - span.low
    periods = factored(length / (2 * sp.pi), context) if length.has(sp.pi) else sp.S.Half
    waves = sorted((w for w in nodes_in(expr, sp.sin, sp.cos) if depends(w, [x])), key=sp.default_sort_key)
    if not periods.is_Integer or not waves or depends(expr.xreplace(dict.fromkeys(waves, sp.Dummy())), [x]):
        return None
    angles = [coefficients(wave.args[0], (x,), context) for wave in waves]
    if not all(set(angle) <= {1, x} and angle[x].is_Integer for angle in angles):
        return None
    phases = {factored(-angle.get(1, 0) / angle[x], context) for angle in angles}
    offset = phases.pop() if len(phases) == 1 else sp.S.Zero
    if offset == 0 and span.high == sp.pi and periods == 1:
        return None
    target = problem.in_new_variable(Span(-sp.pi, sp.pi))
    part = target.with_integrand(periods * expr.xreplace({x: target.x + offset}))
    return Reduction("period", [part], PeriodShift(offset), {"change": Relation(target.x, "=", x - offset)})
