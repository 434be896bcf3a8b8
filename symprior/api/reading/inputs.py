"""Formulas, tables and maps as users give them, whether text or SymPy, brought to one form."""

from __future__ import annotations

import difflib
import functools
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import sympy as sp

from symprior.api.reading import sympy_matrices
from symprior.api.reading.indexed import as_for, with_entry_symbols
from symprior.core import build
from symprior.core.arrays import Array, element_of, entries_in, stem
from symprior.core.contents import has, nodes_in, symbols_in
from symprior.core.context import Context, Role, Variable
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain, Span
from symprior.core.errors import InputError
from symprior.core.functions import lambert
from symprior.core.matrices import MatrixVariable, Space
from symprior.core.questions import NewVariables
from symprior.core.shapes import symbol_of
from symprior.core.sizes import exact_number
from symprior.parsing.formulas import Vocabulary, parse_formula, undeclared_message
from symprior.parsing.functions import Large
from symprior.parsing.tables import Table, parse_map, parse_table
from symprior.parsing.textfiles import read_written

FormulaLike: TypeAlias = str | float | Fraction | Decimal | sp.Expr
SetLike: TypeAlias = sp.Set | range | Set[FormulaLike] | tuple[FormulaLike, FormulaLike]
NameLike: TypeAlias = str | sp.Symbol
TableLike: TypeAlias = NameLike | Mapping[NameLike, SetLike | None] | Iterable[NameLike] | Table | None
MapLike: TypeAlias = str | Mapping[NameLike, FormulaLike]
_ROLES = ("known", "parameter", "data")  # in the order in which sets may depend on them


def exact(expr: sp.Basic) -> sp.Basic:
    return build.replaced(expr, {number: exact_number(float(number)) for number in nodes_in(expr, sp.Float)})


def as_formula(value: FormulaLike, vocabulary: Vocabulary) -> sp.Expr:
    if isinstance(value, str):
        return parse_formula(value, vocabulary)
    if isinstance(value, Decimal | numbers.Rational) and not isinstance(value, sp.Basic):
        ratio = Fraction(value) if not isinstance(value, numbers.Integral) else Fraction(int(value))
        return sp.Rational(ratio.numerator, ratio.denominator)
    if isinstance(value, numbers.Real) and not isinstance(value, sp.Basic):
        return sp.S(float(value)) if abs(float(value)) == float("inf") else exact_number(float(value))
    if isinstance(value, sp.Expr) and not isinstance(value, sp.MatrixBase):
        value = sympy_matrices.with_our_matrices(value, vocabulary.spaces)
    if not isinstance(value, sp.Expr) or value.is_Matrix:
        raise InputError(
            f"A formula must be text, a number or a SymPy expression, not {type(value).__name__}."
        )
    if has(value, type(sp.nan), type(sp.zoo), type(sp.I), sp.DiracDelta):
        raise InputError(f"{value} is not a real function.")
    if vocabulary.has_arrays:
        value = with_entry_symbols(value)
    if has(value, sp.Indexed) and not vocabulary.has_entries:
        raise InputError(f"{value} has an index, and there is no such array here.")
    value = value.replace(sp.LambertW, lambert) if has(value, sp.LambertW) else value
    if any(
        symbol.is_real for symbol in symbols_in(value)
    ):  # any other is replaced, which has the same effect
        value = _with_arithmetic_done(value)
    steps = nodes_in(value, sp.Heaviside, sp.KroneckerDelta)
    return exact(build.replaced(value, {step: step.rewrite(sp.Piecewise) for step in steps}))


def _with_arithmetic_done(expr: sp.Basic) -> sp.Basic:
    """The algebra counts on SymPy's usual form, which `evaluate=False` withholds."""
    is_arithmetic = type(expr) in (sp.Add, sp.Mul, sp.Pow)
    if not (is_arithmetic or isinstance(expr, sp.Function)) or not symbols_in(expr):
        return expr
    args = tuple(map(_with_arithmetic_done, expr.args))
    return expr.func(*args) if is_arithmetic or args != expr.args else expr


