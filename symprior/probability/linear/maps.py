"""Changes of variables that hold columns or matrices, one variable at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from symprior.algebra.linear import masters
from symprior.algebra.linear.coordinates import stretch
from symprior.algebra.linear.differentials import degree, jacobian
from symprior.algebra.linear.kernels import collected
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import put_in
from symprior.core import matrices as m
from symprior.core.claims import Bijection, Conditions, HasDensity
from symprior.core.context import Variable
from symprior.core.display import NamedLaw
from symprior.core.domains import HALF_LINE, REAL_LINE, UNIT_INTERVAL
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief
from symprior.core.matrices import Invertible, Matrix, MatrixVariable, Space, shape_of
from symprior.core.questions import NewVariables, OfDensity
from symprior.core.shapes import (
    entry,
    inverse,
    minus,
    plus,
    substituted,
    symbol_of,
    times,
    total_of,
    transposed,
    whole,
)
from symprior.numeric.linear import trials
from symprior.numeric.linear.values import MatrixValues
from symprior.probability import families
from symprior.probability.linear.families import master_of
from symprior.probability.linear.summaries import master_in
from symprior.probability.linear.totals import Solver, flat_density

_SUPPORTS = {"Beta": UNIT_INTERVAL, "Gamma": HALF_LINE, "Inverse gamma": HALF_LINE}


class Change(NamedTuple):
    """One-to-one between the spaces of `old` and `new`, for any values of the other variables."""

    old: sp.Expr
    new: sp.Expr
    forward: sp.Expr
    inverse: sp.Expr
    stretch: sp.Expr  # the absolute Jacobian of the inverse


class Chart(NamedTuple):
    changes: tuple[Change, ...]  # in the order in which they are made
    variables: tuple[sp.Symbol, ...]
    scope: Scope  # with the old variables and the new

    def put_in(self, formula: sp.Basic) -> sp.Basic:
        for change in self.changes:
            formula = substituted(formula, symbol_of(change.old), change.inverse)
        return formula

    def carried(self, density: sp.Expr) -> sp.Expr:
        for change in self.changes:
            density = substituted(density, symbol_of(change.old), change.inverse) * change.stretch
        return density


def chart(to: NewVariables, variables: Sequence[sp.Symbol], scope: Scope, solve: Solver) -> Chart:
    if len(to) != len(variables):
        raise InputError(
            f"A one-to-one map needs a new variable for each of {', '.join(map(str, variables))}."
        )
    if arrays := list(filter(scope.context.is_array, variables)):
        raise UndecidedError(f"With matrices, a map of the array {arrays[0]} was not found.")
    same = {symbol_of(formula) for new, formula in to if new.symbol.name == str(formula)}
    left = [whole(x, scope.context) for x in variables if x not in same]
    pending = [(new, scope.tidy(formula)) for new, formula in to if new.symbol.name != str(formula)]
    changes: list[Change] = []
    while pending:  # each takes the place of a variable that no later one holds
        ready = (
            (k, x)
            for k, (_, formula) in enumerate(pending)
            for x in left
            if shape_of(x) == shape_of(formula) and [j for j, (_, f) in enumerate(pending) if f.has(x)] == [k]
        )
        if (found := next(ready, None)) is None:
            raise UndecidedError("The map could not be undone one variable at a time.")
        (new, formula), old = pending.pop(found[0]), found[1]
        change, scope = (_of_a_matrix if isinstance(old, Matrix) else _of_a_number)(
            old, new, formula, scope, solve
        )
        changes, left = [*changes, change], [x for x in left if x != old]
    return Chart(tuple(changes), tuple(scope.context.named[new.symbol.name] for new, _ in to), scope)


def declared(new: Variable, scope: Scope) -> tuple[sp.Expr, Scope]:
    context = scope.context.declaring(replace(new, role="parameter"))
    return whole(context.named[new.symbol.name], context), replace(scope, context=context)


def _of_a_number(
    old: sp.Symbol, new: Variable, formula: sp.Expr, scope: Scope, solve: Solver
) -> tuple[Change, Scope]:
    flat, density = flat_density(sp.S.One, [old], scope, formula)
    record = solve(OfDensity("transform", density, to=((new, flat.formula[2]),)))
    image, branches = record.answer(HasDensity).density, record.claims(Bijection)
    (y,) = image.variables
    if len(branches) != 1 or image.conditions or image.context[y].free_symbols or scope.context[old].discrete:
        raise UndecidedError(
            f"With matrices, a map of {old} must be smooth and one-to-one, onto a fixed range."
        )
    y, scope = declared(replace(new, domain=image.context[y], stated=None), scope)
    back, size = flat.restored(sp.Tuple(*branches[0].inverse.values(), image.formula), scope.context)
    return Change(old, y, formula, back, size), scope


def _of_a_matrix(
    old: MatrixVariable, new: Variable, formula: sp.Expr, scope: Scope, _: Solver
) -> tuple[Change, Scope]:
    if old.space.total is not None or scope.context[old.symbol] != REAL_LINE:
        raise UndecidedError(f"The image of the set of {old} under this map was not found.")
    y, scope = declared(replace(new, space=old.space), scope)
    back, conditions = _undone(formula, old, y, scope)
    scope = scope.supposing((*conditions, *scope.where_defined(formula)))
    if sp.false in scope.assumed:
        raise InputError(f"The map of {old} is not one-to-one.")
    if old.space.kind == "definite" and not (scope.is_definite(formula) and scope.is_definite(back)):
        raise UndecidedError(f"This was not shown to map {old.space} onto itself.")
    return Change(old, y, formula, back, stretch(back, y, scope)), scope


def _undone(formula: sp.Expr, x: MatrixVariable, y: sp.Expr, scope: Scope) -> tuple[sp.Expr, Conditions]:
    """x, if the formula is y: from the outside in."""
    conditions: list[sp.Basic] = []
    while formula != x:
        parts = [k for k, part in enumerate(formula.args) if part.has(x)]
        if x.shape[1] == 1 and degree(formula, x) == 1:
            slope = jacobian(formula, x, scope.context)
            y, formula = times(inverse(slope), minus(y, put_in(formula, x, m.Zeros(*x.shape), scope))), x
            conditions.append(Invertible(slope))
        elif isinstance(formula, m.Inverse | m.Transposed) and len(set(formula.shape)) == 1:
            y, formula = formula.func(y), formula.args[0]
        elif isinstance(formula, m.MatrixSum) and len(parts) == 1:
            y, formula = minus(y, plus(*(t for t in formula.args if not t.has(x)))), formula.args[parts[0]]
        elif (
            isinstance(formula, m.MatrixProduct)
            and len(parts) == 1
            and shape_of(formula.args[parts[0]]) == x.shape
        ):
            before, after = times(*formula.args[: parts[0]]), times(*formula.args[parts[0] + 1 :])
            y, formula = times(inverse(before), y, inverse(after)), formula.args[parts[0]]
            conditions += Invertible(before), Invertible(after)
        else:
            raise UndecidedError(f"The inverse of this map of {x} was not found.")
    return scope.tidy(y), tuple(conditions)


def is_borne_out(change: Change, scope: Scope, count: int) -> bool | None:
    """Whether the map undoes its inverse, and differences in the coordinates give its Jacobian."""

    def sides(numbers: MatrixValues) -> trials.Pair:
        there_and_back = numbers.changed({symbol_of(change.old).name: numbers.value(change.inverse)}).value(
            change.forward
        )
        ratio = trials.volume_change(change.inverse, change.new, numbers) / numbers.value(change.stretch)
        return np.append(there_and_back, ratio), np.append(numbers.value(change.new), 1)

    return trials.tried(sides, scope.context, scope.assumed, count=count, tolerance=1e-4)


class Image(NamedTuple):
    variable: sp.Symbol
    law: NamedLaw
    density: sp.Expr
    scope: Scope


def image(density: Belief, new: Variable, formula: sp.Expr, scope: Scope) -> Image:
    """Of a linear function with fewer entries than its variable has."""
    master = master_in(density, scope)
    law, conditions = _law_of(scope.tidy(formula), master, scope)
    space = Space.of("real", *formula.shape) if isinstance(formula, Matrix) else None
    y, scope = declared(replace(new, space=space, domain=_SUPPORTS.get(law.name, REAL_LINE)), scope)
    if sp.false in (scope := scope.supposing((*master.conditions(), *conditions))).assumed:
        raise InputError(f"{new.symbol} has no density: it lies in a smaller space than its own.")
    own, family = master_of(law, y), families.find(law.name)
    found = own.density if own else family.at([y], law.args)[0] if family else None
    return Image(symbol_of(y), law, collected(found, scope), scope)


def _law_of(formula: sp.Expr, master: masters.Master, scope: Scope) -> tuple[NamedLaw, Conditions]:
    x, is_one_number = master.x, not isinstance(formula, Matrix)
    if isinstance(master, masters.Dirichlet) and (found := m.as_entry(formula)) and found[0] == x:
        own = scope.tidy(entry(master.alpha, *found[1]))
        rest = scope.tidy(total_of(master.alpha) - own)
        return NamedLaw("Beta", {"alpha": own, "beta": rest}), (sp.Gt(rest, 0, evaluate=False),)
    if isinstance(master, masters.Wishart) and (spread := _as_a_form(formula, master, scope)) is not None:
        df, is_inverse = master.df, master.power < 0
        law = (
            NamedLaw("Inverse gamma", {"shape": (df - master.size + 1) / 2, "scale": spread / 2})
            if is_inverse
            else NamedLaw("Gamma", {"shape": df / 2, "rate": 1 / (2 * spread)})
        )
        return law, (m.Definite(spread),)
    is_elliptical = isinstance(master, masters.Gaussian | masters.Student)
    if not is_elliptical or degree(formula, x) != 1 or shape_of(formula)[1] != 1:
        raise UndecidedError(f"The law of this function of {x} was not found.")
    *df, centre, spread = master.arguments.values()
    slope = jacobian(formula, x, scope.context)
    centre, spread = put_in(formula, x, centre, scope), scope.tidy(times(slope, spread, transposed(slope)))
    if not is_one_number:
        law = NamedLaw(master.family, dict(zip(master.arguments, (*df, centre, spread), strict=True)))
    elif df:
        law = NamedLaw("Student t", {"df": df[0], "location": centre, "scale": sp.sqrt(spread)})
    else:
        law = NamedLaw("Normal", {"mean": centre, "variance": spread})
    return law, (m.Definite(spread),)


def _as_a_form(formula: sp.Expr, master: masters.Wishart, scope: Scope) -> sp.Expr | None:
    """u′Su for the scale S, if the formula is u′xu."""
    match formula:
        case m.Inner(args=[m.MatrixProduct(args=[row, master.x, column])]) if row == transposed(column):
            return None if column.has(master.x) else scope.tidy(times(row, master.scale, column))
    return None
