"""Marking a person's answer against a derived one."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.identities import are_equal
from symprior.algebra.kernels import depends
from symprior.algebra.pointwise import Pointwise
from symprior.algebra.refutation import counterexample
from symprior.analysis.comparison import compare
from symprior.analysis.same_support import support_witness
from symprior.core import clock
from symprior.core.arrays import Blocks, entries_in
from symprior.core.claims import (
    ByTheorem,
    Define,
    Disputed,
    Equal,
    HasDensity,
    HasValue,
    Line,
    Proportional,
    Varies,
)
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Assumed, Label, Relation, entries_of, number_or_matrix
from symprior.core.errors import UndecidedError
from symprior.core.functions import unspecified_densities
from symprior.core.joint import Joint
from symprior.core.questions import OfWork
from symprior.core.record import Record, Step
from symprior.core.repeats import outermost, spelt_out
from symprior.core.run import Run
from symprior.core.sizes import as_short_decimal
from symprior.core.witness import Witness
from symprior.inference.marking import slips
from symprior.inference.marking.factors import are_one_to_one, may_be_another_form
from symprior.inference.marking.rounding import rounded_from
from symprior.inference.marking.working_out import worked_out
from symprior.numeric.columns import Columns
from symprior.numeric.publishing import published
from symprior.numeric.quadrature import TRUSTED_ERROR
from symprior.parsing.formulas import Places
from symprior.probability import families
from symprior.probability.recognition import as_member


class Marking:
    """Each judgement takes a claim that has been read in the run's context."""

    def __init__(self, record: Record, run: Run) -> None:
        self.record, self.run, answer = record, run, record.steps[-1].claim
        self.density = answer.density if isinstance(answer, HasDensity) else None
        right = self.density or record.answer(HasValue)
        context = self.density.context if self.density else record.steps[-1].context
        formula = right.formula.typical if isinstance(right.formula, Blocks) else right.formula
        self.formula, *conditions = (in_full(part, context) for part in (formula, *right.conditions))
        meanings = {s: d.meaning for s, d in context.declarations.items() if d.meaning is not None}
        # An unspecified density's regularity is part of the question, and no doubt about the answer.
        self.conditions = tuple(c for c in conditions if not unspecified_densities(c.xreplace(meanings)))
        self.variables = self.density.variables if self.density else ()
        self.assumed = tuple(c for c in self.conditions if isinstance(c, Assumed))
        run.ask(OfWork(run.topic, right=self.formula), context.assuming(*positive_parts(self.conditions)))
        lines = (*record.claims(Line), *(record.steps[k].claim for k in record.steps[-1].premises))
        names = [
            Label.named("answer"),
            *(c.name for c in lines if isinstance(c, Line) and c.name is not None),
        ]
        self.name = context.adopt(self.density.name if self.density else names[-1])
        # Its numbers then have an error, as those of an integral have.
        self.is_searched = any(_is_searched(line) for line in record.claims(ByTheorem))
        run.add("derived", Define(self.formula, self.name))

    def judge_denial(self) -> Record:
        """Against the claim that there is no such thing, any point at which the result has a value will do."""
        if self.assumed:
            raise UndecidedError("The result exists only under an assumption that was not proved.")
        size = entries_of(self.formula)[0] ** 2 + 1
        witness, _ = counterexample(size, sp.S.Zero, self.run.context, conditions=self.conditions)
        self.run.remark("answer-exists")
        denied = Witness(witness.points if witness else (), slip="the result taken not to exist")
        return self.run.decided("refuted", witness=denied)

    def judge_law(self, theirs: Joint, places: Places) -> Record:
        """A density with a support of its own, and perhaps a family."""
        run, ours = self.run, Joint.of(self.formula, self.variables, self.run.context)
        witness = support_witness(theirs, ours)
        rounded = self._by_arguments(theirs, places) if witness is None or any(places.values()) else None
        if rounded or (rounded is not None and witness is None):
            run.remark("answer-rounded" if rounded else "answer-right", values=rounded)
            same = Proportional(run.context.adopt(theirs.formula), source=self.name, variables=self.variables)
            return run.affirmed([] if rounded else [run.establish(same)], self.assumed)
        if witness is not None:
            run.remark("answer-wrong-support", support=run.context.members(self.variables))
            return run.decided("refuted", witness=witness)
        return self.judge_formulas([run.context.adopt(theirs.formula)], places, is_kernel=True)

    def _by_arguments(self, theirs: Joint, places: Places) -> tuple[sp.Float, ...] | None:
        """If each argument of the family is right, exactly or to its digits: the true values of the rounded ones."""
        if len(theirs.laws) != 1 or self.formula.has(*NUMERICAL):
            return None
        (law,), context, rounded = theirs.laws, self.run.context, []
        family = families.find(law.family.name, len(law.variables))
        assert family is not None
        if (
            found := as_member(self.formula, family, tuple(map(context.adopt, law.variables)), context)
        ) is None:
            return None
        for key, claimed in law.family.args.items():
            right = family.value_of(key, found.arguments)
            if (
                self.is_searched
                or compare(claimed, right, None, Pointwise(context, context)).condition is None
            ):
                if (truth := rounded_from(claimed, right, places, context, self.is_searched)) is None:
                    return None
                rounded.append(truth)
        return tuple(rounded)

    def judge_formulas(self, claims: Sequence[sp.Expr], places: Places, *, is_kernel: bool = False) -> Record:
        """One for each entry of the result. A bare kernel offered for a posterior need only be a multiple of it."""
        run, context, own = self.run, self.run.context, self.variables
        if self.density is not None:
            is_bare = all(depends(factor, own) for factor in sp.Mul.make_args(claims[0]))
            is_kernel |= self.density.up_to_constant or (
                is_bare and self.record.topic in ("posterior", "maxent")
            )
        shown = sp.ImmutableMatrix(*self.formula.shape, claims) if len(claims) > 1 else claims[0]
        run.add("claimed", Define(shown, theirs := Label.named("claim")), up_to_constant=is_kernel)
        variables = own if is_kernel else None
        setting = Pointwise(context, context, ignored=[x for x in own if not context[x].discrete])
        rounded, conditions, is_open = [], [], False
        for typed, right in zip(claims, entries_of(self.formula), strict=True):
            claimed = worked_out(typed, context)
            found = compare(claimed, right, variables, setting, self.conditions, ours_is_a_density=bool(own))
            is_searched = self.is_searched and (right.has(sp.Float) or self.density is not None)
            if found.condition is not None and not is_searched:
                conditions.append(found.condition)
            elif (
                variables is None
                and (truth := rounded_from(typed, right, places, context, is_searched)) is not None
            ):
                rounded.append(truth)
            elif (witness := found.witness) is not None and not (
                is_searched and _is_within_the_error(witness)
            ):
                self._require_one_form(claims)
                slip = witness.slip or clock.if_quick(functools.partial(self._slip, typed, right, variables))
                line = run.establish(Disputed(theirs, source=self.name, variables=variables or ()))
                return refutation("answer-wrong", line, claimed, right, replace(witness, slip=slip), run)
            else:
                is_open = True
        if is_open:
            raise UndecidedError(
                "The claim agrees with the result at every point tried, but was not proved equal to it."
            )
        rule = "answer-rounded" if rounded else "answer-right-kernel" if is_kernel else "answer-right"
        how = "numerical integration" if self.formula.has(*NUMERICAL) else None
        run.remark(rule, values=tuple(rounded), how="a numerical search" if self.is_searched else how)
        same = following(theirs, self.name, variables, sp.And(*conditions))
        return run.affirmed([] if rounded else [run.establish(same)], (*conditions, *self.assumed))

    def _require_one_form(self, claims: Sequence[sp.Expr]) -> None:
        """Before a claim is called wrong for differing from the result."""
        ours, context = entries_of(self.formula), self.run.context
        if self.record.topic == "exponential-family" and may_be_another_form(
            claims, ours, self.record, context
        ):
            raise UndecidedError(
                "The claim differs from this part by a linear change. Whether it is right turns on the other parts."
            )

    def judge_statistic(self, claims: Sequence[sp.Expr]) -> Record:
        """Any one-to-one function of a minimal sufficient statistic is another, so none is refuted for differing."""
        run, ours = self.run, entries_of(self.formula)
        worked = [worked_out(claim, run.context) for claim in claims]
        run.add("claimed", Define(number_or_matrix(claims), Label.named("claim")))
        is_the_same = len(worked) == len(ours) and all(
            map(are_equal, worked, ours, [run.context] * len(ours))
        )
        if not (is_the_same or are_one_to_one(worked, ours, self.record, run.context)):
            raise UndecidedError("The claim was not shown to be a one-to-one function of this statistic.")
        run.remark("answer-right" if is_the_same else "answer-one-to-one")
        return run.affirmed([], self.assumed)

    def _slip(self, claimed: sp.Expr, right: sp.Expr, variables: tuple[sp.Symbol, ...] | None) -> str | None:
        context, own = self.run.context, self.variables
        candidates = [*slips.of_map(self.record, right, context), *slips.algebraic(right, own, context)]
        found = None if variables else slips.named_slip(claimed, candidates, None, context)
        if found is None and own:  # a slip in the kernel changes the constant too
            if counterexample(claimed, right, context, own)[0] is None:
                return "wrong constant"
            found = slips.named_slip(claimed, candidates, own, context)
        if found is None and self.record.topic == "fisher":
            found = slips.named_slip(claimed, slips.of_information(self.record, context), None, context)
        return found