def vocabulary_of(context: Context) -> Vocabulary:
    if not context.declarations:
        return Vocabulary()
    squares = (s.name[:-1] for s, d in context.declarations.items() if d.is_square)
    continuous = (name for name, s in context.named.items() if not context[s].discrete)
    words = Vocabulary(has_arrays=bool(context.arrays), arrays=frozenset(context.arrays))
    words = words.adding(
        (
            name
            for name in context.named
            if stem(name) in context.arrays or stem(name) not in context.spaces or "[" not in name
        ),
        squares,
        continuous,
    )
    return words.placing(context.spaces, (array.entry.symbol for array in context.arrays.values()))


class Declarations:
    """Gathers what the tables of one call say about its symbols. An array goes by its name, and one of its entries."""

    def __init__(self, inherited: Context | None = None, *, has_entries: bool = False) -> None:
        self.inherited = inherited or Context()
        self.vocabulary = replace(vocabulary_of(self.inherited), has_entries=has_entries)
        self.arrays: dict[str, Array] = {}
        self._sizes: dict[str, sp.Symbol] = {}  # the caller's own, from their MatrixSymbols
        self.letters: set[str] = set()
        self.sizes: set[str] = set()  # those that the user gave no set
        self.entries: dict[str, tuple[sp.Symbol, sp.Set | None, Role]] = {}
        self.meanings: dict[str, sp.Expr] = {}

    def is_a_matrix(self, symbol: sp.Symbol) -> bool:
        """One of an array of them is, and an entry of one is not."""
        words = self.vocabulary
        return stem(symbol) in words.spaces and (element_of(symbol) is None or stem(symbol) in words.arrays)

    def space_of(self, symbol: sp.Symbol) -> Space:
        return self.vocabulary.space_of(symbol)

    def add_space(self, symbol: sp.Symbol, space: Space, entries: sp.Set | None = None) -> None:
        """For a name that the user gave none. A size needs no declaration."""
        _, stated, role = self.entries.get(stem(symbol), (symbol, None, "known"))
        is_new = stated is None or (stem(symbol) in self.vocabulary.spaces and stated == sp.S.Reals)
        if not is_new and stem(symbol) not in self.vocabulary.spaces:
            raise InputError(f"{symbol} is declared as a number, and here it is in {space}.")
        self.entries[stem(symbol)] = symbol, (entries or space.entries) if is_new else stated, role
        self.vocabulary = self.vocabulary.adding([symbol.name])
        self._place(symbol, space)

    def _place(self, symbol: sp.Symbol, space: Space) -> None:
        self.vocabulary = self.vocabulary.placing({stem(symbol): space}, [symbol])
        for size in space.shape:
            shift, letter = size.as_coeff_Add()
            least = max((2 if space.total is not None else 1) - shift, 1)
            self.suggest({s: sp.Range(least, sp.oo) for s in letter.free_symbols})
            for name in letter.free_symbols:
                values, role = self.set_of(name), self.entries.get(name.name, (None, None, "known"))[2]
                if role != "known" or values is None or not (domain := Domain.from_set(values)).discrete:
                    raise InputError(f"{name} is a size, so it must be a known whole number.")
                if domain.high == sp.oo and domain.low.is_Integer and domain.low < least:
                    self.entries[name.name] = name, sp.Range(least, sp.oo), "known"

    def add_table(self, table: TableLike, role: Role) -> list[sp.Symbol]:
        read = table if isinstance(table, Table) else self._read(table)
        continuous = (s.name for s, values in read.sets.items() if isinstance(values, sp.Interval))
        self.vocabulary = self.vocabulary.adding((s.name for s in read.sets), read.squares, continuous)
        for symbol, values in read.sets.items():
            earlier = self.entries.get(stem(symbol))
            if earlier is not None and earlier[2] != role:
                raise InputError(f"{symbol} is declared twice: as {earlier[2]} and as {role}.")
            self.entries[stem(symbol)] = earlier if earlier and values is None else (symbol, values, role)
        for symbol in (symbol for symbol in read.sets if stem(symbol) in read.spaces):
            self._place(symbol, read.spaces[stem(symbol)])
        return list(read.sets)

    def _read(self, table: TableLike) -> Table:
        if table is None or (isinstance(table, str) and not table.strip()):
            return Table()
        if isinstance(table, str):
            return parse_table(table, self.vocabulary)
        if isinstance(table, sp.Indexed | sp.MatrixSymbol):
            table = [table]
        if not isinstance(table, Mapping | Iterable | sp.Symbol):
            raise InputError(f"A table must be text or map symbols to sets, not {type(table).__name__}.")
        rows = (
            table
            if isinstance(table, Mapping)
            else dict.fromkeys([table] if isinstance(table, sp.Symbol) else table)
        )
        found = Table()
        for key, values in rows.items():
            key = (
                with_entry_symbols(key) if isinstance(key, sp.Indexed) and self.vocabulary.has_arrays else key
            )
            part = parse_table(key, self.vocabulary) if isinstance(key, str) else Table({key: None})
            if isinstance(key, sp.MatrixSymbol) or isinstance(values, Space | str):
                part, values = self._of_a_matrix(key, values), None
            found.squares |= part.squares
            found.spaces |= part.spaces
            for symbol, stated in part.sets.items():
                if not isinstance(symbol, sp.Symbol):
                    raise InputError(f"{symbol} cannot be declared: only a symbol can.")
                if any(other.name == symbol.name for other in found.sets):
                    raise _namesakes(symbol)
                found.sets[symbol] = stated if values is None else self.as_set(values)
        return found

    def _of_a_matrix(self, key: sp.Basic | str, values: object) -> Table:
        """A MatrixSymbol is real, unless it is given a space such as "PD(d)", or a set for each entry."""
        if isinstance(key, sp.MatrixSymbol):
            self._sizes |= {size.name: size for size in sp.Tuple(*key.shape).free_symbols}
        if isinstance(values, str):
            return parse_table(f"{key} in {values}", self.vocabulary)
        space = values if isinstance(values, Space) else sympy_matrices.space_of(key)
        entries = space.entries if values in (None, space) else self.as_set(values)
        return Table({sp.Symbol(str(key)): entries}, spaces={str(key): space})

    def as_set(self, values: SetLike) -> sp.Set:
        if isinstance(values, tuple) and len(values) == 2:
            return sp.Interval.open(*(as_formula(end, self.vocabulary) for end in values))
        if isinstance(values, range):
            return sp.Range(values.start, values.stop, values.step)
        if isinstance(values, set | frozenset):
            return sp.FiniteSet(*(as_formula(value, self.vocabulary) for value in values))
        if not isinstance(values, sp.Set):
            raise InputError(
                f"{values!r} is not a set. Use a SymPy set, a pair (low, high), or text for the table."
            )
        return exact(with_entry_symbols(values) if self.vocabulary.has_arrays else values)

    def with_role(self, role: Role) -> list[sp.Symbol]:
        return [symbol for symbol, _, its_role in self.entries.values() if its_role == role]

    def suggest(self, sets: Mapping[sp.Symbol, sp.Set]) -> None:
        """Domains that a family supplies, for symbols that the user gave none."""
        for symbol, values in sets.items():
            own, stated, role = self.entries.get(name := stem(symbol), (symbol, None, "known"))
            if stated is None and (name in self.entries or name not in self.inherited.named):
                self.entries[name] = own if own.name == symbol.name else symbol, values, role
        self.vocabulary = self.vocabulary.adding(map(str, sets))

    def set_of(self, symbol: sp.Symbol) -> sp.Set | None:
        """The set that the user gave a symbol, in this call or in what it inherits."""
        own, stated, _ = self.entries.get(stem(symbol), (symbol, None, None))
        if stated is None and stem(symbol) in self.inherited.named:
            known = self.inherited.named[stem(symbol)]
            own, stated = self.inherited.typical(known), self.inherited.stated_for_each(known).as_set()
        return None if stated is None else as_for(symbol, own, stated)

    def confine(self, supports: Mapping[sp.Symbol, sp.Set]) -> sp.Expr:
        """Keep a family's variables to its support. Returns the indicator of what their sets cannot say."""
        self.suggest(supports)
        conditions = []
        for x, support in supports.items():
            (own, _, role), stated = self.entries[stem(x)], self.set_of(x)
            own = own if own.name == x.name or stem(x) in self.vocabulary.spaces else x
            if stated is None or stated == support:
                continue
            if not (stated.free_symbols or support.free_symbols):
                self.entries[stem(x)] = own, stated & support, role
            else:
                conditions.append(_beyond(Domain.from_set(stated), Domain.from_set(support), own))
        return sp.Piecewise((1, sp.And(*conditions)), (0, True))

    def name_number(self, value: sp.Expr, name: str, values: sp.Set) -> sp.Symbol:
        taken = {*self.entries, *self.inherited.named}
        symbol = sp.Symbol(Context().fresh_name(name, name + "_0", avoid=taken))
        self.entries[symbol.name], self.meanings[symbol.name] = (symbol, values, "known"), value
        self.vocabulary = self.vocabulary.adding([symbol.name])
        return symbol

    def context(self, *formulas: sp.Basic) -> Context:
        """The context, once every symbol of the formulas and the sets is accounted for."""
        for x in nodes_in(sp.Tuple(*formulas), MatrixVariable):  # a MatrixSymbol needs no declaration
            if x.symbol.is_Symbol and stem(x.symbol) not in self.vocabulary.spaces:
                self.add_space(x.symbol, x.space)
        sets = [values for _, values, _ in self.entries.values() if values is not None]
        used = sorted(
            {s for f in (*formulas, *sets) for s in symbols_in(f) if s.is_Symbol}, key=lambda s: s.name
        )
        for symbol in used:
            self._account_for(symbol)
        declared = [
            d
            for s, d in self.inherited.declarations.items()
            if stem(s) not in self.entries and element_of(s) is None
        ]
        for wanted in _ROLES:
            for name, (symbol, values, role) in self.entries.items():
                if role == wanted:
                    domain = Domain.from_set(values) if values is not None else self._default(symbol)
                    if domain is None and name not in map(stem, used):
                        close = difflib.get_close_matches(name, [s.name for s in used], n=1)
                        raise InputError(
                            f"{name} is not in the formula." + "".join(f" Did you mean {c}?" for c in close)
                        )
                    if domain is None:
                        raise InputError(
                            f"{symbol} needs a range, such as {symbol} > 0, 0 < {symbol} < 1 or {symbol} real."
                        )
                    if earlier := entries_in(sp.Tuple(*domain.free_symbols), name):
                        raise InputError(
                            f"The set of {symbol} mentions {earlier[0]}, and an array's set cannot move with its own "
                            "entries. Declare a fixed set for it, and write the density as a formula that is 0 beyond."
                        )
                    space = self.vocabulary.spaces.get(name)
                    if name in self.arrays:
                        array = self.arrays[name]
                        array = replace(
                            array, domain=domain.map(functools.partial(as_for, array.entry.symbol, symbol))
                        )
                        space = space and self.space_of(array.entry.symbol)
                        declared.append(Variable(sp.Symbol(name), REAL_LINE, role, array=array, space=space))
                        continue
                    is_square = name[:-1] in self.vocabulary.squares and name.endswith("2")
                    symbol = self._sizes.get(name, symbol) if space is None else sp.Symbol(name)
                    declared.append(
                        Variable(symbol, domain, role, self.meanings.get(name), is_square, space=space)
                    )
        context = Context.of(declared)
        entries = entries_in(sp.Tuple(*(array.entry.symbol for array in context.arrays.values()), *formulas))
        roles = {
            name: _ROLES.index(context.declarations[context.named[name]].role) for name in context.arrays
        }
        return functools.reduce(
            Context.having, sorted(entries, key=lambda entry: roles[stem(entry)]), context
        )

    def _default(self, symbol: sp.Symbol) -> Domain | None:
        known = self.inherited.named.get(stem(symbol))
        if known is not None and self.inherited.is_array(known):
            return Domain.from_set(self.set_of(symbol))
        return _assumed(symbol) if known is None else self.inherited.stated(known)

    def _account_for(self, symbol: sp.Symbol) -> None:
        _refuse_large(symbol)
        if symbol.is_Dummy:
            raise InputError(f"{symbol.name} is a Dummy. Use a Symbol, which has a name of its own.")
        if stem(symbol) in self.arrays:
            if stem(symbol) not in {*self.entries, *self.inherited.named}:
                raise InputError(undeclared_message(str(self.arrays[stem(symbol)].entry), ()))
        elif symbol.name in self.entries:
            own, values, role = self.entries[symbol.name]
            if own == sp.Symbol(own.name):  # declared in text: the formula has the caller's own symbol
                self.entries[symbol.name] = symbol, values, role
        elif symbol.name not in self.inherited.named:
            if _assumed(symbol) is None:
                raise InputError(undeclared_message(symbol.name, [*self.entries, *self.inherited.named]))
            self.entries[symbol.name] = symbol, None, "known"


