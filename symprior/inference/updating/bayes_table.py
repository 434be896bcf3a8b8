"""Bayes' theorem as a table, for a parameter with a few values."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.cases import listed
from symprior.core.claims import Equal
from symprior.core.display import Label, SideBySide, Tabulated
from symprior.core.observations import Observations
from symprior.core.run import Run
from symprior.inference.updating.setting import Setting

_MOST_ROWS, _MOST_OBSERVATIONS = 10, 60


def tabulate(
    setting: Setting, observed: Observations | None, formula: sp.Expr, name: Label, run: Run
) -> None:
    """If all is in numbers, the table takes the place of the lines from the likelihood on."""
    context, model, (theta, *others) = run.context, setting.model, name.of
    values = None if others or context.numbers else listed(context[theta])
    if not values or len(values) > _MOST_ROWS or observed is None or len(observed) > _MOST_OBSERVATIONS:
        return
    rows = observed.counted().items()
    likelihood = sp.Mul(
        *(setting.density.xreplace(dict(zip(model.data, row, strict=True))) ** n for row, n in rows)
    )
    cells = [[f.xreplace({theta: v}) for f in (theta, setting.belief, likelihood, formula)] for v in values]
    if not all(cell.is_number and cell.is_finite for row in cells for cell in row):
        return
    total = sp.Add(*(row[1] for row in cells))
    prior, given = context.adopt(setting.prior.name), Label.named("likelihood", [theta])
    table = Tabulated(
        sp.Tuple(theta, prior, given, SideBySide(prior, given), name),
        *(sp.Tuple(v, weight / total, fit, weight * fit / total, after) for v, weight, fit, after in cells),
    )
    law = run.demote_from("at-the-data", "independence", but="family")
    run.remark("value-by-value")
    run.add("bayes-table", Equal(name, name, name), instead=table)
    run.mark_result()
    for step in law:
        run.end_with(step)
