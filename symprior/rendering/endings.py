"""The numbers in one line: the value that it ends in, the constants that it can do without, and = or ≈."""

from __future__ import annotations

import contextlib

import sympy as sp

from symprior.core.display import At, Label, plain
from symprior.numeric.crosscheck import value_at
from symprior.numeric.quadrature import Inaccurate
from symprior.rendering.forms import NormalCdf, without_constants
from symprior.rendering.numbers import as_decimal, has_rounding, is_simple, value_of
from symprior.rendering.outline import ShownLine
from symprior.rendering.printer import Printer

Parts = list[tuple[str, sp.Basic]]
_WIDEST_EXACT, _WIDEST_FRACTION = 13.0, 3.2  # ems
_LONGEST_CONSTANT = 11  # characters


def ending_in_a_value(parts: Parts, line: ShownLine, printer: Printer) -> Parts:
    """A number ends in its decimal, after its exact form if that is short."""
    is_total = isinstance(line.name, Label) and line.name.kind == "normaliser"
    if not (line.is_result or line.role == "definition" or is_total) or line.parts[-1][0] != "=":
        return parts
    value, exact = value_of(line.parts[-1][1], printer.context.numbers), parts[-1][1]
    if value is None and is_total and printer.context.has_numbers_for(total := plain(line.parts[-1][1])):
        with contextlib.suppress(Inaccurate):  # it then stays an integral
            return [*parts, ("≈", sp.Float(value_at(total, printer.context.numbers), 15))]
    if value is None or is_simple(exact):
        return parts
    number = value if value.is_Integer and printer.prepared(value) == value else sp.Float(value, 17)
    is_exact = value.is_Rational and (number.is_Integer or as_decimal(number) == value)
    is_shown = (
        line.role == "definition" or line.step.rule == "worked" or is_short(exact, printer)
    ) and not exact.is_Float
    says_more = is_shown and printer(exact).text != printer(number).text
    return [*parts[:-1], *([parts[-1]] if says_more else []), ("=" if is_exact else "≈", number)]


def has_a_numerical_constant(line: ShownLine) -> bool:
    variables = () if line.name is None else line.name.of
    return bool(plain(line.parts[-1][1]).as_independent(*variables, as_Add=False)[0].has(sp.Integral))


def loosened(parts: Parts, line: ShownLine, printer: Printer) -> Parts:
    """With ∝ in place of a constant that is long or rounded."""
    variables = list(line.name.of) if isinstance(line.name, Label) else []
    constant = sp.Mul(
        *(f for f in sp.Mul.make_args(parts[-1][1]) if f.free_symbols.isdisjoint(variables)), evaluate=False
    )
    if not has_rounding(constant) and len(printer.but(is_prepared=True)(constant).text) <= _LONGEST_CONSTANT:
        return parts
    return list(dict.fromkeys(("∝", f if f.has(At) else without_constants(f, variables)) for _, f in parts))


def with_honest_signs(parts: Parts) -> Parts:
    """An = beside a rounded formula becomes ≈. Other signs have no such twin, so the line's reason must tell."""
    rounded = [False, *(has_rounding(formula) for _, formula in parts)]
    return [
        ("≈" if sign == "=" and any(rounded[k : k + 2]) else sign, f) for k, (sign, f) in enumerate(parts)
    ]


def is_short(shown: sp.Basic, printer: Printer) -> bool:
    """Whether an exact form tells the reader anything that its decimal does not."""
    if shown.has(sp.hyper) or (
        has_rounding(shown) and not (shown.has(NormalCdf) and len(sp.Add.make_args(shown)) < 3)
    ):
        return False
    return printer(shown).width <= (_WIDEST_FRACTION if shown.is_Rational and shown.q > 1 else _WIDEST_EXACT)
