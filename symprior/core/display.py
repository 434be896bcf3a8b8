"""Inert nodes, which keep the order, grouping and names that SymPy would lose.

A line is stored as it is shown. `plain` turns it back into ordinary SymPy, so the line that is
printed is also the line that is checked.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp
from immutabledict import immutabledict
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symprior.core import build
from symprior.core.caches import as_sympy_does
from symprior.core.contents import has
from symprior.core.domains import Domain


class Inert(sp.Expr):
    is_commutative = True


class Terms(Inert):
    """A sum, in this order, with nothing collected."""


class Factors(Inert):
    """A product, in this order, with nothing merged: likelihood × prior."""


class SideBySide(Factors):
    """The same with no × between: the (a + b)θ² of an expanded square."""


class Held(Inert):
    """One expression that its neighbours may not merge with: the np of np/p²."""

    is_number = False  # or SymPy would work out C(50, 7) all the same


class Braced(Inert):
    """Braced(expr, Str(caption)): an expression with a caption under it, such as "Beta kernel"."""


class Expectation(Inert):
    """Expectation(expr) over the data; data symbols inside it are printed as capitals."""


class Partial(Inert):
    """Partial(expr, x, y, ...): a derivative that is not carried out."""


class Det(Inert):
    """Det(matrix): a determinant that is not worked out. The matrix may be a Label."""


class InOrder(Inert):
    """A product of named matrices."""


class Transposed(Inert):
    """Of a named matrix."""


class At(Inert):
    """At(expr, Tuple(symbols), Tuple(values)): `expr` with the values put in, as in π(p(φ))."""


class Listed(Inert):
    """Listed(y, n): the sample y₁, …, yₙ, in a sentence."""


class Tabulated(Inert):
    """Tabulated(Tuple(headings), Tuple(row), ...): a small table, in place of a formula."""


class Indicator(Inert):
    """1 where a condition holds and 0 elsewhere, as a number that can be summed or be an exponent."""

    is_nonnegative = True

    def __new__(cls, where: sp.Basic) -> sp.Expr:
        return sp.Integer(bool(where)) if where in (sp.true, sp.false) else super().__new__(cls, where)

    def doit(self, **hints: bool) -> sp.Expr:
        return sp.Piecewise((1, self.args[0]), (0, True))


class Case(Indicator):
    """Stands for a Piecewise inside a nested integral, where that is not safe, until the integral is opened."""


class SampleMax(Inert):
    """SampleMax(term, Tuple(i, 1, n)): the largest term of a sample whose size may be a symbol."""

    pick = sp.Max

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return sp.Sum(*self.args).free_symbols

    def doit(self, **hints: bool) -> sp.Expr:
        term, (index, first, last) = self.args
        if not last.is_Integer:
            return self
        return self.pick(*(term.xreplace({index: sp.Integer(k)}) for k in range(first, last + 1)))


class SampleMin(SampleMax):
    """The smallest term of a sample."""

    pick = sp.Min


class Assumed(Boolean):
    """Assumed(condition, Tuple(variables)): not shown, and so taken to hold for all values of the variables."""

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols - set(self.args[1])


class IsFinite(Boolean):
    """IsFinite(integral). SymPy would try to decide `integral < oo` whenever it rebuilt it."""

    def doit(self, **hints: bool) -> sp.Basic:
        return sp.Lt(self.args[0], sp.oo, evaluate=False)


class Label(Inert):
    """A name such as ℓ(p), I(p) or π(p | y). `kind` says which; rendering chooses the letter."""

    @staticmethod
    def named(
        kind: str, of: Iterable[sp.Basic] = (), given: Iterable[sp.Basic] = (), index: Iterable[sp.Basic] = ()
    ) -> Label:
        return _label(kind, tuple(of), tuple(given), tuple(index))

    @property
    def key(self) -> Hashable:
        """The same for one name in any context, although its symbols' assumptions may differ."""
        return _key(self)

    @property
    def kind(self) -> str:
        return str(self.args[0].name)

    @property
    def of(self) -> sp.Tuple:
        return self.args[1]

    @property
    def given(self) -> sp.Tuple:
        return self.args[2]

    @property
    def index(self) -> sp.Tuple:
        return self.args[3]


