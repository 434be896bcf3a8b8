"""The numbers in a result with matrices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from symprior.algebra.linear.scopes import Scope
from symprior.api.reading.matrix_data import MatrixData
from symprior.api.reading.named_data import by_name
from symprior.core.arrays import stem
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.display import Assumed, Label, NamedLaw
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor
from symprior.core.matrices import Matrix, numbers_of_matrices
from symprior.export.to_scipy import Frozen
from symprior.numeric import crosscheck
from symprior.numeric.linear.publishing import shortened
from symprior.numeric.linear.scipy_laws import frozen
from symprior.numeric.linear.values import MatrixValues
from symprior.numeric.membership import outside
from symprior.numeric.precise import Number
from symprior.probability.linear.totals import flat_density, holds_for
from symprior.probability.linear.unrolling import Unrolling, needs_unrolling
from symprior.rendering import in_words

_LARGEST_MATRIX = 1_000


def value_at(
    formula: sp.Basic, conditions: Conditions, variables: Sequence[sp.Symbol], point: object, context: Context
) -> Number | sp.ImmutableMatrix:
    """A density is 0 outside the sets of its `variables`. Any other value outside its set is an error."""
    data, formula = MatrixData(by_name(point, "A point"), context), Scope(context).tidy(formula)
    own = [name for x in variables for name in (x.name, stem(x))]
    used = context.behind(sp.Tuple(formula, *conditions, *variables).free_symbols)
    for symbol in context.ordered(used):
        if symbol.name not in own and (problem := data.first_outside(symbol.name)):
            raise InputError(problem)
    if not all(_is_inside(x, data) for x in variables):
        return 0
    for condition in conditions:
        if not isinstance(condition, Assumed) and not holds_for(data.numbers, condition):
            raise InputError(f"The result holds only where {in_words([condition], context)}.")
    if isinstance(formula, Matrix):
        return _listed(formula, data.numbers)
    flat = formula.xreplace({node: data.numbers.number(node) for node in numbers_of_matrices(formula)})
    exact = {s: data.scalars.get(s.name, None) for s in flat.free_symbols}
    return crosscheck.value_at(
        flat, {s: data.numbers.number(s) if v is None else v for s, v in exact.items()}
    )


def _is_inside(x: sp.Symbol, data: MatrixData) -> bool:
    if x.name == stem(x) or x.name in data.stored:
        return data.first_outside(x.name) is None
    if data.context.space_of(x) is not None:  # one of an array of matrices
        return data.first_outside(stem(x)) is None
    return not np.any(outside(np.atleast_1d(data.numbers.value(x)), data.context[x], data.numbers.known))


def _listed(matrix: Matrix, numbers: MatrixValues) -> sp.ImmutableMatrix:
    if (rows := int(numbers.value(matrix.shape[0]))) * numbers.value(matrix.shape[1]) > _LARGEST_MATRIX**2:
        raise InputError(f"The matrix has {rows:,} rows; the limit is {_LARGEST_MATRIX:,}.")
    if not np.isfinite(found := numbers.value(matrix)).all():
        raise InputError("The formula has no finite value at this point.")
    return sp.ImmutableMatrix(found)


def has_only_numbers(density: Belief) -> bool:
    """Whether its variables are single numbers, and the data give all else."""
    context = density.context
    if any(context.space_of(x) or context.is_array(x) for x in density.variables):
        return False
    others = density.formula.free_symbols - set(density.variables)
    return bool(others) and MatrixValues.observed(context).has_numbers_for(sp.Tuple(*others))


def in_single_numbers(density: Belief) -> Belief:
    """A density of numbers, with the observed value of all that it takes from matrices."""
    context, observed = density.context, MatrixValues.observed(density.context)
    context.require_single(density.variables)
    flat, own = flat_density(density.formula, density.variables, Scope(context, density.conditions))
    values = {s: flat.meanings.get(s, s) for s in own.context.declarations if s not in own.variables}
    for meaning in flat.meanings.values():
        if not observed.has_numbers_for(meaning):
            lacking = sorted(s.name for s in meaning.free_symbols if not observed.has_numbers_for(s))
            raise UndecidedError(f"This needs numbers for {', '.join(lacking)}. Give them in `observed`.")
    numbers = {
        s: shortened(observed.number(value)) for s, value in values.items() if observed.has_numbers_for(value)
    }
    declared = {s: replace(d, meaning=numbers.get(s)) for s, d in own.context.declarations.items()}
    inside = Context(declared)
    conditions = tuple(
        inside.adopt(c) for c in density.conditions if not observed.has_numbers_for(c, context.letters)
    )
    return replace(
        own, context=inside, name=inside.adopt(density.name), conditions=conditions,
        is_normalised=density.is_normalised, up_to_constant=density.up_to_constant,
    )  # fmt: skip


def unrolled(density: Belief) -> tuple[Belief, Unrolling] | None:
    """Its kernel in single numbers, if a column has no closed form and the data give all else."""
    if not (density.context.spaces and needs_unrolling(density.formula, density.variables, density.context)):
        return None
    entries = Unrolling(density.variables, density.context)
    variables, name = entries.variables, Label.named(density.name.kind, entries.variables, density.name.given)
    factor = Factor(entries.kernel(density.formula), variables)
    return Belief((factor,), variables, entries.context, name, is_derived=True, up_to_constant=True), entries


def in_scipy(law: NamedLaw | None, context: Context) -> Frozen:
    if law is None:
        raise UndecidedError("SciPy takes one column or matrix with a named law. Take a marginal first.")
    return frozen(law.name, map(MatrixValues.observed(context).value, law.args.values()))
