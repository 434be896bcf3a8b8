"""One call under way: its record so far, and the clock and cache that are in force while it lasts."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import sympy as sp

from symprior.core import caches, clock
from symprior.core.claims import (
    Answer,
    Claim,
    Conditions,
    Decision,
    Disputed,
    DoesNotExist,
    Equal,
    Line,
    Proportional,
    Provided,
    Status,
    Support,
)
from symprior.core.context import Context
from symprior.core.display import Assumed, Expectation, IsFinite, Label, names_in
from symprior.core.errors import DoesNotExistError, Reason, UndecidedError
from symprior.core.questions import Question
from symprior.core.record import Entry, Finding, Notes, Record, Remark, Step
from symprior.core.witness import Witness

Grounds = Iterable[Step | Finding[Claim] | None]


class Run:
    """Steps are only ever appended. A step's premises are the grounds given for it, the latest line for each
    name that it mentions, and the claims that stand. The page can still change how a step is shown.
    """

    def __init__(self, topic: str, *, places: int = 0) -> None:
        self.topic, self.context, self.places = topic, Context(), places
        self._steps: list[Step] = []
        self._page: list[Entry] = []
        self._lines: dict[Hashable, int] = {}  # by name
        self._standing: list[int] = []
        self._recorded: dict[Finding[Claim], int] = {}

    def ask(self, question: Question, context: Context) -> None:
        self.context = context
        self.establish(question)

    def establish(self, claim: Claim, because: Grounds = ()) -> Step:
        """Add a step that the page does not show."""
        return self._append("", claim, self.context, {}, [*self._standing, *self._ids(because)])

    def add(
        self, rule: str, claim: Claim, /, *, because: Grounds = (), minor: bool = False, shows_source: bool = False,
        **notes: object,
    ) -> Step:  # fmt: skip
        """Add a step and show it. An equality or a proportion with no source continues the line before."""
        continues = isinstance(claim, Equal | Proportional | Disputed) and claim.source is None
        if isinstance(claim, Line) and continues:
            above = self.last_line
            claim, because = (
                replace(claim, name=above.line.name, source=above.line.name or above.line.value),
                [above, *because],
            )
        step = self._append(rule, claim, self.context, notes, [*self._standing, *self._ids(because)])
        self._page.append(Entry(step.id, minor, shows_source=shows_source, continues=continues))
        return step

    def show(self, findings: Iterable[Finding[Claim]], *, minor: bool = False) -> None:
        for finding in findings:
            self._page.append(Entry(self._record(finding), minor))

    def remark(self, rule: str, /, *, minor: bool = False, **notes: object) -> None:
        self._page.append(Entry(Remark(rule, notes, self.context), minor))

    def stand_on(self, step: Step) -> None:
        self._standing.append(step.id)

    def _ids(self, grounds: Grounds) -> list[int]:
        return [g.id if isinstance(g, Step) else self._record(g) for g in grounds if g is not None]

    def _record(self, finding: Finding[Claim]) -> int:
        if finding not in self._recorded:
            premises = self._ids(finding.lemmas)
            step = self._append(
                finding.rule, finding.claim, finding.context, finding.notes, premises, is_lemma=True
            )
            self._recorded[finding] = step.id
        return self._recorded[finding]

    def _append(
        self,
        rule: str,
        claim: Claim,
        context: Context,
        notes: Notes,
        premises: list[int],
        is_lemma: bool = False,
    ) -> Step:
        names = names_in(*vars(claim).values())
        if is_lemma and Expectation in names:  # it is about the model, and not pure calculus
            premises += self._standing
        premises += (self._lines[key] for key in names if key in self._lines)
        step = Step(len(self._steps), claim, tuple(dict.fromkeys(premises)), context, rule, notes)
        self._steps.append(step)
        if isinstance(claim, Line) and claim.name is not None:
            self._lines[claim.name.key] = step.id
        if claim.stands:
            self.stand_on(step)
        return step

    def has_line(self, name: Label) -> bool:
        return name.key in self._lines

    def line(self, name: Label) -> Step:
        return self._steps[self._lines[name.key]]

    @property
    def last_line(self) -> Step:
        """The last one on the page."""
        steps = (self._steps[entry.item] for entry in reversed(self._page) if isinstance(entry.item, int))
        return next(step for step in steps if isinstance(step.claim, Line))

    def support(self, name: Label, indicator: sp.Expr = sp.S.One) -> Support:
        """That the density `name` lives on the domains that its variables now have."""
        return Support(name, {x: self.context[x] for x in name.of}, indicator)

    def assume_finite(self, rule: str, total: sp.Expr) -> Step:
        """State what could not be shown. It becomes a condition of the result."""
        return self.add(rule, Provided(Assumed(IsFinite(total), sp.Tuple())))

    @property
    def assumed(self) -> Conditions:
        stated = (step.claim.condition for step in self._steps if isinstance(step.claim, Provided))
        return tuple(dict.fromkeys(condition for condition in stated if isinstance(condition, Assumed)))

    def mark_result(self, step: Step | None = None) -> None:
        """This step, or else whatever was shown last."""
        place = -1 if step is None else [entry.item for entry in self._page].index(step.id)
        self._page[place] = replace(self._page[place], is_result=True, minor=False)

    def end_with(self, step: Step) -> None:
        """Show this step after whatever has been said since."""
        self._page.sort(key=lambda entry: entry.item == step.id)

    def demote(self, rule: str) -> bool:
        """Leave the latest line of this rule out of the lecture. False if there is none."""
        item = self.record.item
        places = [k for k, entry in enumerate(self._page) if item(entry).rule == rule]
        for k in places[-1:]:
            self._page[k] = replace(self._page[k], minor=True, is_result=False)
        return bool(places)

    def demote_from(self, *rules: str, but: str) -> list[Step]:
        """Leave everything from the first of these rules on out of the lecture. Returns the steps that were spared."""
        items = list(map(self.record.item, self._page))
        start = next(k for k, item in enumerate(items) if item.rule in rules)
        for k in (k for k in range(start, len(items)) if items[k].rule != but):
            self._page[k] = replace(self._page[k], minor=True, is_result=False)
        return [item for item in items[start:] if isinstance(item, Step) and item.rule == but]

    @contextmanager
    def aside(self, *kept: str) -> Iterator[None]:
        """Leave what is added here out of the lecture, but for some rules."""
        start = len(self._page)
        yield
        item = self.record.item
        self._page[start:] = [
            replace(e, minor=item(e).rule not in kept, is_result=False) for e in self._page[start:]
        ]

    def fork(self) -> Run:
        """For an attempt that may come to nothing. One that succeeds is taken over by `follow`."""
        other = copy.copy(self)
        vars(other).update({key: copy.copy(part) for key, part in vars(self).items() if key.startswith("_")})
        return other

    def follow(self, fork: Run) -> None:
        vars(self).update(vars(fork))

    def include(
        self,
        record: Record,
        shown: Callable[[Entry], Entry | None] = lambda entry: entry,
        *,
        keeps_results: bool = False,
        keeps_names: bool = False,
    ) -> Step:
        """Append another record, with its own question, and return its answer. `shown` adapts its page."""
        offset = len(self._steps)
        for step in record.steps:
            self._steps.append(
                replace(step, id=step.id + offset, premises=tuple(k + offset for k in step.premises))
            )
            if isinstance(step.claim, Line) and step.claim.name is not None and not keeps_names:
                self._lines[step.claim.name.key] = step.id + offset
        for entry in filter(None, map(shown, record.page)):
            item = entry.item + offset if isinstance(entry.item, int) else entry.item
            self._page.append(replace(entry, item=item, is_result=entry.is_result and keeps_results))
        return self._steps[-1]

    @property
    def record(self) -> Record:
        return Record(self.topic, tuple(self._steps), tuple(self._page), self.places)

    def answered(self, answer: Answer, because: Grounds = ()) -> Record:
        """The record, closed by this answer. The run itself is left open."""
        closing = self.fork()
        closing.establish(answer, because)
        return closing.record

    def decided(
        self,
        status: Status,
        because: Grounds = (),
        witness: Witness | None = None,
        condition: sp.Basic = sp.true,
    ) -> Record:
        self.mark_result()
        return self.answered(Decision(status, witness, condition), because)

    def affirmed(self, because: Grounds, conditions: Iterable[sp.Basic] = ()) -> Record:
        """The verdict on a claim that holds wherever these conditions, and whatever had to be assumed, do."""
        condition = sp.And(*map(self.context.adopt, (*conditions, *self.assumed)))
        if condition is sp.true:
            return self.decided("proved", because)
        self.mark_result()
        self.add("provided", Provided(condition))
        return self.decided("conditional", because, condition=condition)

    def impossible(self, reason: Reason, message: str, because: Grounds = ()) -> DoesNotExistError:
        closing = self.fork()
        closing.mark_result()
        error = DoesNotExistError(message, reason)
        error.record = closing.answered(DoesNotExist(reason), because)
        return error


@contextmanager
def running(topic: str, time_limit: float | None, cache: caches.Cache | None = None) -> Iterator[Run]:
    """Whatever leaves the run undecided leaves with the steps so far."""
    run, failure = Run(topic), None
    try:
        with clock.limit(time_limit), caches.using(cache):
            yield run
    except clock.OutOfTime:
        failure = UndecidedError(
            f"No answer within {clock.allowed(time_limit):g} s. A larger time_limit may settle it."
        )
    except RecursionError:
        failure = UndecidedError("The formulas became too deeply nested to work with.")
    except UndecidedError as error:
        failure = error
    if failure is not None:
        if hasattr(failure, "record"):  # from a call inside this one
            run.include(failure.record)
        failure.record = run.answered(Decision("undecided"))
        raise failure
