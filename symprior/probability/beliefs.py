"""Opening a derivation with a density, and closing one with a density or a value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import sympy as sp

from symprior.algebra.conditions import where_defined
from symprior.core.arrays import stem
from symprior.core.claims import Assume, HasDensity, HasLaw, HasValue
from symprior.core.contents import has, nodes_in
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Held, Label, NamedLaw, Relation, plain
from symprior.core.joint import Belief, Factor
from symprior.core.questions import OfDensity
from symprior.core.record import Record, Step
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.numeric.crosscheck import value_at
from symprior.numeric.quadrature import Inaccurate, estimate_of
from symprior.probability.describing import stated_lines
from symprior.probability.families import find, special_case
from symprior.probability.negativity import require_nonnegative
from symprior.probability.proper_lines import is_a_law
from symprior.probability.textbook import as_named

_LEAST_ERROR = 1e-12  # below it, rounding matters as much
_LARGEST_RELATIVE_ERROR = 1e-3


def introduce(density: Belief, run: Run, rule: str = "given-density") -> sp.Expr:
    """Add the set-up and the formula, and return the formula."""
    if density.name.kind == "weight":
        return run.establish(Assume(sp.S.One, run.context.adopt(density.name))).output
    points = {x: domain.low for x, domain in density.domains.items() if domain.low == domain.high}
    if rule == "prior" and len(points) == len(density.variables) and density.formula == 1:
        run.remark("point-prior", values=tuple(Relation(x, "=", value) for x, value in points.items()))
        return run.add("given", Assume(sp.S.One, run.context.adopt(density.name)), minor=True).output
    describe(density, run, rule)
    claim = Assume(
        run.context.adopt(density.as_shown or as_named(density, run.context)), run.context.adopt(density.name)
    )
    is_a_kernel = rule == "prior" and not density.is_normalised and not _is_a_proper_law(density)
    run.add("given", claim, up_to_constant=density.up_to_constant or is_a_kernel)
    return run.context.adopt(density.formula)


def describe(density: Belief, run: Run, rule: str) -> None:
    own = density.context
    drawn = (x for factor in density.factors for x in factor.variables if density.arrays)
    constants = own.ordered(own.behind(density.constants).difference(drawn, density.arrays))
    given = tuple(density.name.given)
    laws = tuple(
        Relation(Label.named("conditional", law.variables, given), "~", law.family) for law in density.laws
    )
    has_lines = len(density.factors) > max(len(laws), 1) or any(f.indices for f in density.factors)
    lines = stated_lines(density)
    named = {stem(x) for f in density.factors for x in f.variables if has_lines and is_a_law(f, own)}
    run.remark(
        "named-" + rule if laws or has_lines else rule,
        laws=lines["lines"] if has_lines else laws,
        defined=lines["defined"],
        what="posterior" if given or density.name.index else "prior",
        support=own.members(x for x in density.variables if stem(x) not in named),
        known=own.members(s for s in constants if own.declarations[s].meaning is None),
        definitions=own.members(s for s in reversed(constants) if own.declarations[s].meaning is not None),
        provided=density.conditions,
    )


def _is_a_proper_law(density: Belief) -> bool:
    """Beta(0, 0) has a name, and no constant."""
    named = [(find(law.family.name, len(law.variables)), law.family.args) for law in density.laws]
    return len(named) == len(density.factors) and not any(
        value == 0 and family and family.domain_of(key, args).contains(0) is sp.false
        for family, args in named
        for key, value in args.items()
    )


def open_with(question: OfDensity, run: Run, *, as_kernel: bool = False) -> sp.Expr:
    run.ask(question, where_defined(question.density))
    run.context.require_single(() if question.to else question.density.variables)
    formula = introduce(question.density.as_kernel() if as_kernel else question.density, run)
    run.stand_on(run.last_line)
    require_nonnegative_belief(question.density, "The density", run)
    return formula


def in_its_own_terms(operation: Callable[[Belief, Run], Record], density: Belief, run: Run) -> Record:
    """Work in abbreviations such as τₙ, unless the answer has a condition on one.

    Whether that condition always holds, or never, only the symbols behind it can tell.
    """
    start, short = run.fork(), density.context.abbreviations
    answer = (record := operation(density, run)).steps[-1].claim
    found = (
        answer.density if isinstance(answer, HasDensity) else answer if isinstance(answer, HasValue) else None
    )
    if found is None or not any(condition.has(*short) for condition in found.conditions if short):
        return record
    run.follow(start)
    return operation(density.spelt_out(), run)


def require_nonnegative_belief(density: Belief, what: str, run: Run) -> None:
    if not density.is_derived:
        require_nonnegative(density.formula, density.variables, where_defined(density), what, run)


def as_given(density: Belief, *, places: int = 0) -> Record:
    run = Run("density", places=places)
    run.ask(OfDensity(run.topic, density), density.context)
    introduce(density, run)
    run.mark_result()
    return run.answered(HasDensity(density), [run.last_line])


def derived(
    run: Run, formula: sp.Expr, name: Label, conditions: Iterable[sp.Basic] = (), *,
    is_normalised: bool = False, up_to_constant: bool = False, context: Context | None = None,
    family: NamedLaw | None = None,
) -> Record:  # fmt: skip
    """Answer with the density `name`, in `context` if that is not the run's, which `family` is then in too."""
    last, variables = run.line(name).line.value, tuple(name.of)
    stated = [claim.law for claim in run.record.claims(HasLaw) if claim.density == name]
    if any(map(run.context.is_array, variables)):  # a symbol for a sum would hide that it holds them
        formula = spelt_out(formula, run.context, lambda s: not run.context.behind([s]).isdisjoint(variables))
    factor = Factor(formula, variables)
    if stated and not stated[-1].is_truncated:
        factor = Factor(formula, stated[-1].variables, family or special_case(stated[-1].family))
    density = Belief(
        (factor,), variables, run.context, name, tuple(dict.fromkeys((*conditions, *run.assumed))),
        is_normalised, is_derived=True, up_to_constant=up_to_constant,
        as_shown=last if has(last, Held) and plain(last) == formula and not up_to_constant else None,
    )  # fmt: skip
    return run.answered(
        HasDensity(density if context is None else density.moved_to(context)), [run.line(name)]
    )


