"""One reading of a LaTeX formula, as inert data. Nothing in it has been worked out or cancelled.

kind                    text                    args
number                  its digits
name                    x, x_bar, ell'          the subscripts
word, dots, matrix      as typed
add, mul                                        the terms or factors
neg, percent                                    one
div, pow                                        two
call                    a known function        its arguments
apply                   the opening bracket     a name or word, and a list
list                    the separators          the entries, as in "y | a, b"
tuple                   both brackets           a list, as in (0, 1] or {0, 1}
relation                the signs, with spaces  the sides
and, or, not                                    events
indicator                                       a condition
cases                                           values and conditions in turn
sum, product, integral                          the body, the variable, and both ends if they are known
derivative                                      the body, and a variable for each time
between                                         the body, the variable, and one place or two
limit                                           the body, and the relation under it
accent                  hat, bar…               a formula that is not a name
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

BINDERS = ("sum", "product", "integral", "between")


class Node(NamedTuple):
    kind: str
    args: tuple[Node, ...] = ()
    text: str = ""
    value: Any = None  # a SymPy formula, for the kind "formula", which hints in the text syntax give

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.args:
            yield from part.walk()

    def has(self, *kinds: str) -> bool:
        return any(part.kind in kinds for part in self.walk())

    def mentions(self, letter: str) -> bool:
        """Whether the name is free here, as a subscript or otherwise."""
        if self.kind in BINDERS and self.args[1] == name(letter):
            return any(end.mentions(letter) for end in self.args[2:])
        return (self.kind == "name" and self.text == letter) or any(a.mentions(letter) for a in self.args)

    def replaced(self, changes: Mapping[Node, Node]) -> Node:
        return changes.get(self) or self._replace(args=tuple(part.replaced(changes) for part in self.args))

    @property
    def stem(self) -> str:
        """A name without its accents, font and primes."""
        return self.text.partition("_")[0].rstrip("'")

    def names(self) -> Iterator[Node]:
        """The free ones that stand for numbers: not subscripts, nor the names of functions."""
        if self.kind == "name":
            yield self
        elif self.kind in BINDERS:
            yield from (part for part in self.args[0].names() if part not in self.args[1].names())
            yield from (part for end in self.args[2:] for part in end.names())
        else:
            for part in self.args[self.kind == "apply" :]:
                yield from part.names()


TOP = Node("matrix", (), "top")  # the exponent of a transpose


def name(text: str, *subscripts: Node) -> Node:
    return Node("name", subscripts, text)


def number(digits: str | int) -> Node:
    return Node("number", (), str(digits))


def call(function: str, *args: Node) -> Node:
    return Node("call", args, function)


def applied(head: Node, *arguments: Node) -> Node:
    return Node("apply", (head, Node("list", arguments, "," * (len(arguments) - 1))), "(")


def with_keywords(word: str, **arguments: Node) -> Node:
    """Such as Gamma(shape = 2, rate = 3)."""
    named = (Node("relation", (Node("word", (), key), value), "=") for key, value in arguments.items())
    return applied(Node("word", (), word), *named)


def joined(kind: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node(kind, tuple(parts))


def listed(node: Node) -> Node:
    return node if node.kind == "list" else Node("list", (node,))


def split_at_bar(entries: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The entries of a list before and after its bar or semicolon."""
    at = next((k + 1 for k, separator in enumerate(entries.text) if separator in "|;"), len(entries.args))
    return entries.args[:at], entries.args[at:]


def is_square(node: Node) -> bool:
    return node.kind == "pow" and node.args[1] == number(2)


def full_name(node: Node) -> str:
    """As in the text syntax: mu0, kappa_n, y_bar_j."""
    parts = [_spelling(part) for part in node.args]
    subscript = ("" if all(len(part) == 1 for part in parts) else "_").join(
        parts
    )  # x_{1,2} is x_{12}, as in print
    plain = node.text.replace("'", "_prime")
    return plain + "_" * bool(subscript and (not subscript.isdecimal() or "_" in plain)) + subscript


def _spelling(node: Node) -> str:
    if node.kind == "name":
        return full_name(node)
    inner = [_spelling(part) for part in node.args]
    return f"({node.kind} {node.text} {' '.join(inner)})" if inner else node.text
