"""The lines of a model that draw a column or a matrix, and the spaces that they imply."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import sympy as sp

from symprior.api.reading.inputs import Declarations
from symprior.core.arrays import element_of, entries_in, places_of, stem
from symprior.core.display import NamedLaw
from symprior.core.errors import InputError
from symprior.core.joint import Factor
from symprior.core.matrices import Identity, Matrix, MatrixVariable, Space, described
from symprior.core.shapes import entry, times
from symprior.parsing.calls import Call, parse_laws
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.statements import Statement
from symprior.probability import families
from symprior.probability.linear import families as of_matrices

_BARE_I = sp.Symbol("I")
_HALF_LINE = sp.Interval.open(0, sp.oo)


def declare_spaces(
    lines: Sequence[Statement], declarations: Declarations, words: Callable[[Statement], Vocabulary]
) -> None:
    """A line may use a matrix that a later one draws or defines. What cannot be read yet is complained of later."""
    for _ in lines:
        before = len(declarations.vocabulary.spaces)
        for line in lines:
            with contextlib.suppress(InputError):
                (_of_a_definition if line.is_definition else _of_a_law)(line, declarations, words(line))
        if len(declarations.vocabulary.spaces) == before:
            return


def _of_a_definition(line: Statement, declarations: Declarations, words: Vocabulary) -> None:
    name = line.defined(words)[0]
    value = line.right_side(replace(words, letters=None))
    if isinstance(value, Matrix):
        declarations.vocabulary = declarations.vocabulary.placing(
            {stem(name): Space.of("real", *value.shape)}
        )


def _of_a_law(line: Statement, declarations: Declarations, words: Vocabulary) -> None:
    for written in parse_laws(line.text, words) if not line.is_unnormalised else ():
        family, variables = of_matrices.find(written.name), list(line.drawn(words).sets)
        if family is None or len(variables) != 1 or stem(variables[0]) in words.spaces:
            continue
        sizes = [value.shape[0] for value in written.readable_arguments() if isinstance(value, Matrix)]
        if sizes and family.master.kind != "counts":
            declarations.add_space(variables[0], family.space(sizes[0], NamedLaw("", {})))


def matrix_line(
    call: Call,
    variables: Sequence[sp.Symbol],
    declarations: Declarations,
    drawn: Collection[str],
    defined: Callable[[sp.Expr], sp.Expr],
) -> Factor | None:
    """None for the law of a number. An argument that is a name with no set of its own gets the one that it needs."""
    family, spaces = of_matrices.find(call.name), declarations.vocabulary.spaces
    matrices = [
        value
        for value in map(defined, (*call.positional, *call.keywords.values()))
        if isinstance(value, Matrix)
    ]
    own = [spaces[stem(x)] for x in variables if declarations.is_a_matrix(x)]
    if not (matrices or own or (family and families.find(call.name) is None)):
        return None
    if family is None or len(variables) != 1:
        shown = (
            f"{variables[0]} is in {own[0]}"
            if own
            else f"it is given a {described(matrices[0])}"
            if matrices
            else ""
        )
        raise InputError(
            f"{call.name} is {'not ' * bool(family)}the law of a number, and {shown or 'takes one name'}."
        )
    (x,), law = variables, family.law(call)
    if not (own or matrices):
        raise InputError(
            f"The size of {x} is not known. Declare it or an argument, as in {x} in R^p or PD(d)."
        )
    size, args = (own or matrices)[0].shape[0], {key: defined(value) for key, value in law.args.items()}
    if not own or (family.master.kind == "counts" and own[0].kind == "real"):
        declarations.add_space(x, family.space(size, law))
    for key, value in args.items():
        if (
            family.roles[key] == "definite"
            and _BARE_I in sp.Mul.make_args(value)
            and "I" not in declarations.entries
        ):
            args[key] = times(value / _BARE_I, Identity(size))
        elif value.is_Symbol and stem(value) not in drawn and declarations.set_of(value) is None:
            args[key] = _suggested(value, key, family, size, declarations)
    whole = MatrixVariable(x, declarations.space_of(x))
    law = of_matrices.fitted(NamedLaw(law.name, args), whole)
    master = of_matrices.master_of(law, whole)
    assert master is not None
    if declarations.set_of(x) != whole.space.entries:
        raise InputError(
            f"{law.name} is a law on all of {whole.space}, so the entries of {x} take no set of their own."
        )
    return Factor(master.density, (x,), law)


def _suggested(
    name: sp.Symbol, key: str, family: of_matrices.MatrixFamily, size: sp.Expr, declarations: Declarations
) -> sp.Expr:
    if (role := family.roles[key]) == "number":
        least = size - 1 if family.master.kind == "definite" else 0
        declarations.suggest({name: sp.Range(1, sp.oo) if key == "n" else sp.Interval.open(least, sp.oo)})
        return name
    declarations.add_space(
        name, space := of_matrices.space_for(role, size), _HALF_LINE if role == "positive" else None
    )
    return MatrixVariable(name, space)


def entry_by_entry(factor: Factor, declarations: Declarations) -> Factor:
    """beta[j] ~ … for j in 1..p is a law for the column beta."""
    if not declarations.vocabulary.spaces:
        return factor
    columns = {
        s: MatrixVariable(sp.Symbol(stem(s)), declarations.vocabulary.spaces[stem(s)])
        for s in entries_in(sp.Tuple(factor.density, *factor.variables))
        if stem(s) in declarations.vocabulary.spaces and not declarations.is_a_matrix(s)
    }
    for x in (x for x in factor.variables if x in columns):
        whole, own = columns[x], [(str(i.symbol), i.first, i.last) for i in factor.indices]
        if whole.space != Space.of("real", whole.shape[0]) or own != [
            (*map(str, places_of(x)), 1, whole.shape[0])
        ]:
            raise InputError(
                f"{whole} is in {whole.space}. A line may draw it whole, "
                f"or every entry of a real column, as in {whole}[j] ~ … for j in 1..{whole.shape[0]}."
            )
    values = {s: entry(whole, *places_of(s)) for s, whole in columns.items()}
    variables = tuple(columns[x].symbol if x in columns and element_of(x) else x for x in factor.variables)
    return (
        replace(factor.changed(lambda expr: expr.xreplace(values)), variables=variables) if values else factor
    )
