"""A density with matrices as powers: each base once, and one exponential."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coefficients import common_factor, divided, is_negative, neat, through_symbols
from symprior.algebra.linear.scopes import Scope
from symprior.core.arrays import Index, IndexProduct, IndexSum, letters_in, reindexed
from symprior.core.caches import cached
from symprior.core.display import plain
from symprior.core.matrices import numbers_of_matrices
from symprior.core.repeats import closed, factors_of, moving


class Power(NamedTuple):
    """One for each value of `indices`. An exponential has none: its exponent holds the sum."""

    base: sp.Expr
    exponent: sp.Expr
    indices: tuple[Index, ...] = ()

    def whole(self, scope: Scope) -> sp.Expr:
        if moving(self.exponent, self.indices) or not self.indices:
            return closed(IndexProduct, self.base**self.exponent, self.indices, scope.context)
        return closed(IndexProduct, self.base, self.indices, scope.context) ** self.exponent

    def logarithm(self, scope: Scope) -> sp.Expr:
        return closed(IndexSum, self.exponent * sp.log(self.base), self.indices, scope.context)


@cached
def powers_of(formula: sp.Expr, scope: Scope) -> tuple[Power, ...]:
    found: dict[tuple[sp.Expr, tuple[Index, ...]], sp.Expr] = {}
    letters: dict[tuple[sp.Expr, sp.Expr], Index] = {}
    for term, indices, context in factors_of(scope.tidy(plain(formula)), scope.context):
        inside = replace(scope, context=context)
        for base, exponent in _powers(term, sp.S.One, inside):
            own = _needed(base, indices)
            exponent = closed(IndexSum, exponent, [i for i in indices if i not in own], context)
            if len(own) == 1:  # Π over j and Π over k may be one product
                first = letters.setdefault((own[0].first, own[0].last), own[0])
                base, exponent = _in_the_letter(sp.Tuple(base, exponent), own[0], first, inside)
                own = (first,)
            found[base, own] = found.get((base, own), 0) + exponent
    powers = (
        Power(base, gathered(scope.tidy(e), base is sp.E), indices) for (base, indices), e in found.items()
    )
    return tuple(power for power in powers if power.exponent != 0)


def _in_the_letter(expr: sp.Basic, old: Index, new: Index, scope: Scope) -> sp.Basic:
    moved = reindexed(expr, {old.symbol.name: new.symbol})
    return expr if old == new else scope.context.having(moved).adopt(moved)


def _needed(base: sp.Expr, indices: tuple[Index, ...]) -> tuple[Index, ...]:
    """Those that the base moves with, and those that their ranges do."""
    letters = letters_in(base)
    for index in reversed(indices):
        letters |= letters_in(index.last) if index.symbol.name in letters else set()
    return tuple(index for index in indices if index.symbol.name in letters)


def _powers(expr: sp.Expr, outer: sp.Expr, scope: Scope) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """A product under a power is taken apart only if its factors are positive, or the power is whole."""
    base, exponent = (
        (sp.E, expr.args[0]) if isinstance(expr, sp.exp) else expr.args if expr.is_Pow else (expr, 1)
    )
    if expr.is_Rational and expr > 0:
        yield from ((sp.Integer(p), k * outer) for p, k in sp.factorrat(expr, limit=1000).items())
    elif expr.is_Mul:
        apart = [f for f in expr.args if outer.is_integer or scope.is_positive(f)]
        yield from (power for factor in apart for power in _powers(factor, outer, scope))
        if rest := [f for f in expr.args if f not in apart]:
            yield sp.Mul(*rest), outer
    elif base is sp.E:
        yield base, exponent * outer
    elif exponent != 1 and (outer.is_integer or scope.is_positive(base)):
        yield from _powers(base, exponent * outer, scope)
    else:
        yield expr, outer


def gathered(exponent: sp.Expr, is_of_e: bool = True) -> sp.Expr:
    """Like terms together. In an exponential, what all of them share stands in front."""
    if not is_of_e:
        return through_symbols(sp.expand_mul, exponent)
    terms: dict[sp.Expr, sp.Expr] = {}
    for term in terms_in(exponent):
        statistic = sp.Mul(*(f for f in sp.Mul.make_args(term) if numbers_of_matrices(f)))
        terms[statistic] = terms.get(statistic, 0) + divided(term, statistic)
    own = {statistic: c for statistic, number in terms.items() if (c := neat(number)) != 0}
    if len(own) < 2:
        return sp.Add(*(c * statistic for statistic, c in own.items()))
    shared = common_factor(list(own.values()))
    shared *= -1 if all(is_negative(divided(c, shared)) for c in own.values()) else 1
    return shared * sp.Add(*(divided(c, shared) * statistic for statistic, c in own.items()))


def terms_in(total: sp.Expr) -> Iterator[sp.Expr]:
    """A number times a sum of statistics is multiplied out, and nothing else is."""
    for term in sp.Add.make_args(total):
        own = [f for f in sp.Mul.make_args(term) if numbers_of_matrices(f)]
        if len(own) == 1 and own[0].is_Add:
            yield from (part * divided(term, own[0]) for part in terms_in(own[0]))
        else:
            yield term


def collected(formula: sp.Expr, scope: Scope) -> sp.Expr:
    return sp.Mul(*(power.whole(scope) for power in powers_of(formula, scope)))


def logarithm(formula: sp.Expr, scope: Scope) -> sp.Expr:
    """Numbers with one exponent share a logarithm: (n/2) log(2πv)."""
    powers = powers_of(formula, scope)
    exponent = next((power.exponent for power in powers if power.base is sp.pi), None)
    alike = [
        p
        for p in powers
        if p.exponent == exponent and p.base.is_Atom and p.base is not sp.E and not p.indices
    ]
    joined = [Power(sp.Mul(*(power.base for power in alike)), exponent)] if alike else []
    return scope.tidy(
        sp.Add(*(p.logarithm(scope) for p in (*joined, *(p for p in powers if p not in alike))))
    )


def separated(formula: sp.Expr, variables: Iterable[sp.Symbol], scope: Scope) -> tuple[sp.Expr, sp.Expr]:
    """The factor that is free of the variables, and the kernel."""
    wanted, parts = tuple(variables), ([], [])  # type: ignore[var-annotated]
    for power in powers_of(formula, scope):
        if depends(power.base, wanted):
            parts[1].append(power.whole(scope))
            continue
        terms = list(terms_in(power.exponent))
        for part, moves in zip(parts, (False, True), strict=True):
            exponent = sp.Add(*(term for term in terms if depends(term, wanted) == moves))
            if exponent != 0:
                part.append(power._replace(exponent=gathered(exponent, power.base is sp.E)).whole(scope))
    return sp.Mul(*parts[0]), sp.Mul(*parts[1])


def line_by_line(formula: sp.Expr, array: sp.Symbol, scope: Scope) -> sp.Expr:
    """With a product in place of each power whose exponent is a sum over the array."""

    def spread(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        own = [f for f in sp.Mul.make_args(exponent) if array in f.free_symbols]
        if exponent.is_Add or (len(own) == 1 and own[0].is_Add):
            return sp.Mul(*(spread(base, term) for term in terms_in(exponent)))
        if len(own) == 1 and isinstance(own[0], IndexSum):
            return IndexProduct(spread(base, divided(exponent, own[0]) * own[0].term), own[0].limits)
        return base**exponent

    powers = powers_of(formula, scope)
    return sp.Mul(*(p.whole(scope) if p.indices else spread(p.base, p.exponent) for p in powers))
