"""The density of new variables."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.cases import joined, smoothed
from symprior.algebra.conditions import beyond_the_design
from symprior.algebra.kernels import depends
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.branches import Branch
from symprior.analysis.inverse_slopes import with_slopes_apart
from symprior.analysis.regions import one_formula, region
from symprior.calculus.checked import noted
from symprior.calculus.mass import total_mass
from symprior.core import clock
from symprior.core.claims import ByTheorem
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import At, Factors, Member, Terms
from symprior.core.domains import Domain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS
from symprior.core.integrals import put, unevaluated
from symprior.core.joint import Belief, Joint
from symprior.core.questions import NewVariables, OfDensity
from symprior.core.record import Lemma, Record
from symprior.core.run import Run
from symprior.probability import totals
from symprior.probability.beliefs import derived, open_with
from symprior.probability.maps import pullback
from symprior.probability.maps.charts import Chart
from symprior.probability.maps.distribution_function import by_distribution_function
from symprior.probability.maps.entrywise import carried_entry_by_entry
from symprior.probability.maps.relabelling import relabelled
from symprior.probability.naming import is_the_density, state_law
from symprior.probability.negativity import require_real
from symprior.probability.recognition import recognise


def change_variables(density: Belief, to: NewVariables, run: Run) -> Record:
    open_with(OfDensity(run.topic, density, to=to), run)
    return carried_over(density, to, run, with_law=not density.up_to_constant)


def carried_over(density: Belief, variables: NewVariables, run: Run, *, with_law: bool = False) -> Record:
    old = density.variables
    if len(variables) > len(old):
        raise InputError(
            f"{len(variables)} new variables cannot have a density when there are {len(old)} old ones."
        )
    for declaration, formula in variables:
        if not depends(formula, old) and not density.arrays:
            raise InputError(f"{declaration.symbol} does not depend on {', '.join(map(str, old))}.")
        require_real(formula, density.formula, run.context)
    if density.arrays:
        formula, new = carried_entry_by_entry(density, variables, run)
    else:
        formula, new = relabelled(density, variables, run) or _through_chart(density, variables, run)
    designs = set(density.conditions).difference(beyond_the_design(density.conditions))
    conditions = [run.context.adopt(c) for c in density.conditions if c not in designs or not depends(c, old)]
    name = density.name_for(new, run.context)
    if with_law and len(new) == 1 and not density.arrays:
        found = clock.if_quick(lambda: recognise(formula, new, run.context))
        if found is not None and is_the_density(found, formula, run):
            state_law(found, found, name, run)
    return derived(
        run,
        formula,
        name,
        conditions,
        is_normalised=density.is_normalised,
        up_to_constant=density.up_to_constant,
    )


@dataclass(frozen=True)
class _Piece:
    """The new density on one cell, and the terms that it is the sum or the integral of."""

    value: sp.Expr
    parts: tuple[tuple[Context, tuple[Branch, ...], sp.Expr], ...]
    lemmas: tuple[Lemma, ...] = ()


def _through_chart(
    density: Belief, variables: NewVariables, run: Run
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    """Any old variables that complete the map serve; they are then integrated out."""
    context, failure = run.context, None
    spare = [x for x in reversed(density.variables) if all(d.symbol.name != x.name for d, _ in variables)]
    fallback = None
    for extra in itertools.combinations(spare, len(density.variables) - len(variables)):
        attempt = run.fork()
        completed = (*variables, *((context.declarations[x], x) for x in context.ordered(extra)))
        try:
            found = _derive(density, Chart.of(completed, density.variables, context), len(variables), attempt)
        except (UndecidedError, InputError) as error:
            failure = failure or error
            continue
        if fallback is None or not found[0].has(sp.Integral, sp.Sum):
            fallback = found, attempt
        if not found[0].has(sp.Integral, sp.Sum):
            break
    if (
        fallback is None
        and len(variables) == 1
        and (result := by_distribution_function(density, *variables[0], run))
    ):
        return result
    if fallback is None:
        raise failure or UndecidedError("The map could not be inverted.")
    run.follow(fallback[1])
    return fallback[0]


def _derive(density: Belief, chart: Chart, count: int, run: Run) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    new, extra = chart.new[:count], chart.new[count:]
    formula = chart.context.adopt(density.formula)
    if chart.discrete and chart.forward:
        _require_whole_numbers(chart)

    def joint(cell: Context) -> tuple[tuple[Branch, ...], sp.Expr] | None:
        terms = {
            k: _term(formula, branch, chart, cell)
            for k, branch in enumerate(chart.branches)
            if branch.is_active(cell, chart.discrete)
        }
        terms = {k: term for k, term in terms.items() if product(term, cell).number}
        return (tuple(chart.branches[k] for k in terms), sp.Add(*terms.values())) if terms else None

    def piece(cell: Context) -> _Piece | None:
        inner = region(joint, extra, cell)
        if inner is None:
            return None
        cells = inner.cells
        if all(found == cells[0][1] for _, found in cells):
            cells = [(cell.on(inner.domains), cells[0][1])]
        parts = tuple((part, active, _tidy_terms(value, part)) for part, (active, value) in cells)
        return _integrated(parts, extra, cell, run) if extra else _Piece(parts[0][2], parts)

    if chart.forward:
        chart.introduce(run)
    found = region(piece, new, chart.target)
    if found is None:
        raise InputError("The density is 0 everywhere.")
    whole = chart.target.on(found.domains)
    names = _show_branches(chart, [part for _, p in found.cells for part in p.parts], whole, run)
    run.context = chart.with_old(whole)
    name = density.name_for(new, whole)
    run.add(
        "new-support" if not chart.discrete else "new-values",
        run.support(name),
        support=tuple(Member(y, whole[y].as_set()) for y in new),
    )
    old_name = chart.context.adopt(density.name)

    def summed(active: tuple[Branch, ...]) -> sp.Expr:
        return sp.Add(
            *(
                At(old_name, sp.Tuple(*b.inverse), sp.Tuple(*b.inverse.values())) * names[id(b)]
                if b.inverse
                else old_name
                for b in active
            )
        )

    sources = [
        (cell, sp.Add(*(unevaluated(summed(a), extra, part) for part, a, _ in p.parts)))
        for cell, p in found.cells
    ]
    source, via = joined(sources, whole), None
    value = one_formula([(cell, p.value) for cell, p in found.cells], whole)
    (cell, first), *others = found.cells
    if extra and not value.has(DataProduct):
        via = joined(
            [(c, sp.Add(*(unevaluated(v, extra, part) for part, _, v in p.parts))) for c, p in found.cells],
            whole,
        )
    elif not (extra or others or chart.discrete) and not formula.has(*KINKS):
        terms = [
            Factors(tidy(put(formula, b.inverse), cell), chart.stretch(b, cell)) for b in first.parts[0][1]
        ]
        via = Terms(*terms) if len(terms) > 1 else terms[0]
    rule = "marginalise" if extra else "relabel" if chart.discrete else "change-variables"
    lemmas = [lemma for _, p in found.cells for lemma in p.lemmas]
    if not value.has(sp.Piecewise, sp.Integral, sp.Sum) and not _is_by_branches(value):
        value = with_slopes_apart(sp.Mul(*tidy_kernel(value, new, whole)), whole)
    claim = ByTheorem(value, name, source, via, theorem="change-of-variables")
    run.add(rule, claim, because=lemmas, shows_source=not extra and not others)
    run.mark_result()
    final = Context.of(whole.without(extra).declarations.values())
    run.context = final.assuming(*map(final.adopt, whole.facts))
    value, new = final.adopt(value), tuple(map(final.adopt, new))
    if chart.forward or not value.has(DataProduct):  # otherwise it is the integral itself
        noted(pullback.agreements(density, chart.forward, Joint.of(value, new, run.context)), run)
    return value, new


def _term(formula: sp.Expr, branch: Branch, chart: Chart, cell: Context) -> sp.Expr:
    value = put(formula, branch.inverse)
    if value.has(sp.Piecewise):
        value = smoothed(value, chart.new, cell)
    return value if chart.discrete else value * chart.stretch(branch, cell)


def _is_by_branches(value: sp.Expr) -> bool:
    """The branches of Lambert's W share nothing, so one fraction for both only hides them."""
    return bool(value.is_Add and len(value.atoms(sp.LambertW)) > 1)


