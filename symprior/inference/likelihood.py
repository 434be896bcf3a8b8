"""The likelihood of whatever was observed: one symbolic value, a symbolic sample, or data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symprior.algebra.cases import KINKS
from symprior.algebra.derivatives import derivative
from symprior.algebra.kernels import depends, separate
from symprior.algebra.positivity import NEGATIVE, POSITIVE
from symprior.algebra.products import multiplied, product, raised
from symprior.algebra.signs import UNDEFINED, is_nonnegative, sign
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.base.data_product import DataProduct
from symprior.base.derivation import Claim
from symprior.base.display import At, Label, Relation, SampleMax, SampleMin
from symprior.base.domains import Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.evidence import Sample
from symprior.base.scope import Declaration, Scope
from symprior.base.sizes import LARGEST_WORKED_OUT, is_unwieldy
from symprior.base.work import Work
from symprior.inference.observations import Observations, Row
from symprior.inference.sufficiency import ExponentialForm, Summary, exponential_form
from symprior.probability.model import Model
from symprior.probability.results import members

MOST_DISTINCT_VALUES = 100_000  # for a model without sufficient statistics
_MOST_MULTIPLIED_EXACTLY = 60
_MOST_LISTED = 12
_MOST_WRITTEN_OUT = 30


@dataclass(frozen=True)
class Likelihood:
    """`formula` where every one of `conditions` holds, and 0 elsewhere."""

    formula: sp.Expr
    conditions: tuple[sp.Basic, ...]
    name: Label


def of_sample(
    model: Model,
    density: sp.Expr,
    conditions: Sequence[sp.Basic],
    observed: Observations | None,
    work: Work,
    *,
    whole: bool,
) -> Likelihood:
    """Add the likelihood's line. Unless `whole`, factors free of the parameters may be dropped."""
    name = Label.named("likelihood", model.parameters)
    if observed is None and model.size is None:
        return Likelihood(density, tuple(conditions), model.name)
    scope, data = work.scope, model.observables
    named = {s for s, d in scope.declarations.items() if d.meaning is not None}
    kept = density if whole else separate(product(density, scope), model.parameters)[1].expr
    unknown = (
        model.parameters
        if observed is None
        else [s for s in scope.declarations if s not in data and s not in named]
    )
    form = (
        None
        if observed is not None and observed.numbers is None
        else exponential_form(kept, data, unknown, scope)
    )
    if observed is not None and (
        _is_worth_writing_out(observed, kept, model, scope)
        if form is None
        else _is_small(observed, form, data, scope)
    ):
        return _multiplied_out(model, density, conditions, observed, name, work, whole)
    summary = Summary(data, model.size if observed is None else sp.S.One, model.index, scope)
    if observed is not None:
        summary.columns = dict(zip(data, observed.numbers.T, strict=True))
        summary.size = summary.declare(
            ["n", "m", "N"], Domain.lattice(1, sp.oo), sp.Integer(len(observed)), sp.Integer(len(observed))
        )
        summary.definitions[summary.size] = summary.size
    if form is None and observed is not None:
        formula = _over_the_data(_as_typed(density, kept, model, scope, whole), observed, model, work)
    elif form is None:
        formula = sp.Product(
            summary.indexed(_as_typed(density, kept, model, scope, whole)), (summary.index, 1, summary.size)
        )
    else:
        totals = summary.totals(list(form.terms))
        formula = form.constant**summary.size * sp.exp(
            sp.Add(*(c * totals[t] for t, c in form.terms.items()))
        )
    bounds = [_for_all(c, summary, observed) for c in conditions]
    scope = work.scope = Scope.of([*summary.declarations, *scope.declarations.values()]).assuming(
        *scope.facts
    )
    shown = {scope.adopt(s): scope.adopt(d) for s, d in summary.definitions.items() if s != summary.size}
    declared = (scope.adopt(d.symbol) for d in summary.declarations)
    values = {s: scope.numbers[s] for s in declared if s in scope.numbers}
    if shown:
        work.remark(
            "statistics",
            definitions=tuple(
                Relation(s, "=", d.xreplace({v: k for k, v in shown.items() if k != s}))
                for s, d in shown.items()
            ),
        )
    if values:
        work.remark("statistic-values", values=tuple(Relation(s, "=", v) for s, v in values.items()))
    count = scope.adopt(summary.size)
    each = At(model.name, sp.Tuple(*data), summary.indexed(sp.Tuple(*data)))
    source, formula = sp.Product(each, (summary.index, 1, count)), scope.adopt(formula)
    value = (
        formula
        if form is None
        else sp.Mul(*tidy_kernel(formula, model.parameters, scope)[0 if whole else 1 :])
    )
    claim = Claim(
        "equal" if whole else "proportional",
        value,
        name,
        source,
        None,
        True,
        model.parameters,
        Sample(count, shown),
    )
    return Likelihood(
        work.add("independence", claim, parameters=None if whole else model.parameters),
        tuple(map(scope.adopt, bounds)),
        name,
    )


