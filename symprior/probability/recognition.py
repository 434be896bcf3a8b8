"""Naming the family of a density, from its kernel and support alone."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import Kernel
from symprior.algebra.matching import Shape, as_gammas, matches
from symprior.algebra.products import product
from symprior.algebra.signs import is_nonnegative, is_positive
from symprior.algebra.tidy import tidy
from symprior.core import clock
from symprior.core.claims import HasLaw
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import NamedLaw
from symprior.core.domains import Domain
from symprior.core.joint import Law
from symprior.core.repeats import is_under_an_index
from symprior.probability import families
from symprior.probability.families import Family

Arguments = dict[str, sp.Expr]


@dataclass(frozen=True)
class Recognised:
    family: Family
    variables: tuple[sp.Symbol, ...]  # in the family's order
    arguments: Arguments
    truncated: bool = False

    @property
    def law(self) -> NamedLaw:
        return self._law.shown

    @property
    def _law(self) -> Law:
        return Law(NamedLaw(self.family.name, self.arguments), self.variables, self.truncated)

    def claim(self, density: sp.Expr) -> HasLaw:
        return HasLaw(density, self._law)

    def in_order(self, variables: Sequence[sp.Symbol]) -> Recognised:
        """Where arguments go with variables by their places, as they stand in `variables`."""
        if not self.family.by_place:
            return self
        *own, last = self.arguments.values()
        values = [*(own[self.variables.index(x)] for x in variables), last]
        return replace(
            self, variables=tuple(variables), arguments=dict(zip(self.arguments, values, strict=True))
        )

    @property
    def density(self) -> sp.Expr:
        """The family's own normalised form, untruncated."""
        return self.family.at(self.variables, self.arguments)[0]


@dataclass(frozen=True)
class _Pattern:
    """A family in dummy symbols, which cannot clash with a user's."""

    shape: Shape
    variables: tuple[sp.Symbol, ...]
    arguments: tuple[sp.Symbol, ...]
    context: Context


@functools.cache
def _pattern(family: Family) -> _Pattern:
    sets = {**{sp.Symbol(key): values for key, values in family.domains.items()}, **family.supports}
    context, dummies = Context(), dict[sp.Symbol, sp.Symbol]()
    for symbol, values in sets.items():
        domain = Domain.from_set(values).at(dummies).interior()
        dummies[symbol], context = context.extended(symbol.name, domain)
    variables = tuple(dummies[x] for x in family.supports)
    with clock.uncounted():  # only the first call pays for this
        kernel = Kernel.of(product(family.formula.xreplace(dummies), context), variables, context)
        shape = Shape.of(kernel, {x: x for x in variables}, context)
    arguments = tuple(dummies[sp.Symbol(key)] for key in family.domains)
    return _Pattern(shape, variables, arguments, context)


def candidates(
    variables: Sequence[sp.Symbol], context: Context
) -> Iterator[tuple[Family, tuple[sp.Symbol, ...]]]:
    """The families that could live on these variables, each with the variables in its own order."""
    if any(len(context[x].spans) > 1 and not context[x].discrete for x in variables):
        return
    sized = [families.dirichlet(len(variables))] if len(variables) > 1 else []
    for family in (*sized, *families.families()):
        is_alike = (" in " in family.support) == context[variables[0]].discrete
        if family.recognise and is_alike and family.support.count(",") + 1 == len(variables):
            orders = (
                itertools.permutations(variables) if len(variables) == 2 else [context.ordered(variables)]
            )
            yield from ((family, tuple(order)) for order in orders)


