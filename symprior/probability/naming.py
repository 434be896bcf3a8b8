"""The last lines of a density's derivation: its family's own form, and its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.tidy import size, tidy_kernel
from symprior.core.claims import Equal
from symprior.core.display import Label, Relation
from symprior.core.record import Step
from symprior.core.run import Run
from symprior.probability.families import special_case
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.textbook import Form, starred


def conclude(formula: sp.Expr, source: sp.Expr, name: Label, run: Run, rule: str) -> sp.Expr:
    """Add the result line of a normalised density, and its law if it has a name. Returns the formula."""
    found = recognise(formula, tuple(name.of), run.context)
    if not is_the_density(found, formula, run):
        return as_it_is(formula, source, name, run, rule, found)
    assert found is not None
    form = Form(found, starred(found, run.context))
    is_special = special_case(found.law) != found.law  # the general form would only obscure it
    if not form.names and (is_special or size(found.density) >= 2 * size(formula) + 12):
        return as_it_is(formula, source, name, run, rule, found)
    return in_its_form(form, form.define(run), source, name, run, rule)


def is_the_density(found: Recognised | None, formula: sp.Expr, run: Run) -> bool:
    return found is not None and not found.truncated and are_equal(found.density, formula, run.context)


def as_it_is(
    formula: sp.Expr, source: sp.Expr, name: Label, run: Run, rule: str, found: Recognised | None
) -> sp.Expr:
    value = sp.Mul(*tidy_kernel(formula, tuple(name.of), run.context))
    _add_result(value, source, name, run, rule)
    if found is not None:
        state_law(found, found, name, run)
    return value


def in_its_form(
    form: Form, definitions: Sequence[Step], source: sp.Expr, name: Label, run: Run, rule: str, *,
    by_general_name: bool = False,
) -> sp.Expr:  # fmt: skip
    """The definitions of the names follow on the page."""
    _add_result(form.density, source, name, run, rule)
    for step in definitions:
        run.end_with(step)
    shown = replace(form.found, arguments=form.arguments) if form.needs_names(run.context) else form.found
    state_law(form.found, shown, name, run, by_general_name=by_general_name)
    return form.found.density


def state_law(
    found: Recognised, shown: Recognised, name: Label, run: Run, *, by_general_name: bool = False
) -> None:
    law = shown.law if by_general_name else special_case(shown.law)
    run.add(
        "family",
        found.claim(name),
        law=Relation(Label.named("conditional", found.variables, name.given), "~", law),
    )
    run.mark_result()


def _add_result(value: sp.Expr, source: sp.Expr, name: Label, run: Run, rule: str) -> None:
    if source != name or value != run.last_line.line.value:
        run.add(rule, Equal(value, name, source))
    run.mark_result(run.last_line)
