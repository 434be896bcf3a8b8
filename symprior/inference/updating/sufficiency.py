"""The exponential-family form of a density, and the likelihood of a sample in its statistics."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sympy as sp

from symprior.algebra.kernels import Kernel, depends, separate
from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import sign
from symprior.analysis.statistics import by_categories
from symprior.analysis.summarised import from_summaries, within
from symprior.core.context import Context, Variable
from symprior.core.domains import REAL_LINE, Domain, Span
from symprior.core.errors import InputError
from symprior.core.observations import Observation, Summaries
from symprior.core.sizes import as_short_decimal
from symprior.numeric.floats import Array, Floats


@dataclass(frozen=True)
class ExponentialForm:
    """density = constant × exp(Σ coefficient × statistic), with statistics free of the parameters."""

    constant: sp.Expr
    terms: dict[sp.Expr, sp.Expr]
    is_by_categories: bool = False


def exponential_form(
    density: sp.Expr, data: Sequence[sp.Symbol], fixed: Sequence[sp.Symbol], context: Context
) -> ExponentialForm | None:
    """The form whose statistics mention none of `fixed`, if there is one."""
    for formula in (density, by_categories(density, data, context)):
        if formula is not None and (found := _read_off(formula, tuple(data), fixed, context)) is not None:
            return replace(found, is_by_categories=formula is not density)
    return None


def _read_off(
    density: sp.Expr, data: tuple[sp.Symbol, ...], fixed: Sequence[sp.Symbol], context: Context
) -> ExponentialForm | None:
    form, terms = product(density, context), {}
    if sp.E in form.powers:  # keep (x - μ)² whole where μ is known
        coefficient, statistic = (part.expr for part in separate(product(form.powers[sp.E], context), data))
        if statistic != 1 and not statistic.is_Add and not depends(statistic, fixed):
            form, terms = form.without(sp.E), {statistic: coefficient}
    for statistic, coefficient in Kernel.of(form, data, context).statistics.items():
        terms[statistic] = terms.get(statistic, sp.S.Zero) + coefficient
    if any(depends(statistic, fixed) for statistic in terms):
        return None
    constant = separate(form, data)[0].expr
    return ExponentialForm(constant, terms)


@dataclass
class Summary:
    """Names the statistics of a sample of `size`. With `columns` of data they have values; without, they are sums."""

    data: tuple[sp.Symbol, ...]
    size: sp.Expr
    index: sp.Symbol
    context: Context
    columns: dict[sp.Symbol, Array] | None = None
    rows: Mapping[Observation, int] | None = None  # of a small sample, whose statistics are kept exact
    given: Summaries | None = None  # in place of any data
    declarations: list[Variable] = field(default_factory=list)
    definitions: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)

    def indexed(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace({x: sp.IndexedBase(x.name)[self.index] for x in self.data})

    def total(self, term: sp.Expr) -> sp.Expr:
        return sp.Sum(self.indexed(term), (self.index, 1, self.size))

    def declare(
        self,
        names: Sequence[str],
        domain: Domain,
        definition: sp.Expr,
        value: sp.Expr | None,
        square: bool = False,
    ) -> sp.Symbol:
        symbol = sp.Symbol(self.context.fresh_name(*names, avoid=map(str, self.definitions)))
        written_out = definition.xreplace(self.definitions)
        if self.given is not None:
            value = within(
                from_summaries(written_out, self.given, self.context), domain, written_out, self.context
            )
        self.declarations.append(
            Variable(symbol, domain, "known", written_out if value is None else value, square)
        )
        self.definitions[symbol] = written_out
        return symbol

    def _values(self, statistic: sp.Expr) -> Array | None:
        if self.columns is None:
            return None
        named = {s: float(value) for s, value in self.context.numbers.items()}
        values = Floats({**named, **self.columns})(statistic)
        if not np.isfinite(values).all():
            at = int(np.argmin(np.isfinite(values)))
            raise InputError(f"Observation {at + 1} (index {at}) has a density of 0 or infinity.")
        return values

    def _sum(self, statistic: sp.Expr, over: int = 1) -> sp.Expr | None:
        """Its value in the data, divided by `over`."""
        if (values := self._values(statistic)) is None:
            return None
        if self.rows is None:
            return as_short_decimal(math.fsum(values) / over)
        known = statistic.xreplace(self.context.numbers)
        terms = (
            count * known.xreplace(dict(zip(self.data, row, strict=True))) for row, count in self.rows.items()
        )
        return sp.Add(*terms) / over

    def totals(self, statistics: Sequence[sp.Expr]) -> dict[sp.Expr, sp.Expr]:
        """Each statistic's sum over the sample. A value and its square become a mean and a variance."""
        found: dict[sp.Expr, sp.Expr] = {}
        for statistic in sorted(statistics, key=lambda t: t**2 not in statistics):
            if statistic in found:
                continue
            is_data, count = (
                statistic in self.data,
                len(next(iter(self.columns.values()))) if self.columns else 0,
            )
            if statistic**2 in statistics or (is_data and self.context[statistic] == REAL_LINE):
                centre = self._sum(statistic, count)
                names = [f"{statistic}_bar"] if is_data else ["t_bar"]
                mean = self.declare(
                    names,
                    self._range(statistic, 1, False),
                    self.total(statistic) / self.size,
                    centre,
                )
                found[statistic] = self.size * mean
                if statistic**2 in statistics:
                    degrees = self.size if 1 in (self.size, count) else self.size - 1
                    spread = (
                        None if centre is None else self._sum((statistic - centre) ** 2, max(count - 1, 1))
                    )
                    definition = self.total((statistic - mean) ** 2) / degrees
                    names = [
                        f"{name}2" for name in ("s", "d", "v", "spread") if name not in self.context.named
                    ]
                    variance = self.declare(names, _FROM_ZERO, definition, spread, square=True)
                    found[statistic**2] = degrees * variance + self.size * mean**2
            else:
                value = self._sum(statistic)
                found[statistic] = self.declare(
                    ["S", "T", "U", "V"],
                    self._range(statistic, self.size, True),
                    self.total(statistic),
                    value,
                )
        return found

    def _range(self, statistic: sp.Expr, times: sp.Expr | int, keeps_lattice: bool) -> Domain:
        if statistic in self.data and not (domain := self.context[statistic]).free_symbols.intersection(
            self.data
        ):
            low, high = (end if end.is_infinite else times * end for end in (domain.low, domain.high))
            if domain.discrete and statistic.is_integer and keeps_lattice:
                return Domain.lattice(low, high)
            return Domain(
                (
                    Span(
                        low,
                        high,
                        sp.S.Zero,
                        domain.discrete and low != -sp.oo,
                        domain.discrete and high != sp.oo,
                    ),
                )
            )
        signs = sign(statistic, self.context)
        if signs <= NONNEGATIVE:
            return _FROM_ZERO if 0 in signs else _FROM_ZERO.interior()
        return (
            Domain((Span(-sp.oo, sp.S.Zero, high_closed=0 in signs),)) if signs <= NONPOSITIVE else REAL_LINE
        )


_FROM_ZERO = Domain((Span(sp.S.Zero, sp.oo, low_closed=True),))
