"""Text to calls of named families: one to a line, or several in a mixture."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import sympy as sp

from symprior.core.arrays import stem
from symprior.core.errors import InputError
from symprior.parsing import syntax
from symprior.parsing.formulas import Places, Reader, Vocabulary
from symprior.parsing.syntax import branches, leaves
from symprior.parsing.tables import Table, is_equation, is_square, read_table, subject_of

if TYPE_CHECKING:
    from lark import Tree


@dataclass(frozen=True)
class Call:
    """`variables ~ name(positional, keyword=...)`, as typed."""

    variables: Table
    name: str
    positional: tuple[sp.Expr, ...]
    keywords: dict[str, sp.Expr]
    squares: frozenset[int] = frozenset()  # the places of the positional arguments written as squares
    decimals: Places = field(default_factory=dict)


class WrittenLaw:
    """A line or a mixture's part, not yet read, since Gamma(a) has this form too and may be a function."""

    def __init__(self, text: str, vocabulary: Vocabulary, tree: Tree) -> None:
        self._reader, self._parts = Reader(text, vocabulary), branches(tree)
        self._at = [part.data for part in self._parts].index("law")
        law = self._parts[self._at]
        self.name = str(leaves(law)[0])
        self.arguments = self._reader.inside((branches(law) or [law])[0])
        self.has_variables = self._parts[0].data == "items"
        self.has_keywords = any(map(is_equation, self.arguments))

    def weight(self) -> sp.Expr:
        above = sp.Mul(*map(self._reader.formula, self._parts[: self._at]))
        for divisor in self._parts[self._at + 1 :]:
            if (below := self._reader.formula(divisor)) == 0:
                raise self._reader.error(divisor, "This has no real value.")
            above /= below
        return above

    def readable_arguments(self) -> Iterator[sp.Expr]:
        """Those that can be read with the names that are declared so far."""
        for item in self.arguments:
            with contextlib.suppress(InputError):
                yield self._reader.formula(branches(item)[1] if is_equation(item) else item)

    def call(self) -> Call:
        text, names = self._reader.text, branches(self._parts[0]) if self.has_variables else []
        if len(names) == 1 and leaves(names[0]) == ["(", ")"]:
            names = branches(names[0])
        words = self._reader.vocabulary
        subjects = Vocabulary(
            has_arrays=words.has_arrays, arrays=words.arrays.union(words.spaces), subscripts=words.subscripts
        )
        variables = read_table(Reader(text, subjects), names)
        own = (x.name for x in variables.sets if stem(x) not in words.spaces)
        reader = Reader(text, words.adding(own, variables.squares))
        positional, keywords, squares = list[sp.Expr](), {}, set()
        for item in self.arguments:
            if is_equation(item) and (key := subject_of(branches(item)[0])):
                name = key[0].lower() + ("2" if key[1] else "")
                if name in keywords:
                    raise reader.error(item, f"{name} is given twice.")
                keywords[name] = reader.formula(branches(item)[1])
            elif keywords:
                raise reader.error(item, "After an argument given by name, the rest must be named too.")
            else:
                if _is_written_as_a_square(item, reader):
                    squares.add(len(positional))
                positional.append(reader.formula(item))
        return Call(variables, self.name, tuple(positional), keywords, frozenset(squares), reader.decimals)


def parse_laws(text: str, vocabulary: Vocabulary) -> list[WrittenLaw]:
    """The lines of "x ~ Beta(1, 2); y ~ Exp(1)" or of "Beta(1, 2)"; nothing for any other text."""
    text = vocabulary.as_text(text)
    if not syntax.has_form_of_laws(text):
        return []
    return [WrittenLaw(text, vocabulary, line) for line in branches(syntax.parse(text, vocabulary, "laws"))]


def parse_mixture(text: str, vocabulary: Vocabulary) -> list[WrittenLaw]:
    """The parts of "0.3*Beta(10, 2) + 0.7*Beta(2, 10)"; nothing for any other text."""
    text = vocabulary.as_text(text)
    try:
        tree = syntax.parse(text, vocabulary, "mixture")
    except InputError:
        return []
    weights = [branches(part)[0] for part in branches(tree)]
    has_plain_term = any(weight.data == "sum" and "+" in leaves(weight) for weight in weights)
    if has_plain_term or set(leaves(tree)) != {"+"}:
        return []
    return [WrittenLaw(text, vocabulary, part) for part in branches(tree)]


def _is_written_as_a_square(tree: Tree, reader: Reader) -> bool:
    """σ², 10^2, σ²/n and σ² + τ², but not 1/σ², which some books write for a precision."""
    parts = branches(tree)
    if tree.data == "name":
        name = syntax.plain_name(leaves(tree)[0])
        return name.endswith("2") and name[:-1] in reader.vocabulary.squares
    if tree.data == "sum":
        return all(_is_written_as_a_square(term, reader) for term in parts)
    if tree.data == "term":
        parts[1:] = [part for sign, part in zip(leaves(tree), parts[1:], strict=True) if sign.type == "TIMES"]
    if tree.data in ("term", "adjacent", "group"):
        return any(_is_written_as_a_square(factor, reader) for factor in parts)
    return is_square(tree)
