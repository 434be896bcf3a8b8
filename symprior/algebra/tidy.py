"""Choosing, among equal forms, the one that a person would write."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator

import sympy as sp

from symprior.algebra import special
from symprior.algebra.kernels import coefficients, depends, separate
from symprior.algebra.polynomials import Ring
from symprior.algebra.polynomials import coefficients as coefficients_in
from symprior.algebra.positivity import NEGATIVE
from symprior.algebra.products import Product, expanded, multiplied, product
from symprior.algebra.signs import is_positive, sign
from symprior.core import build
from symprior.core.build import base_and_exponent
from symprior.core.caches import as_sympy_does
from symprior.core.contents import (
    has,
    is_linear_form,
    nodes_in,
    symbols_in,
)
from symprior.core.context import Context, remembered
from symprior.core.data_product import NUMERICAL

_LONGEST_SEARCHED_SUM = 48
_MOST_NUMBERS_GROUPED = 3  # such as e^1.27; the search is exponential in their count, and helps no reader
_GENERATORS_TRIED = 4


@as_sympy_does
def size(expr: sp.Basic) -> float:
    """Roughly the ink that a formula takes."""
    if expr.is_Rational:
        return 0.5 + (expr.q != 1) + (int(expr.p).bit_length() + int(expr.q).bit_length()) / 20
    if expr.is_Pow and expr.exp == -1:
        return size(expr.base) + 0.1
    own: float = len(expr.args) - 1 if expr.is_Add or expr.is_Mul else 1
    if expr.is_Mul and expr.args[0] == -1:
        own -= 1.3
    return own + sum(map(size, expr.args))


def tidy(expr: sp.Basic, context: Context) -> sp.Basic:
    if isinstance(expr, sp.MatrixBase):
        return sp.ImmutableMatrix(expr.applyfunc(lambda entry: tidy(entry, context)))
    return _tidy(expr if isinstance(expr, sp.Basic) else sp.S(expr), context)


@remembered
def _tidy(expr: sp.Expr, context: Context) -> sp.Expr:
    if (
        expr.is_Atom
        or _is_monomial(expr)
        or (has(expr, type(sp.oo), type(-sp.oo)) and not has(expr, *NUMERICAL))
    ):
        return expr
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((_tidy(piece, context), where) for piece, where in expr.args))
    best = arranged(product(expr, context), context)
    if has(best, sp.gamma) and (halved := special.with_gammas_halved(best)) != best:
        best = min(best, arranged(product(halved, context), context), key=size)
    # The form as given must be clearly shorter to win, since its factors may not be positive.
    return best if size(best) <= size(expr) + 2 else min(best, _in_place(expr, context), key=size)


def _is_monomial(expr: sp.Expr) -> bool:
    powers = map(base_and_exponent, sp.Mul.make_args(expr))
    return all((base.is_Symbol or base.is_Rational) and exponent.is_Integer for base, exponent in powers)


def with_no_minus_in_front(expr: sp.Expr) -> sp.Expr:
    """b - a for -(a - b), in a quantity that is positive though the sign of its bracket was not shown."""
    number, factors = expr.as_coeff_mul()
    bracket = next((f for f in factors if f.as_base_exp()[0].is_Add and f.as_base_exp()[1] in (1, -1)), None)
    if number >= 0 or bracket is None:
        return expr
    base, power = bracket.as_base_exp()
    return sp.Mul(-number, (-base) ** power, *(factor for factor in factors if factor != bracket))


def tidy_kernel(expr: sp.Expr, variables: tuple[sp.Symbol, ...], context: Context) -> tuple[sp.Expr, sp.Expr]:
    """The constant factor and the kernel, each tidy. The kernel is not negative if that can be helped."""
    constant, kernel = _split_neatly(expr, variables, context)
    return (-constant, -kernel) if sign(kernel, context) == NEGATIVE else (constant, kernel)


def _split_neatly(
    expr: sp.Expr, variables: tuple[sp.Symbol, ...], context: Context
) -> tuple[sp.Expr, sp.Expr]:
    constant, kernel = separate(product(expr, context), variables)
    options, moves = (
        [(arranged(constant, context), arranged(kernel, context))],
        functools.partial(depends, variables=variables),
    )
    if kernel.powers and any(b is sp.E or b.is_Add for b in kernel.powers):
        for whole in (tidy(expr, context), expr):
            inner, outer = (build.mul(*part) for part in sp.sift(sp.Mul.make_args(whole), moves, binary=True))
            options.append((tidy(outer, context), _in_place(inner, context) if inner.is_Mul else inner))
    best = min(options, key=lambda pair: size(pair[1]) + size(pair[0]) / 2)
    exponent = kernel.powers.get(sp.E, sp.S.Zero)
    if not any(p.exp == 2 and p.base.is_Add for e in best[1].atoms(sp.exp) for p in nodes_in(e, sp.Pow)):
        for square, rest in _completed_squares(exponent, variables, context):
            outer, inner = separate(product(sp.exp(rest), context), variables)
            moving = sp.exp(square + _neat_exponent(inner.powers.get(sp.E, sp.S.Zero), sp.E, context))
            others = arranged(multiplied([kernel.without(sp.E), inner.without(sp.E)], context), context)
            return arranged(multiplied([constant, outer], context), context), others * moving
    return best


def _in_place(expr: sp.Expr, context: Context) -> sp.Expr:
    """Tidy the parts and keep the whole as it is."""
    if expr.is_Add:
        return build.add(*(_tidy(term, context) for term in expr.args))
    powers: dict[sp.Expr, sp.Expr] = {}
    for factor in sp.Mul.make_args(expr):
        base, exponent = base_and_exponent(factor)
        powers[base] = build.add(powers.get(base, sp.S.Zero), exponent)
    if len(powers) == 1 and powers.get(expr) == 1:
        return _with_tidy_arguments(expr, context)
    return build.mul(
        *(build.power(_tidy(b, context), min(e, _tidy(e, context), key=size)) for b, e in powers.items())
    )


def arranged(form: Product, context: Context) -> sp.Expr:
    """The neatest way found to write a canonical product."""
    if not form.powers:
        return form.number
    powers = _with_named_gammas(dict(form.powers), context)
    number = form.number * _join_numbers(powers)
    number *= _join_turned(powers)
    _join_conjugates(powers)
    _join_ratios(powers)
    factors = (
        build.power(_neat_base(base, context), _neat_exponent(e, base, context)) for base, e in powers.items()
    )
    best = build.mul(number, *factors)
    sums = [b for b, e in form.powers.items() if b.is_Add and e == 1 and len(b.args) <= _LONGEST_SEARCHED_SUM]
    for base in sums:
        if len(form.powers) > 1 and (spread := _by_functions(base, form.without(base), context)) is not None:
            best = min(best, spread, key=size)
    return best


def _with_named_gammas(powers: dict[sp.Expr, sp.Expr], context: Context) -> dict[sp.Expr, sp.Expr]:
    """Gather gamma functions into binomial coefficients, beta functions and factorials."""

    def move(changes: dict[sp.Expr, int]) -> None:
        for base, change in changes.items():
            powers[base] = powers.get(base, sp.S.Zero) + change
            if powers[base] == 0:
                del powers[base]

    def side(base: sp.Expr) -> int:
        exponent = powers.get(base, sp.S.Zero)
        return int(sp.sign(exponent)) if exponent.is_Integer else 0

    gammas = [base for base in powers if isinstance(base, sp.gamma)]
    for offset in (1, 0):
        for a, b in itertools.combinations(gammas, 2):
            (x,), (y,), way = a.args, b.args, side(a)
            total = sp.gamma(x + y - offset, evaluate=False)
            if not way or side(b) != way or side(total) != -way:
                continue
            if offset and x.is_integer and y.is_integer and (x + y).as_coeff_Add()[0] <= 2:
                count = min((x, y), key=size)
                move({a: -way, b: -way, total: way, sp.binomial(x + y - 2, count - 1): -way})
            elif not offset and is_positive(x, context) and is_positive(y, context):
                move({a: -way, b: -way, total: way, sp.beta(x, y): way})
    for base in [b for b in powers if isinstance(b, sp.gamma)]:
        (z,) = base.args
        if z.is_integer and z.as_coeff_Add()[0] == 1:
            move({base: -powers[base], sp.factorial(z - 1): powers[base]})
    return powers


def _join_numbers(powers: dict[sp.Expr, sp.Expr]) -> sp.Rational:
    """2^x 3^(-x) becomes (2/3)^x."""
    joined: dict[sp.Expr, sp.Rational] = {}
    roots = sp.S.One
    for base in [b for b in powers if b.is_Rational and b > 0]:
        for term in sp.Add.make_args(powers.pop(base)):
            amount, monomial = term.as_coeff_Mul()
            if monomial == 1:
                roots *= base**amount
            else:
                joined[monomial / amount.q] = joined.get(monomial / amount.q, 1) * base**amount.p
    for exponent, base in joined.items():
        base, exponent = (1 / base, -exponent) if base.p == 1 else (base, exponent)
        powers[base] = powers.get(base, 0) + exponent
    return roots


def _join_turned(powers: dict[sp.Expr, sp.Expr]) -> int:
    """√(-b)/b becomes -1/√(-b). Returns the sign that this leaves."""
    way = 1
    for base in [b for b, e in powers.items() if not e.is_Integer and (b.is_Mul or b.is_Add)]:
        if build.neg(base) in powers and powers[-base].is_Integer:
            way *= (-1) ** int(powers[-base] % 2)
            powers[base] += powers.pop(-base)
    return way


def _join_conjugates(powers: dict[sp.Expr, sp.Expr]) -> None:
    """(1 - ρ)(1 + ρ) becomes 1 - ρ²."""
    for a, b in itertools.combinations([base for base in powers if base.is_Add and len(base.args) == 2], 2):
        if (
            a in powers
            and powers[a] == powers.get(b)
            and not build.add(a, b).is_Add
            and not build.sub(a, b).is_Add
        ):
            joined = sp.expand_mul(a * b, deep=False)
            for wave in nodes_in(joined, sp.sin, sp.cos):
                if joined == 1 - wave**2:
                    joined = (sp.cos if isinstance(wave, sp.sin) else sp.sin)(*wave.args) ** 2
            del powers[a]
            powers[joined] = powers.get(joined, 0) + powers.pop(b)


def _join_ratios(powers: dict[sp.Expr, sp.Expr]) -> None:
    """x^k s^(-k) becomes (x/s)^k."""
    simple = [b for b, e in powers.items() if b.is_Symbol and b.is_positive and not e.is_number]
    for a, b in itertools.permutations(simple, 2):
        if (
            a in powers
            and b in powers
            and powers[a] == -powers[b]
            and not powers[a].could_extract_minus_sign()
        ):
            del powers[b]
            powers[a / b] = powers.pop(a)


def _neat_base(base: sp.Expr, context: Context) -> sp.Expr:
    return _neat_sum(base, context) if base.is_Add else _with_tidy_arguments(base, context)


def _with_tidy_arguments(call: sp.Expr, context: Context) -> sp.Expr:
    if isinstance(call, sp.Piecewise):
        return _tidy(call, context)
    if not isinstance(call, sp.Function) or not all(isinstance(arg, sp.Expr) for arg in call.args):
        return call
    return build.call(call.func, *(_neat_exponent(arg, call, context) for arg in call.args))


def _neat_exponent(exponent: sp.Expr, base: sp.Expr, context: Context) -> sp.Expr:
    if is_linear_form(exponent):
        return exponent
    options = [_tidy(exponent, context), exponent]
    if base is sp.E:
        squares = _completed_squares(exponent, symbols_in(exponent), context)
        options += (square + _neat_exponent(rest, sp.E, context) for square, rest in squares)
    return min(options, key=size)


def _completed_squares(
    exponent: sp.Expr, variables: Iterable[sp.Symbol], context: Context
) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """At most one way to write `exponent` as a multiple of a square, and the rest."""
    squares = [p.base for p in nodes_in(exponent, sp.Pow) if p.exp == 2 and not p.base.is_Add]
    for x in reversed(context.ordered(variables)):
        for g in sorted((s for s in squares if depends(s, [x])), key=sp.default_sort_key):
            terms = coefficients(exponent, (x,), context)
            if g in terms and g**2 in terms and set(terms) <= {1, g, g**2}:
                centre = _tidy(-terms[g] / (2 * terms[g**2]), context)
                rest = expanded(terms.get(1, 0) - terms[g**2] * centre**2, context)
                yield _tidy(terms[g**2], context) * (g - centre) ** 2, rest
                return


@remembered
def _neat_sum(total: sp.Add, context: Context) -> sp.Expr:
    """An irreducible sum, grouped by one of its generators if that is shorter."""
    if len(total.args) == 2 and (complement := _as_erfc(total, context)) is not None:
        return complement
    if not has(total, sp.Function) and all(t.as_coeff_Mul()[1].is_Atom for t in total.args):
        return total
    if len(total.args) > _LONGEST_SEARCHED_SUM:
        return total
    options = [build.add(*(arranged(product(term, context), context) for term in total.args))]
    if len(total.args) > 2:
        options += _groupings(total, context)
    if (spread := _by_functions(total, Product(), context)) is not None:
        options.append(spread)
    return min(options, key=size)


def _as_erfc(total: sp.Add, context: Context) -> sp.Expr | None:
    amount, call = build.sub(total, sp.S.One).as_coeff_Mul()
    return sp.erfc(_tidy(call.args[0], context)) if amount == -1 and isinstance(call, sp.erf) else None


def _groupings(total: sp.Add, context: Context) -> Iterator[sp.Expr]:
    ring = Ring([total])
    polynomial, below = ring.fraction(total)
    if not below.is_one() or sum(g.is_number for g in ring.generators) > _MOST_NUMBERS_GROUPED:
        return
    uses = [sum(1 for powers in polynomial.monoms() if powers[k]) for k in range(len(ring.generators))]
    ranked = sorted(range(len(uses)), key=lambda k: (ring.generators[k].is_Symbol, -uses[k]))
    for k in ranked[: _GENERATORS_TRIED if len(total.args) < 16 else 2]:
        g = _neat_base(ring.generators[k], context)
        parts = {power: ring.expr(part) for power, part in coefficients_in(polynomial, k).items()}
        if len(parts) < len(total.args):
            yield build.add(
                *(
                    build.mul(_tidy(part, context), build.power(g, sp.Integer(power)))
                    for power, part in parts.items()
                )
            )
        if set(parts) == {0, 1, 2}:
            shift = product(build.div(parts[1], build.add(parts[2], parts[2])), context)
            if all(exponent.is_positive for exponent in shift.powers.values()):
                rest = product(build.sub(parts[0], build.mul(parts[2], shift.expr, shift.expr)), context)
                square = build.power(_tidy(build.add(g, shift.expr), context), sp.Integer(2))
                yield build.add(build.mul(_tidy(parts[2], context), square), arranged(rest, context))


def _by_functions(total: sp.Add, outer: Product, context: Context) -> sp.Expr | None:
    """outer × total as a sum of rational coefficients times special functions: ψ′(a) − 1/a."""
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for term in total.args:
        factors = sp.Mul.make_args(term)
        special = build.mul(
            *(
                f
                for f in factors
                if has(f, sp.NumberSymbol, sp.Function) or not (_is_monomial(f) or f.is_rational_function())
            )
        )
        groups.setdefault(special, []).append(build.div(term, special))
    if len(groups) < 2:
        return None
    by_coefficient: dict[sp.Expr, list[sp.Expr]] = {}
    for special, terms in groups.items():
        scale = multiplied([product(build.add(*terms), context), outer], context)
        if has(special, sp.exp) or any(special.has(base) for base in scale.powers if not base.is_Symbol):
            whole = multiplied([scale, product(special, context)], context)
            by_coefficient.setdefault(sp.S.One, []).append(_flat(whole, context))
            continue
        shared = _flat(Product(abs(scale.number), scale.powers), context)
        by_coefficient.setdefault(shared, []).append(
            build.mul(sp.sign(scale.number), _flat(product(special, context), context))
        )
    return build.add(
        *(build.mul(shared, _with_logs_joined(terms, context)) for shared, terms in by_coefficient.items())
    )


def _flat(form: Product, context: Context) -> sp.Expr:
    """`arranged`, one factor at a time, so that it cannot lead back to the sum being arranged."""
    sums = [base for base in form.powers if base.is_Add and has(base, sp.Function, sp.NumberSymbol)]
    rest = arranged(form.without(*sums), context)
    return build.mul(rest, *(build.power(_neat_sum(base, context), form.powers[base]) for base in sums))


def _with_logs_joined(terms: list[sp.Expr], context: Context) -> sp.Expr:
    logs = [term for term in terms if isinstance(term, sp.log) or isinstance(build.neg(term), sp.log)]
    if len(logs) < 2:
        return build.add(*terms)
    inside = sp.Mul(*(term.args[0] if isinstance(term, sp.log) else 1 / (-term).args[0] for term in logs))
    return build.add(
        *(term for term in terms if term not in logs), build.call(sp.log, _tidy(inside, context))
    )