def _beyond(stated: Domain, support: Domain, x: sp.Symbol) -> sp.Basic:
    """The bounds of `support` that `stated` does not already have."""
    low, high = (
        way * sp.oo if end == own or (way * (end - own)).is_nonnegative else end
        for way, end, own in ((-1, support.low, stated.low), (1, support.high, stated.high))
    )
    return Span(low, high, low_closed=True, high_closed=True).contains(x)


def refuse_namesakes(*inputs: object) -> None:
    """Two different SymPy symbols of one name: differentiating by the wrong one would silently give 0."""
    seen: dict[str, sp.Symbol] = {}
    for item in inputs:
        parts = (
            [*item, *item.values()]
            if isinstance(item, Mapping)
            else item
            if isinstance(item, list | tuple)
            else [item]
        )
        for symbol in (
            s for part in parts if isinstance(part, sp.Basic) for s in symbols_in(part) if s.is_Symbol
        ):
            if seen.setdefault(symbol.name, symbol) != symbol:
                raise _namesakes(symbol)


def _refuse_large(symbol: sp.Basic) -> None:
    if isinstance(symbol, Large):
        raise InputError(
            f"A factorial or a power of {symbol} is too large here. It may stand in a density or a claim."
        )


def _namesakes(symbol: sp.Symbol) -> InputError:
    return InputError(f"Two different symbols are called {symbol}; their assumptions differ. Create it once.")


