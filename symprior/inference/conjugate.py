"""A family of priors that the likelihood maps into itself, built from the likelihood's own form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import constant_factor
from symprior.algebra.kernels import Kernel, depends, separate
from symprior.algebra.positivity import NONNEGATIVE, NONPOSITIVE
from symprior.algebra.products import product
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Factors, Label, NamedLaw, Relation
from symprior.base.domains import HALF_LINE, REAL_LINE, Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.scope import Declaration, Scope
from symprior.base.work import Work, working
from symprior.inference.log_likelihood import in_order
from symprior.inference.sufficiency import by_categories
from symprior.inference.supports import restricted, widest, without_indicators
from symprior.probability.density import Density
from symprior.probability.families import Family
from symprior.probability.model import Model
from symprior.probability.recognition import as_member, candidates
from symprior.probability.results import members
from symprior.probability.validity import checked_density

_LETTERS = {
    "shape": ("alpha", "a"), "rate": ("beta", "b"), "scale": ("beta", "b"), "mean": ("m", "mu0"),
    "variance": ("v", "v0"), "count": ("kappa", "k"), "concentration": ("kappa", "c"), "alpha": ("alpha", "a"),
    "beta": ("beta", "b"), "mu": ("m", "mu0"), "sigma": ("s", "s0"), "low": ("a", "l"), "high": ("b", "h"),
}  # fmt: skip


@dataclass(frozen=True)
class _Closure:
    """A prior in `scope`, and the hyperparameters that make it proportional to itself times the likelihood."""

    kernel: sp.Expr
    update: dict[sp.Symbol, sp.Expr]
    scope: Scope
    law: NamedLaw | None = None


def conjugate_prior(model: Model, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """A conjugate family: its hyperparameters are in `.known`, and their rule for one observation in `.update`."""
    with working("conjugate", time_limit) as work:
        if not isinstance(model, Model) or not model.observables:
            raise InputError(
                "conjugate_prior needs a Model with `data`, to tell the data from the constants."
            )
        work.scope = model.scope
        density, conditions = without_indicators(checked_density(model, work))
        own, data = model.scope, model.observables
        conditions += [
            c
            for x in data
            for c in sp.And.make_args(own.stated(x).contains(x))
            if depends(c, model.parameters)
        ]
        widened = [
            replace(own.declarations[x], stated=widest(own.stated(x), model.parameters, own)) for x in data
        ]
        base = [d for d in own.declarations.values() if d.role == "known"] + widened
        scope = work.scope = Scope.of([*base, *(own.declarations[theta] for theta in model.parameters)])
        model, conditions = model.moved_to(scope), [scope.adopt(c) for c in conditions]
        density, terms = _exponential_form(scope.adopt(density), conditions, model, work)
        named = (
            _in_family(family, order, density, conditions, model)
            for family, order in candidates(model.parameters, scope)
        )
        closure = next(filter(None, named), None) or _natural(terms, conditions, model)
        return _prove(closure, density, model, work)


def _exponential_form(
    density: sp.Expr, conditions: list[sp.Basic], model: Model, work: Work
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """Functions of the parameters alone, each with a coefficient in the data."""
    scope, parameters = work.scope, model.parameters
    for formula in (density, by_categories(density, model.observables, scope)):
        terms = None if formula is None else Kernel.of(product(formula, scope), parameters, scope).statistics
        if terms is not None and not any(depends(function, model.observables) for function in terms):
            exponent = in_order(tidy(c, scope) * function for function, c in terms.items())
            claim = Claim(
                "proportional",
                sp.exp(exponent),
                Label.named("likelihood", parameters),
                model.name,
                variables=parameters,
            )
            if any(depends(c, parameters) and depends(c, model.observables) for c in conditions):
                work.add("where-positive", claim, condition=sp.And(*conditions))
                work.remark("not-exponential", parameters=parameters)
            else:
                work.add("exponential-form", claim, parameters=parameters)
            return formula, terms
    raise UndecidedError(
        "The likelihood was not found to be an exponential family in the parameters, nor to depend on the data "
        "through an extreme, so no conjugate family with finitely many hyperparameters was found."
    )


def _with_hyperparameters(
    hyper: Sequence[Declaration], domains: dict[sp.Symbol, Domain], model: Model
) -> Scope:
    own = model.scope
    moved = [
        replace(own.declarations[theta], stated=domains.get(theta, own.stated(theta)))
        for theta in model.parameters
    ]
    return Scope.of([*hyper, *(d for s, d in own.declarations.items() if s not in model.parameters), *moved])


def _in_family(
    family: Family, order: tuple[sp.Symbol, ...], density: sp.Expr, conditions: list[sp.Basic], model: Model
) -> _Closure | None:
    own, symbols = model.scope, dict[str, sp.Symbol]()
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
    hyper = [Declaration(s, Domain.from_set(family.domain_of(key, symbols))) for key, s in symbols.items()]
    scope = _with_hyperparameters(hyper, domains, model)
    order, formula = tuple(map(scope.adopt, order)), scope.adopt(formula)
    after, leftover, needed = restricted(map(scope.adopt, conditions), order, scope)
    found = as_member(formula * scope.adopt(density), family, order, after.assuming(*positive_parts(needed)))
    if found is None or leftover != 1:
        return None
    update = {scope.adopt(symbols[key]): value for key, value in found.arguments.items()}
    prior = replace(found, arguments=dict(zip(symbols, update, strict=True)))
    law = prior.in_order([scope.adopt(theta) for theta in model.parameters]).law
    return _Closure(tidy_kernel(formula, order, scope)[1], update, scope, law)


def _natural(terms: dict[sp.Expr, sp.Expr], conditions: list[sp.Basic], model: Model) -> _Closure:
    """One hyperparameter for each coefficient that involves the data, and one that counts observations."""
    own, hyper, steps, exponent = model.scope, list[Declaration](), {}, sp.S.Zero

    def declare(domain: Domain, *names: str) -> sp.Symbol:
        hyper.append(
            Declaration(sp.Symbol(own.fresh_name(*names, avoid=(d.symbol.name for d in hyper))), domain)
        )
        return hyper[-1].symbol

    for function, coefficient in terms.items():
        if depends(coefficient, model.observables):
            signs = sign(coefficient, own)
            way = -1 if signs <= NONPOSITIVE else 1
            tau = declare(HALF_LINE if signs <= NONNEGATIVE or way < 0 else REAL_LINE, f"tau{len(hyper) + 1}")
            exponent, steps[tau] = exponent + way * tau * function, tau + way * coefficient
    if fixed := [c * function for function, c in terms.items() if not depends(c, model.observables)]:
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
    scope = _with_hyperparameters(hyper, domains, model)
    kernel = tidy(
        separate(product(scope.adopt(sp.exp(exponent)), scope), tuple(map(scope.adopt, model.parameters)))[
            1
        ].expr,
        scope,
    )
    return _Closure(kernel, {scope.adopt(h): tidy(scope.adopt(v), scope) for h, v in steps.items()}, scope)


def _prove(closure: _Closure, density: sp.Expr, model: Model, work: Work) -> Density:
    scope = work.scope = closure.scope
    model = model.moved_to(scope)
    parameters, hyper = model.parameters, tuple(closure.update)
    name = Label.named("prior", parameters)
    work.remark(
        "conjugate-family", law=closure.law, support=members(parameters, scope), known=members(hyper, scope)
    )
    kernel = work.add("same-form", Claim("given", closure.kernel, name), up_to_constant=True)
    work.mark_result()
    likelihood, updated = (
        tidy_kernel(scope.adopt(density), parameters, scope)[1],
        kernel.xreplace(closure.update),
    )
    if constant_factor(likelihood * kernel / updated, parameters, scope) is None:
        raise UndecidedError(
            "The family that the likelihood suggests was not shown to be closed under updating."
        )
    after = Label.named("prior", parameters, model.observables)
    work.add(
        "bayes",
        Claim("proportional", Factors(likelihood, kernel), after, model.name * name, variables=parameters),
        dropped="constants",
    )
    work.add("closure", Claim("proportional", updated, variables=parameters))
    work.remark("update", update=tuple(Relation(h, "→", value) for h, value in closure.update.items()))
    work.mark_result()
    return Density.derived(work, kernel, name, up_to_constant=True, rule_for_update=closure.update)
