"""Marking a person's answer, their chain of lines, or their own form of a derived line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.api import matrix_marking
from symprior.api.density import Density
from symprior.api.derivation import Derivation, Verdict, calling, judged, require
from symprior.api.reading import answers, inputs
from symprior.api.reading.chains import ChainReader
from symprior.api.reading.inputs import FormulaLike, TableLike
from symprior.api.results import Region, Result
from symprior.core.errors import InputError
from symprior.core.questions import OfWork
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.inference.linear import marking as of_matrices
from symprior.inference.marking.answers import Marking
from symprior.inference.marking.chains import check_chain
from symprior.inference.marking.rewording import reworded
from symprior.parsing import lines as text_lines

MOST_LINES = 500
_DENIALS = ("none", "does not exist", "undefined", "infinite")


def check_answer(result: Result | Region, claim: object, *, time_limit: float | None = None) -> Verdict:
    """Whether `claim`, a formula or a named family, is the result in some form.

    A prior known up to a constant, a claim that starts with ∝, and a bare kernel offered for a posterior
    need only be a positive multiple. A decimal need only be right to its last digit.
    """
    result = result.result if isinstance(result, Region) else result
    require(result, Result, "check_answer needs a result or a Density first, not {}.")

    def judge(run: Run) -> Record:
        marking = None if result.context.spaces else Marking(result.record, run)
        answer, is_marked = claim.joint if isinstance(claim, Density) else claim, False
        if isinstance(claim, str):
            answer, is_marked = text_lines.parse_answer(
                inputs.vocabulary_of(run.context if marking else result.context).as_text(claim),
                may_be_proportional=isinstance(result, Density),
            )
        if marking is None:
            return matrix_marking.check_answer(result, answer, run, is_marked=is_marked)
        if answer is sp.oo or (
            isinstance(answer, str) and not is_marked and answer.strip().lower() in _DENIALS
        ):
            return marking.judge_denial()
        if (
            isinstance(result, Density)
            and (law := answers.read_law(answer, marking.variables, run.context)) is not None
        ):
            return marking.judge_law(answers.on_its_support(law, run), answers.decimals_of_law(answer, law))
        if result.record.topic == "sufficient":
            return marking.judge_statistic(
                answers.read_formulas(answer, marking, run, may_differ_in_size=True)[0]
            )
        return marking.judge_formulas(*answers.read_formulas(answer, marking, run), is_kernel=is_marked)

    return judged("answer", time_limit, judge, result, claim)


def check_steps(
    lines: str | Sequence[text_lines.Entry], *, over: TableLike = None, known: TableLike = None,
    time_limit: float | None = None,
) -> Verdict:  # fmt: skip
    """Whether each line follows from the one before. ∝ may drop only factors that are free of `over`.

    A line is text such as "= n/(p*(1-p))" or "∝ p^y", a SymPy formula, or a pair such as ("∝", p**y).
    """

    def judge(run: Run) -> Record:
        entries = lines.splitlines() if isinstance(lines, str) else list(lines)
        if len(entries) > MOST_LINES:
            raise InputError(f"A chain may have at most {MOST_LINES} lines, not {len(entries):,}.")
        inputs.refuse_namesakes(over, known)
        declarations = inputs.Declarations(has_entries=True)
        declarations.add_table(text_lines.as_entries(known, entries), "known")
        variables = declarations.add_table(text_lines.as_entries(over, entries), "parameter")
        context = declarations.context(*(entry for entry in entries if isinstance(entry, sp.Basic)))
        links = list(text_lines.links_of(entries, inputs.vocabulary_of(context)))
        written, own = ChainReader(run).read(links), tuple(map(context.adopt, variables))
        if context.spaces:
            return of_matrices.check_chain(written, own, context, run)
        run.ask(OfWork(run.topic, len(links)), context)
        if context.declarations:
            run.remark("symbols", symbols=context.members(context.declarations))
        return check_chain(written, own, run)

    return judged("chain", time_limit, judge, lines)


def with_own_forms(derivation: Derivation, forms: Sequence[tuple[int, Step, FormulaLike]]) -> Derivation:
    """A copy in which some lines, each given with its number on the page, have their author's formula."""
    steps = list(derivation.steps)
    for number, step, form in forms:
        with calling("answer", None):
            steps[step.id] = reworded(number, step, inputs.formula_in(form, step.context))
    return Derivation(replace(derivation.record, steps=tuple(steps)))
