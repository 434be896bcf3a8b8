"""The end of a line that comes to a number: its exact form if that is short, and then its decimal."""

from __future__ import annotations

import sympy as sp

from symprior.rendering.forms import NormalCdf
from symprior.rendering.numbers import has_rounding, is_short_decimal, value_of
from symprior.rendering.outline import ShownLine
from symprior.rendering.printer import Printer

Parts = list[tuple[str, sp.Basic]]
_WIDEST_EXACT = 13.0  # ems


def ending_in_a_value(parts: Parts, line: ShownLine, printer: Printer) -> Parts:
    value = value_of(line.parts[-1][1], printer.context.numbers)
    if value is None:
        return parts
    exact = parts[-1][1]
    is_shown = line.role == "definition" or is_short(exact, printer)
    if is_shown and exact.is_Rational and exact.q < 10 and abs(exact) < 10 and exact == value:
        return parts
    last = decimal(value, printer)
    return [*parts[:-1], *([parts[-1]] if is_shown and not exact.is_Float and exact != last[1] else []), last]


def is_short(shown: sp.Basic, printer: Printer) -> bool:
    """Whether an exact form tells the reader anything that its decimal does not."""
    is_fraction = shown.is_Rational and not shown.is_Integer
    if shown.has(sp.hyper) or (has_rounding(shown) and not shown.has(NormalCdf)):
        return False
    return printer(shown).width <= (3.2 if is_fraction else _WIDEST_EXACT)


def decimal(value: sp.Expr, printer: Printer) -> tuple[str, sp.Basic]:
    """With its sign, which is = only if no digit is lost."""
    if value.is_Integer and printer.prepared(value) == value:
        return "=", value
    return "=" if value.is_Rational and is_short_decimal(value) else "≈", sp.Float(
        value, 30 if value.is_Rational else 17
    )
