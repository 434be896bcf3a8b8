"""The bootstrap against subsampling: exact laws, with their steps.

The bootstrap draws n values with replacement; subsampling draws b without.
"""

from __future__ import annotations

from typing import Literal

import sympy as sp

from symprior.algebra.derivatives import derivative, log_derivative
from symprior.algebra.equations import solve
from symprior.algebra.limits import limit
from symprior.algebra.tidy import tidy
from symprior.core.claims import ByTheorem, Equal, HasLaw
from symprior.core.context import Context, Variable
from symprior.core.display import At, Label, NamedLaw, Partial, Relation
from symprior.core.domains import HALF_LINE, UNIT_INTERVAL, Domain, End
from symprior.core.errors import InputError
from symprior.core.joint import Law
from symprior.core.questions import Question
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.probability.beliefs import derived, valued

Scheme = Literal["bootstrap", "subsampling"]
_LARGEST_EXACT_SAMPLE = 1_500


def _setting(scheme: Scheme, n: sp.Expr, b: sp.Expr, run: Run, *more: sp.Expr) -> list[sp.Expr]:
    """Declare n, the number drawn, and further counts that are each at most the one before."""
    if scheme not in ("bootstrap", "subsampling"):
        raise InputError(f'The scheme must be "bootstrap" or "subsampling", not {scheme!r}.')
    counts = [n, b, *more] if scheme == "subsampling" else [n, *more]
    declared: dict[str, Variable] = {}
    most = sp.oo
    for count in counts:
        if count.is_Symbol:
            declared.setdefault(count.name, Variable(count, Domain.lattice(1, most)))
        elif not (count.is_Integer and 0 < count <= _LARGEST_EXACT_SAMPLE) or (most - count).is_negative:
            largest = min(most, _LARGEST_EXACT_SAMPLE) if most.is_number else most
            raise InputError(f"{count} must be a symbol, or a whole number from 1 to {largest}.")
        most = count
    run.ask(Question(run.topic), Context.of(declared.values()))
    counts = [run.context.adopt(count) for count in counts]
    counts = counts if scheme == "subsampling" else [counts[0], *counts]
    how = "with replacement" if scheme == "bootstrap" else "without replacement"
    run.remark("resample-setting", size=counts[1], total=counts[0], scheme=how)
    return counts


def _declare(name: str, domain: Domain, run: Run) -> sp.Symbol:
    symbol = sp.Symbol(run.context.fresh_name(name))
    run.context = Context.of([*run.context.declarations.values(), Variable(symbol, domain, "parameter")])
    return run.context.adopt(symbol)


def subsample_count(n: sp.Expr, b: sp.Expr, run: Run) -> Record:
    n, b = _setting("subsampling", n, b, run)
    name, ordered = Label.named("user", index=[sp.Symbol("N")]), sp.factorial(n) / sp.factorial(n - b)
    run.add("count-subsamples", ByTheorem(ordered / sp.factorial(b), name, theorem="counting"), size=b)
    run.add("definition", Equal(sp.binomial(n, b)))
    return valued(run)


def order_statistic(scheme: Scheme, n: sp.Expr, b: sp.Expr, rank: sp.Expr, run: Run) -> Record:
    n, size, rank = _setting(scheme, n, b, run, rank)
    is_bootstrap = scheme == "bootstrap"
    j = _declare("j", Domain.lattice(1, n) if is_bootstrap else Domain.lattice(rank, n - size + rank), run)
    run.remark("order-setting", variable=j, rank=rank)
    name = Label.named("density", [j])
    if is_bootstrap:
        k = sp.Dummy("k", integer=True)
        term = sp.binomial(size, k) * (j / n) ** k * (1 - j / n) ** (size - k)
        below = Label.named("user", [j], index=[sp.Symbol("F")])
        value = term.xreplace({k: size}) if rank == size else sp.Sum(term, (k, rank, size))
        value = run.add(
            "bootstrap-order",
            ByTheorem(value, below, theorem="counting"),
            rank=rank,
            size=size,
            variable=j,
        ).output
        source = below - At(below, sp.Tuple(j), sp.Tuple(j - 1))
        claim = Equal(value - value.xreplace({j: j - 1}), name, source)
        formula = run.add("difference", claim, shows_source=True).output
    else:
        value = sp.binomial(j - 1, rank - 1) * sp.binomial(n - j, size - rank) / sp.binomial(n, size)
        formula = run.add(
            "subsample-order",
            ByTheorem(value, name, theorem="counting"),
            below=rank - 1,
            above=size - rank,
        ).output
    run.mark_result()
    return derived(run, formula, name, is_normalised=True)


