"""The total of a density, and the density divided by it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.signs import is_free_of_poles
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.base import clock
from symprior.base.derivation import Claim, Step
from symprior.base.display import IsFinite, Label, Relation
from symprior.base.errors import DoesNotExistError, InputError, UndecidedError
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.numeric.precise import precise
from symprior.base.numeric.quadrature import estimate
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.calculus.mass import Mass, total_mass
from symprior.probability import textbook
from symprior.probability.recognition import recognise

Conditions = tuple[sp.Basic, ...]
T = TypeVar("T")
_LONGEST_HANDY_FORMULA = 60  # operations
_BRIEF_SEARCH = 1_500  # ticks: about a third of a second


def improper(mass: Mass, what: str, work: Work) -> DoesNotExistError:
    work.include(mass.comparisons)
    work.remark("improper", what=what)
    where = f" as {mass.culprit.variable} tends to {mass.culprit.point}" if mass.culprit else ""
    return work.impossible("improper", f"The {what} is improper: its integral diverges{where}.")


def note_cross_check(compared: int, work: Work) -> None:
    work.remark("cross-checked" if compared else "not-cross-checked", count=compared, minor=bool(compared))


def assume_finite(integrand: sp.Expr, variables: Sequence[sp.Symbol], work: Work) -> bool:
    """Where convergence was not decided but quadrature settles down, go on with it as a stated condition."""
    scope, ranges = work.scope, ranges_of(variables, work.scope)
    if not scope.has_numbers_for(integrand, variables):
        return False
    if not all(is_free_of_poles(integrand, x, scope) for x in variables):
        return False  # the nodes may well step over a pole
    (found,) = estimate(integrand, ranges, scope.numbers)
    if found.trusted:
        work.assume("assume-finite", IsFinite(unevaluated(integrand, variables, scope)), ())
    return found.trusted


def briefly(search: Callable[[], T], integral_of: Callable[[T], Step | None], scope: Scope) -> T | None:
    """What `search` finds, if it comes soon, is short and does not cancel. Otherwise numbers serve the user better."""

    def with_handy_value() -> T | None:
        found = search()
        if (integral := integral_of(found)) is None:
            return found
        value = tidy(integral.output, scope)  # often the longer part; the scope remembers it
        rough, fine = (precise(value, scope.numbers, digits) for digits in (30, 60))
        is_steady = abs(rough - fine) <= 1e-12 * abs(fine)
        return found if is_steady and sp.count_ops(value) <= _LONGEST_HANDY_FORMULA else None

    return clock.within(_BRIEF_SEARCH, with_handy_value)


def _brief_mass(formula: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope) -> Mass:
    search = functools.partial(total_mass, formula, variables, scope)
    mass = briefly(search, lambda found: found.integral, scope) or clock.within(
        4 * _BRIEF_SEARCH, lambda: search(value=False)
    )
    if mass is None:
        raise UndecidedError("Whether the integral converges could not be decided.")
    return mass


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
    from_data: bool = False,
    is_finite_anyway: Callable[[], bool] = lambda: False,
) -> tuple[sp.Expr, Conditions]:
    """Add the line ∫ `shown` = value. From here on, the work's scope assumes the conditions.

    `is_finite_anyway` is the caller's own argument for convergence, asked for if comparison settles nothing.
    """
    scope = work.scope
    try:
        is_brief = from_data and len(variables) == 1 and scope.has_numbers_for(formula, variables)
        mass = _brief_mass(formula, variables, scope) if is_brief else total_mass(formula, variables, scope)
    except UndecidedError:
        if not (is_finite_anyway() or assume_finite(formula, variables, work)):
            raise
        mass = Mass(sp.true, None)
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
        note_cross_check(
            cross_check(formula, ranges_of(variables, scope), {sp.S.One: value}, scope, mass.conditions), work
        )
    lemmas = [mass.integral] if mass.integral else []
    claim = Claim(
        "equal",
        textbook.readable(value, lemmas[0], scope) if lemmas else value,
        name,
        source,
        show_source=True,
    )
    method = next((s.notes["name"] for lemma in lemmas for s in lemma.walk() if "name" in s.notes), None)
    work.add(rule, claim, substeps=lemmas, conditions=mass.conditions, minor=minor, method=method)
    return value, mass.conditions


def normalise(
    formula: sp.Expr, shown: sp.Expr, name: Label, work: Work, what: str = "density"
) -> tuple[sp.Expr, Conditions]:
    """Divide `shown`, which stands for `formula`, by its total; name the family, and mark the result."""
    variables = tuple(name.of)
    constant = Label.named("normaliser")
    value, conditions = total(formula, shown, variables, work, name=constant, what=what)
    if not product(value, work.scope).number:
        raise InputError(f"The {what} is 0 everywhere, so it cannot be normalised.")
    return conclude(formula / value, shown / constant, name, work, "normalise"), conditions


def conclude(
    formula: sp.Expr, source: sp.Expr, name: Label, work: Work, rule: str, *, by_kernel: bool = False
) -> sp.Expr:
    """Add the result line of a normalised density, in its family's own form if it has one.

    With `by_kernel`, recognising the kernel takes the place of the integral in the lecture.
    """
    scope, variables = work.scope, tuple(name.of)
    found = recognise(formula, variables, scope)
    value = shown = sp.Mul(*tidy_kernel(formula, variables, scope))
    law: Any = found.law if found else None
    if found and not found.truncated and are_equal(found.density, formula, scope):
        form = textbook.Form.of(found, formula, work)
        if by_kernel:
            textbook.replace_integral_by_kernel(form, name, work)
        else:
            work.steps += form.definitions
        law = form.law
        if form.definitions or size(found.density) < 2 * size(value) + 12:
            value, shown = found.density, form.density
    if source != name or shown != work.steps[-1].claim.value:
        work.add(rule, Claim("equal", shown, name, source))
    work.mark_result()
    if found:
        subject = Label.named("conditional", found.variables, name.given)
        work.remark(
            "family", law=Relation(subject, "~", law), numbers=textbook.in_numbers(found.law, law, scope)
        )
        work.mark_result()
    return value
