"""From what a caller gives to the question that it puts, where there are matrices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.kernels import collected
from symprior.algebra.linear.scopes import Scope
from symprior.api.linear.values import has_only_numbers, in_single_numbers
from symprior.api.reading.matrix_data import with_observed
from symprior.core.arrays import Element, stem
from symprior.core.claims import HasDensity
from symprior.core.context import Context, Variable
from symprior.core.display import NamedLaw
from symprior.core.domains import REAL_LINE
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor, Sampling
from symprior.core.matrices import (
    MatrixVariable,
    as_entry,
    has_matrices,
    numbers_of_matrices,
    shape_of,
    written_out,
)
from symprior.core.questions import NewVariables, OfDensity, OfMatrices
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.shapes import symbol_of, whole
from symprior.inference.linear import conditionals, maxima, summaries, transforms, updating
from symprior.inference.linear.single_numbers import in_a_run, solved
from symprior.inference.maxima import estimates
from symprior.probability.joining import no_prior
from symprior.probability.linear import lines, totals
from symprior.probability.linear.joining import joined, mentioned
from symprior.probability.linear.unrolling import Unrolling, needs_unrolling
from symprior.probability.pairs import side_by_side


def _density(record: Record) -> Belief:
    return record.answer(HasDensity).density


def _question(model: Sampling, prior: Belief, observed: Any, run: Run) -> OfMatrices:
    model, prior = with_observed(*joined(model, prior), observed)
    return OfMatrices(run.topic, model, prior, prior.variables)


def _with_a_proper_prior(question: OfMatrices) -> OfMatrices:
    assert question.prior is not None
    if not question.data:
        raise InputError("This needs the full density of the data, not a likelihood kernel: give `data`.")
    return replace(question, prior=_with_mass_one(question.prior), kept=question.data)


def _with_mass_one(density: Belief) -> Belief:
    if lines.has_mass_one(density, Scope(density.context)):
        return density
    return _density(normalised(density, Run("normalise")))


def posterior(model: Sampling, prior: Belief, observed: Any, run: Run) -> Record:
    return updating.density_of(_question(model, prior, observed, run), run)


def evidence(model: Sampling, prior: Belief, observed: Any, run: Run) -> Record:
    return updating.total(_with_a_proper_prior(_question(model, prior, observed, run)), run)


def predictive(model: Sampling, belief: Belief, new: Sequence[sp.Symbol] | None, run: Run) -> Record:
    used = mentioned(belief) if belief.name.given else set()
    names = (
        [stem(y) for y in new] if new else [f"{y}_tilde" if y.name in used else y.name for y in model.data]
    )
    if len(set(names)) != len(model.data):
        raise InputError(f"`new` needs one symbol for each of {', '.join(map(str, model.data))}.")
    taken = (model.context.named.keys() - {y.name for y in model.data}) | used
    if clashes := [name for name in names if name in taken]:
        raise InputError(f"{clashes[0]} is already in use. Give the new data another name.")
    model = model.renamed(dict(zip(map(str, model.data), names, strict=True)))
    return updating.density_of(_with_a_proper_prior(_question(model, belief, None, run)), run)


def integrated_out(
    model: Sampling, prior: Belief, parameters: list[str], run: Run
) -> tuple[Sampling, Record]:
    density = _density(record := predictive(model, prior, None, run))
    gone = set(map(stem, prior.variables))
    context = Context.of(
        replace(d, role="parameter") if stem(s) in parameters else d
        for s, d in density.context.declarations.items()
        if stem(s) not in gone
    )
    if idle := [name for name in parameters if name not in map(stem, density.formula.free_symbols)]:
        raise InputError(f"{idle[0]} is not in the model that is left.")
    factors = tuple(replace(factor, is_derived=factor.family is None) for factor in density.factors)
    left = Sampling(factors, model.data, context, tuple(context.named[name] for name in parameters)).moved_to(
        context
    )
    if set(map(context.adopt, density.conditions)) - set(lines.requirements(left, Scope(context))):
        raise UndecidedError("The model that is left holds only on conditions, which a model cannot carry.")
    return left, record


def sampler(
    model: Sampling, prior: Belief, observed: Any, run: Run
) -> tuple[Record, dict[str, Record], Record]:
    """Its record, that of each conditional by its unknown's name, and that of the verdict on the joint."""
    question = _question(model, prior, observed, run)
    proper = updating.propriety(replace(question, topic="propriety"), Run("propriety", places=run.places))
    records = {
        x: conditionals.conditional(
            replace(question, topic="conditional", kept=(x,)), Run("conditional", places=run.places)
        )
        for x in question.variables
    }
    by_name = {question.context.typical(x).name: record for x, record in records.items()}
    return conditionals.sampler(question, records, proper, run), by_name, proper


