"""The likelihood of whatever was observed: one symbolic value, a symbolic sample, or data."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from symprior.algebra.kernels import depends, separate
from symprior.algebra.products import multiplied, product, raised
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.analysis.supports import for_every_observation
from symprior.core.arrays import IndexProduct
from symprior.core.claims import Equal, Proportional, Statistics
from symprior.core.contents import UNDEFINED
from symprior.core.context import Context, Variable
from symprior.core.data_product import DataProduct
from symprior.core.display import At, Held, Label, Relation, SampleMax, definition, plain
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.functions import KINKS
from symprior.core.joint import Sampling
from symprior.core.observations import Observation, Observations
from symprior.core.run import Run
from symprior.core.sizes import LARGEST_WORKED_OUT, is_unwieldy
from symprior.inference.updating.sufficiency import ExponentialForm, Summary, exponential_form
from symprior.probability.textbook import has_long_numbers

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
    model: Sampling,
    density: sp.Expr,
    conditions: Sequence[sp.Basic],
    observed: Observations | None,
    run: Run,
    *,
    whole: bool,
) -> Likelihood:
    """Add the likelihood's line. Unless `whole`, factors free of the parameters may be dropped."""
    name = Label.named("likelihood", model.parameters)
    if observed is None and model.size is None:
        return Likelihood(density, tuple(conditions), model.name)
    context, data = run.context, model.data
    named = {s for s, d in context.declarations.items() if d.meaning is not None}
    kept = density if whole else separate(product(density, context), model.parameters)[1].expr
    unknown = (
        model.parameters
        if observed is None and model.summaries is None
        else [s for s in context.declarations if s not in data and s not in named]
    )
    form = (
        None
        if observed is not None and observed.numbers is None
        else exponential_form(kept, data, unknown, context)
    )
    if observed is not None and (
        _is_worth_writing_out(observed, kept, model, context)
        if form is None
        else _is_small(observed, form, data, context) and not _has_few_logarithms(observed, form, data)
    ):
        _show(observed, data, run, () if form is None else _summarised(form, observed, model, context))
        return _multiplied_out(model, density, conditions, observed, name, run, whole)
    is_exact = observed is not None and form is not None and _has_few_logarithms(observed, form, data)
    summary = _summary(observed, model, context, is_exact=is_exact)
    if is_exact and observed is not None:
        _show(observed, data, run)
    if form is None and observed is not None:
        formula = _over_the_data(_as_typed(density, kept, model, context, whole), observed, model, run)
    elif form is None:
        formula = sp.Product(
            summary.indexed(_as_typed(density, kept, model, context, whole)), (summary.index, 1, summary.size)
        )
    else:
        totals = summary.totals(list(form.terms))
        formula = form.constant**summary.size * sp.exp(
            sp.Add(*(c * totals[t] for t, c in form.terms.items()))
        )
    extreme = functools.partial(_extreme, summary, observed)
    bounds = [for_every_observation(c, data, context, extreme) for c in conditions]
    context = run.context = Context.of([*summary.declarations, *context.declarations.values()]).assuming(
        *context.facts
    )
    shown = {context.adopt(s): context.adopt(d) for s, d in summary.definitions.items() if s != summary.size}
    declared = (context.adopt(d.symbol) for d in summary.declarations)
    values = [s for s in declared if s in context.numbers]  # the page puts in the number on the right
    if shown:
        run.add("statistics", Statistics(shown), definitions=tuple(definition(s, shown) for s in shown))
    if values:
        run.remark("statistic-values", values=tuple(Relation(s, "=", s) for s in values))
    count = context.adopt(summary.size)
    each = At(model.name, sp.Tuple(*data), summary.indexed(sp.Tuple(*data)))
    source, formula = sp.Product(each, (summary.index, 1, count)), context.adopt(formula)
    value = (
        formula
        if form is None
        else sp.Mul(*tidy_kernel(formula, model.parameters, context)[0 if whole else 1 :])
    )
    add_likelihood("independence", value, name, source, tuple(map(context.adopt, bounds)), run, whole)
    return Likelihood(value, tuple(map(context.adopt, bounds)), name)


def _summary(observed: Observations | None, model: Sampling, context: Context, *, is_exact: bool) -> Summary:
    summary = Summary(model.data, model.size if observed is None else sp.S.One, model.index, context)
    summary.given = model.summaries
    if observed is not None:
        count = sp.Integer(len(observed))
        summary.columns = dict(zip(model.data, observed.numbers.T, strict=True))
        summary.rows = observed.counted() if is_exact else None
        summary.size = summary.declare(["n", "m", "N"], Domain.lattice(1, sp.oo), count, count)
        summary.definitions[summary.size] = summary.size
    return summary


