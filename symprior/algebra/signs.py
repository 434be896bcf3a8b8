"""The signs that a formula can take on a context. The answer may be too wide, and never too narrow."""

from __future__ import annotations

import functools

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.algebra import polynomials
from symprior.algebra.affine import affine_in
from symprior.algebra.derivatives import derivative
from symprior.algebra.halfline import HalfLineMap
from symprior.algebra.linear_forms import linear_sign
from symprior.algebra.polynomials import Ring
from symprior.algebra.positivity import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Signs,
    plus,
    times,
    to_the_power,
)  # fmt: skip
from symprior.core import build
from symprior.core.arrays import IndexProduct, IndexSum, OverIndex
from symprior.core.build import base_and_exponent
from symprior.core.caches import cached
from symprior.core.clock import tick
from symprior.core.contents import UNDEFINED, has, is_infinite, is_linear_form, nodes_in, symbols_in
from symprior.core.context import Context, remembered
from symprior.core.data_product import NUMERICAL, DataProduct
from symprior.core.display import Indicator
from symprior.core.domains import Domain, Span
from symprior.core.errors import UndecidedError
from symprior.core.functions import FUNCTIONS, ODD, RISES, STAIRS, facts
from symprior.core.integrals import integrand_and_ranges
from symprior.core.inverses import INVERSES, Inverse, inverses_in
from symprior.core.known import require_known
from symprior.core.repeats import opened
from symprior.core.sizes import is_unwieldy
from symprior.core.slopes import Slope
from symprior.numeric.columns import Columns
from symprior.numeric.floats import Floats, is_vectorised
from symprior.numeric.points import sample
from symprior.numeric.precise import precise

_FEW_SYMBOLS = 6
_WORKED_OUT_AT_SIGHT = [kind for kind, function in FUNCTIONS.items() if callable(function.continuous)]


class NeedSign(UndecidedError):
    """The next move depends on the sign of `expr`. A caller may split into cases and try again."""

    def __init__(self, expr: sp.Expr) -> None:
        super().__init__(expr)
        self.expr = expr

    def __str__(self) -> str:
        factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(self.expr) if not factor.is_number)
        doubtful = sp.Mul(*(factor for factor in factors if not factor.is_positive))
        subject = self.expr if doubtful == 1 else doubtful
        return f"The sign of {subject} could not be decided. Declaring where its symbols lie would settle it."


def is_positive(expr: sp.Expr, context: Context) -> bool:
    return sign(expr, context) == POSITIVE


def is_nonnegative(expr: sp.Expr, context: Context) -> bool:
    return sign(expr, context) <= NONNEGATIVE


def direction(expr: sp.Expr, context: Context) -> int:
    """+1 if `expr` is never negative, -1 if never positive, 0 if it is zero; otherwise NeedSign."""
    signs = sign(expr, context) - ZERO
    if len(signs) > 1:
        raise NeedSign(expr)
    return next(iter(signs), 0)


def compare(a: sp.Expr, b: sp.Expr, context: Context) -> int:
    """`direction(a - b)`, for ends that may be infinite."""
    if a == b:
        return 0
    if a == sp.oo or b == -sp.oo:
        return 1
    return -1 if a == -sp.oo or b == sp.oo else direction(build.sub(a, b), context)


def is_continuous(expr: sp.Expr, x: sp.Symbol, context: Context, effort: int = 3) -> bool:
    """Whether no part is able to jump or blow up as x moves. A smooth slope hides a jump in arctan(1/x)."""
    require_known(expr)
    if x not in symbols_in(expr) or expr == x:
        return True
    if isinstance(expr, DataProduct):
        return is_continuous(expr.term, x, expr.inside(context), effort)
    if isinstance(expr, OverIndex):
        term, _, inside = opened(expr, context)
        return not expr.limits.has(x) and is_continuous(term, x, inside, effort)
    if isinstance(expr, Inverse):
        return all(is_continuous(arg, x, context, effort) for arg in expr.args[1:])
    if isinstance(expr, sp.Tuple):
        return all(is_continuous(part, x, context, effort) for part in expr)
    if isinstance(expr, Slope) and callable(
        FUNCTIONS[expr.kind].continuous
    ):  # it is analytic on that open set
        return is_continuous(build.bare_call(expr.kind, *expr.arguments), x, context, effort)
    function, signs = facts(expr), lambda part: _sign(part, context, effort)
    if expr.is_Pow:
        is_safe = signs(expr.exp) == POSITIVE or 0 not in signs(expr.base)
        is_safe = is_safe or (signs(expr.exp) <= NONNEGATIVE and not expr.exp.has_free(x))
    elif function.breaks:
        is_safe = 0 not in signs(function.breaks(*expr.args))
    elif callable(function.continuous):
        is_safe = all(signs(part) == POSITIVE for part in function.continuous(*expr.args))
    else:
        is_safe = function.continuous or expr.is_Add or expr.is_Mul
    return is_safe and all(is_continuous(arg, x, context, effort) for arg in expr.args)


