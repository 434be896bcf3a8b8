"""Formulas in the names that a model defines: mᵢ pᵢ(1 - pᵢ), and not a fraction of exponentials."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.positivity import POSITIVE
from symprior.algebra.signs import sign
from symprior.algebra.tidy import size, tidy
from symprior.core.arrays import OverIndex
from symprior.core.context import Context
from symprior.core.display import Inert, Relation
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.matrices import Inner, has_matrices
from symprior.core.repeats import throughout


def in_defined_names(expr: sp.Basic, defined: Sequence[Relation], context: Context) -> sp.Basic:
    pairs = [(sp.S(definition.left), sp.S(definition.right)) for definition in defined]

    def named(part: sp.Basic, inside: Context) -> sp.Basic:
        for name, formula in pairs:
            part = _named(part, name, inside.adopt(formula), inside)
        return part

    return throughout(expr, named, context) if pairs else expr


def _named(expr: sp.Basic, name: sp.Symbol, formula: sp.Expr, context: Context) -> sp.Basic:
    """Under a link such as the logit, the exponential is itself a ratio in the name."""
    if not formula.free_symbols <= context.declarations.keys():
        return expr
    if nodes := formula.atoms(Inner):  # x′β is one number here
        node = min(nodes, key=str)
        number, inside = context.extended("link", REAL_LINE)
        return _named(expr.xreplace({node: number}), name, formula.xreplace({node: number}), inside).xreplace(
            {number: node}
        )
    if has_matrices(formula):
        return expr.xreplace({formula: name})
    (power, *others), u = formula.atoms(sp.exp) or [formula], sp.Dummy()
    top, bottom = (side.as_poly(u) for side in formula.xreplace({power: u}).as_numer_denom())
    if others or power == formula or top is None or bottom is None or max(top.degree(), bottom.degree()) > 1:
        return expr.xreplace({formula: name})
    low, high = (
        end if sign(gap, context) == POSITIVE else end_otherwise
        for gap, end, end_otherwise in ((formula, 0, -sp.oo), (1 - formula, 1, sp.oo))
    )
    stand_in, inside = context.extended("name", Domain.interval(low, high))
    ratio = (top.nth(0) - stand_in * bottom.nth(0)) / (stand_in * bottom.nth(1) - top.nth(1))

    def rewritten(part: sp.Basic) -> sp.Basic:
        if not part.has(power):
            return part
        if isinstance(part, sp.MatrixBase):
            return part.applyfunc(rewritten)
        if (
            part.has(Inert, sp.log)
            or has_matrices(part)
            or not isinstance(part, sp.Expr)
            or any(not p.exp.is_Integer for p in part.atoms(sp.Pow) if p.has(power) and p != power)
        ):
            return part.func(*map(rewritten, part.args)) if not isinstance(part, OverIndex) else part
        return min(tidy(part.xreplace({power: ratio}), inside), part, key=size)

    return rewritten(expr.xreplace({formula: stand_in})).xreplace({stand_in: name})
