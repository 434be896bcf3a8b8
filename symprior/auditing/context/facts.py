"""What the notes have stated, as far as they have been read."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from symprior.auditing.context import wording
from symprior.parsing.latex.commands import GREEK
from symprior.parsing.latex.nodes import Node, full_name, is_square, name, split_at_bar
from symprior.parsing.latex.tokens import Place

INDEX_LETTERS = frozenset("ijkt")
DENSITY_LETTERS = frozenset(("p", "f", "pi", "P", "Pr", "Prob"))
# In displays: a fact older than the first may confirm a step but not convict it, and after the second it is forgotten.
_LONGEST_TRUST, _LONGEST_MEMORY = 15, 25

Kind = Literal["value", "function", "expression", "density", "range", "equation"]


class Changes(NamedTuple):
    """How often the prose has spoken of new numbers, of a new variable, and of a prior by its name."""

    numbers: int = 0
    variables: int = 0
    priors: int = 0


@dataclass(frozen=True, eq=False)
class Fact:
    """That `head` is one of the formulas in `bodies`: each of a chain's sides, in each of its readings.

    A range's body is a condition on its head. A density's is a formula, or a named law.
    """

    kind: Kind
    head: Node
    bodies: tuple[tuple[Node, ...], ...]  # empty if none could be read
    place: Place
    section: int
    display: int
    origin: object = None  # the chain that states it, which it must not be used to judge
    changes: Changes = field(default_factory=Changes)  # the notebook's, when it was stated
    is_proportional: bool = False
    is_law: bool = False
    is_sample: bool = False  # its entries are independent
    is_weak: bool = False  # it may confirm a step, but not convict one
    is_hint: bool = False
    is_general: bool = False  # it is a rule, true of any law
    slip: Place | None = None  # of a wrong step that it comes after
    words: str = ""  # that follow it

    @functools.cached_property
    def names(self) -> set[str]:
        nodes = (self.head, *(node for side in self.bodies for node in side))
        return {variable_of(part).text for node in nodes for part in node.names()}

    @functools.cached_property
    def has_numbers(self) -> bool:
        """Whether it belongs to one numerical example, as n = 10 and Bin(10, p) do, but N(0, 1) need not."""
        body = self.bodies[0][0] if self.bodies else Node("word")
        if not self.is_law:
            return not any(body.names())
        return any(
            n.kind == "number" and n.text not in ("0", "1") for own in body.args[-1:] for n in own.args
        )

    @functools.cached_property
    def subjects(self) -> tuple[Node, ...]:
        return tuple(map(variable_of, split_at_bar(self.head)[0]))

    @functools.cached_property
    def given(self) -> tuple[Node, ...]:
        return tuple(map(variable_of, split_at_bar(self.head)[1]))


def variable_of(node: Node) -> Node:
    """The random variable that a name is a value or an entry of: X, x, xᵢ and a bold x are all x."""
    if node.kind == "relation" and node.text == "=":
        return variable_of(node.args[0])
    if is_square(node):
        return node._replace(args=(variable_of(node.args[0]), node.args[1]))
    if node.kind != "name":
        return node
    text = node.text.replace("_bold", "").replace("_under", "")
    text = text[0].lower() + text[1:] if len(node.stem) == 1 else text
    return name(text, *(part for part in node.args if part.text not in INDEX_LETTERS))


def entry_of(node: Node) -> Node:
    """Likewise, but with its subscripts: xᵢ, for Xᵢ = k."""
    node = node.args[0] if node.kind == "relation" else node
    return variable_of(node)._replace(args=node.args) if node.kind == "name" else variable_of(node)


def base_of(variable: Node) -> Node:
    """σ, for σ²."""
    return variable.args[0] if is_square(variable) else variable


def is_variable(node: Node) -> bool:
    return base_of(variable_of(node)).kind == "name"


def is_a_parameter(variable: Node) -> bool:
    """Going by its letter."""
    return base_of(variable).stem in (*GREEK, "p", "q")


def key_of(node: Node) -> str:
    """pᵢ and pⱼ are filed together."""
    return full_name(
        node._replace(args=tuple(name("i") if a.text in INDEX_LETTERS else a for a in node.args))
    )


@dataclass
class Notebook:
    section: int = 0
    display: int = 0
    changes: Changes = field(default_factory=Changes)
    priors: list[str] = field(default_factory=list)  # the "flat" of each "flat prior"
    variables: tuple[Node, ...] = ()  # of ∝, if a hint gave them
    filed: dict[tuple[Kind, object], list[Fact]] = field(default_factory=dict)
    introduced: dict[str, list[tuple[int, int, bool]]] = field(
        default_factory=dict
    )  # section, display, by "let"

    def add(self, key: object, fact: Fact) -> None:
        facts = self.filed.setdefault((fact.kind, key), [])
        facts[:] = [*(f for f in facts[-20:] if f.origin is not fact.origin or f.head != fact.head), fact]

    def hear(self, words: str) -> None:
        self.priors += wording.NAMES_A_PRIOR.findall(words.lower())
        self.changes = Changes(
            self.changes.numbers + bool(wording.NEW_NUMBERS.search(words)),
            self.changes.variables + bool(wording.NEW_VARIABLE.search(words)),
            len(self.priors),
        )

    def forget(self, kind: Kind, key: object) -> None:
        self.filed.pop((kind, key), None)

    def newest_first(self, kind: Kind, key: object = None) -> Iterator[Fact]:
        facts = reversed(self.filed.get((kind, key), ()))
        return (
            f
            for f in facts
            if f.section == self.section or (self.display - f.display <= _LONGEST_MEMORY and not f.is_hint)
        )

    def introduce(self, node: Node, *, is_supposed: bool = False) -> None:
        mentions = self.introduced.setdefault(base_of(variable_of(node)).text, [])
        mentions[:] = [*mentions[-9:], (self.section, self.display, is_supposed)]

    def _has_heard_of_another(self, fact: Fact) -> bool:
        is_a_prior = fact.kind == "density" and is_a_parameter(fact.subjects[0])
        return (
            self.changes.variables > fact.changes.variables
            or (self.changes.numbers > fact.changes.numbers and fact.has_numbers)
            or (is_a_prior and self._has_named_another_prior(fact))
        )

    def _has_named_another_prior(self, fact: Fact) -> bool:
        """Its own names are its law's, and the one that led up to it."""
        count = fact.changes.priors
        own = {word for word in self.priors[count - 1 : count] if word in fact.words.lower()}
        own |= {side[0].args[0].stem.lower() for side in fact.bodies if side[0].kind == "apply"}
        return not own.issuperset(self.priors[count:])

    def is_stale(self, fact: Fact) -> bool:
        """Whether the notes may have moved on to another example."""
        if fact.is_hint:
            return False
        if self.display - fact.display > _LONGEST_TRUST or (
            fact.kind == "value" and self.section - fact.section > 2
        ):
            return True
        if fact.kind != "range" and self._has_heard_of_another(fact):
            return True
        if fact.section < self.section:
            is_number = fact.kind != "density" and not any(
                any(n.names()) for side in fact.bodies for n in side
            )
            mentions = (m for own in fact.names for m in self.introduced.get(own, ()))
            return (
                is_number
                or fact.kind == "equation"
                or any(section > fact.section for section, _, _ in mentions)
            )
        subjects = fact.subjects if fact.kind == "density" else (fact.head,)
        mentions = (m for own in subjects for m in self.introduced.get(base_of(variable_of(own)).text, ()))
        return any(is_supposed and display > fact.display for _, display, is_supposed in mentions)
