"""Integrals by the fundamental theorem: powers, rational functions, and polynomials times waves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy.simplify.fu import TR8

from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.limits import value_or_limit
from symprior.algebra.products import Product, factored
from symprior.algebra.signs import NeedSign, direction, is_continuous, is_positive, sign
from symprior.calculus.fractions import degree, partial_fractions, rational_part
from symprior.calculus.problems import Diverges, Problem
from symprior.core import build
from symprior.core.contents import is_infinite
from symprior.core.context import Context
from symprior.core.domains import End
from symprior.core.moves import Antiderivative
from symprior.core.record import Lemma

_HIGHEST_DEGREE = 24


def elementary_antiderivative(problem: Problem) -> sp.Expr | None:
    return _of_power(problem) or _of_rational(problem) or _of_waves(problem) or _of_logarithm(problem)


def by_antiderivative(
    problem: Problem, find: Callable[[Problem], sp.Expr | None] = elementary_antiderivative
) -> Lemma | None:
    x, span, context = problem.x, problem.span, problem.context
    if any(
        0 in sign(base, context)
        for base, power in problem.kernel.powers.items()
        if depends(base, [x]) and not is_positive(power, context)
    ):
        return None  # a pole may lie inside
    if (function := find(problem)) is None:
        return None
    low, high = (value_or_limit(function, End(x, *end), context) for end in ((span.low, 1), (span.high, -1)))
    if is_infinite(low) or is_infinite(high):
        raise Diverges
    return problem.solved("antiderivative", build.sub(high, low), Antiderivative(function), function=function)


def _of_power(problem: Problem) -> sp.Expr | None:
    x, powers = problem.x, problem.kernel.powers
    if not powers:
        return x
    (base, power), *others = powers.items()
    if others or power == -1 or depends(power, [x]) or degree(base, x, problem.context) != 1:
        return None
    return build.div(
        build.power(base, raised := build.add(power, sp.S.One)),
        build.mul(raised, coefficients(base, (x,), problem.context)[x]),
    )


def _of_rational(problem: Problem) -> sp.Expr | None:
    x, context = problem.x, problem.context
    if rational_part(problem.kernel, x, context).powers != problem.kernel.powers:
        return None
    parts = []
    for numerator, base, order in partial_fractions(problem.kernel, x):
        top = coefficients(numerator, (x,), context)
        if order == 0:
            parts += [c * monomial * x / (sp.degree(monomial, x) + 1) for monomial, c in top.items()]
        else:
            parts.append(_of_fraction(top.get(x, sp.S.Zero), top.get(1, sp.S.Zero), base, order, x, context))
    return sp.Add(*parts)


def _of_logarithm(problem: Problem) -> sp.Expr | None:
    """By parts, of a rational function times a logarithm or an arctangent of one."""
    x, context, kernel = problem.x, problem.context, problem.kernel
    rational = rational_part(kernel, x, context)
    rest = kernel.without(*rational.powers)
    if list(rest.powers.values()) != [1] or not rest.expr.has(sp.log, sp.atan):
        return None
    outer = _of_rational(replace(problem, kernel=rational)) if rational.powers else x
    if outer is None or outer.has(sp.log, sp.atan):
        return None
    if not is_continuous(rest.expr, x, context):
        return None
    constant, remainder = problem.with_integrand(outer * derivative(rest.expr, x))
    inner = _of_rational(remainder) if remainder.kernel.powers else x
    return None if inner is None else outer * rest.expr - constant.expr * inner


def _of_fraction(
    slope: sp.Expr, level: sp.Expr, base: sp.Expr, order: int, x: sp.Symbol, context: Context
) -> sp.Expr:
    """Of (slope x + level)/base**order."""
    terms = coefficients(base, (x,), context)
    a, b, c = (terms.get(monomial, sp.S.Zero) for monomial in (x**2, x, 1))
    chain = (
        build.call(sp.log, direction(base, context) * base)
        if order == 1
        else base ** (1 - order) / (1 - order)
    )
    if a == 0:
        return level / b * chain
    room, gradient = factored(4 * a * c - b**2, context), 2 * a * x + b
    if direction(room, context) > 0:
        plain = 2 / sp.sqrt(room) * sp.atan(gradient / sp.sqrt(room))
    else:
        plain = sp.log(sp.Abs((gradient - sp.sqrt(-room)) / (gradient + sp.sqrt(-room)))) / sp.sqrt(-room)
    for k in range(1, order):
        plain = (gradient / base**k + 2 * a * (2 * k - 1) * plain) / (k * room)
    return slope / (2 * a) * chain + factored(level - slope * b / (2 * a), context) * plain


def _of_waves(problem: Problem) -> sp.Expr | None:
    """Of x^k e^(bx) times sines and cosines of linear arguments."""
    x, context, powers = problem.x, problem.context, dict(problem.kernel.powers)
    order = powers.pop(x, sp.S.Zero)
    growth = Product(powers={b: powers.pop(b) for b in list(powers) if not depends(b, [x])})
    rates = [coefficients(e * sp.log(b), (x,), context) for b, e in growth.powers.items()]
    if not (order.is_Integer and 0 <= order <= _HIGHEST_DEGREE) or any(set(rate) != {x} for rate in rates):
        return None
    for wave, power in powers.items():
        linear = isinstance(wave, sp.sin | sp.cos) and degree(wave.args[0], x, context) == 1
        if not (linear and power.is_Integer and 0 < power <= 8):
            return None
    rate, parts = sp.Add(*(r[x] for r in rates)), []
    waves = Product(powers=powers).expr
    while (flatter := sp.expand_mul(sp.expand_multinomial(TR8(waves)))) != waves:
        waves = flatter
    for wave, amount in coefficients(waves, (x,), context).items():
        parts.append(amount * _by_parts(int(order), rate, wave, x, context))
    return growth.expr * sp.Add(*parts)


def _by_parts(order: int, rate: sp.Expr, wave: sp.Expr, x: sp.Symbol, context: Context) -> sp.Expr:
    """Of x**order e^(rate x) wave, without the exponential."""
    if wave == 1 and rate == 0:
        return x ** (order + 1) / (order + 1)
    speed = sp.S.Zero if wave == 1 else coefficients(wave.args[0], (x,), context)[x]
    size = factored(rate**2 + speed**2, context)
    if 0 in sign(size, context) and any(context[s].discrete for s in size.free_symbols):
        raise NeedSign(speed)  # sin(kπ)/k would become 0, and leave no trace of the case k = 0
    terms = []
    for k in range(order + 1):
        wave = sp.expand_mul((rate * wave - sp.diff(wave, x)) / (rate**2 + speed**2))
        terms.append((-1) ** k * sp.ff(order, k) * x ** (order - k) * wave)
    return sp.Add(*terms)
