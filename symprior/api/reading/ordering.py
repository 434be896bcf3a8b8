"""Whether some lines make a joint density: each variable is drawn once, from what can be drawn before it."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence

import sympy as sp

from symprior.api.reading.shapes import Complaint
from symprior.core.arrays import Array, element_of, places_of, stem
from symprior.core.errors import InputError
from symprior.core.joint import Factor

Lines = Sequence[tuple[Factor, Complaint]]


def require_a_joint_density(lines: Lines, arrays: Mapping[str, Array]) -> None:
    _require_an_order(lines)
    _require_each_drawn_once(lines, arrays)


def _range_drawn(x: sp.Symbol, factor: Factor) -> tuple[sp.Expr, sp.Expr] | None:
    """The first and the last entry that a line draws, of an array with one index."""
    if len(places := places_of(x)) != 1:
        return None
    return (factor.indices[0].first, factor.indices[0].last) if factor.indices else (places[0],) * 2


def _require_each_drawn_once(lines: Lines, arrays: Mapping[str, Array]) -> None:
    drawn = [(x, _range_drawn(x, factor), error) for factor, error in lines for x in factor.variables]
    drawn.sort(key=lambda item: float(item[1][0]) if item[1] and item[1][0].is_number else sp.oo)
    last: dict[str, tuple[sp.Expr, sp.Expr] | None] = {}
    for x, ends, error in drawn:
        if (name := stem(x)) in last and not (ends and (before := last[name]) and ends[0] == before[1] + 1):
            raise error(f"{name} is drawn twice, or its lines leave a gap.", name)
        last[name] = ends
    reached = {
        stem(x): {i.symbol.name: i.last for i in f.indices}
        for f, _ in lines
        for x in f.variables
        if f.indices
    }
    for factor, error in lines:
        for name in sorted(set(map(stem, factor.density.free_symbols)) & reached.keys() & arrays.keys()):
            ends_drawn = [own[1]] if (own := last[name]) else reached[name].values()
            used = [i.last for i in arrays[name].indices]
            used += (p for s in factor.density.free_symbols if stem(s) == name for p in places_of(s))
            if beyond := [
                a
                for a in used
                for b in ends_drawn
                if (a - b).is_Integer and a - b > 0 and (own or a.free_symbols)
            ]:
                raise error(f"{name} is used as far as {beyond[0]}, and no line draws that entry.", name)


def _steps_back(mention: sp.Symbol, factor: Factor) -> list[sp.Expr] | None:
    """How far each index of an entry lies behind the variable's own; None where that cannot be said."""
    own, firsts = places_of(factor.variables[0]), {i.symbol.name: i.first for i in factor.indices}
    if len(own) != len(places := places_of(mention)):
        return None
    gaps = [(firsts.get(str(a), a) if b.is_Integer else a) - b for a, b in zip(own, places, strict=True)]
    return gaps if all(gap.is_Integer for gap in gaps) else None


def _require_an_order(lines: Lines) -> None:
    """A lag breaks a circle of two arrays, unless some line looks ahead, and so may close it again."""
    needs, lags, looks_ahead = dict[str, set[str]](), list[tuple[str, str]](), False
    arrays = {stem(x) for factor, _ in lines for x in factor.variables if element_of(x)}
    for factor, error in ((factor, error) for factor, error in lines if factor.variables):
        own = set(map(stem, factor.variables))
        formula = sp.Tuple(*factor.family.args.values()) if factor.family else factor.density
        for s in formula.free_symbols - (set() if factor.family else set(factor.variables)):
            back = _steps_back(s, factor)
            is_earlier = back is not None and any(back) and all(gap >= 0 for gap in back)
            if stem(s) in own and not is_earlier and (factor.family or factor.indices):
                raise error(
                    f"The law of {factor.variables[0]} may mention only earlier entries, and not {s}.",
                    stem(s),
                )
            looks_ahead |= stem(s) in arrays and (back is None or any(gap < 0 for gap in back))
            for name in own - {stem(s)}:
                if is_earlier:
                    lags.append((name, stem(s)))
                else:
                    needs.setdefault(name, set()).update({stem(s)} - own)
            if letters := places_of(s):  # the label z[i] comes before mu[z[i]]
                for name in own:
                    needs.setdefault(name, set()).update(
                        set(map(str, sp.Tuple(*letters).free_symbols)) & arrays - own
                    )
    for name, earlier in lags if looks_ahead else ():
        needs.setdefault(name, set()).add(earlier)
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as circle:
        names = " and ".join(sorted(set(circle.args[1])))
        raise InputError(
            f"The laws of {names} each mention the other, so they make no joint density."
        ) from None
