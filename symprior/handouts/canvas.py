"""A figure that a notebook shows without pyplot."""

from __future__ import annotations

from matplotlib.figure import Figure

from symprior.handouts.writers import image


class Canvas(Figure):
    def _repr_svg_(self) -> str:
        return image(self, "svg").decode()