def recognise(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Recognised | None:
    """The family, if the formula is shown to be a multiple of one of its members."""
    if formula.has(*NUMERICAL, sp.Product) or is_under_an_index(
        formula, [x for x in variables if not context[x].is_finite]
    ):
        return None
    options = list(candidates(variables, context))
    for truncated in (False, True) if len(variables) == 1 else (False,):
        for family, order in options:
            if (found := as_member(formula, family, order, context, truncated)) is not None:
                return found.in_order(variables)
    return None


def as_member(
    formula: sp.Expr,
    family: Family,
    variables: tuple[sp.Symbol, ...],
    context: Context,
    truncated: bool = False,
) -> Recognised | None:
    pattern = _pattern(family)
    renaming = dict(zip(variables, pattern.variables, strict=True))
    if not all(_is_unbroken(context[x]) for x in variables):
        return None
    ends = [
        (getattr(pattern.context[own], side), getattr(context[x], side).xreplace(renaming))
        for x, own in renaming.items()
        for side in ("low", "high")
    ]
    fixed = [(a, b) for a, b in ends if a.free_symbols.isdisjoint(pattern.arguments)]
    if truncated != any(a != b for a, b in fixed) or (
        truncated and (len(fixed) < len(ends) or not _within(ends, context))
    ):
        return None
    for arguments in _readings(
        formula, family, pattern, renaming, [e for e in ends if e not in fixed], context
    ):
        found = Recognised(
            family, variables, {key: tidy(value, context) for key, value in arguments.items()}, truncated
        )
        if _is_valid(found, pattern, context) and _is_multiple(formula, found, context):
            return found
    return None


def _is_unbroken(domain: Domain) -> bool:
    """One interval, or whole numbers in a row."""
    if not domain.discrete:
        return len(domain.spans) == 1
    is_whole = all(s.step == 1 and (s.low.is_integer or s.low == -sp.oo) for s in domain.spans)
    return is_whole and all(b.low - a.high == 1 for a, b in itertools.pairwise(domain.spans))


def _within(ends: list[tuple[sp.Expr, sp.Expr]], context: Context) -> bool:
    (own_low, low), (own_high, high) = ends
    above = own_low == -sp.oo or (low != -sp.oo and is_nonnegative(low - own_low, context))
    return above and (own_high == sp.oo or (high != sp.oo and is_nonnegative(own_high - high, context)))


def _readings(
    formula: sp.Expr,
    family: Family,
    pattern: _Pattern,
    renaming: dict[sp.Symbol, sp.Symbol],
    ends: list[tuple[sp.Expr, sp.Expr]],
    context: Context,
) -> Iterator[Arguments]:
    (x, *_) = variables = tuple(renaming)
    if family.name == "Bernoulli":  # every formula on two points is one
        zero, one = (formula.xreplace({x: sp.Integer(k)}) for k in (0, 1))
        yield {"p": one / (zero + one)}
        return
    kernel = Kernel.of(product(formula, context), variables, context)
    if family.name == "Von Mises":  # its arguments are polar coordinates, which no one equation gives
        if not kernel.powers and kernel.exponent and kernel.exponent.keys() <= {sp.cos(x), sp.sin(x)}:
            a, b = (kernel.exponent.get(wave(x), sp.S.Zero) for wave in (sp.cos, sp.sin))
            yield {"mean": sp.atan2(b, a), "concentration": sp.sqrt(tidy(a**2 + b**2, context))}
        return
    shape = Shape.of(as_gammas(kernel, x, context) if context[x].discrete else kernel, renaming, context)
    free = {
        s: replace(d, domain=Domain.interval(0 if s.is_positive else -sp.oo, sp.oo))
        for s, d in pattern.context.declarations.items()
    }
    for found in matches(pattern.shape, pattern.arguments, shape, ends, context.merged(Context(free))):
        yield {symbol.name: found[symbol] for symbol in pattern.arguments}


def _is_valid(found: Recognised, pattern: _Pattern, context: Context) -> bool:
    if any(value.has(*UNDEFINED) for value in found.arguments.values()):
        return False
    values = {symbol: found.arguments[symbol.name] for symbol in pattern.arguments}
    for symbol, value in values.items():
        (span,) = pattern.context[symbol].at(values).spans
        gaps = [gap for gap in (value - span.low, span.high - value) if not gap.has(sp.oo, -sp.oo)]
        inside = is_nonnegative if span.discrete or found.family.name == "Von Mises" else is_positive
        if not all(inside(gap, context) for gap in gaps):
            return False
    return True


def _is_multiple(formula: sp.Expr, found: Recognised, context: Context) -> bool:
    if found.family.name in ("Bernoulli", "Von Mises"):
        return True  # by construction
    return are_proportional(formula, found.density, found.variables, context)
