"""Proving that two formulas are equal, or proportional, on a whole context. False means "not shown"."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symprior.algebra import special
from symprior.algebra.cases import by_cases, listed, middle, smoothed
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.equations import Unsolved, solve
from symprior.algebra.kernels import depends, separate
from symprior.algebra.linearity import by_linearity, regrouped
from symprior.algebra.products import product
from symprior.algebra.signs import NeedSign, is_continuous, sign
from symprior.core import build
from symprior.core.arrays import IndexProduct, OverIndex
from symprior.core.contents import has, is_undefined, nodes_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.domains import Domain
from symprior.core.functions import KINKS, STAIRS
from symprior.core.integrals import put
from symprior.core.inverses import INVERSES, inverses_in


def are_equal(a: sp.Basic, b: sp.Basic, context: Context) -> bool:
    if isinstance(a, sp.MatrixBase) and isinstance(b, sp.MatrixBase) and a.shape != b.shape:
        return False
    if isinstance(a, sp.MatrixBase | sp.Tuple) or isinstance(b, sp.MatrixBase | sp.Tuple):
        alike = all(isinstance(side, sp.MatrixBase | sp.Tuple | tuple | list) for side in (a, b))
        return alike and len(a) == len(b) and all(are_equal(i, j, context) for i, j in zip(a, b, strict=True))
    return bool(a == b) or is_zero(build.sub(sp.S(a), sp.S(b)), context)


def is_zero(expr: sp.Expr, context: Context) -> bool:
    if is_undefined(expr):
        return False
    if _vanishes(expr, context):
        return True
    if has(expr, *INVERSES) and _vanishes_on_the_curve(expr, context):
        return True
    if has(expr, OverIndex) and _vanishes(by_linearity(expr, context), context):
        return True
    if has(expr, IndexProduct):
        gathered = sp.Add(*(regrouped(term, context) for term in sp.Add.make_args(expr)))
        if _vanishes(by_linearity(gathered, context), context):
            return True
    if has(expr, *KINKS) and _vanishes_on_every_piece(expr, context):
        return True
    if _vanishes_at_the_named_numbers(expr, context):
        return True
    for x in reversed(context.ordered(expr.free_symbols)):
        meaning = context.declarations[x].meaning
        if (values := listed(context[x])) is not None and len(values) <= 12 and meaning is None:
            return all(is_zero(put(expr, {x: value}), context) for value in values)
    return False


def _vanishes(expr: sp.Expr, context: Context) -> bool:
    form = product(special.by_pythagoras(expr), context)
    if not form.number:
        return True
    sums = [base for base, exponent in form.powers.items() if base.is_Add and exponent.is_positive]
    for base in sums:
        rewritten = special.with_gammas_halved(special.with_angles_expanded(base))
        rewritten = special.with_lambert_logs_opened(rewritten)
        if has(base, sp.asinh, sp.acosh):
            rewritten = rewritten.replace(
                lambda e: isinstance(e, sp.asinh | sp.acosh), lambda e: e.rewrite(sp.log)
            )
        if rewritten != base and not product(rewritten, context).number:
            return True
    return False


def _vanishes_on_the_curve(expr: sp.Expr, context: Context) -> bool:
    """With an inverse as the variable t, and so with its argument as the curve's height at t."""
    for call, curve, height in () if expr.has(*NUMERICAL, OverIndex) else inverses_in(expr)[:1]:
        if any(_vanishes(expr + side * (curve.at(call) - height), context) for side in (1, -1)):
            return True
        low, high = curve.ends
        if isinstance(call, sp.LambertW) and len(side := sign(call, context)) == 1:
            low, high = (0, high) if 1 in side else (low, min(high, sp.S.Zero))
        t, inside = context.extended(f"w{len(context.declarations)}", Domain.interval(low, high))
        for y in context.ordered(height.free_symbols - curve.parts.free_symbols)[-1:]:
            may_jump_there = context.declarations[y].role == "known" and has(expr, *KINKS, *STAIRS)
            if context[y].discrete or may_jump_there:  # it could sit on an end of the image
                return False
            try:
                roots = solve(height, curve.at(t), y, inside)
            except Unsolved:
                return False
            hidden = expr.xreplace({call: t})
            return bool(roots) and all(
                not root.value.has(*INVERSES) and is_zero(hidden.xreplace({y: root.value}), inside)
                for root in roots
            )
    return False


