"""Going through a document in order: judging each step in the light of what came before, and noting what it says."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symprior.auditing.context.facts import Fact, Notebook, base_of, is_variable
from symprior.auditing.context.gathering import COMPARISONS, Formula, Gatherer
from symprior.auditing.context.habits import Usage, has_a_word_in_letters
from symprior.auditing.context.hints import take_hint
from symprior.auditing.documents.chains import Chain, Side, chains, is_continued
from symprior.auditing.documents.passages import Maths
from symprior.auditing.judging import reasons
from symprior.auditing.judging.judge import judge
from symprior.auditing.judging.steps import Typed, Verdict, unchecked
from symprior.auditing.meaning.ledger import Shape
from symprior.auditing.meaning.names import Setting
from symprior.core import clock
from symprior.core.errors import InputError
from symprior.parsing.latex.lexer import Lexeme, lexemes_of, without_punctuation
from symprior.parsing.latex.nodes import Node, listed, name, number
from symprior.parsing.latex.reader import readings
from symprior.parsing.latex.tokens import Place

_SUPPOSES = re.compile(r"\b(let|suppose|assume|consider|now|instead|new|if|take)\b", re.IGNORECASE)
_EXPLAINS = re.compile(r"\W*(where|with|for)\b", re.IGNORECASE)
_INDEPENDENT = re.compile(r"independen|\bi\.?i\.?d|random sample", re.IGNORECASE)
_NAMES_A_LAW = re.compile(
    r"\W*((is|are|be|has|have|follows?)\b)((\s+(an?|independent(ly)?|iid|i\.i\.d\.|from|and|identically|distributed|as|random|sample))*)\W*$"
)


class Judged(NamedTuple):
    place: Place
    verdict: Verdict


@dataclass
class Passage:
    """Some mathematics, perhaps several displays that are really one."""

    pieces: list[Maths]
    lexemes: list[Lexeme]
    chains: list[Chain] = field(default_factory=list)
    steps: list[Judged] = field(default_factory=list)

    @property
    def maths(self) -> Maths:
        return self.pieces[0]


@dataclass
class _Progress:
    """A chain so far."""

    origin: Chain
    sides: list[Formula]
    lexemes: list[list[Lexeme]]
    signs: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    before_slip: tuple[Formula, Place] | None = None


def joined(pieces: Sequence[Maths]) -> list[Passage]:
    found: list[Passage] = []
    for maths in pieces:
        lexemes, last = lexemes_of(maths.tokens), found[-1] if found else None
        is_next = (
            last
            and maths.is_display
            and last.maths.is_display
            and not maths.since_last.strip(" \n{}")
            and not maths.hints
        )
        if last and is_next and last.maths.section == maths.section and is_continued(last.lexemes, lexemes):
            last.pieces.append(maths)
            last.lexemes += [Lexeme("ROW", "", Place()), *lexemes]
        else:
            found.append(Passage([maths], lexemes))
    for passage in found:
        source = "".join(passage.maths.tokens)
        passage.chains = chains(
            passage.lexemes, has_three_columns=bool(re.search(r"eqnarray|begin\{array", source))
        )
        for chain, end, is_cut in zip(
            passage.chains[:1] + passage.chains[-1:], (0, -1), passage.maths.is_cut_short, strict=False
        ):
            chain.sides[end].is_doubtful |= is_cut
    return found


class Walk:
    def __init__(self, passages: list[Passage], seconds: float) -> None:
        self.passages, self.seconds, self.notebook = passages, seconds, Notebook()
        self._open: _Progress | None = None  # the chain that a later display may continue
        self._reported: dict[Node, Place] = {}
        self._orders: set[str] = set()

    def __iter__(self) -> Iterator[Passage]:
        for k, passage in enumerate(self.passages):
            self._arrive(passage.maths)
            if passage.maths.is_display:
                self._note_explanations(passage, k)
            self._note_mentions(passage, self.passages[k + 1 : k + 2])
            for chain in passage.chains:
                self._chain(chain, passage)
            if passage.maths.is_display:
                self._orders = set()
            yield passage

    def _arrive(self, maths: Maths) -> None:
        notebook = self.notebook
        if maths.section != notebook.section:
            notebook.section, notebook.variables = maths.section, ()
            self._open = self._open if maths.section == notebook.section else None
        notebook.display += maths.is_display
        self._orders |= {take_hint(hint, notebook) for hint in maths.hints}

    def _note_explanations(self, passage: Passage, k: int) -> None:
        """Conditions beside a display, and "where s = …" after it, hold for the display."""
        later = [(chain, passage) for chain in passage.chains if chain.is_aside]
        for count, other in enumerate(self.passages[k + 1 : k + 6]):
            words = other.maths.since_last
            is_linked = _EXPLAINS.match(words) if not count else not re.search(r"[.!?]|\n\n", words)
            if not is_linked or other.maths.section != passage.maths.section or len(words) > 80:
                break
            later += [(chain, other) for chain in other.chains]
            if other.maths.is_display:
                break
        for chain, owner in later:
            self._note(self._started(chain), [False] * len(chain.signs), chain, owner)

    def _note_mentions(self, passage: Passage, following: list[Passage]) -> None:
        """A bare name in the prose may be starting afresh, and "x is N(0, 1)" is a law."""
        if passage.chains or passage.maths.is_display or len(passage.lexemes) > 60:
            return
        (formula,) = self._formulas([Side(passage.lexemes)])
        entries = listed(formula.readings[0]).args if formula.readings else ()
        if not entries or not all(is_variable(entry) or entry.kind == "dots" for entry in entries):
            return
        for entry in filter(is_variable, entries):
            self.notebook.introduce(base_of(entry), is_supposed=bool(_SUPPOSES.search(passage.maths.before)))
        for other in following:
            if not other.chains and (said := _NAMES_A_LAW.match(other.maths.since_last)):
                (law,) = self._formulas([Side(other.lexemes)])
                if law.readings and law.readings[0].kind == "apply":
                    gatherer = self._gatherer(other, other.lexemes[0].place, other)
                    gatherer.law(formula.readings[0], law.readings, bool(_INDEPENDENT.search(said[0])))

    def _formulas(self, sides: Sequence[Side], earlier: Sequence[list[Lexeme]] = ()) -> list[Formula]:
        everything = [*earlier[-2:], *(side.lexemes for side in sides)]
        usage, found = Usage(everything, self.notebook), []
        for side in sides:
            try:
                with clock.limit(self.seconds):
                    read = readings(without_punctuation(side.lexemes), usage)
            except (InputError, clock.OutOfTime):
                found.append(Formula(()))
                continue
            is_odd = has_a_word_in_letters(side.lexemes, (x for lexemes in everything for x in lexemes))
            found.append(Formula(read.nodes, side.is_doubtful or is_odd or not read.are_all))
        return found

    def _started(self, chain: Chain) -> _Progress:
        signs = [sign.value for sign in chain.signs]
        return _Progress(chain, self._formulas(chain.sides), [side.lexemes for side in chain.sides], signs)

    def _chain(self, chain: Chain, passage: Passage) -> None:
        is_shown, earlier = passage.maths.is_display, self._open
        if not chain.sides[0].lexemes and earlier is not None and is_shown and not chain.is_aside:
            progress = earlier
            # Words between the two may have changed the subject.
            progress.sides[-1] = progress.sides[-1]._replace(
                is_doubtful=progress.sides[-1].is_doubtful or len(passage.maths.since_last) > 80
            )
            progress.sides += self._formulas(chain.sides[1:], progress.lexemes)
            progress.lexemes += [side.lexemes for side in chain.sides[1:]]
            progress.signs += [sign.value for sign in chain.signs]
        else:
            progress = self._started(chain)
        for sign in chain.signs:
            step = self._step(progress, chain, sign, passage)
            is_counted = is_shown and not sign.is_in_text
            verdict = self._verdict(step, is_counted, is_shown)
            progress.verdicts.append(verdict)
            if verdict.status == "wrong":
                self._report(progress, step, sign.place)
            if is_counted or verdict.status == "wrong":
                passage.steps.append(Judged(sign.place, verdict))
        if progress.before_slip is not None:
            at = next(k for k, verdict in enumerate(progress.verdicts) if verdict.status == "wrong") + 1
            progress.sides[at:] = [
                side._replace(slip=progress.before_slip[1]) for side in progress.sides[at:]
            ]
        self._note(progress, [verdict.status != "unchecked" for verdict in progress.verdicts], chain, passage)
        if is_shown and chain.is_main:
            self._open = progress

    def _step(self, progress: _Progress, chain: Chain, sign: Lexeme, passage: Passage) -> Typed:
        k, maths = len(progress.verdicts), passage.maths
        left, right = progress.sides[k : k + 2]
        if sign.value == "~" and chain.subjects and not k:
            (left,) = self._formulas([Side([*chain.subjects, *chain.sides[0].lexemes])])
        nodes = [node for side in (left, right) for node in side.readings[:1]]
        one_minus_pi = Node("add", (number(1), Node("neg", (name("pi"),))))
        setting = Setting(
            self.notebook,
            Shape(),
            progress.origin,
            frozenset(part for node in nodes for part in node.names()),
            maths.before,
            "".join(maths.section_words),
            sign.value in ("∝", "~"),
            any(one_minus_pi in node.walk() for side in progress.sides for node in side.readings[:1])
            or "pi" in self.notebook.introduced,
        )
        return Typed(
            left,
            sign.value,
            right,
            progress.sides[0],
            tuple(progress.signs[:k]),
            setting,
            words=" ".join((maths.before, passage.pieces[-1].after, chain.remarks.get(sign, ""))),
            is_implied=chain.is_implied,
            is_marked="check" in self._orders and maths.is_display,
            before_slip=progress.before_slip,
        )

    def _verdict(self, step: Typed, is_counted: bool, is_shown: bool) -> Verdict:
        if "skip" in self._orders and is_shown:
            return unchecked("skipped by a hint")
        if not is_counted and step.left.readings and step.right.readings:
            is_plain = step.left.readings[0].kind == "name" and step.sign != "~"
            if is_plain or step.may_be_an_equation:
                return unchecked("definition")  # it could not be wrong, and only wrong ones are listed
        verdict = judge(step, self.seconds)
        repeated = [
            self._reported[n]
            for side in (step.left, step.right)
            for n in side.readings
            if n in self._reported
        ]
        if verdict.status == "wrong" and repeated and step.before_slip is None:
            return unchecked(f"carried forward from {reasons.line_of(repeated[0])}")
        return verdict

    def _report(self, progress: _Progress, step: Typed, place: Place) -> None:
        progress.before_slip = progress.before_slip or (step.left, place)
        if step.right.readings[0].args:
            self._reported[step.right.readings[0]] = place

    def _gatherer(self, origin: object, place: Place, passage: Passage, **more: bool) -> Gatherer:
        notebook, words = self.notebook, f"{passage.maths.before} {passage.maths.after}"
        blank = Fact(
            "value", Node("word"), (), place, notebook.section, notebook.display, origin, words=words
        )
        return Gatherer(notebook, replace(blank, **more))

    def _note(self, progress: _Progress, identities: list[bool], chain: Chain, passage: Passage) -> None:
        is_general = bool(progress.verdicts) and all(verdict.is_general for verdict in progress.verdicts)
        gatherer = self._gatherer(progress.origin, chain.signs[0].place, passage, is_general=is_general)
        sides, signs = progress.sides, progress.signs
        first, second = (side.readings[0] if side.readings else Node("word") for side in sides[:2])
        subjects, members = (self._entries(lexemes) for lexemes in (chain.subjects, chain.listed))
        is_listing = (
            signs == ["="] and members and all(m.kind in ("number", "dots") for m in (second, *members[:-1]))
        )
        if signs[0] in ("~", "~iid"):
            (left,) = self._formulas([Side([*chain.subjects, *progress.lexemes[0]])])
            is_sample = signs[0] == "~iid" or bool(
                _INDEPENDENT.search(f"{passage.maths.before} {passage.maths.after}")
            )
            for reading in left.readings[:1]:
                gatherer.law(
                    reading,
                    sides[1].readings,
                    is_sample
                    and (signs[0] == "~iid" or reading.has("dots") or any(n.args for n in reading.names())),
                )
        elif is_listing and (
            members[-1].kind in ("number", "dots") or any(m.kind == "dots" for m in members)
        ):
            values = Node("tuple", (Node("list", (second, *members), "," * len(members)),), "{}")
            gatherer.comparison((), (first, values), ["in"])
        elif set(signs) <= {*COMPARISONS} or signs == ["in"]:
            if all(side.readings for side in sides):
                gatherer.comparison(subjects, [side.readings[0] for side in sides], signs)
        else:
            gatherer.chain(sides, signs, identities)
            if signs == ["=", "~"] and first.kind == "name":  # Z = (X - μ)/σ ~ N(0, 1)
                gatherer.law(first, sides[2].readings, is_sample=False)

    def _entries(self, lexemes: list[Lexeme]) -> tuple[Node, ...]:
        with contextlib.suppress(InputError):
            if plain := without_punctuation(lexemes):
                return listed(readings(plain, Usage([plain], self.notebook)).nodes[0]).args
        return ()
