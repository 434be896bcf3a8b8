"""The symbols of one computation, in order, each with its domain."""

from __future__ import annotations

import functools
import graphlib
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import sympy as sp

from symprior.core.caches import Arguments, cached
from symprior.core.display import Member, Relation, definition
from symprior.core.domains import Domain
from symprior.core.errors import InputError

Role = Literal["known", "parameter", "data"]
T = TypeVar("T")


@dataclass(frozen=True)
class Variable:
    """What is known of one symbol. `symbol` is the caller's own."""

    symbol: sp.Symbol
    domain: Domain
    role: Role = "known"
    meaning: sp.Expr | None = None  # the number, sample statistic or formula that it stands for, if any
    is_square: bool = False  # declared as sigma^2, and so printed
    stated: Domain | None = None  # with its end points, where `domain` is only the interior


@dataclass(frozen=True, eq=False)
class Context:
    """Maps private symbols, which carry SymPy assumptions, to their declarations.

    A domain mentions earlier symbols only. `facts` are further expressions known to be positive.
    """

    declarations: Mapping[sp.Symbol, Variable] = field(default_factory=dict)
    facts: tuple[sp.Expr, ...] = ()
    lineage: object = field(
        default_factory=object, repr=False
    )  # shared by contexts that agree on old symbols

    @staticmethod
    def of(declarations: Iterable[Variable]) -> Context:
        """A later declaration of a name replaces an earlier one."""
        by_name = {d.symbol.name: d for d in declarations}
        private: dict[sp.Symbol, Variable] = {}
        for name in _in_dependency_order(by_name):
            declaration = by_name[name]
            stated = (declaration.stated or declaration.domain).map(Context(private).adopt)
            # End points have measure 0 for a variable, but a known constant may sit on one.
            domain = stated if declaration.role == "known" else stated.interior()
            private[sp.Symbol(name, **assumptions(domain))] = replace(
                declaration, domain=domain, stated=stated
            )
        return Context(private)

    def __reduce__(self) -> tuple[object, ...]:
        return Context, (self.declarations, self.facts)

    def __getitem__(self, symbol: sp.Symbol) -> Domain:
        return self.declarations[symbol].domain

    def __contains__(self, symbol: sp.Basic) -> bool:
        return symbol in self.declarations

    @functools.cached_property
    def named(self) -> dict[str, sp.Symbol]:
        return {s.name: s for s in self.declarations if not s.is_Dummy}

    def with_role(self, role: Role) -> tuple[sp.Symbol, ...]:
        return tuple(s for s, d in self.declarations.items() if d.role == role)

    def stated(self, symbol: sp.Symbol) -> Domain:
        return self.declarations[symbol].stated or self[symbol]

    def ordered(self, symbols: Iterable[sp.Symbol]) -> list[sp.Symbol]:
        wanted = set(symbols)
        return [s for s in self.declarations if s in wanted]

    def adopt(self, expr: sp.Basic) -> sp.Basic:
        """`expr` in this context's private symbols, matched by name."""
        symbols = (s for s in expr.atoms(sp.Symbol) if not s.is_Dummy)
        changes = {s: self.named[s.name] for s in symbols if self.named.get(s.name, s) != s}
        return expr.xreplace(changes and changes | {base: base for base in expr.atoms(sp.IndexedBase)})

    @functools.cached_property
    def numbers(self) -> dict[sp.Symbol, sp.Expr]:
        """The value of each symbol that only names a number."""
        meanings = ((s, d.meaning) for s, d in self.declarations.items())
        return {s: meaning for s, meaning in meanings if meaning is not None and meaning.is_number}

    @functools.cached_property
    def abbreviations(self) -> dict[sp.Symbol, sp.Expr]:
        """What each symbol such as μₙ stands for, in symbols that are not abbreviations."""
        found: dict[sp.Symbol, sp.Expr] = {}
        for symbol, declaration in self.declarations.items():
            meaning = declaration.meaning
            if meaning is not None and not meaning.is_number and not meaning.has(sp.Indexed):
                found[symbol] = self.adopt(meaning).xreplace(found)
        return found

    def key(self, symbols: Iterable[sp.Symbol]) -> Hashable:
        """Equal wherever these symbols have the same sets and meanings."""
        return tuple((s, self[s], self.declarations[s].meaning) for s in self.ordered(self.behind(symbols)))

    def has_the_sample_of(self, meaning: sp.Expr) -> bool:
        """A prior's statistic may be of earlier data, and is then a constant like any other."""
        bases = meaning.atoms(sp.IndexedBase)
        return bool(bases) and all(base.name in self.named for base in bases)

    def is_square(self, name: str) -> bool:
        """Declared as sigma^2, or named so."""
        own = self.declarations.get(self.named.get(name))
        by_name = name in ("sigma2", "tau2") and not {name[:-1] + "1", name[:-1]} & self.named.keys()
        return own is not None and (own.is_square or by_name)

    def behind(self, symbols: Iterable[sp.Symbol]) -> set[sp.Symbol]:
        """These symbols, with all that their sets and meanings lead back to."""
        found = set(symbols)
        for symbol, declaration in reversed(list(self.declarations.items())):
            if symbol in found:
                meaning = () if declaration.meaning is None else self.adopt(declaration.meaning).free_symbols
                found.update(declaration.domain.free_symbols, meaning)
        return found

    def has_numbers_for(self, expr: sp.Basic, variables: Iterable[sp.Symbol] = ()) -> bool:
        """Whether `expr` and the variables' ranges mention nothing but those variables and named numbers."""
        own = set(variables)
        return expr.free_symbols.union(*(self[x].free_symbols for x in own)) <= own.union(self.numbers)

    def members(self, symbols: Iterable[sp.Symbol]) -> tuple[Member | Relation, ...]:
        """Each symbol with its set or its meaning, for the wording of a step. A page shows no named number."""
        declared = ((s, d.meaning) for s, d in self.declarations.items() if s not in self.numbers)
        meanings = {s: self.adopt(meaning) for s, meaning in declared if meaning is not None}
        return tuple(
            definition(s, meanings) if s in meanings else Member(s, self.stated(s).as_set())
            for s in symbols
            if s not in self.numbers
        )

    def fresh_name(self, *preferred: str, avoid: Iterable[str] = ()) -> str:
        taken = {s.name for s in self.declarations}.union(avoid)
        numbered = (f"{preferred[0]}_{k}" for k in itertools.count(1))
        return next(name for name in itertools.chain(preferred, numbered) if name not in taken)

    @cached
    def extended(self, name: str, domain: Domain) -> tuple[sp.Symbol, Context]:
        """A new dummy variable on `domain`, and the context that has it."""
        dummy = sp.Dummy(name, **assumptions(domain))
        declarations = {**self.declarations, dummy: Variable(dummy, domain, "data")}
        return dummy, Context(declarations, self.facts, self.lineage)

    @cached
    def including(self, symbol: sp.Symbol, domain: Domain) -> Context:
        """With a symbol that already exists, such as the variable of an integral."""
        return Context({**self.declarations, symbol: Variable(symbol, domain, "data")}, self.facts)

    @cached
    def narrowed(self, symbol: sp.Symbol, domain: Domain) -> Context:
        if domain == self[symbol]:
            return self
        declaration = replace(self.declarations[symbol], domain=domain, stated=None)
        return Context({**self.declarations, symbol: declaration}, self.facts)

    @cached
    def with_last(self, symbol: sp.Symbol) -> Context:
        """Cells are cut in the last symbol, so a variable of integration must come after those that stay."""
        inside = self.declarations.keys() - self.without([symbol]).declarations.keys()
        order = sorted(self.declarations, key=lambda s: s in inside)
        if order == list(self.declarations):
            return self
        return Context({s: self.declarations[s] for s in order}, self.facts)

    def on(self, domains: Mapping[sp.Symbol, Domain]) -> Context:
        return functools.reduce(lambda context, item: context.narrowed(*item), domains.items(), self)

    def renamed(self, changes: Mapping[sp.Symbol, sp.Symbol]) -> Context:
        """With some private symbols replaced by new caller's symbols. `adopt` then completes a renaming."""
        return Context.of(
            replace(
                d,
                symbol=changes.get(s, d.symbol),
                stated=self.stated(s).at(changes),
                meaning=self.adopt(d.meaning).xreplace(changes) if s in self.abbreviations else d.meaning,
            )
            for s, d in self.declarations.items()
        )

    def without(self, symbols: Iterable[sp.Symbol]) -> Context:
        """Without these symbols, or any whose domain leads back to them."""
        gone = set(symbols)
        for symbol in self.declarations:
            if not gone.isdisjoint(self[symbol].free_symbols):
                gone.add(symbol)
        kept = {s: d for s, d in self.declarations.items() if s not in gone}
        return Context(kept, tuple(fact for fact in self.facts if gone.isdisjoint(fact.free_symbols)))

    @cached
    def merged(self, other: Context) -> Context:
        """This context, followed by whatever else `other` declares."""
        extra = {s: d for s, d in other.declarations.items() if s not in self}
        return Context({**self.declarations, **extra}, self.facts)

    @cached
    def assuming(self, *positive: sp.Expr) -> Context:
        new = tuple(fact for fact in positive if fact not in self.facts)
        return Context(self.declarations, self.facts + new) if new else self


