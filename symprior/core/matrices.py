"""Columns and matrices whose sizes may be symbols, and the numbers that are made from them.

These nodes are inert: they keep the order in which they were built, and `algebra/linear` does all the work on them.
Whatever is 1×1 is an ordinary number. The algebra of numbers refuses every one of them.
"""

from __future__ import annotations

from typing import Literal

import sympy as sp
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symprior.core.arrays import OverIndex

Shape = tuple[sp.Expr, sp.Expr]
Kind = Literal["real", "definite", "simplex", "counts"]
NUMBER: Shape = (sp.S.One, sp.S.One)


class Space(sp.Set):
    """Space(Str(kind), rows, columns, total): where a column or a matrix lives. Only counts have a total."""

    @staticmethod
    def of(kind: Kind, rows: sp.Expr, columns: sp.Expr = sp.S.One, total: sp.Expr = sp.S.Zero) -> Space:
        return Space(Str(kind), rows, columns, sp.S.One if kind == "simplex" else total)

    @property
    def kind(self) -> Kind:
        return self.args[0].name

    @property
    def shape(self) -> Shape:
        return self.args[1], self.args[2]

    @property
    def total(self) -> sp.Expr | None:
        """Of its entries, where that is fixed."""
        return self.args[3] if self.kind in ("simplex", "counts") else None

    @property
    def entries(self) -> sp.Set:
        """The set of each."""
        return {"simplex": sp.Interval.open(0, 1), "counts": sp.S.Naturals0}.get(self.kind, sp.S.Reals)

    @property
    def dimension(self) -> sp.Expr:
        """The number of its coordinates."""
        rows, columns = self.shape
        if self.kind == "definite":
            return rows * (rows + 1) / 2
        return rows * columns - int(self.total is not None)

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        rows, columns = self.shape
        if self.kind == "real":
            return (
                f"R^({rows}, {columns})" if columns != 1 else f"R^{rows}" if rows.is_Atom else f"R^({rows})"
            )
        words = {"definite": "PD({})", "simplex": "simplex({})", "counts": "{} counts with total {}"}
        return words[self.kind].format(rows, self.total)


class Node(sp.Expr):
    def _sympystr(self, printer: sp.StrPrinter) -> str:
        """SymPy's printer would go by the name of the class, and take some for its own."""
        return f"{type(self).__name__}({', '.join(map(printer.doprint, self.args))})"


class Matrix(Node):
    """Anything with more than one entry."""

    is_commutative = False

    @property
    def shape(self) -> Shape:
        return shape_of(self.args[0])


def shape_of(expr: sp.Basic) -> Shape:
    return expr.shape if isinstance(expr, Matrix) else NUMBER


def described(expr: sp.Basic) -> str:
    """Its shape, for a message."""
    return "×".join(str(size) if size.is_Atom else f"({size})" for size in shape_of(expr))


class MatrixVariable(Matrix):
    """MatrixVariable(symbol, space). The symbol may be an entry of an array, as x[i] is."""

    @property
    def symbol(self) -> sp.Expr:
        return self.args[0]

    @property
    def space(self) -> Space:
        return self.args[1]

    @property
    def shape(self) -> Shape:
        return self.space.shape

    def _sympystr(self, printer: sp.StrPrinter) -> str:
        return str(printer.doprint(self.symbol))


class Differential(MatrixVariable):
    """Differential(symbol, space, Integer(which)): dβ. A second differential has two of them."""


class Named(Node):
    """(Str(name), definition): a formula that a page shows by its name. To the algebra it is its definition."""

    @property
    def definition(self) -> sp.Expr:
        return self.args[1]

    @staticmethod
    def of(name: str, definition: sp.Expr) -> Named:
        return (NamedMatrix if isinstance(definition, Matrix) else NamedNumber)(Str(name), definition)


class NamedMatrix(Named, Matrix):
    is_commutative = False

    @property
    def shape(self) -> Shape:
        return shape_of(self.definition)


class Identity(Matrix):
    @property
    def shape(self) -> Shape:
        return self.args[0], self.args[0]


class Zeros(Matrix):
    @property
    def shape(self) -> Shape:
        return self.args[0], self.args[1]


class Unit(Matrix):
    """Unit(place, size): the column with a 1 in one place. An entry θₖ is its product with θ."""

    @property
    def place(self) -> sp.Expr:
        return self.args[0]

    @property
    def shape(self) -> Shape:
        return self.args[1], sp.S.One


