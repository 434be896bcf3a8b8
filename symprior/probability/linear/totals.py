"""The integral of a density over one unknown of any shape, and that unknown's density given the rest.

A column or a matrix goes to a master. A number goes to the calculus of numbers, with a symbol for whatever in its
kernel is made from matrices. An array goes entry by entry.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.conditions import parts_of, relation
from symprior.algebra.linear import masters
from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.differentials import degree, jacobian
from symprior.algebra.linear.identities import are_equal
from symprior.algebra.linear.kernels import collected, line_by_line, powers_of, separated, terms_in
from symprior.algebra.linear.scopes import Flat, Scope
from symprior.algebra.linear.squares import completed, put_in, square_of, without_rank_one
from symprior.analysis.holding import split
from symprior.core.arrays import Index, IndexProduct, stem
from symprior.core.claims import Conditions, DoesNotExist, HasDensity, HasLaw, HasValue
from symprior.core.context import Context
from symprior.core.display import Label, NamedLaw
from symprior.core.domains import REAL_LINE
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor
from symprior.core.matrices import Definite, Matrix, MatrixVariable, numbers_of_matrices, shape_of
from symprior.core.questions import OfDensity, Question
from symprior.core.record import Record
from symprior.core.repeats import closed
from symprior.core.shapes import determinant, form, inverse, minus, plus, symbol_of, times, transposed, whole
from symprior.numeric.linear import trials
from symprior.numeric.linear.conditions import is_met
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.linear.lines import is_a_law

Solver = Callable[[Question], Record]  # of a question in single numbers


class Total(NamedTuple):
    """It is finite exactly when the conditions hold."""

    value: sp.Expr
    conditions: Conditions = ()
    method: str | None = None


INFINITE = Total(sp.oo, (sp.false,))


class Given(NamedTuple):
    """The density of an unknown, or of an array's typical entry, given the rest."""

    density: sp.Expr
    law: NamedLaw | None
    conditions: Conditions


class Typical(NamedTuple):
    """The factors that hold one unknown, or one entry of an array, and the others."""

    x: sp.Expr
    kernel: sp.Expr
    rest: sp.Expr
    indices: tuple[Index, ...]
    scope: Scope
    is_linked: bool = False  # a factor holds two entries

    def for_all(self, formula: sp.Expr) -> sp.Expr:
        return closed(IndexProduct, formula, self.indices, self.scope.context)


def typical(formula: sp.Expr, x: sp.Symbol, indices: tuple[Index, ...], scope: Scope) -> Typical:
    rest, kernel = separated(formula, [x], scope)
    if not scope.context.is_array(x):
        return Typical(whole(x, scope.context), kernel, rest, (), scope)
    kept, others, is_linked, context = split(line_by_line(kernel, x, scope), x, indices, scope.context)
    own, scope = context.typical(x), replace(scope, context=context)
    return Typical(
        whole(own, context), collected(sp.Mul(*kept), scope), rest * others, indices, scope, is_linked
    )


def total(part: Typical, kept: Sequence[sp.Symbol], solve: Solver, data: Sequence[sp.Symbol] = ()) -> Total:
    """Of the whole formula. Its form suits the variables that are `kept`, and the `data` among them."""
    if part.is_linked:
        raise UndecidedError(
            f"A factor holds two entries of {part.x}, so they could not be integrated singly."
        )
    scope = part.scope
    shapes = [whole(scope.context.typical(z), scope.context) for z in data]
    found = next(filter(None, (convolved(part, z) for z in shapes)), None) or _of_one(part, solve)
    wider = settled(found.conditions, scope)
    if sp.false in wider.assumed:
        return INFINITE
    value = found.value
    for z in kept:
        value = without_rank_one(wider.tidy(value), scope.context.typical(z), wider)
    return found._replace(
        value=collected(part.rest * part.for_all(value), wider), conditions=wider.beyond(scope)
    )


def settled(conditions: Conditions, scope: Scope) -> Scope:
    """With False for any that the observed data do not meet."""
    wider, observed = scope.supposing(conditions), MatrixValues.observed(scope.context)
    letters = scope.context.letters
    own = (c for c in wider.beyond(scope) if c is not sp.false and observed.has_numbers_for(c, letters))
    return wider if all(holds_for(observed, condition) for condition in own) else scope.assuming(sp.false)


