"""Whether two formulas with matrices are equal, by multiplying everything out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import sympy as sp

from symprior.algebra import identities
from symprior.algebra.kernels import depends
from symprior.algebra.linear.coefficients import through_symbols
from symprior.algebra.linear.kernels import Power, powers_of
from symprior.algebra.linear.normal import is_symmetric, monomial
from symprior.algebra.linear.scopes import Scope
from symprior.core import matrices as m
from symprior.core.arrays import IndexSum
from symprior.core.clock import tick
from symprior.core.matrices import Matrix, shape_of, written_out
from symprior.core.repeats import bound_index
from symprior.core.shapes import inverse, minus, plus, substituted, times, transposed, whole, zeros

_MOST_INDICES = 4  # in one term


class _Summing(m.OfMatrix):
    """_Summing(limits): the term that has this factor is summed over the index."""


def are_the_same(a: sp.Expr, b: sp.Expr, variables: tuple[sp.Symbol, ...], scope: Scope) -> bool:
    """Equal or, given `variables`, the same but for a factor that is free of them."""
    return are_proportional(a, b, variables, scope) if variables else are_equal(a, b, scope)


def are_equal(a: sp.Expr, b: sp.Expr, scope: Scope) -> bool:
    """False means only that it was not shown."""
    if shape_of(a) != shape_of(b):
        return False
    if isinstance(a, m.Partitioned) and isinstance(b, m.Partitioned):
        pairs = zip(itertools.chain(*a.args), itertools.chain(*b.args), strict=True)
        return all(are_equal(*pair, scope) for pair in pairs)
    if scope.tidy(a) == scope.tidy(b):
        return True
    if isinstance(a, Matrix) or not any(side.has(sp.exp) or side.is_Mul or side.is_Pow for side in (a, b)):
        return vanishes(minus(a, b), scope)
    return (b != 0 and _is_one(_left_of(a / b, scope), scope)) or vanishes(a - b, scope)


def are_proportional(a: sp.Expr, b: sp.Expr, variables: Iterable[sp.Symbol], scope: Scope) -> bool:
    wanted, moving = tuple(variables), []
    for power in _left_of(a / b, scope):
        if depends(power.exponent, wanted) and depends(
            _multiplied_out(written_out(power.exponent), scope), wanted
        ):
            return False
        if depends(power.base, wanted):
            moving.append(power)
    return not moving or (
        len(moving) == 2 and len(wanted) == 1 and _cancel(moving[0], moving[1], wanted[0], scope)
    )


def _cancel(first: Power, second: Power, x: sp.Symbol, scope: Scope) -> bool:
    """As (R + Q)⁻ⁿ and (1 + Q/R)ⁿ do: each base is the same multiple of its value at 0."""
    if (
        first.indices
        or second.indices
        or scope.context.is_array(x)
        or not vanishes(first.exponent + second.exponent, scope)
    ):
        return False
    origin = zeros(shape_of(whole(x, scope.context)))
    a, b = (scope.tidy(substituted(power.base, x, origin)) for power in (first, second))
    return (
        not sp.Tuple(a, b).has(sp.zoo, sp.nan)
        and not any(vanishes(value, scope) for value in (a, b))
        and vanishes(first.base * b - second.base * a, scope)
    )


def _left_of(ratio: sp.Expr, scope: Scope) -> list[Power]:
    """The powers that do not cancel, by their names or by their definitions."""
    left = [power for power in powers_of(ratio, scope) if not vanishes(power.exponent, scope)]
    whole = sp.Mul(*(power.whole(scope) for power in left))
    return _left_of(written_out(whole), scope) if whole.has(m.Named) else left


def _is_one(powers: list[Power], scope: Scope) -> bool:
    flat = scope.flattened(sp.Mul(*(power.whole(scope) for power in powers)))
    return identities.are_equal(flat.formula, sp.S.One, flat.context)


def vanishes(expr: sp.Expr, scope: Scope) -> bool:
    """A matrix does if it does between any row and any column."""
    row, column = (
        m.MatrixVariable(sp.Symbol(name), m.Space.of("real", size)) if size != 1 else sp.S.One
        for name, size in zip(("_row", "_column"), shape_of(expr), strict=True)
    )
    number = times(transposed(row), expr, column)
    spellings = dict.fromkeys((number, spelt := written_out(number)))
    if any(_multiplied_out(e, scope) == 0 for e in spellings):
        return True
    plain = _with_plain_inverses(scope.tidy(spelt), scope)
    return plain not in spellings and _multiplied_out(plain, scope) == 0


def _with_plain_inverses(number: sp.Expr, scope: Scope) -> sp.Expr:
    """In place of A⁻¹, take A⁻¹ + B for a free matrix, so that (A⁻¹ + B)⁻¹ cancels it."""
    totals = (own.args[0] for own in number.atoms(m.Inverse) if isinstance(own.args[0], m.MatrixSum))
    for total in sorted(totals, key=sp.default_sort_key):
        for term in total.args:
            weight, word = monomial(term, scope.context)
            x = word[0].args[0] if word and isinstance(word[0], m.Inverse) else word[0] if word else None
            rest = plus(*(other for other in total.args if other != term))
            is_alone = len(word) == 1 and type(x) is m.MatrixVariable and not sp.Tuple(rest, weight).has(x)
            if (
                is_alone
                and x is not None
                and x.symbol.is_Symbol
                and (x.space.kind == "real" or is_symmetric(total, scope.context))
            ):
                value = times(1 / weight, minus(free := m.MatrixVariable(sp.Symbol("_total"), x.space), rest))
                return scope.tidy(
                    number.xreplace({total: free, x: value if x == word[0] else inverse(value)})
                )
    return number


def _multiplied_out(number: sp.Expr, scope: Scope) -> sp.Expr:
    terms = sp.Add.make_args(through_symbols(sp.expand, _Expansion(scope).of(scope.tidy(number))))
    return through_symbols(sp.cancel, sp.Add(*(_with_standard_indices(term, scope) for term in terms)))


class _Expansion:
    """Every sum over an index gets an index of its own, and a factor that says so."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.count = scope, itertools.count()

    def of(self, number: sp.Expr) -> sp.Expr:
        tick()
        if number.is_Add or number.is_Mul:
            return number.func(*map(self.of, number.args))
        if number.is_Pow and number.exp.is_Integer and number.exp > 0:
            return sp.Mul(*(self.of(number.base) for _ in range(number.exp)))
        if isinstance(number, IndexSum):
            bound, mark = self._fresh(number.limits)
            return mark * self.of(self.scope.tidy(number.term_at(bound)))
        if not isinstance(number, m.Trace):
            return number
        word = number.args[0].args if isinstance(number.args[0], m.MatrixProduct) else number.args[:1]
        for k, letter in enumerate(word):
            if parts := self._parts(letter):
                traces = (mark * m.Trace(m.MatrixProduct(*word[:k], p, *word[k + 1 :])) for mark, p in parts)
                return self.of(self.scope.tidy(sp.Add(*traces)))
        return number

    def _fresh(self, limits: sp.Tuple) -> tuple[sp.Dummy, sp.Expr]:
        bound = bound_index(f"_{next(self.count)}")
        return bound, _Summing(sp.Tuple(bound, *limits[1:]))

    def _parts(self, letter: Matrix) -> list[tuple[sp.Expr, sp.Expr]]:
        if isinstance(letter, m.MatrixSum):
            return [(sp.S.One, term) for term in letter.args]
        if isinstance(letter, m.Transposed):
            return [(mark, transposed(part)) for mark, part in self._parts(letter.args[0])]
        if not isinstance(letter, m.MatrixIndexSum | m.Column | m.Diagonal):
            return []
        bound, mark = self._fresh(letter.limits)
        unit = m.Unit(bound, letter.shape[0])
        frame = {m.Column: [unit], m.Diagonal: [unit, transposed(unit)]}.get(type(letter), [])
        return [(mark, times(letter.term_at(bound), *frame))]


def _with_standard_indices(term: sp.Expr, scope: Scope) -> sp.Expr:
    marks = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, _Summing)]
    for mark in marks:
        (bound, first, last), rest = mark.args[0], term / mark
        if bound not in rest.free_symbols:
            return sp.Add(
                *(_with_standard_indices(rest * t, scope) for t in sp.Add.make_args(last - first + 1))
            )
    if not marks or len(marks) > _MOST_INDICES:
        return term
    standard = [bound_index(f"_at{k}") for k in range(len(marks))]
    spellings = (
        scope.tidy(term.xreplace({mark.args[0][0]: new for mark, new in zip(order, standard, strict=True)}))
        for order in itertools.permutations(marks)
    )
    return min(spellings, key=lambda spelling: sp.default_sort_key(spelling.as_coeff_Mul()[1]))
