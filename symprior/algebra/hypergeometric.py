"""The hypergeometric functions that have a simpler name."""

from __future__ import annotations

import sympy as sp

_LONGEST_POLYNOMIAL = 30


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
    return None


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