def holds_for(numbers: MatrixValues, condition: sp.Basic) -> bool:
    if (found := is_met(condition, numbers)) is None:
        raise InputError(
            "These numbers come within rounding of a singular matrix or a perfect fit, so doubles cannot be trusted "
            "with them. Centre or rescale the data."
        )
    return found


def beyond_the_data(scope: Scope) -> Conditions:
    """What is assumed, but for what the observed data have been found to meet."""
    observed = MatrixValues.observed(scope.context)
    return tuple(c for c in scope.assumed if not observed.has_numbers_for(c, scope.context.letters))


def require_mass_one(factor: Factor, scope: Scope, solve: Solver, *, is_needed: bool = True) -> None:
    """A model's line is refused if it is shown not to be a density. If that `is_needed`, it must be proved one."""
    if not factor.variables or factor.is_derived or is_a_law(factor, scope):
        return
    mass, wider = Total(factor.density), scope
    try:
        for y in factor.variables:
            mass = total(typical(mass.value, y, (), wider), (), solve)
            wider = wider.assuming(*mass.conditions)
    except UndecidedError:
        if is_needed:
            raise
        return
    names = ", ".join(map(str, factor.variables))
    if mass is INFINITE or trials.agree(mass.value, sp.S.One, scope.context, wider.assumed) is False:
        raise InputError(
            f"The density of {names} does not have a total of 1. Check its constant, and its set."
        )
    if is_needed and not are_equal(mass.value, sp.S.One, wider):
        raise UndecidedError(f"The density of {names} was not shown to have a total of 1.")


def _of_one(part: Typical, solve: Solver) -> Total:
    if not isinstance(part.x, MatrixVariable):
        flat, record = _in_single_numbers("mass", part, solve)
        if isinstance(record.steps[-1].claim, DoesNotExist):
            return INFINITE
        answer, context = record.answer(HasValue), part.scope.context
        method = next((str(step.notes["name"]) for step in record.steps if "name" in step.notes), None)
        own = flat.restored(sp.Tuple(answer.formula, *answer.conditions), context)
        return Total(own[0], tuple(own[1:]), method)
    if (found := _by_a_master(part)) is None:
        return INFINITE
    constant, master = found
    return Total(constant * master.total(), master.conditions(), master.name)


def _by_a_master(part: Typical) -> tuple[sp.Expr, masters.Master] | None:
    """None if the total is infinite."""
    x, scope = part.x, part.scope
    if not scope.context.is_whole_space(x.symbol):
        raise UndecidedError(f"No standard integral was found over {x}, whose entries are restricted.")
    if masters.never_dies_away(part.kernel, x, scope):
        return None
    if (found := masters.matched(part.kernel, x, scope)) is None:
        raise UndecidedError(f"No standard integral was found over {x}.")
    return found


def master_of_a_kernel(formula: sp.Expr, x: sp.Symbol, scope: Scope) -> masters.Master:
    part = typical(formula, x, (), scope) if not scope.context.is_array(x) else None
    found = _by_a_master(part) if part is not None and isinstance(part.x, MatrixVariable) else None
    if found is None:
        raise UndecidedError(f"No standard law was recognised for {x}.")
    return found[1]


def given(part: Typical, solve: Solver) -> Given | None:
    """None if the kernel has no finite total."""
    if isinstance(part.x, MatrixVariable):
        found = _by_a_master(part)
        own = found and Given(found[1].density, found[1].law, found[1].conditions())
    else:
        flat, record = _in_single_numbers("normalise", part, solve)
        own = (
            None if isinstance(record.steps[-1].claim, DoesNotExist) else _restored(flat, record, part.scope)
        )
    if own is None or sp.false in (wider := settled(own.conditions, part.scope)).assumed:
        return None
    law = own.law and NamedLaw(own.law.name, {key: wider.tidy(value) for key, value in own.law.args.items()})
    density = collected(own.density, wider) if isinstance(part.x, MatrixVariable) else wider.tidy(own.density)
    return Given(density, law, wider.beyond(part.scope))


def law_if_any(
    kernel: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope, solve: Solver
) -> NamedLaw | None:
    """Of one variable, if it needs no more than is assumed."""
    if variables[1:] or scope.context.is_array(variables[0]):
        return None
    try:
        found = given(typical(kernel, variables[0], (), scope), solve)
    except UndecidedError:
        return None
    return found.law if found and not found.conditions else None


