"""The record of a derivation: its steps, which are checked, and its page, which says how they are shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import sympy as sp
from immutabledict import immutabledict

from symprior.core.claims import Claim, Conditions, Line
from symprior.core.context import Context
from symprior.core.display import plain

Notes = Mapping[str, object]  # what fills the gaps in a rule's wording
C = TypeVar("C", bound=Claim, covariant=True)


@dataclass(frozen=True)
class Step:
    """`id` is its place in the record. `rule` and `notes` choose its words, and mean nothing to the checker."""

    id: int
    claim: Claim
    premises: tuple[int, ...]
    context: Context = field(repr=False, compare=False)
    rule: str = ""
    notes: Notes = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", immutabledict(self.notes))

    @property
    def line(self) -> Line:
        assert isinstance(self.claim, Line)
        return self.claim

    @property
    def output(self) -> sp.Expr:
        return plain(self.line.value)


@dataclass(frozen=True, eq=False)
class Finding(Generic[C]):
    """A claim that a search has reached, with those that it rests on. It becomes a step only if it is used."""

    rule: str
    claim: C
    context: Context = field(repr=False)
    notes: Notes = field(default_factory=dict)
    lemmas: tuple[Lemma, ...] = ()

    @property
    def output(self: Lemma) -> sp.Expr:
        return plain(self.claim.value)

    @property
    def conditions(self: Lemma) -> Conditions:
        return self.claim.conditions

    def walk(self: Lemma) -> Iterator[Lemma]:
        """Deepest first."""
        for lemma in self.lemmas:
            yield from lemma.walk()
        yield self


Lemma = Finding[Line]


@dataclass(frozen=True)
class Remark:
    """Words on the page that claim nothing: the set-up, a signpost, or what was not decided."""

    rule: str
    notes: Notes
    context: Context = field(repr=False, compare=False)


@dataclass(frozen=True)
class Entry:
    item: int | Remark  # a step by its id
    minor: bool = False  # shown only when every step is asked for
    is_result: bool = False  # boxed, and shown at every level of detail
    shows_source: bool = False
    continues: bool = False  # its source is the value of the line before


@dataclass(frozen=True)
class Record:
    """A question, the steps that follow, and last the answer. `topic` gives the heading."""

    topic: str
    steps: tuple[Step, ...]
    page: tuple[Entry, ...]
    places: int = 0  # the most decimal places that the caller typed; with any, the page is in decimals

    def item(self, entry: Entry) -> Step | Remark:
        return self.steps[entry.item] if isinstance(entry.item, int) else entry.item

    def claims(self, kind: type[C]) -> list[C]:
        return [step.claim for step in self.steps if isinstance(step.claim, kind)]

    def answer(self, kind: type[C]) -> C:
        claim = self.steps[-1].claim
        assert isinstance(claim, kind)
        return claim