def _vanishes_at_the_named_numbers(expr: sp.Expr, context: Context) -> bool:
    """Put in the exact values, in each factor where that cannot make a huge number."""
    exact = {s: value for s, value in context.numbers.items() if value.is_Rational}
    for base, exponent in product(expr, context).powers.items() if depends(expr, exact) else ():
        if exponent.is_positive and base.is_Add:
            inert = {
                part: part
                for part in nodes_in(base, sp.Function, sp.Pow)
                if not (part.is_Pow and part.exp.is_Integer)
            }
            if not product(base.xreplace(exact | inert), context).number:
                return True
    return False


def _vanishes_on_every_piece(expr: sp.Expr, context: Context) -> bool:
    def on(cell: Context) -> bool:
        fixed = {x: cell[x].low for x in cell.ordered(expr.free_symbols) if cell[x].low == cell[x].high}
        return _vanishes(smoothed(put(expr, fixed), expr.free_symbols, cell), cell)

    try:
        return all(vanishes for _, vanishes in by_cases(on, context))
    except NeedSign:
        return False


def constant_factor(ratio: sp.Expr, variables: Iterable[sp.Symbol], context: Context) -> sp.Expr | None:
    """`ratio` written without `variables`, if it is shown not to depend on them."""
    variables = tuple(variables)
    if is_undefined(ratio):
        return None
    if has(ratio, OverIndex):
        constant, kernel = separate(product(ratio, context), variables)
        more, rest = separate(product(by_linearity(kernel.expr, context), context), variables)
        if not rest.powers or any(map(context.is_array, variables)):
            return None if rest.powers else constant.expr * more.expr
    if has(ratio, *KINKS) and depends(separate(product(ratio, context), variables)[1].expr, variables):
        try:
            cases = by_cases(
                lambda c: _smooth_constant(smoothed(ratio, variables, c), variables, c), context, variables
            )
        except NeedSign:
            return None
        first = cases[0][1]
        same = all(c is not None and first is not None and are_equal(c, first, context) for _, c in cases)
        return first if same else None
    return _smooth_constant(ratio, variables, context)


def are_proportional(a: sp.Expr, b: sp.Expr, variables: Iterable[sp.Symbol], context: Context) -> bool:
    return constant_factor(a / b, variables, context) is not None


def _smooth_constant(ratio: sp.Expr, variables: tuple[sp.Symbol, ...], context: Context) -> sp.Expr | None:
    constant, kernel = separate(product(ratio, context), variables)
    if not kernel.powers:
        return constant.expr
    rewritten = special.with_gammas_halved(special.with_angles_expanded(kernel.expr))
    more, rest = separate(product(rewritten, context), variables)
    if not rest.powers:
        return constant.expr * more.expr
    inside = _inner_point(variables, context)
    # A fact about the variables could cut the region in two.
    context = Context(
        context.declarations, tuple(fact for fact in context.facts if not depends(fact, variables))
    )
    if inside is None or any(0 in sign(base, context) for base in kernel.powers):
        return None
    # Continuous and free of zeros on a connected region, so a zero gradient makes it constant.
    if all(
        is_continuous(kernel.expr, x, context) and is_zero(log_derivative(kernel.expr, x), context)
        for x in variables
    ):
        return constant.expr * kernel.expr.xreplace(inside)
    return None


def _inner_point(variables: tuple[sp.Symbol, ...], context: Context) -> dict[sp.Symbol, sp.Expr] | None:
    point: dict[sp.Symbol, sp.Expr] = {}
    for x in context.ordered(variables):
        if context[x].discrete or len(context[x].spans) > 1:
            return None
        point[x] = middle(context[x].low.xreplace(point), context[x].high.xreplace(point))
    return point