def _assumed(symbol: sp.Symbol) -> Domain | None:
    """The domain that a symbol's own assumptions give it."""
    if symbol.is_integer:
        return Domain.lattice(1 if symbol.is_positive else 0 if symbol.is_nonnegative else -sp.oo, sp.oo)
    if symbol.is_nonnegative:
        return HALF_LINE if symbol.is_positive else Domain((Span(sp.S.Zero, sp.oo, low_closed=True),))
    if symbol.is_negative:
        return Domain.interval(-sp.oo, 0)
    return REAL_LINE if symbol.is_real else None


def formula_in(value: FormulaLike, context: Context, *, has_entries: bool = False) -> sp.Expr:
    """A formula in symbols that `context` already declares."""
    formula = as_formula(value, replace(vocabulary_of(context), closed=True, has_entries=has_entries))
    for symbol in sorted((s for s in formula.free_symbols if s.is_Symbol), key=str):
        _refuse_large(symbol)
        if stem(symbol) not in context.named:
            raise InputError(undeclared_message(symbol.name, context.named))
    return context.having(formula).adopt(formula)


def from_file(path: Path, **given: TableLike) -> tuple[str, list[TableLike]]:
    """A file's density, and its tables. One that is `given` as text adds to the file's."""
    written = read_written(path, list(given))
    for key in written.tables:
        if not isinstance(more := given[key], str | None):
            raise InputError(f"{path.name} has its own {key}: line, so `{key}` can add to it only as text.")
        given[key] = written.table(key, more)
    return written.lines, list(given.values())


