"""The density of further data, averaged over a prior or a posterior."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Factors, Held, Label, plain
from symprior.base.errors import InputError
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.work import Work, working
from symprior.calculus.integration import integrate
from symprior.calculus.mass import holds_but_for_a_boundary
from symprior.inference.joint import as_prior, join, observed_names
from symprior.inference.likelihood import of_sample
from symprior.inference.posterior import normalised, on_parameter_space
from symprior.inference.supports import indicator, trimmed
from symprior.parsing.tables import parse_table
from symprior.probability import textbook, totals
from symprior.probability.density import Density
from symprior.probability.model import Model
from symprior.probability.results import Result, Values, lies_in


class SampleDensity(Density):
    """The joint density of z[1], ..., z[m]. `support` gives the set of each one."""

    def open_in(self, work: Work) -> sp.Expr:
        raise InputError(
            "This is the joint density of a whole sample. Predict one observation, or a total, instead."
        )

    @property
    def family(self) -> None:
        return None

    def _needed(self) -> set[sp.Basic]:
        return Result._needed(self)

    def _is_on_support(self, values: Values) -> bool:
        entries = (
            (self.scope.named.get(key.base.name), v)
            for key, v in values.items()
            if isinstance(key, sp.Indexed)
        )
        return all(
            lies_in(z, {**values, z: v}, self.scope) is not False for z, v in entries if z in self.variables
        )


def predictive(
    model: Model, belief: Any, *, new: Any = None, time_limit: float = DEFAULT_TIME_LIMIT
) -> Density:
    """The normalised density of further data from `model`, named by `new`, under a prior or a posterior."""
    with working("predictive", time_limit) as work:
        belief = as_prior(belief, model)
        joint = join(model.with_data_named(_names(new, model, belief)), belief, work, rule="belief")
        parameters, data = joint.model.parameters, joint.model.observables
        joint, needed = on_parameter_space(joint, work)
        joint, more = normalised(joint, work)
        requirements = (*joint.requirements, *needed, *more)
        likelihood = of_sample(joint.model, joint.density, joint.conditions, None, work, whole=True)
        scope = work.scope = work.scope.assuming(*positive_parts(requirements))
        name = Label.named("density", data, map(scope.adopt, belief.name.given))
        inside = indicator(likelihood.conditions)
        integrand = likelihood.formula * joint.belief * inside
        normaliser, shape = joint.belief.as_independent(
            *parameters, as_Add=False
        )  # 1/B(17, 83), as it was shown
        constant, kernel = tidy_kernel(likelihood.formula * shape, parameters, scope)
        if belief.as_shown is not None and joint.belief == scope.adopt(belief.formula):
            normaliser = scope.adopt(belief.as_shown).as_independent(*parameters, as_Add=False)[0]
        constant *= normaliser
        source = unevaluated(likelihood.name * scope.adopt(joint.prior.name) * inside, parameters, scope)
        inner = unevaluated(kernel * inside, parameters, scope)
        formula = work.add(
            "average",
            Claim("equal", Factors(constant, inner) if constant != 1 else inner, name, source),
            parameters=parameters,
        )
        lemma = integrate(kernel * inside, parameters, scope)
        if lemma is None or not holds_but_for_a_boundary(lemma, scope):
            work.remark("no-closed-form-remark")
            work.steps[-2] = replace(work.steps[-2], is_result=True)
        else:
            value = tidy(plain(constant) * lemma.output, scope)
            totals.note_cross_check(
                cross_check(integrand, ranges_of(parameters, scope), {sp.S.One: value}, scope, requirements),
                work,
            )
            method = next((step.notes["name"] for step in lemma.walk() if "name" in step.notes), None)
            integral = textbook.readable(tidy(lemma.output, scope), lemma, scope)
            shown = (
                constant * Held(integral) if integral.has(Held) else min(constant * integral, value, key=size)
            )
            work.add("total", Claim("equal", shown), substeps=[lemma], method=method)
            formula = value
            if model.size is None:
                formula, work.scope = trimmed(formula, data, scope)
                formula = totals.conclude(formula, name, name, work, "standard-form")
            else:
                work.mark_result()
        result = Density.derived(work, formula, name, requirements, is_normalised=True)
        return result if model.size is None else object.__new__(SampleDensity)._set(**vars(result))


def _names(new: Any, model: Model, belief: Density) -> list[sp.Symbol]:
    if not model.observables:
        raise InputError(
            "A predictive needs the full density of the data, not a likelihood kernel: give `data`."
        )
    used = observed_names(belief)
    if new is None:
        new = [
            x.name if x.name not in used and not belief.name.given else f"{x}_tilde"
            for x in model.observables
        ]
    elif isinstance(new, str):
        new = list(parse_table(new).sets)
    elif not isinstance(new, Iterable) or isinstance(new, Mapping):
        new = [new]
    names = [sp.Symbol(name) if isinstance(name, str) else name for name in new]
    if len(set(names)) != len(model.observables) or not all(isinstance(name, sp.Symbol) for name in names):
        raise InputError(f"`new` needs one symbol for each of {', '.join(map(str, model.observables))}.")
    for name in names:
        if name.name in used or (
            name.name in model.scope.named and model.scope.adopt(name) not in model.observables
        ):
            raise InputError(f"{name} is already in use. Give the new data another name.")
    return names