def valued(run: Run, conditions: Iterable[sp.Basic] = (), line: Step | None = None) -> Record:
    """Answer with the value of `line`, or of the last."""
    run.mark_result()
    line = line or run.last_line
    if say_numerically(line.output, run):
        run.mark_result()
    return run.answered(HasValue(line.output, tuple(dict.fromkeys((*conditions, *run.assumed)))), [line])


def say_numerically(formula: sp.Expr, run: Run, **notes: object) -> bool:
    """Give the value of the last line, if that takes quadrature and nothing else."""
    context = run.context
    if not has(formula, *NUMERICAL) or formula.is_Matrix or not context.has_numbers_for(formula):
        return False
    try:
        value = sp.Float(value_at(formula, context.numbers), 15)
    except Inaccurate:  # the integral stands, and `.at` gives the reason
        return False
    whole = (total for total in nodes_in(formula, sp.Integral, sp.Sum) if context.has_numbers_for(total))
    found = [estimate_of(total, context.numbers) for total in whole]
    error = float(sum(own.error[0] * own.size[0] / abs(own.value[0]) for own in found if own.value[0]))
    is_relative = error < _LARGEST_RELATIVE_ERROR  # not so where the terms of a mean cancel
    bound = max(error, _LEAST_ERROR) if is_relative else error * abs(float(value))
    power = (
        sp.Pow(Held(sp.Integer(10)), Held(sp.Integer(math.ceil(math.log10(bound)))))
        if error and bound
        else None
    )
    run.remark(
        "numerically", minor=False, value=value, **{"error" if is_relative else "margin": power}, **notes
    )
    return True
