"""Posteriors and marginal likelihoods, from likelihood × prior."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra.conditions import positive_parts
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.supports import ImpossibleData, restricted, trimmed, widest
from symprior.calculus.mass import total_mass
from symprior.calculus.sums import nonzero_span
from symprior.core import clock
from symprior.core.claims import Converges, Proportional
from symprior.core.context import Context, Variable
from symprior.core.data_product import DataProduct
from symprior.core.display import Factors, Label, NamedLaw
from symprior.core.domains import Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Belief, Law, Sampling
from symprior.core.observations import Observations
from symprior.core.questions import OfUpdate
from symprior.core.record import Finding, Record, Step
from symprior.core.run import Run
from symprior.inference.updating import mixtures
from symprior.inference.updating.admissible import check_support
from symprior.inference.updating.bayes_table import tabulate
from symprior.inference.updating.endings import by_its_kernel
from symprior.inference.updating.hyperparameters import abbreviated, prior_arguments, updated_names
from symprior.inference.updating.likelihood import Likelihood, of_sample
from symprior.inference.updating.over_indices import of_lines
from symprior.inference.updating.setting import (
    Setting,
    join,
    normalised,
    observed_names,
    on_parameter_space,
    state_support,
)
from symprior.inference.updating.squares import Square
from symprior.numeric.centred import MOST_VARIABLES
from symprior.probability import totals
from symprior.probability.beliefs import derived, say_numerically, valued
from symprior.probability.families import find
from symprior.probability.naming import Ending, as_on_a_page, is_the_density
from symprior.probability.recognition import Recognised, as_member, recognise
from symprior.probability.samples import as_one_of_many
from symprior.probability.textbook import Form


def posterior(model: Sampling, prior: Belief, observed: Observations | None, run: Run) -> Record:
    update = _update(model, prior, observed, run, whole=False)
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


def _own_law(update: _Update) -> NamedLaw | None:
    laws = update.setting.prior.laws
    return laws[0].family if len(laws) == 1 else None


def _as_the_prior_is_named(found: Recognised, formula: sp.Expr, update: _Update, run: Run) -> Recognised:
    """An inverse gamma as a scaled inverse χ², if the prior was given as one. `.family` keeps the general name."""
    own = _own_law(update)
    family = None if own is None else find(own.name, len(found.variables))
    if family is None or family.recognise or update.setting.prior.is_derived:
        return found
    if (member := clock.if_quick(lambda: as_member(formula, family, found.variables, run.context))) is None:
        return found
    return member


def _by_its_kernel(found: Recognised, square: Square | None, ending: Ending, update: _Update) -> Form:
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
    update = _update(model, prior, observed, run, whole=True)
    run.establish(run.support(update.name, update.indicator))
    shown = update.likelihood.name * run.context.adopt(update.setting.prior.name) * update.indicator
    integrand = update.likelihood.formula * update.setting.belief * update.indicator
    _, conditions = _total(integrand, shown, update, run, update.evidence, "evidence")
    return valued(run, (*update.requirements, *conditions))


@dataclass(frozen=True)
class _Update:
    setting: Setting
    likelihood: Likelihood
    indicator: sp.Expr  # of conditions that are not simple bounds on a parameter
    name: Label  # of the posterior
    requirements: tuple[sp.Basic, ...]
    prior_context: Context
    has_values: bool  # whether any observation is a number
    observed: Observations | None
    evidence: Label  # of the new data, given any that the prior has seen


def _update(model: Sampling, prior: Belief, rows: Observations | None, run: Run, *, whole: bool) -> _Update:
    if rows is not None and len(rows) > 1:
        model = as_one_of_many(model)
    given = model.data
    if reused := [x.name for x in model.data if x.name in observed_names(prior)]:
        entries = {str(value) for row in (rows.entries if rows else None) or () for value in row}
        if rows is None or entries.intersection(observed_names(prior)):
            raise InputError(
                f"The prior already depends on {reused[0]}, so that observation would count twice. "
                "Give the new data another name or a value with `observed`."
            )
    symbols = _symbolic_entries(rows, model)
    earlier = [x.name for x in prior.name.given]
    if (rows is not None or model.context.has_data) and (
        reused or {*earlier, *(d.symbol.name for d in symbols)} & {x.name for x in given}
    ):
        taken = [*earlier, *observed_names(prior), *(d.symbol.name for d in symbols)]
        primed = ([x.name + "_prime" * count for count in (1, 2, 3)] for x in given)
        model = model.with_data_named(
            [sp.Symbol(model.context.fresh_name(*names, avoid=taken)) for names in primed]
        )
    setting = join(OfUpdate(run.topic, model, prior, rows), run, symbols)
    requirements = setting.requirements
    setting, needed = on_parameter_space(setting, run)
    if whole:
        setting, more = normalised(setting, run)
        requirements += more
    if rows is not None:
        check_support(rows, setting.model.data, setting.density, run.context)
        needed += _bounds_on_constants(rows, setting.model, run.context)
    likelihood = (
        of_lines(setting, run, whole=whole)
        if model.is_structured
        else of_sample(setting.model, setting.density, setting.conditions, rows, run, whole=whole)
    )
    prior_context = run.context
    context, indicator, more_needed = restricted(
        likelihood.conditions, setting.model.parameters, prior_context
    )
    requirements += (*needed, *more_needed)
    run.context = context.assuming(*positive_parts(requirements))
    given = tuple(context.adopt(d.symbol) for d in symbols) or setting.model.data
    has_values = rows is not None and (rows.entries is None or len(symbols) < sum(map(len, rows.entries)))
    has_values |= context.has_data
    seen = tuple(map(context.adopt, setting.prior.name.given))
    unnamed = [] if given else [Str("all data" if setting.prior.name.index else "data")]
    name = Label.named(
        "prior", setting.model.parameters, (*seen, *given), unnamed or setting.prior.name.index
    )
    evidence = Label.named("evidence", given, seen)
    return _Update(
        setting, likelihood, indicator, name, requirements, prior_context, has_values, rows, evidence
    )


def _symbolic_entries(rows: Observations | None, model: Sampling) -> list[Variable]:
    found = {}
    for row in (rows.entries if rows else None) or ():
        values = dict(zip(model.data, row, strict=True))
        for x, entry in values.items():
            if entry.is_Symbol and model.context.adopt(entry) in model.parameters:
                raise InputError(f"{entry} is a parameter, so it cannot be an observation.")
            if entry.is_Symbol and model.context.adopt(entry) not in model.context.with_role("known"):
                domain = widest(model.context.stated(x), model.parameters, model.context).at(values)
                found[entry.name] = Variable(entry, domain, "data")
    return list(found.values())


def _bounds_on_constants(rows: Observations, model: Sampling, context: Context) -> list[sp.Basic]:
    """Seeing 7 successes of n tells us that n is at least 7."""
    found = []
    for k, x in enumerate(model.data):
        domain = context.stated(x)
        if len(domain.spans) == 1 and domain.free_symbols and domain.free_symbols.isdisjoint(model.data):
            ends = (context.adopt(rows.extreme(k, pick)) for pick in (sp.Min, sp.Max))
            found += [part for end in ends for part in sp.And.make_args(domain.contains(end))]
    open_ = (c for c in found if any(context.declarations[s].meaning is None for s in c.free_symbols))
    strict = [
        sp.Gt(c.gts + 1, c.lts) if isinstance(c, sp.Ge | sp.Le) and (c.gts - c.lts).is_integer else c
        for c in open_
    ]
    return restricted(dict.fromkeys(strict), (), context)[2]


def _without_zero_terms(kernel: sp.Expr, parameters: tuple[sp.Symbol, ...], context: Context) -> Context:
    for theta in parameters:
        if context[theta].discrete and len(context[theta].spans) == 1:
            context = context.narrowed(
                theta, Domain((nonzero_span(product(kernel, context), theta, context),))
            )
    return context


def _total(
    integrand: sp.Expr, shown: sp.Expr, update: _Update, run: Run, name: Label, what: str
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


def _finite_by_the_prior(integrand: sp.Expr, update: _Update, run: Run) -> Step | None:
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
