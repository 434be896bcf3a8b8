"""Minus the second derivatives of a logarithm."""

from __future__ import annotations

import itertools

import sympy as sp

from symprior.core.claims import Equal
from symprior.core.display import Label, Partial, Terms, number_or_matrix
from symprior.core.record import Step
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import log_slope, slopes


def curvature(formula: sp.Expr, logged: sp.Expr, name: Label, run: Run) -> Step:
    """Add the line `name` = minus the Hessian of `logged`, which is the logarithm of `formula`."""
    variables, context, entries = tuple(name.of), run.context, {}
    first = {x: log_slope(formula, x, context) for x in variables}
    for x, slope in first.items():
        add_slope(
            slope,
            logged,
            x,
            run,
            minor=any(line.source == Partial(logged, x) for line in run.record.claims(Equal)),
        )
    for a, b in itertools.combinations_with_replacement(variables, 2):
        terms = first[a].args if isinstance(first[a], Terms) else [first[a]]
        entries[a, b] = entries[b, a] = slopes((-term for term in terms), b, context)
    value, source = (
        number_or_matrix([[entry(a, b) for b in variables] for a in variables])
        for entry in (lambda a, b: entries[a, b], lambda a, b: -Partial(logged, a, b))
    )
    return run.add("minus-the-hessian", Equal(value, name, source), shows_source=len(variables) == 1)


def add_slope(slope: sp.Expr, logged: sp.Expr, x: sp.Symbol, run: Run, *, minor: bool = False) -> None:
    name = Label.named("slope", logged.of, index=[x]) if isinstance(logged, Label) else None
    run.add("differentiate" if name else "log-slope", Equal(slope, name, Partial(logged, x)), minor=minor)