def normalised(density: Belief, run: Run) -> Record:
    return updating.density_of(OfMatrices(run.topic, prior=density, kept=density.variables), run)


def mass(density: Belief, run: Run) -> Record:
    return updating.total(OfMatrices(run.topic, prior=density), run)


def _of_those_in(subject: sp.Basic, density: Belief) -> Belief:
    """The marginal of the variables that a formula holds."""
    kept = tuple(x for x in density.variables if depends(subject, [x]))
    if not kept:
        raise InputError(f"This does not depend on {', '.join(map(str, density.variables))}.")
    if kept == density.variables:
        return density
    return _density(updating.density_of(OfMatrices("marginal", prior=density, kept=kept), Run("marginal")))


def marginal(density: Belief, wanted: Sequence[sp.Expr], run: Run) -> Record:
    """Of some variables, or of an entry or another linear function of one."""
    kept = list(map(symbol_of, wanted))
    if len(kept) == 1 and not kept[0].is_Symbol and has_matrices(kept[0]):
        run.topic, new = "transform", Variable(_name_of(wanted[0], density.context), REAL_LINE)
        return change_variables(density, ((new, wanted[0]),), run)
    if not kept or not set(kept) <= set(density.variables):
        raise InputError(
            f"Name some of the variables {', '.join(map(str, density.variables))}, or one entry of a column."
        )
    own = tuple(x for x in density.variables if x in kept)
    return updating.density_of(OfMatrices(run.topic, prior=density, kept=own), run)


def change_variables(density: Belief, to: NewVariables, run: Run) -> Record:
    """Fewer new variables than old marginalises."""
    formulas = sp.Tuple(*(formula for _, formula in to))
    density = _of_those_in(formulas, density) if len(to) < len(density.variables) else density
    shapes = [shape_of(whole(x, density.context)) for x in density.variables]
    if len(to) == len(shapes) == 1 and shape_of(formulas[0]) != shapes[0]:
        return transforms.linear_image(_with_mass_one(density), to, run)
    if len(to) < len(shapes):
        raise UndecidedError("With matrices, the law of a function of several variables was not found.")
    return transforms.change_variables(density, to, run)


def summary(density: Belief, subject: sp.Basic, run: Run) -> Record:
    """An event, or a curved function, of one number such as β₁ is about that number's own density."""
    if run.topic == "covariance":
        return summaries.summary(_with_mass_one(_of_those_in(subject, density)), subject, run)
    own = {x.name: x for x in density.variables}
    entries = {
        node: own.get(_name_of(node, density.context).name)
        for node in numbers_of_matrices(subject)
        if as_entry(node)
    }
    subject = subject.xreplace({node: x for node, x in entries.items() if x is not None})
    density = _with_mass_one(_of_those_in(subject, density))
    parts = [node for node in numbers_of_matrices(subject) if depends(node, density.variables)]
    if parts[1:] and isinstance(subject, sp.Rel):
        parts = [subject.lhs - subject.rhs]
        subject = subject.func(parts[0], 0, evaluate=False)
    is_of_a_scatter = any(
        getattr(density.context.space_of(x), "kind", "") == "definite" for x in density.variables
    )
    needs_its_law = run.topic == "probability" or (run.topic == "variance" and is_of_a_scatter)
    if len(parts) == 1 and (needs_its_law or not _is_linear_in(parts[0], subject)):
        new = Variable(_name_of(parts[0], density.context), REAL_LINE)
        density = _density(change_variables(density, ((new, parts[0]),), Run("transform")))
        subject = subject.xreplace({parts[0]: density.variables[0]})
    if run.topic in ("probability", "mode") and not has_matrices(subject) and has_only_numbers(density):
        single = in_single_numbers(density)
        return in_a_run(
            OfDensity(run.topic, single, None if run.topic == "mode" else single.context.adopt(subject)), run
        )
    return summaries.summary(density, subject, run)


