"""Marking a person's answer against a derived one."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.kernels import depends
from symprior.algebra.products import product
from symprior.algebra.refutation import counterexample
from symprior.base import clock
from symprior.base.derivation import Claim, Verdict, Witness
from symprior.base.display import Label, NamedLaw, Relation
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import Inverse
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.inference import slips
from symprior.parsing.formulas import Reader
from symprior.parsing.tables import Table
from symprior.probability import inputs
from symprior.probability.density import Density
from symprior.probability.laws import names_a_family
from symprior.probability.results import Result, members, published

_LEFT_SIDE = re.compile(r"^\s*[^\W\d]\w*(\([\w\s,|^²]*\))?\s*(=|(?=∝))")  # I(p) = ...
_NOTHING = re.compile(r"\s*(none|does not exist|undefined|infinite)\s*", re.IGNORECASE)


def check_answer(result: Result, claim: Any, *, time_limit: float = clock.DEFAULT_TIME_LIMIT) -> Verdict:
    """Whether `claim`, a formula or a named family, is the result in some form.

    A prior known up to a constant, a claim that starts with ∝, and a bare kernel offered for a posterior
    need only be proportional.
    """

    given = claim

    def judge(work: Work) -> Verdict:
        if not isinstance(result, Result):
            raise InputError(f"check_answer needs a result or a Density first, not {type(result).__name__}.")
        scope = work.scope = result.scope.assuming(*positive_parts(result.requirements))
        names = [step.claim.name for step in result.derivation.steps if step.claim.name is not None]
        name = result.name if isinstance(result, Density) else names[-1] if names else Label.named("answer")
        work.add("derived", Claim("given", result.formula, name))
        claim = _LEFT_SIDE.sub(lambda m: " " * len(m[0]), given) if isinstance(given, str) else given
        if claim is sp.oo or (isinstance(claim, str) and _NOTHING.fullmatch(claim)):
            witness, _ = counterexample(_entries(result.formula)[0] ** 2 + 1, sp.S.Zero, scope)
            work.remark("answer-exists")
            point = witness.points if witness else ()
            return work.verdict(
                "refuted", published(Witness(point, slip="the result taken not to exist"), scope)
            )
        if isinstance(result, Density):
            return _judge_density(result, claim, work)
        claimed = _read_entries(claim, result, scope)
        work.add(
            "claimed",
            Claim(
                "given",
                sp.ImmutableMatrix(*result.formula.shape, claimed) if len(claimed) > 1 else claimed[0],
                Label.named("claim"),
            ),
        )
        open_ = [
            (c, r)
            for c, r in zip(claimed, _entries(result.formula), strict=True)
            if not are_equal(c, r, scope)
        ]
        return _conclude(open_, None, result, work)

    return judged("answer", time_limit, judge)


def _entries(formula: Any) -> list[sp.Expr]:
    return list(formula) if isinstance(formula, sp.MatrixBase) else [formula]


def _read_entries(claim: Any, result: Result, scope: Scope) -> list[sp.Expr]:
    count = len(_entries(result.formula))
    if isinstance(claim, str) and count > 1:
        reader = Reader(claim, inputs.vocabulary_of(scope).complete())
        items = reader.items()
        while len(items) < count and all(item.data == "group" for item in items):  # [[a, b], [c, d]]
            items = [part for item in items for part in item.children[1:-1]]
        claim = [reader.formula(item) for item in items]
    parts = sp.flatten(claim) if isinstance(claim, list | tuple | sp.MatrixBase) else [claim]
    if len(parts) != count:
        raise InputError(f"The result has {count} entries, and the claim {len(parts)}.")
    return [_in_our_terms(part, result, scope) for part in parts]


def _in_our_terms(claim: Any, result: Result, scope: Scope) -> sp.Expr:
    """A claim may use the old variables of a map, or spell out a statistic that the result has named."""
    steps = [s for s in result.derivation.steps if isinstance(s.claim.evidence, Inverse)]
    if len(steps) == 1:
        wider = steps[0].scope
        return scope.adopt(
            inputs.formula_in(claim, wider).xreplace(
                {wider.adopt(x): v for x, v in steps[0].claim.evidence.inverse.items()}
            )
        )
    if isinstance(claim, sp.Basic):
        sums = {
            d.meaning: s
            for s, d in scope.declarations.items()
            if d.meaning is not None and not d.meaning.is_number
        }
        named = lambda e: next((s for m, s in sums.items() if scope.adopt(e).dummy_eq(scope.adopt(m))), e)  # noqa: E731
        claim = claim.replace(lambda e: isinstance(e, sp.Sum), named)
    return inputs.formula_in(claim, scope)


def _judge_density(result: Density, claim: Any, work: Work) -> Verdict:
    scope, variables = work.scope, result.variables
    is_kernel = result.up_to_constant
    if isinstance(claim, str) and (marked := re.match(r"\s*(∝|propto\b)", claim)):
        claim, is_kernel = " " * marked.end() + claim[marked.end() :], True
    declarations = inputs.Declarations(scope)
    declarations.add_table(Table({scope.declarations[x].symbol: None for x in variables}), "parameter")
    if isinstance(claim, NamedLaw) or (
        isinstance(claim, str) and names_a_family(claim, declarations, "parameter")
    ):
        claim = Density.declared(claim, declarations)
    if isinstance(claim, Density) and _is_same_law(claim.family, result.family, scope):
        work.remark("answer-right")
        return work.verdict("proved")
    if isinstance(claim, Density):
        numbers = {
            s: d.meaning
            for s, d in claim.scope.declarations.items()
            if d.meaning is not None and s.name not in scope.named
        }
        scope = work.scope = scope.merged(Scope({s: claim.scope.declarations[s] for s in numbers}))
        claimed, is_kernel = inputs.formula_in(claim.formula, scope), True
        if (witness := _support_witness(claim, result, scope)) is not None:
            work.remark("answer-wrong-support", support=members(variables, scope))
            return work.verdict("refuted", witness)
    else:
        claimed = _in_our_terms(claim, result, scope)
        has_constant = any(not depends(factor, variables) for factor in sp.Mul.make_args(claimed))
        is_kernel |= result.derivation.topic in ("posterior", "maxent") and not has_constant
    work.add("claimed", Claim("given", claimed, Label.named("claim")), up_to_constant=is_kernel)
    right = result.formula
    if is_kernel:
        constant = constant_factor(claimed / right, variables, scope)
        if constant is not None and product(constant, scope).number < 0 and constant.is_negative:
            return _conclude([(claimed, right)], None, result, work, slip="wrong sign")
        is_right = constant is not None and constant != 0
    else:
        is_right = are_equal(claimed, right, scope)
    return _conclude([] if is_right else [(claimed, right)], variables if is_kernel else None, result, work)


def _is_same_law(a: NamedLaw | None, b: NamedLaw | None, scope: Scope) -> bool:
    """This sees through named numbers, which the algebra takes for symbols."""
    if a is None or b is None or a.name != b.name or a.name.startswith("Truncated"):
        return False
    theirs, ours = (scope.adopt(sp.Tuple(*law.args.values())) for law in (a, b))
    return not sp.Tuple(theirs, ours).has(sp.Float) and are_equal(theirs, ours, scope)


def _support_witness(claim: Density, result: Density, scope: Scope) -> Witness | None:
    for x in result.variables:
        theirs, ours = claim.scope[claim.scope.adopt(x)].map(scope.adopt), scope[x]
        if theirs.discrete != ours.discrete:
            return Witness(({scope.declarations[x].symbol: ours.low},))
        for a, b in ((theirs.low, ours.low), (theirs.high, ours.high)):
            if a != b and (a.is_infinite or b.is_infinite or counterexample(a, b, scope)[0] is not None):
                return published(Witness(({x: b},), (a,), (b,)), scope)
    return None


def _conclude(
    open_: list[tuple[sp.Expr, sp.Expr]],
    variables: tuple[sp.Symbol, ...] | None,
    result: Result,
    work: Work,
    slip: str | None = None,
) -> Verdict:
    scope = work.scope
    if not open_:
        work.remark("answer-right" if variables is None else "answer-right-kernel")
        return work.verdict("proved")
    for claimed, right in open_:
        witness, _ = counterexample(claimed, right, scope, variables, result.requirements, tries=24)
        if witness is not None:
            with clock.optional():
                slip = slip or _slip(claimed, right, variables, result, scope)
            return refutation("answer-wrong", replace(witness, slip=slip), variables, work)
    raise UndecidedError(
        "The claim agrees with the result at every point tried, but was not proved equal to it."
    )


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


def refutation(rule: str, witness: Witness, variables: tuple[sp.Symbol, ...] | None, work: Work) -> Verdict:
    """State a counterexample: the claim is on the left of the witness, and what is right on its right."""
    shown = published(witness, work.scope)
    places = [
        tuple(Relation(x, "=", sp.Float(value)) for x, value in point.items()) for point in shown.points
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
