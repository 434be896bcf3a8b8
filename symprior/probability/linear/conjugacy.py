"""The priors that may be conjugate to a likelihood with matrices, and the update that a posterior shows."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.scopes import Scope
from symprior.core.context import Context, Variable
from symprior.core.display import Label, NamedLaw
from symprior.core.domains import HALF_LINE, REAL_LINE, Domain
from symprior.core.joint import Belief, Factor, Sampling
from symprior.core.matrices import Matrix, MatrixVariable, written_out
from symprior.core.shapes import inverse, symbol_of, times, whole
from symprior.probability.linear import families, lines
from symprior.probability.recognition import candidates as of_a_number

_LETTERS = {
    "mean": ("m", "m_0"), "covariance": ("V", "V_0"), "df": ("nu", "nu_0"), "count": ("k", "k_0"),
    "matrix": ("S", "S_0"), "shape": ("a", "a_0"), "rate": ("b", "b_0"), "scale": ("b", "b_0"),
}  # fmt: skip
_PEAKED = (
    "Multivariate normal",
    "Wishart",
    "Inverse Wishart",
    "Dirichlet",
)  # the masters that are exponential families


def candidates(model: Sampling) -> Iterator[Belief]:
    """A family for the one parameter; or for a column and a scale, with the column's covariance tied to the scale."""
    context = model.context
    if any(map(context.is_array, model.parameters)):
        return
    *columns, last = sorted(
        model.parameters, key=lambda x: getattr(context.space_of(x), "kind", "") != "real"
    )
    if not columns:
        yield from (_as_a_prior([line], wider, model) for line, wider in _lines_for(last, context))
    elif len(columns) == 1 and (space := context.space_of(columns[0])) and space.shape[1] == 1:
        for (line, wider), is_a_spread in itertools.product(_lines_for(last, context), (True, False)):
            scale = whole(last, wider) if is_a_spread else inverse(whole(last, wider))
            if not isinstance(scale, Matrix) or scale.shape[0] == space.shape[0]:
                normal, wider = _scaled_normal(whole(columns[0], wider), scale, wider)
                yield _as_a_prior([normal, line], wider, model)


def _declared(key: str, context: Context, variable: Variable) -> tuple[sp.Expr, Context]:
    name = context.fresh_name(*_LETTERS.get(key, (key, key + "_0")))
    wider = context.declaring(replace(variable, symbol=sp.Symbol(name)))
    return whole(wider.named[name], wider), wider


def _hyperparameter(
    key: str, role: families.Role, x: MatrixVariable, context: Context
) -> tuple[sp.Expr, Context]:
    size, blank = x.shape[0], sp.Dummy()
    if role == "number":
        return _declared(key, context, Variable(blank, Domain.interval(size - 1, sp.oo)))
    own = Variable(
        blank, HALF_LINE if role == "positive" else REAL_LINE, space=families.space_for(role, size)
    )
    return _declared("matrix" if key == "scale" else key, context, own)


def _of_a_matrix(name: str, args: Mapping[str, sp.Expr], x: MatrixVariable, context: Context) -> Factor:
    master = families.master_of(law := NamedLaw(name, args), x)
    assert master is not None
    return lines.as_a_book_has_it(Factor(master.density, (x.symbol,), law), context)


def _lines_for(theta: sp.Symbol, context: Context) -> Iterator[tuple[Factor, Context]]:
    x = whole(theta, context)
    if isinstance(x, MatrixVariable):
        for own in (
            f for f in families.FAMILIES if f.master.family in _PEAKED and f.master.kind == x.space.kind
        ):
            args, wider = {}, context
            for key, role in own.roles.items():
                if key != "precision":
                    args[key], wider = _hyperparameter(key, role, x, wider)
            if context.is_whole_space(theta) and x.shape == own.space(x.shape[0], NamedLaw("", {})).shape:
                yield _of_a_matrix(own.master.family, args, x, wider), wider
        return
    for family, _ in of_a_number([theta], context):
        args, wider = {}, context
        for key in family.domains:
            args[key], wider = _declared(
                key, wider, Variable(theta, Domain.from_set(family.domain_of(key, args)))
            )
        density, supports = family.at([theta], args)
        if Domain.from_set(supports[theta]).interior() == context[theta].interior():
            yield Factor(wider.adopt(density), (theta,), NamedLaw(family.name, args)), wider


def _scaled_normal(x: MatrixVariable, scale: sp.Expr, context: Context) -> tuple[Factor, Context]:
    mean, context = _hyperparameter("mean", "real", x, context)
    if isinstance(scale, Matrix):
        count, context = _declared("count", context, Variable(sp.Dummy(), HALF_LINE))
    shape, context = (
        (1 / count, context)
        if isinstance(scale, Matrix)
        else _hyperparameter("covariance", "definite", x, context)
    )
    return _of_a_matrix(
        "Multivariate normal", {"mean": mean, "covariance": times(shape, scale)}, x, context
    ), context


def _as_a_prior(factors: list[Factor], context: Context, model: Sampling) -> Belief:
    return Belief(tuple(factors), model.parameters, context, Label.named("prior", model.parameters))


def update(prior: Belief, posterior: Belief, model: Sampling) -> dict[sp.Symbol, sp.Expr] | None:
    """Each hyperparameter's new value, if the posterior has the prior's laws at values free of the parameters."""
    scope, found = Scope(posterior.context), {}
    if [(f.variables, f.family.name) for f in prior.laws] != [
        (f.variables, f.family.name) for f in posterior.laws
    ]:
        return None
    for before, after in zip(prior.laws, posterior.laws, strict=True):
        for old, new in zip(before.family.args.values(), after.family.args.values(), strict=True):
            (hyper,) = (s for s in old.free_symbols if s.name not in model.context.named)
            value = _solved(scope.tidy(old), whole(hyper, scope.context), new, scope)
            if value is None or depends(written_out(value), model.parameters):
                return None
            found[symbol_of(hyper)] = value
    return found


def _solved(old: sp.Expr, hyper: sp.Expr, new: sp.Expr, scope: Scope) -> sp.Expr | None:
    """`old` is the hyperparameter times a scale, or a scale over it."""
    if old == hyper:
        return new
    if isinstance(hyper, Matrix):
        return scope.tidy(times(new, 1 / old.args[0]))
    match scope.tidy(times(old, inverse(new))).args:
        case (number, _) if not isinstance(number, Matrix):
            return neat(hyper * number)
    return None
