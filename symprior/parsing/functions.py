"""The functions and constants that text may name, and guards against numbers too large to hold."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp

from symprior.core import functions
from symprior.core.sizes import large_part

MOST_DIGITS = 4_000  # Python refuses to print an integer of more than 4,300
LARGEST_EXPONENT = 10**7
_FINEST_ROOT = 1_000  # SymPy takes a q-th root of a number through powers up to the q-th


class Refused(Exception):
    """The reader adds the place in the text."""


class Large(sp.Symbol):
    """A positive number in disguise, since SymPy works out 1000000! and 0.3^1000000 at sight."""

    @property
    def value(self) -> sp.Rational:
        return sp.Rational(self.name)


def disguised(expr: sp.Expr) -> sp.Expr:
    if (size := large_part(expr)) is None:
        return expr
    constant, rest = expr.as_coeff_Add()
    return rest + sp.sign(constant) * Large(str(size), positive=True, integer=size.is_Integer or None)


class Call(NamedTuple):
    build: Callable[..., sp.Expr]
    counts: range = range(1, 2)  # how many arguments it takes
    largest: int | None = None  # of a number among them


def _variable(symbol: sp.Expr) -> sp.Symbol:
    if not symbol.is_Symbol:
        raise Refused(f"{symbol} stands where the name of a variable belongs.")
    return symbol


def _derivative(expr: sp.Expr, x: sp.Expr, order: sp.Expr = sp.S.One) -> sp.Expr:
    if not (order.is_Integer and 0 < order <= 8):
        raise Refused("The order of a derivative must be a whole number from 1 to 8.")
    return sp.Derivative(expr, (_variable(x), order))


def _lambert(z: sp.Expr, branch: sp.Expr = sp.S.Zero) -> sp.Expr:
    if branch not in (0, -1):
        raise Refused("The real branches of Lambert's function are 0 and -1.")
    return functions.lambert(z, branch)


def _piecewise(*args: sp.Basic) -> sp.Expr:
    pairs = [*zip(args[::2], args[1::2], strict=False), (args[-1] if len(args) % 2 else 0, sp.true)]
    if not all(isinstance(v, sp.Expr | int) and not isinstance(c, sp.Expr) for v, c in pairs):
        raise Refused("Write piecewise(value, condition, ..., value otherwise).")
    return sp.Piecewise(*pairs)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return _exp(exponent)
    if exponent.has(Large):
        raise Refused("This power is too large.")
    if (
        base.is_Rational
        and MOST_DIGITS < digits(base) * (large_part(exponent) or 0) <= digits(base) * LARGEST_EXPONENT
    ):
        exponent = disguised(exponent)
    elif base.is_number and exponent.is_Rational and exponent.q > _FINEST_ROOT:
        exponent = sp.sign(exponent) * Large(str(abs(exponent)), positive=True)
    _guard_power(base, exponent)
    return base**exponent


def _exp(exponent: sp.Expr) -> sp.Expr:
    for term in sp.Add.make_args(exponent):
        for call in term.atoms(sp.log):  # SymPy turns exp(k log a) into a**k
            _guard_power(call.args[0], term.as_coeff_Mul()[0])
    return sp.exp(exponent)


def _guard_power(base: sp.Expr, exponent: sp.Expr) -> None:
    size = max(abs(term.as_coeff_Mul()[0]) for term in sp.Add.make_args(exponent))
    numbers = [
        b for b, _ in (f.as_base_exp() for f in sp.Mul.make_args(base)) if b.is_Rational and abs(b) != 1
    ]
    inner = max((abs(p.exp) for p in base.atoms(sp.Pow) if p.exp.is_Rational), default=1)
    if size * max(inner, 1) > LARGEST_EXPONENT or any(digits(n) * size > MOST_DIGITS for n in numbers):
        raise Refused(
            f"This power is too large. "
            f"The limits: exponents to {LARGEST_EXPONENT:,}, numbers to {MOST_DIGITS:,} digits."
        )
    if (
        exponent.is_Rational
        and exponent.q > 1
        and any(digits(n) * min(exponent.q, 100) > 2000 for n in numbers)
    ):
        raise Refused("This root is of too long a number.")


def digits(number: sp.Rational) -> float:
    return math.log10(max(abs(int(number.p)), int(number.q)))


# The table's functions, then what only text has: shorthands for formulas, and guarded constructors.
FUNCTIONS: dict[str, Call] = {
    **{name: Call(kind, function.takes, function.largest)
       for kind, function in functions.FUNCTIONS.items() for name in function.spellings.split()},
    **dict.fromkeys(("expit", "logistic"), Call(lambda x: _exp(x) / (1 + _exp(x)))),
    **dict.fromkeys(("integral", "int"), Call(lambda f, x, a, b: sp.Integral(f, (_variable(x), a, b)), range(4, 5))),
    **dict.fromkeys(("LambertW", "lambertw"), Call(_lambert, range(1, 3))),
    "exp": Call(_exp),
    "sqrt": Call(lambda x: power(x, sp.S.Half)),
    "log10": Call(lambda x: sp.log(x) / sp.log(10)),
    "log2": Call(lambda x: sp.log(x) / sp.log(2)),
    "logit": Call(lambda p: sp.log(p / (1 - p))),
    "Phi": Call(lambda x: (1 + sp.erf(x / sp.sqrt(2))) / 2),
    "probit": Call(lambda p: sp.sqrt(2) * sp.erfinv(2 * p - 1)),
    "piecewise": Call(_piecewise, range(2, 40)),
    "diff": Call(_derivative, range(2, 4)),
    "prod": Call(lambda f, k, a, b: sp.Product(f, (_variable(k), a, b)), range(4, 5)),
    "sum": Call(lambda f, k, a, b: sp.Sum(f, (_variable(k), a, b)), range(4, 5)),
}  # fmt: skip
CONSTANTS = {
    "e": sp.E,
    "pi": sp.pi,
    "oo": sp.oo,
    "inf": sp.oo,
    "infinity": sp.oo,
    "EulerGamma": sp.EulerGamma,
}
ALSO_NAMES = {"gamma", "beta", "B", "Beta", "Gamma", "C", "psi", "zeta", "Phi"}  # when no bracket follows


def applied(name: str, args: Sequence[sp.Basic]) -> sp.Expr:
    function = FUNCTIONS[name]
    if len(args) not in function.counts:
        noun = "arguments" if function.counts[0] > 1 else "argument"
        raise Refused(f"{name} takes {function.counts[0]} {noun}, not {len(args)}.")
    if function.largest is None:
        return function.build(*args)
    if any(a.has(Large) or abs(a.as_coeff_Add()[0]) > function.largest for a in args):
        raise Refused(f"{name} takes numbers up to {function.largest:,}. Use a symbol.")
    return function.build(*map(disguised, args))
