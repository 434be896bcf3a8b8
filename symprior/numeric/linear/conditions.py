"""Whether numbers that were given meet a condition. What rounding could decide is settled in fractions."""

from __future__ import annotations

import contextlib
import functools
import operator
from fractions import Fraction

import numpy as np
import sympy as sp
from flint import fmpq, fmpq_mat

from symprior.core import matrices as m
from symprior.core.arrays import Element, IndexSum, Stored, letters_in
from symprior.core.clock import tick
from symprior.core.errors import InputError
from symprior.numeric.columns import Places
from symprior.numeric.linear.values import MatrixValues, least_eigenvalue

_ROUNDING, _STEADY = (
    1e-15,
    1e-4,
)  # a change in the data, and the most that it may move a value that is trusted
_MOST_EXACT = 20_000  # entries of a matrix, or terms of a sum


class _TooHard(Exception):
    pass


def is_met(condition: sp.Basic, numbers: MatrixValues) -> bool | None:
    """None if it is so near to failing that doubles cannot be trusted with what depends on it."""
    if not m.has_matrices(condition) or letters_in(condition) & numbers.context.letters:
        return numbers.holds(condition)
    if isinstance(condition, m.Definite | m.Invertible):
        if numbers.holds(condition):
            return True
        is_indefinite = (
            isinstance(condition, m.Definite) and least_eigenvalue(numbers.value(condition.args[0])) < -1e-8
        )
        return False if is_indefinite or _is_singular(condition.args[0], numbers) else None
    if not isinstance(condition, sp.Gt):
        return numbers.holds(condition)
    gap = condition.gts - condition.lts
    value = numbers.value(gap)
    if abs(_jolted(numbers).value(gap) - value) < _STEADY * abs(value):
        return bool(value > 0)
    return False if _is_singular(gap, numbers) else None


def _jolted(numbers: MatrixValues) -> MatrixValues:
    """With the data moved by about their rounding error."""
    generator, data = np.random.default_rng(0), numbers.context.with_role("data")

    def moved(values: np.ndarray) -> np.ndarray:
        return values * (1 + _ROUNDING * generator.choice([-1, 1], values.shape))

    other = numbers.changed(
        {y.name: moved(numbers.matrices[y.name]) for y in data if y.name in numbers.matrices}
    )
    own = {y.name: numbers.arrays[y.name] for y in data if y.name in numbers.arrays}
    other.arrays = numbers.arrays | {
        name: Stored(moved(old.numbers), old.lengths) for name, old in own.items()
    }
    other.constants = {part: value for part, value in numbers.constants.items() if not part.has(*data)}
    return other


def _is_singular(expr: sp.Expr, numbers: MatrixValues) -> bool:
    """Whether it is shown to be. A number is if it is 0."""
    value = in_fractions(expr, numbers)
    return value is not None and bool(value.det() == 0)


def in_fractions(expr: sp.Expr, numbers: MatrixValues) -> fmpq_mat | None:
    """With each number taken as the decimal that prints it. None if it is too large, or has no rational value."""
    with contextlib.suppress(_TooHard, ZeroDivisionError, InputError):
        return _exactly(expr, numbers, {})
    return None


def _exactly(expr: sp.Expr, numbers: MatrixValues, places: Places) -> fmpq_mat:
    tick()
    if numbers.value(sp.Mul(*m.shape_of(expr))) > _MOST_EXACT:
        raise _TooHard
    part = functools.partial(_exactly, numbers=numbers, places=places)
    match expr:
        case m.Named() | m.Inner():
            return part(expr.args[-1])
        case m.Transposed():
            return part(expr.args[0]).transpose()
        case m.Inverse() | sp.Pow(exp=-1):
            return part(expr.args[0]).inv()
        case m.MatrixSum() | sp.Add():
            return functools.reduce(operator.add, map(part, expr.args))
        case m.MatrixProduct() | sp.Mul():
            return functools.reduce(_times, map(part, reversed(expr.args)))
        case sp.Pow(exp=2 | -2):
            root = part(expr.base ** sp.sign(expr.exp))
            return root * root
        case sp.Rational():
            return fmpq_mat([[fmpq(expr.p, expr.q)]])
        case m.MatrixIndexSum() | IndexSum():
            letter, (first, last) = (
                expr.limits[0].name,
                (np.ravel(numbers.value(end, places))[0] for end in expr.limits[1:]),
            )
            if not 0 <= last - first < _MOST_EXACT:
                raise _TooHard
            rows = ({**places, letter: np.array([k])} for k in range(int(first), int(last) + 1))
            return functools.reduce(operator.add, (_exactly(expr.term, numbers, row) for row in rows))
    if not (expr.is_Symbol or isinstance(expr, m.MatrixVariable | m.Identity | m.Unit | Element)):
        raise _TooHard
    values = np.reshape(numbers.value(expr, places), [int(numbers.value(size)) for size in m.shape_of(expr)])
    return fmpq_mat([[fmpq(*Fraction(repr(float(v))).as_integer_ratio()) for v in row] for row in values])


def _times(right: fmpq_mat, left: fmpq_mat) -> fmpq_mat:
    if left.ncols() == right.nrows():
        return left * right
    return right * left[0, 0] if left.nrows() == left.ncols() == 1 else left * right[0, 0]
