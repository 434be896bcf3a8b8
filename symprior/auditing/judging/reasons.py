"""The words of a verdict, with the proof or the name of the slip if the algebra finds one quickly."""

from __future__ import annotations

import unicodedata
from fractions import Fraction

import mpmath
import sympy as sp

from symprior.algebra.identities import are_equal, are_proportional
from symprior.auditing.judging.claims import Claim
from symprior.auditing.judging.comparing import Agreement, Comparison, Relation, Trial
from symprior.auditing.judging.points import Point
from symprior.auditing.judging.steps import Verdict, unchecked
from symprior.core import clock
from symprior.core.context import Context, Variable
from symprior.core.domains import HALF_LINE, UNIT_INTERVAL, Domain
from symprior.core.errors import SympriorError
from symprior.inference.marking import slips
from symprior.numeric.precise import Number
from symprior.parsing.latex.commands import GREEK
from symprior.parsing.latex.tokens import Place

_TICKS = 400
_LARGEST = 150  # operations


def line_of(place: Place) -> str:
    return f"line {place.line}" + (f" of {place.file}" if place.file else "")


def spoken(symbol: sp.Symbol | str) -> str:
    """θ for theta."""
    text = str(symbol)
    letter = max((name for name in GREEK if text.startswith(name)), key=len, default="")
    if not letter:
        return text
    case = "CAPITAL" if letter[0].isupper() else "SMALL"
    return (
        unicodedata.lookup(f"GREEK {case} LETTER {letter.upper().replace('LAMBDA', 'LAMDA')}")
        + text[len(letter) :]
    )


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def numbers(*values: Number) -> list[str]:
    """With enough digits to tell them apart."""
    for digits in range(4, 16):
        shown = [
            mpmath.nstr(mpmath.mpf(value), digits, min_fixed=-5, max_fixed=9).removesuffix(".0")
            for value in values
        ]
        if len(set(shown)) == len(set(values)):
            break
    return shown


def _at(point: Point, symbols: list[sp.Symbol]) -> list[str]:
    return [f"{spoken(s)} = {float(Fraction(point[s])):.6g}" for s in symbols]


def _grounds(claim: Claim) -> str:
    ledger = claim.ledger
    places = sorted({fact.place._replace(offset=0) for fact in ledger.facts if fact.kind != "range"})
    return listed([*map(line_of, places), *dict.fromkeys(ledger.notes)])


def counterexample(comparison: Comparison, trial: Trial, variables: frozenset[sp.Symbol]) -> str:
    claim, symbols = comparison.claim, sorted(comparison.claim.symbols, key=str)
    sizes = [f"{spoken(name)} = {size}" for name, size in sorted(claim.ledger.sizes.items())]
    if len(trial.points) == 1:
        left, right = numbers(trial.left[0], trial.right[0])
        where = ", ".join([*sizes, *_at(trial.points[0], symbols)])
        text = f"{f'At {where} the' if where else 'The'} left is {left} and the right is {right}."
    else:
        ratios = numbers(*(a / b if b else mpmath.inf for a, b in zip(trial.left, trial.right, strict=True)))
        moved = [s for s in symbols if s in variables]
        first, second = (", ".join(_at(point, moved)) for point in trial.points)
        fixed = ", ".join([*sizes, *_at(trial.points[0], [s for s in symbols if s not in variables])])
        text = (
            f"The ratio of the sides is not constant: {f'with {fixed}, ' if fixed else ''}"
            f"it is {ratios[0]} at {first} but {ratios[1]} at {second}."
        )
    slip = _slip(comparison, variables if len(trial.points) > 1 else None)
    return (
        text
        + (f" This uses {grounds}." if (grounds := _grounds(claim)) else "")
        + (f" The likely slip: {slip}." if slip else "")
    )


def carried_forward(slip: Place) -> Verdict:
    return unchecked(f"carried forward from {line_of(slip)}")


def confirmation(comparison: Comparison, agreement: Agreement) -> str:
    claim, (relation, variables, rounded) = comparison.claim, agreement
    is_exact = not (rounded or claim.ledger.is_opaque or claim.ledger.sizes)
    is_proved = is_exact and _is_proved(comparison, relation, variables)
    parts = ["Proved" if is_proved else "Checked numerically"]
    parts += ["up to rounding"] * bool(rounded) + ["to within 1%"] * (relation == "near")
    parts += [f"up to a constant in {listed(sorted(map(spoken, variables)))}"] * (
        relation not in ("equal", "near")
    )
    parts += ["with arbitrary values for what is unknown"] * claim.ledger.is_opaque
    if is_proved and claim.symbols:
        domains = sorted(((s, d) for s, d in _domains(comparison).items() if s in claim.symbols), key=str)
        ranges = [d.described(sp.Symbol(spoken(s))) for s, d in domains if d != HALF_LINE]
        rest = ["positive values" + " of the rest" * bool(ranges)] * (len(ranges) < len(domains))
        parts.append("for " + listed(ranges + rest))
    elif claim.symbols - claim.domains.keys():
        parts.append("for positive values where no range is stated")
    parts += [f"using {grounds}"] if (grounds := _grounds(claim)) else []
    return ", ".join(parts) + "."


def _domains(comparison: Comparison) -> dict[sp.Symbol, Domain]:
    points = comparison.points

    def usual(symbol: sp.Symbol) -> Domain:
        if symbol in points.counted:
            return Domain.lattice(1, sp.oo)
        return UNIT_INTERVAL if symbol in points.chances else HALF_LINE

    stated = {s: d.interior() for s, d in comparison.claim.domains.items() if not d.free_symbols}
    return {s: stated.get(s) or usual(s) for s in points.symbols}


def _for_the_algebra(comparison: Comparison) -> tuple[sp.Expr, sp.Expr, Context] | None:
    claim = comparison.claim
    both = sp.Tuple(claim.left, claim.right)
    if (
        comparison.is_numerical
        or sp.count_ops(both) > _LARGEST
        or not all(s.name.isidentifier() for s in claim.symbols)
    ):
        return None
    if both.free_symbols & comparison.points.fixed.keys() - claim.ledger.decimals.keys():
        return None
    exact = both.xreplace({symbol: decimal.value for symbol, decimal in claim.ledger.decimals.items()})
    context = Context.of(Variable(sp.Symbol(s.name), domain) for s, domain in _domains(comparison).items())
    left, right = context.adopt(exact)
    return left, right, context


def _is_proved(comparison: Comparison, relation: Relation, variables: frozenset[sp.Symbol]) -> bool:
    def prove() -> bool:
        if relation not in ("equal", "proportional") or (found := _for_the_algebra(comparison)) is None:
            return False
        left, right, context = found
        if relation == "equal":
            return are_equal(left, right, context)
        return are_proportional(left, right, map(context.adopt, variables), context)

    try:
        return bool(clock.within(_TICKS, prove))
    except SympriorError:  # not proved, and it says so
        return False


def _slip(comparison: Comparison, variables: frozenset[sp.Symbol] | None) -> str | None:
    def name_it() -> str | None:
        if not comparison.claim.symbols or (found := _for_the_algebra(comparison)) is None:
            return None
        left, right, context = found
        own = [context.adopt(s) for s in sorted(variables or (), key=str)]
        return slips.named_slip(right, slips.algebraic(left, own, context), own or None, context)

    try:
        return clock.within(5 * _TICKS, name_it)
    except SympriorError:
        return None
