"""Moves that turn one problem into a few simpler ones."""

from __future__ import annotations

import sympy as sp

from symprior.algebra import special
from symprior.algebra.kernels import coefficients, depends, is_multiplied_out, linear_terms
from symprior.algebra.products import Product, factored, multiplied, product
from symprior.algebra.signs import is_positive
from symprior.base.display import Relation
from symprior.base.domains import Span
from symprior.base.evidence import PeriodShift, Reflection, Rewriting
from symprior.calculus.convergence import convergence
from symprior.calculus.fractions import degree, partial_fractions, rational_part
from symprior.calculus.problems import Part, Problem, Reduction
from symprior.calculus.substitutions import hard_part

_MOST_TERMS = 130


def _as_parts(problem: Problem, form: Product, keep: tuple[sp.Expr, ...] = ()) -> list[Part]:
    terms = linear_terms(form, (problem.x,), problem.scope, keep)
    return [(constant, problem.with_integrand(kernel)[1]) for constant, kernel in terms]


def multiplied_out(problem: Problem) -> Reduction | None:
    """Expand sums, sparing if possible those that a master on this range would take whole."""
    x, form = problem.x, problem.kernel
    if form.expr.has(sp.sin, sp.cos) and any(isinstance(b, sp.sin | sp.cos) for b in form.powers):
        waves = Product(powers={b: e for b, e in form.powers.items() if isinstance(b, sp.sin | sp.cos)})
        if sp.E in form.powers and form.powers[sp.E].has(sp.sin, sp.cos):
            opened = product(special.with_angles_expanded(waves.expr), problem.scope)
            form = multiplied([form.without(*waves.powers), opened], problem.scope)
    sums = [base for base, power in form.powers.items() if is_multiplied_out(base, power)]
    if not sums:
        return None
    spare = (1 - x,) if (problem.span.low, problem.span.high) == (0, 1) and sums != [1 - x] else ()
    if (
        sp.Mul(
            *(sp.binomial(form.powers[b] + len(b.args) - 1, len(b.args) - 1) for b in sums if b not in spare)
        )
        > 40 * _MOST_TERMS
    ):
        return None
    parts = _as_parts(problem, form, spare)
    return Reduction("multiply-out", parts, Rewriting()) if len(parts) <= _MOST_TERMS else None


def in_groups(problem: Problem) -> Reduction | None:
    """Split a mixture of beta kernels into them. Multiplied right out, its terms may diverge where it does not."""
    x, form = problem.x, problem.kernel
    sums = [base for base, power in form.powers.items() if base != 1 - x and is_multiplied_out(base, power)]
    if len(sums) != 1 or form.powers[sums[0]] != 1 or form.powers.get(1 - x, sp.S.One).is_Integer:
        return None
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for term in sums[0].args:
        hard = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if not factor.is_polynomial(x)))
        groups.setdefault(hard, []).append(term)
    if len(groups) == 1:
        return None
    rest = form.without(sums[0])
    parts = (
        multiplied([rest, product(sp.Add(*terms), problem.scope)], problem.scope) for terms in groups.values()
    )
    return Reduction("multiply-out", [problem.with_integrand(part) for part in parts], Rewriting())


def in_powers_of_a_base(problem: Problem) -> Reduction | None:
    """Write the polynomial factor in powers of the one linear base that has no zero at an end."""
    x, scope, span = problem.x, problem.scope, problem.span
    hard = hard_part(problem)
    linear = [base for base in hard.powers if base.is_Add and degree(base, x, scope) == 1]
    inner = [
        b for b in linear if all(product(b.xreplace({x: end}), scope).number for end in (span.low, span.high))
    ]
    soft = problem.kernel.without(*hard.powers)
    if span.high == sp.oo or len(inner) != 1 or not soft.powers or degree(soft.expr, x, scope) is None:
        return None
    terms, y = coefficients(inner[0], (x,), scope), sp.Dummy("y", real=True)
    shifted = coefficients(soft.expr.xreplace({x: (y - terms.get(1, 0)) / terms[x]}), (y,), scope)
    parts = [
        problem.with_integrand(c * power.xreplace({y: inner[0]}) * hard.expr) for power, c in shifted.items()
    ]
    return Reduction("multiply-out", parts, Rewriting()) if len(parts) > 1 else None


