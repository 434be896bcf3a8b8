"""The hypotheses of the inverse function theorem, and the inverse that it then gives."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.equations import Root
from symprior.algebra.limits import leading_term, limit
from symprior.algebra.positivity import NEGATIVE, POSITIVE, ZERO
from symprior.algebra.products import factored
from symprior.algebra.signs import NeedSign, is_continuous, is_nonnegative, is_positive, sampled_signs, sign
from symprior.algebra.tidy import size, tidy
from symprior.analysis.inverse_slopes import in_sech
from symprior.core.contents import nodes_in, symbols_in
from symprior.core.context import Context
from symprior.core.domains import Domain, End
from symprior.core.errors import UndecidedError
from symprior.core.functions import KINKS, calls, facts
from symprior.core.inverses import Curve, Inverse


def curve_of(formula: sp.Expr, x: sp.Symbol, ends: tuple[sp.Expr, sp.Expr], context: Context) -> Curve:
    """UndecidedError unless it is shown smooth and strictly monotone in x, for all values of the other symbols."""
    # A new symbol, since what the context knows of x, as that it exceeds another variable, may not be used.
    t, inside = context.extended(x.name, Domain.interval(*ends))
    own, subject = formula.xreplace({x: t}), f"{formula} has no inverse in closed form, and"
    if not _is_analytic(own, t, inside):
        raise UndecidedError(f"{subject} was not shown to be smooth for {inside[t].described(x)}.")
    slope = derivative(own, t)
    signs = sign(slope, inside) & sign(factored(slope, inside), inside)
    if len(signs - ZERO) != 1:
        verb = "is not" if sampled_signs(slope, inside) == POSITIVE | NEGATIVE else "was not shown to be"
        raise UndecidedError(f"{subject} {verb} monotone for {inside[t].described(x)}. Narrow the ranges.")
    (way,) = signs - ZERO
    first, last = (_limit(own, end, inside) for end in inside.ends(t))
    # An analytic function that is level on a stretch is level throughout.
    if 0 in signs and not (
        first.is_infinite or last.is_infinite or is_positive(way * (last - first), context)
    ):
        raise UndecidedError(f"{subject} may be constant for some values of its symbols.")
    return Curve(t, own, min(in_sech(slope), tidy(slope, inside), key=size), way, ends, (first, last))


def _is_analytic(formula: sp.Expr, t: sp.Symbol, context: Context) -> bool:
    """Continuous, with no kink, and with no root or function at the edge of where it is real."""
    inner = [power.base for power in formula.atoms(sp.Pow) if not power.exp.is_Integer]
    inner += [function.real(*args) for function, args in calls(formula) if function.real]
    return (
        not any(kink.has_free(t) for kink in formula.atoms(*KINKS))
        and all(is_positive(part, context) for part in inner if part.has_free(t))
        and is_continuous(formula, t, context)
    )


def _limit(formula: sp.Expr, end: End, context: Context) -> sp.Expr:
    """For every value of the constants, where `limit` takes generic ones."""
    if (found := limit(formula, end, context)).is_infinite:
        leading_term(formula, end, context)  # raises if, for some constant, the term that grows is not there
        return found
    t = end.variable
    for node in nodes_in(formula, sp.Function, sp.Pow):
        if symbols_in(node) <= {t} or t not in symbols_in(node) or node.is_polynomial(t):
            continue
        if node.is_Pow and t not in symbols_in(node.exp) and 0 in sign(node.exp, context):
            raise NeedSign(node.exp)
        for inner in (arg for arg in node.args if t in symbols_in(arg)):
            value, is_singular_at_0 = (
                limit(inner, end, context),
                node.is_Pow or facts(node).continuous is not True,
            )
            if value.is_infinite or (is_singular_at_0 and 0 in sign(value, context)):
                leading_term(inner, end, context)  # as in arctan(ax), or x/(a + x) at 0
    return tidy(found, context)


def gaps_to_the_image(curve: Curve, y: sp.Expr) -> tuple[sp.Expr, ...]:
    """These are positive just where the curve reaches the height y."""
    limits = zip((curve.way, -curve.way), curve.limits, strict=True)
    return tuple(side * (y - end) for side, end in limits if not end.is_infinite)


def implicit_root(name: str, formula: sp.Expr, y: sp.Expr, x: sp.Symbol, context: Context) -> Root:
    """The one x in its range with `formula` = y."""
    curve = curve_of(formula, x, (context[x].low, context[x].high), context)
    return Root(Inverse.of(name, curve, y), gaps_to_the_image(curve, y))


def is_better_left_implicit(
    roots: Sequence[Root], formula: sp.Expr, y: sp.Expr, x: sp.Symbol, context: Context
) -> bool:
    """Whether a monotone formula has roots in Lambert's W of which it cannot be told which lies in the range of x."""
    if formula.has(sp.LambertW) or not y.is_Symbol or not any(root.value.has(sp.LambertW) for root in roots):
        return False
    try:
        curve = curve_of(formula, x, (context[x].low, context[x].high), context)
    except UndecidedError:
        return False  # so there is no implicit inverse to prefer
    height, image = context.extended(y.name, Domain.interval(*curve.limits[:: curve.way]))

    def is_placed(root: Root) -> bool:
        for need in (*root.needs, *(end.gap(root.value) for end in context.finite_ends(x))):
            if (signs := sign(tidy(need.xreplace({y: height}), image), image) - ZERO) != POSITIVE:
                return signs == NEGATIVE
        return True

    return not all(map(is_placed, roots))


def is_well_defined(call: Inverse, context: Context) -> bool:
    """Whether all that a call's definition says is so, and its argument lies in the image."""
    claimed = call.curve
    found = curve_of(claimed.formula, claimed.x, claimed.ends, context)
    inside = context.including(found.x, Domain.interval(*claimed.ends))
    pairs = [(found.slope, claimed.slope.xreplace({claimed.x: found.x}))]
    pairs += zip(found.limits, claimed.limits, strict=True)
    return (
        found.way == claimed.way
        and all(a == b or factored(a - b, inside) == 0 for a, b in pairs)
        and all(is_nonnegative(gap, context) for gap in gaps_to_the_image(found, call.args[-1]))
    )
