"""Reading a person's answer in the symbols of the result that it is marked against."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

import sympy as sp

from symprior.api.reading import inputs
from symprior.api.reading.inputs import FormulaLike
from symprior.api.reading.joints import declaring, read_belief
from symprior.api.reading.large_numbers import with_numbers_named
from symprior.api.reading.laws import names_a_family
from symprior.core.claims import Bijection
from symprior.core.context import Context, Variable
from symprior.core.display import NamedLaw, entries_of
from symprior.core.domains import REAL_LINE
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Joint
from symprior.core.run import Run
from symprior.inference.marking.answers import Marking, in_full
from symprior.inference.marking.working_out import require_convergence, where_real
from symprior.parsing.calls import parse_laws
from symprior.parsing.formulas import Places, Reader
from symprior.parsing.functions import disguised

if TYPE_CHECKING:
    from lark import Tree
from symprior.parsing.syntax import branches


def read_formulas(
    claim: object, result: Marking, run: Run, *, may_differ_in_size: bool = False
) -> tuple[list[sp.Expr], Places]:
    """One for each entry of the result, and their decimals. A claim may use the old variables of a map."""
    maps = [(step.claim, step.context) for step in result.record.steps if isinstance(step.claim, Bijection)]
    wider = run.context.merged(maps[0][1]) if len(maps) == 1 else run.context
    inverse = {wider.adopt(x): v for x, v in maps[0][0].inverse.items()} if len(maps) == 1 else {}
    for name, mean in _sample_means(wider).items():
        wider = wider.declaring(Variable(sp.Symbol(name), REAL_LINE))
        inverse[wider.named[name]] = mean
    count, vocabulary = len(entries_of(result.formula)), inputs.vocabulary_of(wider).complete().with_entries()
    given = sp.flatten(claim) if isinstance(claim, list | tuple | sp.MatrixBase) else [claim]
    parts, places = [], Places()
    for part in map(decimal_as_text, given):
        if not isinstance(part, str):
            parts.append(inputs.as_formula(part, vocabulary))
            continue
        reader = Reader(part, vocabulary)
        reader.decimals = places
        parts += [reader.whole()] if count == len(given) else map(reader.formula, cells(reader, count))
        where_real(reader.radicands, sp.Tuple(*parts), wider)
        for typed in reader.accumulations:
            require_convergence(wider.adopt(typed), wider)
    if len(parts) != count and not may_differ_in_size:
        raise InputError(f"The result has {count} entries, and the claim {len(parts)}.")
    return [in_our_terms(wider.adopt(part).xreplace(inverse), run) for part in parts], places


def _sample_means(context: Context) -> dict[str, sp.Expr]:
    """x_bar, where the result has the sample's sum and no such name."""
    sums = ((s, d.meaning) for s, d in context.declarations.items() if isinstance(d.meaning, sp.Sum))
    means = {
        f"{total.function.base}_bar": s / context.adopt(total.limits[0][2])
        for s, total in sums
        if isinstance(total.function, sp.Indexed)
    }
    return {name: mean for name, mean in means.items() if name not in context.named}


def decimal_as_text(value: FormulaLike) -> FormulaLike:
    """0.656 shows its digits. 1.0 does not, and 2/3 as a float stands for the fraction."""
    is_short = isinstance(value, float | sp.Float) and float(value) % 1 and len(repr(float(value))) < 16
    return repr(float(value)) if is_short else str(value) if isinstance(value, Decimal) else value


def decimals_of_law(claim: object, law: Belief) -> Places:
    if not isinstance(claim, str) or len(law.laws) != 1:
        return {}
    return parse_laws(claim, inputs.vocabulary_of(law.context).with_entries())[0].call().decimals


def cells(reader: Reader, count: int) -> Iterable[Tree]:
    items = reader.items()
    while len(items) < count and all(item.data == "group" for item in items):  # [[a, b], [c, d]]
        items = [part for item in items for part in branches(item)]
    return items


def in_our_terms(formula: sp.Expr, run: Run) -> sp.Expr:
    formula, run.context = with_numbers_named(formula, run.context)
    formula = inputs.formula_in(formula, run.context, has_entries=True)
    run.context = run.context.having(formula)
    return in_full(formula, run.context)


def read_law(claim: object, variables: Sequence[sp.Symbol], context: Context) -> Belief | None:
    """The claim as a density, if it is one or names a family."""
    declarations = declaring(variables, context, has_entries=True)
    if isinstance(claim, NamedLaw) or (
        isinstance(claim, str) and names_a_family(claim, declarations, "parameter")
    ):
        law = read_belief(claim, declarations)
    elif isinstance(claim, Belief):
        law = claim.spelt_out()
    else:
        return None
    if {x.name for x in law.variables} != {x.name for x in variables}:
        raise InputError(f"The claim must be a density of {', '.join(map(str, variables))}.")
    return law


def on_its_support(claim: Belief, run: Run) -> Joint:
    """A claimed density with our names for its numbers, since its own may stand for others here."""
    ours = {value: s for s, value in run.context.numbers.items()}
    values = {
        s: ours.get(v) or (disguised(sp.Rational(v)) if v.is_Number else v)
        for s, v in claim.context.numbers.items()
    }

    def read(formula: sp.Expr) -> sp.Expr:
        return in_our_terms(formula.xreplace(values), run)

    def renamed(law: NamedLaw | None) -> NamedLaw | None:
        return law and NamedLaw(law.name, {key: read(value) for key, value in law.args.items()})

    factors = tuple(replace(f, density=read(f.density), family=renamed(f.family)) for f in claim.factors)
    variables = [
        replace(claim.context.declarations[x], stated=claim.context.stated(x).map(read))
        for x in claim.variables
    ]
    context = Context.of([*run.context.declarations.values(), *variables])
    return Joint(factors, claim.variables, context).moved_to(
        context.assuming(*map(context.adopt, run.context.facts))
    )
