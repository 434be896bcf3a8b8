"""The density of new variables."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.cases import KINKS, joined, smoothed
from symprior.algebra.kernels import depends
from symprior.algebra.products import product
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.data_product import NUMERICAL
from symprior.base.derivation import Claim, Step
from symprior.base.display import At, Factors, Member, Terms
from symprior.base.domains import Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.integrals import put, ranges_of, unevaluated
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.calculus.mass import total_mass
from symprior.probability import inputs, totals
from symprior.probability.branches import Branch
from symprior.probability.charts import Chart, NewVariables
from symprior.probability.density import Density
from symprior.probability.distribution_function import by_distribution_function
from symprior.probability.inputs import MapLike
from symprior.probability.negativity import require_real
from symprior.probability.regions import one_formula, region
from symprior.probability.relabelling import relabelled
from symprior.probability.results import members


def change_variables(density: Density, to: MapLike, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
    """The density of the new variables, constants kept. Fewer new variables than old marginalises."""
    with working("transform", time_limit) as work:
        if not isinstance(density, Density):
            raise InputError('change_variables needs a Density, such as Density("1", over="0 < p < 1").')
        density.open_in(work)
        return carried_over(density, inputs.read_map(to, density.scope), work)


def carried_over(density: Density, variables: NewVariables, work: Work) -> Density:
    old = density.variables
    if len(variables) > len(old):
        raise InputError(
            f"{len(variables)} new variables cannot have a density when there are {len(old)} old ones."
        )
    for declaration, formula in variables:
        if not depends(formula, old):
            raise InputError(f"{declaration.symbol} does not depend on {', '.join(map(str, old))}.")
        require_real(formula, density.formula, work.scope)
    formula, new = relabelled(density, variables, work) or _through_chart(density, variables, work)
    conditions = [work.scope.adopt(c) for c in density.requirements]
    flags = {"is_normalised": density.is_normalised, "up_to_constant": density.up_to_constant}
    return Density.derived(work, formula, density.name_for(new, work.scope), conditions, **flags)


@dataclass(frozen=True)
class _Piece:
    """The new density on one cell, and the terms that it is the sum or the integral of."""

    value: sp.Expr
    parts: tuple[tuple[Scope, tuple[Branch, ...], sp.Expr], ...]
    lemmas: tuple[Step, ...] = ()


def _through_chart(
    density: Density, variables: NewVariables, work: Work
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    """Any old variables that complete the map serve; they are then integrated out."""
    scope, failure = work.scope, None
    spare = [x for x in reversed(density.variables) if all(d.symbol.name != x.name for d, _ in variables)]
    fallback = None
    for extra in itertools.combinations(spare, len(density.variables) - len(variables)):
        attempt = Work(work.topic, scope)
        completed = [*variables, *((scope.declarations[x], x) for x in scope.ordered(extra))]
        try:
            found = _derive(density, Chart.of(completed, density.variables, scope), len(variables), attempt)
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
        and (result := by_distribution_function(density, *variables[0], work))
    ):
        return result
    if fallback is None:
        raise failure or UndecidedError("The map could not be inverted.")
    work.steps += fallback[1].steps
    work.scope = fallback[1].scope
    return fallback[0]


def _derive(density: Density, chart: Chart, count: int, work: Work) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    new, extra = chart.new[:count], chart.new[count:]
    formula = chart.scope.adopt(density.formula)
    if chart.discrete and chart.forward:
        _require_whole_numbers(chart)

    def joint(cell: Scope) -> tuple[tuple[Branch, ...], sp.Expr] | None:
        terms = {
            k: _term(formula, branch, chart, cell)
            for k, branch in enumerate(chart.branches)
            if branch.is_active(cell, chart.discrete)
        }
        terms = {k: term for k, term in terms.items() if product(term, cell).number}
        return (tuple(chart.branches[k] for k in terms), sp.Add(*terms.values())) if terms else None

    def piece(cell: Scope) -> _Piece | None:
        inner = region(joint, extra, cell)
        if inner is None:
            return None
        cells = inner.cells
        if all(found == cells[0][1] for _, found in cells):
            cells = [(cell.on(inner.domains), cells[0][1])]
        parts = tuple((part, active, tidy(value, part)) for part, (active, value) in cells)
        return _integrated(parts, extra, cell, work) if extra else _Piece(parts[0][2], parts)

    if chart.forward:
        chart.introduce(work)
    found = region(piece, new, chart.target)
    if found is None:
        raise InputError("The density is 0 everywhere.")
    whole = chart.target.on(found.domains)
    names = _show_branches(chart, [part for _, p in found.cells for part in p.parts], whole, work)
    work.scope = chart.with_old(whole)
    work.remark(
        "new-support" if not chart.discrete else "new-values",
        support=tuple(Member(y, whole[y].as_set()) for y in new),
    )
    old_name = chart.scope.adopt(density.name)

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
    if extra:
        via = joined(
            [(c, sp.Add(*(unevaluated(v, extra, part) for part, _, v in p.parts))) for c, p in found.cells],
            whole,
        )
    elif not others and not chart.discrete and not formula.has(*KINKS):
        terms = [
            Factors(tidy(put(formula, b.inverse), cell), chart.stretch(b, cell)) for b in first.parts[0][1]
        ]
        via = Terms(*terms) if len(terms) > 1 else terms[0]
    rule = "marginalise" if extra else "relabel" if chart.discrete else "change-variables"
    name = density.name_for(new, whole)
    lemmas = [lemma for _, p in found.cells for lemma in p.lemmas]
    if not value.has(sp.Piecewise, sp.Integral, sp.Sum):
        value = sp.Mul(*tidy_kernel(value, new, whole))
    value = work.add(
        rule, Claim("equal", value, name, source, via, show_source=not extra and not others), substeps=lemmas
    )
    work.mark_result()
    final = Scope.of(whole.without(extra).declarations.values())
    work.scope = final.assuming(*map(final.adopt, whole.facts))
    value, new = final.adopt(value), tuple(map(final.adopt, new))
    _cross_check(density, chart, value, new, work)
    return value, new


def _term(formula: sp.Expr, branch: Branch, chart: Chart, cell: Scope) -> sp.Expr:
    value = put(formula, branch.inverse)
    if value.has(sp.Piecewise):
        value = smoothed(value, chart.new, cell)
    return value if chart.discrete else value * chart.stretch(branch, cell)


def _require_whole_numbers(chart: Chart) -> None:
    formulas = [
        *chart.forward.values(),
        *(value for branch in chart.branches for value in branch.inverse.values()),
    ]
    if not all(f.is_integer or f.has(*KINKS) for f in formulas) or any(
        s.step != 1 for x in chart.old for s in chart.scope[x].spans
    ):
        raise UndecidedError("The new values are not evenly spaced, and there are too many of them to list.")


def _integrated(
    parts: tuple[tuple[Scope, tuple[Branch, ...], sp.Expr], ...],
    extra: Sequence[sp.Symbol],
    cell: Scope,
    work: Work,
) -> _Piece:
    values, lemmas = [], []
    for part, _, value in parts:
        mass = total_mass(value, extra, part)
        if mass.condition is sp.false:
            work.scope = part
            raise totals.improper(mass, "marginal", work)
        if not all(isinstance(c, sp.Ne) and not part[extra[0]].discrete for c in mass.conditions):
            raise UndecidedError(
                f"The marginal is finite only where {mass.condition}. Declaring that would settle it."
            )
        values.append(mass.integral.output if mass.integral else unevaluated(value, extra, part))
        lemmas += [mass.integral] if mass.integral else []
    return _Piece(tidy(sp.Add(*values), cell), parts, tuple(lemmas))


def _show_branches(
    chart: Chart, parts: list[tuple[Scope, tuple[Branch, ...], sp.Expr]], whole: Scope, work: Work
) -> dict[int, sp.Expr]:
    names = {}
    used = [b for b in chart.branches if any(b in active for _, active, _ in parts)]
    for k, branch in enumerate(used, 1):
        cells = [cell for cell, active, _ in parts if branch in active]
        reach = cells[0] if len(cells) == 1 else _spanning(cells, chart.new, whole)
        where = members([y for y in chart.new if reach[y] != whole[y]], reach) if len(chart.new) == 1 else ()
        names[id(branch)] = chart.show_branch(branch, reach, work, k if len(used) > 1 else None, where)
    return names


def _spanning(cells: list[Scope], new: Sequence[sp.Symbol], whole: Scope) -> Scope:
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


def _cross_check(
    density: Density, chart: Chart, value: sp.Expr, new: tuple[sp.Symbol, ...], work: Work
) -> None:
    """A bounded test function has the same integral on both scales, which tests the support too."""
    if len(chart.old) > 2 or value.has(*NUMERICAL) or density.formula.has(*NUMERICAL):
        return totals.note_cross_check(0, work)
    bump = sp.exp(-sp.Add(*((y - sp.Rational(k, 3)) ** 2 for k, y in enumerate(new, 1))) / 2)
    ends = [
        (y, end)
        for y in new
        for span in work.scope[y].spans
        for end in (span.low, span.high)
        if end.is_finite
    ]
    # An improper density needs a test function that also dies away at the finite ends.
    for test in dict.fromkeys(
        [bump, bump * sp.exp(-sp.Add(*(1 / (9 * sp.Abs(y - end)) for y, end in ends)))]
    ):
        pulled_back = density.scope.adopt(chart.scope.adopt(test).xreplace(chart.forward))
        before = work.scope.adopt(
            unevaluated(density.formula * pulled_back, density.variables, density.scope)
        )
        if cross_check(value * test, ranges_of(new, work.scope), {sp.S.One: before}, work.scope, wanted=1):
            return totals.note_cross_check(1, work)
    return totals.note_cross_check(0, work)
