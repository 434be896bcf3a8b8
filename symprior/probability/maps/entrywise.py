"""A one-to-one map of arrays that treats every entry alike, such as u[i] = log(lam[i])."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from symprior.algebra.elimination import determinant
from symprior.algebra.linearity import regrouped
from symprior.algebra.tidy import tidy
from symprior.core.arrays import Array, Index, IndexProduct, element_of, letters_in, places_of, stem
from symprior.core.claims import ByTheorem
from symprior.core.context import Context, Variable
from symprior.core.display import Factors
from symprior.core.domains import REAL_LINE
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Joint, Sampling
from symprior.core.questions import NewVariables
from symprior.core.repeats import closed, put_throughout
from symprior.core.run import Run
from symprior.probability.maps.charts import Reparameterization, jacobian


class Level(NamedTuple):
    """The typical entries that run over the same indices. The single numbers are a level too."""

    indices: tuple[Index, ...]
    old: list[sp.Symbol]
    new: list[sp.Symbol]


@dataclass(frozen=True)
class Entrywise:
    """A level's map may use the single numbers, and no other level. So the Jacobian matrix is block triangular."""

    context: Context  # of the new variables
    both: Context
    new: tuple[sp.Symbol, ...]
    inverse: Mapping[sp.Symbol, sp.Expr]  # for typical entries
    levels: tuple[Level, ...]

    @staticmethod
    def of(variables: NewVariables, old: Sequence[sp.Symbol], joint: Joint, run: Run) -> Entrywise:
        source = run.context
        levels = _levels(variables, old, joint)
        typical = Reparameterization.of(variables, [source.typical(x) for x in old], run)
        own, gone = typical.context, {stem(x) for x in typical.inverse}
        declared = [d for s, d in own.declarations.items() if stem(s) not in gone]
        for indices, (first, *_), entries in levels:
            for y in map(own.adopt, entries):
                ties = [s for s in own[y].free_symbols if indices or places_of(s)]
                if any(own.declarations[s].role != "known" or not indices for s in ties):
                    raise UndecidedError(
                        f"The set of {y} would depend on {ties[0]}, in a way that arrays cannot hold."
                    )
            for y in map(own.adopt, entries if indices else ()):
                array = Array(element_of(y) or y, indices, own[y])
                declared.append(
                    Variable(sp.Symbol(stem(y)), REAL_LINE, source.declarations[first].role, array=array)
                )
        context = Context.of(declared)
        both = run.context = Context.of([*source.declarations.values(), *declared])
        inverse = {both.adopt(x): both.adopt(value) for x, value in typical.inverse.items()}
        levels = [Level(i, list(map(both.adopt, xs)), list(map(both.adopt, ys))) for i, xs, ys in levels]
        return Entrywise(
            context, both, tuple(context.named[stem(y)] for y in typical.new), inverse, tuple(levels)
        )

    def put_in(self, formula: sp.Basic) -> sp.Basic:
        return put_throughout(formula, self.inverse, self.both)

    def applied_to(self, model: Sampling) -> Sampling:
        factors = tuple(factor.changed(self.put_in) for factor in model.factors)
        context = self.context.having(*(factor.as_recorded for factor in factors))
        return replace(model, factors=factors, parameters=self.new, definitions=()).moved_to(context)

    def slopes(self, level: Level) -> tuple[list[sp.Expr], list[sp.Symbol]]:
        """A level's old variables as formulas, and the new ones that they are in."""
        return [self.inverse.get(x, x) for x in level.old], level.new


def _levels(variables: NewVariables, old: Sequence[sp.Symbol], joint: Joint) -> list[Level]:
    context, levels = joint.context, dict[tuple[Index, ...], Level]()
    for x in old:
        indices = joint.range_of(x) if context.is_array(x) else ()
        if indices and indices[0].first != context.arrays[x.name].indices[0].first:
            raise UndecidedError(
                f"The first entry of {x} is known, so its entries cannot all be mapped alike."
            )
        levels.setdefault(indices, Level(indices, [], [])).old.append(context.typical(x))
    for new, formula in variables:
        y, theirs = new.symbol, set(map(stem, old))
        used = {
            s for s in formula.free_symbols if stem(s) in theirs and (places_of(s) or context.is_array(s))
        }
        fitting = (
            level
            for level in levels.values()
            if used <= set(level.old) and places_of(level.old[0]) == places_of(y)
        )
        if (level := next(fitting, None)) is None or not letters_in(formula) & context.letters <= letters_in(
            y
        ):
            olds = ", ".join(str(context.typical(x)) for x in old)
            raise InputError(
                f"A map goes entry by entry: {y} must have the indices of one of {olds}, and its formula no others."
            )
        level.new.append(y)
    for level in levels.values():
        if len(level.new) != len(level.old):
            raise InputError(
                f"The map needs one new variable for each of {', '.join(map(str, level.old))}. "
                f"To keep one, write {level.old[-1]} = {level.old[-1]}."
            )
    return list(levels.values())


def reparameterization(to: NewVariables, model: Sampling, run: Run) -> Reparameterization | Entrywise:
    if any(map(model.context.is_array, model.parameters)):
        return Entrywise.of(to, model.parameters, model, run)
    if model.arrays and any(model.context.letters & letters_in(formula) for _, formula in to):
        raise InputError("The parameters are single numbers, so their map can have no index.")
    return Reparameterization.of(to, model.parameters, run)


def carried_entry_by_entry(
    density: Belief, to: NewVariables, run: Run
) -> tuple[sp.Expr, tuple[sp.Symbol, ...]]:
    if any(run.context.stated_for_each(x).discrete for x in density.variables):
        raise UndecidedError("A map of arrays needs continuous variables.")
    change = Entrywise.of(to, density.variables, density, run)
    height = change.put_in(density.formula)
    context = run.context = change.both.having(height)
    stretches = [
        (
            tidy(sp.Abs(determinant(jacobian(*change.slopes(level)), context), evaluate=False), context),
            level.indices,
        )
        for level in change.levels
    ]
    whole = sp.Mul(*(closed(IndexProduct, stretch, indices, context) for stretch, indices in stretches))
    name = density.name_for(change.new, context)
    run.establish(run.support(name))
    claim = ByTheorem(
        regrouped(height * whole, context), name, Factors(height, whole), theorem="entry-by-entry"
    )
    step = run.add("entry-by-entry", claim, shows_source=True)
    run.mark_result()
    run.context = change.context.having(step.output)
    return run.context.adopt(step.output), change.new
