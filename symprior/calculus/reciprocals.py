"""Integrands that take x and 1/x alike, as a function of x + 1/x does."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.products import Product, product
from symprior.analysis.convergence import convergence
from symprior.calculus.problems import Problem, Reduction
from symprior.calculus.substitutions import hard_part
from symprior.core import build
from symprior.core.contents import nodes_in
from symprior.core.context import Context
from symprior.core.display import Relation
from symprior.core.domains import Span
from symprior.core.moves import Inversion

_HALF_LINE = Span(sp.S.Zero, sp.oo)


def paired(problem: Problem) -> Reduction | None:
    """Cauchy and Schlömilch's substitution w = (x - 1)²/x, which is two to one. Each half must converge."""
    if problem.span != _HALF_LINE:
        return None
    x, whole = problem.x, problem.kernel.expr
    hard = hard_part(problem).without(x)
    has_three_terms = any(base.is_Add and len(base.args) > 2 for base in hard.powers)
    if not (
        has_three_terms or build.power(x, sp.S.NegativeOne) in nodes_in(hard.powers.get(sp.E, x), sp.Pow)
    ):
        return None
    change = product(hard.expr.xreplace({x: 1 / x}) / hard.expr, problem.context).without(x)
    if depends(change.expr, [x]):
        return None
    beyond, target = problem.over(Span(sp.S.One, sp.oo)).context, problem.in_new_variable(_HALF_LINE)
    both = product((whole * x**2 + whole.xreplace({x: 1 / x})) / (x**2 - 1), beyond)
    integrand = _in_the_new_variable(both, x, target.x, beyond) if both.number else None
    if integrand is None or convergence(whole, problem.context, x).condition is not sp.true:
        return None
    notes = {"change": Relation(target.x, "=", (x - 1) ** 2 / x)}
    return Reduction("reciprocals", [target.with_integrand(integrand)], Inversion(), notes)


def _in_the_new_variable(form: Product, x: sp.Symbol, w: sp.Symbol, context: Context) -> sp.Expr | None:
    """For x > 1. Each factor is a power of x times a function of w, and those powers must cancel."""
    groups: dict[sp.Expr, sp.Expr] = {}
    found, left = form.number, sp.S.Zero
    for base, power in form.powers.items():
        if depends(power, [x]):
            exponent = _balanced(power, x, w, context)
            if exponent is None or exponent[0] != 0 or depends(base, [x]):
                return None
            found *= base ** exponent[1]
        elif base in (x - 1, x + 1):
            found, left = found * (w if base == x - 1 else w + 4) ** (power / 2), left + power / 2
        else:
            groups[power] = groups.get(power, sp.S.One) * base  # x + c goes with cx + 1
    for power, base in groups.items():
        if (balanced := _balanced(base, x, w, context)) is None:
            return None
        found, left = found * balanced[1] ** power, left + balanced[0] * power
    return None if product(left, context).number else found


def _balanced(expr: sp.Expr, x: sp.Symbol, w: sp.Symbol, context: Context) -> tuple[sp.Expr, sp.Expr] | None:
    """(m, p) such that `expr` is x^m p(w), where its coefficients read the same from both ends."""
    terms = {}
    for monomial, amount in coefficients(expr, (x,), context).items():
        rest, degree = monomial.as_coeff_exponent(x)
        if rest != 1:
            return None
        terms[degree] = amount
    middle = sp.Add(*terms) / len(terms)
    total = terms.get(middle, sp.S.Zero)
    for degree, amount in terms.items():
        step = degree - middle
        if not step.is_Integer or product(amount - terms.get(middle - step, 0), context).number:
            return None
        total += 2 * amount * sp.chebyshevt(step, 1 + w / 2) if step > 0 else 0
    return middle, total
