"""A step is wrong only if it claims an identity, nothing in it is unknown, and every meaning clearly fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import mpmath
import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import is_a_parameter, variable_of
from symprior.auditing.judging import reasons
from symprior.auditing.judging.claims import Claim
from symprior.auditing.judging.comparing import Agreement, Comparison, Trial
from symprior.auditing.judging.meanings import Meaning, Meanings
from symprior.auditing.judging.steps import Verdict, WrittenStep, unchecked
from symprior.parsing.latex.nodes import Node

_WEIGHTS = ("w", "p", "pi", "f", "O", "e", "e_hat")
_TOO_FAR, _SLIGHT = 0.1, 0.005  # as shares
_TABLE_ERROR = 0.002  # of a probability, from rounding z to two places


class _Failure(NamedTuple):
    """A counterexample, or a reason to let the step pass, or neither if the meaning has no value anywhere."""

    trial: Trial | None = None
    variables: frozenset[sp.Symbol] = frozenset()
    excuse: str = ""


def refuted(meanings: Meanings) -> Verdict:
    """Once no meaning has held. Unless the step is wrong, it is unchecked."""
    step = meanings.step
    usual = "approximation" if step.sign == "≈" else "definition" if step.may_be_a_definition else "equation"
    if excuse := _excuse_at_sight(meanings, usual):
        return unchecked(excuse)
    known = [meaning for meaning in meanings.found if not meaning.claim.ledger.is_opaque]
    alike = [meaning for meaning in known if _has_like_sides(step, meaning.comparison)]
    witnesses = [meaning for meaning in alike if _may_convict(step, meaning.claim)]
    if not witnesses or all(meaning.claim.ledger.has_declined for meaning in alike):
        return unchecked(usual)
    failures: dict[object, _Failure] = {}
    for meaning in (*witnesses, *known):
        if meaning.claim.key not in failures:
            failure = failures[meaning.claim.key] = _failure(meanings, meaning)
            is_void = failure.trial is None and meaning in witnesses and not meaning.claim.ledger.facts
            if failure.excuse or is_void:
                return unchecked(failure.excuse or usual)
    witnesses = [meaning for meaning in witnesses if failures[meaning.claim.key].trial]
    for slip in (fact.slip for meaning in witnesses for fact in meaning.claim.ledger.facts if fact.slip):
        return reasons.carried_forward(slip)
    if not witnesses or step.is_disowned:
        return unchecked("disowned" if witnesses else usual)
    trial, variables, _ = failures[witnesses[0].claim.key]
    assert trial is not None
    return Verdict("wrong", reasons.counterexample(witnesses[0].comparison, trial, variables))


def _excuse_at_sight(meanings: Meanings, usual: str) -> str:
    step, claims = meanings.step, [meaning.claim for meaning in meanings.found]
    if "matrices" in meanings.obstacles:
        return "matrices"
    is_definition = step.may_be_a_definition and not any(claim.is_left_derived for claim in claims)
    if is_definition or step.may_be_an_equation or step.sign == ":=":
        return usual
    if wording.QUALIFIES.search(step.words):
        return "approximation"
    if meanings.obstacles or any(claim.is_unknown for claim in claims):
        return usual if step.may_be_a_definition else next(iter(meanings.obstacles), "unknown function")
    return "unreadable" if step.left.is_doubtful or step.right.is_doubtful else ""


def _may_convict(step: WrittenStep, claim: Claim) -> bool:
    ledger = claim.ledger
    if ledger.is_weak or (step.may_be_a_definition and not claim.is_left_derived):
        return False
    if any(fact.is_law for fact in ledger.facts) and wording.APPROXIMATES.search(step.words):
        return False
    if _may_be_constrained(step, claim):
        return False
    return step.sign != "≈" or not (claim.symbols or ledger.sizes or ledger.facts)


def _may_be_constrained(step: WrittenStep, claim: Claim) -> bool:
    """Our data are arbitrary, but weights add up to 1, and an estimate is made from the data."""
    arrays, nodes = step.setting.shape.arrays, [claim.ledger.nodes[symbol] for symbol in claim.symbols]
    entries = {node.text for node in nodes if node.text in arrays and node.args}
    if not entries:
        return False
    is_estimated = any(
        ("_hat" in node.text or "_bar" in node.text) and not (node.args and node.text in entries)
        for node in nodes
    )
    is_estimated |= any(
        node.text in ("s", "S") and {part.text for part in node.args} & entries for node in nodes
    )
    has_weights = len(entries) > 1 and not entries.isdisjoint(_WEIGHTS)
    has_two_sizes = "N" in claim.ledger.sizes and any(node.text == "n" for node in nodes)
    return is_estimated or has_weights or has_two_sizes or bool(wording.CONSTRAINS_DATA.search(step.words))


def _has_like_sides(step: WrittenStep, comparison: Comparison) -> bool:
    """A symbol that only one side has may have been given a value, or may abbreviate something."""
    claim = comparison.claim
    if step.is_marked:
        return True

    def source(symbol: sp.Symbol) -> str:
        node = claim.ledger.nodes[symbol]
        return node.text + "[]" if node.text in step.setting.shape.arrays and node.args else symbol.name

    left, right = (
        {source(s) for s in side.free_symbols & claim.symbols} for side in (claim.left, claim.right)
    )
    odd = {s for s in claim.symbols if source(s) in left ^ right}
    if not step.is_proportion and not (claim.ledger.lacks_constant and claim.variables):
        return claim.sizes[0] == claim.sizes[1] and not any(map(comparison.matters, odd))
    if not claim.variables and not right <= left:
        return False  # the left may depend on it unseen
    # A kernel that loses a symbol and gains no number has not had data put in.
    has_lost_only = not claim.ledger.facts and _numbers(step.right.likeliest) <= _numbers(step.left.likeliest)
    strangers = (s for s in odd if source(s) in right or not has_lost_only)
    return not odd & claim.variables and not any(comparison.shapes(s, claim.variables) for s in strangers)


def _numbers(node: Node) -> set[str]:
    return {"1", "2", *(part.text for part in node.walk() if part.kind == "number")}


def _failure(meanings: Meanings, meaning: Meaning) -> _Failure:
    step, found = meanings.step, _Failure()
    loose = replace(meaning.claim, domains=meaning.claim.sure_domains)  # a stated range may be an old one
    others = [
        *meanings.with_other_lengths(meaning),
        *([Comparison(loose)] * (loose.key != meaning.claim.key)),
    ]
    for comparison in (meaning.comparison, *others):
        claim = comparison.claim
        if _is_a_rough_answer(step, comparison):
            return _Failure(excuse="approximation")
        stated, liberties = _as_stated(step, claim), _liberties(step, claim)
        for agreement in (*stated, *liberties):
            agreement = agreement._replace(rounded=tuple(claim.ledger.decimals))
            finding, trial = comparison.finding(agreement, is_thorough=True)
            is_stated = any(agreement.relation == own.relation for own in stated)
            if finding == "holds" or (finding == "mixed" and not (claim.is_local and is_stated)):
                return _Failure(excuse="equation" if finding == "mixed" else "approximation")
            if is_stated and comparison is meaning.comparison and found.trial is None:
                found = _Failure(trial, agreement.variables)
    return found


def _is_a_rough_answer(step: WrittenStep, comparison: Comparison) -> bool:
    """As 333 is for 1000/3, 1200 for 1234.5, and 33% for 1/3."""
    gap, claim = comparison.gap(), comparison.claim
    if gap is None or (step.sign == "≈" and gap <= _TOO_FAR):
        return step.sign == "≈"  # what is near 0 depends on the scale
    answer, scale = step.right.likeliest, 1
    if answer.kind == "percent":
        answer, scale = answer.args[0], 100
    if (answer := answer.args[0] if answer.kind == "neg" else answer).kind != "number":
        return False
    left, right = (comparison.value(side, comparison.point(0)) or 0 for side in (claim.left, claim.right))
    error, (whole, _, places) = abs(left - right) * scale, answer.text.partition(".")
    if places:  # terms may have been rounded on the way, or looked up in a table
        is_looked_up = claim.left.has(sp.erf) or any(fact.is_law for fact in claim.ledger.facts)
        return (gap < _SLIGHT and error < 1.5 * 10 ** -len(places)) or (
            is_looked_up and error < _TABLE_ERROR * scale
        )
    is_exact = abs(left * scale - mpmath.nint(left * scale)) < 1e-9 and abs(left * scale) < 1000
    unit = 10 ** (len(whole) - len(whole.rstrip("0")))
    return error <= unit / 2 if step.sign == "≈" else error < unit and gap < _TOO_FAR and not is_exact


def _sets_of_variables(claim: Claim) -> list[frozenset[sp.Symbol]]:
    """With none known, any one symbol on the right may be the variable."""
    own = sorted(claim.right.free_symbols & claim.symbols, key=str)
    return [claim.variables] if claim.variables else [frozenset([symbol]) for symbol in own]


def _may_drop_a_factor(step: WrittenStep, claim: Claim) -> bool:
    return step.may_drop_a_factor or claim.ledger.lacks_constant


def _as_stated(step: WrittenStep, claim: Claim) -> list[Agreement]:
    if not _may_drop_a_factor(step, claim):
        return [Agreement("equal")]
    proportions = [Agreement("proportional", variables) for variables in _sets_of_variables(claim)]
    return proportions or [Agreement("equal")] * (not step.is_proportion)


def _liberties(step: WrittenStep, claim: Claim) -> Iterator[Agreement]:
    may_drop_a_factor = _may_drop_a_factor(step, claim)
    has_logs = sp.Tuple(claim.left, claim.right).has(sp.log)
    if step.is_logarithm or claim.ledger.lacks_term or (has_logs and may_drop_a_factor):
        yield from (
            Agreement("affine" if step.is_proportion else "shifted", own) for own in _sets_of_variables(claim)
        )
    if claim.is_left_derived and claim.variables and step.may_be_a_kernel and not may_drop_a_factor:
        if claim.right.as_independent(*claim.variables, as_Add=False)[0] == 1:
            yield Agreement("proportional", claim.variables)
        others = claim.symbols - claim.variables
        parameters = frozenset(s for s in others if is_a_parameter(variable_of(claim.ledger.nodes[s])))
        if parameters and len(step.variables) > 1:
            yield Agreement("proportional", parameters)
