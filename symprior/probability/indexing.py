"""An independent sample, as arrays."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symprior.analysis.supports import widest
from symprior.core.arrays import Array, Element, Index
from symprior.core.context import Context, Variable
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.joint import Sampling


def as_indexed(model: Sampling, size: sp.Symbol | None = None) -> Sampling:
    """A model of one observation is repeated `size` times."""
    own = model.context
    index = Index(sp.Symbol(model.index.name), size if model.size is None else model.size)
    entries = {x: Element.of(x.name, index.symbol) for x in model.data}
    symbols = {x: entry.symbol for x, entry in entries.items()}
    limits = tuple(c.limit for factor in model.factors for c in factor.censoring)
    declared = [d for s, d in own.declarations.items() if s not in entries]
    declared += [
        Variable(s, Domain.lattice(1, sp.oo))
        for s in (index.symbol, index.last)
        if s.is_Symbol and s.name not in own.named
    ]
    for x, entry in entries.items():
        stated = own.stated(x).at(symbols)
        recorded = model.factors[0].recorded(stated)
        array = Array(entry, (index,), widest(recorded, model.parameters, own), atoms=limits)
        declared += [
            Variable(sp.Symbol(x.name), REAL_LINE, "data", array=array, space=own.space_of(x)),
            Variable(entry.symbol, stated, "data"),
        ]
    factors = (
        replace(f.changed(lambda expr: expr.xreplace(symbols)), indices=(index,)) for f in model.factors
    )
    return replace(model, factors=tuple(factors)).moved_to(Context.of(declared))