def read_map(to: MapLike, old: Sequence[sp.Symbol], context: Context) -> NewVariables:
    """Each new symbol, not yet with its domain, and its formula in the context's symbols."""
    squares: set[str] = set()
    if isinstance(to, str):
        to, squares = parse_map(to, vocabulary_of(context).complete())
    if not isinstance(to, Mapping) or not to:
        raise InputError('The map must give each new symbol a formula, as in "phi = logit(p)".')
    found = []
    for key, value in to.items():
        symbol = sp.Symbol(str(key)) if isinstance(key, str | sp.MatrixSymbol) else key
        symbol = with_entry_symbols(symbol) if isinstance(symbol, sp.Indexed) and context.arrays else symbol
        if not isinstance(symbol, sp.Symbol):
            raise InputError(
                f"The map must go from new symbols to formulas in the old ones; {key} is not a symbol."
            )
        formula = formula_in(value, context)
        if element_of(symbol) and symbol.name not in context.named and not any(map(context.is_array, old)):
            raise InputError(
                f"The old variables are single numbers, so call the new one {stem(symbol)}, with no index."
            )
        if stem(symbol) in context.named:
            if symbol_of(formula) != context.named.get(symbol.name):
                raise InputError(f"{symbol} is already in use. Give the new variable another name.")
            found.append((context.declarations[symbol_of(formula)], formula))
        else:
            found.append((Variable(symbol, REAL_LINE, is_square=symbol.name[:-1] in squares), formula))
    return tuple(found)
