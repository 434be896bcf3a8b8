"""Seeded points inside a context's domains."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Callable

import numpy as np
import sympy as sp

from symprior.core.caches import cached
from symprior.core.context import Context
from symprior.core.domains import Span
from symprior.numeric.floats import Array, Floats

Point = dict[sp.Symbol, float]
Drawer = Callable[[Span, Floats, Array], Array]
_DRAWS = 48
_CORNERS = 600


def sample(context: Context, *, wide: bool = False) -> dict[sp.Symbol, Array]:
    """Values for every symbol: moderate ones, or if `wide` ones that come near the ends and go far out."""
    return _sample(context, wide)


@cached
def _sample(context: Context, wide: bool) -> dict[sp.Symbol, Array]:
    return _draw(context, functools.partial(_inside, wide=wide), _DRAWS)


def corners(context: Context) -> dict[sp.Symbol, Array]:
    """Values on or very near the ends, and very far out, in many combinations."""
    return _draw(context, _extreme, _CORNERS)


def points(context: Context, count: int, *, wide: bool = False) -> list[Point]:
    """Up to `count` points; fewer if the context's facts leave little room."""
    values = sample(context, wide=wide) or sample(context, wide=not wide)
    if not values:
        return [] if context.declarations else [{}]
    rows = list(zip(*values.values(), strict=True))[:count]
    return [dict(zip(values, map(float, row), strict=True)) for row in rows]


def exact(point: Point, symbols: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """The coordinates in `symbols`, as the short decimals that they are."""
    return {s: sp.Rational(repr(value)) for s, value in point.items() if s in symbols}


def described(point: Point, symbols: set[sp.Symbol]) -> str:
    return ", ".join(f"{s} = {value:.10g}" for s, value in point.items() if s in symbols)


def _draw(context: Context, inside: Drawer, count: int) -> dict[sp.Symbol, Array]:
    size = count * (20 if context.facts else 1)
    values: dict[sp.Symbol, Array] = {}
    usable = np.ones(size, bool)
    for symbol, declaration in context.declarations.items():
        if symbol in context.numbers:
            values[symbol] = np.full(size, float(context.numbers[symbol]))
            continue
        spans = declaration.domain.spans
        uniforms, chosen = _random_numbers(symbol.name, len(spans), size)
        choices = [inside(span, Floats(values), u) for span, u in zip(spans, uniforms, strict=True)]
        values[symbol] = np.array(choices)[chosen, np.arange(size)]
        usable &= np.isfinite(values[symbol])
    for fact in context.facts:
        usable &= Floats(values)(fact) > 0
    return {s: array[usable][:count] for s, array in values.items()} if usable.any() else {}


@functools.lru_cache(maxsize=256)
def _random_numbers(name: str, spans: int, size: int) -> tuple[Array, Array]:
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return random.random((spans, 2, size)), random.integers(spans, size=size)


def _extreme(span: Span, known: Floats, uniform: Array) -> Array:
    low, high, step = known(span.low), known(span.high), known(span.step)
    size, from_low = 10.0 ** np.floor(17 * uniform[0] - 8), uniform[1] < 0.5
    with np.errstate(all="ignore"):
        inward = np.floor(size) * step if span.discrete else size
        if span.low == -sp.oo and span.high == sp.oo:
            return np.where(from_low, -inward, inward)
        if span.low == -sp.oo or span.high == sp.oo:
            return high - inward if span.low == -sp.oo else low + inward
        inward = np.minimum(inward, high - low) if span.discrete else (high - low) * size / (1 + size)
        value = np.where(from_low, low + inward, high - inward)
        return np.where((low <= high) if span.discrete else (low < value) & (value < high), value, np.nan)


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
