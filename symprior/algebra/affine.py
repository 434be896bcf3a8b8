"""A formula as a + b × part, read off as it stands."""

from __future__ import annotations

import sympy as sp


def affine_in(expr: sp.Expr, part: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(a, b), neither of which holds `part`; None if the formula is not plainly of that form."""
    if expr == part or not expr.has(part):
        return (sp.S.Zero, sp.S.One) if expr == part else (expr, sp.S.Zero)
    moving, fixed = sp.sift(expr.args, lambda arg: arg.has(part), binary=True)
    if not (expr.is_Add or (expr.is_Mul and len(moving) == 1)):
        return None
    pairs = [pair for arg in moving if (pair := affine_in(arg, part))]
    if len(pairs) < len(moving):
        return None
    a, b = (sp.Add(*column) for column in zip(*pairs, strict=True))
    return (sp.Add(a, *fixed), b) if expr.is_Add else (sp.Mul(a, *fixed), sp.Mul(b, *fixed))
