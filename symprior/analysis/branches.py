"""The inverse branches of a map, each with the conditions under which it is one."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.cases import holds, pieces
from symprior.algebra.equations import Root, Unsolved, solve, solve_system
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.products import factored
from symprior.algebra.signs import direction, is_nonnegative, is_positive
from symprior.algebra.tidy import tidy
from symprior.analysis.monotone import implicit_root, is_better_left_implicit
from symprior.core.arrays import stem
from symprior.core.context import Context
from symprior.core.domains import HALF_LINE
from symprior.core.errors import InputError, UndecidedError

Equation = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Branch:
    """Old variables as formulas in the new, wherever none of `needs` is negative and `pinned` holds."""

    inverse: Mapping[sp.Symbol, sp.Expr]
    needs: tuple[sp.Expr, ...]
    pinned: sp.Basic = sp.true

    def is_active(self, cell: Context, discrete: bool) -> bool:
        if discrete:
            return holds(self.pinned, cell) and all(
                holds(sp.Ge(need, 0, evaluate=False), cell) for need in self.needs
            )
        return all(direction(need, cell) >= 0 for need in self.needs)


def branches(
    forward: Mapping[sp.Symbol, sp.Expr],
    old: Sequence[sp.Symbol],
    unknowns: Sequence[sp.Symbol],
    context: Context,
) -> list[Branch]:
    """`forward` gives the new variables that are not old ones; `unknowns` are the old ones they replace."""
    found, parts = [], pieces(sp.Tuple(*forward.values()), old, context)
    for k, (cell, formulas) in enumerate(parts, 1):
        if len(old) == 1 and cell[old[0]].low == cell[old[0]].high:
            point = {old[0]: cell[old[0]].low}
            found.append(Branch(point, (), sp.Eq(next(iter(forward)), formulas[0].xreplace(point))))
            continue
        equations = list(zip(formulas, forward, strict=True))
        for formula, y in equations:
            if not depends(factored(formula, cell), old):
                fault = UndecidedError if cell[old[0]].discrete else InputError
                raise fault(f"{y} is constant over part of the support, so it has no density there.")
        equations, extra, wider = _without_angles(equations, old, cell)
        for solution, needs in _solutions(
            equations, [*unknowns, *extra], wider, f"_{k}" if parts[1:] else ""
        ):
            inverse = {x: tidy(solution[x], wider) for x in unknowns}
            gaps = [
                gap
                for x in context.ordered(old)
                for gap in (x - cell[x].low, cell[x].high - x)
                if gap != sp.oo
            ]
            gaps = [gap.xreplace(inverse) for gap in gaps if not gap.has(sp.oo, -sp.oo)]
            if not cell[old[0]].discrete and any(factored(gap, wider) == 0 for gap in gaps):
                continue  # it lies on the boundary: an artefact of clearing a denominator
            found.append(Branch(inverse, (*needs, *(solution[rho] for rho in extra), *gaps)))
    return found


def _solutions(
    equations: list[Equation], unknowns: Sequence[sp.Symbol], context: Context, subscript: str
) -> list[tuple[dict[sp.Symbol, sp.Expr], tuple[sp.Expr, ...]]]:
    """In closed form if any order of elimination gives one, and otherwise by the inverse function theorem."""
    obstacles: list[UndecidedError] = []

    def may_be_implicit(x: sp.Symbol) -> bool:
        return not context[x].discrete and context[x].free_symbols.isdisjoint(unknowns)

    def closed(formula: sp.Expr, y: sp.Expr, x: sp.Symbol, context: Context) -> list[Root]:
        found = solve(formula, y, x, context)
        if may_be_implicit(x) and is_better_left_implicit(found, formula, y, x, context):
            raise Unsolved(f"Which branch of Lambert's function gives {x} could not be decided.")
        return found

    def roots(formula: sp.Expr, y: sp.Expr, x: sp.Symbol, context: Context) -> list[Root]:
        try:
            return closed(formula, y, x, context)
        except Unsolved:
            if not may_be_implicit(x):
                raise
        try:
            return [implicit_root(stem(x) + subscript, formula, y, x, context)]
        except UndecidedError as error:
            obstacles.append(error)
            raise Unsolved(str(error)) from None  # another order may do

    try:
        return solve_system(equations, unknowns, context, closed)
    except Unsolved:
        try:
            return solve_system(equations, unknowns, context, roots)
        except Unsolved as error:
            raise Unsolved(" ".join(map(str, [error, *obstacles[:1]]))) from None


def _without_angles(
    equations: list[Equation], old: Sequence[sp.Symbol], context: Context
) -> tuple[list[Equation], list[sp.Symbol], Context]:
    """Polar coordinates in either direction, which no equation taken alone can invert."""
    for formula, t in equations:
        if isinstance(formula, sp.atan2):
            rho, wider = context.extended("rho", HALF_LINE)
            polar = [
                (formula.args[1] - rho * sp.cos(t), sp.S.Zero),
                (formula.args[0] - rho * sp.sin(t), sp.S.Zero),
            ]
            return polar + [e for e in equations if e[1] != t], [rho], wider
    for (first, x), (second, y) in itertools.permutations(equations, 2):
        for wave in (w for w in sp.Mul.make_args(first) if isinstance(w, sp.cos) and depends(w, old)):
            radius, (angle,) = first / wave, wave.args
            if not (are_equal(second, radius * sp.sin(angle), context) and is_positive(radius, context)):
                continue
            if is_nonnegative(sp.pi - angle, context) and is_nonnegative(angle + sp.pi, context):
                bearing = sp.atan2(y, x)
            elif is_nonnegative(angle, context) and is_nonnegative(2 * sp.pi - angle, context):
                bearing = sp.pi + sp.atan2(-y, -x)
            else:
                raise UndecidedError(f"The angle {angle} is not shown to lie in (0, 2π) or in (-π, π).")
            others = [e for e in equations if e[1] not in (x, y)]
            return [(radius, sp.sqrt(x**2 + y**2)), (angle, bearing), *others], [], context
    return equations, [], context
