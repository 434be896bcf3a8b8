"""The symbols of one computation, in order, each with its domain."""

from __future__ import annotations

import functools
import graphlib
import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import sympy as sp
from sympy.core.function import AppliedUndef

from symprior.core import build
from symprior.core.arrays import (
    Array,
    Index,
    OverIndex,
    Stored,
    element_of,
    entries_in,
    letters_in,
    stem,
    whole_array,
)
from symprior.core.caches import Arguments, cached, current
from symprior.core.contents import has, nodes_in
from symprior.core.display import Member, Relation, definition
from symprior.core.domains import REAL_LINE, Domain, End
from symprior.core.errors import InputError, UndecidedError
from symprior.core.matrices import Space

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
    array: Array | None = None  # if the symbol is a whole array; its own domain then says nothing
    space: Space | None = (
        None  # if it, or each entry of its array, is a matrix; its domain is then each number's
    )
    values: Stored | None = None  # if it was observed, in a model with matrices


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
            private |= _private(by_name[name], Context(private))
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
        if expr.is_Number:
            return expr
        if isinstance(expr, sp.Symbol):
            return expr if expr.is_Dummy else self.named.get(expr.name, expr)
        symbols = (s for s in nodes_in(expr, sp.Symbol) if not s.is_Dummy)
        changes = {s: self.named[s.name] for s in symbols if self.named.get(s.name, s) != s}
        return build.replaced(
            expr, changes and changes | {base: base for base in nodes_in(expr, sp.IndexedBase)}
        )

    @functools.cached_property
    def numbers(self) -> dict[sp.Symbol, sp.Expr]:
        """The value of each symbol that only names a number."""
        meanings = ((s, d.meaning) for s, d in self.declarations.items() if d.meaning is not None)
        return {
            s: meaning for s, meaning in meanings if meaning.is_number and not nodes_in(meaning, AppliedUndef)
        }

    @functools.cached_property
    def free_on_the_line(self) -> set[sp.Symbol]:
        """The symbols that may be any real number, whatever the others are."""
        tied = set().union(*(d.domain.free_symbols for d in self.declarations.values()))
        free = (s for s, d in self.declarations.items() if d.domain == REAL_LINE and d.meaning is None)
        return set(free) - tied

    @functools.cached_property
    def abbreviations(self) -> dict[sp.Symbol, sp.Expr]:
        """What each symbol such as μₙ stands for, in symbols that are not abbreviations."""
        found: dict[sp.Symbol, sp.Expr] = {}
        for symbol, declaration in self.declarations.items():
            meaning = declaration.meaning
            if meaning is not None and symbol not in self.numbers and not has(meaning, sp.Indexed, OverIndex):
                found[symbol] = self.adopt(meaning).xreplace(found)
        return found

    @functools.cached_property
    def arrays(self) -> dict[str, Array]:
        return {s.name: d.array for s, d in self.declarations.items() if d.array is not None}

    @functools.cached_property
    def spaces(self) -> dict[str, Space]:
        return {s.name: self.adopt(d.space) for s, d in self.declarations.items() if d.space is not None}

    def space_of(self, symbol: sp.Symbol) -> Space | None:
        """Of a column or a matrix. Outside an array of them, θ[1] is a number."""
        space, entry = self.spaces.get(stem(symbol)), element_of(symbol)
        if space is None or entry is None:
            return space
        return self.adopt(self.arrays[entry.name].at(entry, space)) if entry.name in self.arrays else None

    @functools.cached_property
    def statistics(self) -> dict[sp.Symbol, sp.Expr]:
        """What each statistic of the arrays stands for, perhaps in earlier ones."""
        meanings = ((s, d.meaning) for s, d in self.declarations.items())
        return {s: meaning for s, meaning in meanings if meaning is not None and has(meaning, OverIndex)}

    @functools.cached_property
    def letters(self) -> set[str]:
        return {index.symbol.name for array in self.arrays.values() for index in array.indices}

    @functools.cached_property
    def sizes(self) -> set[str]:
        """The names of the symbols and arrays that say how far an index runs, or how large a matrix is."""
        lasts = sp.Tuple(*(index.last for array in self.arrays.values() for index in array.indices))
        return set(map(stem, sp.Tuple(lasts, *(space.shape for space in self.spaces.values())).free_symbols))

    def is_whole_space(self, symbol: sp.Symbol) -> bool:
        """Whether the entries of a column or a matrix are as free as its space allows."""
        return self.stated_for_each(self.named[stem(symbol)]).as_set() == self.spaces[stem(symbol)].entries

    def is_array(self, symbol: sp.Basic) -> bool:
        return symbol in self and self.declarations[symbol].array is not None

    def require_single(self, symbols: Iterable[sp.Symbol]) -> None:
        """For the calculus, which would take a whole array or a matrix for one real number."""
        for x in symbols:
            if self.is_array(x):
                raise UndecidedError(
                    f"This needs one number, and {x} is an array. Take one entry, {self.typical(x)}."
                )
            if self.spaces and (space := self.space_of(x)) is not None:
                raise UndecidedError(f"This needs one number, and {x} is in {space}.")

    def typical(self, symbol: sp.Symbol) -> sp.Symbol:
        """An array's typical entry; any other symbol is its own."""
        return self.adopt(self.arrays[symbol.name].entry.symbol) if self.is_array(symbol) else symbol

    def ends(self, x: sp.Symbol) -> tuple[End, End]:
        return End(x, self[x].low, 1), End(x, self[x].high, -1)

    def finite_ends(self, x: sp.Symbol) -> list[End]:
        return [end for end in self.ends(x) if not end.point.is_infinite]

    def indices_of(self, symbol: sp.Symbol) -> tuple[Index, ...]:
        """Those of an array; any other symbol has none."""
        own = self.arrays[symbol.name].indices if self.is_array(symbol) else ()
        return tuple(Index(*map(self.adopt, (i.symbol, i.last, i.first))) for i in own)

    @cached
    def with_index(self, letter: str, first: sp.Expr) -> Context:
        if letter not in self.named:
            return self.declaring(Variable(sp.Symbol(letter), Domain.lattice(min(first, 1), sp.oo)))
        own = self.declarations[self.named[letter]]
        if own.meaning is not None or own.domain != Domain.lattice(min(first, own.domain.low), sp.oo):
            raise UndecidedError(f"{letter} is an index, and has another meaning too. Rename one of them.")
        return self

    def having(self, *formulas: sp.Basic) -> Context:
        """With every entry that the formulas mention declared, on the set that its array gives it."""
        return functools.reduce(Context._with_entry, map(str, entries_in(sp.Tuple(*formulas))), self)

    @cached
    def _with_entry(self, name: str) -> Context:
        symbol = sp.Symbol(name)
        if name in self.named or (element := element_of(symbol)) is None or element.name not in self.arrays:
            return self
        whole, array = self.declarations[self.named[element.name]], self.arrays[element.name]
        domain = array.domain.map(functools.partial(array.at, element))
        meaning = None if array.meaning is None else array.at(element, array.meaning)
        wider = self.having(*domain.free_symbols, *([] if meaning is None else [meaning]))
        return wider.declaring(Variable(symbol, domain, whole.role, meaning))

    def declaring(self, variable: Variable) -> Context:
        """With a new symbol, which comes after all the others."""
        return Context({**self.declarations, **_private(variable, self)}, self.facts, self.lineage)

    @functools.cached_property
    def has_data(self) -> bool:
        return any(array.values is not None for array in self.arrays.values())

    @functools.cached_property
    def has_values(self) -> bool:
        """With matrices, each symbol that was observed keeps its numbers."""
        return any(own.values is not None for own in self.declarations.values())

    @functools.cached_property
    def of_any_size(self) -> Context:
        """Without the sizes that observed data gave it."""
        declared = self.declarations.items()
        free = {s: replace(d, meaning=None) if s.name in self.sizes else d for s, d in declared}
        return Context(free, self.facts) if self.has_data else self

    def key(self, symbols: Iterable[sp.Symbol]) -> Hashable:
        """Equal wherever these symbols have the same sets and meanings."""
        declared = ((s, self.declarations[s]) for s in self.ordered(self.behind(symbols)))
        return tuple((s, d.domain, d.meaning, d.array, d.space, d.values) for s, d in declared)

    def has_the_sample_of(self, meaning: sp.Expr) -> bool:
        """A prior's statistic may be of earlier data, and is then a constant like any other."""
        bases = nodes_in(meaning, sp.IndexedBase)
        return bool(bases) and all(base.name in self.named for base in bases)

    def is_square(self, name: str) -> bool:
        """Declared as sigma^2, or named so."""
        own = self.declarations.get(self.named.get(name))
        by_name = name in ("sigma2", "tau2") and not {name[:-1] + "1", name[:-1]} & self.named.keys()
        return own is not None and (own.is_square or by_name)

    def behind(self, symbols: Iterable[sp.Symbol]) -> set[sp.Symbol]:
        """These symbols, with all that their sets and meanings lead back to."""
        found, pending = set(), list(symbols)
        while pending:
            if (symbol := pending.pop()) not in found:
                found.add(symbol)
                pending += self._needed_by(symbol) if symbol in self else ()
        return found

    def _needed_by(self, symbol: sp.Symbol) -> set[sp.Symbol]:
        own = self.declarations[symbol]
        meaning = () if own.meaning is None else self.adopt(own.meaning).free_symbols
        names = letters_in(symbol if own.array is None else own.array.formulas) if self.arrays else ()
        sizes = () if own.space is None else self.spaces[symbol.name].free_symbols
        return own.domain.free_symbols.union(
            meaning, sizes, (self.named[n] for n in names if n in self.named)
        )

    def has_numbers_for(self, expr: sp.Basic, variables: Iterable[sp.Symbol] = ()) -> bool:
        """Whether `expr` and the variables' ranges mention nothing but those variables and named numbers."""
        own = set(variables)
        return expr.free_symbols.union(*(self[x].free_symbols for x in own)) <= own.union(self.numbers)

    def members(self, symbols: Iterable[sp.Symbol]) -> tuple[Member | Relation, ...]:
        """Each symbol with its set or its meaning, for the wording of a step. A page shows no named number."""
        declared = ((s, d.meaning) for s, d in self.declarations.items() if s not in self.numbers)
        meanings = {s: self.adopt(meaning) for s, meaning in declared if meaning is not None}
        symbols = [entry if (entry := self.typical(s)) in meanings else s for s in symbols]
        shown = {stem(s): s for s in symbols if s not in self.numbers and stem(s) not in self.letters}
        return tuple(
            definition(s, meanings)
            if s in meanings
            else Member(self.typical(s), self.spaces.get(name) or self.stated_for_each(s))
            for name, s in shown.items()
            if name not in self.sizes and not name.startswith("_")
        )

    def stated_for_each(self, symbol: sp.Symbol) -> Domain:
        """For an array, the set of its typical entry."""
        entry = self.typical(symbol)
        return self.stated(entry) if entry in self else self.arrays[symbol.name].domain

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

    def freed(self, symbols: Collection[sp.Symbol]) -> Context:
        """With these symbols on the whole line. `adopt` then carries a formula over."""
        declared = self.declarations.items()
        wide = Context.of(
            replace(d, domain=REAL_LINE, stated=None) if s in symbols else d for s, d in declared
        )
        return wide.assuming(
            *(wide.adopt(fact) for fact in self.facts if fact.free_symbols.isdisjoint(symbols))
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
    return cached(function, _by_lineage)


def remember(function: Any, outcome: object, expr: sp.Basic, context: Context) -> None:
    """Tell a `remembered` function an outcome that is known without it."""
    if (cache := current.get()) is not None:
        cache.setdefault((function.__wrapped__, _by_lineage(expr, context)), outcome)


def _by_lineage(expr: sp.Basic, context: Context, *rest: Hashable) -> Hashable:
    return expr, context.lineage, rest


def _private(variable: Variable, earlier: Context) -> dict[sp.Symbol, Variable]:
    stated = (variable.stated or variable.domain).map(earlier.adopt)
    # End points have measure 0 for a variable, but a known constant or a censored value may sit on one.
    whole = earlier.declarations.get(whole_array(stem(variable.symbol)))
    has_atoms = whole is not None and whole.array is not None and bool(whole.array.atoms)
    domain = stated if variable.role == "known" or has_atoms else stated.interior()
    return {
        sp.Symbol(variable.symbol.name, **assumptions(domain)): replace(
            variable, domain=domain, stated=stated
        )
    }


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
