"""Steps that are general rules of probability, tried on small concrete joint laws."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import variable_of
from symprior.auditing.judging import reasons
from symprior.auditing.judging.claims import Claim, Pair, pairs, settled
from symprior.auditing.judging.comparing import Agreement, Comparison, Trial
from symprior.auditing.judging.steps import Verdict, WrittenStep
from symprior.auditing.meaning.concrete import GENERAL, INDEPENDENT, Concrete, is_probability
from symprior.auditing.meaning.ledger import Meaningless, Shape
from symprior.auditing.meaning.moments import is_moment
from symprior.auditing.meaning.names import Setting
from symprior.core.choices import Choices, every_way
from symprior.parsing.latex.nodes import Node, split_at_bar

_MOST_MEANINGS = 24
# Each special joint law, and the words that would mean it. A step that holds in one is not wrong.
_SAID_OF = {
    INDEPENDENT: "",
    "binary": "",
    "identical": r"identical|\bi\.?i\.?d|same|random sample|equal",
    "centred": "zero|cent(er|r)|standard|error|residual|noise|score",
    "disjoint": "disjoint|exclusive|partition|incompatible",
    **dict.fromkeys(("rising", "falling"), "subset|implies|contain"),
}


class _Outcome(NamedTuple):
    holds: bool = False
    counterexample: Trial | None = None  # if it fails clearly


def by_joint_laws(step: WrittenStep) -> Verdict | None:
    calls = [part for part in step.parts if _is_random(part)]
    general = list(_outcomes(step, GENERAL)) if calls else []
    if any(outcome.holds for outcome in general):
        return Verdict(
            "correct", "Checked on a concrete joint law, with no special property.", is_general=True
        )
    if (
        calls
        and all(map(is_moment, calls))
        and step.setting.section_says(wording.INDEPENDENT)
        and _holds_in(step, INDEPENDENT)
    ):
        return Verdict("correct", "Checked on a concrete joint law, assuming independence.")
    trials = [outcome.counterexample for outcome in general if outcome.counterexample]
    if not 0 < len(trials) == len(general) < _MOST_MEANINGS or not _may_be_a_rule(step, calls):
        return None
    words = step.setting.section_words + step.words
    if any(re.search(said, words, re.IGNORECASE) and _holds_in(step, law) for law, said in _SAID_OF.items()):
        return None
    first, second = reasons.numbers(trials[0].left[0], trials[0].right[0])
    values = f"the left is {first} and the right is {second}"
    if step.sign == "∝":
        values = f"the ratio of the sides is {first} at one value and {second} at another"
    return Verdict("wrong", f"For one concrete joint law {values}. It fails for independent variables too.")


def _is_random(node: Node) -> bool:
    return is_moment(node) or is_probability(node)


def _holds_in(step: WrittenStep, law: str) -> bool:
    return any(outcome.holds for outcome in _outcomes(step, law))


def _may_be_a_rule(step: WrittenStep, calls: list[Node]) -> bool:
    """And not a fact about some particular law."""
    left, right = step.left.likeliest, step.right.likeliest
    if (
        step.left.is_doubtful
        or step.right.is_doubtful
        or step.is_disowned
        or step.is_implied
        or step.sign == ":="
    ):
        return False
    if wording.QUALIFIES.search(step.words) or wording.APPROXIMATES.search(step.words):
        return False
    if not all(any(map(_is_random, side.walk())) for side in (left, right)) or not (
        step.is_later or _is_random(left)
    ):
        return False
    if {part.kind for part in step.parts} & {"or", "and"} == {"or"}:
        return False  # the events may be disjoint
    inside = {inner for part in calls for inner in part.walk()}
    if any(
        part.kind in ("call", "product") and part.text != "sqrt" and part not in inside for part in step.parts
    ):
        return False  # some density has been written out
    letters = {part.args[0].stem for part in calls if is_probability(part)}  # p and π may be different laws
    has_constants = any(n.stem in ("a", "b", "c") for part in calls if is_moment(part) for n in part.names())
    return len(calls) + has_constants > 2 and len(letters) < 2 and not step.is_about_a_particular_law


def _outcomes(step: WrittenStep, law: str) -> Iterator[_Outcome]:
    readings = pairs(step.left.readings, step.sign, step.right.readings, step.variables)
    ways = (way for pair in readings for way in every_way(functools.partial(_outcome, step, pair, law)))
    return itertools.islice(ways, _MOST_MEANINGS)


def _outcome(step: WrittenStep, pair: Pair, law: str, choices: Choices) -> _Outcome:
    setting = replace(step.setting, shape=Shape())
    claims = settled(lambda: _claims(pair, setting, choices, law))
    if isinstance(claims, Meaningless) or not setting.shape.states:
        return _Outcome()
    usable = [claim for claim in claims if not sp.Tuple(claim.left, claim.right).has(sp.nan, sp.zoo)]
    usable = (
        usable if law in (GENERAL, INDEPENDENT) else usable[:1]
    )  # a special law is built around the first turn
    findings = [Comparison(claim).finding(Agreement("equal")) for claim in usable]
    if {finding for finding, _ in findings} == {"holds"}:
        return _Outcome(any(claim.left != 0 for claim in usable) or any(map(is_moment, pair.left.walk())))
    ledger = claims[0].ledger
    is_loose = ledger.is_weak or ledger.is_opaque or (step.sign != "∝" and "∝" in step.earlier_signs)
    if is_loose or not _have_same_variables(pair, setting.shape) or not _have_same_symbols(claims[0]):
        return _Outcome()
    return _Outcome(counterexample=next((trial for _, trial in findings if trial), None))


def _claims(pair: Pair, setting: Setting, choices: Choices, law: str) -> list[Claim]:
    """At two values of the variables. For ∝, the one claim that the ratios are equal."""

    def at(turn: Callable[[Node], int]) -> Claim:
        meaning = Concrete(setting, choices, law, turn)
        return Claim(meaning.of(pair.left, {}), meaning.of(pair.right, {}), meaning.ledger)

    first = at(lambda _: 0)
    if pair.sign != "∝":
        return [first, at(lambda _: 1)]
    varied = [variable_of(node) for node in choices.pick("variables", pair.variables or ((),))]
    second = at(lambda variable: int(variable_of(variable) in varied))
    if (first.left, first.right) == (second.left, second.right):
        raise Meaningless("unknown function")
    return [Claim(first.left / first.right, second.left / second.right, first.ledger)]


def _have_same_variables(pair: Pair, shape: Shape) -> bool:
    """But for one that is averaged over, as B is in the law of total probability, and Y in E[E[X | Y]]."""
    parts = [*pair.left.walk(), *pair.right.walk()]
    negated = [
        p.args[0] for p in parts if p.kind in ("not", "accent") or (p.kind == "pow" and p.args[1].text == "c")
    ]
    given = [entry for part in parts if is_moment(part) for entry in split_at_bar(part.args[1])[1]]
    left, right, spared = (
        {variable_of(n).stem for node in nodes for n in node.names()}
        for nodes in ([pair.left], [pair.right], negated + given)
    )
    return not (left ^ right) & {variable.stem for variable in shape.states} - spared


def _have_same_symbols(claim: Claim) -> bool:
    sides = (claim.left, claim.right)
    return any(a.free_symbols == b.free_symbols for a, b in (sides, map(sp.expand, sides)))
