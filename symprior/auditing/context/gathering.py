"""The facts that a chain states: definitions, laws, ranges and equations."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from symprior.auditing.context.facts import (
    DENSITY_LETTERS,
    INDEX_LETTERS,
    Fact,
    Notebook,
    base_of,
    is_variable,
    key_of,
    variable_of,
)
from symprior.parsing.latex.nodes import TOP, Node, call, full_name, listed, name, number, split_at_bar
from symprior.parsing.latex.tokens import Place

EQUALITIES = ("=", ":=", "∝")
COMPARISONS = ("<", "<=", ">", ">=")
_INVERSES = {"log": "exp", "ln": "exp", "logit": "expit", "exp": "ln"}
_CONSTANTS = (name("e"), name("oo"))


class Formula(NamedTuple):
    """A side as it was read."""

    readings: tuple[Node, ...]  # none if it could not be
    is_doubtful: bool = False
    slip: Place | None = None  # of a wrong step at or before it in its chain
    has_a_times_sign: bool = False  # which between columns is no product of matrices

    @property
    def likeliest(self) -> Node:
        return self.readings[0] if self.readings else Node("word")


class Gatherer:
    """`blank` is a fact that says only where and when."""

    def __init__(self, notebook: Notebook, blank: Fact) -> None:
        self.notebook, self.blank = notebook, blank

    @staticmethod
    def at(notebook: Notebook, place: Place, origin: object = None, **marks: Any) -> Gatherer:
        return Gatherer(
            notebook,
            Fact(
                "value",
                Node("word"),
                (),
                place,
                notebook.section,
                notebook.display,
                origin,
                notebook.changes,
                **marks,
            ),
        )

    def chain(self, sides: Sequence[Formula], signs: Sequence[str], identities: Sequence[bool]) -> None:
        """`identities` says which steps were judged, and so are not equations that may be assumed."""
        first, *others = (side.likeliest for side in sides)
        if signs == ["="] and first.kind == others[0].kind == "tuple":  # (x, y) = (3, 0)
            for pair in zip(first.args[0].args, others[0].args[0].args, strict=False):
                self.define(*pair)
            return
        count = len(list(itertools.takewhile(EQUALITIES.__contains__, signs)))
        for k, side in enumerate(sides[:count]):
            is_proportional = "∝" in signs[k:count]
            fact = self._definition(sides[k + 1 : count + 1], is_proportional)
            if side.readings and not side.is_doubtful and (k == 0 or is_a_name(side.readings[0])):
                self._define(side.readings[0], fact)
            after = sides[k + 1]
            if signs[k] == "=" and not identities[k] and side.readings and after.readings:
                self._equation(side.readings[0], after, is_first=k == 0)

    def define(self, head: Node, body: Node) -> None:
        self._define(head, replace(self.blank, bodies=((body,),)))

    def _definition(self, sides: Sequence[Formula], is_proportional: bool) -> Fact:
        read = [
            side
            for side in sides
            if side.readings and not side.readings[0].has("dots") and not _has_a_table(side.readings[0])
        ]
        if len(read) > 1 and read[-1].readings == (number(0),):
            del read[-1]  # an equation to solve
        plain = [side for side in read if not _has_unknown_calls(side.readings[0])] or read
        kept = list(dict.fromkeys(plain[-1:] + plain[:1]))
        return replace(
            self.blank,
            bodies=tuple(side.readings for side in kept),
            is_proportional=is_proportional,
            is_weak=self.blank.is_weak or any(side.is_doubtful for side in kept),
            slip=kept[0].slip if kept else None,
        )

    def _define(self, head: Node, fact: Fact) -> None:
        while (step := _undone(head)) is not None and not fact.is_proportional:
            head, undo = step
            fact = replace(
                fact, bodies=tuple(tuple(undo.replaced({_HOLE: n}) for n in side) for side in fact.bodies)
            )
        if head.kind == "name" and head not in _CONSTANTS and head.text not in INDEX_LETTERS - {"k", "t"}:
            self._value(head, fact)
        elif head.kind == "apply":
            self._function(head, fact)
        elif head.kind == "derivative" or (head.kind == "call" and head.args[0].kind == "apply"):
            self.notebook.add(head, replace(fact, kind="expression", head=head))

    def _value(self, head: Node, fact: Fact) -> None:
        if any(head in node.names() for side in fact.bodies for node in side) or fact.is_proportional:
            fact = replace(fact, bodies=(), is_proportional=False)
        earlier = (
            f for f in self.notebook.newest_first("value", key_of(head)) if f.origin is not fact.origin
        )
        varies = any(f.section == fact.section and f.bodies != fact.bodies for f in earlier)
        self.notebook.add(
            key_of(head), replace(fact, kind="value", head=head, is_weak=fact.is_weak or varies)
        )
        self.notebook.introduce(head)

    def _function(self, head: Node, fact: Fact) -> None:
        function, arguments = head.args
        self.notebook.add(head, replace(fact, kind="expression", head=head))
        entries = density_entries(head)
        if entries is not None and all(map(is_variable, split_at_bar(entries)[0])):
            self.notebook.add(None, replace(fact, kind="density", head=entries))
        if all(base_of(entry).kind == "name" for entry in arguments.args) and function.stem not in (
            "E",
            "Var",
            "var",
            "P",
        ):
            self.notebook.add(full_name(function), replace(fact, kind="function", head=head))

    def _equation(self, left: Node, right: Formula, is_first: bool) -> None:
        if is_first and is_a_name(left) and left.kind != "apply":
            return
        other = right.readings[0]
        # "E[X] = μ" names μ, unless μ is a parameter already.
        laws = (f for f in self.notebook.newest_first("density") if f.section == self.notebook.section)
        is_taken = any(self.notebook.newest_first("value", key_of(base_of(other)))) or (
            left.kind == "apply" and any(laws)
        )
        if base_of(other).kind == "name" and not is_taken:
            self._define(other, replace(self.blank, bodies=((left,),), is_weak=True))
        if not (_has_unknown_calls(left) or _has_unknown_calls(other)) and any(
            Node("list", (left, other)).names()
        ):
            is_weak = self.blank.is_weak or not any(other.names())  # the next line may put in other numbers
            fact = replace(self.blank, kind="equation", head=left, bodies=(right.readings,), is_weak=is_weak)
            self.notebook.add(None, fact)

    def law(self, left: Node, laws: Sequence[Node], is_sample: bool) -> None:
        """x₁, …, xₙ | θ is filed as xᵢ | θ, and X, Y as each of the two."""
        subjects, given = split_at_bar(listed(left))
        if any(entry.kind == "dots" for entry in subjects) and subjects[0].kind == "name":
            self.range(subjects[-1].args, name("i"), number(1))
            subjects, is_sample = (subjects[0]._replace(args=(name("i"),)),), True
        for subject in subjects:
            if (
                subject.kind == "apply" and (entries := density_entries(subject)) is not None
            ):  # p(θ) ~ Beta(a, b)
                self.law(entries, laws, is_sample)
            elif is_variable(subject) and subject.kind != "relation":
                head = Node("list", (subject, *given), ("|" + "," * len(given))[: len(given)])
                fact = replace(self.blank, kind="density", head=head, is_law=True, is_sample=is_sample)
                self.notebook.add(None, replace(fact, bodies=(tuple(laws),) if laws else ()))
                self._replace(base_of(subject))

    def range(self, last: Sequence[Node], subject: Node, first: Node) -> None:
        if len(last) == 1:
            members = Node("tuple", (Node("list", (first, Node("dots", (), "..."), last[0]), ",,"),), "{}")
            self.condition(subject, Node("relation", (subject, members), "in"))

    def condition(self, subject: Node, condition: Node) -> None:
        head = base_of(subject)
        if head.kind == "name" and head not in (*_CONSTANTS, name("pi")):
            condition = (
                condition.replaced({subject: head})
                if subject != head and number(0) in condition.args
                else condition
            )
            self.notebook.add(
                key_of(head), replace(self.blank, kind="range", head=head, bodies=((condition,),))
            )
            self._replace(head)

    def _replace(self, subject: Node) -> None:
        """A symbol that varies again has lost the number that an earlier example gave it."""
        value = next(self.notebook.newest_first("value", key_of(subject)), None)
        if value is not None and value.section < self.notebook.section:
            self.notebook.forget("value", key_of(subject))
        self.notebook.introduce(subject)

    def comparison(self, subjects: Sequence[Node], sides: Sequence[Node], signs: Sequence[str]) -> None:
        """a, b > 0, or 0 < θ < 1, or y ∈ {0, 1}."""
        for subject in subjects:
            self.comparison((), (subject, *sides[1:]), signs)
        for k, side in enumerate(sides[: 1 if "in" in signs else None]):
            if k == 0 or k < len(sides) - 1 or sides[0].kind == "number":
                start = max(0, k - 1)
                near = Node("relation", tuple(sides[start : k + 2]), " ".join(signs[start : k + 1]))
                self.condition(side, near)


_HOLE = Node("hole")


def _undone(head: Node) -> tuple[Node, Node] | None:
    """For σ² = …, 1/τ = … or log λ = …: what is inside, and the formula that undoes the outside."""
    if head.kind == "pow" and head.args[1] == number(2) and head.args[0].kind == "name":
        return head.args[0], call("sqrt", _HOLE)
    if head.kind == "div" and head.args[0] == number(1) and base_of(head.args[1]).kind == "name":
        return head.args[1], Node("div", (number(1), _HOLE))
    if head.kind == "call" and head.text in _INVERSES and head.args[0].kind in ("name", "apply"):
        return head.args[0], call(_INVERSES[head.text], _HOLE)
    return None


def is_a_name(node: Node) -> bool:
    """Whether, on the left of =, it may be what is being defined."""
    return node.kind in ("name", "word", "apply") or _undone(node) is not None


def _has_a_table(node: Node) -> bool:
    return any(part.kind == "matrix" and part != TOP for part in node.walk())


def _has_unknown_calls(node: Node) -> bool:
    heads = (part.args[0].text for part in node.walk() if part.kind == "apply")
    return node.has("word") or any(head not in ("Gamma", "B", "Phi") for head in heads)


def density_entries(node: Node) -> Node | None:
    """For p(y | θ), P(Y = k) or f_Y(u): what it is the density of and given, each as a name or as "name = value"."""
    function, arguments = node.args
    if (
        function.stem not in DENSITY_LETTERS
        or function.text.removesuffix("_double").removesuffix("_bold") != function.stem
    ):
        return None
    below = [part for entry in function.args for part in listed(entry).args]
    if not below:
        return arguments
    values = arguments.args
    if not all(map(is_variable, below)) or any(part.text in ("J", *INDEX_LETTERS, "n") for part in below):
        return None
    if function.stem in ("P", "Pr") or (len(below) == 1 and len(below[0].stem) > 1 and _is_data(values[0])):
        return arguments  # P_θ(X = x) and p_θ(x) name a parameter
    if len(below) > len(values):
        return None
    pairs = (
        v if variable_of(v) == variable_of(own) else Node("relation", (own, v), "=")
        for own, v in zip(below, values, strict=False)
    )
    return arguments._replace(args=(*pairs, *values[len(below) :]))


def _is_data(node: Node) -> bool:
    return node.kind == "name" and len(node.stem) == 1
