"""A family of priors that the likelihood maps into itself, built from the likelihood's own form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import are_proportional
from symprior.algebra.kernels import Kernel, depends, separate
from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import is_positive, sign
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.statistics import by_categories
from symprior.analysis.supports import (
    restricted,
    where_positive,
    with_widest_data,
)
from symprior.core.arrays import entries_in
from symprior.core.claims import ByTheorem, Define, Proportional
from symprior.core.context import Context, Variable
from symprior.core.display import Factors, Label, Relation
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import in_order
from symprior.probability.beliefs import derived
from symprior.probability.families import Family
from symprior.probability.recognition import Recognised, as_member, candidates
from symprior.probability.validity import checked_density

_LETTERS = {
    "shape": ("alpha", "a"), "rate": ("beta", "b"), "scale": ("beta", "b"), "mean": ("m", "mu0"),
    "variance": ("v", "v0"), "count": ("kappa", "k"), "concentration": ("kappa", "c"), "alpha": ("alpha", "a"),
    "beta": ("beta", "b"), "mu": ("m", "mu0"), "sigma": ("s", "s0"), "low": ("a", "l"), "high": ("b", "h"),
}  # fmt: skip


@dataclass(frozen=True)
class _Closure:
    """A prior in `context`, and the hyperparameters that make it proportional to itself times the likelihood."""

    kernel: sp.Expr
    update: dict[sp.Symbol, sp.Expr]
    context: Context
    found: Recognised | None = None


def conjugate_prior(model: Sampling, run: Run) -> Record:
    if not model.data:
        raise InputError("conjugate_prior needs a Model with `data`, to tell the data from the constants.")
    if model.is_structured:
        if len(model.parts) > 1 or model.parts[0].is_structured:
            raise UndecidedError(
                "A conjugate family is built for one line, with no censoring. Try a prior in `posterior`."
            )
        return conjugate_prior(model.parts[0], run)
    run.ask(OfModel(run.topic, model), own := model.context)
    density = checked_density(model, run)
    known = [d for d in own.declarations.values() if d.role == "known"]
    context = run.context = Context.of(
        [*known, *with_widest_data(model), *(own.declarations[t] for t in model.parameters)]
    )
    (density, conditions), model = where_positive(density, model, context), model.moved_to(context)
    density, terms = _exponential_form(density, conditions, model, run)
    named = (
        _in_family(*candidate, density, conditions, model)
        for candidate in candidates(model.parameters, context)
    )
    return _prove(next(filter(None, named), None) or _natural(terms, conditions, model), density, model, run)


def _varying(model: Sampling) -> list[sp.Symbol]:
    """A line's covariates change from one observation to the next, as its data do."""
    return [*model.data, *(s for s in entries_in(model.formula) if s not in model.parameters)]


