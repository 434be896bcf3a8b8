"""A named law, as users get it."""

from __future__ import annotations

from dataclasses import dataclass, field

from symprior.core.context import Context
from symprior.core.display import NamedLaw
from symprior.rendering.boxes import Box
from symprior.rendering.notation import Notation
from symprior.rendering.numbers import Numbers
from symprior.rendering.printer import Printer


@dataclass(frozen=True, eq=False, repr=False)
class NamedFamily(NamedLaw):
    """`name` and `args` are the general ones. A page may have a book's name for the case, such as χ²."""

    shown: NamedLaw
    context: Context = field(default_factory=Context)
    places: int = 0

    def _box(self) -> Box:
        return Printer(self.context, Notation(), numbers=Numbers(self.places))(self.shown)

    def _repr_latex_(self) -> str:
        return f"${self._box().tex}$"
