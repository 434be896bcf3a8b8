"""Proving one move of an integration from what its step says of it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra import masters
from symprior.algebra.cases import in_order, listed
from symprior.algebra.conditions import is_integrable
from symprior.algebra.identities import are_equal, constant_factor, is_zero
from symprior.algebra.kernels import depends, keeps_one_sign
from symprior.algebra.limits import leading_term, limit, value_or_limit
from symprior.algebra.products import factored, product
from symprior.algebra.signs import compare, direction, is_nonnegative, is_positive, sign
from symprior.algebra.special import with_sines_reduced
from symprior.analysis.convergence import convergence
from symprior.checking.conditions import implied, is_zero_term, membership
from symprior.checking.lemmas import context_inside
from symprior.checking.premises import Premises, T, differentiated
from symprior.core import moves
from symprior.core.claims import Integral, Line
from symprior.core.context import Context
from symprior.core.display import plain
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain, End, Span
from symprior.core.errors import UndecidedError
from symprior.core.integrals import integrand_and_ranges, put
from symprior.core.moves import Move
from symprior.core.record import Step


@dataclass(frozen=True)
class Piece:
    integrand: sp.Expr
    x: sp.Symbol
    span: Span

    def inside(self, context: Context) -> Context:
        return context_inside([(self.x, Domain((self.span,)))], context)

    def at(self, value: sp.Expr) -> sp.Expr:
        return put(self.integrand, {self.x: value})

    @property
    def ends(self) -> tuple[End, End]:
        return End(self.x, self.span.low, 1), End(self.x, self.span.high, -1)


def pieces_of(expr: sp.Expr, outside: sp.Expr = sp.S.One) -> list[Piece]:
    """A combination of integrals in one variable, with the constants moved inside."""
    if isinstance(expr, sp.Integral | sp.Sum):
        *inner, (x, low, high) = expr.limits
        span = Span(low, high) if isinstance(expr, sp.Integral) else Span.lattice(low, high)
        return [Piece(outside * (expr.func(expr.function, *inner) if inner else expr.function), x, span)]
    if expr.is_Add:
        return [piece for term in expr.args for piece in pieces_of(term, outside)]
    factors = sp.Mul.make_args(expr)
    inner = [
        f for f in factors if isinstance(f, sp.Integral | sp.Sum) or (f.is_Add and f.has(sp.Integral, sp.Sum))
    ]
    if not inner:
        return []
    return pieces_of(inner[-1], outside * sp.Mul(*(f for f in factors if f is not inner[-1])))


class Working:
    """A line `source = via = value`, with its integrals in pieces, and the lines that it cites."""

    def __init__(self, claim: Integral, lemmas: list[Step]) -> None:
        self.claim, self.lemmas, self.value = claim, lemmas, plain(claim.value)
        self.source = pieces_of(claim.source)
        self.via = [] if claim.via is None else pieces_of(plain(claim.via))


def move_is_proved(claim: Integral, at: Premises) -> bool:
    """Whether `source` equals `via`, or where there is no `via`, the value."""
    if not all(isinstance(step.claim, Line) for step in at.steps):
        return False
    try:
        return bool(_proved(claim.move, Working(claim, at.steps), at.context))
    except UndecidedError:
        return False


def _only(parts: Sequence[T]) -> T:
    if len(parts) != 1:
        raise UndecidedError("The line has not the shape that its move needs.")
    return parts[0]


@functools.singledispatch
def _proved(move: Move, line: Working, context: Context) -> bool:
    return False


@_proved.register
def _(move: moves.MasterUse, line: Working, context: Context) -> bool:
    piece, master = _only(line.source), masters.by_name(move.name)
    symbols = master.integrand.free_symbols | master.domain.free_symbols
    arguments = {s: move.arguments[s.name] for s in symbols - {masters.u}}
    values, inside = {**arguments, masters.u: piece.x}, piece.inside(context)
    tilted = master.integrand * sp.Mul(*(t**k for (t, _), k in zip(master.tilts, move.orders, strict=True)))
    constant = constant_factor(piece.integrand / tilted.xreplace(values), [piece.x], inside)
    (standard,) = master.domain.at(arguments).spans
    return (
        constant is not None
        and _same_span(standard, piece.span, context)
        and all(_is_positive(need.xreplace(arguments), context) for need in master.needs)
        and all(_is_positive(gap, context) for gap in master.conditions(arguments, move.orders))
        and are_equal(constant * master.evaluated(arguments, move.orders, context), line.value, context)
    )


def _is_positive(expr: sp.Expr, context: Context) -> bool:
    return is_positive(expr, context) or is_positive(factored(expr, context), context)


def _same_span(a: Span, b: Span, context: Context) -> bool:
    return are_equal(sp.Tuple(a.low, a.high, a.step), sp.Tuple(b.low, b.high, b.step), context)


@_proved.register
def _(move: moves.Antiderivative, line: Working, context: Context) -> bool:
    piece, function = _only(line.source), move.function
    x, span, inside = piece.x, piece.span, piece.inside(context)
    slope = function.xreplace({x: x + 1}) - function if span.discrete else differentiated(function, x)
    constant = constant_factor(piece.integrand / slope, [x], inside)
    if constant is None and slope.has(sp.sin, sp.cos):
        constant = constant_factor(
            with_sines_reduced(piece.integrand) / with_sines_reduced(slope), [x], inside
        )
    powers = product(piece.integrand, inside).powers
    poles = [b for b, e in powers.items() if depends(b, [x]) and not e.is_positive]
    if constant is None or any(0 in sign(base, inside) for base in poles):
        return False
    if not all(
        is_nonnegative(1 - call.args[1], inside) for call in function.atoms(sp.polylog) if call.has(x)
    ):
        return False  # beyond 1 it is not real
    high = value_or_limit(function, End(x, span.high + span.step, -1), inside)
    low = value_or_limit(function, End(x, span.low, 1), inside)
    return are_equal(constant * (high - low), line.value, context)


@_proved.register
def _(move: moves.Substitution, line: Working, context: Context) -> bool:
    old, new, inverse = _only(line.source), _only(line.via), move.inverse
    inside = new.inside(context)
    slope = product(differentiated(inverse, new.x), inside)
    way = direction(slope.expr, inside)
    if any(0 in sign(base, inside) for base, power in slope.powers.items() if not power.is_positive):
        return False
    low, high = [value_or_limit(inverse, end, inside) for end in new.ends][::way]
    image = Span(low, high, new.span.step * way * slope.expr)
    stretch = 1 if old.span.discrete else way * slope.expr
    is_onto = _same_span(image, old.span, context)
    return is_onto and are_equal(old.at(inverse) * stretch, new.integrand, inside)


@_proved.register
def _(move: moves.Rewriting, line: Working, context: Context) -> bool:
    x, unit = line.source[0].x, line.source[0].span.step
    signed = [*line.source, *(Piece(-piece.at(x), x, piece.span) for piece in line.via)]
    cuts = in_order((end for p in signed for end in (p.span.low, p.span.high + unit)), context)
    for low, high in itertools.pairwise(cuts):
        covering = (
            p
            for p in signed
            if compare(p.span.low, low, context) <= 0 <= compare(p.span.high + unit, high, context)
        )
        span = Span.lattice(low, high - 1) if unit else Span(low, high)
        part = Piece(sp.Add(*(p.integrand for p in covering)), x, span)
        cells = (s.context for s in line.lemmas if x in s.context and s.context[x].spans == (span,))
        if not _vanishes(part, (next(cells, None) or part.inside(context)).assuming(*context.facts)):
            return False
    return True


def _vanishes(piece: Piece, context: Context) -> bool:
    if piece.span.is_point:
        return is_zero(piece.at(piece.span.low), context)
    return is_zero_term(piece.integrand, context)


@_proved.register
def _(move: moves.Reflection, line: Working, context: Context) -> bool:
    whole = _only(line.source)
    x, half = whole.x, Piece(whole.integrand + whole.at(-whole.x), whole.x, Span(sp.S.Zero, whole.span.high))
    if whole.span.low != -whole.span.high or any(piece.span != half.span for piece in line.via):
        return False
    inside = whole.inside(context)
    powers = product(whole.integrand, inside).powers
    poles = [b for b, e in powers.items() if depends(b, [x]) and not is_nonnegative(e, inside)]
    converges = are_equal(whole.integrand, whole.at(-x), inside) or (
        not any(0 in sign(base, inside) for base in poles)
        and all(
            is_integrable(leading_term(whole.integrand, end, inside)[1], end, inside)
            for end in whole.ends
            if end.point.is_infinite or poles
        )
    )
    folded = sp.Add(*(piece.integrand for piece in line.via))
    return converges and are_equal(half.integrand, folded, half.inside(context))


@_proved.register
def _(move: moves.Inversion, line: Working, context: Context) -> bool:
    old, new = _only(line.source), _only(line.via)
    x, beyond = old.x, Piece(old.integrand, old.x, Span(sp.S.One, sp.oo)).inside(context)
    both = old.integrand + old.at(1 / x) / x**2
    return (
        old.span == new.span == Span(sp.S.Zero, sp.oo)
        and convergence(old.integrand, old.inside(context), x).condition is sp.true
        and are_equal(both, new.at((x - 1) ** 2 / x) * (1 - x**-2), beyond)
    )


@_proved.register
def _(move: moves.PeriodShift, line: Working, context: Context) -> bool:
    old, new = _only(line.source), _only(line.via)
    period = new.span.high - new.span.low
    count = factored((old.span.high - old.span.low) / period, context)
    return (
        bool(count.is_Integer)
        and are_equal(old.at(old.x + period), old.integrand, old.inside(context))
        and are_equal(count * old.at(new.x + move.offset), new.integrand, new.inside(context))
    )


@_proved.register
def _(move: moves.Polar, line: Working, context: Context) -> bool:
    """The lemma must be an iterated integral, and so have shown that it converges absolutely."""
    old, plane = integrand_and_ranges(line.claim.source)
    new, ranges = integrand_and_ranges(_only(line.lemmas).line.source)
    (r, angle), stretch = move.new, move.axes.det()
    return (
        line.claim.via == line.lemmas[0].line.source
        and isinstance(getattr(line.lemmas[0].line, "move", None), moves.Iteration)
        and not depends(old, move.new)
        and dict(plane) == dict.fromkeys(move.variables, REAL_LINE)
        and dict(ranges) == {r: HALF_LINE, angle: Domain.interval(-sp.pi, sp.pi)}
        and not depends(sp.Tuple(*move.centre, *move.axes), [*move.variables, *move.new])
        and _is_positive(stretch, context)
        and are_equal(put(old, move.point) * stretch * r, new, context_inside(ranges, context))
    )


@_proved.register
def _(move: moves.Enumeration, line: Working, context: Context) -> bool:
    terms = [piece.at(value) for piece in line.source for value in listed(Domain((piece.span,))) or [sp.nan]]
    return are_equal(sp.Add(*terms), line.value, context)


@_proved.register
def _(move: moves.Regulator, line: Working, context: Context) -> bool:
    """An integral that converges at ε = 0 and for large ε is analytic in between."""
    piece, lemma = _only(line.source), _only(line.lemmas)
    softened, inside = _only(pieces_of(lemma.line.source)), piece.inside(context)
    ratio = piece.integrand * piece.x**move.symbol / softened.integrand
    constant = constant_factor(ratio, [piece.x, move.symbol], piece.inside(lemma.context))
    value = limit(lemma.output, End(move.symbol, sp.S.Zero, 1), lemma.context)
    return (
        constant is not None
        and softened.span == piece.span
        and convergence(piece.integrand, inside, piece.x).condition is sp.true
        and are_equal(constant * value, line.value, context)
    )


@_proved.register
def _(move: moves.Iteration, line: Working, context: Context) -> bool:
    current, ranges = integrand_and_ranges(line.claim.source)
    inside, remaining = context_inside(ranges, context), dict(ranges)
    lemmas = line.lemmas[move.signed is not None :]
    if not _order_is_free(move, line, inside):
        return False
    for lemma in lemmas:
        integrand, its_ranges = integrand_and_ranges(lemma.line.source)
        x, domain = _only(its_ranges)
        if remaining.pop(x, None) != domain or not are_equal(integrand, current, inside):
            return False
        current = lemma.output
    return not remaining and are_equal(current, line.value, context)


def _order_is_free(move: moves.Iteration, line: Working, inside: Context) -> bool:
    """The hypothesis of Tonelli's theorem or of Fubini's."""
    integrand, ranges = integrand_and_ranges(line.claim.source)
    variables = [x for x, _ in ranges]
    if move.signed is None:
        is_finite = all(domain.is_finite for _, domain in ranges)
        return is_finite or keeps_one_sign(integrand, variables, inside)
    weight, bound = integrand / move.signed, line.lemmas[0]
    above, its_ranges = integrand_and_ranges(bound.line.source)
    return (
        its_ranges == ranges
        and not bound.line.conditions
        and keeps_one_sign(weight, variables, inside)
        and are_equal(above, (1 + move.signed**2) * weight, inside)
    )


@_proved.register
def _(move: moves.Cases, line: Working, context: Context) -> bool:
    same = all(lemma.line.source == line.claim.source for lemma in line.lemmas)
    cells = (
        membership({}, {x: lemma.context[x] for x in context.declarations if lemma.context[x] != context[x]})
        for lemma in line.lemmas
    )
    return (
        same
        and implied(sp.Or(*cells), (), context) == "proved"
        and all(are_equal(lemma.output, line.value, lemma.context) for lemma in line.lemmas)
    )
