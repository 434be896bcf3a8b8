"""A step is correct if one of its meanings holds."""

from __future__ import annotations

import itertools

import sympy as sp

from symprior.auditing.judging import reasons
from symprior.auditing.judging.claims import Claim
from symprior.auditing.judging.comparing import Agreement, Comparison, Relation
from symprior.auditing.judging.meanings import Meanings
from symprior.auditing.judging.steps import Verdict, WrittenStep

_LITTLE_EFFORT = 70  # in meanings, for a step that can be confirmed but not convicted
_MOST_EFFORT, _EFFORT_OF_AN_INTEGRAL, _NODES_OF_A_MEANING = 400, 8, 30
_NEAR = 0.01  # for ≈


def confirmed(meanings: Meanings) -> Verdict | None:
    step, tried, effort = meanings.step, set(), 0
    is_safe = step.cannot_be_wrong
    for meaning in meanings:
        claim, comparison = meaning.claim, meaning.comparison
        is_safe |= claim.is_unknown
        if effort > (_LITTLE_EFFORT if is_safe else _MOST_EFFORT):
            meanings.obstacles.append("unknown function" if is_safe else "out of time")
            return None
        effort += 1 + claim.work // _NODES_OF_A_MEANING
        if claim.key in tried or (claim.is_lopsided and not step.is_proportion):
            continue
        tried.add(claim.key)
        effort += _EFFORT_OF_AN_INTEGRAL if comparison.is_numerical else 1
        agreement = _agreement(step, comparison)
        if agreement and all(_agreement(step, other) for other in meanings.with_other_lengths(meaning)):
            return Verdict("correct", reasons.confirmation(comparison, agreement))
    return None


def _agreement(step: WrittenStep, comparison: Comparison) -> Agreement | None:
    claim = comparison.claim
    variables, roundings = claim.variables or _likely_variables(claim), dict.fromkeys([(), _rounded(claim)])
    for relation, rounded in itertools.product(_relations(step, claim), roundings):
        agreement = Agreement(relation, variables, rounded)
        if (relation == "equal" or variables) and comparison.finding(agreement)[0] == "holds":
            return agreement
    gap = comparison.gap() if step.sign == "≈" else None
    return Agreement("near") if gap is not None and gap < _NEAR else None


def _relations(step: WrittenStep, claim: Claim) -> list[Relation]:
    if claim.ledger.has_free_constant:
        return ["shifted", "proportional"]
    if not step.is_proportion:
        return ["equal"]
    return ["equal", "proportional", "shifted"] if step.is_logarithm else ["equal", "proportional"]


def _likely_variables(claim: Claim) -> frozenset[sp.Symbol]:
    """With no head to go by: θ, or else all the symbols on the right."""
    own = frozenset(claim.right.free_symbols & claim.symbols)
    return frozenset(s for s in own if claim.ledger.nodes[s].text == "theta") or own


def _rounded(claim: Claim) -> tuple[sp.Symbol, ...]:
    """0.5 is seldom short for 0.53 unless it is the answer, nor 0.95 for 0.953 unless it is being worked out."""
    decimals, found = claim.ledger.decimals, []
    is_answer = not claim.right.is_Add and len(decimals.keys() & claim.right.free_symbols) == 1
    for symbol, decimal in decimals.items():
        fewest_digits = (
            (1 if is_answer else 2) if claim.right.has(symbol) else 2 if claim.left == symbol else 3
        )
        found += (
            [symbol]
            if decimal.digits >= fewest_digits or (decimal.digits > 1 and decimal.unit.q > 100)
            else []
        )
    return tuple(found)
