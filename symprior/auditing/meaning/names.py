"""The meaning of a name: a bound variable, an entry of some data, a defined quantity or a free symbol."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import INDEX_LETTERS, Fact, Kind, Notebook, base_of, key_of, variable_of
from symprior.auditing.meaning.arithmetic import Arithmetic
from symprior.auditing.meaning.ledger import Bound, Meaningless, Reshaped, Shape
from symprior.core.choices import Choices
from symprior.core.integrals import put
from symprior.parsing.latex.nodes import Node, full_name, name, number

T = TypeVar("T")
HELD = "~"  # starts the symbol of a random variable, inside a density or an expectation
_DEEPEST_DEFINITION = 6


@dataclass(frozen=True)
class Setting:
    """What stays the same for all the meanings of one step."""

    notebook: Notebook
    shape: Shape
    chain: object  # its own facts say nothing about it
    names: frozenset[Node] = frozenset()  # those in it
    sentence: str = ""
    section_words: str = ""
    is_proportion: bool = False
    has_pi_for_a_chance: bool = False
    memo: dict = field(default_factory=dict, init=False)

    def says(self, *cues: re.Pattern[str]) -> bool:
        """In the sentence that leads to the step."""
        return any(cue.search(self.sentence) for cue in cues)

    def section_says(self, cue: re.Pattern[str]) -> bool:
        return self.says(cue) or bool(cue.search(self.section_words))


def holding(variables: Iterable[Node], bound: Bound) -> Bound:
    """Inside, these are random variables: no value that the notes gave them applies."""
    held = {Node("held", (base_of(variable),)): sp.S.One for variable in variables}
    return {
        key: value for key, value in bound.items() if Node("held", (variable_of(key),)) not in held
    } | held


class Names(Arithmetic):
    def __init__(self, setting: Setting, choices: Choices, sample: int) -> None:
        super().__init__(choices)
        self.setting, self.notebook, self.shape, self.sample = (
            setting,
            setting.notebook,
            setting.shape,
            sample,
        )
        self._expanding: list[Fact] = []

    def facts(self, kind: Kind, key: object = None) -> Iterator[Fact]:
        """Those that may be used, newest first."""
        for fact in self.notebook.newest_first(kind, key):
            if fact.origin is not self.setting.chain and fact not in self._expanding:
                yield fact

    def accepts(self, fact: Fact) -> bool:
        """An old fact is tried both ways."""
        if self.notebook.is_stale(fact) and (
            len(self._expanding) > 1 or self.choices.whether("only new facts")
        ):
            return False
        return len(self._expanding) < _DEEPEST_DEFINITION

    @contextmanager
    def using(self, fact: Fact) -> Iterator[Node | None]:
        """One of the fact's formulas, if any could be read."""
        ledger, side, was_derived = self.ledger, self.side, self.ledger.is_derived
        ledger.facts.append(fact)
        ledger.is_stale |= self.notebook.is_stale(fact)
        ledger.is_weak |= fact.is_weak or ledger.is_stale
        readings = self.choices.pick("side of a definition", fact.bodies or ((),))
        self._expanding.append(fact)
        self.side = "fact"
        try:
            yield self.choices.pick(("reading", readings), readings) if readings else None
        finally:
            self._expanding.pop()
            self.side, self.ledger.is_derived = side, was_derived

    def stated(self, fact: Fact, bound: Bound) -> sp.Expr:
        with self.using(fact) as body:
            self.ledger.lacks_constant |= fact.is_proportional
            return self.opaque(Node("unread", (fact.head,)), bound) if body is None else self.of(body, bound)

    def first_of(self, *routes: tuple[str, Callable[[], T | None]]) -> T | None:
        """The outcome of a route that has one. Where several do, each is a meaning."""
        fallback = None
        for label, route in routes:
            before = self.ledger.copy()
            found = route()
            if found is not None and (label == routes[-1][0] or self.choices.whether(label)):
                return found
            fallback = fallback or (None if found is None else (found, self.ledger))
            self.ledger = before
        if fallback is not None:
            found, self.ledger = fallback
            return found
        return None

    def of_name(self, node: Node, bound: Bound) -> sp.Expr:
        if node in bound:
            return bound[node]
        if "_bold" in node.text or node.stem == "Sigma":
            raise Meaningless("matrices")
        if (constant := self._constant(node)) is not None:
            return constant
        if (size := self.shape.size(full_name(node), self.sample)) is not None and not self._is_defined(node):
            self.ledger.sizes[full_name(node)] = size
            return sp.Integer(size)
        if (entry := self._entry(node, bound)) is None:
            return self.opaque(Node("entry", (node._replace(kind="word"),)), bound)
        if entry in bound:
            return bound[entry]
        if (variable := self._held(entry, bound)) is not None:
            return self.symbol(variable, HELD)
        found = self._mean(entry, bound)
        return self._value(node, entry, bound) if found is None else found

    def of_mul(self, node: Node, bound: Bound) -> sp.Expr:
        capitals = {
            base_of(part)
            for part in node.args
            if len(base_of(part).stem) == 1 and base_of(part).stem.isupper()
        }
        if len(capitals) > 1 and self.setting.section_says(wording.MATRICES):
            raise Meaningless("matrices")
        return super().of_mul(node, bound)

    def _constant(self, node: Node) -> sp.Expr | None:
        if node.args:
            return None
        # Each of these is often something else: a differential, √-1, a residual, an expectation.
        self.ledger.is_weak |= node.text in ("d", "partial", "e", "E", "I") or (
            node.text == "i" and "i" not in self.shape.places
        )
        if node.text == "pi" and not (self.setting.has_pi_for_a_chance and self.choices.whether("pi")):
            return sp.pi
        return {"oo": sp.oo, "e": sp.E}.get(node.text)

    def _entry(self, node: Node, bound: Bound) -> Node | None:
        """With numbers for its indices. None if an index has no one value."""
        places = []
        self.ledger.is_weak |= any(
            below.kind == "tuple" for below in node.args
        )  # order statistics are not free
        for below in node.args:
            is_bound = any(part in bound for part in below.walk())
            if below.kind in ("word", "tuple", "neg") and is_bound:
                places.append(
                    below.replaced({k: number(str(v)) for k, v in bound.items() if k.kind == "name"})
                )
            elif below.kind not in ("word", "tuple", "neg", "number") and (
                is_bound or self._is_index(node, below)
            ):
                value = self.whole(below, bound, self.shape.places)
                if not value.is_Integer:
                    return None
                places.append(number(value))
            else:
                places.append(below)
        return node._replace(args=tuple(places))

    def _is_index(self, node: Node, below: Node) -> bool:
        letters = [part.text for part in below.names()]
        is_counted = all(letter in INDEX_LETTERS or letter in self.shape.counts for letter in letters)
        return node.text in self.shape.arrays and is_counted

    def whole(self, node: Node, bound: Bound, sizes: list[str]) -> sp.Expr:
        """A number of terms or a place among them, whose symbols must therefore be given values."""
        value = self.exact(self.of(node, bound))
        new = sorted(
            s.name for s in value.free_symbols if s in self.ledger.nodes and s.name[0] not in (HELD, "_")
        )
        if new and len(self.shape.counts) + len(self.shape.places) < 12:
            sizes += new
            raise Reshaped
        return value

    def declare_array(self, text: str, length: Node) -> None:
        if text not in self.shape.arrays:
            self.shape.arrays[text] = length
            raise Reshaped
        # Sums to n and to N over the same data are probably one sum.
        self.ledger.is_weak |= (
            length != self.shape.arrays[text] and length.kind == self.shape.arrays[text].kind == "name"
        )

    def _held(self, entry: Node, bound: Bound) -> Node | None:
        whole = variable_of(entry._replace(args=()))
        if Node("held", (whole,)) in bound and all(
            a.kind == "number" or a.text in INDEX_LETTERS for a in entry.args
        ):
            is_entry = not entry.args or entry.text in self.shape.arrays or entry.args[0].kind == "name"
            is_entry = is_entry or any(f.is_sample and whole in f.subjects for f in self.facts("density"))
            return whole._replace(args=entry.args) if is_entry else None
        return variable_of(entry) if Node("held", (variable_of(entry),)) in bound else None

    def _mean(self, entry: Node, bound: Bound) -> sp.Expr | None:
        """x̄, where the step has the x's."""
        if not entry.text.endswith("_bar"):
            return None
        text = entry.text.removesuffix("_bar")
        if Node("held", (variable_of(name(text)),)) in bound:
            self.declare_array(text, self.sample_size(name("i")))
        if text not in self.shape.means:
            self.shape.means.add(text)
            raise Reshaped
        if text not in self.shape.arrays or (self._is_defined(entry) and self.is_a_number(entry)):
            return None
        length = entry.args[0] if entry.args else self.shape.arrays[text]
        if not entry.args and length.kind == "add":  # beside a sum to n + 1, it may be of the first n
            length = self.choices.pick("length", (length.args[0], length))
        if (
            len(entry.args) > 1
            or length.kind == "list"
            or not any(n.text in self.shape.counts for n in length.names())
        ):
            self.ledger.is_opaque |= bool(entry.args) or length.kind == "list"
            if entry.args or length.kind == "list":
                return None
        total = Node("sum", (name(text, name("i")), name("i"), number(1), length))
        return self.of(Node("div", (total, length)), bound)

    def sample_size(self, index: Node) -> Node:
        """The J of "for j = 1, …, J"."""
        for fact in self.facts("range", key_of(index)):
            members = fact.bodies[0][0].args[-1]
            if members.kind == "tuple" and (last := members.args[0].args[-1]).kind == "name":
                return last
        return name("n")

    def _definition(self, node: Node) -> Fact | None:
        general = node._replace(args=tuple(name("i") for _ in node.args))
        keys = (key_of(node), *([key_of(general)] if node.text in self.shape.arrays else []))
        return next((fact for key in keys for fact in self.facts("value", key)), None)

    def is_a_number(self, node: Node) -> bool:
        fact = self._definition(node)
        return fact is not None and bool(fact.bodies) and not any(fact.bodies[0][0].names())

    def _is_defined(self, node: Node) -> bool:
        """In this meaning. The first that is tried uses no definition."""
        if (fact := self._definition(node)) is None or self._is_inverted(fact):
            return False
        is_taken = not self.choices.whether("no definitions") and (
            not self.is_a_number(node) or self.choices.whether("numbers")
        )
        self.ledger.has_declined |= not is_taken and not self.notebook.is_stale(fact)
        return is_taken and self.accepts(fact)

    def _is_inverted(self, fact: Fact) -> bool:
        """After φ = logit p and p = expit φ, only the later one defines anything."""
        parts = (part for side in fact.bodies[:1] for part in side[0].names())
        others = (next(self.notebook.newest_first("value", key_of(part)), None) for part in parts)
        return any(
            other and other.place > fact.place and any(fact.head in side[0].names() for side in other.bodies)
            for other in others
        )

    def _value(self, node: Node, entry: Node, bound: Bound) -> sp.Expr:
        for spelling in dict.fromkeys((entry, node)):
            if self._is_defined(spelling) and (fact := self._definition(spelling)):
                pairs = zip(fact.head.args, entry.args, strict=False)
                indices = {
                    own: self.of(place, bound) for own, place in pairs if own.kind == "name" and own != place
                }
                return self.stated(fact, {**bound, **indices})
        return self.symbol(entry)

    def released(self, expr: sp.Expr, bound: Bound, values: Bound | None = None) -> sp.Expr:
        """With the variables that were held given the meanings that they have outside, or else these values."""
        held = [s for s in sorted(expr.free_symbols, key=str) if s.name[0] == HELD]
        nodes = [self.ledger.nodes[s] for s in held]
        outside = ((values or {}).get(node) for node in nodes)
        return put(expr, {s: self.of(self._as_typed(n), bound) if v is None else v
                          for s, n, v in zip(held, nodes, outside, strict=True)})  # fmt: skip

    def _as_typed(self, node: Node) -> Node:
        """X, if the step has that and no x."""
        typed = {other.text.removesuffix("_bar") for other in self.setting.names}
        capital = node.text[0].upper() + node.text[1:]
        return (
            node._replace(text=capital)
            if len(node.stem) == 1 and capital in typed and node.text not in typed
            else node
        )
