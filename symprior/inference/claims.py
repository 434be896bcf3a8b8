"""Reading a person's answer in the symbols of the result that it is marked against."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

import sympy as sp

from symprior.base.display import NamedLaw
from symprior.base.errors import InputError
from symprior.base.evidence import Inverse
from symprior.base.scope import Scope
from symprior.base.work import Work
from symprior.inference.same_support import Supported
from symprior.inference.working_out import require_convergence, where_real
from symprior.parsing.formulas import Places, Reader
from symprior.parsing.functions import disguised
from symprior.parsing.tables import Table, parse_call
from symprior.probability import inputs
from symprior.probability.density import Density
from symprior.probability.large_numbers import with_numbers_named
from symprior.probability.laws import names_a_family
from symprior.probability.results import Result


def entries(formula: Any) -> list[sp.Expr]:
    return list(formula) if isinstance(formula, sp.MatrixBase) else [formula]


def read_formulas(claim: Any, result: Result, work: Work) -> tuple[list[sp.Expr], Places]:
    """One for each entry of the result, and their decimals. A claim may use the old variables of a map."""
    maps = [step for step in result.derivation.steps if isinstance(step.claim.evidence, Inverse)]
    wider = work.scope.merged(maps[0].scope) if len(maps) == 1 else work.scope
    inverse = {wider.adopt(x): v for x, v in maps[0].claim.evidence.inverse.items()} if len(maps) == 1 else {}
    count, vocabulary = len(entries(result.formula)), inputs.vocabulary_of(wider).complete().with_entries()
    given = sp.flatten(claim) if isinstance(claim, list | tuple | sp.MatrixBase) else [claim]
    parts, places = [], Places()
    for part in map(_decimal_as_text, given):
        if not isinstance(part, str):
            parts.append(inputs.as_formula(part, vocabulary))
            continue
        reader = Reader(part, vocabulary)
        reader.decimals = places
        parts += [reader.whole()] if count == len(given) else map(reader.formula, _cells(reader, count))
        where_real(reader.radicands, sp.Tuple(*parts), wider)
        for typed in reader.accumulations:
            require_convergence(wider.adopt(typed), wider)
    if len(parts) != count:
        raise InputError(f"The result has {count} entries, and the claim {len(parts)}.")
    return [in_our_terms(wider.adopt(part).xreplace(inverse), work) for part in parts], places


def _decimal_as_text(value: Any) -> Any:
    """0.656 shows its digits. 1.0 does not, and 2/3 as a float stands for the fraction."""
    is_short = isinstance(value, float | sp.Float) and float(value) % 1 and len(repr(float(value))) < 16
    return repr(float(value)) if is_short else str(value) if isinstance(value, Decimal) else value


def decimals_of_law(claim: Any, law: Density) -> Places:
    if not isinstance(claim, str) or len(law.laws) != 1:
        return {}
    return parse_call(claim.strip("; "), inputs.vocabulary_of(law.scope).with_entries()).decimals


def _cells(reader: Reader, count: int) -> Iterable[Any]:
    items = reader.items()
    while len(items) < count and all(item.data == "group" for item in items):  # [[a, b], [c, d]]
        items = [part for item in items for part in item.children[1:-1]]
    return items


def in_our_terms(formula: sp.Expr, work: Work) -> sp.Expr:
    formula, work.scope = with_numbers_named(formula, work.scope)
    return inputs.formula_in(formula, work.scope, has_entries=True)


def read_law(claim: Any, result: Density, scope: Scope) -> Density | None:
    """The claim as a density, if it is one or names a family."""
    declarations = inputs.Declarations(scope, has_entries=True)
    declarations.add_table(Table({scope.declarations[x].symbol: None for x in result.variables}), "parameter")
    if isinstance(claim, NamedLaw) or (
        isinstance(claim, str) and names_a_family(claim, declarations, "parameter")
    ):
        claim = Density.declared(claim, declarations)
    if not isinstance(claim, Density):
        return None
    if {x.name for x in claim.variables} != {x.name for x in result.variables}:
        raise InputError(f"The claim must be a density of {', '.join(map(str, result.variables))}.")
    return claim


def on_its_support(claim: Density, work: Work) -> Supported:
    """A claimed density with our names for its numbers, since its own may stand for others here."""
    ours = {value: s for s, value in work.scope.numbers.items()}
    values = {s: ours.get(v) or disguised(sp.Rational(v)) for s, v in claim.scope.numbers.items()}
    formula = in_our_terms(claim.formula.xreplace(values), work)
    variables = [
        replace(
            claim.scope.declarations[x],
            stated=claim.scope.stated(x).map(lambda end: in_our_terms(end.xreplace(values), work)),
        )
        for x in claim.variables
    ]
    scope = Scope.of([*work.scope.declarations.values(), *variables])
    return Supported(scope.adopt(formula), scope.assuming(*map(scope.adopt, work.scope.facts)))