@as_sympy_does
def _label(kind: str, *parts: tuple[sp.Basic, ...]) -> Label:
    return Label(Str(kind), *(sp.Tuple(*part) for part in parts))


@as_sympy_does
def _key(label: Label) -> Hashable:
    return label.kind, *(tuple(x.name if x.is_Symbol else str(x) for x in part) for part in label.args[1:])


@dataclass(frozen=True)
class Relation:
    """`left sign right` inside a sentence or a reason, never evaluated: E[Y] = np, x → ∞."""

    left: object
    sign: str  # one of = ≠ < ≤ > ≥ ∝ → ~ ≈
    right: object


@dataclass(frozen=True)
class Member:
    """A symbol and its set, printed as people write it: 0 < p < 1, y = 0, 1, …, n."""

    symbol: sp.Expr
    within: sp.Set | Domain

    @property
    def values(self) -> sp.Set:
        """SymPy is slow to make a set, so that waits until one is shown."""
        return self.within.as_set() if isinstance(self.within, Domain) else self.within


@dataclass(frozen=True)
class ForEach:
    """A statement, and then "for i = 1, …, n". Each of `limits` is (i, first, last)."""

    statement: object
    limits: tuple[sp.Tuple, ...]
    is_independent: bool = False


@dataclass(frozen=True)
class NamedLaw:
    """A family with its arguments by name, such as Beta(alpha=1/2, beta=1/2)."""

    name: str
    args: Mapping[str, sp.Expr]
    within: tuple[Member | Relation, ...] = field(default=(), kw_only=True)  # if it is truncated

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", immutabledict(self.args))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value}' for key, value in self.args.items())})"

    __repr__ = __str__


def as_defined(name: sp.Expr, value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The two sides as a book has them: 1/τ² = a + b, and not τ = (a + b)^(-1/2)."""
    if value.is_Pow and isinstance(value.base, Held | Terms | sp.Add) and (1 / value.exp).is_Integer:
        return name ** (1 / value.exp), value.base
    return name, value


def definition(symbol: sp.Symbol, meanings: Mapping[sp.Symbol, sp.Expr]) -> Relation:
    """With the other statistics by name, as the ȳ in s²."""
    others = (
        (s, *meaning.as_independent(sp.Sum, as_Add=False)) for s, meaning in meanings.items() if s != symbol
    )
    names = {total: s / factor for s, factor, total in others if isinstance(total, sp.Sum)}
    left, right = as_defined(symbol, meanings[symbol].xreplace(names))
    return Relation(left, "=", right)


def names_in(*parts: object) -> set[Hashable]:
    """The keys of the labels in some formulas, and `Expectation` if one is taken."""
    found: set[Hashable] = set()
    pending = [part for part in parts if isinstance(part, sp.Basic)]
    while pending:
        node = pending.pop()
        if type(node) is Label:
            found.add(node.key)
        else:
            pending += node.args
            if type(node) is Expectation:
                found.add(Expectation)
    return found


def plain(expr: sp.Basic) -> sp.Basic:
    """`expr` without the nodes that only arrange it."""
    if not has(expr, Terms, Factors, Held, Braced):
        return expr
    if isinstance(expr, Held | Braced):
        return plain(expr.args[0])
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(plain)
    parts = list(map(plain, expr.args))
    if isinstance(expr, Terms | Factors):
        return (build.add if isinstance(expr, Terms) else build.mul)(*parts)
    return build.rebuilt(expr, parts)


def number_or_matrix(rows: Sequence[object] | sp.MatrixBase) -> sp.Basic:
    """A list of entries is a column, and a matrix of one entry is that number."""
    matrix = sp.ImmutableMatrix(rows)
    return matrix if len(matrix) > 1 else matrix[0]


def entries_of(value: sp.Basic) -> list[sp.Expr]:
    """Of a matrix, row by row. A number is its only entry."""
    return list(value) if isinstance(value, sp.MatrixBase) else [value]
