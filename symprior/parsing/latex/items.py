"""A run of a formula as a flat list of items, and the notations of calculus that can be seen in such a list."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from symprior.parsing.latex.nodes import Node, joined, name, number

OPERATORS = ("SIGN", "TIMES", "OVER", "JOIN", "AT")
_USUAL_INDICES = "ijkltsrhgm"


class Item(NamedTuple):
    """An operator, a FUNCTION, a BIG sign, a "derivative" that awaits its body, a "bracket" or an "operand"."""

    kind: str
    node: Node
    marks: tuple[Node, ...] = ()  # what follows it: of the kinds SUB, SUP, BANG, PERCENT and MORE_DIGITS
    opening: str = ""  # of a bracket

    def script(self, kind: str) -> Node | None:
        return next((mark.args[0] for mark in self.marks if mark.kind == kind), None)

    def mentions(self, letter: str) -> bool:
        return any(part.mentions(letter) for part in (self.node, *self.marks))

    @property
    def is_d(self) -> bool:
        return self.kind == "operand" and self.node in (name("d"), name("partial"))

    def is_big(self, *signs: str) -> bool:
        return self.kind == "BIG" and self.node.text in signs


Items = tuple[Item, ...]


def operand(node: Node) -> Item:
    return Item("operand", node)


def end_of_term(items: Items, start: int = 0) -> int:
    """Where the next + or - is, that is not the sign of a factor."""
    ends = (k for k in range(start + 1, len(items)) if items[k].kind == "SIGN")
    return next((k for k in ends if items[k - 1].kind in ("operand", "bracket", "AT")), len(items))


def index_of(sign: Item, following: Items) -> Node | None:
    """What a sum or product runs over: the letter under it, or else the subscript in its first term."""
    under = sign.script("SUB")
    if under is not None and under.kind == "list":
        under = under.args[0] if under.args[0].kind == "relation" else under
    if under is not None and under.kind == "relation":
        return under.args[len(under.args) > 2]
    if under is not None and under.kind != "number":
        return under
    parts = (
        n
        for item in following[: end_of_term(following)]
        for top in (item.node, *item.marks)
        for n in top.walk()
    )
    letters = [s for n in parts if n.kind == "name" for sub in n.args for s in sub.names()]
    return next((name(letter) for letter in _USUAL_INDICES if name(letter) in letters), None)


def range_of(sign: Item, index: Node, body: Node) -> tuple[Node, ...] | None:
    """Both ends; nothing for "all of its values"; None for a range that is not an interval of whole numbers."""
    under, over = sign.script("SUB"), sign.script("SUP")
    if under is None or under == index:
        is_subscript = any(sub.mentions(index.text) for part in body.names() for sub in part.args)
        return (number(1), over or name("n")) if is_subscript or over else ()
    if under.kind == "number":
        return under, over or name("n")
    if under.kind == "list":  # i = 1, ..., n
        first, *between, last = under.args
        is_listed = first.text == "=" and between[-1:] == [Node("dots", (), "...")] and len(between) == 1
        return (first.args[1], last) if is_listed else None
    if under.text == "=" and (over or under.args[1] == number(1)):
        return under.args[1], over or name("n")
    if under.text == ">=" and over is None and under.args[1].kind == "number":
        return under.args[1], name("oo")
    if under.text == "<= <=":
        return under.args[0], under.args[2]
    return () if under.text == "in" else None


def with_differentials_in_line(items: Items) -> Items:
    """dx/x³ as (1/x³) dx."""
    found: list[Item] = []
    for item in items:
        above = item.node.args[0] if item.node.kind == "div" and not item.marks else item.node
        if item.node.kind == "div" and above.kind == "mul" and above.args[-2] == name("d"):
            rest = joined("mul", list(above.args[:-2]) or [number(1)])
            found += map(operand, (Node("div", (rest, item.node.args[1])), *above.args[-2:]))
        else:
            found.append(item)
    return tuple(found)


def differential_at(items: Items, k: int) -> bool:
    after = items[k + 1].node if k + 1 < len(items) else number(0)
    is_variable = after.kind in ("name", "apply") or (after.kind == "pow" and after.args[0].kind == "name")
    return is_variable and items[k].is_d and not items[k].marks and not items[k + 1].is_d


def own_differential(items: Items) -> int | None:
    """Where the dx is that belongs to an integral sign just before these items."""
    pending = 1
    for k, item in enumerate(items):
        pending += item.is_big("integral") - differential_at(items, k)
        if not pending:
            return k
    return None


def differentials(below: Items) -> list[tuple[Node | None, Items]] | None:
    """The power of each d in the denominator of a derivative, and what follows it."""
    starts = [k for k, item in enumerate(below) if item.is_d]
    parts = [(below[a].script("SUP"), below[a + 1 : b]) for a, b in itertools.pairwise([*starts, len(below)])]
    are_variables = all(rest and not any(item.kind in OPERATORS for item in rest) for _, rest in parts)
    return parts if starts[:1] == [0] and are_variables else None


def variables_of_derivative(
    order: Node | None, below: Sequence[tuple[Node | None, Node]]
) -> tuple[Node, ...]:
    """One for each time. σ² is a variable in ∂/∂σ², and σ twice in ∂²/∂σ². Nothing if the orders do not fit."""
    times = 1 if order is None else int(order.text) if order.text in tuple("12345678") else 0
    if times == len(below) and not any(power for power, _ in below):
        return tuple(variable for _, variable in below)
    found: list[Node] = []
    for power, variable in below:
        if power is None and variable.kind == "pow":
            variable, power = variable.args
        found += [variable] * (
            1 if power is None else int(power.text) if power.text in tuple("12345678") else 9
        )
    return tuple(found) if len(found) == times else ()
