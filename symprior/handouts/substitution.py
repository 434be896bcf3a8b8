"""A symbolic result with the user's numbers put in, as a lecturer works it on the board."""

from __future__ import annotations

import sympy as sp

from symprior.api.density import Density
from symprior.api.reading.decimals import places_in
from symprior.api.results import Given, Result, Values
from symprior.core.claims import Define, Equal, Line
from symprior.core.context import Context
from symprior.core.display import Held, Label, Member, NamedLaw, Relation, Terms
from symprior.core.errors import InputError
from symprior.core.questions import Question
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.rendering.numbers import as_decimal
from symprior.rendering.ordering import ordered_terms


def with_values(result: Result, point: Given) -> Record:
    """A page, and no argument: every number on it is a value of a formula that the result's own steps derive."""
    context = result.context
    values = {s: as_decimal(v) if v.is_Float else v for s, v in result.constants_at(point).items()}
    run = Run("values", places=max(result.places, places_in(point), 1))
    run.ask(Question(run.topic), context)
    given = [
        s for s in context.ordered(values) if s not in context.abbreviations and s not in context.numbers
    ]
    if not given:
        raise InputError("The result has no symbol to put a number in for.")
    run.remark("put-in", values=tuple(Relation(s, "=", values[s]) for s in given))
    for symbol in filter(context.abbreviations.__contains__, context.ordered(values)):
        meaning = context.adopt(context.declarations[symbol].meaning)
        if _is_a_root(meaning):  # the page defined its square
            meaning = sp.sqrt(Held(meaning**2))
        run.add("result", Define(_worked(meaning, values, context), Label.named("argument", index=[symbol])))
    if isinstance(result, Density) and result.joint.laws and result.joint.is_derived:
        law = result.joint.laws[0]
        worked, final = (
            NamedLaw(law.family.name, {key: put(value) for key, value in law.family.args.items()})
            for put in (lambda value: _worked(value, values, context), lambda value: value.xreplace(values))
        )
        is_plain = all(len(value.free_symbols) < 2 for value in law.family.args.values())
        name = Label.named("conditional", law.variables, result.joint.name.given)
        run.remark("family", law=Relation(name, "~", final if is_plain else Relation(worked, "=", final)))
    else:
        names = [line.name for line in result.record.claims(Line) if line.name is not None]
        name = result.joint.name if isinstance(result, Density) else names[-1]
        line = Equal(_worked(result.formula, values, context), name, name)
        support = tuple(Member(x, context.stated(x).at(values).as_set()) for x in result.variables)
        is_kernel = isinstance(result, Density) and result.joint.up_to_constant
        run.add("density" if support else "worked", line, support=support, up_to_constant=is_kernel)
    run.mark_result()
    return run.record


def _is_a_root(formula: sp.Expr) -> bool:
    return formula.is_Mul and all(f.is_Pow and abs(f.exp) == sp.S.Half for f in formula.args)


def _worked(formula: sp.Basic, values: Values, context: Context) -> sp.Basic:
    """With the numbers in the symbols' places, and no arithmetic done."""
    in_order = formula.replace(
        lambda node: node.is_Add and not node.has(sp.erf, sp.erfc),  # those are rearranged around Φ
        lambda total: Terms(*ordered_terms(total, context)),
    )
    return in_order.xreplace({symbol: Held(value) for symbol, value in values.items()})
