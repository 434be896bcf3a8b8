"""Rewrites that bring special functions to a few standard ones, so that equal formulas look equal."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symprior.algebra.hypergeometric import exponential_over_powers
from symprior.algebra.signs import is_nonnegative, is_positive
from symprior.core.contents import nodes_in
from symprior.core.context import Context
from symprior.core.functions import facts
from symprior.core.inverses import inverted
from symprior.core.slopes import Slope

LONGEST_RECURRENCE = 8


def by_definition(expr: sp.Expr) -> sp.Expr | None:
    """`expr` in simpler functions, if it has such a definition."""
    if isinstance(expr, sp.binomial) and expr.args[0].is_negative:
        top, k = expr.args
        return (-1) ** k * sp.binomial(k - top - 1, k)
    define = facts(expr).definition
    return define(*expr.args) if define else None


def by_recurrence(expr: sp.Expr, context: Context) -> sp.Expr | None:
    """`expr` one step nearer the first member of its ladder, such as ψ(a + 1) = ψ(a) + 1/a."""
    if isinstance(expr, sp.polygamma) and expr.args[0].is_Integer:
        order, z = expr.args
        jump = (-1) ** order * sp.factorial(order)
        if _can_descend(z, context):
            return sp.polygamma(order, z - 1) + jump / (z - 1) ** (order + 1)
        if -LONGEST_RECURRENCE <= z.as_coeff_Add()[0] < 0:
            return sp.polygamma(order, z + 1) - jump / z ** (order + 1)
    if isinstance(expr, sp.uppergamma) and _can_descend(expr.args[0], context):
        a, z = expr.args
        return (a - 1) * sp.uppergamma(a - 1, z) + z ** (a - 1) * sp.exp(-z)
    if isinstance(expr, sp.expint) and expr.args[0] != 1:
        return _expint_step(expr)
    if isinstance(expr, sp.Ei) and is_positive(-expr.args[0], context):
        return -sp.expint(1, -expr.args[0])
    if isinstance(expr, sp.besseli | sp.besselk):
        return _bessel_step(expr)
    if isinstance(expr, sp.asin | sp.atan | sp.atan2):
        return _unwound(expr, context)
    if isinstance(expr, sp.zeta | sp.lerchphi | sp.polylog):
        return _zeta_step(expr)
    return None


def slope_by_recurrence(slope: Slope) -> sp.Expr | None:
    """A derivative of Γ(a, z) in a, at a whole a: one step nearer a = 0, where it is a series."""
    if slope.kind is not sp.uppergamma or not slope.arguments[0].is_Integer:
        return None
    (order, _), (a, z) = slope.orders, slope.arguments

    def at(k: int, place: sp.Expr) -> sp.Expr:
        return Slope.with_orders(sp.uppergamma, (k, 0), place, z)

    edge = sp.log(z) ** order * sp.exp(-z)
    if abs(a) > LONGEST_RECURRENCE:
        return None
    if a > 0:
        return (a - 1) * at(order, a - 1) + order * at(order - 1, a - 1) + z ** (a - 1) * edge
    if a < 0:
        return (at(order, a + 1) - order * at(order - 1, a) - z**a * edge) / a
    t = sp.Dummy("t", positive=True)
    pole = (sp.gamma(t).diff(t, order + 1).xreplace({t: sp.S.One}) - sp.log(z) ** (order + 1)) / (order + 1)
    return pole + z * sp.Add(
        *(
            (-1) ** k
            * sp.ff(order, k)
            * sp.log(z) ** (order - k)
            * exponential_over_powers(k + 2, sp.S.One, -z)
            for k in range(order + 1)
        )
    )


def _unwound(expr: sp.Expr, context: Context) -> sp.Expr | None:
    """The angle itself, for arcsin(sin u) and its like, where u lies in the principal range."""
    for wave in sorted(expr.atoms(sp.sin, sp.cos), key=sp.default_sort_key):
        u, reach = wave.args[0], sp.pi / 2
        if isinstance(expr, sp.atan2):
            radius = expr.args[0] / sp.sin(u)
            fits, reach = expr.args[1] == radius * sp.cos(u) and is_positive(radius, context), sp.pi
        elif isinstance(expr, sp.atan):
            fits = expr.args[0] == sp.sin(u) / sp.cos(u)
        else:
            fits, u = expr.args[0] == wave, u if isinstance(wave, sp.sin) else sp.pi / 2 - u
        if fits and is_nonnegative(reach - u, context) and is_nonnegative(reach + u, context):
            return u
    return None


def preimages(call: sp.Expr, context: Context) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Values that an inverse may plainly have, as t for W(t e^t), each with what must be 0 for that."""
    if (found := inverted(call)) is None:
        return
    curve, y = found
    low, high = curve.ends
    yield from (
        (end, y - limit)
        for end, limit in zip(curve.ends, curve.limits, strict=True)
        if end.is_finite and limit.is_finite
    )
    parts = [inner.args[0] for inner in y.atoms(sp.Function, sp.Pow) if isinstance(inner.args[0], sp.Expr)]
    guesses = {
        *y.free_symbols,
        *y.atoms(sp.log),
        *parts,
        *(term for part in parts for term in sp.Add.make_args(part)),
    }
    for t in sorted(guesses if y.free_symbols else {*guesses, sp.S.Zero, sp.S.One}, key=sp.default_sort_key):
        is_inside = (gap.has(sp.oo, -sp.oo) or is_positive(gap, context) for gap in (t - low, high - t))
        if (t != y or y.is_number) and all(is_inside):
            yield t, y - curve.at(t)


