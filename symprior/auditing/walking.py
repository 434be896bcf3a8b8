"""Going through a document in order: judging each step in the light of what came before, and noting what it says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from symprior.auditing.context.facts import Notebook
from symprior.auditing.context.gathering import Formula
from symprior.auditing.context.hints import take_hint
from symprior.auditing.context.noting import Noter, ReadChain
from symprior.auditing.documents.chains import Chain
from symprior.auditing.documents.passages import Passage
from symprior.auditing.judging import reasons
from symprior.auditing.judging.judge import judge
from symprior.auditing.judging.steps import Verdict, WrittenStep, unchecked
from symprior.auditing.meaning.ledger import Shape
from symprior.auditing.meaning.names import Setting
from symprior.parsing.latex.lexemes import Lexeme
from symprior.parsing.latex.nodes import Node, name, number
from symprior.parsing.latex.tokens import Place

_LONGEST_PAUSE = 80  # characters between a display and one that surely continues it
_ONE_MINUS_PI = Node("add", (number(1), Node("neg", (name("pi"),))))


class Judged(NamedTuple):
    place: Place
    verdict: Verdict


@dataclass
class _Progress:
    read: ReadChain
    section: int
    verdicts: list[Verdict] = field(default_factory=list)
    before_slip: tuple[Formula, Place] | None = None


def judged(passages: Sequence[Passage], seconds: float) -> Iterator[list[Judged]]:
    """The steps of each passage in turn."""
    walk = _Walk(seconds)
    for k, passage in enumerate(passages):
        yield walk.passage(passage, passages[k + 1 : k + 6])


class _Walk:
    def __init__(self, seconds: float) -> None:
        self.seconds, self.notebook = seconds, Notebook()
        self.noter = Noter(self.notebook, seconds)
        self._open: _Progress | None = None  # the chain that a later display may continue
        self._reported: dict[Node, Place] = {}  # in this section
        self._orders: set[str] = set()  # the hints for the next display

    def passage(self, passage: Passage, following: Sequence[Passage]) -> list[Judged]:
        maths, notebook = passage.maths, self.notebook
        if maths.section != notebook.section:
            notebook.section, notebook.variables, self._reported = maths.section, (), {}
        notebook.display += maths.is_display
        notebook.hear(maths.since_last)
        for hint, section in maths.hints:
            self._orders.add(take_hint(hint, notebook if section == maths.section else Notebook()))
        if maths.is_display:
            self.noter.explanations(passage, following)
        else:
            self.noter.mentions(passage, following)
        steps = [step for chain in passage.chains for step in self._chain(chain, passage)]
        if maths.is_display:
            self._orders = set()
        return sorted(steps, key=lambda step: step.place)

    def _chain(self, chain: Chain, passage: Passage) -> Iterator[Judged]:
        is_shown, progress = passage.maths.is_display, self._progress(chain, passage)
        read, is_skipped = progress.read, is_shown and "skip" in self._orders
        for sign in chain.signs:
            step, is_counted = self._step(progress, chain, sign, passage), is_shown and not sign.is_in_text
            verdict = unchecked("skipped") if is_skipped else self._verdict(step, is_counted)
            progress.verdicts.append(verdict)
            read.identities.append(verdict.status != "unchecked")
            if verdict.status == "wrong":
                progress.before_slip = progress.before_slip or (step.left, sign.place)
                self._reported |= {
                    node: sign.place for node in step.right.readings if node.args and any(node.names())
                }
            if progress.before_slip is not None:
                read.sides[len(progress.verdicts)] = step.right._replace(slip=progress.before_slip[1])
            if is_counted or verdict.status == "wrong":
                yield Judged(sign.place, verdict)
        read.is_general = all(verdict.is_general for verdict in progress.verdicts)
        self.noter.chain(read, chain, passage, is_weak=is_skipped)
        if is_shown and chain.is_main:
            self._open = progress

    def _progress(self, chain: Chain, passage: Passage) -> _Progress:
        maths, earlier = passage.maths, self._open
        if earlier is None or chain.sides[0].lexemes or chain.is_aside or not maths.is_display:
            return _Progress(self.noter.read(chain), maths.section)
        if (
            earlier.section != maths.section or len(maths.since_last) > _LONGEST_PAUSE
        ):  # the subject may have changed
            earlier.read.sides[-1] = earlier.read.sides[-1]._replace(is_doubtful=True)
        self.noter.read(chain, earlier.read)
        earlier.section = maths.section
        return earlier

    def _step(self, progress: _Progress, chain: Chain, sign: Lexeme, passage: Passage) -> WrittenStep:
        k, read, maths = len(progress.verdicts), progress.read, passage.maths
        left, right = read.sides[k : k + 2]
        both = Node("list", (left.likeliest, right.likeliest))
        setting = Setting(
            self.notebook,
            Shape(),
            read.origin,
            names=frozenset(both.names()),
            sentence=maths.before,
            section_words=maths.section_words,
            is_proportion=sign.value in ("∝", "~"),
            has_pi_for_a_chance=_ONE_MINUS_PI in both.walk() or "pi" in self.notebook.introduced,
        )
        return WrittenStep(
            left,
            sign.value,
            right,
            head=read.sides[0],
            earlier_signs=tuple(read.signs[:k]),
            setting=setting,
            words=f"{passage.words} {chain.remarks.get(sign, '')}",
            is_implied=chain.is_implied,
            is_marked="check" in self._orders and maths.is_display,
            before_slip=progress.before_slip,
        )

    def _verdict(self, step: WrittenStep, is_counted: bool) -> Verdict:
        if not is_counted and step.left.readings and step.right.readings and step.cannot_be_wrong:
            return unchecked("definition")  # of those in the prose, only the wrong ones are listed
        verdict = judge(step, self.seconds)
        repeated = [
            self._reported[n] for n in (*step.left.readings, *step.right.readings) if n in self._reported
        ]
        if verdict.status == "wrong" and repeated and step.before_slip is None:
            return reasons.carried_forward(repeated[0])
        return verdict
