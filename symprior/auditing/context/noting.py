"""From the chains of a passage, and the words around them, to the facts in the notebook."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symprior.auditing.context import wording
from symprior.auditing.context.facts import Notebook, base_of, is_variable
from symprior.auditing.context.gathering import COMPARISONS, Formula, Gatherer
from symprior.auditing.context.habits import Usage, has_a_word_in_letters
from symprior.auditing.documents.chains import Chain, Side
from symprior.auditing.documents.passages import Passage
from symprior.core import clock
from symprior.core.errors import InputError
from symprior.parsing.latex.lexemes import Lexeme, without_punctuation
from symprior.parsing.latex.nodes import Node, listed
from symprior.parsing.latex.reader import readings

_LONGEST_MENTION = 60  # lexemes
_LONGEST_LINK = 80  # characters between a display and what explains it


@dataclass
class ReadChain:
    """A chain as far as it goes, perhaps over several displays."""

    origin: Chain
    sides: list[Formula] = field(default_factory=list)
    lexemes: list[list[Lexeme]] = field(default_factory=list)
    signs: list[str] = field(default_factory=list)
    identities: list[bool] = field(
        default_factory=list
    )  # whether each step was judged, and so is no mere equation
    is_general: bool = False  # every step is a rule, true of any law


class Noter:
    def __init__(self, notebook: Notebook, seconds: float) -> None:
        self.notebook, self.seconds = notebook, seconds

    def formulas(self, sides: Sequence[Side], earlier: Sequence[list[Lexeme]] = ()) -> list[Formula]:
        everything = [*earlier[-2:], *(side.lexemes for side in sides)]
        usage, found = Usage(everything, self.notebook), []
        for side in sides:
            try:
                with clock.limit(self.seconds):
                    read = readings(without_punctuation(side.lexemes), usage)
            except (InputError, clock.OutOfTime):
                found.append(Formula(()))
            else:
                is_odd = has_a_word_in_letters(side.lexemes, usage.apart)
                is_doubtful = side.is_doubtful or is_odd or not read.are_all
                has_a_times_sign = any(lexeme.kind == "TIMES" for lexeme in side.lexemes)
                found.append(Formula(read.nodes, is_doubtful, has_a_times_sign=has_a_times_sign))
        return found

    def read(self, chain: Chain, earlier: ReadChain | None = None) -> ReadChain:
        """On its own, or as more of an earlier chain."""
        found, sides = earlier or ReadChain(chain), chain.sides[bool(earlier) :]
        if chain.subjects and chain.signs[0].value[0] == "~":  # θ | y, σ ~ …
            sides = [Side([*chain.subjects, *sides[0].lexemes]), *sides[1:]]
        found.sides += self.formulas(sides, found.lexemes)
        found.lexemes += [side.lexemes for side in sides]
        found.signs += [sign.value for sign in chain.signs]
        return found

    def explanations(self, passage: Passage, following: Sequence[Passage]) -> None:
        """Conditions beside a display, and "where s = …" after it, hold for the display."""
        later = [(chain, passage) for chain in passage.chains if chain.is_aside]
        later += [(chain, other) for other in _explaining(passage, following) for chain in other.chains]
        for chain, owner in later:
            self.chain(replace(self.read(chain), identities=[False] * len(chain.signs)), chain, owner)

    def mentions(self, passage: Passage, following: Sequence[Passage]) -> None:
        """A bare name in the prose may be starting afresh, and "x is N(0, 1)" is a law."""
        if passage.chains or len(passage.lexemes) > _LONGEST_MENTION:
            return
        entries = self._entries(passage.lexemes)
        if not entries.args or not all(is_variable(entry) or entry.kind == "dots" for entry in entries.args):
            return
        for entry in filter(is_variable, entries.args):
            self.notebook.introduce(
                base_of(entry), is_supposed=bool(wording.SUPPOSES.search(passage.maths.before))
            )
        for other in following[:1]:
            said, law = wording.HAS_THE_LAW.match(other.maths.since_last), self._entries(other.lexemes).args
            if said and [part.kind for part in law] == ["apply"]:
                gatherer = Gatherer.at(self.notebook, other.lexemes[0].place, other, words=other.words)
                gatherer.law(entries, law, is_sample=bool(wording.INDEPENDENT.search(said[0])))

    def chain(self, read: ReadChain, chain: Chain, passage: Passage, *, is_weak: bool = False) -> None:
        """`chain` is its latest part."""
        gatherer = Gatherer.at(
            self.notebook,
            chain.signs[0].place,
            read.origin,
            words=passage.words,
            is_general=read.is_general,
            is_weak=is_weak,
        )
        sides, signs = read.sides, read.signs
        first, second = (side.likeliest for side in sides[:2])
        if signs[0][0] == "~":
            has_entries = first.has("dots") or any(part.args for part in first.names())
            is_sample = signs[0] == "~iid" or (
                has_entries and bool(wording.INDEPENDENT.search(passage.words))
            )
            gatherer.law(first, sides[1].readings, is_sample)
        elif signs == ["="] and (members := self._members(second, chain.listed)):
            gatherer.comparison((), (first, members), ["in"])
        elif set(signs) <= set(COMPARISONS) or signs == ["in"]:
            if all(side.readings for side in sides):
                gatherer.comparison(
                    self._entries(chain.subjects).args, [side.likeliest for side in sides], signs
                )
        else:
            gatherer.chain(sides, signs, read.identities)
            if signs == ["=", "~"] and first.kind == "name":  # Z = (X - μ)/σ ~ N(0, 1)
                gatherer.law(first, sides[2].readings, is_sample=False)

    def _members(self, first: Node, lexemes: list[Lexeme]) -> Node | None:
        """The set that x = 0, 1, …, n means."""
        members = (first, *self._entries(lexemes).args)
        kinds = [member.kind for member in members]
        if (
            len(members) < 2
            or set(kinds[:-1]) - {"number", "dots"}
            or not (kinds[-1] == "number" or "dots" in kinds)
        ):
            return None
        return Node("tuple", (Node("list", members, "," * (len(members) - 1)),), "{}")

    def _entries(self, lexemes: list[Lexeme]) -> Node:
        with contextlib.suppress(InputError):
            if plain := without_punctuation(lexemes):
                return listed(readings(plain, Usage([plain], self.notebook)).nodes[0])
        return Node("list")


def _explaining(passage: Passage, following: Sequence[Passage]) -> list[Passage]:
    found: list[Passage] = []
    for other in following:
        words = other.maths.since_last
        is_linked = not re.search(r"[.!?]|\n\n", words) if found else wording.EXPLAINS.match(words)
        if not is_linked or other.maths.section != passage.maths.section or len(words) > _LONGEST_LINK:
            break
        if other.maths.is_display:  # "with n = 20," leads to this one
            return (
                [*found, other] if "where" in following[0].maths.since_last and len(words.split()) < 3 else []
            )
        found.append(other)
    return found
