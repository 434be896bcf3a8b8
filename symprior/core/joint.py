"""Models and priors, as factors over indices."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import sympy as sp
from sympy.core.symbol import Str

from symprior.core import build
from symprior.core.arrays import Index, IndexProduct, OverIndex, element_of, stem, with_names
from symprior.core.contents import symbols_in
from symprior.core.context import Context, Variable
from symprior.core.display import Assumed, Indicator, Label, NamedLaw
from symprior.core.domains import Domain
from symprior.core.errors import UndecidedError
from symprior.core.functions import unspecified_densities
from symprior.core.lookups import as_a_factor_for_each_value
from symprior.core.observations import Summaries
from symprior.core.repeats import closed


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
class Censoring:
    """A value beyond `limit` is recorded as `limit`. `tail` is the probability of a value beyond the variable's."""

    side: int  # +1 above, -1 below
    limit: sp.Expr
    tail: sp.Expr

    def beyond(self, x: sp.Symbol) -> sp.Basic:
        return x >= self.limit if self.side > 0 else x <= self.limit

    def name(self, x: sp.Symbol) -> Label:
        return Label.named("probability", [self.beyond(x)])

    def tail_of(self, domain: Domain) -> Domain:
        return Domain((replace(domain.spans[0], **{"low" if self.side > 0 else "high": self.limit}),))

    def recorded(self, domain: Domain) -> Domain:
        end = (
            {"high": self.limit, "high_closed": True}
            if self.side > 0
            else {"low": self.limit, "low_closed": True}
        )
        return Domain((replace(domain.spans[0], **end),))

    def rest_of(self, domain: Domain) -> Domain:
        """The values that are recorded as they are."""
        end = self.limit - self.side * domain.spans[0].step
        return Domain((replace(domain.spans[0], **{"high" if self.side > 0 else "low": end}),))


@dataclass(frozen=True)
class Factor:
    """The density of some variables, once for each value of its indices."""

    density: sp.Expr
    variables: tuple[sp.Symbol, ...]
    family: NamedLaw | None = None  # if it was given by name, or a derivation named it
    indices: tuple[Index, ...] = ()
    censoring: tuple[Censoring, ...] = ()
    is_truncated: bool = False  # then `family` is the law that was cut short
    is_derived: bool = False  # an average of densities, and so a density, though of whole arrays at once

    @property
    def as_recorded(self) -> sp.Expr:
        """The density inside the limits, and the probability of a tail at them."""
        beyond = [limit.beyond(self.variables[0]) for limit in self.censoring]
        shares = [1 - Indicator(~beyond[0])] if len(beyond) == 1 else list(map(Indicator, beyond))
        tails = (limit.tail**share for limit, share in zip(self.censoring, shares, strict=True))
        return sp.Mul(self.density ** (1 - sum(shares)), *tails)

    def recorded(self, domain: Domain) -> Domain:
        """What is left of its variable's set once the limits stand for the values beyond them."""
        return functools.reduce(lambda left, limit: limit.recorded(left), self.censoring, domain)

    def changed(self, change: Callable[[sp.Basic], sp.Basic]) -> Factor:
        law = self.family
        return Factor(
            change(self.density),
            tuple(map(change, self.variables)),
            law and NamedLaw(law.name, {key: change(value) for key, value in law.args.items()}),
            tuple(Index(index.symbol, change(index.last), index.first) for index in self.indices),
            tuple(Censoring(c.side, change(c.limit), change(c.tail)) for c in self.censoring),
            self.is_truncated,
            self.is_derived,
        )


