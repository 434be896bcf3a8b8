"""Bayes' theorem as a table, for a parameter with a few values."""

from __future__ import annotations

import itertools

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra.cases import listed
from symprior.analysis.supports import indicator
from symprior.core.claims import Equal
from symprior.core.context import Context
from symprior.core.display import Label, SideBySide, Tabulated
from symprior.core.observations import Observations
from symprior.core.run import Run
from symprior.inference.updating.setting import Setting
from symprior.numeric.crosscheck import differ, value_at

_MOST_ROWS, _MOST_OBSERVATIONS = 10, 60
_LARGEST_DENOMINATOR = 500


def tabulate(
    setting: Setting,
    observed: Observations | None,
    posterior: sp.Expr,
    name: Label,
    before: Context,
    run: Run,
) -> None:
    """If all is in numbers, the table takes the place of the lines from the likelihood on.

    `before` has all the values that the prior allows. The table is worked afresh, and shown only if it agrees.
    """
    theta, *others = name.of
    values = None if others or before.numbers else listed(before[theta])
    if not values or len(values) > _MOST_ROWS or observed is None or len(observed) > _MOST_OBSERVATIONS:
        return
    weights = [setting.belief.xreplace({theta: value}) for value in values]
    fits = [_likelihood(setting, observed, {theta: value}) for value in values]
    if not all(cell.is_number and cell.is_finite for cell in (*weights, *fits)):
        return
    prior = [weight / sum(weights) for weight in weights]
    products = [a * b for a, b in zip(prior, fits, strict=True)]
    after = [product / sum(products) for product in products]
    derived = (
        value_at(posterior, {theta: value}) if share != 0 else 0
        for value, share in zip(values, after, strict=True)
    )
    if any(differ(value_at(share, {}), other, 1e-12) for share, other in zip(after, derived, strict=True)):
        return
    columns = [
        *_in_one_style([*prior, sp.S.One]),
        *_in_one_style(fits, [*products, sum(products)], [*after, sp.S.One]),
    ]
    *body, (one, _, evidence, _) = itertools.zip_longest(*columns)
    earlier, likelihood = run.context.adopt(setting.prior.name), Label.named("likelihood", [theta])
    table = Tabulated(
        sp.Tuple(theta, earlier, likelihood, SideBySide(earlier, likelihood), name),
        *(sp.Tuple(value, *row) for value, row in zip(values, body, strict=True)),
        sp.Tuple(Str("total"), one, Str(" "), evidence, one),
    )
    law = run.demote_from("at-the-data", "independence", but="family")
    run.remark("value-by-value")
    run.add("bayes-table", Equal(name, name, name), instead=table)
    run.mark_result()
    for step in law:
        run.end_with(step)


def _likelihood(setting: Setting, observed: Observations, at: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    found = sp.S.One
    for row, count in observed.counted().items():
        point = at | dict(zip(setting.model.data, row, strict=True))
        if (inside := indicator(setting.conditions).xreplace(point)) == 0:
            return sp.S.Zero
        found *= inside * setting.density.xreplace(point) ** count
    return found


def _in_one_style(*columns: list[sp.Expr]) -> list[list[sp.Expr]]:
    """All in fractions, or all in decimals."""
    if all(cell.is_Rational and cell.q <= _LARGEST_DENOMINATOR for column in columns for cell in column):
        return list(columns)
    return [[c if c.is_Integer else sp.Float(value_at(c, {}), 17) for c in column] for column in columns]
