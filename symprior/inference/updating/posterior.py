"""Posteriors and marginal likelihoods, from likelihood × prior."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.products import product
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.supports import ImpossibleData, trimmed
from symprior.calculus.mass import total_mass
from symprior.calculus.sums import nonzero_span
from symprior.core import clock
from symprior.core.claims import Converges, Proportional
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import Factors, Label, NamedLaw
from symprior.core.domains import Domain
from symprior.core.errors import UndecidedError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Belief, Law, Sampling
from symprior.core.observations import Observations
from symprior.core.record import Finding, Record, Step
from symprior.core.run import Run
from symprior.inference.updating import mixtures
from symprior.inference.updating.bayes_table import tabulate
from symprior.inference.updating.endings import by_its_kernel
from symprior.inference.updating.hyperparameters import abbreviated, prior_arguments, updated_names
from symprior.inference.updating.setting import (
    state_support,
)
from symprior.inference.updating.squares import Square
from symprior.inference.updating.update import Update, brought_together
from symprior.numeric.centred import MOST_VARIABLES
from symprior.probability import totals
from symprior.probability.beliefs import derived, say_numerically, valued
from symprior.probability.families import find
from symprior.probability.naming import Ending, as_on_a_page, is_the_density
from symprior.probability.recognition import Recognised, as_member, recognise
from symprior.probability.textbook import Form


def posterior(model: Sampling, prior: Belief, observed: Observations | None, run: Run) -> Record:
    update = brought_together(model, prior, observed, run, whole=False)
    setting, indicator, context = update.setting, update.indicator, run.context
    parameters, name = setting.model.parameters, update.name
    constants, parts = zip(
        *(tidy_kernel(f, parameters, context) for f in (update.likelihood.formula, setting.belief)),
        strict=True,
    )
    if update.likelihood.name.kind == "likelihood" and constants[0] == 1:
        parts = (update.likelihood.formula, parts[1])  # as its own line had it
    kernel, context = trimmed(sp.Mul(*parts, indicator), parameters, context)
    run.context = context = _without_zero_terms(kernel, parameters, context)
    state_support("posterior-support", name, indicator, update.prior_context, run)
    source = update.likelihood.name * context.adopt(setting.prior.name) * indicator
    mixed = mixtures.components(parts[0] * indicator, setting.belief, parameters, context)
    factors = Factors(
        parts[0], setting.belief if mixed else parts[1], *([] if indicator == 1 else [indicator])
    )
    dropped = None if constants == (1, 1) else "constants"
    run.add("bayes", Proportional(factors, name, source, variables=parameters), dropped=dropped)
    kernel = tidy_kernel(kernel, parameters, context)[1]
    square = None if mixed or indicator != 1 else Square.of(parts[::-1], parameters, context)
    if square is not None:
        run.add("expand", Proportional(square.expanded(), variables=parameters), parameters=parameters)
    rule, is_minor = (
        "collect" if square is None else "complete-square",
        1 in parts or bool(mixed) or kernel.has(DataProduct),
    )
    run.add(rule, Proportional(kernel, variables=parameters), minor=is_minor)
    constant = Label.named("normaliser")
    value, conditions = _total(kernel, kernel, update, run, constant, "posterior")
    if len(parameters) <= MOST_VARIABLES:
        say_numerically(value, run, is_alone=True)
    formula, source, form = kernel / value, kernel / constant, None
    if mixed:
        run.demote(run.last_line.rule)  # each term is normalised by its own kernel
        formula = mixtures.conclude(mixed, formula, source, name, run)
    elif (found := recognise(formula, parameters, run.context)) and is_the_density(found, formula, run):
        found = _as_the_prior_is_named(found, formula, update, run)
        form, formula = (
            _by_its_kernel(found, square, Ending(source, name, run, "normalise"), update),
            found.density,
        )
    else:
        formula = Ending(source, name, run, "normalise").as_it_is(formula, found)
    # In the result the data are constants like any other, and the variables know their narrower range.
    tabulate(update.setting, update.observed, formula, name, update.prior_context, run)
    final, family = Context.of(run.context.declarations.values()), None
    if form is not None:
        law = form.found.law
        if form.needs_names(run.context):
            formula, law, final = abbreviated(form, final)
        family = as_on_a_page(Law(law, form.found.variables), final, _own_law(update) or law)
    conditions = (*update.requirements, *conditions)
    return derived(run, formula, name, conditions, is_normalised=True, context=final, family=family)


def _own_law(update: Update) -> NamedLaw | None:
    laws = update.setting.prior.laws
    return laws[0].family if len(laws) == 1 else None


def _as_the_prior_is_named(found: Recognised, formula: sp.Expr, update: Update, run: Run) -> Recognised:
    """An inverse gamma as a scaled inverse χ², if the prior was given as one. `.family` keeps the general name."""
    own = _own_law(update)
    family = None if own is None else find(own.name, len(found.variables))
    if family is None or family.recognise or update.setting.prior.is_derived:
        return found
    if (member := clock.if_quick(lambda: as_member(formula, family, found.variables, run.context))) is None:
        return found
    return member


def _by_its_kernel(found: Recognised, square: Square | None, ending: Ending, update: Update) -> Form:
    run, model = ending.run, update.setting.model
    before = prior_arguments(update.setting.prior, found, update.prior_context)
    is_single = (
        model.size is None and not model.arrays and not update.has_values and "n" not in run.context.named
    )
    subscript = "1" if is_single else model.size.name if isinstance(model.size, sp.Symbol) else "n"
    if batches := len(update.setting.prior.name.given) // max(len(model.data), 1):
        subscript = str(batches + 1)
    form = Form(found, updated_names(found, before, square, subscript, run.context))
    by_its_kernel(form, ending, (_own_law(update) or found.law) if before else None)
    return form


def evidence(model: Sampling, prior: Belief, observed: Observations | None, run: Run) -> Record:
    update = brought_together(model, prior, observed, run, whole=True)
    run.establish(run.support(update.name, update.indicator))
    shown = update.likelihood.name * run.context.adopt(update.setting.prior.name) * update.indicator
    integrand = update.likelihood.formula * update.setting.belief * update.indicator
    _, conditions = _total(integrand, shown, update, run, update.evidence, "evidence")
    return valued(run, (*update.requirements, *conditions))


def _without_zero_terms(kernel: sp.Expr, parameters: tuple[sp.Symbol, ...], context: Context) -> Context:
    for theta in parameters:
        if context[theta].discrete and len(context[theta].spans) == 1:
            context = context.narrowed(
                theta, Domain((nonzero_span(product(kernel, context), theta, context),))
            )
    return context


def _total(
    integrand: sp.Expr, shown: sp.Expr, update: Update, run: Run, name: Label, what: str
) -> tuple[sp.Expr, tuple[sp.Basic, ...]]:
    parameters = update.setting.model.parameters
    value, conditions = totals.total(
        integrand, shown, parameters, run, name=name, what=what, from_data=update.has_values,
        with_working=what == "evidence",
        finite_anyway=lambda: _finite_by_the_prior(integrand, update, run),
    )  # fmt: skip
    if not product(value, run.context).number:
        raise ImpossibleData
    return value, conditions


def _finite_by_the_prior(integrand: sp.Expr, update: Update, run: Run) -> Step | None:
    """Under a proper prior the evidence is finite for almost all data, and for all if they are discrete."""
    model, context = update.setting.model, run.context
    try:
        prior = total_mass(update.setting.belief, model.parameters, update.prior_context, value=False)
    except UndecidedError:
        return None
    if not model.data or prior.condition is not sp.true:
        return None
    is_discrete = all(context[x].discrete for x in model.data)
    if update.has_values and not is_discrete:  # these very values may be among the exceptions
        return run.assume_finite("assume-evidence", unevaluated(integrand, model.parameters, context))
    proper = Finding("", prior.claim, update.prior_context, lemmas=prior.lemmas)
    claim = Converges(integrand, model.parameters, sp.true)
    return run.add("proper-by-prior" if is_discrete else "proper-almost-surely", claim, because=[proper])
