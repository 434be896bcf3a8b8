"""The information of a model with matrices, as minus the mean of the second differential of each line."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.coordinates import block, partitioned
from symprior.algebra.linear.differentials import along, degree, differential
from symprior.algebra.linear.kernels import gathered, logarithm
from symprior.algebra.linear.masters import Master
from symprior.algebra.linear.means import mean_of
from symprior.algebra.linear.scopes import Flat, Scope
from symprior.core.claims import Conditions, HasValue
from symprior.core.context import Context, Role, Variable
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS
from symprior.core.joint import Factor, Sampling
from symprior.core.matrices import Matrix
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.core.shapes import plus, summed, symbol_of, transposed, whole
from symprior.numeric.floats import Array
from symprior.numeric.linear import trials
from symprior.numeric.linear.trials import Direction
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.linear import totals
from symprior.probability.linear.lines import flat_line
from symprior.probability.linear.totals import Solver

LINE = sp.Symbol("line")  # which of a model's lines a step is about


@dataclass(frozen=True)
class Observation:
    """One line's typical observation."""

    factor: Factor
    parameters: tuple[sp.Expr, ...]
    scope: Scope

    @property
    def conditions(self) -> Conditions:
        raise NotImplementedError

    def form(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        """Its information, in the first differential of a and the second of b."""
        raise NotImplementedError

    def numerically(self, direction: Direction, numbers: MatrixValues) -> Array:
        """The same in one direction, by differences."""
        raise NotImplementedError


@dataclass(frozen=True)
class OfAMatrix(Observation):
    """Its support is fixed, and it is a master's kernel with smooth arguments, so the model is regular."""

    master: Master
    needs: Conditions

    @property
    def conditions(self) -> Conditions:
        return self.needs

    @functools.cached_property
    def log(self) -> sp.Expr:
        return logarithm(self.factor.density, self.scope)

    def curvature(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        context = self.scope.context
        return gathered(
            along(along(self.log, a, differential(a, 1), context), b, differential(b, 2), context)
        )

    def second_differential(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        """The curvature with one change in each parameter, as a page has it."""
        return gathered(
            self.scope.tidy(self.curvature(a, b).xreplace({differential(b, 2): differential(b, 1)}))
        )

    def hessian(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return block(self.curvature(a, b), a, b, self.scope)

    def bend(self, direction: Direction, numbers: MatrixValues) -> Array:
        return trials.bend(self.factor.density, direction, numbers)

    def form(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        return gathered(-mean_of(self.curvature(a, b), self.master, self.scope)[0])

    def numerically(self, direction: Direction, numbers: MatrixValues) -> Array:
        pairs = itertools.combinations_with_replacement(self.parameters, 2)
        highest, y = max(degree(self.curvature(*pair), self.master.x) for pair in pairs), self.master.x
        points = [numbers.value(self.master.mean().value if highest else y)]
        if highest > 1 and (spread := self.master.variance()):  # these have the law's first two moments
            root = np.linalg.cholesky(numbers.value(spread.value)) * np.sqrt(len(points[0]))
            points = [points[0] + way * column[:, None] for column in root.T for way in (1, -1)]
        at_each = (numbers.changed({y.symbol.name: point}) for point in points)
        return -np.mean([self.bend(direction, own) for own in at_each])


@dataclass(frozen=True)
class OfNumbers(Observation):
    """The chain rule, from the information in the numbers that its density is written in, such as x′β."""

    flat: Flat
    inner: tuple[sp.Expr, ...]
    record: Record

    @functools.cached_property
    def matrix(self) -> list[list[sp.Expr]]:
        found = self.record.answer(HasValue).formula
        rows = found.tolist() if found.is_Matrix else [[found]]
        return [[self.flat.restored(entry, self.scope.context) for entry in row] for row in rows]

    @property
    def conditions(self) -> Conditions:
        return tuple(
            self.flat.restored(c, self.scope.context) for c in self.record.answer(HasValue).conditions
        )

    def form(self, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        first, second = (
            [along(number, x, differential(x, which), self.scope.context) for number in self.inner]
            for which, x in enumerate((a, b), 1)
        )
        cells = itertools.product(enumerate(first), enumerate(second))
        return sp.Add(*(self.matrix[j][k] * left * right for (j, left), (k, right) in cells))

    def numerically(self, direction: Direction, numbers: MatrixValues) -> Array:
        slopes = np.array([trials.slope_along(number, direction, numbers) for number in self.inner])
        return slopes @ np.array([[numbers.value(entry) for entry in row] for row in self.matrix]) @ slopes


def parameters_of(model: Sampling) -> tuple[sp.Expr, ...]:
    context = model.context
    for theta in model.parameters:
        if context.is_array(theta):
            raise UndecidedError(
                f"The information of a model with matrices was not found for the array {theta}."
            )
        if context[theta].discrete:
            raise InputError(f"Fisher information needs continuous parameters, and {theta} is discrete.")
    return tuple(whole(theta, context) for theta in model.parameters)


def observations(model: Sampling, scope: Scope, solve: Solver) -> list[Observation]:
    if not model.data:
        raise InputError(
            "Fisher information needs the full density of the data, not a likelihood kernel: give `data`."
        )
    parameters, found = parameters_of(model), list[Observation]()
    for factor in (factor for factor in model.factors if depends(factor.density, model.parameters)):
        if not factor.variables or factor.censoring or factor.is_derived:
            raise UndecidedError(
                "The information is added up line by line, and here a line is no density of its own."
            )
        is_of_a_matrix = any(map(scope.context.space_of, factor.variables))
        found.append((_of_a_matrix if is_of_a_matrix else _of_numbers)(factor, parameters, scope, solve))
    return found


def _of_a_matrix(factor: Factor, parameters: tuple[sp.Expr, ...], scope: Scope, solve: Solver) -> Observation:
    (y, *others), steps = factor.variables, factor.density.atoms(*KINKS, sp.Piecewise, sp.floor, sp.ceiling)
    if others or (factor.indices and "[" not in y.name) or any(step.has(*parameters) for step in steps):
        raise UndecidedError(f"The information needs a smooth density for all of {y}, in a line of its own.")
    totals.require_mass_one(factor, scope, solve)
    master = totals.master_of_a_kernel(factor.density, y, scope)
    wider = scope.supposing(master.conditions())
    return OfAMatrix(factor, parameters, wider, master, wider.beyond(scope))


def _of_numbers(factor: Factor, parameters: tuple[sp.Expr, ...], scope: Scope, solve: Solver) -> Observation:
    line, context, meanings = flat_line(factor, scope, "eta")
    if any(depends(meaning, factor.variables) for meaning in meanings.values()):
        raise UndecidedError(f"The information was not found: {factor.variables[0]} is inside a matrix.")
    own = [symbol_of(theta) for theta in parameters]
    inner = [s for s, meaning in meanings.items() if depends(meaning, own)] + [s for s in own if s in context]
    roles: dict[sp.Symbol, Role] = {
        **dict.fromkeys(inner, "parameter"),
        **dict.fromkeys(line.variables, "data"),
    }
    # Sizes are declared too, so that a link is not given the name of one.
    sizes = {
        s: Variable(s, scope.context[s])
        for s in scope.context.declarations
        if s.name in scope.context.sizes
        and not scope.context.is_array(s)
        and not scope.context[s].free_symbols
    }
    context = Context(
        {s: replace(d, role=roles.get(s, "known")) for s, d in (sizes | dict(context.declarations)).items()}
    )
    subscript = tuple(index.symbol for index in factor.indices) or line.variables
    record = solve(
        OfModel("fisher", Sampling((line,), line.variables, context, tuple(inner), subscript=subscript))
    )
    if not isinstance(record.steps[-1].claim, HasValue):
        raise UndecidedError(
            f"The information in {', '.join(map(str, inner))} does not exist for all their values."
        )
    flat = Flat(line.density, context, meanings)
    return OfNumbers(factor, parameters, scope, flat, tuple(meanings.get(s, s) for s in inner), record)


def block_of(line: Observation, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    found = block(line.form(a, b), a, b, line.scope)
    return found if isinstance(found, Matrix) else neat(found)


def added_up(model: Sampling, lines: Sequence[Observation], scope: Scope) -> sp.Expr:
    """Each line's score has mean 0 given those before it, so the informations add."""
    parameters, blocks = parameters_of(model), dict[tuple[sp.Expr, sp.Expr], sp.Expr]()
    for a, b in itertools.combinations_with_replacement(parameters, 2):
        parts = (summed(block_of(line, a, b), line.factor.indices, scope.context) for line in lines)
        blocks[a, b] = scope.tidy(plus(block(sp.S.Zero, a, b, scope), *parts))
        blocks[b, a] = blocks[a, b] if a == b else scope.tidy(transposed(blocks[a, b]))
        if earlier := [y for y in model.data if depends(blocks[a, b], [y])]:
            raise UndecidedError(
                f"The information depends on earlier values of {earlier[0]}, whose mean was not found."
            )
    return partitioned([[blocks[a, b] for b in parameters] for a in parameters])


def is_the_information(
    matrix: sp.Expr, lines: Sequence[Observation], scope: Scope, count: int
) -> bool | None:
    """By differences, in a random direction and for every observation of a small sample."""

    def sides(numbers: MatrixValues) -> trials.Pair:
        coordinates, direction = trials.direction_in(lines[0].parameters, numbers)
        each = (
            line.numerically(direction, own)
            for line in lines
            for own in trials.each_row(line.factor.indices, numbers)
        )
        return coordinates @ np.atleast_2d(numbers.value(matrix)) @ coordinates, sum(each)

    return trials.tried(sides, scope.context, scope.assumed, count=count, tolerance=1e-5) if lines else None
