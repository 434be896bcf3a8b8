"""Whether a person's formula equals another, or is a positive multiple of it, at every point."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.conditions import relation, undecided_part
from symprior.algebra.entries import Totals, mentions, with_statistics_spelt_out, written_out
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.kernels import constant_and_kernel
from symprior.algebra.pointwise import Pointwise
from symprior.algebra.positivity import NONPOSITIVE
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import is_nonnegative, is_positive, sign
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.errors import InputError, UndecidedError
from symprior.core.witness import Witness

_TRIES = 24
_MOST_FACTORS = 30


@dataclass(frozen=True)
class Comparison:
    """With neither a condition nor a witness, the question is open."""

    condition: sp.Basic | None = None  # true exactly where the two agree
    witness: Witness | None = None  # of one point against equality, or of two against proportionality
    factor: sp.Expr | None = None  # ours over theirs, where they are proportional


def compare(
    theirs: sp.Expr,
    ours: sp.Expr,
    variables: Sequence[sp.Symbol] | None,
    setting: Pointwise,
    conditions: Sequence[sp.Basic] = (),
    *,
    ours_is_a_density: bool = False,
) -> Comparison:
    """Equality, or given `variables` proportionality, wherever both formulas are defined."""
    whole = setting.evaluate(theirs), setting.evaluate(ours)
    (left, right), moving, context = _in_plain_symbols(whole, variables or (), setting.context)
    if left.has(sp.Indexed) or right.has(sp.Indexed):
        factor = sp.S.One if left == right else None
    elif variables is None:
        factor = sp.S.One if are_equal(left, right, context) else None
    else:
        factor = constant_factor(right / left, moving, context)
    if factor is not None and factor.has(sp.I):
        raise InputError("The formula is not a real number: it takes the root of something negative.")
    if factor is None or sign(factor, context) <= NONPOSITIVE:
        sides = (
            (left, right)
            if left.free_symbols | right.free_symbols <= setting.context.declarations.keys()
            else whole
        )
        witness, _ = counterexample(
            *sides, setting.context, None if factor is not None else variables, conditions, _TRIES
        )
        if witness is not None:
            return Comparison(witness=witness if factor is None else replace(witness, slip="wrong sign"))
        elsewhere = setting.at_special_points(theirs, ours) if variables is None else False
        return Comparison(witness=elsewhere if isinstance(elsewhere, Witness) else None)
    is_own = factor.free_symbols <= setting.context.declarations.keys()
    shown = factor if is_own else None
    outcome = setting.at_special_points(
        theirs * setting.closed.adopt(factor if is_own else whole[1] / whole[0]), ours
    )
    if outcome is not True:
        return Comparison(witness=outcome or None)
    if (is_positive(factor, context) and is_positive(1 / factor, context)) or (
        ours_is_a_density and _is_a_positive_kernel(left, moving, context)
    ):
        return Comparison(sp.true, factor=shown)
    if not is_own:
        return Comparison()
    top, bottom = factor.as_numer_denom()
    return Comparison(relation(undecided_part(top * bottom, context)), factor=shown)


def _in_plain_symbols(
    sides: tuple[sp.Expr, sp.Expr], variables: Sequence[sp.Symbol], context: Context
) -> tuple[Sequence[sp.Expr], list[sp.Symbol], Context]:
    """The sides with symbols for their entries and sums; the variables, with every symbol that moves with one."""
    moving = [*variables]
    moving += [
        s for s, d in context.declarations.items() if d.meaning is not None and mentions(d.meaning, variables)
    ]
    if not sp.Tuple(*sides).has(sp.Indexed):
        return [_with_short_products_opened(side) for side in sides], moving, context
    with contextlib.suppress(UndecidedError):  # unless the samples are short and of known size
        short, entries, wider = written_out(with_statistics_spelt_out(sp.Tuple(*sides), context), {}, context)
        return short, moving + [s for s, entry in entries.items() if mentions(entry, variables)], wider
    try:
        totals = Totals(context)
        hidden = [totals.hidden(side) for side in sides]
    except UndecidedError:
        return sides, moving, context  # left to be tried on a small sample
    return hidden, moving + totals.moving_with(variables), totals.context


def _with_short_products_opened(formula: sp.Expr) -> sp.Expr:
    """A person writes the likelihood of a few observations factor by factor."""
    if not formula.has(DataProduct):
        return formula
    return sp.Mul(
        *(
            f.factors() if isinstance(f, DataProduct) and len(f.table.rows) <= _MOST_FACTORS else f
            for f in sp.Mul.make_args(formula)
        )
    )


def _is_a_positive_kernel(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> bool:
    constant = constant_and_kernel(formula, variables, context)[0]
    return is_nonnegative(formula, context) and is_positive(constant, context)