def is_free_of_poles(expr: sp.Expr, x: sp.Symbol, context: Context) -> bool:
    """Whether it is continuous but for finite jumps."""
    if isinstance(expr, sp.Piecewise):
        return all(is_free_of_poles(piece, x, context) for piece, _ in expr.args)
    has_jumps = has(expr, sp.Piecewise, sp.sign, *STAIRS)
    is_power = expr.is_Pow and (is_nonnegative(expr.exp, context) or 0 not in sign(expr.base, context))
    is_finite = facts(expr).continuous is True or isinstance(expr, (sp.Add, sp.Mul, sp.sign, *STAIRS))
    if has_jumps and (is_power or is_finite):
        return all(is_free_of_poles(arg, x, context) for arg in expr.args)
    return is_continuous(expr, x, context)


@cached
def sampled_signs(expr: sp.Expr, context: Context) -> Signs:
    """The signs seen at sample points: a hint for appearance and for what is worth trying, not a proof."""
    if not symbols_in(expr) <= context.declarations.keys() or has(expr, *NUMERICAL, sp.Derivative, OverIndex):
        return ANY
    seen: set[int] = set()
    for wide in (False, True) if not has(expr, AppliedUndef) else ():
        if len(seen) < 2 and (values := sample(context, wide=wide)):
            floats = Floats(values if is_vectorised(expr) else {s: array[:2] for s, array in values.items()})
            with np.errstate(all="ignore"):
                noise = 1e-9 * sum(np.abs(floats(term)) for term in sp.Add.make_args(expr))
                seen.update(s for s in (1, -1) if (s * floats(expr) > noise).any())
    return frozenset(seen)


def sign(expr: sp.Expr, context: Context) -> Signs:
    return _sign(expr, context, 3)


def evident_sign(total: sp.Add, context: Context) -> Signs:
    """What can be told with no search."""
    if is_linear_form(total) or not symbols_in(total).difference(context.numbers):
        return sign(total, context)
    return plus(_sign(term, context, 3) for term in total.args)


def _sign(expr: sp.Expr, context: Context, effort: int) -> Signs:
    return _of_plain_number(expr) if expr.is_Number else _of_a_formula(expr, context, effort)


@remembered
def _of_a_formula(expr: sp.Expr, context: Context, effort: int) -> Signs:
    tick()
    require_known(expr)
    found = _by_structure(expr, context, effort)
    if len(found) == 1:
        return found
    is_plain = expr.is_Add and not context.facts and not context.numbers
    if is_plain and (bounded := linear_sign(expr, context, lambda x: _hull(x, context))) is not None:
        return found & bounded or found
    if has(expr, *INVERSES) and len(found := found & _of_inverses(expr, context, effort) or found) == 1:
        return found
    if symbols_in(expr) <= context.numbers.keys():
        return found & _of_number(expr, context)
    if is_free_to_change_sign(expr, context):
        return found
    for method in (_by_facts, _by_linear_bounds) if expr.is_Add else (_by_facts,):
        if len(found) > 1:
            found = found & method(expr, context, effort) or found
    if (
        not expr.is_Add
        or len(found - ZERO) < 2
        or (has(expr, sp.Function) and is_seen_to_change_sign(expr, context))
    ):
        return found
    for method in (_by_order, _by_mapping, _by_monotony, _by_tangents):
        if len(found - ZERO) > 1:
            found = found & method(expr, context, effort) or found
    return found


def is_free_to_change_sign(expr: sp.Expr, context: Context) -> bool:
    """Whether a term is a multiple of a symbol that runs over the whole line, and that nothing else mentions."""
    if context.facts or not expr.is_Add:
        return False
    for term in expr.args:
        x = term.as_coeff_Mul()[1]
        if x.is_Symbol and x in context.free_on_the_line:
            others = (symbols_in(other) for other in expr.args if other is not term)
            if not any(x in symbols for symbols in others):
                return True
    return False


