"""Probabilities and moments in a small concrete joint law, which stands in for one that the notes leave general."""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence

import sympy as sp

from symprior.auditing.context.facts import entry_of, is_variable, variable_of
from symprior.auditing.context.gathering import density_entries
from symprior.auditing.meaning.calculus import Calculus
from symprior.auditing.meaning.ledger import Bound, Meaningless, Reshaped
from symprior.auditing.meaning.moments import in_means, is_capital, is_moment
from symprior.auditing.meaning.names import Setting
from symprior.core.choices import Choices
from symprior.parsing.latex.commands import words
from symprior.parsing.latex.nodes import Node, name, split_at_bar

# The other laws are "identical", "centred", "binary", and for events "disjoint", "rising" and "falling".
GENERAL, INDEPENDENT = "general", "independent"
_MOST_STATES = 110
_CONSTANTS = words("a b c n m k t w mu sigma alpha beta lambda N")
_INSIDE = Node("inside")  # is bound within an expectation
State = dict[Node, int]


def is_probability(node: Node) -> bool:
    return node.kind == "apply" and density_entries(node) is not None


class Concrete(Calculus):
    """`turn` says which of its values each variable has where the step leaves it free."""

    def __init__(self, setting: Setting, choices: Choices, law: str, turn: Callable[[Node], int]) -> None:
        super().__init__(setting, choices, 0)
        self.law, self.turn = law, turn
        self._means: dict[object, sp.Expr] = {}

    # The joint law

    def _values(self, variable: Node) -> tuple[int, ...]:
        usual = {"centred": (-1, 1), "binary": (1, 0)}.get(
            self.law, (1, 2, 4)[: 2 + (len(self.shape.states) < 3)]
        )
        return self.shape.states[variable] or usual

    def _variable(self, node: Node, bound: Bound, values: tuple[int, ...] = ()) -> Node:
        entry = self._entry(node, bound) if node.kind == "name" else node
        if entry is None:
            raise Meaningless("unknown function")
        variable = entry_of(entry)
        known = self.shape.states.get(variable)
        if known is None or not set(values) <= set(known):
            self.shape.states[variable] = tuple(sorted({*(known or ()), *values}))
            raise Reshaped
        return variable

    @functools.cached_property
    def _table(self) -> list[tuple[State, int]]:
        variables = list(self.shape.states)
        # A lone number that was named needs a rival.
        values = [own if len(own := self._values(v)) > 1 else (*own, own[0] + 1) for v in variables]
        texts = [v.text for v in variables if v.kind == "name"]
        if math.prod(map(len, values)) > _MOST_STATES or any(
            not v.args and texts.count(v.text) > 1 for v in variables
        ):
            raise Meaningless("unknown function")  # too many, or both x and its entries
        table = []
        for places in itertools.product(*(range(len(own)) for own in values)):
            state = {v: own[k] for v, own, k in zip(variables, values, places, strict=True)}
            table.append((state, self._weight(places)))
        return table

    def _weight(self, places: tuple[int, ...]) -> int:
        def drawn(*seed: object) -> int:
            return random.Random(repr(seed)).randint(2, 40)

        happened = [place == 0 for place in places]
        if self.law in (GENERAL, "disjoint", "rising", "falling"):
            is_possible = {GENERAL: True, "disjoint": sum(happened) < 2, "rising": happened == sorted(happened),
                           "falling": happened == sorted(happened, reverse=True)}[self.law]  # fmt: skip
            return drawn(places) * is_possible
        if self.law == "centred":
            return 1
        return math.prod(drawn(k * (self.law != "identical"), place) for k, place in enumerate(places))

    # Names

    def _current(self, variable: Node, bound: Bound, is_value: bool = False) -> sp.Expr:
        drawn = Node("drawn", (variable,))
        if drawn in bound and not is_value:
            return bound[drawn]
        values = self._values(variable)
        return sp.Integer(values[self.turn(variable) % len(values)])

    def of_name(self, node: Node, bound: Bound) -> sp.Expr:
        if node in bound:
            return bound[node]
        if node in self.shape.aliases:
            return self._current(self.shape.aliases[node], bound, is_value=True)
        if node.text.endswith("_bar") and (mean := self._mean(node, bound)) is not None:
            return mean
        if self._is_random(node, bound):
            is_value = not is_capital(node) and node._replace(text=node.text.upper()) in self.setting.names
            return self._current(self._variable(node, bound), bound, is_value)
        return super().of_name(node, bound)

    def _is_random(self, node: Node, bound: Bound) -> bool:
        if any(
            variable_of(node).text == known.text and bool(node.args) == bool(known.args)
            for known in self.shape.states
        ):
            return True
        is_marked = (is_capital(node) and node.stem not in "NIE") or "_hat" in node.text
        return (
            _INSIDE in bound
            and (is_marked or Node("random", (node,)) in bound)
            and not self._is_defined(node)
        )

    def over_all_values(self, node: Node, bound: Bound) -> sp.Expr:
        body, index = node.args[:2]
        if node.kind == "product" or not is_variable(index):
            return self.opaque(node, bound)
        self.of(body, bound)  # to learn whether the index is a value of some variable
        variable = self.shape.aliases.get(index) or self._variable(index, bound)
        values = dict.fromkeys(state[variable] for state, _ in self._table)
        return sp.Add(*(self.of(body, {**bound, index: sp.Integer(value)}) for value in values))

    def of_pow(self, node: Node, bound: Bound) -> sp.Expr:
        """σ² may be a variable in its own right."""
        if node in bound or node in self.shape.states:
            return bound[node] if node in bound else self._current(node, bound)
        return super().of_pow(node, bound)

    def of_integral(self, node: Node, bound: Bound) -> sp.Expr:
        body, variable, *ends = node.args
        is_whole = all(not any(n.text != "oo" for n in end.names()) for end in ends)
        if is_whole and any(is_probability(part) and variable in part.walk() for part in body.walk()):
            return self.over_all_values(node, bound)
        self.ledger.is_weak = True
        return super().of_integral(node, bound)

    def of_sum(self, node: Node, bound: Bound) -> sp.Expr:
        is_endless = node.args[-1] == name("oo") and any(map(is_probability, node.args[0].walk()))
        return self.over_all_values(node, bound) if is_endless else super().of_sum(node, bound)

    def of_derivative(self, node: Node, bound: Bound) -> sp.Expr:
        raise Meaningless("unknown function")

    # Probabilities and moments

    def of_apply(self, node: Node, bound: Bound) -> sp.Expr:
        if is_moment(node):
            self.ledger.is_weak |= bool(node.args[0].args)
            given = split_at_bar(node.args[1])[1]
            return in_means(node, lambda formula: self._mean_of(formula, given, bound))
        if (entries := density_entries(node)) is None:
            found = self.special_function(node, bound)
            return self.opaque(node, bound) if found is None else found
        events, given = split_at_bar(entries)
        return self._mass([*events, *given], bound) / self._mass(given, bound)

    def _weights(self, events: Sequence[Node], bound: Bound) -> list[tuple[State, sp.Expr]]:
        tests = [self._event(event, bound) for event in events]
        weights = ((state, sp.And(*(test(state) for test in tests)), weight) for state, weight in self._table)
        return [
            (state, sp.Piecewise((weight, holds), (0, True)))
            for state, holds, weight in weights
            if holds is not sp.false
        ]

    def _mass(self, events: Sequence[Node], bound: Bound) -> sp.Expr:
        return sp.Add(*(weight for _, weight in self._weights(events, bound)))

    def _mean_of(self, formula: Node, given: Sequence[Node], bound: Bound) -> sp.Expr:
        guessed: list[Node] = []
        if not any(self._is_random(n, {**bound, _INSIDE: sp.S.One}) for n in formula.names()):
            guessed = [
                n
                for n in formula.names()
                if n.stem not in _CONSTANTS and n not in bound and not self._is_defined(n)
            ]
        self.ledger.is_weak |= bool(guessed)
        weights = self._weights(given, bound)
        outer = tuple(
            (key, value) for key, value in bound.items() if key.kind not in ("drawn", "inside", "random")
        )
        key = formula, outer, tuple((tuple(state.values()), weight) for state, weight in weights)
        if key not in self._means:
            inner = {**bound, _INSIDE: sp.S.One, **{Node("random", (n,)): sp.S.One for n in guessed}}
            drawn = (
                {Node("drawn", (v,)): sp.Integer(value) for v, value in state.items()} for state, _ in weights
            )
            terms = (
                weight * self.of(formula, inner | values)
                for (_, weight), values in zip(weights, drawn, strict=True)
            )
            self._means[key] = sp.Add(*terms) / sp.Add(*(weight for _, weight in weights))
        return self._means[key]

    def _event(self, node: Node, bound: Bound) -> Callable[[State], sp.Basic]:
        is_complement = node.kind == "pow" and node.args[1].text in ("c", "C")
        if (
            node.kind in ("and", "or", "not", "mul")
            or is_complement
            or (node.kind == "accent" and node.text == "bar")
        ):
            join = {"and": sp.And, "mul": sp.And, "or": sp.Or}.get(node.kind, sp.Not)
            if node.kind == "mul" and not all(part.kind == "pow" or is_capital(part) for part in node.args):
                raise Meaningless("unknown function")
            self.ledger.is_weak |= node.kind == "mul"
            tests = [self._event(part, bound) for part in node.args[: 1 if is_complement else None]]
            return lambda state: join(*(test(state) for test in tests))
        if is_capital(node) and node.text[1:] in ("_bar", "'") and node.stem not in "XYZ":
            return self._event(Node("not", (node._replace(text=node.stem),)), bound)
        if node.kind == "relation":
            return self._relation_event(node, bound)
        if (
            is_capital(node)
            and len(node.args) == 1
            and node.stem not in "XYZ"
            and self.choices.whether("partition")
        ):
            place = self.whole(node.args[0], bound, self.shape.places)
            values = (int(place),) if node.args[0].kind == "number" else (1, 2, 3)
            variable = self._variable(name(node.text + "_part"), bound, values)
            self.ledger.is_weak = True
            return lambda state: sp.Eq(state[variable], place)
        if not (is_variable(node) or node.kind == "word"):
            raise Meaningless("unknown function")
        self.ledger.is_weak |= node.kind == "word" or "'" in node.text or "_star" in node.text
        variable = self._variable(node, bound)
        is_value = (
            node.kind == "name"
            and not is_capital(node)
            and node._replace(text=node.text.upper()) in self.setting.names
        )
        value = bound[node] if node in bound else self._current(variable, bound, is_value)
        return lambda state: sp.Eq(state[variable], value)

    def _relation_event(self, node: Node, bound: Bound) -> Callable[[State], sp.Basic]:
        subject, other = node.args[0], node.args[-1]
        if node.text == "=" and is_variable(subject) and not is_capital(other):
            numbers = (int(other.text),) if other.kind == "number" and other.text.isdecimal() else ()
            variable = self._variable(subject, bound, numbers)
            if (
                other.kind == "name"
                and variable_of(other) != variable_of(subject)
                and other not in self.shape.aliases
            ):
                self.shape.aliases[other] = variable
                raise Reshaped
            value = self.of(other, bound)
            if not value.is_Integer:
                raise Meaningless("unknown function")
            return lambda state: sp.Eq(state[variable], value)
        self.ledger.is_weak = True  # a continuous variable has no ties, and ours has no values beyond a few
        if not any(map(is_capital, node.names())) or node.has("number") or node.text == "=":
            raise Meaningless("unknown function")
        inner = {**bound, _INSIDE: sp.S.One}
        return lambda state: self.condition(
            node, inner | {Node("drawn", (v,)): sp.Integer(k) for v, k in state.items()}
        )
