"""The lines of a model or a prior, as a page's first sentence has them."""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.core.symbol import Str

from symprior.core.arrays import element_of, stem
from symprior.core.context import Context
from symprior.core.data_product import as_typed
from symprior.core.display import ForEach, Label, NamedLaw, Relation
from symprior.core.joint import Factor, Joint, Sampling
from symprior.core.run import Run
from symprior.probability.linear.lines import subject_of

_MOST_LISTED = 12


def stated_lines(joint: Joint) -> dict[str, Any]:
    """The notes for the sentence. A law has the names that the author defined, where it has just their formulas."""
    names = {formula: name for name, formula in joint.definitions if not formula.is_Atom}
    lines = tuple(_stated(factor, joint, names) for factor in joint.factors)
    laws = sp.Tuple(
        *(value.xreplace(names) for f in joint.factors if f.family for value in f.family.args.values())
    )
    laws = sp.Tuple(laws, *(f.density.xreplace(names) for f in joint.factors if not f.family))
    censored = (c.beyond(f.variables[0]) for f in joint.factors for c in f.censoring)
    return {
        "lines": lines,
        "defined": tuple(Relation(name, "=", formula) for formula, name in names.items() if laws.has(name)),
        "censored": tuple(Relation(c.lhs, ">" if isinstance(c, sp.Ge) else "<", c.rhs) for c in censored),
    }


def show_observed(context: Context, run: Run) -> None:
    """The observed arrays, if all are short lists."""
    stored = {
        context.named[name]: array.values
        for name, array in context.arrays.items()
        if array.values is not None
    }
    if stored and all(
        len(values.numbers) <= _MOST_LISTED and len(values.lengths) == 1 for values in stored.values()
    ):
        lists = (
            Relation(x, "=", sp.Tuple(*map(as_typed, values.numbers)))
            for x, values in reversed(stored.items())
        )
        run.remark("observed", values=tuple(lists))


def _stated(factor: Factor, joint: Joint, names: dict[sp.Expr, sp.Symbol]) -> object:
    context, own, drawn = joint.context, factor.variables, set(map(stem, joint.variables))
    given = [s for s in context.ordered(factor.density.free_symbols) if stem(s) in drawn and s not in own]
    if context.spaces and factor.family is not None and (subject := subject_of(factor, context)) is not None:
        own = (subject,)
    is_independent = all(stem(s) not in map(stem, factor.variables) for s in given)
    if factor.family is not None:
        args = {key: value.xreplace(names) for key, value in factor.family.args.items()}
        law = NamedLaw(factor.family.name, args, within=context.members(own) if factor.is_truncated else ())
        statement = Relation(Label.named("conditional", own, given), "~", law)
    elif isinstance(joint, Sampling):
        statement = Relation(
            Label.named("conditional", own, given), "~", sp.Symbol("f") if own else Str("this likelihood")
        )
    else:
        of = own or [s for s in joint.variables if element_of(s) is None]
        statement = Relation(Label.named("prior", of, [s for s in given if s not in of]), "∝", factor.density)
    return (
        ForEach(statement, tuple(index.limits for index in factor.indices), is_independent)
        if factor.indices
        else statement
    )