@dataclass(frozen=True, eq=False)
class Joint:
    """The product of its factors, on the sets that the context gives its variables."""

    factors: tuple[Factor, ...]
    variables: tuple[sp.Symbol, ...]
    context: Context
    definitions: tuple[sp.Tuple, ...] = field(default=(), kw_only=True)  # (name, formula), only for the page

    @staticmethod
    def of(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Joint:
        return Joint((Factor(formula, tuple(variables)),), tuple(variables), context)

    @property
    def arrays(self) -> tuple[sp.Symbol, ...]:
        """Those of its variables that are whole arrays. Its factors are densities of their typical entries."""
        return tuple(filter(self.context.is_array, self.variables))

    @property
    def is_structured(self) -> bool:
        """Whether it is more than one formula in single numbers, or an independent sample from one."""
        is_by_entries = bool(self.context.spaces) and any(factor.indices for factor in self.factors)
        return bool(self.arrays) or is_by_entries or any(factor.censoring for factor in self.factors)

    @functools.cached_property
    def formula(self) -> sp.Expr:
        """For an independent sample, the density of one observation."""
        if self.is_structured:
            return sp.Mul(*map(self.in_full, self.factors))
        return build.mul(*(factor.density for factor in self.factors))

    def in_full(self, factor: Factor) -> sp.Expr:
        """Over all its indices, and 0 outside any bound that moves with a parameter."""
        own = self.context
        parameters = set(own.with_role("parameter"))
        bounds = (
            c
            for x in factor.variables
            if x in own and not own.is_array(x)
            for c in sp.And.make_args(own.stated(x).contains(x))
        )
        moving = sp.And(
            *(c for c in bounds if parameters.intersection(c.free_symbols) - set(factor.variables))
        )
        term = as_a_factor_for_each_value(factor.as_recorded * sp.Piecewise((1, moving), (0, True)), own)
        return closed(IndexProduct, term, factor.indices, own)

    def range_of(self, array: sp.Symbol) -> tuple[Index, ...]:
        """That of the entries which its lines draw. An earlier one, such as x[0], is known."""
        indices = self.context.indices_of(self.context.named[array.name])
        own = [
            (f, entry)
            for f in self.factors
            for x in f.variables
            if (entry := element_of(x))
            and entry.name == array.name
            and (f.indices or not sp.Tuple(*entry.places).free_symbols)
        ]
        if len(own) == 1 and own[0][0].indices:
            ranges = {index.symbol.name: index for index in own[0][0].indices}
            drawn = (
                ranges.get(str(p)) for p in self.context.arrays[array.name].in_nesting_order(own[0][1].places)
            )
            indices = tuple(
                replace(i, first=d.first if d else i.first) for i, d in zip(indices, drawn, strict=True)
            )
        elif own and len(indices) == 1:
            indices = (
                replace(
                    indices[0], first=min(f.indices[0].first if f.indices else e.places[0] for f, e in own)
                ),
            )
        return indices

    @property
    def laws(self) -> tuple[Law, ...]:
        return tuple(Law(f.family, f.variables, f.is_truncated) for f in self.factors if f.family is not None)

    @property
    def domains(self) -> dict[sp.Symbol, Domain]:
        return {x: self.context[x] for x in self.variables}

    @property
    def constants(self) -> list[sp.Symbol]:
        """The other symbols in the formula and in the variables' sets."""
        used = symbols_in(self.formula).union(*(domain.free_symbols for domain in self.domains.values()))
        return self.context.ordered(used.difference(self.variables))

    @property
    def key(self) -> Hashable:
        """Equal for the same density of the same variables."""
        indices = tuple(factor.indices for factor in self.factors)
        return self.formula, self.variables, indices, self.context.key([*self.variables, *self.constants])

    def with_formula(self, formula: sp.Expr) -> Self:
        return replace(
            self,
            factors=(Factor(formula, self.variables, None, () if self.arrays else self.factors[0].indices),),
        )

    def moved_to(self, context: Context, names: Mapping[sp.Symbol, sp.Symbol] | None = None) -> Self:
        """In another context that declares its symbols, some perhaps under new `names`."""
        return self._changed(context, lambda expr: context.adopt(expr.xreplace(names) if names else expr))

    def changed(self, change: Callable[[sp.Basic], sp.Basic]) -> Self:
        """With each formula changed, and any new entries declared."""
        context = self.context.having(
            change(sp.Tuple(self.formula, *self.variables, *getattr(self, "conditions", ())))
        )
        return self._changed(context, lambda expr: context.adopt(change(expr)))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With other names for some symbols and arrays."""

        def change(expr: sp.Basic) -> sp.Basic:
            return with_names(expr, names)

        def declared(own: Variable) -> Variable:
            array = own.array and replace(
                own.array,
                entry=change(own.array.entry),
                domain=own.array.domain.map(change),
                atoms=tuple(map(change, own.array.atoms)),
                indices=tuple(replace(index, last=change(index.last)) for index in own.array.indices),
                meaning=None if own.array.meaning is None else change(own.array.meaning),
            )
            return replace(
                own,
                symbol=change(own.symbol),
                stated=(own.stated or own.domain).map(change),
                array=array,
                space=own.space and change(own.space),
                meaning=None if own.meaning is None else change(own.meaning),
            )

        context = Context.of(map(declared, self.context.declarations.values()))
        return self._changed(context, lambda expr: context.adopt(change(expr)))

    def _changed(self, context: Context, change: Callable[[sp.Basic], sp.Basic]) -> Self:
        return replace(
            self,
            factors=tuple(factor.changed(change) for factor in self.factors),
            variables=tuple(map(change, self.variables)),
            context=context,
            definitions=tuple(map(change, self.definitions)),
        )


@dataclass(frozen=True, eq=False)
class Sampling(Joint):
    """The density of the data, given the parameters. With no variables it is a bare likelihood."""

    parameters: tuple[sp.Symbol, ...]
    has_floats: bool = False
    subscript: tuple[sp.Symbol, ...] = ()  # of its information, if it is one line of a larger model
    summaries: Summaries | None = None  # if the data were given by these alone

    @property
    def data(self) -> tuple[sp.Symbol, ...]:
        return self.variables

    @property
    def name(self) -> Label:
        if not self.data:
            return Label.named("likelihood", self.parameters)
        is_taken = any(
            call.name == "f" for factor in self.factors for call in unspecified_densities(factor.density)
        )
        return Label.named("density", self.data, self.parameters, self.data if is_taken else ())

    @property
    def whole_name(self) -> Label:
        """Of the density of all its data. That of a censored observation is not the density that its law gives."""
        return Label.named("likelihood", self.parameters) if self.is_structured else self.name

    @property
    def information(self) -> Label:
        return Label.named("information", self.parameters, index=self.subscript)

    @property
    def is_derived(self) -> bool:
        return self.factors[0].is_derived

    @property
    def size(self) -> sp.Expr | None:
        """Of an independent sample, whose factors all run over one index."""
        return None if self.arrays else next((index.last for index in self.factors[0].indices), None)

    @property
    def index(self) -> sp.Symbol:
        """The sample's index, or the one that it would have."""
        unused = sp.Symbol(self.context.fresh_name("i", "j", "k"), integer=True)
        return next((index.symbol for index in self.factors[0].indices), unused)

    @functools.cached_property
    def parts(self) -> tuple[Sampling, ...]:
        """The model of each line's typical observation, given whatever else the line mentions."""
        return tuple(map(self._alone, self.factors)) if self.arrays and not self.is_derived else (self,)

    @functools.cached_property
    def uncensored(self) -> Sampling:
        factors = tuple(replace(factor, censoring=()) for factor in self.factors)
        return self if factors == self.factors else replace(self, factors=factors)

    @property
    def by_lines(self) -> sp.Expr:
        """Its density in the names of its parts' densities."""
        if not self.is_structured:
            return self.name
        named = (replace(f, density=part.name) for f, part in zip(self.factors, self.parts, strict=True))
        return sp.Mul(*(closed(IndexProduct, f.as_recorded, f.indices, self.context) for f in named))

    def _alone(self, factor: Factor) -> Sampling:
        formulas = sp.Tuple(factor.as_recorded, *factor.variables)
        own = self.context.having(formulas)
        used = own.behind(own.adopt(formulas).free_symbols)
        inside = sp.Tuple(*formulas.atoms(OverIndex)).free_symbols
        if unknown := [
            s for s in own.ordered(inside) if own.is_array(s) and own.declarations[s].role != "known"
        ]:
            raise UndecidedError(
                f"The density of {factor.variables[0]} holds a sum or a product over {unknown[0]}."
            )
        if not inside:
            used = {s for s in used if not own.is_array(s)}
        drawn, order = set(map(str, factor.variables)), list(map(stem, self.parameters))
        context = Context.of(
            replace(d, role="known", stated=d.domain) if d.role == "data" and s.name not in drawn else d
            for s, d in own.declarations.items()
            if s in used
        )
        own_parameters = (s for s in context.with_role("parameter") if not context.is_array(s))
        parameters = sorted(own_parameters, key=lambda theta: order.index(stem(theta)))
        subscript = (
            tuple(index.symbol for index in factor.indices) if len(self.factors) == 1 else factor.variables
        )
        one = Sampling(
            (replace(factor, indices=()),),
            factor.variables,
            context,
            tuple(parameters),
            self.has_floats,
            subscript,
        )
        return one.moved_to(context)

    @property
    def key(self) -> Hashable:
        return super().key, self.parameters, self.summaries

    def repeated(self, size: sp.Expr) -> Sampling:
        indices = (Index(self.index, size),)
        return replace(self, factors=tuple(replace(factor, indices=indices) for factor in self.factors))

    def with_data_named(self, names: Sequence[sp.Symbol]) -> Sampling:
        changes = dict(zip(self.data, names, strict=True))
        if self.arrays:
            return self.renamed({x.name: name.name for x, name in changes.items()})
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


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A prior, perhaps times a model, in one context. There no unknown's set depends on another unknown."""

    model: Sampling | None
    prior: Belief
    likelihood: sp.Expr  # over all indices, like `belief`, and with any bound that moves as a factor
    belief: sp.Expr
    unknowns: tuple[sp.Symbol, ...]
    context: Context
    is_cut: bool  # whether the model rules out some values that the prior allows

    @property
    def formula(self) -> sp.Expr:
        return self.likelihood * self.belief

    @property
    def given(self) -> tuple[sp.Symbol, ...]:
        data = () if self.model is None else self.model.data or (Str("data"),)
        return tuple(dict.fromkeys(map(self.context.adopt, (*self.prior.name.given, *data))))

    @property
    def has_discrete_data(self) -> bool:
        model = self.model
        return model is None or all(model.context.stated_for_each(x).discrete for x in model.data)

    @property
    def is_observed(self) -> bool:
        model = self.model
        return model is not None and (
            self.context.has_data or any(x in model.context.numbers for x in model.data)
        )

    @property
    def key(self) -> Hashable:
        return self.formula, self.unknowns, self.context.key([*self.unknowns, *self.formula.free_symbols])

    def range_of(self, x: sp.Symbol) -> tuple[Index, ...]:
        return replace(self.prior, context=self.context).range_of(x) if self.context.is_array(x) else ()
