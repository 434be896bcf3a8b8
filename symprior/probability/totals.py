"""The total of a density, and the density divided by it."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.base.derivation import Claim
from symprior.base.display import Held, Quantity, Relation
from symprior.base.errors import DoesNotExistError, InputError
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.work import Work
from symprior.calculus.mass import Mass, total_mass
from symprior.calculus.problems import unevaluated
from symprior.probability.recognition import Recognised, recognise
from symprior.probability.validity import ranges_of

Conditions = tuple[sp.Basic, ...]


def improper(mass: Mass, what: str, work: Work) -> DoesNotExistError:
    work.include(mass.comparisons)
    work.remark("improper", what=what)
    where = f" as {mass.culprit.variable} tends to {mass.culprit.point}" if mass.culprit else ""
    return work.impossible("improper", f"The {what} is improper: its integral diverges{where}.")


def note_cross_check(compared: int, work: Work) -> None:
    work.remark("cross-checked" if compared else "not-cross-checked", count=compared, minor=bool(compared))


def total(
    formula: sp.Expr,
    shown: sp.Expr,
    variables: Sequence[sp.Symbol],
    work: Work,
    *,
    name: sp.Expr | None = None,
    what: str = "density",
    rule: str = "total",
    minor: bool = False,
) -> tuple[sp.Expr, Conditions]:
    """Add the line ∫ `shown` = value. From here on, the work's scope assumes the conditions."""
    scope = work.scope
    mass = total_mass(formula, variables, scope)
    if mass.condition is sp.false:
        raise improper(mass, what, work)
    work.include(mass.comparisons, minor=not mass.conditions)
    if mass.conditions:
        work.remark("proper-if", what=what, condition=mass.condition)
        work.scope = scope = scope.assuming(*positive_parts(mass.conditions))
    source = unevaluated(shown, variables, scope)
    if mass.integral is None:
        constant, kernel = tidy_kernel(formula, tuple(variables), scope)
        value, rule = constant * unevaluated(kernel, variables, scope), "no-closed-form"
    else:
        value = tidy(mass.integral.output, scope)
        note_cross_check(cross_check(formula, ranges_of(variables, scope), {sp.S.One: value}, scope, mass.conditions), work)
    lemmas = [mass.integral] if mass.integral else []
    claim = Claim("equal", value, name, source, show_source=True)
    method = next((s.notes["name"] for lemma in lemmas for s in lemma.walk() if "name" in s.notes), None)
    output = work.add(rule, claim, substeps=lemmas, conditions=mass.conditions, minor=minor, method=method)
    return output, mass.conditions


def normalise(
    formula: sp.Expr, shown: sp.Expr, name: Quantity, work: Work, what: str = "density"
) -> tuple[sp.Expr, Conditions]:
    """Divide `shown`, which stands for `formula`, by its total; name the family, and mark the result."""
    variables = tuple(name.of)
    constant = Quantity.named("normaliser")
    value, conditions = total(formula, shown, variables, work, name=constant, what=what)
    if not product(value, work.scope).number:
        raise InputError(f"The {what} is 0 everywhere, so it cannot be normalised.")
    return conclude(formula / value, shown / constant, name, work, "normalise"), conditions


def conclude(formula: sp.Expr, source: sp.Expr, name: Quantity, work: Work, rule: str) -> sp.Expr:
    """Add the result line of a normalised density, in its family's own form if it has one."""
    scope, variables = work.scope, tuple(name.of)
    found = recognise(formula, variables, scope)
    constant, kernel = tidy_kernel(formula, variables, scope)
    value = shown = constant * kernel
    if found and not found.truncated and size(found.density) < 2 * size(value) + 12:
        if are_equal(found.density, formula, scope):
            value, shown = found.density, _textbook_form(found, work)
    work.add(rule, Claim("equal", shown, name, source))
    work.mark_result()
    if found:
        work.remark("family", law=Relation(_given(found.variables, name), "~", found.law))
        work.mark_result()
    return value


def _given(variables: tuple[sp.Symbol, ...], name: Quantity) -> Quantity:
    return Quantity.named("conditional", variables, name.given)


def _textbook_form(found: Recognised, work: Work) -> sp.Expr:
    """1/B(17, 83) and not its twenty digits; long arguments get names of their own."""
    shown = dict(found.arguments)
    long = [key for key, value in shown.items() if size(value) > 9]
    for key in long:
        label = Quantity.named("argument", index=[sp.Symbol(key)], of=found.variables)
        work.add("name-argument", Claim("given", shown[key], label), argument=key)
        shown[key] = label
    whole = found.family.at(found.variables, shown)[0]
    if any(len(str(n.p)) + len(str(n.q)) > 5 for n in whole.atoms(sp.Rational)):
        constant, kernel = found.family.formula.as_independent(*found.family.supports, as_Add=False)
        values = found.family.values(shown) | dict(zip(found.family.supports, found.variables, strict=True))
        held = {key: Held(value) if value.is_number else value for key, value in values.items()}
        whole = constant.xreplace(held) * kernel.xreplace(values)
    return whole
