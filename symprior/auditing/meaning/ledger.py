"""What it took to give a formula one meaning."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp

from symprior.auditing.context.facts import Fact
from symprior.core.domains import Domain
from symprior.parsing.latex.nodes import Node

Bound = Mapping[Node, sp.Expr]  # the names that an enclosing sum, integral or function has given values

_COUNTS = ((3, 4, 2, 5), (5, 3, 4, 2))
_PLACES = ((2, 1, 3), (1, 3, 2))
SAMPLES = len(_COUNTS)


class Meaningless(Exception):
    """Its message is the reason for leaving the step unchecked."""


class Reshaped(Exception):
    """The shape has grown, so what was worked out before it did must be worked out again."""


@dataclass
class Shape:
    """Sums are written out, so whatever counts their terms is a small whole number throughout a step."""

    counts: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # free indices
    arrays: dict[str, Node] = field(default_factory=dict)  # with their lengths
    means: set[str] = field(default_factory=set)  # the x of each x̄
    states: dict[Node, tuple[int, ...]] = field(
        default_factory=dict
    )  # of each variable of a concrete joint law
    aliases: dict[Node, Node] = field(default_factory=dict)  # the k of P(X = k), with its variable

    def size(self, spelling: str, sample: int) -> int | None:
        for names, values in ((self.counts, _COUNTS[sample]), (self.places, _PLACES[sample])):
            if spelling in names:
                return values[names.index(spelling) % len(values)]
        return None


class Decimal(NamedTuple):
    value: sp.Rational
    unit: sp.Rational  # of its last place
    digits: int  # that are significant


@dataclass
class Ledger:
    facts: list[Fact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what else was assumed
    sizes: dict[str, int] = field(default_factory=dict)
    nodes: dict[sp.Symbol, Node] = field(default_factory=dict)
    decimals: dict[sp.Symbol, Decimal] = field(default_factory=dict)
    domains: dict[sp.Symbol, Domain] = field(default_factory=dict)  # outside which a law has no meaning
    positives: list[sp.Expr] = field(default_factory=list)  # likewise
    is_opaque: bool = False  # some function or word is unknown
    opaque_count: int = 0
    is_weak: bool = False  # it is a guess, which may confirm a step but not convict it
    is_stale: bool = False
    has_declined: bool = False  # some fact was left unused
    is_derived: bool = False  # a name was given its value by a model or a rule, and not by its own definition
    lacks_constant: bool = False  # it is known only up to a factor
    lacks_term: bool = False  # it has the logarithm of such a thing
    has_free_constant: bool = False  # "+ const"

    def copy(self) -> Ledger:
        return Ledger(**{key: copy.copy(value) for key, value in vars(self).items()})