def _exponential_form(
    density: sp.Expr, conditions: list[sp.Basic], model: Sampling, run: Run
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """Functions of the parameters alone, each with a coefficient in the data."""
    context, parameters = run.context, model.parameters
    for formula in (density, by_categories(density, model.data, context)):
        terms = (
            None if formula is None else Kernel.of(product(formula, context), parameters, context).statistics
        )
        if terms is not None and not any(depends(function, _varying(model)) for function in terms):
            terms = {_real(function, context): c for function, c in terms.items()}
            exponent = in_order(tidy(c, context) * function for function, c in terms.items())
            claim = Proportional(
                sp.exp(exponent),
                Label.named("likelihood", parameters),
                model.name,
                variables=parameters,
            )
            if any(depends(c, parameters) and depends(c, model.data) for c in conditions):
                run.add("where-positive", claim, condition=sp.And(*conditions))
                run.remark("not-exponential", parameters=parameters)
            else:
                run.add("exponential-form", claim, parameters=parameters)
            return formula, terms
    raise UndecidedError(
        "The likelihood was not found to be an exponential family in the parameters, nor to depend on the data "
        "through an extreme, so no conjugate family with finitely many hyperparameters was found."
    )


def _with_hyperparameters(
    hyper: Sequence[Variable], domains: dict[sp.Symbol, Domain], model: Sampling
) -> Context:
    own = model.context
    moved = [
        replace(own.declarations[theta], stated=domains.get(theta, own.stated(theta)))
        for theta in model.parameters
    ]
    return Context.of(
        [*hyper, *(d for s, d in own.declarations.items() if s not in model.parameters), *moved]
    )


def _in_family(
    family: Family,
    order: tuple[sp.Symbol, ...],
    density: sp.Expr,
    conditions: list[sp.Basic],
    model: Sampling,
) -> _Closure | None:
    own, symbols = model.context, dict[str, sp.Symbol]()
    for key in family.domains:
        symbols[key] = sp.Symbol(own.fresh_name(*_LETTERS.get(key, (key,)), avoid=map(str, symbols.values())))
    formula, supports = family.at(order, symbols)
    domains = {theta: Domain.from_set(values) for theta, values in supports.items()}
    ends = [(getattr(domains[t], side), getattr(own[t], side)) for t in order for side in ("low", "high")]
    free = [end for end, _ in ends if end in symbols.values()]
    if (
        any(a != b for a, b in ends if a not in free)
        or len(free) != len(conditions)
        or own[order[0]].discrete
    ):
        return None
    if any(
        a in free and b != (0 if family.name == "Pareto" else b if b.is_infinite else None) for a, b in ends
    ):
        return None
    hyper = [Variable(s, Domain.from_set(family.domain_of(key, symbols))) for key, s in symbols.items()]
    context = _with_hyperparameters(hyper, domains, model)
    order, formula = tuple(map(context.adopt, order)), context.adopt(formula)
    after, leftover, needed = restricted(map(context.adopt, conditions), order, context)
    found = as_member(
        formula * context.adopt(density), family, order, after.assuming(*positive_parts(needed))
    )
    if found is None or leftover != 1:
        return None
    update = {context.adopt(symbols[key]): value for key, value in found.arguments.items()}
    prior = replace(found, arguments=dict(zip(symbols, update, strict=True)))
    prior = prior.in_order([context.adopt(theta) for theta in model.parameters])
    return _Closure(tidy_kernel(formula, order, context)[1], update, context, prior)


def _natural(terms: dict[sp.Expr, sp.Expr], conditions: list[sp.Basic], model: Sampling) -> _Closure:
    """One hyperparameter for each coefficient that involves the data, and one that counts observations."""
    own, hyper, steps, exponent = model.context, list[Variable](), {}, sp.S.Zero

    def declare(domain: Domain, *names: str) -> sp.Symbol:
        hyper.append(
            Variable(sp.Symbol(own.fresh_name(*names, avoid=(d.symbol.name for d in hyper))), domain)
        )
        return hyper[-1].symbol

    for function, coefficient in terms.items():
        if depends(coefficient, _varying(model)):
            signs = sign(coefficient, own)
            way = -1 if signs <= NONPOSITIVE else 1
            tau = declare(HALF_LINE if signs <= NONNEGATIVE or way < 0 else REAL_LINE, f"tau{len(hyper) + 1}")
            exponent, steps[tau] = exponent + way * tau * function, tau + way * coefficient
    if fixed := [c * function for function, c in terms.items() if not depends(c, _varying(model))]:
        nu = declare(HALF_LINE, "nu", "n0")
        exponent, steps[nu] = exponent + nu * sp.Add(*fixed), nu + 1
    after, leftover, _ = restricted(conditions, model.parameters, own)
    domains = {}
    for theta in model.parameters:
        ends = []
        for side, pick in (("low", sp.Max), ("high", sp.Min)):
            end, moved = getattr(own[theta], side), getattr(after[theta], side)
            if (depends(moved, model.parameters) and moved != end) or leftover != 1:
                raise UndecidedError(
                    "The support moves in a way that no finite set of extremes was found to describe."
                )
            if moved != end:
                end = declare(own[theta], f"{theta}_{side}")
                steps[end] = pick(end, moved)
            ends.append(end)
        if ends != [own[theta].low, own[theta].high]:
            domains[theta] = Domain.interval(*ends)
    context = _with_hyperparameters(hyper, domains, model)
    kernel = tidy(
        separate(
            product(context.adopt(sp.exp(exponent)), context), tuple(map(context.adopt, model.parameters))
        )[1].expr,
        context,
    )
    return _Closure(
        kernel, {context.adopt(h): tidy(context.adopt(v), context) for h, v in steps.items()}, context
    )


def _real(function: sp.Expr, context: Context) -> sp.Expr:
    """A negative factor's sign belongs to the constant, and not in its logarithm."""
    is_negative = isinstance(function, sp.log) and is_positive(-function.args[0], context)
    return sp.log(-function.args[0]) if is_negative else function


def _prove(closure: _Closure, density: sp.Expr, model: Sampling, run: Run) -> Record:
    context = run.context = closure.context
    parameters = model.moved_to(context).parameters
    model, name, found = model.moved_to(context), Label.named("prior", parameters), closure.found
    support, hyper = context.members(parameters), context.members(closure.update)
    run.remark("conjugate-family", law=found and found.law, support=support, known=hyper)
    kernel = run.add("same-form", Define(closure.kernel, name), up_to_constant=True).output
    if found is not None:
        run.establish(found.claim(name))
    run.mark_result()
    likelihood, updated = (
        tidy_kernel(context.adopt(density), parameters, context)[1],
        kernel.xreplace(closure.update),
    )
    if not are_proportional(likelihood * kernel, updated, parameters, context):
        raise UndecidedError(
            "The family that the likelihood suggests was not shown to be closed under updating."
        )
    after = Label.named("prior", parameters, model.data)
    run.add(
        "bayes",
        Proportional(Factors(likelihood, kernel), after, model.name * name, variables=parameters),
        dropped="constants",
    )
    run.add("closure", Proportional(updated, variables=parameters))
    update = tuple(Relation(h, "→", value) for h, value in closure.update.items())
    run.add("update", ByTheorem(kernel, name, name, theorem="closure", values=closure.update), update=update)
    run.mark_result()
    return derived(run, kernel, name, up_to_constant=True)