def remembered(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """`cached`, for a function of (expr, context, ...) whose outcome new dummy variables do not change."""
    return cached(function, lambda expr, context, *rest: (expr, context.lineage, rest))


def assumptions(domain: Domain) -> dict[str, bool]:
    """What SymPy itself can be told about a symbol on `domain`."""
    found = {"real": True}
    spans = domain.spans
    if all(s.step.is_Integer and s.discrete and (s.low.is_integer or s.low == -sp.oo) for s in spans):
        found["integer"] = True
    if all(s.low.is_positive or (s.low.is_nonnegative and not s.low_closed) for s in spans):
        found["positive"] = True
    elif all(s.low.is_nonnegative for s in spans):
        found["nonnegative"] = True
    return found


def _in_dependency_order(by_name: Mapping[str, Variable]) -> list[str]:
    needs = {name: sorted(s.name for s in (d.stated or d.domain).free_symbols) for name, d in by_name.items()}
    for name, others in needs.items():
        if missing := [other for other in others if other not in by_name]:
            raise InputError(f"The set of {name} mentions {missing[0]}, which is not declared.")
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = " and ".join(sorted(set(error.args[1])))
        raise InputError(f"The sets of {circle} are defined by each other. Give one fixed ends.") from None
    order: dict[str, None] = {}

    def place(name: str) -> None:
        for other in needs[name]:
            if other not in order:
                place(other)
        order.setdefault(name)

    for name in by_name:
        place(name)
    return list(order)
