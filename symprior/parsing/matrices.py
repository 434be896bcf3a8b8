"""What text may say of matrices: their functions, and their spaces."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

from symprior.core import shapes
from symprior.core.arrays import element_of
from symprior.core.matrices import Column, Diagonal, Identity, Kind, Matrix, Space, Zeros, described
from symprior.parsing.functions import Refused

SPACES: dict[str, Kind] = {"r": "real", "pd": "definite", "spd": "definite", "simplex": "simplex"}


def as_size(size: sp.Expr) -> sp.Expr:
    shift, letter = size.as_coeff_Add()
    if size == 1:
        raise Refused("What has one entry is a number. Declare it as one, or leave the size as a symbol.")
    if not (shift.is_Integer and (letter.is_Symbol or (letter == 0 and shift > 1))):
        raise Refused(f"A size is a whole number, a name, or their sum, and not {size}.")
    if element_of(letter) is not None:
        raise Refused(
            "All the matrices of an array have one size. For groups that differ, use x[i, j] in R^p."
        )
    return size


def space(kind: Kind, sizes: Sequence[sp.Expr]) -> Space:
    if len(sizes) == 1 and sizes[0].is_Mul and kind == "real":
        raise Refused("For a matrix, write R^(n, p).")
    if len(sizes) > 1 + (kind == "real"):
        raise Refused("Write R^p, R^(n, p), PD(d) or simplex(K).")
    rows, *others = map(as_size, sizes[:1] if sizes[1:] == [1] else sizes)
    return Space.of(kind, rows, rows) if kind == "definite" else Space.of(kind, rows, *others)


def _of_a_column(
    kind: type[Column | Diagonal], term: Callable[[sp.Expr], sp.Expr], column: sp.Expr
) -> sp.Expr:
    if not isinstance(column, Matrix) or column.shape[1] != 1:
        raise Refused(f"A column is expected here, and not a {described(column)}.")
    return shapes.entrywise(kind, term, column)


FUNCTIONS: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    "det": shapes.determinant,
    "tr": shapes.trace,
    "trace": shapes.trace,
    "inv": shapes.inverse,
    "transpose": shapes.transposed,
    "eye": lambda size: Identity(as_size(size)),
    "zeros": lambda size: Zeros(as_size(size), sp.S.One),
    "ones": lambda size: shapes.ones(as_size(size)),
    "diag": lambda column: _of_a_column(Diagonal, sp.S, column),
}


def applied(name: str, args: Sequence[sp.Expr]) -> sp.Expr:
    if name not in FUNCTIONS:
        raise Refused(f"{name} takes numbers, and not a matrix. Take its entries one by one, as in theta[k].")
    if len(args) != 1:
        raise Refused(f"{name} takes 1 argument, not {len(args)}.")
    return FUNCTIONS[name](args[0])
