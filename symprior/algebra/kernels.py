"""Separating what depends on some variables from what does not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import sympy as sp

from symprior.algebra import special
from symprior.algebra.polynomials import LARGEST_EXPANDED_POWER
from symprior.algebra.positivity import ZERO
from symprior.algebra.products import Product, expanded, multiplied, product, summed
from symprior.algebra.signs import sign
from symprior.core import build
from symprior.core.arrays import stem, whole_array
from symprior.core.caches import as_sympy_does
from symprior.core.contents import has, symbols_in
from symprior.core.context import Context

Variables = tuple[sp.Symbol, ...]


def depends(expr: sp.Basic, variables: Iterable[sp.Symbol]) -> bool:
    """A formula in one entry of an array depends on that array."""
    used, variables = symbols_in(expr), tuple(variables)
    return not (used.isdisjoint(variables) and _arrays_behind(used).isdisjoint(variables))


@as_sympy_does
def _arrays_behind(symbols: frozenset[sp.Basic]) -> frozenset[sp.Symbol]:
    return frozenset(whole_array(stem(s)) for s in symbols if s.is_Symbol and s.name[-1] == "]")


def factors_holding(expr: sp.Expr, variables: Iterable[sp.Symbol]) -> sp.Expr:
    """For variables that may be whole arrays, which SymPy's `as_independent` does not see in their entries."""
    variables = tuple(variables)
    return sp.Mul(*(factor for factor in sp.Mul.make_args(expr) if depends(factor, variables)))


def split_product(expr: sp.Expr, variables: Iterable[sp.Basic]) -> tuple[sp.Expr, sp.Expr]:
    """The factors that are free of the variables, and the others, each left as it is written."""
    variables, factors = set(variables), sp.Mul.make_args(expr)
    fixed, moving = sp.sift(factors, lambda factor: variables.isdisjoint(symbols_in(factor)), binary=True)
    return build.mul(*fixed), build.mul(*moving)


def separate(form: Product, variables: Variables) -> tuple[Product, Product]:
    """The factor free of `variables`, and the kernel."""
    constant, kernel = {}, {}
    for base, exponent in form.powers.items():
        if depends(base, variables):
            kernel[base] = exponent
            continue
        if exponent.is_Rational:
            constant[base] = exponent
            continue
        terms = sp.Add.make_args(exponent)
        moving = build.add(*(term for term in terms if depends(term, variables)))
        if moving is not sp.S.Zero:
            kernel[base] = moving
        if (fixed := build.sub(exponent, moving)) is not sp.S.Zero:
            constant[base] = fixed
    return Product(form.number, constant), Product(powers=kernel)


def constant_and_kernel(
    expr: sp.Expr, variables: Iterable[sp.Symbol], context: Context
) -> tuple[sp.Expr, sp.Expr]:
    """`separate`, from a formula to formulas."""
    constant, kernel = separate(product(expr, context), tuple(variables))
    return constant.expr, kernel.expr


def keeps_one_sign(expr: sp.Expr, variables: Iterable[sp.Symbol], context: Context) -> bool:
    """Whether `expr` is shown not to change sign as the variables move."""
    moving = split_product(expr, variables)[1]
    return len(sign(moving, context) - ZERO) < 2 or (
        len(sign(separate(product(moving, context), tuple(variables))[1].expr, context) - ZERO) < 2
    )


def is_multiplied_out(base: sp.Expr, exponent: sp.Expr) -> bool:
    return bool(base.is_Add and exponent.is_Integer and 0 < exponent <= LARGEST_EXPANDED_POWER)


def linear_terms(
    form: Product, variables: Variables, context: Context, keep: Iterable[sp.Expr] = ()
) -> list[tuple[Product, Product]]:
    """`form` as a sum of constant × kernel, with whole powers of sums multiplied out, except `keep`."""
    sums = [
        b
        for b, e in form.powers.items()
        if is_multiplied_out(b, e) and depends(b, variables) and b not in keep
    ]
    terms = [separate(form.without(*sums), variables)]
    for base in sums:
        parts = _gathered([separate(product(term, context), variables) for term in base.args], context)
        for _ in range(form.powers[base]):
            pairs = (
                (multiplied([c1, c2], context), multiplied([k1, k2], context))
                for c1, k1 in terms
                for c2, k2 in parts
            )
            terms = _gathered(pairs, context)
    return terms


def _gathered(terms: Iterable[tuple[Product, Product]], context: Context) -> list[tuple[Product, Product]]:
    groups: dict[frozenset[tuple[sp.Expr, sp.Expr]], tuple[list[Product], Product]] = {}
    for constant, kernel in terms:
        if kernel.number != 1:
            constant, kernel = (
                multiplied([constant, Product(kernel.number)], context),
                Product(powers=kernel.powers),
            )
        groups.setdefault(frozenset(kernel.powers.items()), ([], kernel))[0].append(constant)
    totals = ((summed(constants, context), kernel) for constants, kernel in groups.values())
    return [(constant, kernel) for constant, kernel in totals if constant.number]


def coefficients(expr: sp.Expr, variables: Variables, context: Context) -> dict[sp.Expr, sp.Expr]:
    """`expr` as a sum of coefficient × statistic; the statistic 1 holds the constant term."""
    found: dict[sp.Expr, list[sp.Expr]] = {}
    for term in sp.Add.make_args(expr):
        if not depends(term, variables):
            parts = [(term, sp.S.One)]
        else:
            parts = [(c.expr, k.expr) for c, k in linear_terms(product(term, context), variables, context)]
        for constant, statistic in parts:
            found.setdefault(statistic, []).append(constant)
    totals = ((statistic, build.add(*constants)) for statistic, constants in found.items())
    return {statistic: c for statistic, c in totals if product(c, context).number}


@dataclass(frozen=True)
class Kernel:
    """The normal form  Π base**power × exp(Σ coefficient × statistic),  free of constant factors.

    It serves integration, recognition and conjugacy alike. A factor such as z^x is in `exponent`, as
    the statistic x with the coefficient log z.
    """

    powers: Mapping[sp.Expr, sp.Expr]
    exponent: Mapping[sp.Expr, sp.Expr]

    @staticmethod
    def of(form: Product, variables: Variables, context: Context) -> Kernel:
        powers: dict[sp.Expr, sp.Expr] = {}
        exponent: dict[sp.Expr, sp.Expr] = {}
        for base, power in separate(form, variables)[1].powers.items():
            if has(power, sp.sin, sp.cos):
                power = expanded(special.with_angles_expanded(power), context)
            for statistic, amount in coefficients(power, variables, context).items():
                if depends(base, variables) and statistic == 1:
                    powers[base] = amount
                elif statistic != 1:
                    if depends(base, variables):
                        statistic = build.mul(statistic, build.call(sp.log, base))
                    else:
                        amount = build.mul(amount, build.call(sp.log, base))
                    exponent[statistic] = build.add(exponent.get(statistic, sp.S.Zero), amount)
        for base in [b for b, power in powers.items() if not power.is_Integer and build.neg(b) in powers]:
            if base in powers:  # and not yet merged into its opposite
                powers[base] += powers.pop(-base)  # a sign is a constant factor
        return Kernel(powers, exponent)

    @property
    def statistics(self) -> dict[sp.Expr, sp.Expr]:
        """The logarithm of the kernel, as a coefficient for each statistic."""
        found = dict(self.exponent)
        for base, power in self.powers.items():
            found[sp.log(base)] = found.get(sp.log(base), sp.S.Zero) + power
        return found