def with_lambert_absorbed(exponent: sp.Expr, context: Context) -> tuple[sp.Expr, sp.Expr]:
    """e^exponent as a factor and what is left of the exponent, by e^W(z) = z/W(z) where z is not 0."""
    factor = sp.S.One
    for term in sp.Add.make_args(exponent):
        count, call = term.as_coeff_Mul()
        if isinstance(call, sp.LambertW) and count.is_Integer and is_positive(call.args[0] ** 2, context):
            factor, exponent = factor * (call.args[0] / call) ** count, exponent - term
    return factor, exponent


def with_lambert_logs_opened(expr: sp.Expr) -> sp.Expr:
    """log W(z) as log z - W(z), and likewise for -W(z)."""
    logs = ((call, *call.args[0].as_coeff_Mul()) for call in nodes_in(expr, sp.log))
    return expr.xreplace(
        {call: sp.log(c * w.args[0]) - w for call, c, w in logs if isinstance(w, sp.LambertW)}
    )


def _zeta_step(expr: sp.Expr) -> sp.Expr | None:
    if isinstance(expr, sp.polylog):
        order = expr.args[0]
        return sp.expand_func(expr) if order.is_Integer and order <= 1 else None
    if len(expr.args) == 1:
        return None
    z, s, a = expr.args if isinstance(expr, sp.lerchphi) else (sp.S.One, *expr.args)
    if a.is_Integer and 0 < a <= LONGEST_RECURRENCE:
        whole = sp.zeta(s) if z == 1 else sp.polylog(s, z)
        return (whole - sp.Add(*(z**k / sp.Integer(k) ** s for k in range(1, a)))) / z**a
    if z == 1 and s.is_Integer and s > 1:
        return (-1) ** s * sp.polygamma(s - 1, a) / sp.factorial(s - 1)
    return sp.zeta(s, a) if z == 1 and isinstance(expr, sp.lerchphi) else None


def _expint_step(expr: sp.expint) -> sp.Expr | None:
    order, z = expr.args
    if not (order.is_Rational and 1 < order <= LONGEST_RECURRENCE):
        return None
    return (sp.exp(-z) - z * sp.expint(order - 1, z)) / (order - 1)


def _can_descend(z: sp.Expr, context: Context) -> bool:
    return bool(1 <= z.as_coeff_Add()[0] <= LONGEST_RECURRENCE and is_positive(z - 1, context))


def _bessel_step(expr: sp.Expr) -> sp.Expr | None:
    order, z = expr.args
    shift, core = order.as_coeff_Add()
    is_k = isinstance(expr, sp.besselk)
    if is_k and (core if core != 0 else shift).could_extract_minus_sign():
        return sp.besselk(-order, z)
    if is_k and order in (sp.S.Half, 3 * sp.S.Half):
        return sp.sqrt(sp.pi / (2 * z)) * sp.exp(-z) * (1 + (order - sp.S.Half) / z)
    if not is_k and abs(order) == sp.S.Half:
        return sp.sqrt(2 / (sp.pi * z)) * (sp.sinh(z) if order > 0 else sp.cosh(z))
    turn = 1 if is_k else -1
    top = 3 * sp.S.Half if core == 0 and not is_k and shift.q == 2 else 2
    if top <= shift <= LONGEST_RECURRENCE:
        return expr.func(order - 2, z) + turn * 2 * (order - 1) / z * expr.func(order - 1, z)
    if -LONGEST_RECURRENCE <= shift < 0:
        return expr.func(order + 2, z) - turn * 2 * (order + 1) / z * expr.func(order + 1, z)
    return None


def with_angles_expanded(expr: sp.Expr) -> sp.Expr:
    """Sines and cosines of sums and multiples, written in those of the parts."""
    waves = expr.atoms(sp.sin, sp.cos, sp.tan)
    return expr.xreplace({w: sp.expand_trig(w.func(sp.expand_mul(w.args[0]))) for w in waves})


def with_sines_reduced(expr: sp.Expr) -> sp.Expr:
    """A polynomial in waves, in its one form with single angles and no power of a sine."""
    return sp.expand(with_angles_expanded(expr)).replace(
        lambda e: e.is_Pow and isinstance(e.base, sp.sin) and e.exp.is_Integer and e.exp > 1,
        lambda e: (1 - sp.cos(*e.base.args) ** 2) ** (e.exp // 2) * e.base ** (e.exp % 2),
    )


def by_pythagoras(expr: sp.Expr) -> sp.Expr:
    """1 - sin² as cos², and the reverse, which factoring would hide under a root."""
    partners = {
        w: (sp.cos if isinstance(w, sp.sin) else sp.sin)(*w.args) for w in nodes_in(expr, sp.sin, sp.cos)
    }
    return expr.xreplace({1 - wave**2: partner**2 for wave, partner in partners.items()})


def with_gammas_halved(expr: sp.Expr) -> sp.Expr:
    """Legendre's duplication formula, wherever Γ(2z + j) stands beside Γ(z + k)."""
    gammas = {g: g.args[0] for g in expr.atoms(sp.gamma)}
    cores = {z.as_coeff_Add()[1] for z in gammas.values()}
    return expr.xreplace(
        {
            g: 2 ** (z - 1) / sp.sqrt(sp.pi) * sp.gamma(z / 2) * sp.gamma(z / 2 + sp.S.Half)
            for g, z in gammas.items()
            if not z.is_number and z.as_coeff_Add()[1] / 2 in cores
        }
    )
