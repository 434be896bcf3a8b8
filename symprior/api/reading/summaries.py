"""Data that are given by their summaries, as in {"n": 20, "mean(x)": 5.2}."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeGuard

import sympy as sp

from symprior.algebra.signs import is_continuous, sign
from symprior.analysis.statistics import weights_in
from symprior.api.reading import inputs
from symprior.api.reading.joints import read_sample
from symprior.core.arrays import stem
from symprior.core.context import Context
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.errors import InputError
from symprior.core.functions import KINKS, STAIRS
from symprior.core.joint import Sampling
from symprior.core.observations import Summaries
from symprior.parsing.formulas import Vocabulary

_SUMMARY = re.compile(r"\s*(sum|mean|var|variance|sd|std|max|min|prod)\s*\((.*)\)\s*", re.IGNORECASE)
_FIRST = ("sum", "mean", "prod", "max", "min")  # a spread needs its mean


def are_summaries(observed: object) -> TypeGuard[Mapping[object, object]]:
    return isinstance(observed, Mapping) and any("(" in str(key) for key in observed)


def kind_and_term(key: object) -> tuple[str, str] | None:
    """("min", "x") for min(x) or min(x[i]). None for anything but a summary."""
    call = _SUMMARY.fullmatch(str(key))
    return None if call is None else (call[1].lower(), re.sub(r"\[\w+\]", "", call[2]).strip())


def with_summaries(model: Sampling, observed: Mapping[object, object]) -> Sampling:
    """A variance has the divisor n - 1."""
    indices = {index for factor in model.factors for index in factor.indices}
    if (
        not model.data
        or model.context.spaces
        or len(indices) > 1
        or any(map(model.context.is_array, model.parameters))
    ):
        raise InputError(
            "Summaries serve a sample with one index, in single parameters. Give the observations themselves."
        )
    given = {str(key).strip(): _number(key, value) for key, value in observed.items()}
    count = next((index.last for index in indices), None)
    size = _size(given, count)
    if count is None:
        model = read_sample(model, sp.Symbol(model.context.fresh_name("n", "m", "N")))
    declared, count = model.context.declarations, model.factors[0].indices[0].last
    context = Context(
        {s: replace(d, meaning=sp.Integer(size)) if s == count else d for s, d in declared.items()}
    )
    return replace(model, context=context, summaries=_Reader(model, size).read(given))


def _number(key: object, value: object) -> sp.Expr:
    number = inputs.as_formula(value, Vocabulary())
    if not (number.is_number and number.is_finite):
        raise InputError(f"{key} must be a finite number, not {value}.")
    return number


def _size(given: dict[str, sp.Expr], count: sp.Expr | None) -> int:
    """Takes it out of `given`."""
    size = next((given.pop(name) for name in (str(count), "n") if name in given), count)
    if size is None or not (size.is_Integer and size > 0):
        raise InputError('Summaries need the number of observations, as in {"n": 20, "mean(x)": 5.2}.')
    if count is not None and count.is_Integer and count != size:
        raise InputError(f"The model is of {count} observations, but the summaries are of {size}.")
    return int(size)


class _Reader:
    def __init__(self, model: Sampling, size: int) -> None:
        self.model, self.size, self.context = model, size, model.context
        self.columns = {
            x.name: self.context.typical(x)
            for x in self.context.declarations
            if x in model.data or self.context.is_array(x)
        }
        self.sums, self.extremes = {sp.S.One: sp.Integer(size)}, list[tuple[type, sp.Expr, sp.Expr]]()

    def read(self, given: Mapping[str, sp.Expr]) -> Summaries:
        found = []
        for key, value in given.items():
            if (call := kind_and_term(key)) is None:
                raise InputError(
                    f"{key!r} is not a summary. "
                    "Use n, and sum, mean, var, sd, prod, max or min of a formula in the data."
                )
            found.append((*call, value, key))
        for kind, inside, value, key in sorted(
            found, key=lambda own: ("mean(" in own[1], own[0] not in _FIRST)
        ):
            self._add(kind, self._term(inside), value, key)
        self._require_to_agree()
        by_stem = {x: sp.Symbol(name) for name, x in self.columns.items()}
        sums = tuple((term.xreplace(by_stem), total) for term, total in self.sums.items() if term != 1)
        return Summaries(
            self.size, sums, tuple((pick, t.xreplace(by_stem), v) for pick, t, v in self.extremes)
        )

    def _term(self, text: str) -> sp.Expr:
        text = re.sub(r"mean\(([^()]*)\)", lambda call: f"({self._mean(self._term(call[1]), call[0])})", text)
        term = inputs.as_formula(text, Vocabulary(frozenset(self.columns)).complete())
        return term.xreplace({s: self.columns[s.name] for s in term.free_symbols})

    def _total(self, term: sp.Expr) -> sp.Expr | None:
        weights = weights_in(term, list(self.sums), list(self.columns.values()), self.context)
        return (
            None
            if weights is None
            else sp.Add(*(w * v for w, v in zip(weights, self.sums.values(), strict=True)))
        )

    def _mean(self, term: sp.Expr, key: str) -> sp.Expr:
        if (total := self._total(term)) is None:
            raise InputError(f"{key} needs the mean or the sum of {term} too.")
        return total / self.size

    def _add(self, kind: str, term: sp.Expr, value: sp.Expr, key: str) -> None:
        if kind in ("max", "min"):
            self._require_inside(term, value, key)
            return self.extremes.append((sp.Max if kind == "max" else sp.Min, term, value))
        if (kind not in _FIRST and (value < 0 or (value > 0 and self.size == 1))) or (
            kind == "prod" and value <= 0
        ):
            raise InputError(f"{key} cannot be {float(value):g}.")
        if kind == "prod":
            term, total = sp.log(term), sp.log(value)
        elif kind in _FIRST:
            total = value * (self.size if kind == "mean" else 1)
            self._require_inside(term, total / self.size, key)
        else:
            term, total = (
                (term - self._mean(term, key)) ** 2,
                (self.size - 1) * value ** (1 if kind.startswith("var") else 2),
            )
        if (implied := self._total(term)) is not None and implied != total:
            raise InputError(
                f"{key} = {float(value):g} contradicts the other summaries. Leave out any that follows from the rest."
            )
        self.sums[term] = total
        return None

    def _require_to_agree(self) -> None:
        """Whether any sample has them all is not decided. These are the contradictions that a slip makes."""
        for x in self.columns.values():
            low, high = (
                [v for pick, t, v in self.extremes if (pick, t) == (own, x)] for own in (sp.Min, sp.Max)
            )
            hull = self.context.narrowed(x, Domain.interval(self.context[x].low, self.context[x].high))
            mean = [] if (total := self._total(x)) is None else [total / self.size]
            if (order := [*low, *mean, *high]) != sorted(order):
                raise InputError(
                    f"The smallest, the mean and the largest of {stem(x)} must come in that order."
                )
            for term, total in self.sums.items():
                if term.free_symbols != {x} or term.has(*KINKS, *STAIRS) or not is_continuous(term, x, hull):
                    continue
                slope, bend = (sign(term.diff(x, k), hull) for k in (1, 2))
                # A monotone term's mean lies between its values at the extremes. The rest is Jensen's inequality.
                for places, signs, side in ((low, slope, 1), (high, slope, -1), (mean, bend, 1)):
                    gaps = (
                        total / self.size - term.xreplace({x: place}) for place in places if len(signs) == 1
                    )
                    if any(
                        g.is_real and side * max(signs) * float(g) < -1e-9 * abs(float(total)) for g in gaps
                    ):
                        raise InputError(
                            f"No observations have both this mean of {term} and the other summaries."
                        )

    def _require_inside(self, term: sp.Expr, value: sp.Expr, key: str) -> None:
        """A mean or an extreme lies between the ends of what it is taken of."""
        ends = (self.context[term] if term.is_Symbol else REAL_LINE).closure().contains(value)
        if ends.xreplace(self.context.numbers) is sp.false or (
            value != 0 and sp.sign(value) not in sign(term, self.context)
        ):
            raise InputError(f"No observations in the model's support have this {key}.")
