"""The search for a chain of moves from an integral to standard ones."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import sympy as sp

from symprior.algebra import masters
from symprior.algebra.limits import limit
from symprior.algebra.products import Product, multiplied
from symprior.algebra.signs import is_positive
from symprior.analysis.convergence import convergence
from symprior.calculus import rewrites
from symprior.calculus.antiderivatives import by_antiderivative
from symprior.calculus.poles import special_antiderivative
from symprior.calculus.problems import Diverges, Problem, Reduction, once_per_integrand
from symprior.calculus.reciprocals import paired
from symprior.calculus.standard import by_master
from symprior.calculus.substitutions import candidates, hard_part, substituted, tangle
from symprior.core import build
from symprior.core.clock import tick
from symprior.core.contents import has, nodes_in
from symprior.core.domains import UNIT_INTERVAL, Domain, End
from symprior.core.errors import UndecidedError
from symprior.core.moves import Regulator
from symprior.core.record import Lemma

Move = TypeVar("Move")
Solver = Callable[[Problem], Lemma | None]

_MOVES = 120  # for one integral, all its terms together
_MOVES_PER_TERM = 30
_LONGEST_CHAIN = 5
_DEEPEST_NESTING = 3
_MOST_FACTORS = 12


def attempt(problem: Problem, reduction: Reduction | None, solver: Solver) -> Lemma | None:
    """Solve every part of a reduction, or give up."""
    if reduction is None:
        return None
    lemmas = []
    for _, part in reduction.parts:
        try:
            lemma = solver(part)
        except Diverges:
            if len(reduction.parts) == 1:
                raise
            return None  # the terms' divergences may cancel
        if lemma is None:
            return None
        lemmas.append(lemma)
    return reduction.step(problem.expr, lemmas, problem.context, problem.outer)


def justified(move: Callable[[Problem], Move | None], problem: Problem) -> Move | None:
    """The move, or None where it rests on a sign or a limit that cannot be settled."""
    try:
        return move(problem)
    except UndecidedError:
        return None


@dataclass(frozen=True)
class _Node:
    problem: Problem
    parent: _Node | None = None
    reduction: Reduction | None = None
    length: int = 0

    def finished(self, step: Lemma) -> Lemma:
        """Carry a solution back along the chain."""
        if self.parent is None or self.reduction is None:
            return step
        above = self.parent.problem
        return self.parent.finished(self.reduction.step(above.expr, [step], above.context, above.outer))


class Search:
    """Best first over substitutions, with a count of moves that bounds the work."""

    def __init__(self) -> None:
        self.moves_left = _MOVES
        self.nesting = 0

    def solve(self, problem: Problem) -> Lemma | None:
        if len(problem.kernel.powers) > _MOST_FACTORS:
            return None
        if self.nesting > _DEEPEST_NESTING:
            return _directly(problem)
        self.nesting += 1
        try:
            return self._solve(problem)
        finally:
            self.nesting -= 1

    def _solve(self, problem: Problem) -> Lemma | None:
        visited = []
        for node in self._explore(problem):
            if node.reduction is not None and not node.reduction.parts and node.parent is not None:
                above = node.parent
                return above.finished(
                    node.reduction.step(above.problem.expr, [], above.problem.context, problem.outer)
                )
            for way in (_directly, _by_weighted_beta, _by_dilogarithms):
                if (step := way(node.problem)) is not None:
                    return node.finished(step)
            visited.append(node)
        simplest = sorted(visited, key=lambda node: tangle(node.problem) + node.length / 2)
        for finish, nodes in (
            (self._in_parts, simplest[:2]),
            (_regulated, [node for k, node in enumerate(simplest) if k < 6 or node.parent is None]),
            (_by_last_resort, simplest),
        ):
            for node in nodes:
                if (step := finish(node.problem)) is not None:
                    return node.finished(step)
        return None

    def _explore(self, problem: Problem) -> Iterator[_Node]:
        yield (start := _Node(problem))
        if any(problem.x in total.variables for total in nodes_in(problem.kernel.expr, sp.Integral, sp.Sum)):
            return  # a normaliser has the same letter for its own variable, which no move may touch
        order, seen, moves = itertools.count(), {_key(problem)}, 0
        queue, ceiling = [(0.0, next(order), start)], tangle(problem) * 1.5 + 3
        while queue:
            node = heapq.heappop(queue)[2]
            for reduction in _single_moves(node.problem):
                tick()
                moves, self.moves_left = moves + 1, self.moves_left - 1
                if not reduction.parts:
                    yield _Node(node.problem, node, reduction)
                    return
                child = _Node(reduction.parts[0][1], node, reduction, node.length + 1)
                if (cost := tangle(child.problem)) <= ceiling and (key := _key(child.problem)) not in seen:
                    seen.add(key)
                    yield child
                    if child.length < _LONGEST_CHAIN:
                        heapq.heappush(queue, (cost + child.length / 2, next(order), child))
                        if cost < tangle(node.problem) - 1 and reduction.rule != "substitute":
                            break  # symmetry and periodicity never mislead
                if moves >= _MOVES_PER_TERM or self.moves_left <= 0:
                    return

    def _in_parts(self, problem: Problem) -> Lemma | None:
        for move in (rewrites.multiplied_out, rewrites.in_partial_fractions, rewrites.cut_at_zero):
            if self.moves_left > 0 and (step := attempt(problem, justified(move, problem), self.solve)):
                return step
        return None


def _key(problem: Problem) -> tuple[sp.Expr, ...]:
    return build.replaced(problem.kernel.expr, {problem.x: masters.u}), problem.span.low, problem.span.high


def _single_moves(problem: Problem) -> Iterator[Reduction]:
    for move in (rewrites.turned, rewrites.folded, paired):
        if (reduction := justified(move, problem)) is not None:
            yield reduction
    for formula in candidates(problem):
        if (reduction := substituted(problem, formula)) is not None:
            yield reduction


@once_per_integrand
def _at_once(problem: Problem) -> Lemma | None:
    return justified(by_master, problem) or (
        justified(by_antiderivative, problem) if _suits_antiderivative(problem) else None
    )


def _suits_antiderivative(problem: Problem) -> bool:
    """On an endless range, a substitution to a gamma or beta integral is the shorter way where it exists."""
    poles = [base for base, power in problem.kernel.powers.items() if base.is_Add and power.is_negative]
    endless = problem.span.low == -sp.oo or problem.span.high == sp.oo
    is_power = (
        len(problem.kernel.powers) == 1
        and sp.E not in problem.kernel.powers
        and not problem.kernel.expr.has(problem.x**2)
    )
    is_logarithm = not poles and any(call.args[0].is_Add for call in nodes_in(problem.kernel.expr, sp.log))
    return (
        not endless or is_power or is_logarithm or len(poles) > 1 or has(problem.kernel.expr, sp.sin, sp.cos)
    )


def _directly(problem: Problem) -> Lemma | None:
    if _wants_scaling(problem):
        return None
    return _at_once(problem) or attempt(problem, rewrites.multiplied_out(problem), _directly)


def _wants_scaling(problem: Problem) -> bool:
    """x^a (1 - p - q - x)^b has thousands of terms multiplied out, and is a beta integral in x/(1 - p - q)."""
    high = problem.span.high
    power = problem.kernel.powers.get(build.sub(high, problem.x)) if high.is_Add else None
    return power is not None and power.is_Integer and power > 1


def _by_last_resort(problem: Problem) -> Lemma | None:
    return (
        _at_once(problem)
        or justified(by_antiderivative, problem)
        or _by_special_antiderivative(problem)
        or justified(lambda p: by_master(p, last_resort=True), problem)
        or attempt(problem, rewrites.multiplied_out(problem), _by_last_resort)
    )


@once_per_integrand
def _by_special_antiderivative(problem: Problem) -> Lemma | None:
    return justified(lambda p: by_antiderivative(p, special_antiderivative), problem)


def _by_dilogarithms(problem: Problem) -> Lemma | None:
    """The logarithm of a sum that is no pole. A search would only move it about."""
    sums = {call.args[0] for call in nodes_in(problem.kernel.expr, sp.log) if call.args[0].is_Add}
    return _by_special_antiderivative(problem) if sums - {1 - problem.x, *problem.kernel.powers} else None


def _by_weighted_beta(problem: Problem) -> Lemma | None:
    """A beta kernel times one more factor is hypergeometric, which is as good as any answer when it reduces."""
    hard, ends = hard_part(problem).powers.keys(), {problem.x, 1 - problem.x}
    if len(hard) != 3 or not ends <= hard or problem.span != UNIT_INTERVAL.spans[0]:
        return None
    (weight,) = hard - ends
    step = attempt(problem, rewrites.in_powers_of(weight, problem), _by_last_resort) or _by_last_resort(
        problem
    )
    return None if step is None or has(step.output, sp.hyper) else step


def _regulated(problem: Problem) -> Lemma | None:
    """Terms that diverge at 0 but cancel: insert x^ε, integrate for large ε, and continue to ε = 0."""
    is_mild = is_positive(problem.kernel.powers.get(problem.x, sp.S.Zero) + 1, problem.context)
    if problem.span.low != 0 or is_mild or rewrites.multiplied_out(problem) is None:
        return None
    epsilon, outer = problem.outer.extended("epsilon", Domain.interval(12, sp.oo))
    context = outer.merged(problem.context).narrowed(problem.x, problem.context[problem.x])
    softened = Problem(
        multiplied([problem.kernel, Product(powers={problem.x: epsilon})], context), problem.x, context, outer
    )
    try:
        lemma = _directly(softened)
        if (
            lemma is None
            or lemma.conditions
            or convergence(problem.kernel.expr, problem.context, problem.x).condition is not sp.true
        ):
            return None
        value = limit(lemma.output, End(epsilon, sp.S.Zero, 1), outer)
    except (UndecidedError, Diverges):
        return None
    return replace(problem.solved("regulate", value, Regulator(epsilon)), lemmas=(lemma,))
