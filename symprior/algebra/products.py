"""The canonical form: a number times powers of irreducible factors, each positive where it can be.

Equal formulas mostly get equal forms, and unequal ones never do. Every rewrite here is valid on the
context: (ab)^c is split only for factors shown not to be negative.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import flint
import sympy as sp

from symprior.algebra import polynomials, special
from symprior.algebra.hypergeometric import elementary
from symprior.algebra.polynomials import Polynomial, Ring, directions, prime_powers, rational
from symprior.algebra.positivity import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO
from symprior.algebra.signs import evident_sign, is_free_to_change_sign, is_nonnegative, sampled_signs, sign
from symprior.core import build
from symprior.core.caches import as_sympy_does
from symprior.core.clock import tick
from symprior.core.contents import (
    has,
    is_linear_form,
    is_whole,
    nodes_in,
    symbols_in,
)
from symprior.core.context import Context, remember, remembered
from symprior.core.inverses import Inverse
from symprior.core.known import require_known
from symprior.core.slopes import Slope, as_slope

_MERGED = frozenset({sp.Abs, sp.gamma})
_HIGHEST_FACTORED_DEGREE = 400
_MOST_FACTORED_TERMS = 5_000  # FLINT cannot be interrupted


@dataclass(slots=True)
class Product:
    """`number` times base**exponent for each of `powers`. An exponential has the base e."""

    number: sp.Rational = sp.S.One
    powers: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)

    _expr: sp.Expr | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def expr(self) -> sp.Expr:
        if self._expr is None:
            self._expr = build.mul(self.number, *itertools.starmap(build.power, self.powers.items()))
        return self._expr

    def only(self, bases: Iterable[sp.Expr]) -> Product:
        return Product(sp.S.One, {base: self.powers[base] for base in bases})

    def without(self, *bases: sp.Expr) -> Product:
        return Product(self.number, {b: e for b, e in self.powers.items() if b not in bases})


def factored(expr: sp.Expr, context: Context) -> sp.Expr:
    return product(expr, context).expr


def written(form: Product, context: Context) -> sp.Expr:
    """`form.expr`, for a formula that will be taken apart again: `product` then has it at hand."""
    remember(product, form, form.expr, context)
    return form.expr


@remembered
def product(expr: sp.Expr, context: Context) -> Product:
    tick()
    require_known(expr)
    if expr.is_Rational:
        return Product(expr)
    if expr.is_Symbol:
        return Product(powers={expr: sp.S.One})
    if expr.is_Pow and expr.base.is_Symbol and expr.exp.is_Integer:
        return Product(powers={expr.base: expr.exp})
    if expr.is_Mul:
        return multiplied([product(factor, context) for factor in expr.args], context)
    if expr.is_Add and is_linear_form(expr):
        return _of_linear_form(expr, context)
    if expr.is_Add:
        return summed([product(term, context) for term in expr.args], context)
    if isinstance(expr, sp.exp):
        return _exponential(expanded(expr.args[0], context), context)
    if expr.is_Pow:
        return raised(product(expr.base, context), expanded(expr.exp, context), context)
    if isinstance(expr, sp.log):
        return _logarithm(expr, context)
    if isinstance(expr, sp.Abs):
        return _absolute(product(expr.args[0], context), context)
    if isinstance(expr, sp.hyper):
        simpler = elementary(list(expr.ap), list(expr.bq), factored(expr.argument, context))
        return Product(powers={expr: sp.S.One}) if simpler is None else product(simpler, context)
    if isinstance(expr, Inverse):
        call = Inverse(expr.args[0], *(expanded(arg, context) for arg in expr.args[1:]))
        return _undone(call, context) or Product(powers={call: sp.S.One})
    if isinstance(expr, sp.Derivative | sp.Subs) and (slope := as_slope(expr)) is not None:
        return product(slope, context)
    if isinstance(expr, Slope) and (simpler := special.slope_by_recurrence(expr)) is not None:
        return product(simpler, context)
    if isinstance(expr, sp.Function) and all(isinstance(arg, sp.Expr) for arg in expr.args):
        return _function(expr, context)
    return _oriented(expr, context)


def _of_linear_form(total: sp.Add, context: Context) -> Product:
    """It has no factor but a number."""
    amounts = [term.as_coeff_Mul()[0] for term in total.args]
    content = sp.Rational(math.gcd(*(a.p for a in amounts)), math.lcm(*(a.q for a in amounts)))
    form = _oriented(build.div(total, content), context)
    return Product(build.mul(content, form.number), form.powers)


def expanded(expr: sp.Expr, context: Context) -> sp.Expr:
    """`expr` as a sum of monomials: the canonical form of exponents and arguments."""
    if expr.is_Rational:
        return expr
    require_known(expr)
    return expr if is_linear_form(expr) else _expanded(expr, context)


@remembered
def _expanded(expr: sp.Expr, context: Context) -> sp.Expr:
    whole = product(expr, context)
    sums = {b: e for b, e in whole.powers.items() if b.is_Add and e.is_Integer}
    if not sums:
        return whole.expr
    above = {b: e for b, e in whole.powers.items() if e.is_Integer and e > 0}
    below = whole.only(b for b, e in sums.items() if e < 0)
    ring = Ring(powers=[*below.powers.items(), *above.items()])  # the divisor alone fixes what leads
    top, bottom = _fraction(Product(whole.number, {**above, **below.powers}), ring)
    quotient, remainder = divmod(top, bottom)
    rest = Product(powers=whole.without(*above, *below.powers).powers).expr
    terms = [build.mul(term, rest) for term in sp.Add.make_args(ring.expr(quotient))]
    terms += [build.mul(term, rest, below.expr) for term in sp.Add.make_args(ring.expr(remainder))]
    # SymPy leaves μ × μ^(-2k) as two factors, where `product` makes one.
    return build.add(
        *(sp.powsimp(t) if any(not p.exp.is_Rational for p in nodes_in(t, sp.Pow)) else t for t in terms)
    )


def multiplied(factors: Iterable[Product], context: Context) -> Product:
    number = sp.S.One
    powers: dict[sp.Expr, sp.Expr] = {}
    for factor in factors:
        if factor.number is not sp.S.One:
            number *= factor.number
        for base, exponent in factor.powers.items():
            if base in powers:
                exponent = build.add(exponent, powers[base])
                if exponent.is_Add and any(p.base.is_Add for p in nodes_in(exponent, sp.Pow)):
                    exponent = expanded(exponent, context)
            powers[base] = exponent
    return _settled(number, powers, context) if number else Product(sp.S.Zero)


def raised(base: Product, exponent: sp.Expr, context: Context) -> Product:
    if exponent.is_Integer:
        if exponent is sp.S.One:
            return _settled(base.number, base.powers, context)
        if base.number is sp.S.Zero and exponent < 0:
            return Product(sp.S.One, {sp.zoo: sp.S.One})
        return _settled(
            build.power(base.number, exponent),
            {b: build.mul(e, exponent) for b, e in base.powers.items()},
            context,
        )
    if base.number == 0:
        beyond = sp.S.Zero if is_nonnegative(exponent, context) else sp.zoo
        at_zero = sp.Piecewise((1, sp.Eq(exponent, 0)), (0, exponent > 0), (beyond, True))  # 0^0 is 1
        return Product(sp.S.Zero) if sign(exponent, context) == POSITIVE else product(at_zero, context)
    parts, unsigned = [], {}
    for b, e in (*prime_powers(abs(base.number)).items(), *base.powers.items()):
        if not (b is sp.E or is_nonnegative(b, context)) and is_whole(e):
            if not e.is_even:
                unsigned[b] = e
                continue
            b = sp.Abs(b, evaluate=False)
        total = build.mul(e, exponent)
        total = total if e.is_Rational else expanded(total, context)
        if b is sp.E or has(total, sp.log):
            parts.append(
                _exponential(
                    expanded(total if b is sp.E else build.mul(total, build.call(sp.log, b)), context),
                    context,
                )
            )
        else:
            parts.append(Product(powers={b: total}))
    if len(unsigned) == 1 and (e := next(iter(unsigned.values()))).is_Integer:
        parts.append(Product(powers={sp.sign(base.number) * next(iter(unsigned)): e * exponent}))
    elif unsigned or base.number < 0:
        parts.append(Product(powers={Product(sp.sign(base.number), unsigned).expr: exponent}))
    return multiplied(parts, context)


def _settled(number: sp.Rational, powers: Mapping[sp.Expr, sp.Expr], context: Context) -> Product:
    """Restore the canonical form after exponents were added."""
    kept, extra = {}, []
    for base, exponent in powers.items():
        if exponent is sp.S.Zero:
            continue
        if base.is_Rational or base.is_Mul or (base.is_Add and _is_turned(base, context)):
            constant = exponent.as_coeff_Add()[0]
            if base != 0 and (whole := constant.p // constant.q):
                extra.append(raised(product(base, context), sp.Integer(whole), context))
                exponent = build.add(exponent, sp.Integer(-whole))
        if exponent is not sp.S.Zero:
            kept[base] = exponent
    if not _MERGED.isdisjoint(map(type, kept)):
        extra += _merge_absolutes(kept) + _merge_gammas(kept, context)
    result = Product(number, kept)
    return multiplied([result, *extra], context) if extra else result


def _is_turned(base: sp.Add, context: Context) -> bool:
    """Whether a sum of unknown sign was turned round to go under a root."""
    return _orientation(base, context) < 0 and not is_nonnegative(base, context)


def _merge_absolutes(powers: dict[sp.Expr, sp.Expr]) -> list[Product]:
    extra = []
    for base in [b for b in powers if isinstance(b, sp.Abs)]:
        inside = base.args[0]
        signed = powers.get(inside, sp.S.Zero)
        if signed.is_Integer and (even := signed - signed % 2):
            powers[base] += even
            powers[inside] -= even
            if powers[inside] == 0:
                del powers[inside]
        if powers[base].is_Integer and powers[base].is_even:
            extra.append(Product(powers={inside: powers.pop(base)}))
    return extra


@as_sympy_does
def _ladder_of(z: sp.Expr) -> sp.Expr:
    shift, core = z.as_coeff_Add()
    return build.add(core, shift % 1)


def _ladders(bases: Iterable[sp.Expr]) -> dict[sp.Expr, list[sp.gamma]]:
    """Gamma functions whose arguments differ by whole numbers, lowest first."""
    found: dict[sp.Expr, list[sp.gamma]] = {}
    for base in dict.fromkeys(b for b in bases if isinstance(b, sp.gamma)):
        found.setdefault(_ladder_of(base.args[0]), []).append(base)
    for rungs in (rungs for rungs in found.values() if len(rungs) > 1):
        rungs.sort(key=lambda g: g.args[0].as_coeff_Add()[0])
    return found


def _rise(low: sp.gamma, high: sp.gamma) -> int:
    return int(build.sub(high.args[0], low.args[0]))


def _descended(high: sp.gamma, low: sp.gamma, exponent: sp.Expr, context: Context) -> list[Product]:
    steps = (product(build.add(low.args[0], sp.Integer(k)), context) for k in range(_rise(low, high)))
    return [Product(powers={low: exponent}), *(raised(step, exponent, context) for step in steps)]


def _merge_gammas(powers: dict[sp.Expr, sp.Expr], context: Context) -> list[Product]:
    ladders = _ladders(base for base, exponent in powers.items() if exponent.is_Rational)
    for key, rungs in ladders.items():
        for low, high in itertools.pairwise(rungs):
            if powers[low] * powers[high] < 0 and _rise(low, high) <= special.LONGEST_RECURRENCE:
                return _descended(high, low, powers.pop(high), context)
        for mirror in ladders.get(_ladder_of(build.neg(key)), []):
            z, total = rungs[0].args[0], rungs[0].args[0] + mirror.args[0]
            if (
                mirror != rungs[0]
                and powers[mirror] == powers[rungs[0]]
                and 1 <= total <= 8
                and not z.is_integer
            ):
                if 0 in sign(sp.sin(sp.pi * z), context):
                    continue
                powers.pop(mirror)
                reflected = sp.pi / sp.sin(sp.pi * z) * sp.Mul(*(k - z for k in range(1, total)))
                return [raised(product(reflected, context), powers.pop(rungs[0]), context)]
    return []


def summed(terms: list[Product], context: Context) -> Product:
    terms = _on_shared_ladders([term for term in terms if term.number], context)
    if len(terms) < 2:
        return terms[0] if terms else Product(sp.S.Zero)
    common = _common_powers(terms)
    rests = [
        Product(
            term.number,
            {
                b: build.sub(term.powers.get(b, sp.S.Zero), common.get(b, sp.S.Zero))
                for b in {**term.powers, **common}
            },
        )
        for term in terms
    ]
    ring = Ring(powers=[power for rest in rests for power in rest.powers.items() if power[1] != 0])
    top, bottom = functools.reduce(polynomials.add, (_fraction(rest, ring) for rest in rests))
    top = _with_fewest_waves(top, ring)
    if top.is_zero():
        return Product(sp.S.Zero)
    parts = [Product(powers=common), _of_polynomial(top, ring, context)]
    if not bottom.is_one():
        parts.append(raised(_of_polynomial(bottom, ring, context), sp.S.NegativeOne, context))
    return multiplied(parts, context)


def _on_shared_ladders(terms: list[Product], context: Context) -> list[Product]:
    if not any(type(base) is sp.gamma for term in terms for base in term.powers):
        return terms
    lowest = {
        high: rungs[0]
        for rungs in _ladders(base for term in terms for base in term.powers).values()
        for high in rungs[1:]
        if _rise(rungs[0], high) <= polynomials.LARGEST_EXPANDED_POWER
    }

    def lowered(term: Product) -> Product:
        moved = [base for base in term.powers if base in lowest]
        steps = (part for g in moved for part in _descended(g, lowest[g], term.powers[g], context))
        return multiplied([term.without(*moved), *steps], context) if moved else term

    return [lowered(term) for term in terms]


def _common_powers(terms: list[Product]) -> dict[sp.Expr, sp.Expr]:
    amounts = [dict(d for power in term.powers.items() for d in directions(*power)) for term in terms]
    common: dict[sp.Expr, sp.Expr] = {}
    for base, monomial in dict.fromkeys(key for row in amounts for key in row):
        if least := min(row.get((base, monomial), 0) for row in amounts):
            common[base] = build.add(common.get(base, sp.S.Zero), build.mul(least, monomial))
    return common


def _fraction(form: Product, ring: Ring) -> polynomials.Fraction:
    start = ring.one * flint.fmpq(form.number.p, form.number.q), ring.one
    powers = (ring.power(base, exponent) for base, exponent in form.powers.items() if exponent != 0)
    return functools.reduce(polynomials.multiply, powers, start)


def _with_fewest_waves(polynomial: Polynomial, ring: Ring) -> Polynomial:
    """Use sin² + cos² = 1 where both appear and it saves terms."""
    generators = ring.generators
    for i, wave in enumerate(generators):
        if isinstance(wave, sp.sin) and (partner := sp.cos(wave.args[0])) in generators:
            j = generators.index(partner)
            options = [polynomial]
            for gone, kept in ((i, j), (j, i)):
                g, square = ring.context.gen(gone), 1 - ring.context.gen(kept) ** 2
                parts = polynomials.coefficients(polynomial, gone).items()
                options.append(sum((c * g ** (k % 2) * square ** (k // 2) for k, c in parts), ring.one * 0))
            polynomial = min(options, key=len)
    return polynomial


def _of_polynomial(polynomial: Polynomial, ring: Ring, context: Context) -> Product:
    if ring.overflows(polynomial):
        return product(ring.expr(polynomial), context)
    if polynomial.total_degree() > _HIGHEST_FACTORED_DEGREE or len(polynomial) > _MOST_FACTORED_TERMS:
        return _oriented(ring.expr(polynomial), context)
    number, factors = polynomial.factor()
    parts = [Product(rational(number))]
    for factor, count in factors:
        if all(abs(c) == 1 for c in factor.coeffs()) or len(factor) == 1:
            content = sp.S.One
        else:
            whole = functools.reduce(flint.fmpq.gcd, factor.coeffs())
            content, factor = rational(whole), factor / whole
        base = ring.expr(factor)
        form = _oriented(base, context) if len(factor) > 1 and base.is_Add else product(base, context)
        parts += [
            Product(build.power(content, sp.Integer(int(count)))),
            raised(form, sp.Integer(int(count)), context),
        ]
    return multiplied(parts, context)


@remembered
def _orientation(base: sp.Add, context: Context) -> int:
    """Which way round a sum is written. Either is valid, so sample points serve where the sign is not evident."""
    signs = evident_sign(base, context)
    is_settled = is_free_to_change_sign(base, context) or (
        is_linear_form(base) and not (context.facts or context.numbers)
    )
    if len(signs - ZERO) > 1 and not is_settled:
        seen = sampled_signs(base, context)
        signs = seen if seen and seen != ANY else sign(base, context)
    if signs <= NONNEGATIVE or signs <= NONPOSITIVE:
        return 1 if signs <= NONNEGATIVE else -1
    symbols = context.ordered(symbols_in(base))
    terms = [term.as_coeff_Mul() for term in base.args if not symbols or symbols[-1] in symbols_in(term)]
    return 1 if max(terms, key=lambda term: len(terms) > 1 and sp.default_sort_key(term[1]))[0] > 0 else -1


def _oriented(base: sp.Expr, context: Context) -> Product:
    if base.is_Add and _orientation(base, context) < 0:
        return Product(sp.S.NegativeOne, {build.neg(base): sp.S.One})
    return Product(powers={base: sp.S.One})


def _exponential(exponent: sp.Expr, context: Context) -> Product:
    factor, exponent = special.with_lambert_absorbed(exponent, context)
    parts, rest = [] if factor == 1 else [product(factor, context)], []
    for term in sp.Add.make_args(exponent):
        logs = [factor for factor in sp.Mul.make_args(term) if has(factor, sp.log)]
        if len(logs) == 1 and isinstance(logs[0], sp.log):
            parts.append(raised(product(logs[0].args[0], context), build.div(term, logs[0]), context))
        else:
            rest.append(term)
    return multiplied([Product(powers={sp.E: build.add(*rest)}), *parts], context)


def _logarithm(expr: sp.log, context: Context) -> Product:
    inside = product(expr.args[0], context)
    if inside.number == 0:
        return Product(powers={sp.zoo: sp.S.One})
    terms, unsigned, way = [], {}, sp.sign(inside.number)
    for base, exponent in (*prime_powers(abs(inside.number)).items(), *inside.powers.items()):
        if base is sp.E:
            terms.append(product(exponent, context))
            continue
        if exponent.is_Integer and sign(base, context) == NEGATIVE:
            base, way = -base, way * sp.S.NegativeOne**exponent
        elif not is_nonnegative(base, context) and exponent.is_integer:
            if not exponent.is_even:
                unsigned[base] = exponent
                continue
            base = sp.Abs(base, evaluate=False)
        single = Product(powers={build.bare_call(sp.log, base): sp.S.One})
        terms.append(multiplied([product(exponent, context), single], context))
    if unsigned or way < 0:
        rest = Product(way, unsigned).expr
        terms.append(Product(powers={build.bare_call(sp.log, rest): sp.S.One}))
    return summed(terms, context)


def _absolute(inside: Product, context: Context) -> Product:
    parts = [Product(abs(inside.number))]
    for base, exponent in inside.powers.items():
        signs = sign(base, context)
        if signs <= NONNEGATIVE or not exponent.is_integer:
            parts.append(Product(powers={base: exponent}))
        elif signs <= NONPOSITIVE and exponent.is_Integer:
            parts.append(Product(sp.S.NegativeOne**exponent, {base: exponent}))
        else:
            parts.append(Product(powers={sp.Abs(base, evaluate=False): exponent}))
    return multiplied(parts, context)


def _function(expr: sp.Function, context: Context) -> Product:
    if (simpler := special.by_definition(expr)) is not None:
        return product(simpler, context)
    rebuilt = build.call(expr.func, *(expanded(arg, context) for arg in expr.args))
    number, call = rebuilt.as_coeff_Mul()
    if call.func != expr.func:
        return product(rebuilt, context)
    if (simpler := special.by_recurrence(call, context)) is not None:
        return product(number * simpler, context)
    return (_undone(call, context) if number == 1 else None) or Product(number, {call: sp.S.One})


def _undone(call: sp.Expr, context: Context) -> Product | None:
    values = (value for value, gap in special.preimages(call, context) if not product(gap, context).number)
    return next((product(value, context) for value in values), None)
