"""Text to tables of sets, and to maps."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import sympy as sp

from symprior.core.arrays import stem
from symprior.core.matrices import Space
from symprior.core.shapes import symbol_of
from symprior.parsing import matrices, syntax
from symprior.parsing.formulas import RELATIONS, Reader, Vocabulary
from symprior.parsing.functions import CONSTANTS, Refused
from symprior.parsing.syntax import branches, leaves, span

if TYPE_CHECKING:
    from lark import Tree

_NAMED_SETS = {
    "real": sp.S.Reals, "r": sp.S.Reals, "reals": sp.S.Reals, "positive": sp.Interval.open(0, sp.oo),
    "integer": sp.S.Integers, "z": sp.S.Integers, "integers": sp.S.Integers,
    "naturals": sp.S.Naturals, "naturals0": sp.S.Naturals0,
}  # fmt: skip
_STRICT = (sp.Lt, sp.Gt)
_BELOW = (["<"], ["<="], ["≤"])


@dataclass
class Table:
    """Each name with its set, or None where a family is to supply it."""

    sets: dict[sp.Symbol, sp.Set | None] = field(default_factory=dict)
    squares: set[str] = field(default_factory=set)
    spaces: dict[str, Space] = field(default_factory=dict)  # a column's set is then that of each entry


def subject_of(tree: Tree) -> tuple[str, bool] | None:
    """The name that `tree` would declare, and whether it is written as a square."""
    if tree.data in ("name", "entry"):
        return syntax.plain_name(leaves(tree)[0]), False
    if is_square(tree) and (base := branches(tree)[0]).data == "name":
        return syntax.plain_name(leaves(base)[0]), True
    return None


def is_square(tree: Tree) -> bool:
    if tree.data == "power":
        return branches(tree)[1].children == ["2"]
    return tree.data == "superscript" and leaves(tree) == ["²"]


def is_equation(tree: Tree) -> bool:
    return tree.data == "chain" and leaves(tree) == ["="]


def _declared(reader: Reader, tree: Tree, squares: set[str]) -> sp.Symbol:
    subject = subject_of(tree)
    if subject is None or subject[0] == "oo":
        if is_square(tree) and branches(tree)[0].data == "entry":
            raise reader.error(tree, "Give an array of squares a name of its own, such as v[i] > 0.")
        raise reader.error(
            tree, "A name is expected here. Bound each symbol by earlier ones: 0 < p2 < 1 - p1."
        )
    name, is_squared = subject
    if tree.data == "entry" or name.rpartition("_")[2][:1] in reader.vocabulary.subscripts:
        entry = reader.formula(tree)  # y[i] > 0 is the set of each entry
        entry = symbol_of(entry)
        name = entry.name if entry.is_Symbol else name
    if is_squared:
        squares.add(name)
        name += "2"
    reader.vocabulary = reader.vocabulary.adding([name], squares)
    return sp.Symbol(name)


def parse_table(text: str, vocabulary: Vocabulary = Vocabulary()) -> Table:  # noqa: B008
    """Such as "0 < p < 1, mu real, sigma^2 > 0, y in 0..n"."""
    reader = Reader(text, vocabulary)
    return read_table(reader, reader.items())


def read_table(reader: Reader, items: list[Tree]) -> Table:
    for first, second in itertools.pairwise(items):
        _refuse_shared_bounds(reader, first, second)
    table = Table()
    for symbol, values in _declarations(reader, items, table):
        if isinstance(values, Space):
            values = _with_space(reader, table, symbol, values)
        earlier = table.sets.get(symbol)
        table.sets[symbol] = values if earlier is None else earlier if values is None else earlier & values
    return table


def _with_space(reader: Reader, table: Table, symbol: sp.Symbol, space: Space) -> sp.Set:
    """The set of each entry, which the table may have given already."""
    table.spaces[stem(symbol)], values = space, space.entries
    for entry in [s for s in table.sets if stem(s) == symbol.name != s.name]:
        values &= table.sets.pop(entry) or values
        reader.vocabulary = replace(reader.vocabulary, arrays=reader.vocabulary.arrays - {symbol.name})
    reader.vocabulary = reader.vocabulary.placing(table.spaces, [symbol])
    return values


def _separator(reader: Reader, left: Tree, right: Tree) -> str:
    return reader.text[span(left)[1] : span(right)[0]].strip(" ")


def _refuse_shared_bounds(reader: Reader, left: Tree, right: Tree) -> None:
    """In "0 < x, z < 1" each bound may be meant for both."""
    if not all(item.data == "chain" and leaves(item) in _BELOW for item in (left, right)):
        return
    sides = [*branches(left), *branches(right)]
    low, x, z, high = map(reader.source, sides)
    if (
        _separator(reader, left, right) == ","
        and low.removeprefix("-").replace(".", "").isdecimal()
        and all(side.data in ("name", "superscript") for side in sides[1:3])
        and sides[3].data in ("name", "number", "superscript")
        and x != z
    ):
        both = f"{low} < {x} < {high}, {low} < {z} < {high}"
        raise reader.error(sides[1], f"This is ambiguous. Write {both}; or {x} > {low}, {z} < {high}.")


def _declarations(
    reader: Reader, items: list[Tree], table: Table
) -> Iterator[tuple[sp.Symbol, sp.Set | None]]:
    while items:
        item, *items = items
        name, *rest = branches(item) or [item]
        is_listing = len(rest) == 1 and (item.data == "member" or is_equation(item))
        is_braced = is_listing and leaves(rest[0]) == ["{", "}"]
        listed = branches(rest[0]) if is_braced else [*rest, *items]
        if is_listing and (count := _length_of_range(reader, listed, is_braced)):
            items = items if is_braced else listed[count:]
            yield _declared(reader, name, table.squares), _range(reader, listed[0], listed[count - 1])
        elif item.data == "chain" and (sized := _small_in_size(reader, item, table)):
            yield sized
        elif item.data == "chain":
            yield from _in_a_row(reader, item, table) if len(rest) > 2 else [_between(reader, item, table)]
        elif item.data == "member":
            yield _declared(reader, name, table.squares), _members(reader, *rest)
        elif item.data == "kind":
            yield _declared(reader, name, table.squares), _NAMED_SETS[leaves(item)[0]]
        else:
            yield _declared(reader, item, table.squares), None


def _length_of_range(reader: Reader, items: list[Tree], is_braced: bool) -> int:
    """How many of the items make up "0, 1, 2, ..." or "1, 2, ..., n"; 0 if they open with no such list."""
    whole = list(itertools.takewhile(lambda item: reader.source(item).removeprefix("-").isdecimal(), items))
    after = items[len(whole) :]
    if len(whole) < 2 or not after or after[0].data != "gap":
        return 0
    for before, number in itertools.pairwise(whole):
        if reader.formula(number) != reader.formula(before) + 1:
            raise reader.error(number, "A list with dots must go up in steps of 1, as in 0, 1, 2, ..., n.")
    has_end = len(after) > 1 and _separator(reader, *after[:2]) == ","
    has_end = has_end and (is_braced or after[1].data not in ("chain", "member", "kind", "entry", "power"))
    count = len(whole) + (2 if has_end else 1)
    return 0 if is_braced and count < len(items) else count


def _small_in_size(reader: Reader, chain: Tree, table: Table) -> tuple[sp.Symbol, sp.Set] | None:
    """|x| < 1, perhaps after a 0 <."""
    *before, size, bound = branches(chain)
    is_bounded = size.data == "absolute" and all([sign] in _BELOW for sign in leaves(chain))
    if not is_bounded or [reader.source(side) for side in before] not in ([], ["0"]):
        return None
    symbol = _declared(reader, branches(size)[0], table.squares)
    end, is_open = reader.formula(bound), leaves(chain)[-1] == "<"
    return symbol, _interval(reader, chain, -end, end, is_open, is_open)


def _in_a_row(reader: Reader, chain: Tree, table: Table) -> list[tuple[sp.Symbol, sp.Set | None]]:
    """0 < x < y < 1. Each new name lies between its left neighbour and the next end that is not new."""
    sides, signs = branches(chain), [RELATIONS.get(sign) for sign in leaves(chain)]
    if not (set(signs) <= {sp.Lt, sp.Le} or set(signs) <= {sp.Gt, sp.Ge}):
        raise reader.error(chain, "The comparisons must all point the same way, as in 0 < x < y < 1.")
    new = [k for k in range(1, len(sides) - 1) if not any(_reasons_against(reader, sides[k], table))]
    if not new:
        raise reader.error(chain, "This declares no new symbol.")
    symbols = {k: _declared(reader, sides[k], table.squares) for k in new}
    found: list[tuple[sp.Symbol, sp.Set | None]] = []
    for k, symbol in symbols.items():
        far = next(j for j in range(k + 1, len(sides)) if j not in symbols)
        ends = [
            (reader.formula(sides[k - 1]), signs[k - 1] in _STRICT),
            (reader.formula(sides[far]), any(sign in _STRICT for sign in signs[k:far])),
        ]
        (low, low_open), (high, high_open) = ends if signs[0] in (sp.Lt, sp.Le) else ends[::-1]
        found.append((symbol, _interval(reader, chain, low, high, low_open, high_open)))
    return found


def _reasons_against(reader: Reader, side: Tree, table: Table) -> tuple[bool, bool, bool]:
    """The reasons not to take this side for the symbol that is being declared, strongest first."""
    name = (subject_of(side) or ("",))[0]
    return not name, name in CONSTANTS, name in reader.vocabulary and name not in map(stem, table.sets)


def _between(reader: Reader, chain: Tree, table: Table) -> tuple[sp.Symbol, sp.Set]:
    sides, signs = branches(chain), [RELATIONS.get(sign) for sign in leaves(chain)]
    if None in signs or sp.Eq in signs:
        raise reader.error(chain, "Declare one symbol at a time, as in 0 < p < 1, sigma > 0 or y in 0..n.")
    at = 1 if len(sides) == 3 else min((0, 1), key=lambda k: _reasons_against(reader, sides[k], table))
    symbol = _declared(reader, sides[at], table.squares)
    bounds: dict[str, tuple[sp.Expr, bool]] = {}
    for k, sign in enumerate(signs):
        end = reader.formula(sides[k] if k < at else sides[k + 1])
        if sign is sp.Ne and len(signs) == 1:
            return symbol, sp.Union(sp.Interval.open(-sp.oo, end), sp.Interval.open(end, sp.oo))
        side = "low" if (sign in (sp.Lt, sp.Le)) == (k < at) else "high"
        if side in bounds or sign is sp.Ne:
            raise reader.error(chain, "Both comparisons must point the same way, as in 0 < p < 1.")
        bounds[side] = end, sign in _STRICT
    (low, low_open), (high, high_open) = bounds.get("low", (-sp.oo, True)), bounds.get("high", (sp.oo, True))
    return symbol, _interval(reader, chain, low, high, low_open, high_open)


def _interval(
    reader: Reader, tree: Tree, low: sp.Expr, high: sp.Expr, low_open: bool, high_open: bool
) -> sp.Set:
    try:
        return sp.Interval(low, high, low_open, high_open)
    except (ValueError, TypeError):
        raise reader.error(tree, "The ends of this range are not real.") from None


def _range(reader: Reader, first: Tree, last: Tree) -> sp.Set:
    low, high = reader.formula(first), sp.oo if last.data == "gap" else reader.formula(last)
    try:
        return sp.Range(low, high + 1)
    except ValueError:
        raise reader.error(first, "The ends of a range a..b must be whole numbers.") from None


def _members(reader: Reader, first: Tree, last: Tree | None = None) -> sp.Set:
    if last is not None:
        return _range(reader, first, last)
    if (space := _space(reader, first)) is not None:
        return space
    if first.data == "name":
        name = syntax.plain_name(leaves(first)[0]).lower()
        if name in _NAMED_SETS:
            return _NAMED_SETS[name]
    if first.data == "group":
        opening, closing = leaves(first)
        values = [reader.formula(part) for part in branches(first)]
        if opening + closing == "{}":
            return sp.FiniteSet(*values)
        if len(values) == 2 and opening != "{" and closing != "}":
            return _interval(reader, first, values[0], values[1], opening == "(", closing == ")")
    raise reader.error(first, "Write the set as 0..n, 1..oo, {0, 1}, (0, 1), [0, oo), R, Z, R^p or PD(d).")


def _space(reader: Reader, tree: Tree) -> Space | None:
    """R^p, R^(n, p), R^(n × p), PD(d) or simplex(K)."""
    head, *rest = branches(tree) if tree.data in ("power", "superscript", "adjacent") else [tree]
    kind = matrices.SPACES.get(syntax.plain_name(leaves(head)[0]).lower()) if head.data == "name" else None
    if kind is None or head is tree or (kind == "real") == (tree.data == "adjacent"):
        return None
    parts = reader.inside(rest[0]) if rest and rest[0].data == "group" else rest
    if len(parts) == 1 and parts[0].data == "term" and leaves(parts[0]) in (["×"], ["*"]):
        parts = branches(parts[0])
    if (
        len(parts) == 1
        and parts[0].data == "adjacent"
        and list(map(reader.source, branches(parts[0])))[1::2] == ["x"]
    ):
        parts = branches(parts[0])[::2]
    own = Reader(reader.text, Vocabulary(frozenset(map(reader.source, parts)), has_arrays=True))
    sizes = list(map(own.formula, parts)) or [own.formula(tree).exp]
    try:
        return matrices.space(kind, sizes)
    except Refused as refusal:
        raise reader.error(tree, str(refusal)) from None


def parse_map(text: str, vocabulary: Vocabulary) -> tuple[dict[sp.Symbol, sp.Expr], set[str]]:
    """Such as "phi = logit(p)", with the names that are written as squares."""
    reader, found, squares = Reader(text, vocabulary), {}, set[str]()
    for left, right in _equations(reader):
        symbol = _declared(Reader(text, replace(vocabulary, closed=False)), left, squares)
        if symbol.name in vocabulary and reader.source(left) != reader.source(right):
            raise reader.error(
                left, f"{symbol} is already in use. The new variable goes on the left, under a new name."
            )
        if symbol in found:
            raise reader.error(left, f"{symbol} is defined twice.")
        name, argument = _applied_name(right)
        is_call = leaves(argument) == ["(", ")"] and span(argument)[0] == span(right)[0] + len(name or "")
        if (
            name and re.fullmatch(r"[gh](_?\d)?", name) and name not in vocabulary and is_call
        ):  # an unspecified map
            found[symbol] = sp.Function(name)(*map(reader.formula, reader.inside(argument)))
        else:
            found[symbol] = reader.formula(right)
    return found, squares


def parse_equations(text: str, vocabulary: Vocabulary) -> dict[sp.Expr, sp.Expr]:
    """Such as "x = m, x^2 = m^2 + v"; a left side may be wrapped as E[x]."""
    reader, found = Reader(text, vocabulary), {}
    for left, right in _equations(reader):
        name, argument = _applied_name(left)
        left = argument if name == "E" and name not in vocabulary else left
        found[reader.formula(left)] = reader.formula(right)
    return found


def _applied_name(tree: Tree) -> tuple[str | None, Tree]:
    """The two parts of g(theta) or E[x], which the grammar reads as a product."""
    parts = branches(tree)
    if tree.data == "adjacent" and len(parts) == 2 and parts[0].data == "name":
        return str(leaves(parts[0])[0]), parts[1]
    return None, tree


def _equations(reader: Reader) -> list[list[Tree]]:
    items = reader.items()
    for item in items:
        if not is_equation(item):
            raise reader.error(item, "An equation is expected here, as in phi = logit(p).")
    return [branches(item) for item in items]
