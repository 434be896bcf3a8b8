"""Changes of variable that an integrand's own structure suggests."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping

import sympy as sp

from symprior.algebra import special
from symprior.algebra.derivatives import derivative
from symprior.algebra.equations import Root, solve
from symprior.algebra.kernels import Kernel, coefficients, depends, is_multiplied_out
from symprior.algebra.limits import value_or_limit
from symprior.algebra.products import Product, factored, product
from symprior.algebra.signs import direction, is_continuous, is_positive, sign
from symprior.calculus.problems import Problem, Reduction
from symprior.core import build
from symprior.core.contents import has, is_undefined, nodes_in
from symprior.core.display import Relation
from symprior.core.domains import End, Span
from symprior.core.errors import UndecidedError
from symprior.core.inverses import INVERSES
from symprior.core.moves import Substitution
from symprior.numeric.points import points
from symprior.numeric.precise import precise

_STANDARD_ENDS = (0, 1, sp.oo, -sp.oo)
_SPECIAL = (sp.erf, sp.besseli, sp.besselk, sp.uppergamma, sp.expint, sp.gamma, sp.polygamma, sp.polylog)
_LONG_POLYNOMIAL = 3  # beyond this, more terms hardly make a problem harder


def hard_part(problem: Problem) -> Product:
    """The factors that multiplying out does not remove."""
    powers = problem.kernel.powers
    return problem.kernel.only(base for base, power in powers.items() if not is_multiplied_out(base, power))


def tangle(problem: Problem) -> float:
    """How far a problem looks from a standard one; it orders the search."""
    x = problem.x

    def nodes(expr: sp.Expr) -> float:
        if not depends(expr, [x]):
            return 0.0 if expr.is_Rational else 0.1
        return 0.5 + expr.is_Function + sum(map(nodes, expr.args))

    hard = hard_part(problem).powers
    sizes = {base: nodes(base) + nodes(power) for base, power in problem.kernel.powers.items()}
    soft = sum(size for base, size in sizes.items() if base not in hard) / 5
    inside = sum(sizes[base] for base in hard) + min(soft, _LONG_POLYNOMIAL + soft / 20)
    return inside + sum(end not in _STANDARD_ENDS for end in (problem.span.low, problem.span.high))


def candidates(problem: Problem) -> Iterator[sp.Expr]:
    """Formulas for the new variable, the most promising first."""
    seen, obstacles = {problem.x}, trapped_functions(problem)
    for source in (_from_kernel, _from_range, _from_inner_functions):
        for formula in source(problem):
            if formula not in seen and (not obstacles or formula.has(*obstacles)):
                seen.add(formula)
                yield formula


def trapped_functions(problem: Problem) -> set[sp.Expr]:
    """Special functions under a pole or a root. No master has one, so only a move that removes it can help."""
    bases = (base for base, power in problem.kernel.powers.items() if not (power.is_Integer and power > 0))
    return {call for base in bases for call in nodes_in(base, *_SPECIAL) if depends(call, [problem.x])}


def _from_kernel(problem: Problem) -> Iterator[sp.Expr]:
    x, context = problem.x, problem.context
    hard = hard_part(problem)
    exponent = Kernel.of(hard, (x,), context).exponent
    sums = [coefficients(base, (x,), context) for base in _rejoined(hard, problem) if base.is_Add]
    for terms in sums:
        moving = [statistic * c for statistic, c in terms.items() if statistic != 1]
        if len(moving) == 1 and 1 in terms:
            yield _made_positive(moving[0] / terms[sp.S.One], problem)
        elif len(terms) == 2 and all(isinstance(statistic, sp.exp) for statistic in terms):
            yield from (_made_positive(a / b, problem) for a, b in itertools.permutations(moving))
        elif len(terms) == 2 and all(statistic.as_base_exp()[0] == x for statistic in terms):
            yield from (factored(a / b, context) for a, b in itertools.permutations(terms))
    yield from _hyperbolic_angles(hard, problem)
    yield from _balancing_scales([exponent, *sums] if sums else [], problem)
    for statistic, coefficient in sorted(exponent.items(), key=lambda item: -item[0].count_ops()):
        if len(exponent) == 1 or not statistic.is_polynomial(x):
            yield _made_positive(statistic * coefficient, problem)
    for statistics in (*sums, exponent):
        for g in statistics:
            if g != 1 and g**2 in statistics:
                yield g + factored(statistics[g] / (2 * statistics[g**2]), context)
    for powers in (*sums, exponent):  # the centre of a polynomial that has been multiplied out
        degree = max((int(g.exp) for g in powers if g.is_Pow and g.base == x and g.exp.is_Integer), default=0)
        if degree > 2 and x ** (degree - 1) in powers:
            yield x + factored(powers[x ** (degree - 1)] / (degree * powers[x**degree]), context)
    yield from (base for base in hard.powers if base.is_Add)
    for power in dict.fromkeys(e for e in hard.powers.values() if not e.is_Integer and not depends(e, [x])):
        yield sp.Mul(*(base for base, e in hard.powers.items() if e == power))  # x(2 - x), from x^a (2 - x)^a


def _balancing_scales(sums: Iterable[Mapping[sp.Expr, sp.Expr]], problem: Problem) -> Iterator[sp.Expr]:
    """The multiple of x in which a sum reads the same from both ends, so that x can be paired with 1/x."""
    x, context = problem.x, problem.context
    for terms in sums if (problem.span.low, problem.span.high) == (0, sp.oo) else ():
        for first, *middle, last in ((x, 1 / x), (x**2, x, sp.S.One)):
            if terms.keys() == {first, *middle, last} and is_positive(terms[first] / terms[last], context):
                yield x * factored(sp.sqrt(terms[first] / terms[last]), context)


def _hyperbolic_angles(hard: Product, problem: Problem) -> Iterator[sp.Expr]:
    """x = √c sinh u, where x stands in a sum with √(c + x²)."""
    x, context = problem.x, problem.context
    inner = (p for base in hard.powers if base.is_Add for p in nodes_in(base, sp.Pow) if p.exp == sp.S.Half)
    for root in sorted(set(inner), key=sp.default_sort_key):
        terms = coefficients(root.base, (x,), context)
        if terms.keys() == {1, x**2} and is_positive(terms[x**2] / terms[1], context):
            yield sp.asinh(x * sp.sqrt(factored(terms[x**2] / terms[1], context)))


def _rejoined(form: Product, problem: Problem) -> dict[sp.Expr, sp.Expr]:
    """The powers, with the factors of a sum of two terms, such as 1 + x⁵, multiplied together again."""
    x, powers = problem.x, dict(form.powers)
    for power in dict.fromkeys(form.powers.values()):
        group = [b for b, e in form.powers.items() if e == power and b.is_Add and b.is_polynomial(x)]
        if (
            len(group) > 1
            and len(terms := coefficients(sp.expand(sp.Mul(*group)), (x,), problem.context)) == 2
        ):
            powers = {b: e for b, e in powers.items() if b not in group}
            powers[sp.Add(*(statistic * c for statistic, c in terms.items()))] = power
    return powers


def _made_positive(formula: sp.Expr, problem: Problem) -> sp.Expr:
    formula = factored(formula, problem.context)
    return -formula if 1 not in sign(formula, problem.context) else formula


def _from_range(problem: Problem) -> Iterator[sp.Expr]:
    x, low, high = problem.x, problem.span.low, problem.span.high
    if low == -sp.oo:
        if high != sp.oo:
            yield high - x
    elif high == sp.oo:
        yield x - low
        if 0 not in sign(low, problem.context):
            yield from (low / x, x / low)
    else:
        yield from ((x - low) / (high - low), (high - x) / (high - low))


def _from_inner_functions(problem: Problem) -> Iterator[sp.Expr]:
    x, expr = problem.x, problem.kernel.expr
    if any(depends(total, [x]) for total in nodes_in(expr, sp.Integral, sp.Sum)):
        return  # the functions inside it hold its own variable
    inner = [
        e for e in sp.preorder_traversal(expr) if depends(e, [x]) and isinstance(e, sp.Function | sp.Pow)
    ]
    hard = hard_part(problem).expr
    for node in dict.fromkeys(inner):
        if isinstance(node, sp.exp):
            for statistic, rate in coefficients(node.args[0], (x,), problem.context).items():
                if statistic != 1:
                    yield sp.exp(-_made_positive(rate * statistic, problem))
        elif isinstance(node, sp.sin | sp.cos):
            yield from (
                node.args[0],
                sp.cos(node.args[0]),
                sp.sin(node.args[0]),
                sp.tan(node.args[0]),
                sp.tan(node.args[0] / 2),
            )
        elif isinstance(node, sp.log) and node.args[0].is_Add and not hard.has(node.args[0]):
            yield node.args[0]  # as the variable, this logarithm would put an exponential into every pole
        elif isinstance(node, sp.Function):
            yield from (node, node.args[-1])
        elif node.exp.is_Integer and not hard.has(node):
            continue  # one term of a polynomial factor
        elif (node.base == x and node != expr and not (node in expr.args and expr.is_Mul)) or (
            not node.exp.is_Integer and node.base != x
        ):
            yield node
    if any(isinstance(node, sp.exp | sp.sin | sp.cos) and not node.has(1 / x) for node in inner):
        return  # a fraction inside one of these helps no master
    if (problem.span.low, problem.span.high) == (0, sp.oo):
        yield from (1 / x, x / (1 + x))
    if (problem.span.low, problem.span.high) == (0, 1):
        yield x / (1 - x)


def substituted(problem: Problem, formula: sp.Expr) -> Reduction | None:
    """The problem in the variable `formula`, if that is monotone and can be inverted."""
    x, span, context = problem.x, problem.span, problem.context
    try:
        slope = product(derivative(formula, x), context)
        if any(
            0 in sign(b, context) for b, e in slope.powers.items() if not (depends(b, [x]) and e.is_positive)
        ):
            return None
        if not is_continuous(formula, x, context):
            return None
        way = direction(slope.expr, context)
        ends = [value_or_limit(formula, End(x, *end), context) for end in ((span.low, 1), (span.high, -1))]
        if not way or any(is_undefined(end) for end in ends):
            return None
        target = problem.in_new_variable(
            Span(*(e if e.is_infinite else factored(e, context) for e in ends[::way]))
        )
        inverse = _branch(
            solve(formula, target.x, x, context.merged(target.context)), formula, problem, target.x
        )
    except UndecidedError:
        return None  # not a substitution that can be justified; the search has others
    if inverse is None or inverse.has(*INVERSES):  # no standard integral holds one
        return None
    kernel = _showing(formula, target.x, problem)
    integrand = build.mul(
        build.replaced(kernel, {formula: target.x, x: inverse}),
        sp.Integer(way),
        derivative(inverse, target.x),
    )
    if has(inverse, sp.atan, sp.acos, sp.asin):
        integrand = special.with_angles_expanded(integrand)
    notes = {"change": Relation(target.x, "=", formula)}
    return Reduction("substitute", [target.with_integrand(integrand)], Substitution(inverse), notes)


def _showing(formula: sp.Expr, new: sp.Symbol, problem: Problem) -> sp.Expr:
    """The kernel, regrouped where factoring has hidden `formula`, which is then written as `new`."""
    x, kernel, context = problem.x, problem.kernel, problem.context
    powers, parts = _rejoined(kernel, problem), sp.Mul.make_args(formula)
    if len(parts) > 1 and all(part in powers for part in parts) and len({powers[p] for p in parts}) == 1:
        powers = {b: e for b, e in powers.items() if b not in parts} | {new: powers[parts[0]]}
    for base in [b for b, e in powers.items() if b.is_Add and len(b.args) == 2 and e.is_Integer]:
        for a, b in itertools.permutations(base.args):  # a + b = a (1 + b/a), for two exponentials
            if depends(a, [x]) and has(a, sp.exp) and (ratio := factored(b / a / formula, context)).is_number:
                powers[a * (1 + ratio * new)] = powers.pop(base)
                break
    return kernel.expr if powers == kernel.powers else Product(kernel.number, powers).expr


def _branch(roots: list[Root], formula: sp.Expr, problem: Problem, new: sp.Symbol) -> sp.Expr | None:
    """A monotone map has one inverse, so among continuous candidates a few points single it out."""
    if len(roots) == 1:
        return roots[0].value
    trials = [
        (point[problem.x], {**point, new: precise(formula, point)}) for point in points(problem.context, 8)
    ]
    fits = [r for r in roots if trials and all(abs(precise(r.value, at) - x) < 1e-12 for x, at in trials)]
    return fits[0].value if len(fits) == 1 else None