def is_seen_to_change_sign(expr: sp.Expr, context: Context) -> bool:
    return sampled_signs(expr, context) == POSITIVE | NEGATIVE


def _of_plain_number(number: sp.Number) -> Signs:
    if number.is_Rational:
        return POSITIVE if number.p > 0 else NEGATIVE if number.p else ZERO
    return (
        ANY
        if number is sp.nan
        else ZERO
        if number.is_zero
        else POSITIVE
        if number.is_extended_positive
        else NEGATIVE
    )


def _of_number(expr: sp.Expr, context: Context) -> Signs:
    if has(expr, *NUMERICAL):
        return ANY
    point = {s: context.numbers[s] for s in symbols_in(expr)}
    rough, fine = precise(expr, point, 40), precise(expr, point, 120)
    if mpmath.isfinite(fine) and fine != 0 and abs(rough - fine) < abs(fine) * 1e-6:
        return POSITIVE if fine > 0 else NEGATIVE
    return ZERO if expr.is_polynomial() and expr.xreplace(point) == 0 else ANY


def _by_structure(expr: sp.Expr, context: Context, effort: int) -> Signs:
    def of(part: sp.Expr) -> Signs:
        return _sign(part, context, effort)

    if expr.is_Symbol:
        return _of_symbol(expr, context, effort)
    if expr.is_Add:
        terms = (term.as_coeff_Mul()[1] for term in expr.args) if has(expr, Indicator) else ()
        for switch in (term for term in terms if isinstance(term, Indicator)):
            return of(expr.xreplace({switch: sp.S.Zero})) | of(expr.xreplace({switch: sp.S.One}))
        return plus(map(of, expr.args))
    if isinstance(expr, Indicator):
        return NONNEGATIVE
    if isinstance(expr, OverIndex):
        return _over_an_index(expr, context, effort)
    if expr.is_Mul:
        return times(*map(of, expr.args))
    if expr.is_Pow:
        if expr.exp.is_Integer:
            return to_the_power(of(expr.base), int(expr.exp))
        if -1 in of(expr.base) and expr.exp.is_integer:
            return ANY
        # A real power has no negative base.
        return POSITIVE if 0 not in of(expr.base) or of(expr.exp) == NEGATIVE else NONNEGATIVE
    if isinstance(expr, sp.exp | sp.NumberSymbol):
        return POSITIVE
    if isinstance(expr, sp.Piecewise):
        return frozenset().union(*(of(piece) for piece, _ in expr.args))
    if isinstance(expr, sp.floor | sp.ceiling):
        return of(expr.args[0]) | ZERO
    if isinstance(expr, sp.Max | sp.Min):
        pick = max if isinstance(expr, sp.Max) else min
        return functools.reduce(lambda a, b: frozenset(pick(i, j) for i in a for j in b), map(of, expr.args))
    if isinstance(expr, sp.Integral | sp.Sum):
        return _of_accumulation(expr, context, effort)
    if isinstance(expr, DataProduct):
        factor = _sign(expr.term, expr.inside(context), effort)
        return factor if factor <= NONNEGATIVE else ANY
    if isinstance(expr, sp.log) and isinstance(table := expr.args[0], DataProduct):  # a sum over the data
        term = _sign(sp.log(table.term), table.inside(context), effort)
        return term if len(term - ZERO) < 2 else ANY
    return _of_function(expr, context, effort) if type(expr) in FUNCTIONS else ANY


def _over_an_index(node: OverIndex, context: Context, effort: int) -> Signs:
    term, (index,), inside = opened(node, context)
    found, is_empty = _sign(term, inside, effort), _sign(index.count, context, effort) != POSITIVE
    if isinstance(node, IndexProduct):
        return found | POSITIVE if found <= NONNEGATIVE else ANY
    if isinstance(node, IndexSum) and len(found - ZERO) > 1:
        return ANY
    found |= ZERO if is_empty else set()
    if (
        len(found) == 2 and 0 in found and context.has_data and not has(term, sp.exp)
    ):  # e^u may underflow to 0
        columns = Columns(context)
        if isinstance(node, IndexSum) and columns.has_numbers_for(node):
            return ZERO if columns.value(node) == 0 else found - ZERO
    return found


