"""The end of a line that comes to a number: its exact form if that is short, and then its decimal."""

from __future__ import annotations

import sympy as sp

from symprior.rendering.forms import NormalCdf
from symprior.rendering.numbers import as_decimal, has_rounding, is_simple, value_of
from symprior.rendering.outline import ShownLine
from symprior.rendering.printer import Printer

Parts = list[tuple[str, sp.Basic]]
_WIDEST_EXACT, _WIDEST_FRACTION = 13.0, 3.2  # ems


def ending_in_a_value(parts: Parts, line: ShownLine, printer: Printer) -> Parts:
    value, exact = value_of(line.parts[-1][1], printer.context.numbers), parts[-1][1]
    if value is None or is_simple(exact):
        return parts
    number = value if value.is_Integer and printer.prepared(value) == value else sp.Float(value, 17)
    is_exact = value.is_Rational and (number.is_Integer or as_decimal(number) == value)
    is_shown = (line.role == "definition" or is_short(exact, printer)) and not exact.is_Float
    says_more = is_shown and printer(exact).text != printer(number).text
    return [*parts[:-1], *([parts[-1]] if says_more else []), ("=" if is_exact else "≈", number)]


def is_short(shown: sp.Basic, printer: Printer) -> bool:
    """Whether an exact form tells the reader anything that its decimal does not."""
    if shown.has(sp.hyper) or (has_rounding(shown) and not shown.has(NormalCdf)):
        return False
    return printer(shown).width <= (_WIDEST_FRACTION if shown.is_Rational and shown.q > 1 else _WIDEST_EXACT)