def mass_on_maximum(scheme: Scheme, n: sp.Expr, b: sp.Expr, run: Run) -> Record:
    _hit(scheme, n, b, run)
    return valued(run)


def _hit(scheme: Scheme, n: sp.Expr, b: sp.Expr, run: Run) -> tuple[Label, sp.Expr, sp.Expr]:
    n, size = _setting(scheme, n, b, run)
    name = Label.named("user", index=[sp.Symbol("P")])
    if scheme == "bootstrap":
        run.add("miss-maximum", ByTheorem(1 - (1 - 1 / n) ** size, name, theorem="counting"))
    else:
        share = sp.binomial(n - 1, size - 1) / sp.binomial(n, size)
        run.add("hit-maximum", ByTheorem(share, name, theorem="counting"))
        run.add("cancel", Equal(tidy(share, run.context)))
    return name, n, size


def limiting_mass_on_maximum(scheme: Scheme, run: Run) -> Record:
    name, n, size = _hit(scheme, sp.Symbol("n"), sp.Symbol("b"), run)
    mass = run.last_line.output
    if scheme == "subsampling":
        power = _declare("a", UNIT_INTERVAL, run)
        growth = n**power
        mass = run.add(
            "grow-slowly",
            Equal(mass.xreplace({size: growth}), name, At(name, sp.Tuple(size), sp.Tuple(growth))),
            power=run.context.members([power]),
            size=Relation(size, "=", growth),
        ).output
    value = sp.expand(limit(mass, End(n, sp.oo, -1), run.context))
    run.add(
        "take-limit",
        Equal(value, source=sp.Limit(name, n, sp.oo)),
        place=Relation(n, "→", sp.oo),
    )
    return valued(run)


def limit_of_uniform_maximum(run: Run) -> Record:
    run.ask(Question(run.topic), Context())
    n, theta = _declare("n", Domain.lattice(1, sp.oo), run), _declare("theta", HALF_LINE, run)
    m, t = _declare("M", Domain.interval(0, theta), run), _declare("t", HALF_LINE, run)
    root, big_t = n * (theta - m) / theta, sp.Symbol("T")
    run.remark(
        "uniform-maximum",
        size=n,
        law=NamedLaw("Uniform", {"low": sp.S.Zero, "high": theta}),
        maximum=m,
        root=Relation(big_t, "=", root),
    )
    (bound,) = solve(root, t, m, run.context)
    tail, name = Label.named("probability", [sp.Gt(big_t, t)]), Label.named("density", [t])
    finite = run.add(
        "maximum-law",
        ByTheorem(sp.expand(bound.value / theta) ** n, tail, theorem="counting"),
        bound=theta * sp.expand(bound.value / theta),
    ).output
    survival = Label.named("user", [t], index=[sp.Symbol("S")])
    value = limit(finite, End(n, sp.oo, -1), run.context)
    run.add(
        "take-limit",
        Equal(value, survival, sp.Limit(tail, n, sp.oo)),
        shows_source=True,
        place=Relation(n, "→", sp.oo),
    )
    formula = run.add(
        "differentiate",
        Equal(-derivative(value, t), name, -Partial(survival, t)),
        shows_source=True,
    ).output
    run.mark_result()
    rate = {"rate": -log_derivative(formula, t)}
    law = Law(NamedLaw("Gamma", {"shape": sp.S.One, **rate}), (t,))
    run.add("exponential-limit", HasLaw(name, law), statistic=big_t, law=NamedLaw("Exponential", rate))
    return derived(run, formula, name, is_normalised=True)