def _summarised(
    form: ExponentialForm, observed: Observations, model: Sampling, context: Context
) -> tuple[Relation, ...]:
    """What a small sample's likelihood is made of: n = 5 and ȳ = 5.2. Only the page has these."""
    summary, statistics = _summary(observed, model, context, is_exact=True), list(form.terms)
    if len(observed) == 1 or not all(
        t.is_polynomial() and t.free_symbols <= set(model.data) for t in statistics
    ):
        return ()
    summary.totals(statistics)
    by_letter = (d.symbol for d in summary.declarations if d.is_square or d.symbol.name.endswith("_bar"))
    names = {summary.size: summary.size} | {s: s for s in by_letter if s.name != "t_bar"}
    return tuple(
        Relation(
            sp.Symbol(d.symbol.name[:-1]) ** 2
            if d.is_square
            else names.get(d.symbol, summary.definitions[d.symbol]),
            "=",
            d.meaning,
        )
        for d in summary.declarations
    )


def add_likelihood(
    rule: str, value: sp.Expr, name: Label, source: sp.Expr, bounds: Sequence[sp.Basic], run: Run, whole: bool
) -> None:
    variables = () if whole else tuple(name.of)
    claim = (Equal if whole else Proportional)(value, name, source, variables=variables)
    where = _tightest(bounds, name.of) or None
    run.stand_on(
        run.add(
            rule, claim, shows_source=source.has(sp.Product, IndexProduct), parameters=variables, where=where
        )
    )


def _tightest(bounds: Sequence[sp.Basic], parameters: Sequence[sp.Symbol]) -> tuple[sp.Basic, ...]:
    """The conditions on the parameters, without θ ≥ 3 beside θ ≥ 7."""
    open_ = [
        bound.canonical
        for bound in dict.fromkeys(bounds)
        if isinstance(bound, sp.Rel) and bound.has(*parameters)
    ]

    def is_implied(a: sp.Rel, b: sp.Rel) -> bool:
        gain = (a.gts - a.lts) - (b.gts - b.lts)
        return bool(gain.is_number and gain > 0)

    orders = [bound for bound in open_ if not isinstance(bound, sp.Eq | sp.Ne)]
    return tuple(a for a in orders if not any(is_implied(a, b) for b in orders))


def _has_few_logarithms(observed: Observations, form: ExponentialForm, data: Sequence[sp.Symbol]) -> bool:
    """Whether a small sample's likelihood has a sum such as Σ log yᵢ, which is exact but needs a name."""
    moving = [
        t for t, coefficient in form.terms.items() if coefficient.free_symbols and not t.is_polynomial()
    ]
    if not moving or not 1 < len(observed) <= _MOST_WRITTEN_OUT:
        return False
    values = [t.xreplace(dict(zip(data, row, strict=True))) for t in moving for row in observed.counted()]
    return not sp.Tuple(*values).has(*UNDEFINED) and sum(not value.is_Rational for value in values) > 1


def _is_small(
    observed: Observations, form: ExponentialForm, data: Sequence[sp.Symbol], context: Context
) -> bool:
    """Whether exact arithmetic gives numbers that fit on a line."""
    if len(observed) == 1 and all(context[x].discrete for x in data):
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


def _is_worth_writing_out(
    observed: Observations, density: sp.Expr, model: Sampling, context: Context
) -> bool:
    """Whether a factor for each observation is likely to lead to a closed form, and soon."""
    if observed.numbers is None:
        return True
    if np.abs(observed.numbers).max() > LARGEST_WORKED_OUT:
        return False
    kernel = separate(product(density, context), model.parameters)[1].powers
    sums = {base: power for base, power in kernel.items() if base.is_Add and depends(base, model.data)}
    if not all(power.is_positive and base.is_polynomial() for base, power in sums.items()):
        return observed.distinct <= 2  # partial fractions
    if density.has(*KINKS):
        return observed.distinct <= 5  # a piece between each two
    if len(model.parameters) > 1 and not sums:
        return observed.distinct <= 2
    return observed.distinct <= (_MOST_LISTED if len(model.parameters) == 1 else _MOST_WRITTEN_OUT)


def _as_typed(density: sp.Expr, kept: sp.Expr, model: Sampling, context: Context, whole: bool) -> sp.Expr:
    """One observation's factor in the model's own form, which factoring would only obscure."""
    typed = density if whole else density.as_independent(*model.parameters, as_Add=False)[1]
    return typed if is_nonnegative(typed, context) else tidy(kept, context)


def _over_the_data(density: sp.Expr, observed: Observations, model: Sampling, run: Run) -> sp.Expr:
    if observed.distinct > MOST_DISTINCT_VALUES:
        raise InputError(
            f"This model has no sufficient statistics, so it takes at most {MOST_DISTINCT_VALUES:,} distinct "
            f"observations, not {observed.distinct:,}."
        )
    if len(observed) <= _MOST_LISTED:
        _show(observed, model.data, run)
    return DataProduct.of(density, model.data, observed.numbers)


