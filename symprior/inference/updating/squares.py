"""Completing the square, wherever likelihood and prior have exponents that are quadratic in the same thing."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import Kernel, Variables, depends
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy
from symprior.core.context import Context
from symprior.core.display import Held, SideBySide, Terms, plain

_FINEST_PRECISION = 1000  # a longer denominator was not typed, but comes from an earlier update


@dataclass(frozen=True)
class Square:
    """outside × exp{-(scale/2)(precision t² - 2 pull t + rest)}. Precision and pull have a term for each factor."""

    t: sp.Expr  # a parameter, or a function of one such as its logarithm
    scale: sp.Expr  # in the other parameters, as 1/σ² is
    precision: sp.Expr
    pull: sp.Expr
    rest: sp.Expr
    outside: sp.Expr

    @staticmethod
    def of(factors: Sequence[sp.Expr], parameters: Variables, context: Context) -> Square | None:
        """None unless one factor has a square, and another adds to it."""
        powers = [product(factor, context) for factor in factors]
        for x in (
            parameters if sum(depends(p.powers.get(sp.E, sp.S.Zero), parameters) for p in powers) > 1 else ()
        ):
            exponents = [Kernel.of(p, (x,), context).exponent for p in powers]
            terms = {term for exponent in exponents for term in exponent}
            roots = [t.base for t in terms if t.is_Pow and t.exp == 2]
            if (
                len(roots) == 1
                and terms <= {roots[0], roots[0] ** 2}
                and roots[0] in terms
                and all(exponents)
            ):
                return _collected(roots[0], exponents, sp.Mul(*factors), parameters, context)
        return None

    @property
    def centre(self) -> sp.Expr:
        return Held(self.pull) / Held(self.precision)

    def expanded(self) -> sp.Expr:
        terms = [
            SideBySide(self.precision, self.t**2),
            -SideBySide(sp.Integer(2), self.pull, self.t),
            self.rest,
        ]
        return self.outside * sp.exp(
            SideBySide(-self.scale / 2, Terms(*(term for term in terms if term != 0)))
        )


def _as_shown(precision: sp.Expr, pull: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """In numbers, one factor's pull keeps its mean in sight: 370/400, and not 0.925."""
    if not (precision.is_Rational and pull.is_Rational and precision > 0 and pull != 0):
        return precision, pull
    mean, variance = Held(pull / precision), 1 / precision
    if precision.is_Integer or (10**9 % variance.q and precision.q <= _FINEST_PRECISION):
        return precision, SideBySide(precision, mean)
    return 1 / Held(variance), (mean / Held(variance) if pull != 1 else pull)


def _collected(
    t: sp.Expr,
    exponents: Sequence[Mapping[sp.Expr, sp.Expr]],
    kernel: sp.Expr,
    parameters: Variables,
    context: Context,
) -> Square | None:
    squared = tidy(sp.Add(*(exponent.get(t**2, 0) for exponent in exponents)), context)
    scale = squared.as_independent(*parameters, as_Add=False)[1]

    shares = [
        [tidy(times * own.get(term, 0) / scale, context) for term, times in ((t**2, -2), (t, 1))]
        for own in exponents
    ]
    columns = (
        [part for part in column if part != 0]
        for column in zip(*itertools.starmap(_as_shown, shares), strict=True)
    )
    precision, pull = (Terms(*parts) if len(parts) > 1 else parts[0] for parts in columns)
    whole = product(kernel, context)
    outside = [base**power for base, power in whole.powers.items() if depends(base, parameters)]
    rest = -2 * whole.powers.get(sp.E, sp.S.Zero) / scale - plain(precision) * t**2 + 2 * plain(pull) * t
    rest = sp.expand_mul(sp.expand_multinomial(rest)) if scale != 1 else sp.S.Zero
    others = tuple(theta for theta in parameters if not t.has(theta))
    if depends(sp.Tuple(precision, pull, rest), parameters) or (scale == 1 and depends(kernel, others)):
        return None
    square = Square(t, scale, precision, pull, rest, sp.Mul(*outside))
    return square if are_proportional(plain(square.expanded()), kernel, parameters, context) else None