def in_partial_fractions(problem: Problem) -> Reduction | None:
    x, scope = problem.x, problem.scope
    power = problem.kernel.powers.get(x, sp.S.Zero)
    # Leave a power of x in (-1, 0], so that each term converges at both ends.
    whole = sp.ceiling(power) if power.is_Rational else sp.S.Zero
    rational = rational_part(problem.kernel.without(x), x, scope)
    rest = problem.kernel.without(*rational.powers).expr / x**whole
    rational = Product(powers={**rational.powers, **({x: whole} if whole else {})})
    if not any(power < 0 for power in rational.powers.values()):
        return None
    fractions = partial_fractions(rational, x)
    if len(fractions) < 2:
        return None
    terms = (product(top / base**order * rest, scope) for top, base, order in fractions)
    return Reduction(
        "partial-fractions", [part for term in terms for part in _as_parts(problem, term)], Rewriting()
    )


def folded(problem: Problem) -> Reduction | None:
    """On a range symmetric about 0, add f(-x) to f(x). Each half must converge on its own."""
    x, span, scope = problem.x, problem.span, problem.scope
    if span.low != -span.high:
        return None
    hard = hard_part(problem).expr
    if depends(factored(hard.xreplace({x: -x}) / hard, scope), [x]) and not hard.has(sp.erf):
        return None
    whole = problem.kernel.expr
    mirror = whole.xreplace({x: -x})
    is_even = not product(whole - mirror, scope).number
    condition = sp.true if is_even else convergence(whole, scope, x).condition
    if condition is sp.false:
        return None
    half = problem.over(Span(sp.S.Zero, span.high))
    constant, rest = half.with_integrand(whole + mirror)
    conditions = tuple(c for c in sp.And.make_args(condition) if c is not sp.true)
    rule = "even" if is_even else "fold" if constant.number else "odd"
    return Reduction(rule, [(constant, rest)] if constant.number else [], Reflection(), conditions=conditions)


def cut_at_zero(problem: Problem) -> Reduction | None:
    span, scope = problem.span, problem.scope
    if not (is_positive(-span.low, scope) and is_positive(span.high, scope)):
        return None
    if span.discrete:
        spans = [Span.lattice(span.low, -span.step, span.step), Span.lattice(sp.S.Zero, span.high, span.step)]
    else:
        spans = [Span(span.low, sp.S.Zero), Span(sp.S.Zero, span.high)]
    return Reduction(
        "split", [problem.over(s).with_integrand(problem.kernel.expr) for s in spans], Rewriting()
    )


def turned(problem: Problem) -> Reduction | None:
    """Over a whole period, move the angle so that the waves are centred on (-π, π)."""
    x, span, scope = problem.x, problem.span, problem.scope
    expr, length = problem.kernel.expr, span.high - span.low
    is_period = length.has(sp.pi) and not product(length - 2 * sp.pi, scope).number
    waves = sorted((w for w in expr.atoms(sp.sin, sp.cos) if depends(w, [x])), key=sp.default_sort_key)
    if not is_period or not waves or depends(expr.xreplace(dict.fromkeys(waves, sp.Dummy())), [x]):
        return None
    angles = [coefficients(wave.args[0], (x,), scope) for wave in waves]
    if not all(set(angle) <= {1, x} and angle[x].is_Integer for angle in angles):
        return None
    phases = {factored(-angle.get(1, 0) / angle[x], scope) for angle in angles}
    offset = phases.pop() if len(phases) == 1 else sp.S.Zero
    if offset == 0 and span.high == sp.pi:
        return None
    target = problem.in_new_variable(Span(-sp.pi, sp.pi))
    part = target.with_integrand(expr.xreplace({x: target.x + offset}))
    return Reduction("period", [part], PeriodShift(offset), {"change": Relation(target.x, "=", x - offset)})
