"""The value of a statistic, where only some summaries of the data are known."""

from __future__ import annotations

import re
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.analysis.statistics import weights_in
from symprior.core.arrays import IndexMax, IndexMin, IndexSum, OverIndex, stem
from symprior.core.context import Context
from symprior.core.display import SampleMax, SampleMin
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.observations import Summaries
from symprior.core.repeats import opened

_OVER_THE_SAMPLE = (sp.Sum, SampleMax, OverIndex)


def from_summaries(statistic: sp.Expr, given: Summaries, context: Context) -> sp.Expr | None:
    """None unless they determine it. A sum must be a combination of the sums that were given."""

    def value(node: sp.Basic) -> sp.Basic:
        if not isinstance(node, _OVER_THE_SAMPLE):
            return node.func(*map(value, node.args)) if node.has(*_OVER_THE_SAMPLE) else node
        term, last, inside = _typical_term(node, context)
        entries = {
            stem(s): s
            for s in inside.declarations
            if not inside.is_array(s) and s == inside.typical(inside.named.get(stem(s), s))
        }

        def own(formula: sp.Expr) -> sp.Expr:
            return formula.xreplace({s: entries.get(s.name, s) for s in formula.free_symbols})

        term = value(term).xreplace(context.numbers)
        if term.has(sp.nan) or context.adopt(last).xreplace(context.numbers) != given.size:
            return sp.nan
        if not isinstance(node, sp.Sum | IndexSum):
            pick = {IndexMax: sp.Max, IndexMin: sp.Min}.get(type(node), getattr(node, "pick", None))
            return next((v for kind, t, v in given.extremes if kind is pick and own(t) == term), sp.nan)
        terms, totals = zip((sp.S.One, given.size), *given.sums, strict=True)
        weights = weights_in(
            term,
            list(map(own, terms)),
            list(term.free_symbols.union(*(own(t).free_symbols for t in terms))),
            inside,
        )
        return (
            sp.nan
            if weights is None
            else sp.Add(*(w * total for w, total in zip(weights, totals, strict=True)))
        )

    found = context.adopt(value(context.adopt(statistic))).xreplace(context.numbers)
    return found if found.is_number and found.is_finite else None


def _typical_term(node: sp.Basic, context: Context) -> tuple[sp.Expr, sp.Expr, Context]:
    """With the number of terms, and a context for the term. x[i] in an independent sample is x."""
    if isinstance(node, OverIndex):
        term, (index,), inside = opened(node, context)
        return term, index.count, inside
    term, (_, _, last) = node.args
    inner = {n: sp.Dummy() for n in term.atoms(sp.Sum)}
    term = term.xreplace(inner)
    term = term.xreplace({entry: context.named[entry.base.name] for entry in term.atoms(sp.Indexed)})
    return term.xreplace({d: n for n, d in inner.items()}), last, context


def within(value: sp.Expr | None, domain: Domain, statistic: sp.Expr, context: Context) -> sp.Expr | None:
    """The value, unless no data could have it."""
    if value is None:
        return None
    ends = domain.closure().contains(value).xreplace(context.numbers)
    if ends is sp.false or (domain.discrete and not value.is_integer):
        raise InputError(
            f"The summaries give {in_words(statistic)} = {float(value):g}, which no data from this model have."
        )
    return value


def in_words(statistic: sp.Expr) -> str:
    """Its first sum or extreme, as a summary is written."""
    node = next(n for n in sp.preorder_traversal(statistic) if isinstance(n, _OVER_THE_SAMPLE))
    word = (
        "sum"
        if isinstance(node, sp.Sum | IndexSum)
        else "min"
        if isinstance(node, SampleMin | IndexMin)
        else "max"
    )
    term = re.sub(r"\[\w+\]", "", str(node.args[0])).replace("**", "^")
    if node.args[0].has(*_OVER_THE_SAMPLE):  # about a mean
        return (
            f"var({in_words(node.args[0]).partition('(')[2]}" if node.args[0].is_Pow else "a sum of products"
        )
    return f"{word}({term})"


def require_sufficient(formulas: sp.Basic, parameters: Sequence[sp.Symbol], context: Context) -> None:
    """That every statistic which the parameters meet in the likelihood has a number."""
    factors = [f for part in formulas for f in sp.Mul.make_args(part) if depends(f, parameters)]
    if any(depends(node, parameters) for f in factors for node in f.atoms(sp.Product, OverIndex)):
        raise InputError(
            "This model has no few sufficient statistics, so it needs the observations themselves."
        )
    meanings = (
        context.declarations[s].meaning
        for s in context.ordered(context.behind(sp.Tuple(*factors).free_symbols))
    )
    if missing := [in_words(m) for m in meanings if m is not None and m.has(*_OVER_THE_SAMPLE)]:
        raise InputError(
            f"These summaries are not sufficient: the likelihood also needs {' and '.join(dict.fromkeys(missing))}."
        )