def _is_small(observed: Observations, form: ExponentialForm, data: Sequence[sp.Symbol], scope: Scope) -> bool:
    """Whether exact arithmetic gives numbers that fit on a line."""
    if len(observed) == 1 and all(scope[x].discrete for x in data):
        return True  # a large count gets a name
    if is_unwieldy(sp.Integer(len(observed))) or observed.distinct > _MOST_MULTIPLIED_EXACTLY:
        return False
    rows = observed.counted()
    for statistic, coefficient in form.terms.items():
        total = sp.Add(
            *(count * statistic.xreplace(dict(zip(data, row, strict=True))) for row, count in rows.items())
        )
        if total.has(*UNDEFINED):
            return True  # a value on the edge of the support, where only the product itself is defined
        if coefficient.has(sp.log) and is_unwieldy(total.as_coeff_Add()[0]):
            return False
        if coefficient.free_symbols and (
            size(total) > 30 or any(n.q > 10**9 for n in total.atoms(sp.Rational))
        ):
            return False
    return True


def _is_worth_writing_out(observed: Observations, density: sp.Expr, model: Model, scope: Scope) -> bool:
    """Whether a factor for each observation is likely to lead to a closed form, and soon."""
    if observed.numbers is None:
        return True
    if np.abs(observed.numbers).max() > LARGEST_WORKED_OUT:
        return False
    kernel = separate(product(density, scope), model.parameters)[1].powers
    sums = {base: power for base, power in kernel.items() if base.is_Add and depends(base, model.observables)}
    if not all(power.is_positive and base.is_polynomial() for base, power in sums.items()):
        return observed.distinct <= 2  # partial fractions
    if density.has(*KINKS):
        return observed.distinct <= 5  # a piece between each two
    return observed.distinct <= (_MOST_LISTED if len(model.parameters) == 1 else _MOST_WRITTEN_OUT)


def _as_typed(density: sp.Expr, kept: sp.Expr, model: Model, scope: Scope, whole: bool) -> sp.Expr:
    """One observation's factor in the model's own form, which factoring would only obscure."""
    typed = density if whole else density.as_independent(*model.parameters, as_Add=False)[1]
    return typed if is_nonnegative(typed, scope) else tidy(kept, scope)


def _over_the_data(density: sp.Expr, observed: Observations, model: Model, work: Work) -> sp.Expr:
    if observed.distinct > MOST_DISTINCT_VALUES:
        raise InputError(
            f"This model has no sufficient statistics, so it takes at most {MOST_DISTINCT_VALUES:,} distinct "
            f"observations, not {observed.distinct:,}."
        )
    if len(observed) <= _MOST_LISTED:
        _show(observed, model.observables, work)
    return DataProduct.of(density, model.observables, observed.numbers)


def _show(observed: Observations, data: Sequence[sp.Symbol], work: Work) -> None:
    if len(observed) <= _MOST_LISTED:
        listed = tuple(_together(row) for row in observed.rows())
        work.remark("observed", values=Relation(_together(data), "=", listed))
    else:
        rows = observed.counted() if observed.distinct <= _MOST_LISTED else {}
        counts = tuple(Relation(sp.Integer(count), "×", _together(row)) for row, count in rows.items())
        work.remark("observed-many", size=len(observed), counts=counts)


