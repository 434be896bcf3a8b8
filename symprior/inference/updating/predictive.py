"""The density of further data, averaged over a prior or a posterior."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.cases import listed
from symprior.algebra.conditions import positive_parts
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.analysis.supports import indicator, trimmed
from symprior.calculus.checked import integral
from symprior.calculus.integration import integrate
from symprior.calculus.mass import holds_but_for_a_boundary
from symprior.core.arrays import stem
from symprior.core.claims import Equal
from symprior.core.display import Factors, Held, Label, plain
from symprior.core.errors import InputError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Belief, Sampling
from symprior.core.questions import OfUpdate
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.updating.likelihood import of_sample
from symprior.inference.updating.over_indices import of_lines
from symprior.inference.updating.setting import join, normalised, observed_names, on_parameter_space
from symprior.probability import textbook
from symprior.probability.beliefs import derived
from symprior.probability.naming import conclude


def predictive(model: Sampling, belief: Belief, new: Sequence[sp.Symbol] | None, run: Run) -> Record:
    setting = join(OfUpdate(run.topic, of_new_data(model, belief, new), belief), run)
    parameters, data = setting.model.parameters, setting.model.data
    setting, needed = on_parameter_space(setting, run)
    setting, more = normalised(setting, run)
    conditions = (*setting.requirements, *needed, *more)
    likelihood = (
        of_lines(setting, run, whole=True)
        if model.is_structured
        else of_sample(setting.model, setting.density, setting.conditions, None, run, whole=True)
    )
    context = run.context = run.context.assuming(*positive_parts(conditions))
    name, inside = (
        Label.named("density", data, map(context.adopt, belief.name.given)),
        indicator(likelihood.conditions),
    )

    normaliser, shape = setting.belief.as_independent(*parameters, as_Add=False)
    constant, kernel = tidy_kernel(likelihood.formula * shape, parameters, context)
    if belief.as_shown is not None and setting.belief == context.adopt(
        belief.formula
    ):  # 1/B(17, 83), as it was shown
        normaliser = context.adopt(belief.as_shown).as_independent(*parameters, as_Add=False)[0]
    constant *= normaliser
    source = unevaluated(likelihood.name * context.adopt(setting.prior.name) * inside, parameters, context)
    inner = unevaluated(kernel * inside, parameters, context)
    collected = Factors(constant, inner) if constant != 1 else inner
    if len(parameters) == 1 and listed(context[parameters[0]]):  # collecting would obscure a short sum
        is_as_given = belief.as_shown and setting.belief == context.adopt(belief.formula)
        prior = context.adopt(belief.as_shown) if is_as_given else setting.belief
        collected = unevaluated(Factors(likelihood.formula, prior) * inside, parameters, context)
    claim = Equal(collected, name, source)
    formula = run.add("average", claim, shows_source=True, parameters=parameters).output

    lemma = integrate(kernel * inside, parameters, context)
    if lemma is None or not holds_but_for_a_boundary(lemma, context):
        run.mark_result()
        run.remark("no-closed-form-remark")
        return derived(run, formula, name, conditions, is_normalised=True)
    integrand = likelihood.formula * setting.belief * inside
    formula, method = integral(
        lemma, integrand, parameters, run, scale=plain(constant), conditions=conditions
    )
    readable = textbook.readable(tidy(lemma.output, context), lemma, context)
    shown = (
        constant * Held(readable)
        if readable.has(Held)
        else min(constant * readable, formula, key=lambda form: (_is_worked_out(form), size(form)))
    )
    if readable.has(Held) and constant != 1 and _has_a_bar(readable):
        shown = Factors(constant, readable)
    elif formula.has(sp.Piecewise):
        shown = formula
    run.add("total", Equal(shown), because=[lemma], method=method)
    if model.size is None and not model.is_structured:
        formula, run.context = trimmed(formula, data, context)
        run.establish(run.support(name), [run.last_line])
        is_bare = context.has_numbers_for(formula, data) and not readable.has(Held)
        formula = conclude(formula, name, name, run, "standard-form", method=method if is_bare else None)
        if is_bare and run.last_line.rule == "standard-form":
            run.demote("total")  # in bare numbers it only obscures the standard form
    else:
        run.mark_result()
    return derived(run, formula, name, conditions, is_normalised=True)


def _has_a_bar(form: sp.Expr) -> bool:
    return any(factor.is_Pow and factor.exp.could_extract_minus_sign() for factor in sp.Mul.make_args(form))


def _is_worked_out(form: sp.Expr) -> bool:
    return not form.has(Held) and textbook.has_long_numbers(form)


def of_new_data(model: Sampling, belief: Belief, new: Sequence[sp.Symbol] | None) -> Sampling:
    if not model.data:
        raise InputError(
            "A predictive needs the full density of the data, not a likelihood kernel: give `data`."
        )
    used = observed_names(belief)
    if new is None:
        new = [
            sp.Symbol(x.name if x.name not in used and not belief.name.given else f"{x}_tilde")
            for x in model.data
        ]
    if len(set(new)) != len(model.data) or not all(isinstance(name, sp.Symbol) for name in new):
        raise InputError(f"`new` needs one symbol for each of {', '.join(map(str, model.data))}.")
    for name in new:
        if name.name in used or (
            name.name in model.context.named and model.context.adopt(name) not in model.data
        ):
            raise InputError(f"{name} is already in use. Give the new data another name.")
    return model.with_data_named([sp.Symbol(stem(name)) if model.arrays else name for name in new])
