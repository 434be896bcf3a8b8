"""The density of greatest entropy with given means, by Lagrange multipliers."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.derivatives import log_derivative
from symprior.algebra.identities import are_equal
from symprior.algebra.positivity import ZERO
from symprior.algebra.signs import sign
from symprior.algebra.tidy import tidy
from symprior.analysis.statistics import constant_beyond
from symprior.analysis.supports import may_rest_on_an_edge
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.checked import confirm
from symprior.calculus.mass import total_mass
from symprior.core.claims import ByTheorem, Equal, Sign
from symprior.core.context import Context, Variable
from symprior.core.display import At, Expectation, Held, Label, Partial, Relation
from symprior.core.domains import REAL_LINE
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.questions import Means, OfMeans
from symprior.core.record import Record, Step
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import in_order
from symprior.inference.priors.multipliers import Dual, Solver, by_algebra, by_newton
from symprior.probability import totals
from symprior.probability.beliefs import derived
from symprior.probability.naming import conclude


def maximum_entropy(variables: tuple[sp.Symbol, ...], means: Means, context: Context, run: Run) -> Record:
    run.ask(OfMeans(run.topic, variables, means), context)
    run.remark("entropy-problem", support=context.members(variables), constraints=_stated(means))
    _refuse_unreachable(means, run)
    means = _independent(means, variables, run)
    # The answer may lie where a multiplier is 0, as the normal does when E[x³] = 0 is asked for too.
    for spare in (None, *reversed(list(means))):
        try:
            return _maximiser(variables, means, spare, by_algebra, run.fork())
        except DoesNotExistError:
            if spare is None:
                raise
        except UndecidedError:
            continue  # to the next choice, and in the end to numbers
    return _maximiser(variables, means, None, by_newton, run)


def _stated(means: Means) -> tuple[Relation, ...]:
    return tuple(Relation(Expectation(statistic), "=", mean) for statistic, mean in means.items())


def _independent(means: Means, variables: tuple[sp.Symbol, ...], run: Run) -> Means:
    kept: dict[sp.Expr, sp.Expr] = {}
    for statistic, mean in means.items():
        gap = constant_beyond(statistic - mean, [t - m for t, m in kept.items()], variables, run.context)
        if gap is None:
            kept[statistic] = mean
        elif gap == 0:
            run.remark("redundant", constraint=_stated({statistic: mean}))
        elif 0 in sign(gap, run.context):
            raise UndecidedError(
                f"The constraints agree only if {gap} is 0. Leave out the one on {statistic}."
            )
        else:
            run.remark("contradictory", constraint=_stated({statistic: mean}))
            raise _no_solution("the constraints contradict one another", run)
    return kept


def _maximiser(
    variables: tuple[sp.Symbol, ...], wanted: Means, spare: sp.Expr | None, solver: Solver, run: Run
) -> Record:
    """The maximiser under every constraint but `spare`, which it must then be shown to meet as well."""
    means = {statistic: mean for statistic, mean in wanted.items() if statistic != spare}
    multipliers = _declare_multipliers(len(means), run)
    name, constant = Label.named("prior", variables), Label.named("normaliser", multipliers)
    exponent = in_order(multiplier * t for multiplier, t in zip(multipliers, means, strict=True))
    kernel = run.add(
        "lagrange", ByTheorem(sp.exp(exponent), name, theorem="lagrange"), up_to_constant=True
    ).output
    partition, feasible, is_whole = _partition(kernel, name, constant, run)
    equations, lemma = [], None
    for multiplier, (statistic, mean) in zip(multipliers, means.items(), strict=True):
        slope = tidy(log_derivative(partition, multiplier), run.context)
        if not partition.has(sp.Integral, sp.Sum):
            terms = run.line(constant).line.value
            shown = Held(terms.diff(multiplier)) / Held(terms) if terms.is_Add else slope
            claim = Equal(shown, Label.named("mean", [statistic]), Partial(sp.log(constant), multiplier))
            run.stand_on(run.add("mean-by-derivative", claim, shows_source=True, mean=mean))
        equations.append((slope, mean))
    values, conditions = solver(
        Dual(kernel, variables, means, multipliers, equations, feasible, is_whole), run
    )
    context = run.context = Context(run.context.declarations).assuming(*positive_parts(conditions))
    at = sp.Tuple(*values), sp.Tuple(*values.values())
    formula = conclude(
        tidy((kernel / partition).xreplace(values), context),
        At(name / constant, *at),
        name,
        run,
        "substitute-multipliers",
    )
    if spare is not None:
        lemma = integrate_signed(spare, formula, variables, context)
        if lemma is None or lemma.conditions or not are_equal(lemma.output, wanted[spare], context):
            raise UndecidedError(f"The mean of {spare} is not the one asked for.")
        run.remark("also-met", constraint=_stated({spare: wanted[spare]}))
    confirm(formula, variables, wanted, run, conditions)
    run.add(
        "gibbs",
        ByTheorem(run.last_line.line.value, name, name, theorem="gibbs", values=values),
        because=[lemma],
    )
    run.context = Context({s: d for s, d in context.declarations.items() if s not in values})
    return derived(run, formula, name, conditions, is_normalised=True)


def _declare_multipliers(count: int, run: Run) -> list[sp.Symbol]:
    own = list(run.context.declarations.values())
    names = [
        run.context.fresh_name(f"lambda{k}" if count > 1 else "lambda", f"eta{k}")
        for k in range(1, count + 1)
    ]
    extra = [Variable(sp.Symbol(name), REAL_LINE) for name in names]
    run.context = Context.of([*(d for d in own if d.role == "known"), *extra, *own])
    return [run.context.named[name] for name in names]


def _no_solution(message: str, run: Run, *because: Step) -> DoesNotExistError:
    return run.impossible("no-solution", f"There is no density of greatest entropy: {message}.", because)


def _refuse_unreachable(means: Means, run: Run) -> None:
    for statistic, mean in means.items():
        signs = sign(statistic - mean, run.context)
        if len(signs - ZERO) < 2:
            if 0 in signs and may_rest_on_an_edge([statistic], run.context):
                raise UndecidedError(
                    f"A mean of {mean} is at the edge of what {statistic} can be, so some values have probability 0. "
                    "Leave them out."
                )
            step = run.add("unreachable-mean", Sign(statistic - mean, signs), statistic=statistic, mean=mean)
            raise _no_solution(
                f"{statistic} always lies on one side of {mean}, so that cannot be its mean", run, step
            )


def _partition(
    kernel: sp.Expr, name: Label, constant: Label, run: Run
) -> tuple[sp.Expr, list[sp.Expr], bool]:
    """Z; what must be positive for it to be finite; and whether that covers every case in which it is."""
    variables = tuple(name.of)
    mass = total_mass(kernel, variables, run.context, value=False)
    if mass.condition is sp.false:
        run.show(mass.comparisons)
        step = run.add("entropy-unbounded", mass.claim, because=mass.grounds)
        raise _no_solution(
            "no choice of the multipliers gives a finite total, so the entropy has no maximum", run, step
        )
    open_part = next((part for part in sp.Or.make_args(mass.condition) if not part.has(sp.Eq, sp.Or)), None)
    if open_part is None:
        raise UndecidedError(f"The total is finite only where {mass.condition}.")
    feasible = positive_parts([open_part])
    if feasible:
        run.stand_on(run.add("finite-if", mass.claim, because=mass.grounds, condition=open_part))
    else:
        run.stand_on(run.establish(mass.claim, mass.grounds))
    run.context = run.context.assuming(*feasible)
    is_whole = open_part == mass.condition and not open_part.has(sp.Le, sp.Ge)
    value, _ = totals.total(kernel, kernel, variables, run, name=constant)
    run.stand_on(run.line(constant))
    return value, feasible, is_whole
