"""Text to tables of sets, to maps, and to calls of named families."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symprior.base.errors import InputError
from symprior.parsing import syntax
from symprior.parsing.formulas import RELATIONS, Places, Reader, Vocabulary
from symprior.parsing.functions import CONSTANTS

_NAMED_SETS = {
    "real": sp.S.Reals, "r": sp.S.Reals, "reals": sp.S.Reals, "positive": sp.Interval.open(0, sp.oo),
    "integer": sp.S.Integers, "z": sp.S.Integers, "integers": sp.S.Integers,
    "naturals": sp.S.Naturals, "naturals0": sp.S.Naturals0,
}  # fmt: skip
_STRICT = (sp.Lt, sp.Gt)
# "x = 0, 1, 2, ..." or "x in {0, 1, ..., n}"; then "|x| < 1"; then "0 < x, z < 1".
_LISTED_RANGE = re.compile(
    r"(?:=|\bin\b|∈) ?\{?(?P<low>-?\d{1,9}), ?(?P<next>-?\d{1,9}),(?: ?\d+,)* ?(?:\.\.\.|…)"
    r"(?:, ?(?P<high>\w+)(?=\s*(?:[},;]|$)))?\}?"
)
_SMALL_IN_SIZE = re.compile(r"\|(\w+)\| ?(<=?|≤) ?([^,;]+)")
_SHARED_BOUNDS = re.compile(
    r"(?:^|[,;]) ?(-?[\d.]+) ?[<≤]=? ?([^\W\d]\w*) ?, ?([^\W\d]\w*) ?[<≤]=? ?([\w.]+) ?(?=$|[,;])"
)
_LAW = re.compile(
    r"\s*(?:(?P<variables>[^~∼|]+)(?:\|[^~∼]*)?[~∼])?\s*(?P<name>[^\W\d][\w '’-]*?)\s*\((?P<arguments>.*)\)\s*",
    re.S,
)


@dataclass
class Table:
    """Each name with its set, or None where a family is to supply it."""

    sets: dict[sp.Symbol, sp.Set | None] = field(default_factory=dict)
    squares: set[str] = field(default_factory=set)


def _subject(tree: Any) -> tuple[str, bool] | None:
    """The name that `tree` would declare, and whether it is written as a square."""
    if tree.data in ("name", "entry"):
        return syntax.plain_name(tree.children[0]), False
    if tree.data in ("power", "superscript") and tree.children[0].data == "name":
        return (syntax.plain_name(tree.children[0].children[0]), True) if _is_two(tree.children[1]) else None
    return None


def _is_two(exponent: Any) -> bool:
    return bool(exponent == "²" or getattr(exponent, "children", None) == ["2"])


def _declared(reader: Reader, tree: Any, squares: set[str]) -> sp.Symbol:
    subject = _subject(tree)
    if subject is None or subject[0] == "oo":
        raise reader.error(
            tree, "A name is expected here. Bound each symbol by earlier ones: 0 < p2 < 1 - p1."
        )
    if tree.data == "entry":
        reader.formula(tree)  # refused where there are no entries; elsewhere y[i] > 0 is the set of each
    name, is_square = subject
    squares.update([name] * is_square)
    reader.vocabulary = reader.vocabulary.adding([name + "2" * is_square], squares)
    return sp.Symbol(name + "2" * is_square)


def parse_table(text: str, vocabulary: Vocabulary = Vocabulary()) -> Table:  # noqa: B008
    """Such as "0 < p < 1, mu real, sigma^2 > 0, y in 0..n"."""
    text = _LISTED_RANGE.sub(
        lambda m: f" in {m['low']}..{m['high'] or 'oo'}" if int(m["next"]) == int(m["low"]) + 1 else m[0],
        text,
    )
    text = _SMALL_IN_SIZE.sub(r"-(\3) \2 \1 \2 \3", text)
    if shared := _SHARED_BOUNDS.search(text):
        low, first, second, high = shared.groups()
        both = f"{low} < {first} < {high}, {low} < {second} < {high}"
        message = f"This is ambiguous. Write {both}; or {first} > {low}, {second} < {high}."
        raise syntax.error_at(text, shared.start(2), message)
    reader, table = Reader(text, vocabulary), Table()
    for item in reader.items():
        for symbol, values in _declarations(reader, item, table):
            earlier = table.sets.get(symbol)
            table.sets[symbol] = (
                values if earlier is None else earlier if values is None else earlier & values
            )
    return table


def _declarations(reader: Reader, item: Any, table: Table) -> list[tuple[sp.Symbol, sp.Set | None]]:
    if item.data == "chain":
        return _in_a_row(reader, item, table) if len(item.children) > 5 else [_between(reader, item, table)]
    if item.data not in ("member", "kind"):
        return [(_declared(reader, item, table.squares), None)]
    symbol = _declared(reader, item.children[0], table.squares)
    return [
        (
            symbol,
            _NAMED_SETS[item.children[1]] if item.data == "kind" else _members(reader, *item.children[1:]),
        )
    ]


def _in_a_row(reader: Reader, chain: Any, table: Table) -> list[tuple[sp.Symbol, sp.Set | None]]:
    """0 < x < y < 1. Each new name lies between its left neighbour and the next end that is not new."""
    sides, signs = chain.children[::2], [RELATIONS.get(sign) for sign in chain.children[1::2]]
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


def _reasons_against(reader: Reader, side: Any, table: Table) -> tuple[bool, bool, bool]:
    """The reasons not to take this side for the symbol that is being declared, strongest first."""
    name = (_subject(side) or ("",))[0]
    return not name, name in CONSTANTS, name in reader.vocabulary and sp.Symbol(name) not in table.sets


def _between(reader: Reader, chain: Any, table: Table) -> tuple[sp.Symbol, sp.Set]:
    sides, signs = chain.children[::2], [RELATIONS.get(sign) for sign in chain.children[1::2]]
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
    reader: Reader, tree: Any, low: sp.Expr, high: sp.Expr, low_open: bool, high_open: bool
) -> sp.Set:
    try:
        return sp.Interval(low, high, low_open, high_open)
    except (ValueError, TypeError):
        raise reader.error(tree, "The ends of this range are not real.") from None


def _members(reader: Reader, first: Any, last: Any) -> sp.Set:
    if last is not None:
        low, high = reader.formula(first), reader.formula(last)
        try:
            return sp.Range(low, high + 1)
        except ValueError:
            raise reader.error(first, "The ends of a range a..b must be whole numbers.") from None
    if first.data == "name":
        name = syntax.plain_name(first.children[0]).lower()
        if name in _NAMED_SETS:
            return _NAMED_SETS[name]
    if first.data == "group":
        opening, *parts, closing = first.children
        values = [reader.formula(part) for part in parts]
        if opening + closing == "{}":
            return sp.FiniteSet(*values)
        if len(values) == 2 and opening != "{" and closing != "}":
            return _interval(reader, first, values[0], values[1], opening == "(", closing == ")")
    raise reader.error(first, "Write the set as 0..n, 1..oo, {0, 1}, (0, 1), [0, oo), R or Z.")


def parse_map(text: str, vocabulary: Vocabulary) -> tuple[dict[sp.Symbol, sp.Expr], set[str]]:
    """Such as "phi = logit(p)", with the names that are written as squares."""
    reader, found, squares = Reader(text, vocabulary), {}, set[str]()
    for left, right in _equations(reader):
        symbol = _declared(Reader(text, vocabulary), left, squares)
        if symbol.name in vocabulary and reader.source(left) != reader.source(right):
            raise reader.error(
                left, f"{symbol} is already in use. The new variable goes on the left, under a new name."
            )
        if symbol in found:
            raise reader.error(left, f"{symbol} is defined twice.")
        general = re.fullmatch(r"([gh])\((.+)\)", reader.source(right))
        if general and general[1] not in vocabulary:  # an unspecified map
            found[symbol] = sp.Function(general[1])(reader.formula(right.children[1]))
        else:
            found[symbol] = reader.formula(right)
    return found, squares


def parse_equations(text: str, vocabulary: Vocabulary) -> dict[sp.Expr, sp.Expr]:
    """Such as "x = m, x^2 = m^2 + v"; a left side may be wrapped as E[x]."""
    reader, found = Reader(text, vocabulary), {}
    for left, right in _equations(reader):
        if left.data == "adjacent" and len(left.children) == 2 and "E" not in vocabulary:
            left = left.children[1] if reader.source(left.children[0]) == "E" else left
        found[reader.formula(left)] = reader.formula(right)
    return found


def _equations(reader: Reader) -> list[tuple[Any, Any]]:
    items = reader.items()
    for item in items:
        if item.data != "chain" or item.children[1::2] != ["="]:
            raise reader.error(item, "An equation is expected here, as in phi = logit(p).")
    return [(item.children[0], item.children[2]) for item in items]


@dataclass(frozen=True)
class Call:
    """`variables ~ name(positional, keyword=...)`, as typed."""

    variables: Table
    name: str
    positional: tuple[sp.Expr, ...]
    keywords: dict[str, sp.Expr]
    squares: frozenset[int] = frozenset()  # the places of the positional arguments written as squares
    decimals: Places = field(default_factory=dict)


def called_name(text: str) -> str | None:
    """The name, if the text has the form name(...) or variables ~ name(...)."""
    found = _LAW.fullmatch(text) if len(text) <= syntax.LONGEST_TEXT else None
    depth = 0
    for character in found["arguments"] if found else "":
        depth += (character == "(") - (character == ")")
        if depth < 0:
            return None
    return found["name"] if found else None


def parse_call(text: str, vocabulary: Vocabulary) -> Call:
    found = _LAW.fullmatch(text) if called_name(text) else None
    if found is None:
        raise InputError(f"{text.strip()[:80]!r} is not of the form y ~ Family(arguments).")
    variables = parse_table(found["variables"].strip().strip("()")) if found["variables"] else Table()
    reader = Reader(text, vocabulary.adding(map(str, variables.sets), variables.squares))
    positional, keywords, squares = list[sp.Expr](), {}, set()
    for item in reader.items(*found.span("arguments")) if found["arguments"].strip() else ():
        if item.data == "chain" and item.children[1::2] == ["="] and (key := _subject(item.children[0])):
            name = key[0].lower() + "2" * key[1]
            if name in keywords:
                raise reader.error(item, f"{name} is given twice.")
            keywords[name] = reader.formula(item.children[2])
        elif keywords:
            raise reader.error(item, "After an argument given by name, the rest must be named too.")
        else:
            if _is_written_as_a_square(item, reader):
                squares.add(len(positional))
            positional.append(reader.formula(item))
    return Call(variables, found["name"], tuple(positional), keywords, frozenset(squares), reader.decimals)


def _is_written_as_a_square(tree: Any, reader: Reader) -> bool:
    """σ², 10^2, σ²/n and σ² + τ², but not 1/σ², which some books write for a precision."""
    if tree.data in ("power", "superscript"):
        return _is_two(tree.children[1])
    if tree.data == "name":
        name = syntax.plain_name(tree.children[0])
        return name.endswith("2") and name[:-1] in reader.vocabulary.squares
    if tree.data == "sum":
        return all(_is_written_as_a_square(term, reader) for term in tree.children[::2])
    if tree.data == "term":
        first, *rest = tree.children
        above = [
            first,
            *(factor for sign, factor in zip(rest[::2], rest[1::2], strict=True) if sign.type == "TIMES"),
        ]
    else:
        above = {"adjacent": tree.children, "group": tree.children[1:-1]}.get(tree.data, [])
    return any(_is_written_as_a_square(factor, reader) for factor in above)