def _restored(flat: Flat, record: Record, scope: Scope) -> Given:
    density = record.answer(HasDensity).density
    laws = [claim.law.family for claim in record.claims(HasLaw) if not claim.law.is_truncated]

    def restored(expr: sp.Basic) -> sp.Basic:
        return flat.restored(
            density.context.adopt(expr).xreplace(density.context.abbreviations), scope.context
        )

    law = (
        NamedLaw(laws[-1].name, {key: restored(value) for key, value in laws[-1].args.items()})
        if laws
        else None
    )
    return Given(restored(density.formula), law, tuple(map(restored, density.conditions)))


def flat_density(
    kernel: sp.Expr, variables: Sequence[sp.Symbol], scope: Scope, *others: sp.Basic
) -> tuple[Flat, Belief]:
    """With every other symbol known. The flat formula is the kernel, the variables, and then the `others`."""
    parts = sp.Tuple(kernel, sp.Tuple(*variables), *others)
    if inside := [x for x in variables if any(node.has(x) for node in numbers_of_matrices(parts))]:
        raise UndecidedError(
            f"No standard integral was found over {inside[0]}, which is inside a matrix or a sum."
        )
    flat = scope.flattened(parts)
    declared = flat.context.declarations.items()
    context = Context(
        {s: d if s in flat.formula[1] else replace(d, role="known", stated=d.domain) for s, d in declared}
    )
    own = tuple(flat.formula[1])
    name, conditions = Label.named("prior", own), parts_of(*map(relation, flat.context.facts))
    return flat, Belief((Factor(flat.formula[0], own),), own, context, name, conditions, is_derived=True)


def _in_single_numbers(topic: str, part: Typical, solve: Solver) -> tuple[Flat, Record]:
    is_inside = any(node.has(part.x) for node in numbers_of_matrices(part.kernel))
    kernel = completed(part.kernel, part.x, part.scope, lambda _, own: own) if is_inside else part.kernel
    flat, density = flat_density(kernel, [part.x], part.scope)
    return flat, solve(OfDensity(topic, density))


def _is_free(symbol: sp.Symbol, scope: Scope) -> bool:
    return (space := scope.context.space_of(symbol)) is None or space.kind == "real"


def convolved(part: Typical, z: sp.Expr) -> Total | None:
    """The Gaussian integral, where z is normal about a linear function of x, and x is normal: their variances add."""
    x, scope, powers = part.x, part.scope, powers_of(part.kernel, part.scope)
    symbols = [scope.context.named[stem(symbol_of(own))] for own in (x, z)]
    is_real = all(scope.context.stated_for_each(s) == REAL_LINE and _is_free(s, scope) for s in symbols)
    if not is_real or [power.base for power in powers] != [sp.E]:
        return None
    terms = list(terms_in(-2 * powers[0].exponent))
    near, far = (sp.Add(*(t for t in terms if t.has(z) == holds_it)) for holds_it in (True, False))
    inner, outer = square_of(near, z, scope), square_of(far, x, scope)
    if inner is None or outer is None or inner.weight.has(x):
        return None
    line, centre = inner.centre(scope), outer.centre(scope)
    if not (scope.is_definite(inner.weight) and scope.is_definite(outer.weight)) or degree(line, x) != 1:
        return None
    if (least := put_in(near, z, line, scope)).has(x):
        return None
    slope = jacobian(line, x, scope.context)
    spread = scope.tidy(plus(inverse(inner.weight), times(slope, inverse(outer.weight), transposed(slope))))
    spread = spread if isinstance(spread, Matrix) else neat(spread)
    distance = (
        least
        + put_in(far, x, centre, scope)
        + form(minus(z, put_in(line, x, centre, scope)), inverse(spread))
    )
    volumes = sp.Mul(*(determinant(matrix) ** -sp.S.Half for matrix in (outer.weight, inner.weight, spread)))
    value = (2 * sp.pi) ** (shape_of(x)[0] / 2) * volumes * sp.exp(-distance / 2)
    return Total(
        value, (Definite(spread),) if isinstance(spread, Matrix) else (), "a normal mixture of normals"
    )
