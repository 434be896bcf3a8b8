"""Marking a person's answer against a derived one."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends
from symprior.algebra.pointwise import Pointwise
from symprior.algebra.refutation import counterexample
from symprior.base import clock
from symprior.base.data_product import NUMERICAL
from symprior.base.derivation import Claim, Verdict, Witness
from symprior.base.display import Label, Relation
from symprior.base.errors import InputError, UndecidedError
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.inference import claims, slips
from symprior.inference.comparison import compare
from symprior.inference.rounding import rounded_from
from symprior.inference.same_support import Supported, support_witness
from symprior.inference.working_out import worked_out
from symprior.parsing.formulas import Places
from symprior.probability import families
from symprior.probability.density import Density
from symprior.probability.recognition import as_member
from symprior.probability.results import Result, affirmed, members, published

_LEFT_SIDE = re.compile(r"^\s*[^\W\d]\w*(\([\w\s,|^²]*\))?\s*(=|(?=∝))")  # I(p) = ...
_NOTHING = re.compile(r"\s*(none|does not exist|undefined|infinite)\s*", re.IGNORECASE)


def check_answer(result: Result, claim: Any, *, time_limit: float = clock.DEFAULT_TIME_LIMIT) -> Verdict:
    """Whether `claim`, a formula or a named family, is the result in some form.

    A prior known up to a constant, a claim that starts with ∝, and a bare kernel offered for a posterior
    need only be a positive multiple. A decimal need only be right to its last digit.
    """

    def judge(work: Work) -> Verdict:
        if not isinstance(result, Result):
            raise InputError(f"check_answer needs a result or a Density first, not {type(result).__name__}.")
        work.scope = result.scope.assuming(*positive_parts(result.requirements))
        names = [step.claim.name for step in result.derivation.steps if step.claim.name is not None]
        name = result.name if isinstance(result, Density) else names[-1] if names else Label.named("answer")
        work.add("derived", Claim("given", result.formula, name))
        answer = _LEFT_SIDE.sub(lambda m: " " * len(m[0]), claim) if isinstance(claim, str) else claim
        if answer is sp.oo or (isinstance(answer, str) and _NOTHING.fullmatch(answer)):
            return _judge_denial(result, work)
        if isinstance(result, Density):
            return _judge_density(result, answer, work)
        claimed, places = claims.read_formulas(answer, result, work)
        shown = sp.ImmutableMatrix(*result.formula.shape, claimed) if len(claimed) > 1 else claimed[0]
        work.add("claimed", Claim("given", shown, Label.named("claim")))
        pairs = list(zip(claimed, claims.entries(result.formula), strict=True))
        return _conclude(pairs, None, places, result, work)

    return judged("answer", time_limit, judge)


def _judge_denial(result: Result, work: Work) -> Verdict:
    """Against the claim that there is no such thing, any point at which the result has a value will do."""
    if result.assumed:
        raise UndecidedError("The result exists only under an assumption that was not proved.")
    size = claims.entries(result.formula)[0] ** 2 + 1
    witness, _ = counterexample(size, sp.S.Zero, work.scope, conditions=result.requirements)
    work.remark("answer-exists")
    denied = Witness(witness.points if witness else (), slip="the result taken not to exist")
    return work.verdict("refuted", published(denied, work.scope))


def _judge_density(result: Density, claim: Any, work: Work) -> Verdict:
    variables, is_kernel = result.variables, result.up_to_constant
    if isinstance(claim, str) and (marked := re.match(r"\s*(∝|propto\b)", claim)):
        claim, is_kernel = " " * marked.end() + claim[marked.end() :], True
    if (law := claims.read_law(claim, result, work.scope)) is not None:
        places = claims.decimals_of_law(claim, law)
        theirs = claims.on_its_support(law, work)
        witness = support_witness(theirs, Supported(result.formula, work.scope), [x.name for x in variables])
        if (verdict := _by_arguments(law, places, result, work, is_exact=witness is None)) is not None:
            return verdict
        if witness is not None:
            work.remark("answer-wrong-support", support=members(variables, work.scope))
            return work.verdict("refuted", witness)
        claimed, is_kernel = work.scope.adopt(theirs.formula), True
    else:
        (claimed,), places = claims.read_formulas(claim, result, work)
        has_constant = any(not depends(factor, variables) for factor in sp.Mul.make_args(claimed))
        is_kernel |= result.derivation.topic in ("posterior", "maxent") and not has_constant
    work.add("claimed", Claim("given", claimed, Label.named("claim")), up_to_constant=is_kernel)
    return _conclude([(claimed, result.formula)], variables if is_kernel else None, places, result, work)


def _by_arguments(
    claim: Density, places: Places, result: Density, work: Work, *, is_exact: bool
) -> Verdict | None:
    """The verdict, if the claim names a family and each argument is right, exactly or to its digits."""
    if len(claim.laws) != 1 or not (is_exact or any(places.values())) or result.formula.has(*NUMERICAL):
        return None
    ((variables, law),), scope = claim.laws, work.scope
    family = families.find(law.name, len(variables))
    assert family is not None
    if (found := as_member(result.formula, family, tuple(map(scope.adopt, variables)), scope)) is None:
        return None
    rounded = []
    for key, value in law.args.items():
        claimed, right = claims.in_our_terms(value, work), family.value_of(key, found.arguments)
        if compare(claimed, right, None, Pointwise(work.scope, work.scope)).condition is None:
            if (truth := rounded_from(claimed, right, places, work.scope)) is None:
                return None
            rounded.append(truth)
    if not (is_exact or rounded):
        return None
    work.remark("answer-rounded" if rounded else "answer-right", values=tuple(rounded))
    return affirmed(work, result.assumed)


def _conclude(
    pairs: list[tuple[sp.Expr, sp.Expr]],
    variables: tuple[sp.Symbol, ...] | None,
    places: Places,
    result: Result,
    work: Work,
) -> Verdict:
    """Each pair holds a claimed formula and the right one."""
    scope, own = work.scope, result.variables if isinstance(result, Density) else ()
    setting = Pointwise(scope, scope, ignored=[x for x in own if not scope[x].discrete])
    rounded, conditions, is_open = [], [], False
    for claimed, right in pairs:
        found = compare(
            worked_out(claimed, scope),
            right,
            variables,
            setting,
            result.requirements,
            ours_is_a_density=bool(own),
        )
        if found.condition is not None:
            conditions.append(found.condition)
        elif variables is None and (truth := rounded_from(claimed, right, places, scope)) is not None:
            rounded.append(truth)
        elif (witness := found.witness) is not None:
            with clock.optional():
                witness = replace(
                    witness, slip=witness.slip or _slip(claimed, right, variables, result, scope)
                )
            return refutation("answer-wrong", witness, work)
        else:
            is_open = True
    if is_open:
        raise UndecidedError(
            "The claim agrees with the result at every point tried, but was not proved equal to it."
        )
    rule = "answer-rounded" if rounded else "answer-right" if variables is None else "answer-right-kernel"
    work.remark(
        rule, values=tuple(rounded), how="numerical integration" if result.formula.has(*NUMERICAL) else None
    )
    return affirmed(work, (*conditions, *result.assumed))


def _slip(
    claimed: sp.Expr, right: sp.Expr, variables: tuple[sp.Symbol, ...] | None, result: Result, scope: Scope
) -> str | None:
    own = result.variables if isinstance(result, Density) else ()
    candidates = [*slips.of_map(result.derivation, right, scope), *slips.algebraic(right, own, scope)]
    found = None if variables else slips.named_slip(claimed, candidates, None, scope)
    if found is None and own:  # a slip in the kernel changes the constant too
        if counterexample(claimed, right, scope, own)[0] is None:
            return "wrong constant"
        found = slips.named_slip(claimed, candidates, own, scope)
    if found is None and result.derivation.topic == "fisher":
        found = slips.named_slip(claimed, slips.of_information(result.derivation, scope), None, scope)
    return found


def refutation(rule: str, witness: Witness, work: Work) -> Verdict:
    """State a counterexample: the claim is on the left of the witness, and what is right on its right."""
    shown = published(witness, work.scope)
    places = [
        tuple(Relation(x, "=", sp.Float(value.evalf())) for x, value in point.items())
        for point in shown.points
    ]
    notes = {"slip": witness.slip, "line": witness.line}
    if len(places) == 1:
        work.remark(rule, point=places[0], claimed=witness.left[0], derived=witness.right[0], **notes)
    else:
        first, second = (a / b if b else sp.oo for a, b in zip(witness.left, witness.right, strict=True))
        moved = tuple(r for r in places[1] if r not in places[0])
        work.remark(
            rule + "-shape", first=places[0], second=moved, first_value=first, second_value=second, **notes
        )
    return work.verdict("refuted", shown)
