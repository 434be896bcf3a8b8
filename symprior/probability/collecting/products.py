"""Collecting the powers in a product over indices, wherever the variables can be parted from the entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.linearity import by_shares, by_two_values, product_over, sum_over
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import size, tidy_kernel
from symprior.core.arrays import IndexProduct, IndexSum
from symprior.core.display import Indicator
from symprior.core.repeats import Repeated, closed, factors_of, moving, outermost
from symprior.numeric.columns import Columns
from symprior.probability.collecting.least_squares import Squares
from symprior.probability.collecting.statistics import Names

Linear = dict[sp.Expr, sp.Expr]  # each function of the variables, with the term whose sum is its coefficient


def collected(whole: sp.Expr, variables: Sequence[sp.Symbol], names: Names, *, exact: bool) -> sp.Expr:
    """Unless `exact`, without its constant factors. A line that cannot be parted stays a product."""
    found = []
    for line in factors_of(whole, names.context):
        if not line.indices:
            exponents, rest = _exponents(line.term)
            exponent = sp.Add(*exponents)
            exponent = exponent if exponent.has(sp.Pow) else sp.collect(exponent, variables, sp.factor_terms)
            found.append(sp.powsimp(rest, combine="exp") * sp.exp(exponent))
            continue
        constant, kernel = line.term.as_independent(*variables, as_Add=False)
        options = (
            _Parted.of(line._replace(term=form), tuple(variables)) for form in _forms(kernel, line, variables)
        )
        if (parted := next(filter(None, options), None)) is not None:
            found.append(parted.total(names, exact))
            constant *= parted.constant
        else:
            more, neat = tidy_kernel(kernel, tuple(variables), line.context)
            constant, kernel = (
                (constant * more, neat) if 2 * size(neat) < size(kernel) else (constant, kernel)
            )
            found.append(closed(IndexProduct, kernel, line.indices, names.context))
        found += [_constant(constant, line, names)] if exact else []
    return sp.Mul(*found)


def _constant(term: sp.Expr, line: Repeated, names: Names) -> sp.Expr:
    """With observed data a product is kept as the sum of its logarithms, which a float can hold."""
    found, context = product_over(term, line.indices, line.context), names.context

    def named(node: sp.Expr) -> sp.Expr:
        if not (context.has_data and Columns(context).has_numbers_for(node)):
            return names.of(node) if isinstance(node, IndexSum) else node
        logs = (
            sum_over(sp.log(t), indices, inside, as_it_is=True)
            for t, indices, inside in factors_of(node, context)
        )
        return sp.exp(names.of_sums(sp.Add(*logs))) if isinstance(node, IndexProduct) else names.of(node)

    return found.xreplace({node: named(node) for node in outermost(found)})


def _forms(term: sp.Expr, line: Repeated, variables: Sequence[sp.Symbol]) -> Iterator[sp.Expr]:
    """One factor for each value of a 0-1 entry, raised to 1 where it has that value; the term; or the same by cases."""
    switches = (
        x for x in moving(term, line.indices) if x not in variables and listed(line.context[x]) == [0, 1]
    )
    yield from (by_two_values(term, x) for x in switches)
    yield term
    if term.has(sp.Piecewise):
        yield by_shares(term)


def _exponents(term: sp.Expr, power: sp.Expr = sp.S.One) -> tuple[list[sp.Expr], sp.Expr]:
    """The terms under exp as they were typed, since the canonical form would multiply out a square; and the rest."""
    exponents, rest = [], sp.S.One
    for factor in sp.Mul.make_args(term):
        if isinstance(factor, sp.exp):
            exponents += [power * part for part in sp.Add.make_args(factor.args[0])]
        elif (
            factor.is_Pow
            and (factor.base.is_Mul or isinstance(factor.base, sp.exp))
            and factor.base.has(sp.exp)
        ):
            more, other = _exponents(factor.base, power * factor.exp)
            exponents, rest = exponents + more, rest * other
        else:
            rest *= factor**power
    return exponents, rest


@dataclass
class _Parted:
    """A typical term as constant × Π base^(linear) × exp(Σ scale × squares), with no entry in any base or scale."""

    line: Repeated
    variables: tuple[sp.Symbol, ...]
    constant: sp.Expr = sp.S.One
    powers: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    squares: list[tuple[sp.Expr, Squares, sp.Expr]] = field(
        default_factory=list
    )  # each with its scale and itself

    @staticmethod
    def of(line: Repeated, variables: tuple[sp.Symbol, ...]) -> _Parted | None:
        exponents, rest = _exponents(line.term)
        form, found = product(rest, line.context), _Parted(line, variables)
        found.constant = form.number
        for base, power in form.powers.items():
            fixed, own = power.as_independent(*variables, as_Add=True)
            if base is sp.E:
                exponents += sp.Add.make_args(power)
            elif not depends(base, variables):
                found.constant *= base**fixed
                found.powers |= {} if own == 0 or found.moves(base) else {base: own}
                exponents += [own * sp.log(base)] if own != 0 and found.moves(base) else []
            elif found.moves(base):
                return None
            else:
                found.powers[base] = power
        fixed, own = sp.Add(*(term for term in exponents if not found.took_as_square(term))).as_independent(
            *variables, as_Add=True
        )
        found.constant, found.powers[sp.E] = found.constant * sp.exp(fixed), own
        is_parted = not any(found.moves(g) for power in found.powers.values() for g in found.linear(power))
        return found if is_parted and form.number > 0 else None

    def moves(self, expr: sp.Expr) -> bool:
        return bool(moving(expr, self.line.indices))

    def linear(self, expr: sp.Expr) -> Linear:
        return coefficients(expr, self.variables, self.line.context)

    def took_as_square(self, term: sp.Expr) -> bool:
        factors, (_, indices, context) = sp.Mul.make_args(term), self.line
        mixed = [f for f in factors if self.moves(f) and depends(f, self.variables)]
        if len(mixed) != 1 or not (mixed[0].is_Pow and mixed[0].exp == 2):
            return False
        parts = coefficients(mixed[0].base, moving(mixed[0], indices), context)
        weight = sp.Mul(*(f for f in factors if self.moves(f) and f is not mixed[0]))
        if any(depends(column, self.variables) for column in parts) or not is_nonnegative(weight, context):
            return False
        response = sp.Add(*(c * column for column, c in parts.items() if not depends(c, self.variables)))
        way = -1 if response.could_extract_minus_sign() else 1
        columns = {column: -way * c for column, c in parts.items() if depends(c, self.variables)}
        scale = sp.Mul(*(f for f in factors if not self.moves(f)))
        self.squares.append((scale, Squares(weight, way * response, columns, indices, context), term))
        return True

    def total(self, names: Names, exact: bool) -> sp.Expr:
        """The product of all but the constant. One unknown in a square with a known scale needs no least squares."""
        exponent = self._summed(self.linear(self.powers[sp.E]), names)
        for scale, squares, term in self.squares:
            if exact or len(squares.columns) > 1 or depends(scale, self.variables):
                exponent += scale * squares.decomposed(names)
            else:
                exponent += self._summed({g: x for g, x in self.linear(term).items() if g != 1}, names)
        powers = (
            base ** self._summed(self.linear(p), names) for base, p in self.powers.items() if base is not sp.E
        )
        return sp.Mul(*powers, sp.exp(exponent))

    def _summed(self, linear: Linear, names: Names) -> sp.Expr:
        return sp.Add(*(g * self._sum(term, names) for g, term in linear.items()))

    def _sum(self, term: sp.Expr, names: Names) -> sp.Expr:
        """Term by term, unless that would hide its sign, as of Σ (mᵢ - yᵢ)."""
        _, indices, context = self.line
        term = min(term, sp.expand_mul(term), key=size) if term.has(Indicator) else term
        if term.is_Add:
            for way in (1, -1):
                signs = [is_nonnegative(way * part, context) for part in term.args]
                if not all(signs) and self.moves(term) and is_nonnegative(way * term, context):
                    scale, rest = (way * term).as_content_primitive()
                    return way * scale * names.of_sums(sum_over(rest, indices, context, as_it_is=True))
            return sp.Add(*(self._sum(part, names) for part in term.args))
        return names.of_sums(sum_over(term, indices, context, as_it_is=True))
