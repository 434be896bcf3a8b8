"""The total of a density, and the density divided by it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.products import product
from symprior.algebra.signs import is_free_of_poles, is_nonnegative
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.calculus.checked import integral
from symprior.calculus.mass import Mass, total_mass
from symprior.core import clock
from symprior.core.claims import Conditions, Equal, Integrable
from symprior.core.context import Context
from symprior.core.data_product import NUMERICAL, DataProduct
from symprior.core.display import Factors, Held, Label, plain
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError
from symprior.core.integrals import ranges_of, unevaluated
from symprior.core.record import Lemma, Step
from symprior.core.run import Run
from symprior.numeric.precise import precise
from symprior.numeric.quadrature import Inaccurate, estimate_of, require_few_variables
from symprior.probability import textbook
from symprior.probability.naming import conclude

T = TypeVar("T")
_LONGEST_HANDY_FORMULA = 60  # operations
_BRIEF_SEARCH = 1_500  # ticks: about a third of a second


def improper(mass: Mass, what: str, run: Run) -> DoesNotExistError:
    run.show(mass.comparisons)
    step = run.add("improper", mass.claim, because=mass.grounds, what=what)
    return run.impossible("improper", f"The {what} is improper: its integral diverges{mass.place}.", [step])


def assume_finite(
    integrand: sp.Expr, variables: Sequence[sp.Symbol], run: Run, *, is_signed: bool = False
) -> Step | None:
    """Where convergence was not decided but quadrature settles down, go on with it as a stated condition."""
    context, ranges = run.context, ranges_of(variables, run.context)
    if not context.has_numbers_for(integrand, variables):
        return None
    if not all(is_free_of_poles(integrand, x, context) for x in variables):
        return None  # the nodes may well step over a pole
    require_few_variables(ranges)
    whole = unevaluated(
        sp.Abs(integrand, evaluate=False)
        if is_signed and not is_nonnegative(integrand, context)
        else integrand,
        variables,
        context,
    )
    kernel = tidy_kernel(integrand, tuple(variables), context)[1]
    parts = sp.Add.make_args(unevaluated(kernel, variables, context))  # as the value will be asked for
    found = [estimate_of(part, context.numbers) for part in parts]
    if not (all(own.trusted for own in found) and any(own.size[0] > 0 for own in found)):
        raise Inaccurate(
            "Whether the integral converges was not decided, and numerical integration does not settle: it may diverge."
        )
    return run.assume_finite("assume-finite", whole)


def briefly(
    search: Callable[[], T],
    integral_of: Callable[[T], Lemma | None],
    context: Context,
    size: int,
    patience: int = 1,
) -> T | None:
    """What `search` finds, if it comes soon, is short and does not cancel. Otherwise numbers serve the user better.

    `size` is the number of variables.
    """

    def with_handy_value() -> T | None:
        found = search()
        if (integral := integral_of(found)) is None:
            return found
        value = tidy(integral.output, context)  # often the longer part; the context remembers it
        if value.has(*NUMERICAL):  # a product over data at each of a few values
            return found if len(value.atoms(*NUMERICAL)) == 1 else None
        rough, fine = (precise(value, context.numbers, digits) for digits in (30, 60))
        is_steady = abs(rough - fine) <= 1e-12 * abs(fine)
        return found if is_steady and sp.count_ops(value) <= size * _LONGEST_HANDY_FORMULA else None

    return clock.within(patience * size * _BRIEF_SEARCH, with_handy_value)


def unless_hopeless(
    search: Callable[[], T], formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context
) -> T:
    """A search for convergence is cut short where numerical data tie several unknowns together."""
    is_tied = any(
        len(sample.free_symbols.intersection(variables)) > 1 for sample in formula.atoms(DataProduct)
    )
    if not (is_tied and context.has_numbers_for(formula, variables)):
        return search()
    if (found := clock.within(_BRIEF_SEARCH // 3, search)) is None:
        raise UndecidedError("Whether the integral converges could not be decided.")
    return found


def _brief_mass(formula: sp.Expr, variables: Sequence[sp.Symbol], context: Context) -> Mass:
    search = functools.partial(total_mass, formula, variables, context)
    mass = briefly(search, lambda found: found.integral, context, len(variables)) or clock.within(
        4 * _BRIEF_SEARCH, lambda: search(value=False)
    )
    if mass is None:
        raise UndecidedError("Whether the integral converges could not be decided.")
    return mass


def total(
    formula: sp.Expr,
    shown: sp.Expr,
    variables: Sequence[sp.Symbol],
    run: Run,
    *,
    name: Label | None = None,
    what: str = "density",
    minor: bool = False,
    from_data: bool = False,
    with_working: bool = False,
    up_to_constant: bool = False,
    finite_anyway: Callable[[], Step | None] = lambda: None,
) -> tuple[sp.Expr, Conditions]:
    """Add the line ∫ `shown` = value. From here on, the work's context assumes the conditions.

    `finite_anyway` is the caller's own argument for convergence, asked for if comparison settles nothing.
    """
    context = run.context
    try:
        is_brief = from_data and context.has_numbers_for(formula, variables)
        search = functools.partial(_brief_mass if is_brief else total_mass, formula, variables, context)
        mass = unless_hopeless(search, formula, variables, context)
    except UndecidedError:
        lemma, conditions, finite = None, (), finite_anyway() or assume_finite(formula, variables, run)
        if finite is None:
            raise
    else:
        lemma, conditions, finite = mass.integral, mass.conditions, _convergence(mass, what, run)
    value, method = integral(lemma, formula, variables, run, conditions=conditions)
    readable = value if lemma is None else textbook.readable(value, lemma, run.context)
    via = collected(shown, formula, variables, run) if with_working and lemma is not None else None
    claim = Equal(readable, name, unevaluated(shown, variables, context), via, conditions=conditions)
    rule = "no-closed-form" if lemma is None else "total"
    run.add(
        rule,
        claim,
        because=[lemma, finite],
        minor=minor,
        shows_source=True,
        method=method,
        up_to_constant=up_to_constant,
    )
    return value, conditions


def collected(shown: sp.Expr, integrand: sp.Expr, variables: Sequence[sp.Symbol], run: Run) -> sp.Expr | None:
    """The integral of `shown` with its powers collected, and in front the constants as their own lines had them."""
    if integrand.has(sp.Piecewise, *NUMERICAL, sp.Product) or not shown.is_Mul:
        return None
    context, constant = run.context, sp.S.One
    for name in (factor for factor in shown.args if isinstance(factor, Label)):
        constant *= context.adopt(run.line(name).line.value).as_independent(*variables, as_Add=False)[0]
    left, kernel = tidy_kernel(integrand / plain(constant), tuple(variables), context)
    if (
        constant.has(Label)
        or kernel.is_Add
        or left.could_extract_minus_sign()
        or textbook.has_long_numbers(sp.Tuple(left, constant.replace(Held, lambda _: sp.Dummy())))
    ):
        return None
    inner = unevaluated(kernel, variables, context)
    return inner if left * constant == 1 else Factors(left * constant, inner)


def show_decisive(mass: Mass, run: Run) -> None:
    """The lecture has the comparisons at those ends where the total may be infinite."""
    judged = (finding.claim for finding in mass.comparisons if isinstance(finding.claim, Integrable))
    harmless = [claim.end for claim in judged if claim.condition is sp.true]
    for finding in mass.comparisons:
        run.show(
            [finding], minor=mass.condition is sp.true or getattr(finding.claim, "end", None) in harmless
        )


def _convergence(mass: Mass, what: str, run: Run) -> Step | None:
    """The step that the total is finite, unless its value says as much."""
    if mass.condition is sp.false:
        raise improper(mass, what, run)
    if what in ("posterior", "conditional"):  # its kernel is the lesson
        run.show(mass.comparisons, minor=True)
    else:
        show_decisive(mass, run)
    if not mass.conditions:
        return run.establish(mass.claim, mass.grounds) if mass.integral is None else None
    step = run.add("proper-if", mass.claim, because=mass.grounds, what=what)
    run.context = run.context.assuming(*positive_parts(mass.conditions))
    return step


def normalise(
    formula: sp.Expr, shown: sp.Expr, name: Label, run: Run, what: str = "density"
) -> tuple[sp.Expr, Conditions]:
    """Divide `shown`, which stands for `formula`, by its total; name the family, and mark the result."""
    variables = tuple(name.of)
    constant = Label.named("normaliser")
    value, conditions = total(formula, shown, variables, run, name=constant, what=what)
    if not product(value, run.context).number:
        raise InputError(f"The {what} is 0 everywhere, so it cannot be normalised.")
    return conclude(formula / value, shown / constant, name, run, "normalise"), conditions
