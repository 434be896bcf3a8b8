"""The symbols of one computation, in order, each with its domain."""

from __future__ import annotations

import functools
import graphlib
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, cast

import sympy as sp

from symprior.base.domains import Domain
from symprior.base.errors import InputError

Role = Literal["known", "parameter", "data"]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Declaration:
    """What is known of one symbol. `symbol` is the caller's own."""

    symbol: sp.Symbol
    domain: Domain
    role: Role = "known"
    meaning: sp.Expr | None = None  # the number or sample statistic that it stands for, if any
    is_square: bool = False  # declared as sigma^2, and so printed
    stated: Domain | None = None  # with its end points, where `domain` is only the interior


@dataclass(frozen=True, eq=False)
class Scope:
    """Maps private symbols, which carry SymPy assumptions, to their declarations.

    A domain mentions earlier symbols only. `facts` are further expressions known to be positive.
    """

    declarations: Mapping[sp.Symbol, Declaration] = field(default_factory=dict)
    facts: tuple[sp.Expr, ...] = ()
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(declarations: Iterable[Declaration]) -> Scope:
        """A later declaration of a name replaces an earlier one."""
        by_name = {d.symbol.name: d for d in declarations}
        private: dict[sp.Symbol, Declaration] = {}
        for name in _in_dependency_order(by_name):
            declaration = by_name[name]
            stated = (declaration.stated or declaration.domain).map(Scope(private).adopt)
            # End points have measure 0 for a variable, but a known constant may sit on one.
            domain = stated if declaration.role == "known" else stated.interior()
            private[sp.Symbol(name, **assumptions(domain))] = replace(
                declaration, domain=domain, stated=stated
            )
        return Scope(private)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scope, (self.declarations, self.facts)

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

    def adopt(self, expr: sp.Basic) -> Any:
        """`expr` in this scope's private symbols, matched by name."""
        symbols = (s for s in expr.atoms(sp.Symbol) if not s.is_Dummy)
        changes = {s: self.named[s.name] for s in symbols if self.named.get(s.name, s) != s}
        return expr.xreplace(changes and changes | {base: base for base in expr.atoms(sp.IndexedBase)})

    @functools.cached_property
    def numbers(self) -> dict[sp.Symbol, sp.Expr]:
        """The value of each symbol that only names a number."""
        meanings = ((s, d.meaning) for s, d in self.declarations.items())
        return {s: meaning for s, meaning in meanings if meaning is not None and meaning.is_number}

    def has_numbers_for(self, expr: sp.Basic, variables: Iterable[sp.Symbol] = ()) -> bool:
        """Whether `expr` and the variables' ranges mention nothing but those variables and named numbers."""
        own = set(variables)
        return expr.free_symbols.union(*(self[x].free_symbols for x in own)) <= own.union(self.numbers)

    def fresh_name(self, *preferred: str, avoid: Iterable[str] = ()) -> str:
        taken = {s.name for s in self.declarations}.union(avoid)
        numbered = (f"{preferred[0]}_{k}" for k in itertools.count(1))
        return next(name for name in itertools.chain(preferred, numbered) if name not in taken)

    def extended(self, name: str, domain: Domain) -> tuple[sp.Symbol, Scope]:
        """A new dummy variable on `domain`, and the scope that has it."""
        key = ("extended", name, domain, tuple(self.declarations))
        if key not in self.memo:
            dummy = sp.Dummy(name, **assumptions(domain))
            declarations = {**self.declarations, dummy: Declaration(dummy, domain, "data")}
            # Nothing learnt so far changes, so the memo is shared.
            self.memo[key] = dummy, Scope(declarations, self.facts, self.memo)
        return self.memo[key]

    def including(self, symbol: sp.Symbol, domain: Domain) -> Scope:
        """With a symbol that already exists, such as the variable of an integral."""
        return Scope({**self.declarations, symbol: Declaration(symbol, domain, "data")}, self.facts)

    def narrowed(self, symbol: sp.Symbol, domain: Domain) -> Scope:
        if domain == self[symbol]:
            return self
        key = ("narrowed", symbol, domain, tuple(self.declarations))
        if key not in self.memo:
            declaration = replace(self.declarations[symbol], domain=domain, stated=None)
            self.memo[key] = Scope({**self.declarations, symbol: declaration}, self.facts)
        return self.memo[key]

    def with_last(self, symbol: sp.Symbol) -> Scope:
        """Cells are cut in the last symbol, so a variable of integration must come after those that stay."""
        inside = self.declarations.keys() - self.without([symbol]).declarations.keys()
        order = sorted(self.declarations, key=lambda s: s in inside)
        if order == list(self.declarations):
            return self
        return Scope({s: self.declarations[s] for s in order}, self.facts)

    def on(self, domains: Mapping[sp.Symbol, Domain]) -> Scope:
        return functools.reduce(lambda scope, item: scope.narrowed(*item), domains.items(), self)

    def renamed(self, changes: Mapping[sp.Symbol, sp.Symbol]) -> Scope:
        """With some private symbols replaced by new caller's symbols. `adopt` then completes a renaming."""

        def change(expr: Any) -> Any:
            return expr.xreplace(changes)

        return Scope.of(
            replace(d, symbol=changes.get(s, d.symbol), stated=self.stated(s).map(change))
            for s, d in self.declarations.items()
        )

    def without(self, symbols: Iterable[sp.Symbol]) -> Scope:
        """Without these symbols, or any whose domain leads back to them."""
        gone = set(symbols)
        for symbol in self.declarations:
            gone.update([symbol] * (not gone.isdisjoint(self[symbol].free_symbols)))
        kept = {s: d for s, d in self.declarations.items() if s not in gone}
        return Scope(kept, tuple(fact for fact in self.facts if gone.isdisjoint(fact.free_symbols)))

    def merged(self, other: Scope) -> Scope:
        """This scope, followed by whatever else `other` declares."""
        extra = {s: d for s, d in other.declarations.items() if s not in self}
        return Scope({**self.declarations, **extra}, self.facts)

    def assuming(self, *positive: sp.Expr) -> Scope:
        new = tuple(fact for fact in positive if fact not in self.facts)
        return Scope(self.declarations, self.facts + new) if new else self


def remembered(function: F) -> F:
    """Cache a function of (expr, scope, ...) for as long as the scope lives."""

    @functools.wraps(function)
    def lookup(expr: Any, scope: Scope, *rest: Any) -> Any:
        key = (function, expr, *rest)
        try:
            return scope.memo[key]
        except KeyError:
            pass
        scope.memo[key] = value = function(expr, scope, *rest)
        return value

    return cast(F, lookup)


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


def _in_dependency_order(by_name: Mapping[str, Declaration]) -> list[str]:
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
