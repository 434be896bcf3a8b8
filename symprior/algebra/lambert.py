"""Equations that reduce to w e^w = z, which Lambert's W solves."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from symprior.algebra.affine import affine_in
from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.products import factored, product
from symprior.algebra.signs import is_positive, sign
from symprior.core.context import Context

_MOST_TERMS = 8  # each call in a longer sum would be tried in vain


class Form(NamedTuple):
    """w e^w = z, wherever `needs` are positive. The unknown is in w alone."""

    w: sp.Expr
    z: sp.Expr
    needs: tuple[sp.Expr, ...] = ()


def as_lambert(
    constant: sp.Expr, terms: Mapping[sp.Expr, sp.Expr], x: sp.Symbol, context: Context
) -> list[Form] | None:
    """For constant + Σ coefficient × statistic = 0: forms that have all of its roots between them, and no others."""
    if len(terms) > _MOST_TERMS:
        return None
    total = constant + sp.Add(*(statistic * c for statistic, c in terms.items()))
    powers = (p for p in total.atoms(sp.Pow) if not depends(p.base, [x]) and is_positive(p.base, context))
    calls = (call for call in (*total.atoms(sp.exp, sp.log), *powers) if depends(call, [x]))
    for call in sorted(calls, key=sp.default_sort_key):
        if (line := affine_in(total, call)) is None or not _are_never_both_zero(*line, context):
            continue
        reduce = _with_logarithm if isinstance(call, sp.log) else _with_exponential
        inner = call.exp * sp.log(call.base) if call.is_Pow else call.args[0]
        if (forms := reduce(inner, factored(-line[0] / line[1], context), x, context)) is not None:
            return forms
    return None


def _are_never_both_zero(a: sp.Expr, b: sp.Expr, context: Context) -> bool:
    """So that dividing by b loses no root. Like `solve`, this passes over single values of the other symbols."""
    above, below = (
        {base for base, e in product(part, context).powers.items() if not e.is_negative} for part in (a, b)
    )
    return a != 0 and all(0 not in sign(base, context) for base in above & below)


def _with_exponential(exponent: sp.Expr, ratio: sp.Expr, x: sp.Symbol, context: Context) -> list[Form] | None:
    """e^exponent = ratio, where that is c × base^power and the exponent is linear in the base, or in a power of it."""
    form = product(ratio, context)
    moving = [base for base, power in form.powers.items() if depends(sp.Tuple(base, power), [x])]
    if len(moving) != 1 or depends(power := form.powers[moving[0]], [x]) or 0 in sign(power, context):
        return None
    base, scale = moving[0], form.without(moving[0]).expr
    for order in (sp.S.One, *_orders(exponent, base, context)):
        if (line := _line(exponent, base**order, x, context)) is None:
            continue
        # With v = base^order and k = power/order: v e^(-slope v/k) is a k-th root of e^shift/scale.
        slope, shift, k = *line, power / order
        rate = -slope / k
        if k == order == 1 and base.is_Add and 0 not in sign(rate, context):
            # Of the two ways to write w, this gives log W(e^y) for y - W(e^y), whose terms cancel.
            return [Form(rate * sp.exp(exponent) / scale, factored(rate * sp.exp(shift) / scale, context))]
        if (roots := _real_roots(sp.exp(shift) / scale, k, base**order, context)) is not None:
            return [Form(rate * base**order, factored(rate * root, context), needs) for root, needs in roots]
    return None


def _orders(exponent: sp.Expr, base: sp.Expr, context: Context) -> list[sp.Expr]:
    """The other powers of a positive base in the exponent, such as the 2 of x e^(x²)."""
    found = {power.exp for power in exponent.atoms(sp.Pow) if power.base == base and power.exp.is_Rational}
    return sorted(found) if is_positive(base, context) else []


def _real_roots(
    value: sp.Expr, k: sp.Expr, v: sp.Expr, context: Context
) -> list[tuple[sp.Expr, tuple[sp.Expr, ...]]] | None:
    """The k-th roots that can have the sign of v, each with what it needs."""
    if k in (1, -1):
        return [(value**k, ())]
    if k.is_integer and not k.is_Integer and -1 in sign(v, context):
        return None  # which roots are real turns on whether k is even
    sides = sorted(sign(v, context) - {0}) if k.is_Integer else [1]
    return [(side * (turned := value * (side if k.is_odd else 1)) ** (1 / k), (turned,)) for side in sides]


def _with_logarithm(inside: sp.Expr, ratio: sp.Expr, x: sp.Symbol, context: Context) -> list[Form] | None:
    """log v = ratio, where that is linear in a power of v: slope v^k + shift."""
    powers = {p.exp for p in ratio.atoms(sp.Pow) if p.base == inside and not depends(p.exp, [x])}
    for k in (sp.S.One, sp.S.NegativeOne, *sorted(powers - {1, -1}, key=sp.default_sort_key)):
        if 0 in sign(k, context) or (line := _line(ratio, inside**k, x, context)) is None:
            continue
        slope, shift = line
        z = factored(-k * slope * sp.exp(k * shift), context)
        # At a root, w is both of these. The second holds no division by a slope that may be 0.
        is_signed = sign(slope, context) in (POSITIVE, NEGATIVE)
        return [Form(-k * slope * inside**k if is_signed else -k * (sp.log(inside) - shift), z)]
    return None


def _line(expr: sp.Expr, v: sp.Expr, x: sp.Symbol, context: Context) -> tuple[sp.Expr, sp.Expr] | None:
    """(slope, shift), both free of x, with `expr` = slope × v + shift."""
    ours, its = (coefficients(side, (x,), context) for side in (expr, v))
    for statistic in itertools.islice((s for s in its if s != 1 and s in ours), 1):
        slope = factored(ours[statistic] / its[statistic], context)
        if not depends(shift := factored(expr - slope * v, context), [x]):
            return slope, shift
    return None
