"""The hypergeometric functions that have a simpler name."""

from __future__ import annotations

import sympy as sp

_LONGEST_POLYNOMIAL = 30
_LONGEST_LADDER = 8


def elementary(upper: list[sp.Expr], lower: list[sp.Expr], z: sp.Expr) -> sp.Expr | None:
    """pFq(upper; lower; z) in simpler functions, for z < 1 where p = q + 1."""
    if (found := _by_transformation(upper, lower, z)) is not None:
        return found
    if (len(upper), len(lower)) == (1, 1) and lower[0] == 2 * upper[0]:
        order = upper[0] - sp.S.Half
        return (
            sp.gamma(order + 1) * sp.exp(z / 2) * (sp.Abs(z) / 4) ** -order * sp.besseli(order, sp.Abs(z) / 2)
        )
    if (len(upper), len(lower)) == (2, 1):
        for a, b in (upper, upper[::-1]):
            if lower[0] == 2 * b:  # Gauss's quadratic transformation
                root = sp.sqrt(1 - z)
                inner = _by_transformation(
                    [a, a - b + sp.S.Half], [b + sp.S.Half], ((1 - root) / (1 + root)) ** 2
                )
                if inner is not None:
                    return ((1 + root) / 2) ** (-2 * a) * inner
        if (upper, lower) == ([1, 1], [2]):
            return -sp.log(1 - z) / z
        return _by_eulers_integral(upper, lower[0], z)
    if (len(upper), len(lower)) == (2, 0) and z.is_negative:
        return _tricomi(upper, -1 / z)
    if len(upper) == len(lower) and set(upper) == {upper[0]} and set(lower) == {upper[0] + 1}:
        return _over_powers(len(upper), upper[0], z)
    return None


def _is_rung(number: sp.Expr) -> bool:
    return bool(number.is_Integer and 0 < number <= _LONGEST_LADDER)


def _by_eulers_integral(upper: list[sp.Expr], c: sp.Expr, z: sp.Expr) -> sp.Expr | None:
    """With whole a and c - a, the weight in Euler's integral is a polynomial in w = 1 - zt."""
    for a, b in (upper, upper[::-1]):
        if _is_rung(a) and _is_rung(c - a) and b.is_Rational:
            w, y = sp.Dummy("w"), sp.Dummy("y")
            weight = sp.Poly((1 - w) ** (a - 1) * (w - y) ** (c - a - 1), w)
            total = sp.Add(
                *(
                    amount * (-sp.log(y) if k + 1 == b else (1 - y ** (k + 1 - b)) / (k + 1 - b))
                    for (k,), amount in weight.terms()
                )
            )
            return total.xreplace({y: 1 - z}) * z ** (1 - c) * sp.gamma(c) / (sp.gamma(a) * sp.gamma(c - a))
    return None


def _tricomi(upper: list[sp.Expr], b: sp.Expr) -> sp.Expr | None:
    """2F0(a, s; ; -1/b), the mean of (1 + G/b)^-s for a gamma variable G of shape a.

    It is an incomplete gamma function at s = 1, and a Bessel function at s = 1 - a. By parts, s moves in whole steps.
    """
    for a, s in (upper, upper[::-1]):
        if _is_rung(s):
            return _by_steps(a, b, sp.S.Zero, sp.S.One, b**a * sp.exp(b) * sp.uppergamma(1 - a, b), s)
    a, s = upper
    if not _is_rung(abs(a + s - 1) + 1) or a.is_Integer:
        return None
    front, order = sp.sqrt(b / sp.pi) * sp.exp(b / 2), a - sp.S.Half
    own, beside = front * sp.besselk(order, b / 2), front * sp.besselk(order - 1, b / 2)
    return _by_steps(a, b, 1 - a, own, b * (beside - own) / (2 * (1 - a)), a + s - 1)


def _by_steps(a: sp.Expr, b: sp.Expr, s: sp.Expr, own: sp.Expr, above: sp.Expr, steps: sp.Integer) -> sp.Expr:
    """From the values at s and s + 1, by k I(k + 1) = b I(k - 1) + (k - a - b) I(k)."""
    for k in (s + j for j in range(1, steps + 1)):
        own, above = above, (b * own + (k - a - b) * above) / k
    for k in (s - j for j in range(-steps)):
        own, above = (k * above - (k - a - b) * own) / b, own
    return own


def exponential_over_powers(order: int, a: sp.Expr, z: sp.Expr) -> sp.Expr:
    """Σ zⁿ/(n! (n + a)^order)."""
    return sp.hyper([a] * order, [a + 1] * order, z) / a**order if order else sp.exp(z)


def _over_powers(order: int, a: sp.Expr, z: sp.Expr) -> sp.Expr | None:
    """a^order times that series, one step nearer a = 1 or 1/2."""
    if (order, a) == (2, 1):
        return (sp.Ei(z) - sp.EulerGamma - sp.log(sp.Abs(z))) / z
    if (order, a) == (1, sp.S.Half) and z.is_positive:
        return sp.sqrt(sp.pi / z) * sp.erfi(sp.sqrt(z)) / 2
    if not (_is_rung(a - 1) or (order == 1 and _is_rung(a - sp.S.Half) and z.is_positive)):
        return None
    fewer, same = (exponential_over_powers(k, a - 1, z) for k in (order - 1, order))
    return a**order * (fewer - (a - 1) * same) / z


def _by_transformation(upper: list[sp.Expr], lower: list[sp.Expr], z: sp.Expr) -> sp.Expr | None:
    if (found := _polynomial(upper, lower, z)) is not None:
        return found
    shape = len(upper), len(lower)
    if shape == (0, 0):
        return sp.exp(z)
    if shape == (1, 0):
        return (1 - z) ** -upper[0]
    if shape == (1, 1):  # Kummer's
        found = _polynomial([lower[0] - upper[0]], lower, -z)
        return None if found is None else sp.exp(z) * found
    if shape == (2, 1):  # Euler's
        found = _polynomial([lower[0] - a for a in upper], lower, z)
        return None if found is None else (1 - z) ** (lower[0] - sp.Add(*upper)) * found
    return None


def _polynomial(upper: list[sp.Expr], lower: list[sp.Expr], z: sp.Expr) -> sp.Expr | None:
    degrees = [-a for a in upper if a.is_Integer and -_LONGEST_POLYNOMIAL <= a <= 0]
    if not degrees:
        return None
    terms = [sp.S.One]
    for k in range(min(degrees)):
        terms.append(
            terms[-1] * z / (k + 1) * sp.Mul(*(a + k for a in upper)) / sp.Mul(*(b + k for b in lower))
        )
    return sp.Add(*terms)
