"""Proving one move of an integration from the evidence that its step offers."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprior.algebra import masters
from symprior.algebra.cases import in_order, listed
from symprior.algebra.conditions import is_integrable
from symprior.algebra.identities import are_equal, constant_factor, is_zero
from symprior.algebra.kernels import depends, keeps_one_sign
from symprior.algebra.limits import leading_term, limit, value_or_limit
from symprior.algebra.products import product
from symprior.algebra.signs import compare, direction, is_nonnegative, is_positive, sign
from symprior.base import evidence
from symprior.base.derivation import Step
from symprior.base.display import plain
from symprior.base.domains import Domain, Span
from symprior.base.evidence import End
from symprior.base.integrals import Ranges, integrand_and_ranges, put
from symprior.base.scope import Scope
from symprior.checking.lemmas import scope_inside
from symprior.checking.lines import differentiated


@dataclass(frozen=True)
class Piece:
    integrand: sp.Expr
    x: sp.Symbol
    span: Span

    def inside(self, scope: Scope) -> Scope:
        return scope_inside([(self.x, Domain((self.span,)))], scope)

    def at(self, value: sp.Expr) -> sp.Expr:
        return put(self.integrand, {self.x: value})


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
    return (
        pieces_of(inner[-1], outside * sp.Mul(*(f for f in factors if f is not inner[-1]))) if inner else []
    )


def move_is_proved(step: Step, scope: Scope) -> bool:
    """Whether `source` equals `via`, or where there is no `via`, the value."""
    claim = step.claim
    via = [] if claim.via is None else pieces_of(plain(claim.via))
    return bool(_proved(claim.evidence, step, pieces_of(claim.source), via, scope))


@functools.singledispatch
def _proved(reason: Any, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    return False


@_proved.register
def _(reason: evidence.MasterUse, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    (piece,), master = source, masters.by_name(reason.name)
    symbols = master.integrand.free_symbols | master.domain.free_symbols
    arguments = {s: reason.arguments[s.name] for s in symbols - {masters.u}}
    values, inside = {**arguments, masters.u: piece.x}, piece.inside(scope)
    tilted = master.integrand * sp.Mul(*(t**k for (t, _), k in zip(master.tilts, reason.orders, strict=True)))
    constant = constant_factor(piece.integrand / tilted.xreplace(values), [piece.x], inside)
    (standard,) = master.domain.at(arguments).spans
    return (
        constant is not None
        and _same_span(standard, piece.span, scope)
        and all(is_positive(need.xreplace(arguments), scope) for need in master.needs)
        and all(is_positive(gap, scope) for gap in master.conditions(arguments, reason.orders))
        and are_equal(constant * master.evaluated(arguments, reason.orders, scope), step.output, scope)
    )


def _same_span(a: Span, b: Span, scope: Scope) -> bool:
    return are_equal(sp.Tuple(a.low, a.high, a.step), sp.Tuple(b.low, b.high, b.step), scope)


@_proved.register
def _(
    reason: evidence.Antiderivative, step: Step, source: list[Piece], via: list[Piece], scope: Scope
) -> bool:
    (piece,), function = source, reason.function
    x, span, inside = piece.x, piece.span, piece.inside(scope)
    slope = function.xreplace({x: x + 1}) - function if span.discrete else differentiated(function, x)
    constant = constant_factor(piece.integrand / slope, [x], inside)
    poles = [
        b for b, e in product(piece.integrand, inside).powers.items() if depends(b, [x]) and not e.is_positive
    ]
    if constant is None or any(0 in sign(base, inside) for base in poles):
        return False
    high = value_or_limit(function, End(x, span.high + span.step, -1), inside)
    return are_equal(
        constant * (high - value_or_limit(function, End(x, span.low, 1), inside)), step.output, scope
    )


@_proved.register
def _(reason: evidence.Substitution, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    (old,), (new,), inverse = source, via, reason.inverse
    inside = new.inside(scope)
    slope = product(differentiated(inverse, new.x), inside)
    way = direction(slope.expr, inside)
    if any(0 in sign(base, inside) for base, power in slope.powers.items() if not power.is_positive):
        return False
    ends = [
        value_or_limit(inverse, End(new.x, *end), inside) for end in ((new.span.low, 1), (new.span.high, -1))
    ]
    low, high = ends[::way]
    image = Span(low, high, new.span.step * way * slope.expr)
    stretch = 1 if old.span.discrete else way * slope.expr
    return _same_span(image, old.span, scope) and are_equal(old.at(inverse) * stretch, new.integrand, inside)


@_proved.register
def _(reason: evidence.Rewriting, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    x, unit = source[0].x, source[0].span.step
    signed = [*source, *(Piece(-piece.at(x), x, piece.span) for piece in via)]
    cuts = in_order((end for p in signed for end in (p.span.low, p.span.high + unit)), scope)
    for low, high in itertools.pairwise(cuts):
        covering = (
            p
            for p in signed
            if compare(p.span.low, low, scope) <= 0 <= compare(p.span.high + unit, high, scope)
        )
        part = Piece(
            sp.Add(*(p.integrand for p in covering)),
            x,
            Span.lattice(low, high - 1) if unit else Span(low, high),
        )
        inside = next(
            (s.scope for s in step.substeps if x in s.scope and s.scope[x].spans == (part.span,)), None
        )
        if not _vanishes(part, (inside or part.inside(scope)).assuming(*scope.facts)):
            return False
    return True


def _vanishes(piece: Piece, scope: Scope) -> bool:
    if piece.span.is_point:
        return is_zero(piece.at(piece.span.low), scope)
    powers = product(piece.integrand, scope).powers
    poles = (b.args[0] for b, e in powers.items() if isinstance(b, sp.gamma) and e.is_negative)
    return is_zero(piece.integrand, scope) or any(z.is_integer and is_nonnegative(-z, scope) for z in poles)


@_proved.register
def _(reason: evidence.Reflection, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    (whole,) = source
    x, half = whole.x, Piece(whole.integrand + whole.at(-whole.x), whole.x, Span(sp.S.Zero, whole.span.high))
    if whole.span.low != -whole.span.high or any(piece.span != half.span for piece in via):
        return False
    inside, ends = whole.inside(scope), (End(x, whole.span.low, 1), End(x, whole.span.high, -1))
    poles = [
        b
        for b, e in product(whole.integrand, inside).powers.items()
        if depends(b, [x]) and not is_nonnegative(e, inside)
    ]
    converges = are_equal(whole.integrand, whole.at(-x), inside) or (
        not any(0 in sign(base, inside) for base in poles)
        and all(
            is_integrable(leading_term(whole.integrand, end, inside)[1], end, inside)
            for end in ends
            if end.point.is_infinite or poles
        )
    )
    return converges and are_equal(
        half.integrand, sp.Add(*(piece.integrand for piece in via)), half.inside(scope)
    )


@_proved.register
def _(reason: evidence.PeriodShift, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    (old,), (new,) = source, via
    period = new.span.high - new.span.low
    return (
        are_equal(old.span.high - old.span.low, period, scope)
        and are_equal(old.at(old.x + period), old.integrand, old.inside(scope))
        and are_equal(old.at(new.x + reason.offset), new.integrand, new.inside(scope))
    )


@_proved.register
def _(reason: evidence.Enumeration, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    terms = [piece.at(value) for piece in source for value in listed(Domain((piece.span,))) or [sp.nan]]
    return are_equal(sp.Add(*terms), step.output, scope)


@_proved.register
def _(reason: evidence.Regulator, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    (piece,), (lemma,) = source, step.substeps
    (softened,) = pieces_of(lemma.claim.source)
    constant = constant_factor(
        piece.integrand / softened.integrand.xreplace({reason.symbol: sp.S.Zero}),
        [piece.x],
        piece.inside(scope),
    )
    value = limit(lemma.output, End(reason.symbol, sp.S.Zero, 1), lemma.scope)
    return (
        constant is not None
        and softened.span == piece.span
        and are_equal(constant * value, step.output, scope)
    )


@_proved.register
def _(reason: evidence.Iteration, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    current, ranges = integrand_and_ranges(step.claim.source)
    inside, remaining = scope_inside(ranges, scope), dict(ranges)
    lemmas = step.substeps[reason.signed is not None :]
    if not _order_is_free(current, ranges, reason, step, inside):
        return False
    for lemma in lemmas:
        integrand, ((x, domain),) = integrand_and_ranges(lemma.claim.source)
        if remaining.pop(x, None) != domain or not are_equal(integrand, current, inside):
            return False
        current = lemma.output
    return not remaining and are_equal(current, step.output, scope)


def _order_is_free(
    integrand: sp.Expr, ranges: Ranges, reason: evidence.Iteration, step: Step, inside: Scope
) -> bool:
    """The hypothesis of Tonelli's theorem or of Fubini's."""
    variables = [x for x, _ in ranges]
    if reason.signed is None:
        is_finite = all(domain.is_finite for _, domain in ranges)
        return is_finite or keeps_one_sign(integrand, variables, inside)
    weight, bound = integrand / reason.signed, step.substeps[0]
    above, its_ranges = integrand_and_ranges(bound.claim.source)
    return (
        its_ranges == ranges
        and not bound.conditions
        and keeps_one_sign(weight, variables, inside)
        and are_equal(above, (1 + reason.signed**2) * weight, inside)
    )


@_proved.register
def _(reason: evidence.Cases, step: Step, source: list[Piece], via: list[Piece], scope: Scope) -> bool:
    same = all(lemma.claim.source == step.claim.source for lemma in step.substeps)
    return same and all(are_equal(lemma.output, step.output, lemma.scope) for lemma in step.substeps)
