"""What the engine derives from a density that the notes have stated. Nothing, where it cannot."""

from __future__ import annotations

import sympy as sp

from symprior.api.density import Density
from symprior.api.model import Model
from symprior.api.operations import change_variables, fisher_information
from symprior.auditing.meaning.ledger import Meaningless
from symprior.core.caches import cached
from symprior.core.domains import Domain
from symprior.core.errors import DoesNotExistError, InputError, UndecidedError

Sets = tuple[tuple[sp.Symbol, Domain], ...]
_SECONDS = 2.0


class _Renamed:
    """The notes' names, such as x_i, may mean something else to the engine."""

    def __init__(self, sets: Sets) -> None:
        self.to = {symbol: sp.Symbol(f"s{k}") for k, (symbol, _) in enumerate(sets)}
        self.back = {new: old for old, new in self.to.items()}
        self.sets = {symbol: domain.at(self.to).as_set() for symbol, domain in sets}

    def table(self, *symbols: sp.Symbol) -> dict[sp.Symbol, sp.Set]:
        return {self.to[symbol]: self.sets[symbol] for symbol in symbols}

    def others(self, *symbols: sp.Symbol) -> dict[sp.Symbol, sp.Set]:
        return self.table(*(symbol for symbol in self.to if symbol not in symbols))


@cached
def information(
    density: sp.Expr, x: sp.Symbol, parameters: tuple[sp.Symbol, ...], sets: Sets
) -> sp.Matrix | None:
    names = _Renamed(sets)
    try:
        model = Model(
            density.xreplace(names.to),
            data=names.table(x),
            params=names.table(*parameters),
            known=names.others(x, *parameters),
        )
        return fisher_information(model, time_limit=_SECONDS).matrix.xreplace(names.back)
    except UndecidedError:
        raise Meaningless("out of time") from None
    except (InputError, DoesNotExistError):
        return None


@cached
def transformed(
    density: sp.Expr, x: sp.Symbol, forward: sp.Expr, sets: Sets
) -> tuple[sp.Lambda, Domain] | None:
    names, y = _Renamed(sets), sp.Symbol("y")
    try:
        old = Density(density.xreplace(names.to), over=names.table(x), known=names.others(x))
        new = change_variables(old, {y: forward.xreplace(names.to)}, time_limit=_SECONDS)
    except UndecidedError:
        raise Meaningless("out of time") from None
    except (InputError, DoesNotExistError):
        return None
    return sp.Lambda(y, new.expr.xreplace(names.back)), Domain.from_set(new.support[y]).at(names.back)
