"""The normal density that has a density's mode, and its curvature there."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symprior.algebra.elimination import determinant
from symprior.algebra.signs import is_positive, sign
from symprior.algebra.tidy import tidy
from symprior.analysis.smoothness import requirements_of_a_bell
from symprior.core.claims import ByTheorem, Conditions, Provided
from symprior.core.contents import UNDEFINED
from symprior.core.data_product import as_typed
from symprior.core.display import Label, number_or_matrix
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.sizes import as_printed
from symprior.inference.maxima.curvature import curvature
from symprior.inference.maxima.modes import with_its_mode
from symprior.numeric.crosscheck import value_at
from symprior.probability.beliefs import derived
from symprior.probability.naming import conclude
from symprior.probability.normal import normal_density

_DIGITS = 10  # kept of a numerical curvature


def laplace_approximation(density: Belief, run: Run) -> Record:
    variables = density.variables
    if discrete := [x for x in variables if density.context.stated_for_each(x).discrete]:
        raise InputError(
            f"The Laplace approximation differentiates by each variable, and {discrete[0]} is discrete."
        )
    (kernel, top), line = with_its_mode(density, run), run.last_line
    run.stand_on(line)
    mode = {x: as_printed(top.found[x]) for x in variables}
    conditions = _provided(requirements_of_a_bell(kernel, mode, run.context, top.is_numerical), run)
    name, precision = Label.named("curvature-at", variables), Label.named("precision", variables)
    hessian = curvature(kernel, sp.log(density.name), name, run).output
    matrix = _at_the_mode(
        hessian if hessian.is_Matrix else sp.ImmutableMatrix([hessian]), mode, top.is_numerical, run
    )
    claim = ByTheorem(number_or_matrix(matrix), precision, theorem="at-the-mode")
    run.stand_on(
        run.add("at-the-mode", claim, because=[run.line(name)], sign="≈" if top.is_numerical else "=")
    )
    minors = (determinant(matrix[:k, :k], run.context) for k in range(1, matrix.rows + 1))
    conditions += _provided([(minor, "the density is flat there to second order") for minor in minors], run)
    if matrix.rows > 1:
        spread = tidy(sp.ImmutableMatrix(matrix.adjugate() / determinant(matrix, run.context)), run.context)
        run.add(
            "invert",
            ByTheorem(spread, Label.named("spread"), theorem="inverse"),
            because=[run.line(precision)],
        )
    return _normal(density, mode, matrix, (*density.conditions, *top.conditions, *conditions), run)


def _provided(needs: list[tuple[sp.Expr, str]], run: Run) -> Conditions:
    """Each formula must be positive, or else its words give the reason that there is no approximation."""
    found = []
    for need, reason in needs:
        if 1 not in sign(need, run.context):
            run.remark("no-bell", reason=reason)
            raise run.impossible("nonregular", f"There is no normal approximation at the mode: {reason}.")
        if not is_positive(need, run.context):
            found.append(sp.Gt(need, 0))
            run.add("provided", Provided(found[-1]))
            run.context = run.context.assuming(need)
    return tuple(found)


def _at_the_mode(
    hessian: sp.ImmutableMatrix, mode: Mapping[sp.Symbol, sp.Expr], is_numerical: bool, run: Run
) -> sp.ImmutableMatrix:
    if not is_numerical:
        if (there := hessian.xreplace(mode)).has(*UNDEFINED):
            raise UndecidedError("The second derivative has no value at the mode.")
        return tidy(there, run.context)
    run.places, point = run.places or 1, {**run.context.numbers, **mode}
    return hessian.applyfunc(lambda entry: as_typed(float(f"{float(value_at(entry, point)):.{_DIGITS}g}")))


def _normal(
    density: Belief,
    mode: Mapping[sp.Symbol, sp.Expr],
    precision: sp.ImmutableMatrix,
    conditions: Conditions,
    run: Run,
) -> Record:
    own = run.context
    run.context = context = own.freed(mode)
    name = context.adopt(Label.named("laplace", density.variables, density.name.given))
    formula = context.adopt(normal_density(mode, precision, tidy(determinant(precision, own), own)))
    run.add("normal-at-the-mode", ByTheorem(formula, name, theorem="normal"), minor=len(mode) == 1)
    if len(mode) == 1:
        formula = conclude(formula, name, name, run, "normal-at-the-mode")
    else:
        run.mark_result()
        run.remark(
            "jointly-normal",
            variables=tuple(name.of),
            mode=_name_of_the_mode(density),
            spread=Label.named("spread"),
        )
        run.mark_result()
    return derived(run, formula, name, map(context.adopt, conditions), is_normalised=True)


def _name_of_the_mode(density: Belief) -> Label:
    return Label.named("mode", density.variables, density.name.given)
