"""Seeded numbers for every symbol of a context with matrices, at several distinct sizes."""

from __future__ import annotations

import contextlib
import copy
import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import sympy as sp

from symprior.core.arrays import Stored, element_of, start_of, stem
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.display import Assumed
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.matrices import Determinant, Invertible
from symprior.numeric.columns import Places
from symprior.numeric.floats import Array
from symprior.numeric.linear.values import MatrixValues

_ATTEMPTS = 80


def samples(
    context: Context, conditions: Conditions, count: int, *, keeps_data: bool = False
) -> Iterator[MatrixValues]:
    """Up to `count`, which meet the conditions. Within one, no two sizes are equal unless they must be."""
    seen, found = set(), 0
    for seed in range(_ATTEMPTS):
        numbers = _drawn(
            MatrixValues.observed(context) if keeps_data else MatrixValues(context),
            np.random.default_rng(seed),
        )
        sizes = tuple(numbers.scalars.get(name) for name in sorted(context.sizes))
        if (sizes not in seen or not any(sizes)) and _meets(numbers, conditions):
            yield numbers
            seen.add(sizes)
            if (found := found + 1) == count:
                return


def in_general(*formulas: sp.Basic) -> Conditions:
    """That no determinant is 0, since rounding would give it any sign and size."""
    own = (d for d in sp.Tuple(*formulas).atoms(Determinant) if not any(s.is_Dummy for s in d.free_symbols))
    return tuple(Invertible(determinant.args[0]) for determinant in own)


def _meets(numbers: MatrixValues, conditions: Conditions) -> bool:
    with contextlib.suppress(InputError):  # a singular matrix
        return all(numbers.holds(c) for c in conditions if not isinstance(c, Assumed))
    return False


def redrawn(numbers: MatrixValues, symbols: Iterable[sp.Symbol], seed: int = 0) -> MatrixValues:
    """With new values for these symbols alone. An entry of an array moves by itself."""
    other, generator = numbers.changed({}), np.random.default_rng(1000 + seed)
    other.arrays = copy.copy(numbers.arrays)
    for x in symbols:
        if (entry := element_of(x)) is None or entry.name not in numbers.arrays:
            _draw(x, other, generator)
            continue
        old, place = (
            numbers.arrays[entry.name],
            numbers.position(entry.name, list(map(numbers.value, entry.places))),
        )
        _draw(numbers.context.named[entry.name], other, generator)
        values = old.numbers.copy()
        values[place] = other.arrays[entry.name].numbers[place]
        other.arrays[entry.name] = Stored(values, old.lengths)
    return other


def _drawn(numbers: MatrixValues, generator: np.random.Generator) -> MatrixValues:
    """With values for all that it lacks."""
    context, given = numbers.context, {*numbers.scalars, *numbers.matrices, *numbers.arrays}
    sizes = [s for name, s in context.named.items() if name in context.sizes and not context.is_array(s)]
    for size, k in zip(sizes, itertools.cycle(generator.permutation(max(5, len(sizes))) + 2), strict=False):
        low, high = (
            float(end) if end.is_number else np.nan for end in (context[size].low, context[size].high)
        )
        numbers.scalars.setdefault(size.name, np.fmin(high, k + np.fmax(low - 2, 0)))
    single = (s for s in context.named.values() if element_of(s) is None or stem(s) not in context.arrays)
    # The sizes of groups come first, since other arrays run as far as they say.
    for symbol in sorted(
        single, key=lambda s: (context.is_array(s) or s.name in context.spaces, s.name not in context.sizes)
    ):
        if symbol.name in context.letters:
            numbers.scalars[symbol.name] = 2.0
        elif symbol.name not in {*given, *numbers.scalars}:
            _draw(symbol, numbers, generator)
    numbers.constants.clear()
    return numbers


def _draw(x: sp.Symbol, numbers: MatrixValues, generator: np.random.Generator) -> None:
    context, places, lengths = numbers.context, dict[str, Array](), list[Array]()
    for index in context.arrays[x.name].indices if context.is_array(x) else ():
        last = sp.Integer(3) if index.last == sp.oo else index.last
        wider, counts = numbers.spread(places, index.symbol.name, sp.Integer(start_of(index)), last)
        places, lengths = dict(wider), [*lengths, counts]
    count, space = int(lengths[-1].sum()) if lengths else 1, context.space_of(context.typical(x))
    domain = context.arrays[x.name].domain if lengths else context[x]
    if space is None:
        found = _inside(domain, (count,), numbers, places, generator) + (stem(x) in context.sizes)
    else:
        rows, columns = (int(numbers.value(size)) for size in space.shape)
        found = _inside(domain, (count, rows, columns), numbers, {}, generator)
        if space.kind == "definite":
            found = found @ np.swapaxes(found, 1, 2) / rows + np.eye(rows) / 2
        elif space.total is not None:
            shares = generator.dirichlet(np.full(rows, 4.0), count)
            total = np.broadcast_to(numbers.value(space.total, places), count).astype(int)
            found = (shares if space.kind == "simplex" else generator.multinomial(total, shares))[
                ..., None
            ] * 1.0
    if lengths:
        numbers.arrays[x.name] = Stored(found, tuple(lengths))
    else:
        (numbers.scalars if space is None else numbers.matrices)[x.name] = found[0]


def _inside(
    domain: Domain,
    shape: tuple[int, ...],
    numbers: MatrixValues,
    places: Places,
    generator: np.random.Generator,
) -> Array:
    span, share = domain.spans[-1], generator.uniform(0.15, 0.85, shape)
    low, high = (numbers.value(end, places) for end in (span.low, span.high))
    reach = 6 if span.discrete else 3
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - reach, -reach / 2))
    high = np.where(np.isfinite(high), high, low + reach)
    if not span.discrete:
        return low + share * (high - low)
    step = numbers.value(span.step)
    return low + step * np.floor(generator.uniform(size=shape) * ((high - low) // step + 1))