def _multiplied_out(
    model: Model,
    density: sp.Expr,
    conditions: Sequence[sp.Basic],
    observed: Observations,
    name: Label,
    work: Work,
    whole: bool,
) -> Likelihood:
    scope, data = work.scope, model.observables
    _show(observed, data, work)
    rows = {tuple(map(scope.adopt, row)): count for row, count in observed.counted().items()}
    if len(observed) == 1:
        rows = {_with_large_counts_named(row, data, work): 1 for row in rows}
        scope = work.scope
    factors, bounds = [], []
    for row, count in rows.items():
        values = dict(zip(data, row, strict=True))
        one = density.xreplace(values)
        if one == 0 or one.has(*UNDEFINED):
            raise InputError(f"The observation {', '.join(map(str, row))} has a density of 0 or infinity.")
        form = product(one, scope)
        factors.append(
            raised(form if whole else separate(form, model.parameters)[1], sp.Integer(count), scope)
        )
        bounds += [condition.xreplace(values) for condition in conditions]
    source = sp.Mul(
        *(At(model.name, sp.Tuple(*data), sp.Tuple(*row)) ** count for row, count in rows.items())
    )
    value = sp.Mul(
        *tidy_kernel(multiplied(factors, scope).expr, model.parameters, scope)[0 if whole else 1 :]
    )
    claim = Claim("equal" if whole else "proportional", value, name, source, variables=model.parameters)
    return Likelihood(
        work.add(
            "independence" if len(observed) > 1 else "at-the-data",
            claim,
            parameters=None if whole else model.parameters,
        ),
        tuple(bounds),
        name,
    )


def _with_large_counts_named(row: Row, data: Sequence[sp.Symbol], work: Work) -> Row:
    scope, names = work.scope, dict[sp.Symbol, Declaration]()
    for x, value in zip(data, row, strict=True):
        if scope[x].discrete and value.is_Integer and value > 0 and is_unwieldy(value):
            name = sp.Symbol(
                scope.fresh_name("S", "T", "U", "V", avoid=(d.symbol.name for d in names.values()))
            )
            names[x] = Declaration(name, Domain.lattice(1, sp.oo), meaning=value)
    if names:
        work.scope = Scope.of([*names.values(), *scope.declarations.values()]).assuming(*scope.facts)
        work.remark(
            "statistic-values",
            values=members((work.scope.adopt(d.symbol) for d in names.values()), work.scope),
        )
    return tuple(
        work.scope.adopt(names[x].symbol) if x in names else value for x, value in zip(data, row, strict=True)
    )


def _together(row: Sequence[sp.Expr]) -> sp.Basic:
    return sp.Tuple(*row) if len(row) > 1 else row[0]


def _for_all(condition: sp.Basic, summary: Summary, observed: Observations | None) -> sp.Basic:
    """An inequality holds for every observation when it holds for the most extreme."""
    involved = [x for x in summary.data if depends(condition, [x])]
    if not involved:
        return condition
    x = involved[0]
    slope = (
        sign(derivative(condition.gts - condition.lts, x), summary.scope) if condition.is_Relational else None
    )
    if len(involved) > 1 or slope not in (POSITIVE, NEGATIVE):
        raise UndecidedError(
            f"No one extreme of the sample decides whether {condition} for every observation."
        )
    extreme, label = (SampleMin, "min") if slope == POSITIVE else (SampleMax, "max")
    if observed is not None:
        return condition.xreplace({x: observed.extreme(summary.data.index(x), extreme.pick)})
    definition = extreme(summary.indexed(x), sp.Tuple(summary.index, 1, summary.size))
    symbol = next((s for s, d in summary.definitions.items() if d == definition), None)
    return condition.xreplace(
        {x: symbol or summary.declare([f"{x}_{label}"], summary.scope[x], definition, None)}
    )