def _of_the_likelihood(model: Sampling, observed: Any, run: Run) -> OfMatrices:
    return _question(model, no_prior(model), observed, run)


def maximum_likelihood(model: Sampling, observed: Any, run: Run) -> Record:
    question = _of_the_likelihood(model, observed, run)
    assert question.model is not None
    context, parameters = question.model.context, question.model.parameters
    if not needs_unrolling(formula := collected(question.model.formula, Scope(context)), parameters, context):
        return maxima.highest_point(question, run)
    entries = Unrolling(parameters, context)
    likelihood = Sampling((Factor(entries.kernel(formula), ()),), (), entries.context, entries.variables)
    return estimates.maximum_likelihood(likelihood, None, run)


def observed_information(model: Sampling, observed: Any, run: Run) -> Record:
    return maxima.observed_information(replace(_of_the_likelihood(model, observed, run), prior=None), run)


def mode(density: Belief, run: Run) -> Record:
    if len(density.variables) == 1:
        return summary(density, whole(density.context.typical(density.variables[0]), density.context), run)
    run.topic = "joint-mode"
    return maxima.highest_point(OfMatrices(run.topic, prior=density, kept=density.variables), run)


def conditional(density: Belief, x: sp.Symbol, run: Run) -> Record:
    return conditionals.conditional(OfMatrices(run.topic, prior=density, kept=(x,)), run)


def entropy(density: Belief, run: Run) -> Record:
    return summaries.summary(_with_mass_one(density), sp.S.One, run)


def divergence(first: Belief, second: Belief, run: Run) -> Record:
    spaces = [[(x.name, own.context.space_of(x)) for x in own.variables] for own in (first, second)]
    if str(spaces[0]) != str(spaces[1]) or not all(
        space and own.context.is_whole_space(x)
        for own in (first, second)
        for x in own.variables
        for space in [own.context.space_of(x)]
    ):
        raise UndecidedError(
            "With matrices, the two densities must be of the same variable, on all of the same space."
        )
    ours, theirs = side_by_side(_with_mass_one(first), other := _with_mass_one(second))
    needs = (*theirs.conditions, *lines.requirements(other, Scope(other.context)))
    ours = replace(ours, conditions=(*ours.conditions, *map(ours.context.adopt, needs)))
    return summaries.summary(ours, written_out(ours.context.adopt(theirs.formula)), run)


def _name_of(number: sp.Expr, context: Context) -> sp.Symbol:
    match as_entry(number):
        case MatrixVariable() as column, places:
            return Element.of(column.symbol.name, *places).symbol
    return sp.Symbol(context.fresh_name("t", "u"))


def _is_linear_in(part: sp.Expr, subject: sp.Basic) -> bool:
    stand_in = sp.Dummy()
    return shape_of(subject) != (1, 1) or bool(subject.xreplace({part: stand_in}).is_polynomial(stand_in))


def law_of(density: Belief) -> NamedLaw | None:
    """The one that a step states, so that `verify` covers it; or else one recognised now."""
    if density.is_derived and len(density.laws) == len(density.variables) == 1 and not density.arrays:
        return density.laws[0].family
    scope = Scope(density.context, density.conditions)
    scope = scope.assuming(*lines.requirements(density, scope))
    return totals.law_if_any(density.formula, density.variables, scope, solved)
