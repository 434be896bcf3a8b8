"""Seeded points inside a scope's domains."""

from __future__ import annotations

import functools
import zlib

import numpy as np
import sympy as sp

from symprior.base.domains import Span
from symprior.base.numeric.floats import Array, Floats
from symprior.base.scope import Scope

Point = dict[sp.Symbol, float]
_DRAWS = 48


def sample(scope: Scope, *, wide: bool = False) -> dict[sp.Symbol, Array]:
    """Values for every symbol: moderate ones, or if `wide` ones that come near the ends and go far out."""
    key = ("sample", wide, tuple(scope.declarations))
    if key not in scope.memo:
        scope.memo[key] = _draw(scope, wide)
    return scope.memo[key]


def points(scope: Scope, count: int, *, wide: bool = False) -> list[Point]:
    """Up to `count` points; fewer if the scope's facts leave little room."""
    values = sample(scope, wide=wide) or sample(scope, wide=not wide)
    if not values:
        return [] if scope.declarations else [{}]
    rows = list(zip(*values.values(), strict=True))[:count]
    return [dict(zip(values, map(float, row), strict=True)) for row in rows]


def exact(point: Point, symbols: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """The coordinates in `symbols`, as the short decimals that they are."""
    return {s: sp.Rational(repr(value)) for s, value in point.items() if s in symbols}


def _draw(scope: Scope, wide: bool) -> dict[sp.Symbol, Array]:
    size = _DRAWS * (20 if scope.facts else 1)
    values: dict[sp.Symbol, Array] = {}
    usable = np.ones(size, bool)
    for symbol, declaration in scope.declarations.items():
        if declaration.meaning is not None and declaration.meaning.is_number:
            values[symbol] = np.full(size, float(declaration.meaning))
            continue
        spans = declaration.domain.spans
        uniforms, chosen = _random_numbers(symbol.name, len(spans), size)
        choices = [_inside(span, Floats(values), u, wide) for span, u in zip(spans, uniforms, strict=True)]
        values[symbol] = np.array(choices)[chosen, np.arange(size)]
        usable &= np.isfinite(values[symbol])
    for fact in scope.facts:
        usable &= Floats(values)(fact) > 0
    return {s: array[usable][:_DRAWS] for s, array in values.items()} if usable.any() else {}


@functools.lru_cache(maxsize=256)
def _random_numbers(name: str, spans: int, size: int) -> tuple[Array, Array]:
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return random.random((spans, 2, size)), random.integers(spans, size=size)


def _inside(span: Span, known: Floats, uniform: Array, wide: bool) -> Array:
    low, high, step = known(span.low), known(span.high), known(span.step)
    u, side = uniform[0], np.where(uniform[1] < 0.5, -1, 1)
    with np.errstate(all="ignore"):
        if span.discrete:
            reach = np.floor(12 * u**2 if wide else 2 + 3 * u) * step
            count = np.floor((np.round((high - low) / step) + 1) * u) * step
            share = low + count
        else:
            reach = np.round(10 ** (3.6 * u - 2), 3) if wide else np.round(1.2 + 1.6 * u, 2)
            share = low + (high - low) * (
                np.sin(np.pi / 2 * u) ** 2 * 0.998 + 0.001 if wide else 0.2 + 0.6 * u
            )
        either = side * (reach if wide or span.discrete else np.round(reach - 1, 2))
        no_floor, no_ceiling = span.low == -sp.oo, span.high == sp.oo
        value = (either if no_ceiling else high - reach) if no_floor else low + reach if no_ceiling else share
        if span.discrete:
            return np.where(low <= high, value, np.nan)
        short = np.round(value, 3 if wide else 2)
        return np.where(low < high, np.where((low < short) & (short < high), short, value), np.nan)
