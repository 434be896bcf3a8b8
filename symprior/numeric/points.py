"""Seeded points inside a context's domains."""

from __future__ import annotations

import functools
import itertools
import zlib
from collections.abc import Callable

import numpy as np
import sympy as sp

from symprior.core.arrays import (
    Element,
    OverIndex,
    element_of,
    entries_in,
    letters_in,
    places_of,
    start_of,
    stem,
)
from symprior.core.caches import cached
from symprior.core.context import Context
from symprior.core.domains import Domain, Span
from symprior.numeric.floats import Array, Floats
from symprior.numeric.precise import precise
from symprior.numeric.small_samples import LARGEST_SIZE, MOST_ENTRIES, with_entries

Point = dict[sp.Symbol, float]
Drawer = Callable[[Span, Floats, Array], Array]
_DRAWS = 48
_CORNERS = 600
_CLEAR = 1e-12  # of an end, which as a formula is itself rounded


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
    values = _with_small_arrays(context, wide) if context.arrays and sample(context, wide=wide) else values
    found = (dict(zip(values, map(float, row), strict=True)) for row in zip(*values.values(), strict=True))
    facts = [fact for fact in context.facts if fact.has(OverIndex)]
    return list(
        itertools.islice((p for p in found if all(precise(fact, p, 30) > 1e-20 for fact in facts)), count)
    )


@cached
def _with_small_arrays(context: Context, wide: bool) -> dict[sp.Symbol, Array]:
    values = dict(sample(context, wide=wide))
    size, inside = len(next(iter(values.values()))), functools.partial(_inside, wide=wide)

    def draw(entry: Element) -> Array:
        if entry not in values:
            array = context.arrays[entry.name]
            domain = array.domain.map(lambda end: context.adopt(array.at(entry, end)))
            known = values | {s: draw(e) for s in domain.free_symbols if (e := element_of(s)) is not None}
            values[entry] = _value(str(entry), domain, known, inside, size, context)
            for k, limit in enumerate(array.atoms):  # some of them are censored
                chance = _random_numbers(f"{entry} {k}", 1, size)[0][0, 0]
                values[entry] = np.where(
                    chance < 1 / 3, Floats(known)(context.adopt(array.at(entry, limit))), values[entry]
                )
        return values[entry]

    for name, array in context.arrays.items():
        reach = {
            index.symbol.name: range(
                start_of(index),
                1 + _reach(context.adopt(index.last).xreplace(context.numbers)),
            )
            for index in array.indices
        }
        for places in itertools.product(*(reach[letter.name] for letter in array.entry.places)):
            draw(Element.of(name, *places))
    known = Floats(values)
    for symbol in entries_in(sp.Tuple(*context.declarations)):
        places = context.adopt(sp.Tuple(*places_of(symbol)))
        if places.free_symbols <= values.keys() and letters_in(places).isdisjoint(
            context.letters
        ):  # y[0] or y[n]
            for entry in [key for key in values if isinstance(key, Element) and key.name == stem(symbol)]:
                is_same = np.all(
                    [known(a - b) + np.zeros(size) == 0 for a, b in zip(places, entry.places, strict=True)], 0
                )
                values[entry] = np.where(is_same, values[symbol], values[entry])
    return values


def _reach(last: sp.Expr) -> int:
    return min(MOST_ENTRIES, int(last)) if last.is_Integer else LARGEST_SIZE + 1


def exact(point: Point, symbols: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """The coordinates in `symbols`, as the short decimals that they are."""
    return {s: sp.Rational(repr(value)) for s, value in point.items() if s in with_entries(symbols, [s])}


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
        values[symbol] = _value(symbol.name, declaration.domain, values, inside, size, context)
        usable &= np.isfinite(values[symbol])
    for fact in context.facts:
        usable &= fact.has(OverIndex) or Floats(values)(fact) > 0
    return {s: array[usable][:count] for s, array in values.items()} if usable.any() else {}


def _value(
    name: str, domain: Domain, earlier: dict[sp.Symbol, Array], inside: Drawer, size: int, context: Context
) -> Array:
    if context.arrays and stem(name) in context.sizes and domain.discrete and domain.high == sp.oo:
        return Floats(earlier)(domain.low) + (np.arange(size) + zlib.crc32(name.encode())) % LARGEST_SIZE
    uniforms, chosen = _random_numbers(name, len(domain.spans), size)
    choices = [inside(span, Floats(earlier), u) for span, u in zip(domain.spans, uniforms, strict=True)]
    return choices[0] if len(choices) == 1 else np.array(choices)[chosen, np.arange(size)]


@functools.lru_cache(maxsize=1024)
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
    low, high, u = known(span.low), known(span.high), uniform[0]
    no_floor, no_ceiling = span.low is sp.S.NegativeInfinity, span.high is sp.oo
    with np.errstate(all="ignore"):
        if no_floor or no_ceiling:
            if span.discrete:
                reach = np.floor(12 * u**2 if wide else 2 + 3 * u) * known(span.step)
            else:
                reach = (10 ** (3.6 * u - 2)).round(3) if wide else (1.2 + 1.6 * u).round(2)
            if no_floor and no_ceiling:
                return np.where(uniform[1] < 0.5, -1, 1) * (
                    reach if wide or span.discrete else (reach - 1).round(2)
                )
            value = high - reach if no_floor else low + reach
        elif span.discrete:
            value = low + np.floor((np.round((high - low) / (step := known(span.step))) + 1) * u) * step
        else:
            value = low + (high - low) * (
                np.sin(np.pi / 2 * u) ** 2 * 0.998 + 0.001 if wide else 0.2 + 0.6 * u
            )
        if span.discrete:
            return np.where(low <= high, value, np.nan)
        short = value.round(3 if wide else 2)
        return np.where(
            low < high, np.where((low + _CLEAR < short) & (short < high - _CLEAR), short, value), np.nan
        )