def _of_accumulation(expr: sp.Expr, context: Context, effort: int) -> Signs:
    """That of the integrand, over ranges that run upwards."""
    integrand, ranges = integrand_and_ranges(expr)
    widths = []
    for x, domain in ranges:
        width = domain.high - domain.low + domain.spans[0].step
        widths.append(POSITIVE if width.has(sp.oo) and domain.low != sp.oo else _sign(width, context, effort))
        context = context.including(x, domain)
    if not all(width <= NONNEGATIVE for width in widths) or has(integrand, sp.Indexed):
        return ANY
    found = _sign(integrand, context, effort)
    return ANY if len(found - ZERO) > 1 else times(found, *widths)


def _of_symbol(x: sp.Symbol, context: Context, effort: int) -> Signs:
    if x.is_positive or x not in context:
        return POSITIVE if x.is_positive else ANY
    found: set[int] = set()
    for span in context[x].spans:
        above = plus([_sign(span.low, context, effort), NONNEGATIVE if span.low_closed else POSITIVE])
        below = plus([_sign(span.high, context, effort), NONPOSITIVE if span.high_closed else NEGATIVE])
        found |= above & below
    return frozenset(found) or ANY


def _of_function(expr: sp.Expr, context: Context, effort: int) -> Signs:
    def of(part: sp.Expr) -> Signs:
        return _sign(part, context, effort)

    def positive(*parts: sp.Expr) -> bool:
        return all(of(part) == POSITIVE for part in parts)

    function, first, last = facts(expr), expr.args[0], expr.args[-1]
    low = function.values.low
    in_range = (
        ANY
        if low.is_extended_negative
        else NONNEGATIVE
        if low == 0 and function.values.low_closed
        else POSITIVE
    )
    if (function.parity, function.trend) == (ODD, RISES):
        return of(first)
    if function.sign:
        return of(function.sign(*expr.args)) & in_range or in_range
    if function.positive and positive(*function.positive(*expr.args)):
        return POSITIVE
    if isinstance(expr, sp.Abs):
        return to_the_power(of(first), 2)
    if isinstance(expr, sp.KroneckerDelta) and 0 not in of(first - last):
        return ZERO
    if isinstance(expr, sp.sin | sp.cos):
        angle = first + (sp.pi / 2 if isinstance(expr, sp.cos) else 0)
        for turn in (0, 1, -1, 2, -2):
            inside = times(of(angle - turn * sp.pi), of((turn + 1) * sp.pi - angle))
            if inside <= NONNEGATIVE:
                return times(inside, NEGATIVE if turn % 2 else POSITIVE)
    if isinstance(expr, sp.polygamma) and first.is_Integer and first > 0 and positive(last):
        return POSITIVE if first % 2 else NEGATIVE
    if isinstance(expr, sp.binomial) and first.is_integer and last.is_integer and positive(first + 1):
        return NONNEGATIVE
    return in_range


def _of_inverses(expr: sp.Expr, context: Context, effort: int) -> Signs:
    """An inverse lies in its curve's range, and exceeds t just where its argument is past the height at t."""
    if expr.is_Mul or expr.is_Pow or expr.has(*NUMERICAL, OverIndex) or not (calls := inverses_in(expr)):
        return ANY
    call, curve, y = calls[-1]
    low, high = curve.ends
    are_reached = (
        not (end.is_infinite or limit.is_infinite) and 0 in _sign(y - limit, context, effort)
        for end, limit in zip(curve.ends, curve.limits, strict=True)
    )
    span = Span(low, high, sp.S.Zero, *are_reached)
    t, inside = context.extended(f"w{len(context.declarations)}", Domain((span,)))
    hidden = expr.xreplace({call: t})
    if (
        len(found := _sign(hidden, inside, effort)) == 1
        or (line := _threshold(hidden, t, inside, effort)) is None
    ):
        return found
    slope, level = line
    beyond = [side for side, end in ((1, low), (-1, high)) if not end.is_infinite]
    gaps = {side: _sign(side * (level - (low if side > 0 else high)), context, effort) for side in beyond}
    if outside := [side for side, gap in gaps.items() if gap == NEGATIVE]:
        return found & times(slope, frozenset(outside))
    rise = sp.powsimp(curve.way * (y - curve.at(level)), combine="exp")
    if rise.has(*UNDEFINED, sp.I):
        return found
    doubtful = frozenset(side for side, gap in gaps.items() if gap != POSITIVE)
    return found & times(slope, _sign(rise, context, effort) | doubtful)


