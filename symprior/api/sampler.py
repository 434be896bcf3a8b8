"""The full conditionals of a model, as users get them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from symprior.api.density import Density
from symprior.api.derivation import Derived, Verdict
from symprior.core.arrays import stem
from symprior.core.record import Record


@dataclass(frozen=True, repr=False, eq=False)
class FullConditionals(Derived, Mapping[str, Density]):
    """Each unknown, such as "lam[i]" or "b", with its density given all the rest."""

    record: Record
    _densities: Mapping[str, Density]
    propriety: Verdict  # on the joint posterior

    def __getitem__(self, unknown: object) -> Density:
        """An array may go by its name alone."""
        wanted = str(unknown).replace(" ", "")
        for name, density in self._densities.items():
            if wanted in (name.replace(" ", ""), stem(name)):
                return density
        raise KeyError(f"{unknown} is not one of the unknowns, which are {', '.join(self)}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._densities)

    def __len__(self) -> int:
        return len(self._densities)