def _show(
    observed: Observations, data: Sequence[sp.Symbol], run: Run, totals: tuple[Relation, ...] = ()
) -> None:
    if len(observed) <= _MOST_LISTED:
        listed = tuple(_together(row) for row in observed.rows())
        run.remark("observed", values=Relation(_together(data), "=", listed), totals=totals)
    else:
        rows = observed.counted() if observed.distinct <= _MOST_LISTED else {}
        counts = tuple(Relation(sp.Integer(count), "×", _together(row)) for row, count in rows.items())
        run.remark("observed-many", size=len(observed), counts=counts, totals=totals[1:])


def _multiplied_out(
    model: Sampling,
    density: sp.Expr,
    conditions: Sequence[sp.Basic],
    observed: Observations,
    name: Label,
    run: Run,
    whole: bool,
) -> Likelihood:
    context, data = run.context, model.data
    rows = {tuple(map(context.adopt, row)): count for row, count in observed.counted().items()}
    if len(observed) == 1:
        rows = {_with_large_counts_named(row, data, run): 1 for row in rows}
        context = run.context
    factors, bounds = [], []
    for row, count in rows.items():
        values = dict(zip(data, row, strict=True))
        one = density.xreplace(values)
        if one == 0 or one.has(*UNDEFINED):
            raise InputError(f"The observation {', '.join(map(str, row))} has a density of 0 or infinity.")
        form = product(one, context)
        factors.append(
            raised(form if whole else separate(form, model.parameters)[1], sp.Integer(count), context)
        )
        bounds += [condition.xreplace(values) for condition in conditions]
    source = sp.Mul(
        *(At(model.name, sp.Tuple(*data), sp.Tuple(*row)) ** count for row, count in rows.items())
    )
    value = sp.Mul(
        *tidy_kernel(multiplied(factors, context).expr, model.parameters, context)[0 if whole else 1 :]
    )
    shown = _with_counts_held(value, density, rows, model, context) if whole else value
    add_likelihood(
        "independence" if len(observed) > 1 else "at-the-data", shown, name, source, bounds, run, whole
    )
    return Likelihood(value, tuple(bounds), name)


def _with_counts_held(
    value: sp.Expr, density: sp.Expr, rows: Mapping[Observation, int], model: Sampling, context: Context
) -> sp.Expr:
    """With C(50, 7) or 1/(12! 15!) for a constant, and not its digits."""
    constant, kernel = value.as_independent(*model.parameters, as_Add=False)
    own = density.as_independent(*model.parameters, as_Add=False)[0]
    if not has_long_numbers(constant) or len(rows) > _MOST_LISTED:
        return value
    held = sp.Mul(
        *(own.xreplace(dict(zip(model.data, map(Held, row), strict=True))) ** n for row, n in rows.items())
    )
    left = tidy(constant / plain(held), context)
    return value if has_long_numbers(left) else left * held * kernel


def _with_large_counts_named(row: Observation, data: Sequence[sp.Symbol], run: Run) -> Observation:
    context, names = run.context, dict[sp.Symbol, Variable]()
    for x, value in zip(data, row, strict=True):
        if context[x].discrete and value.is_Integer and value > 0 and is_unwieldy(value):
            name = sp.Symbol(
                context.fresh_name("S", "T", "U", "V", avoid=(d.symbol.name for d in names.values()))
            )
            names[x] = Variable(name, Domain.lattice(1, sp.oo), meaning=value)
    if names:
        run.context = Context.of([*names.values(), *context.declarations.values()]).assuming(*context.facts)
    return tuple(
        run.context.adopt(names[x].symbol) if x in names else value
        for x, value in zip(data, row, strict=True)
    )


def _together(row: Sequence[sp.Expr]) -> sp.Basic:
    return sp.Tuple(*row) if len(row) > 1 else row[0]


def _extreme(summary: Summary, observed: Observations | None, x: sp.Symbol, kind: type[SampleMax]) -> sp.Expr:
    if observed is not None:
        return observed.extreme(summary.data.index(x), kind.pick)
    extreme = kind(summary.indexed(x), sp.Tuple(summary.index, 1, summary.size))
    symbol = next((s for s, d in summary.definitions.items() if d == extreme), None)
    domain = summary.context[x]
    for other, meaning in summary.definitions.items():  # the largest is no less than the smallest
        if isinstance(meaning, SampleMax) and meaning.args == extreme.args and len(domain.spans) == 1:
            side = "low" if kind is SampleMax else "high"
            domain = Domain((replace(domain.spans[0], **{side: other, f"{side}_closed": True}),))
    return symbol or summary.declare([f"{x}_{kind.pick.__name__.lower()}"], domain, extreme, None)