def _tidy_terms(value: sp.Expr, cell: Context) -> sp.Expr:
    return sp.Add(*(tidy(term, cell) for term in value.args)) if _is_by_branches(value) else tidy(value, cell)


def _require_whole_numbers(chart: Chart) -> None:
    formulas = [
        *chart.forward.values(),
        *(value for branch in chart.branches for value in branch.inverse.values()),
    ]
    if not all(f.is_integer or f.has(*KINKS) for f in formulas) or any(
        s.step != 1 for x in chart.old for s in chart.context[x].spans
    ):
        raise UndecidedError("The new values are not evenly spaced, and there are too many of them to list.")


def _integrated(
    parts: tuple[tuple[Context, tuple[Branch, ...], sp.Expr], ...],
    extra: Sequence[sp.Symbol],
    cell: Context,
    run: Run,
) -> _Piece:
    values, lemmas = [], list[Lemma]()
    for part, _, value in parts:
        if any(depends(sample, extra) for sample in value.atoms(DataProduct)):  # no search could succeed
            constant, kernel = value.as_independent(*extra, as_Add=False)
            values.append(constant * unevaluated(kernel, extra, part))
            continue
        mass = total_mass(value, extra, part)
        if mass.condition is sp.false:
            run.context = part
            raise totals.improper(mass, "marginal", run)
        if not all(isinstance(c, sp.Ne) and not part[extra[0]].discrete for c in mass.conditions):
            raise UndecidedError(
                f"The marginal is finite only where {mass.condition}. Declaring that would settle it."
            )
        values.append(mass.integral.output if mass.integral else unevaluated(value, extra, part))
        lemmas += filter(None, [mass.integral])
    return _Piece(tidy(sp.Add(*values), cell), parts, tuple(lemmas))


def _show_branches(
    chart: Chart, parts: list[tuple[Context, tuple[Branch, ...], sp.Expr]], whole: Context, run: Run
) -> dict[int, sp.Expr]:
    names = {}
    used = [b for b in chart.branches if any(b in active for _, active, _ in parts)]
    for k, branch in enumerate(used, 1):
        cells = [cell for cell, active, _ in parts if branch in active]
        reach = cells[0] if len(cells) == 1 else _spanning(cells, chart.new, whole)
        where = reach.members([y for y in chart.new if reach[y] != whole[y]]) if len(chart.new) == 1 else ()
        names[id(branch)] = chart.show_branch(branch, reach, run, k if len(used) > 1 else None, where)
    return names


def _spanning(cells: list[Context], new: Sequence[sp.Symbol], whole: Context) -> Context:
    """From the lowest of the cells to the highest, if they lie on a line and have numbers for ends."""
    y = new[0]
    if len(new) > 1 or whole[y].discrete or any(cell[y].free_symbols for cell in cells):
        return whole
    low, high = min(cell[y].low for cell in cells), max(cell[y].high for cell in cells)
    return (
        whole
        if (low, high) == (whole[y].low, whole[y].high)
        else whole.narrowed(y, Domain.interval(low, high))
    )
