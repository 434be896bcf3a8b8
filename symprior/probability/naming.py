"""The last lines of a density's derivation: its family's own form, and its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.tidy import size, tidy_kernel
from symprior.core.claims import Equal
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL
from symprior.core.display import Held, Label, NamedLaw, Relation, SideBySide, plain
from symprior.core.joint import Law
from symprior.core.record import Notes, Step
from symprior.core.run import Run
from symprior.probability.families import find, special_case
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.textbook import Form, has_long_numbers, starred

_LONGEST_FRACTION = 1000  # its top times its bottom
_NORMALISER = Label.named("normaliser")


def conclude(formula: sp.Expr, source: sp.Expr, name: Label, run: Run, rule: str, **notes: object) -> sp.Expr:
    """Add the result line of a normalised density, and its law if it has a name. Returns the formula."""
    found, ending = recognise(formula, tuple(name.of), run.context), Ending(source, name, run, rule, notes)
    if found is None or not is_the_density(found, formula, run):
        return ending.as_it_is(formula, found)
    form = Form(found, starred(found, run.context))
    is_special = special_case(found.law) != found.law  # the general form would only obscure it
    has_surds = any(v.is_number and not v.is_Number and v.is_algebraic for v in found.arguments.values())
    if not form.names and (is_special or has_surds or size(found.density) >= 2 * size(formula) + 12):
        return ending.as_it_is(formula, found)
    return ending.in_its_form(form, form.define(run))


def is_the_density(found: Recognised, formula: sp.Expr, run: Run) -> bool:
    return not found.truncated and are_equal(found.density, formula, run.context)


@dataclass(frozen=True)
class Ending:
    """The line `name = source = ...`, with its rule and notes. Each method adds it, and returns the density."""

    source: sp.Expr
    name: Label
    run: Run
    rule: str
    notes: Notes = field(default_factory=dict)

    def as_it_is(self, formula: sp.Expr, found: Recognised | None) -> sp.Expr:
        shown = value = sp.Mul(*tidy_kernel(formula, tuple(self.name.of), self.run.context))
        if has_long_numbers(value) or value.has(*NUMERICAL):
            if self.source == self.name:
                shown = self.run.last_line.line.value  # it says it better
            elif self.source.is_Mul and self.source.has(_NORMALISER):
                shown = SideBySide(1 / _NORMALISER, self.source * _NORMALISER)
        self._add(shown)
        if found is not None:
            state_law(found, found, self.name, self.run)
        return value

    def in_its_form(self, form: Form, following: Sequence[Step], like: NamedLaw | None = None) -> sp.Expr:
        """`following` are earlier steps to show after the line, such as the definitions of its names."""
        self._add(form.density)
        for step in following:
            self.run.end_with(step)
        by_names = replace(form.found, arguments=form.arguments)
        state_law(
            form.found,
            by_names if form.needs_names(self.run.context) else form.found,
            self.name,
            self.run,
            like,
        )
        return form.found.density

    def _add(self, value: sp.Expr) -> None:
        last = self.run.last_line.line.value
        if self.source != self.name or not (
            value == last or (last.has(Held) and plain(value) == plain(last))
        ):
            self.run.add(self.rule, Equal(value, self.name, self.source), **self.notes)  # type: ignore[arg-type]
        self.run.mark_result(self.run.last_line)


def state_law(
    found: Recognised, shown: Recognised, name: Label, run: Run, like: NamedLaw | None = None
) -> None:
    """`like` is the prior, if it is of the same family: the page then keeps to its name and its arguments."""
    if any(
        v.is_Rational and v.q > 1 and abs(v.p) * v.q > _LONGEST_FRACTION for v in found.arguments.values()
    ):
        run.places = run.places or 1  # nobody reads N(12005/29, 1600/29)
    claim = found.claim(name)
    law = as_on_a_page(
        replace(claim.law, family=NamedLaw(found.family.name, shown.arguments)), run.context, like
    )
    run.add("family", claim, law=Relation(Label.named("conditional", found.variables, name.given), "~", law))
    run.mark_result()


def as_on_a_page(law: Law, context: Context, like: NamedLaw | None = None) -> NamedLaw:
    if law.is_truncated:
        return replace(special_case(law.family), within=context.members(map(context.adopt, law.variables)))
    family = find(law.family.name, len(law.variables))
    if like is None or family is None:
        return special_case(law.family)
    keys = [next((key for key in names if key in like.args), names[0]) for names in family.choices()]
    return NamedLaw(family.name, {key: family.value_of(key, law.family.args) for key in keys})