class Transposed(Matrix):
    @property
    def shape(self) -> Shape:
        rows, columns = shape_of(self.args[0])
        return columns, rows


class Inverse(Matrix):
    pass


class MatrixSum(Matrix):
    pass


class MatrixProduct(Matrix):
    """Some of its factors may be numbers."""

    @property
    def shape(self) -> Shape:
        own = [factor for factor in self.args if isinstance(factor, Matrix)]
        return (own[0].shape[0], own[-1].shape[1]) if own else NUMBER


class MatrixIndexSum(OverIndex, Matrix):
    is_commutative = is_real = False
    combine = MatrixSum


class Column(OverIndex, Matrix):
    """Column(typical entry, limits), whose index starts from 1."""

    is_commutative = is_real = False

    @property
    def shape(self) -> Shape:
        return self.limits[2], sp.S.One


class Diagonal(OverIndex, Matrix):
    is_commutative = is_real = False

    @property
    def shape(self) -> Shape:
        return self.limits[2], self.limits[2]


class Kronecker(Matrix):
    @property
    def shape(self) -> Shape:
        (a, b), (c, d) = map(shape_of, self.args)
        return a * c, b * d


class Stacked(Matrix):
    """vec A: its columns, one below another."""

    @property
    def shape(self) -> Shape:
        return sp.Mul(*shape_of(self.args[0])), sp.S.One


class Basis(Matrix):
    """Basis(space): it takes a change in the coordinates to the stacked change in the entries."""

    @property
    def shape(self) -> Shape:
        return sp.Mul(*self.args[0].shape), self.args[0].dimension


class Partitioned(Matrix):
    """Partitioned(Tuple(row of blocks), ...)"""

    @property
    def shape(self) -> Shape:
        heights, widths = ((shape_of(row[0])[0] for row in self.args), (shape_of(b)[1] for b in self.args[0]))
        return sp.Add(*heights), sp.Add(*widths)


class OfMatrix(Node):
    """A number that is made from matrices."""

    is_commutative = is_real = True
    is_number = False


class NamedNumber(Named, OfMatrix):
    is_commutative = is_real = True


class Trace(OfMatrix):
    pass


class Inner(Trace):
    """A product of a row and a column, such as y′Ay."""


class Determinant(OfMatrix):
    pass


class MultiGamma(OfMatrix):
    """MultiGamma(a, d): the multivariate gamma function."""

    is_positive = True


class Over(OfMatrix):
    """Over(integrand, x): the integral or sum over all of an unknown of any shape, not carried out."""

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self.args[0].free_symbols - {self.args[1]})


class Condition(Boolean):
    """On one matrix."""


class Definite(Condition):
    """That a symmetric matrix is positive definite."""


class Invertible(Condition):
    pass


class Positive(Condition):
    """That every entry of a column is."""


def as_entry(number: sp.Basic) -> tuple[Matrix, tuple[sp.Expr, ...]] | None:
    """θ and (k,), for θₖ; Σ and (j, k), for Σⱼₖ."""
    row, *word = number.args[0].args if isinstance(number, Inner) else (number,)
    if not (word and isinstance(row, Transposed) and isinstance(row.args[0], Unit)):
        return None
    places = (row.args[0].place, *([word.pop().place] if word[1:] and isinstance(word[-1], Unit) else []))
    return (word[0], places) if len(word) == 1 else None


def has_matrices(expr: sp.Basic) -> bool:
    return bool(expr.has(Matrix, OfMatrix))


def _binds_a_matrix(node: sp.Basic) -> bool:
    is_a_binder = isinstance(node, sp.Integral | sp.Sum | sp.Product)
    return is_a_binder and any(part.has(*node.variables) for part in node.atoms(OfMatrix))


def numbers_of_matrices(expr: sp.Basic) -> list[sp.Expr]:
    """The outermost parts of a formula that the algebra of numbers can only take whole."""
    found, pending = dict[sp.Expr, None](), [expr]
    while pending:
        if isinstance(node := pending.pop(), OfMatrix | OverIndex) or _binds_a_matrix(node):
            found[node] = None
        else:
            pending += reversed(node.args)
    return list(found)


def written_out(expr: sp.Basic, x: sp.Symbol | None = None) -> sp.Basic:
    """With definitions in place of names: all of them, or those that hold x."""
    names = {named for named in expr.atoms(Named) if x is None or named.has(x)}
    return expr.xreplace({named: written_out(named.definition, x) for named in names}) if names else expr
