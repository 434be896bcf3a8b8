"""Models and priors, as factors over indices."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import sympy as sp

from symprior.core.context import Context
from symprior.core.display import Assumed, Label, NamedLaw
from symprior.core.domains import Domain


@dataclass(frozen=True)
class Index:
    """Runs from 1 to `size`."""

    symbol: sp.Symbol
    size: sp.Expr


@dataclass(frozen=True)
class Law:
    family: NamedLaw
    variables: tuple[sp.Symbol, ...]  # in the family's order
    is_truncated: bool = False

    @property
    def shown(self) -> NamedLaw:
        name = self.family.name
        return (
            NamedLaw(f"Truncated {name[0].lower()}{name[1:]}", self.family.args)
            if self.is_truncated
            else self.family
        )


@dataclass(frozen=True)
class Factor:
    """The density of some variables, once for each value of its indices."""

    density: sp.Expr
    variables: tuple[sp.Symbol, ...]
    family: NamedLaw | None = None  # if it was given by name, or a derivation named it
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True, eq=False)
class Joint:
    """The product of its factors, on the sets that the context gives its variables."""

    factors: tuple[Factor, ...]
    variables: tuple[sp.Symbol, ...]
    context: Context

    @staticmethod
    def of(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Joint:
        return Joint((Factor(formula, tuple(variables)),), tuple(variables), context)

    @functools.cached_property
    def formula(self) -> sp.Expr:
        """With each factor taken once: for a sample, the density of one observation."""
        return sp.Mul(*(factor.density for factor in self.factors))

    @property
    def laws(self) -> tuple[Law, ...]:
        return tuple(Law(f.family, f.variables) for f in self.factors if f.family is not None)

    @property
    def domains(self) -> dict[sp.Symbol, Domain]:
        return {x: self.context[x] for x in self.variables}

    @property
    def constants(self) -> list[sp.Symbol]:
        """The other symbols in the formula and in the variables' sets."""
        used = self.formula.free_symbols.union(*(domain.free_symbols for domain in self.domains.values()))
        return self.context.ordered(used.difference(self.variables))

    @property
    def key(self) -> Hashable:
        """Equal for the same density of the same variables."""
        indices = tuple(factor.indices for factor in self.factors)
        return self.formula, self.variables, indices, self.context.key([*self.variables, *self.constants])

    def with_formula(self, formula: sp.Expr) -> Self:
        return replace(self, factors=(Factor(formula, self.variables, None, self.factors[0].indices),))

    def moved_to(self, context: Context, names: Mapping[sp.Symbol, sp.Symbol] | None = None) -> Self:
        """In another context that declares its symbols, some perhaps under new `names`."""
        return self._changed(context, lambda expr: context.adopt(expr.xreplace(names) if names else expr))

    def _changed(self, context: Context, change: Callable[[sp.Basic], sp.Basic]) -> Self:
        factors = tuple(
            Factor(
                change(f.density),
                tuple(map(change, f.variables)),
                f.family and NamedLaw(f.family.name, {key: change(v) for key, v in f.family.args.items()}),
                tuple(Index(index.symbol, change(index.size)) for index in f.indices),
            )
            for f in self.factors
        )
        return replace(self, factors=factors, variables=tuple(map(change, self.variables)), context=context)


@dataclass(frozen=True, eq=False)
class Sampling(Joint):
    """The density of the data, given the parameters. With no variables it is a bare likelihood."""

    parameters: tuple[sp.Symbol, ...]
    has_floats: bool = False

    @property
    def data(self) -> tuple[sp.Symbol, ...]:
        return self.variables

    @property
    def name(self) -> Label:
        if not self.data:
            return Label.named("likelihood", self.parameters)
        return Label.named("density", self.data, self.parameters)

    @property
    def size(self) -> sp.Expr | None:
        """Of an independent sample, whose factors all run over one index."""
        return next((index.size for index in self.factors[0].indices), None)

    @property
    def index(self) -> sp.Symbol:
        """The sample's index, or the one that it would have."""
        unused = sp.Symbol(self.context.fresh_name("i", "j", "k"), integer=True)
        return next((index.symbol for index in self.factors[0].indices), unused)

    @property
    def key(self) -> Hashable:
        return super().key, self.parameters

    def repeated(self, size: sp.Expr) -> Sampling:
        indices = (Index(self.index, size),)
        return replace(self, factors=tuple(replace(factor, indices=indices) for factor in self.factors))

    def with_data_named(self, names: Sequence[sp.Symbol]) -> Sampling:
        changes = dict(zip(self.data, names, strict=True))
        return self.moved_to(self.context.renamed(changes), changes)

    def _changed(self, context: Context, change: Callable[[sp.Basic], sp.Basic]) -> Self:
        return replace(super()._changed(context, change), parameters=tuple(map(change, self.parameters)))


@dataclass(frozen=True, eq=False)
class Belief(Joint):
    """A prior, a posterior or any kernel."""

    name: Label
    conditions: tuple[sp.Basic, ...] = ()
    is_normalised: bool = False  # known to have mass 1
    is_derived: bool = False  # and so not negative, given its conditions
    up_to_constant: bool = False
    as_shown: sp.Expr | None = None  # the formula with its constant held: 4^10/Γ(10), and not 8192/2835

    @property
    def assumed(self) -> tuple[sp.Basic, ...]:
        return tuple(condition for condition in self.conditions if isinstance(condition, Assumed))

    @property
    def given(self) -> sp.Tuple:
        """What a summary is conditional on: the data, by their symbols or just by that word."""
        return self.name.given or self.name.index

    def name_for(self, variables: Sequence[sp.Symbol], context: Context) -> Label:
        """The name of the same belief about other variables."""
        return Label.named(self.name.kind, variables, map(context.adopt, self.name.given))

    @property
    def key(self) -> Hashable:
        return super().key, self.name, self.conditions

    def spelt_out(self) -> Belief:
        """With no abbreviation, and with no family unless it was given by one."""
        if not self.is_derived:
            return self
        meanings, context = self.context.abbreviations, self.context.without(self.context.abbreviations)
        return self.with_formula(self.formula)._changed(context, lambda expr: expr.xreplace(meanings))

    def as_kernel(self) -> Belief:
        """Under the name g, so that the name π is left for the normalised density."""
        if self.is_normalised:
            return self
        return replace(self, name=Label.named("kernel", self.variables), up_to_constant=False)

    def _changed(self, context: Context, change: Callable[[sp.Basic], sp.Basic]) -> Self:
        return replace(
            super()._changed(context, change),
            name=change(self.name),
            conditions=tuple(c for c in map(change, self.conditions) if c is not sp.true),
            as_shown=None if self.as_shown is None else change(self.as_shown),
        )
