"""Claims about matrices, tried on random ones. Nothing here uses the algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import sympy as sp

from symprior.core.arrays import Index
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import Matrix, MatrixVariable, shape_of
from symprior.core.shapes import symbol_of
from symprior.numeric.floats import Array
from symprior.numeric.linear.samples import in_general, redrawn, samples
from symprior.numeric.linear.values import MatrixValues, basis_of

SIZES_TRIED = 3
Pair = tuple[Array, Array]
Sides = Callable[[MatrixValues], Pair]
Direction = Sequence[tuple[sp.Expr, Array]]  # a change in each of some variables
_STEP = 5e-4


def tried(
    sides: Sides, context: Context, conditions: Conditions, *,
    count: int = SIZES_TRIED, tolerance: float = 1e-7,
) -> bool | None:  # fmt: skip
    """Whether the two sides agree at every size. None if they had no values at any."""
    outcomes = []
    for numbers in samples(context, conditions, count):
        try:
            with np.errstate(all="ignore"):
                a, b = map(np.asarray, sides(numbers))
        except InputError:  # too large to form, or singular
            continue
        if a.shape != b.shape:
            return False
        if np.isfinite(a).all() or np.isfinite(b).all():
            outcomes.append(np.abs(a - b).max() <= tolerance * max(np.abs(a).max(), np.abs(b).max(), 1))
    return all(outcomes) if outcomes else None


def log_of(formula: sp.Expr, numbers: MatrixValues) -> Array:
    sign, size = numbers.evaluator({}).logged(formula)
    return np.where(sign < 0, np.nan, size)


def agree(
    a: sp.Expr, b: sp.Expr, context: Context, conditions: Conditions, variables: Sequence[sp.Symbol] = (),
    count: int = SIZES_TRIED,
) -> bool | None:  # fmt: skip
    """Equal, or given `variables` proportional."""
    if shape_of(a) != shape_of(b):
        return False

    def sides(numbers: MatrixValues) -> Pair:
        if variables:
            other = redrawn(numbers, variables)
            return log_of(a, other) - log_of(a, numbers), log_of(b, other) - log_of(b, numbers)
        if not isinstance(a, Matrix) and a.has(sp.exp, sp.Pow) and not (a.is_Add or b.is_Add):
            # A density may be too small for any tolerance.
            (sign, size), (other_sign, other_size) = (numbers.evaluator({}).logged(side) for side in (a, b))
            if np.isfinite(size) and np.isfinite(other_size):
                return np.array([sign, size]), np.array([other_sign, other_size])
        return numbers.value(a), numbers.value(b)

    return tried(sides, context, (*conditions, *in_general(a, b)), count=count)


def moves_of(x: sp.Expr, numbers: MatrixValues) -> Array:
    """The change in x for a unit change in each of its coordinates."""
    if not isinstance(x, MatrixVariable):
        return np.ones(1)
    rows, columns = numbers.value(x).shape
    basis = np.eye(rows * columns) if x.space.kind == "real" else basis_of(x.space.kind, rows)
    return np.swapaxes(basis.T.reshape(-1, columns, rows), 1, 2)


def shifted(numbers: MatrixValues, changes: Direction) -> MatrixValues:
    for x, change in changes:
        numbers = numbers.changed({symbol_of(x).name: numbers.value(x) + change})
    return numbers


def slope(function: Callable[[float], Array], step: float = _STEP) -> Array:
    """At 0, by a central difference of the fourth order."""
    near, far = (function(k * step) - function(-k * step) for k in (1, 2))
    return (8 * near - far) / (12 * step)


def direction_in(
    variables: Sequence[sp.Expr], numbers: MatrixValues, seed: int = 0
) -> tuple[Array, Direction]:
    """A small random change in all their coordinates, and what it does to each variable."""
    generator, moves = np.random.default_rng(seed), [moves_of(x, numbers) for x in variables]
    own = [generator.uniform(-1, 1, len(stack)) for stack in moves]
    return np.concatenate(own), [
        (x, np.tensordot(w, stack, 1)) for x, w, stack in zip(variables, own, moves, strict=True)
    ]


def _along(direction: Direction, t: float, numbers: MatrixValues) -> MatrixValues:
    return shifted(numbers, [(x, t * change) for x, change in direction])


def slope_along(formula: sp.Expr, direction: Direction, numbers: MatrixValues) -> Array:
    return slope(lambda t: _along(direction, t, numbers).value(formula))


def bend(density: sp.Expr, direction: Direction, numbers: MatrixValues) -> Array:
    """The second derivative of its logarithm."""
    logs = [log_of(density, _along(direction, k * _STEP, numbers)) for k in range(-2, 3)]
    return np.dot([-1, 16, -30, 16, -1], logs) / (12 * _STEP**2)


def in_two_directions(
    matrix: sp.Expr, pair: Sequence[sp.Expr], quadratic: Callable[[Direction, MatrixValues], Array]
) -> Sides:
    """A block of a symmetric matrix between a row and a column, and the same from the whole matrix's quadratic form."""

    def sides(numbers: MatrixValues) -> Pair:
        (row, first), (column, second) = (direction_in([x], numbers, seed) for seed, x in enumerate(pair))
        opposite = [(x, -change) for x, change in second]
        found = (quadratic([*first, *second], numbers) - quadratic([*first, *opposite], numbers)) / 4
        return row @ np.atleast_2d(numbers.value(matrix)) @ column, found

    return sides


def each_row(indices: tuple[Index, ...], numbers: MatrixValues) -> Iterator[MatrixValues]:
    places = numbers.rows(indices)
    for row in zip(*places.values(), strict=True) if indices else [()]:
        yield numbers.changed(dict(zip(places, map(float, row), strict=True)))


def volume_change(image: sp.Expr, x: sp.Expr, numbers: MatrixValues) -> Array:
    """The absolute Jacobian of a map of the space of x to itself, from differences in its coordinates."""
    moves = moves_of(x, numbers)
    slopes = [slope_along(image, [(x, move)], numbers) for move in moves]
    before, after = (np.reshape(stack, (len(moves), -1)).T for stack in (moves, slopes))
    return abs(np.linalg.det(np.linalg.lstsq(before, after, rcond=None)[0]))
