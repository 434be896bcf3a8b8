"""Numbers as a page has them: the user's own, in decimals if they typed decimals, and rounded if they are long.

A number that is to be printed as a decimal becomes a Float here. The record keeps the exact one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import mpmath
import sympy as sp

from symprior.core.data_product import NUMERICAL, DataProduct, with_sums_over_data
from symprior.core.display import Held, Inert, SideBySide, plain
from symprior.core.matrices import has_matrices
from symprior.numeric.crosscheck import value_at

_LONGEST_TYPED, _LONGEST_FOUND = 14, 7  # digits of a decimal that is given in full: an exact one, and a value
_LONG_FRACTION, _LONG_INTEGER = 10**6, 10**12
_LONGEST_SURD = 50  # in decimals: √(21/2) stays, and √40697 does not
_PRECISION = 30


@dataclass(frozen=True)
class Numbers:
    places: int = 0
    is_exact: bool = False  # in marking, where rounding could hide the very difference that is at issue

    def shown(self, expr: sp.Basic) -> sp.Basic:
        if expr.is_Rational:
            return self._number(expr)
        if isinstance(expr, sp.MatrixBase):
            return expr.applyfunc(self.shown)
        if (
            not expr.args
            or isinstance(expr, DataProduct)
            or not any(n.is_Float or self._changes(n) for n in expr.atoms(sp.Rational, sp.Float))
        ):
            return expr
        if _is_worked_out(expr) and not self.is_exact and any(map(self._rounds, expr.atoms(sp.Number))):
            return self._decimal(expr)  # π²/6 - 1.635 would have lost its digits
        if expr.is_Mul:
            return self._product(expr)
        args = [arg if _is_a_plain_half(arg, expr) else self.shown(arg) for arg in expr.args]
        return _rebuilt(expr, args)

    def _rounds(self, number: sp.Number) -> bool:
        return has_rounding(self.shown(number))

    def _decimal(self, expr: sp.Expr) -> sp.Expr:
        value = value_of(expr, {})
        return expr if value is None else self.shown(value)

    def _changes(self, number: sp.Rational) -> bool:
        if self.places and number.q > 1:
            return is_short_decimal(number) or not (self.is_exact or is_simple(number))
        limit = _LONG_FRACTION if number.q > 1 else _LONG_INTEGER
        return not self.is_exact and max(abs(number.p), number.q) >= limit

    def _number(self, number: sp.Rational) -> sp.Expr:
        may_be_typed = self.is_exact or 10**self.places % number.q == 0
        return sp.Float(number, _PRECISION if may_be_typed else 17) if self._changes(number) else number

    def _product(self, expr: sp.Mul) -> sp.Expr:
        """Surds and the fraction beside them are one constant, which is kept or rounded as a whole."""
        coefficient, others = expr.as_coeff_Mul()[0], [f for f in expr.args if not f.is_Number]
        surds = [f for f in others if f.is_Pow and f.is_number and not f.has(sp.Function)]
        limit = _LONGEST_SURD if self.places else _LONG_FRACTION
        if surds and all(
            max(abs(n.p), n.q) < limit for n in sp.Tuple(coefficient, *surds).atoms(sp.Rational)
        ):
            kept = [coefficient, *surds]
        elif surds and not self.is_exact:
            kept = [sp.Mul(coefficient, *surds).evalf(_PRECISION)]
        else:
            kept = [coefficient if abs(coefficient) == sp.S.Half else self.shown(coefficient), *surds]
        factors = [*(k for k in kept if k != 1), *(self.shown(f) for f in others if f not in surds)]
        return sp.Mul(*factors, evaluate=False)

    def digits(self, number: sp.Float) -> tuple[str, int | None]:
        """Of a number that is not negative, and its power of ten if it needs one."""
        is_whole = not is_rounded(number)
        count = _LONGEST_TYPED if is_whole else self._significant(number)
        text = mpmath.nstr(number._to_mpmath(110), count, min_fixed=-6, max_fixed=12, strip_zeros=is_whole)
        digits, _, power = text.partition("e")
        return digits.removesuffix(".0").removesuffix("."), int(power) if power else None

    def _significant(self, number: sp.Float) -> int:
        """Four, three decimals, and as many as were typed; and enough that a probability short of 1 is seen to be."""
        whole = len(str(int(number))) if 1 <= number < _LONG_INTEGER else 0
        typed = self.places + int(mpmath.floor(mpmath.log10(number))) + 1 if 0 < number < _LONG_INTEGER else 0
        nines = int(-mpmath.log10(1 - number)) + 2 if 0.99 < number < 1 - 1e-14 else 0
        return max(6 if self.is_exact else 4, whole + 3 * bool(whole), typed, nines)


EXACT = Numbers(is_exact=True)


def is_simple(number: sp.Basic) -> bool:
    """2/3 says more than 0.6667 does."""
    return bool(number.is_Rational and number.q < 10 and abs(number.p) < 10)


def is_short_decimal(number: sp.Rational) -> bool:
    return 10**40 % number.q == 0 and not is_rounded(sp.Float(number, _PRECISION))


def is_rounded(number: sp.Float) -> bool:
    """Whether its digits go on beyond those of a short decimal. A double is right only to its last place."""
    digits, slack = (_LONGEST_FOUND, 1e-15) if number._prec < 90 else (_LONGEST_TYPED, 1e-27)
    with mpmath.workdps(_PRECISION + 5):
        value = number._to_mpmath(number._prec)
        return bool(abs(mpmath.mpf(mpmath.nstr(value, digits)) - value) > slack * abs(value))


def as_decimal(number: sp.Float) -> sp.Expr:
    """The short decimal that it is, if it is one."""
    return number if is_rounded(number) else sp.Rational(mpmath.nstr(number._to_mpmath(110), _LONGEST_TYPED))


def has_rounding(shown: sp.Basic) -> bool:
    return any(map(is_rounded, shown.atoms(sp.Float)))


def value_of(expr: sp.Basic, named: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr | None:
    """The number that a formula comes to, exactly if it is rational; None if it has a symbol or an integral."""
    expr = plain(expr)
    if (
        not isinstance(expr, sp.Expr)
        or expr.is_Matrix
        or has_matrices(expr)
        or expr.has(*NUMERICAL, Inert, sp.Limit, sp.oo, -sp.oo)
    ):
        return None
    if not expr.free_symbols <= named.keys():
        return None
    if (exact := with_numbers(expr, named)).is_Rational:
        return exact
    value = value_at(expr, named)
    return sp.Float(value, 17) if mpmath.isfinite(value) and mpmath.im(value) == 0 else None


def with_numbers(expr: sp.Basic, named: Mapping[sp.Symbol, sp.Expr]) -> sp.Basic:
    """With the numbers in place of their names. Arithmetic is done, but no factorial or large power."""
    if isinstance(expr, DataProduct):
        expr = expr.by_name()
    elif any(log.args[0].has(DataProduct) for log in expr.atoms(sp.log)):
        expr = with_sums_over_data(expr.xreplace({own: own.by_name() for own in expr.atoms(DataProduct)}))
    if not named or not expr.has(*named):
        return expr
    if expr in named:
        return named[expr] if named[expr].is_Number else sp.Float(value_at(named[expr], {}), 17)
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: with_numbers(entry, named))
    args = [with_numbers(arg, named) for arg in expr.args]
    is_costly = (
        expr.exp.has(*named) if expr.is_Pow else isinstance(expr, sp.Function) and expr.func is not sp.exp
    )
    return expr.func(*(map(_held, args) if is_costly else args))


def _held(arg: sp.Basic) -> sp.Basic:
    if not arg.is_Number:
        return arg
    return -Held(-arg) if arg.is_negative else Held(arg)


def _is_worked_out(expr: sp.Basic) -> bool:
    """Whether it is a number with nothing in it that is meant to be seen."""
    return bool(
        isinstance(expr, sp.Expr)
        and expr.is_number
        and not expr.has(Inert, sp.beta, *NUMERICAL, sp.oo, -sp.oo)
    )


def _is_a_plain_half(part: sp.Basic, whole: sp.Basic) -> bool:
    """The half of a root, of (n - 1)/2, or in front of a square."""
    if isinstance(whole, SideBySide):
        return part == -sp.S.Half
    if whole.is_Pow:
        return part is whole.exp and part in (sp.S.Half, -sp.S.Half)
    is_half = whole.is_Add and part.is_Rational and part.q == 2
    return bool(is_half and any(abs(t.as_coeff_Mul()[0]) == sp.S.Half for t in whole.args if t is not part))


def _rebuilt(expr: sp.Basic, args: list[sp.Basic]) -> sp.Basic:
    if args == list(expr.args):
        return expr
    if isinstance(expr, sp.Add | sp.Pow | sp.Function | sp.Rel | sp.Min | sp.Max):
        return expr.func(*args, evaluate=False)
    return expr.func(*args)