def _threshold(expr: sp.Expr, t: sp.Symbol, context: Context, effort: int) -> tuple[Signs, sp.Expr] | None:
    """(s, c) such that a formula has the sign of s(t - c), if it is linear in t or in its exponential or logarithm."""
    for part in (t, *(call for call in expr.atoms(sp.exp, sp.log) if call.has(t))):
        if (line := affine_in(expr, part)) is None or line[1] == 0 or sp.Tuple(*line).has(t):
            continue
        way, level = _sign(line[1], context, effort), -line[0] / line[1]
        if 0 in way or level.has(*UNDEFINED):
            return None
        if part == t:
            return way, level
        if isinstance(part, sp.log) or _sign(level, context, effort) == POSITIVE:
            inner = _threshold(
                part.args[0] - (sp.exp if isinstance(part, sp.log) else sp.log)(level), t, context, effort
            )
            return inner and (times(way, inner[0]), inner[1])
    return None


def _by_facts(expr: sp.Expr, context: Context, effort: int) -> Signs:
    """A multiple of a known positive fact, plus something of the same sign."""
    terms = expr.as_coefficients_dict() if context.facts else {}
    for fact in context.facts:
        if fact.is_Pow and fact.exp == 2 and fact.base in (expr, -expr):
            return ANY - ZERO
        for term, amount in fact.as_coefficients_dict().items():
            if term != 1 and terms.get(term):
                multiple = terms[term] / amount
                rest = expr - multiple * fact
                if rest.is_Number or effort > 1:
                    found = plus([_sign(multiple, context, 0), _sign(rest, context, effort - 1)])
                    if found != ANY:
                        return found
    return ANY


def _by_order(expr: sp.Add, context: Context, effort: int) -> Signs:
    """F(a) - F(b) has the sign of a - b, where F rises."""
    (c, first), (d, second) = (term.as_coeff_Mul() for term in expr.args[:2])
    if len(expr.args) > 2 or c != -d or type(first) is not type(second) or not facts(first).trend:
        return ANY
    return _sign(sp.expand_mul(facts(first).trend * c * (first.args[0] - second.args[0])), context, effort)


def _by_tangents(expr: sp.Add, context: Context, effort: int) -> Signs:
    """e^u is never below 1 + u, nor log u above u - 1."""
    for term in expr.args if effort == 3 else ():
        amount, call = term.as_coeff_Mul()
        if isinstance(call, sp.exp | sp.log) and (expr - term).has(*call.free_symbols):
            line, side = (1 + call.args[0], 1) if isinstance(call, sp.exp) else (call.args[0] - 1, -1)
            gap = NONNEGATIVE if side * amount > 0 else NONPOSITIVE
            if (found := plus([_sign(expr - term + amount * line, context, 0), gap])) != ANY:
                return found
    return ANY


def _hull(x: sp.Symbol, context: Context) -> Span:
    if x in context.numbers:
        if (value := context.numbers[x]).is_Number:
            return Span.point(sp.Rational(value))
        near = sp.Rational(value.evalf(30))
        room = (1 + abs(near)) / 10**20
        return Span(near - room, near + room)
    if x not in context or (len(context[x].spans) > 1 and context[x].free_symbols):
        return Span(sp.S.Zero if x.is_positive else -sp.oo, sp.oo)
    first, last = context[x].spans[0], context[x].spans[-1]
    return Span(first.low, last.high, sp.S.Zero, first.low_closed, last.high_closed)


def _between_ends(expr: sp.Expr, x: sp.Symbol, slope: Signs, context: Context, effort: int) -> Signs:
    """The sign of a continuous formula that is monotone in x, from its values at the ends."""
    span, found = _hull(x, context), ANY
    for end, closed, inward in (
        (span.low, span.low_closed, POSITIVE),
        (span.high, span.high_closed, NEGATIVE),
    ):
        if is_unwieldy(end) and has(expr, *_WORKED_OUT_AT_SIGHT):
            continue
        if is_infinite(end) and x in (term.as_coeff_Mul()[1] for term in sp.Add.make_args(expr)):
            continue  # the value there is infinite or undefined
        value = build.replaced(expr, {x: end})
        if not value.has(*UNDEFINED, sp.oo, -sp.oo, sp.I):
            found &= plus(
                [_sign(value, context, effort), times(slope, inward | (ZERO if closed else inward))]
            )
    return found or ANY