def _is_searched(line: ByTheorem) -> bool:
    return line.theorem in ("highest", "level-set") and bool(line.value.has(sp.Float))


def _is_within_the_error(witness: Witness) -> bool:
    """Of a search, with room for what a density's exponent makes of it."""
    pairs = zip(witness.left, witness.right, strict=True)
    return all(abs(a - b) <= 50 * TRUSTED_ERROR * abs(b) for a, b in pairs)


def in_full(formula: sp.Basic, context: Context) -> sp.Basic:
    """With no abbreviation, since a claim may be written in the sums behind one. Observed sums are numbers."""
    formula = spelt_out(formula.xreplace(context.abbreviations), context)
    if not context.has_data:
        return formula
    columns = Columns(context)
    known = (part for part in (*outermost(formula), *entries_in(formula)) if columns.has_numbers_for(part))
    return formula.xreplace({part: as_short_decimal(float(columns.value(part))) for part in known})


def following(
    value: sp.Expr, source: sp.Expr | None, variables: tuple[sp.Symbol, ...] | None, condition: sp.Basic,
    name: Label | None = None,
) -> Line:  # fmt: skip
    kind = Equal if variables is None else Proportional
    return kind(value, name, source, variables=variables or (), conditions=parts_of(condition))


def refutation(rule: str, line: Step, claimed: sp.Expr, right: sp.Expr, witness: Witness, run: Run) -> Record:
    """A counterexample to `line`. The claim is on the left of the witness, and what is right on its right."""
    points = published(witness, run.context).points
    places = [
        tuple(Relation(x, "=", sp.Float(value.evalf())) for x, value in point.items()) for point in points
    ]
    notes: dict[str, object] = {"slip": witness.slip, "line": witness.line}
    if len(places) == 1:
        gap = claimed - right
        notes |= {"point": places[0], "claimed": witness.left[0], "derived": witness.right[0]}
    else:
        rule, gap = rule + "-shape", claimed / right
        first, second = (a / b if b else sp.oo for a, b in zip(witness.left, witness.right, strict=True))
        moved = tuple(r for r in places[1] if r not in places[0])
        notes |= {"first": places[0], "second": moved, "first_value": first, "second_value": second}
    run.remark(rule, minor=False, **notes)
    return run.decided("refuted", [line, run.establish(Varies(gap, witness.points))], witness)