def _by_linear_bounds(expr: sp.Expr, context: Context, effort: int) -> Signs:
    for extreme in sorted(nodes_in(expr, sp.Max, sp.Min), key=sp.default_sort_key)[:1]:
        options = [_sign(expr.xreplace({extreme: arg}), context, effort) for arg in extreme.args]
        found = frozenset().union(*options)
        slope = expr.coeff(extreme)
        if slope != 0 and not (expr - slope * extreme).has(extreme):
            gain = times(
                _sign(slope, context, effort), NONNEGATIVE if isinstance(extreme, sp.Max) else NONPOSITIVE
            )
            found = found.intersection(*(plus([option, gain]) for option in options))
        if found != ANY:
            return found
    symbols = context.ordered(symbols_in(expr))
    if not symbols:
        return ANY
    x = symbols[-1]
    moving = [term.as_coeff_Mul() for term in expr.args if x in symbols_in(term)]
    if len(moving) != 1 or moving[0][1] != x:
        return ANY
    return _between_ends(expr, x, _sign(moving[0][0], context, 0), context, effort)


def _by_monotony(expr: sp.Expr, context: Context, effort: int) -> Signs:
    symbols = context.ordered(symbols_in(expr))
    if effort == 0 or not symbols or len(sampled_signs(expr, context)) != 1:
        return ANY
    x = symbols[-1]
    if len(context[x].spans) > 1 or not is_continuous(expr, x, context, effort - 1):
        return ANY
    slope = _sign(derivative(expr, x), context, effort - 1)
    return _between_ends(expr, x, slope, context, effort - 1) if len(slope - ZERO) == 1 else ANY


def _by_mapping(expr: sp.Expr, context: Context, effort: int) -> Signs:
    """Write each generator as a function of a new one that runs over t > 0, and read off the polynomial."""
    # The polynomial doubles in length with each nested range, and e^1.63 is a high power of e^0.01.
    is_costly = len(symbols_in(expr)) > _FEW_SYMBOLS or any(call.is_number for call in nodes_in(expr, sp.exp))
    if is_costly and is_seen_to_change_sign(expr, context):
        return ANY
    ranges: dict[sp.Expr, Span] = {}
    exprs = [expr]
    while True:
        ring = Ring(exprs)
        new = [g for g in ring.generators if g not in ranges]
        if not new:
            break
        ranges.update((g, _range_of(g, context, effort)) for g in new)
        exprs += [end for g in new for end in (ranges[g].low, ranges[g].high) if not end.is_Number]
    top, bottom = polynomials.reduced(ring.fraction(expr))
    if top.is_zero() or bottom.is_zero():
        return ZERO if not bottom.is_zero() else ANY
    mapping = HalfLineMap(ring, [ranges[g] for g in ring.generators])
    number, factors = top.factor()
    parts = [(f, int(k)) for f, k in factors] + [(f, -int(k)) for f, k in bottom.factor()[1]]
    try:
        signs = [to_the_power(mapping.sign(factor), power) for factor, power in parts]
    except polynomials.TooLarge:
        return ANY
    if len(parts) > 1 and effort > 0:
        direct = (to_the_power(_sign(ring.expr(f), context, effort - 1), k) if len(s) > 1 else s
                  for (f, k), s in zip(parts, signs, strict=True))  # fmt: skip
        signs = [a & b or a for a, b in zip(signs, direct, strict=True)]
    return times(POSITIVE if number * bottom.factor()[0] > 0 else NEGATIVE, *signs)


def _range_of(generator: sp.Expr, context: Context, effort: int) -> Span:
    if generator.is_Symbol:
        return _hull(generator, context)
    if (
        generator.is_number
        and not has(generator, *NUMERICAL)
        and mpmath.isfinite(value := precise(generator, {}, 40))
        and 1e-30 < abs(value) < 1e30
    ):
        middle = sp.Rational(mpmath.nstr(value, 20))
        return Span(middle - abs(middle) / 10**15, middle + abs(middle) / 10**15)
    span = _cut(facts(generator).values, sp.S.Zero, _sign(generator, context, effort))
    base, exponent = base_and_exponent(generator)
    if exponent != 1 and span.low == 0:
        past_one = times(_sign(build.sub(base, sp.S.One), context, effort), _sign(exponent, context, effort))
        return _cut(span, sp.S.One, past_one) if _sign(base, context, effort) <= NONNEGATIVE else span
    return span


def _cut(span: Span, at: sp.Expr, side: Signs) -> Span:
    if side <= NONNEGATIVE and (span.low < at or (span.low == at and 0 not in side)):
        return Span(at, span.high, sp.S.Zero, 0 in side, span.high_closed)
    if side <= NONPOSITIVE and span.high > at:
        return Span(span.low, at, sp.S.Zero, span.low_closed, 0 in side)
    return span
