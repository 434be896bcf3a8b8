"""A model or a prior of several lines, or of lines with indices."""

from __future__ import annotations

import contextlib
import functools
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprior.api.reading.definitions import Definitions
from symprior.api.reading.indexed import indices_of
from symprior.api.reading.inputs import Declarations, FormulaLike
from symprior.api.reading.laws import read_density
from symprior.api.reading.matrices import declare_spaces, entry_by_entry
from symprior.api.reading.ordering import require_a_joint_density
from symprior.api.reading.shapes import Complaint, Use, declare_arrays, declare_sizes, plainly
from symprior.core.arrays import (
    Element,
    Index,
    element_of,
    entries_in,
    letters_in,
    places_of,
    reindexed,
    stem,
)
from symprior.core.context import Role
from symprior.core.errors import InputError
from symprior.core.joint import Factor
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.statements import Statement, statements


class Lines(NamedTuple):
    factors: tuple[Factor, ...]
    definitions: tuple[sp.Tuple, ...] = ()


class _Line(NamedTuple):
    factor: Factor
    error: Complaint
    is_drawn: bool  # and not a formula, whose variables are still to be found


def expect_arrays(given: FormulaLike, declarations: Declarations) -> None:
    """Before the tables are read, since they may write y_i for y[i]."""
    letters: set[str] = set()
    with contextlib.suppress(InputError):  # it is read again, and complained of, once its names are declared
        for line in statements(given, declarations.vocabulary) if isinstance(given, str) else ():
            letters.update(line.letters)
    declarations.vocabulary = replace(declarations.vocabulary, has_arrays=True, subscripts=frozenset(letters))


def read_lines(given: FormulaLike, declarations: Declarations, role: Role) -> Lines:
    written = statements(given, declarations.vocabulary) if isinstance(given, str) else []
    definitions = Definitions((), declarations, set())
    if written:
        lines, definitions = _from_text(written, declarations, role)
    else:
        lines = [_from_sympy(part, declarations, role) for part in _products(given)]
    if len(lines) > 1 or lines[0].factor.indices:
        lines = _with_their_variables(lines, declarations, role)
    lines = [line._replace(factor=entry_by_entry(line.factor, declarations)) for line in lines]
    uses = (
        Use(sp.Tuple(*f.variables, f.density, *(i.last for i in f.indices)), f.indices, error)
        for f, error, _ in lines
    )
    declare_arrays(list(uses), declarations)
    is_one_formula = len(lines) == 1 and not (declarations.arrays or lines[0].is_drawn)
    if not is_one_formula and (role == "data" or all(line.is_drawn for line in lines)):
        require_a_joint_density([(line.factor, line.error) for line in lines], declarations.arrays)
    return Lines(
        tuple(line.factor for line in lines), tuple(sp.Tuple(*d) for d in definitions.formulas.items())
    )


def _products(given: FormulaLike) -> list[FormulaLike]:
    parts = sp.Mul.make_args(given) if isinstance(given, sp.Expr) else ()
    repeated = [part for part in parts if isinstance(part, sp.Product) and part.has(sp.Indexed)]
    others = [part for part in parts if part not in repeated]
    return [*([sp.Mul(*others)] if others else []), *repeated] if repeated else [given]


def _from_sympy(given: FormulaLike, declarations: Declarations, role: Role) -> _Line:
    indices: tuple[Index, ...] = ()
    while isinstance(given, sp.Product) and given.has(sp.Indexed):
        given, indices = given.function, indices + indices_of(given)
    declare_sizes(indices, declarations, plainly)
    factor = read_density(given, declarations, role)
    return _Line(replace(factor, indices=indices), plainly, factor.family is not None)


def _from_text(
    written: list[Statement], declarations: Declarations, role: Role
) -> tuple[list[_Line], Definitions]:
    def words(line: Statement) -> Vocabulary:
        return replace(declarations.vocabulary, letters=frozenset(line.letters)).adding(line.letters)

    drawing = [line for line in written if not line.is_definition]
    if not drawing:
        raise written[0].error(
            "There is no density here. Write one as y ~ Family(arguments), or as a formula."
        )
    drawn = [declarations.add_table(line.drawn(declarations.vocabulary), role) for line in drawing]
    by_family = {
        stem(x) for line, own in zip(drawing, drawn, strict=True) if not line.is_unnormalised for x in own
    }
    ranges = [line.indices(words(line)) for line in drawing]
    for line, indices in zip(drawing, ranges, strict=True):
        declare_sizes(indices, declarations, line.error)
    definitions = Definitions([line for line in written if line.is_definition], declarations, by_family)
    declare_spaces(written, declarations, words)
    definitions.read(declarations.vocabulary)
    found = []
    for line, variables, indices in zip(drawing, drawn, ranges, strict=True):
        declarations.vocabulary = words(line)
        if line.is_unnormalised and role == "data":
            raise line.error("A model's line must be a density. Only a prior may be flat, or a kernel.")
        if line.is_unnormalised:
            factor = Factor(definitions.put_in(line.kernel(declarations.vocabulary), line), tuple(variables))
        else:
            factor = read_density(
                line.text, declarations, role, by_family, functools.partial(definitions.put_in, line=line)
            )
        found.append(
            _Line(replace(factor, indices=indices), line.error, bool(variables) or bool(factor.family))
        )
    return [_for_each_entry(line, declarations) for line in found], definitions


def _for_each_entry(line: _Line, declarations: Declarations) -> _Line:
    """A bare family, as the prior of a model's array, is that of every entry."""
    factor = line.factor
    array = declarations.inherited.arrays.get(stem(factor.variables[0])) if factor.variables else None
    if array is None or not line.is_drawn or factor.indices or declarations.vocabulary.has_entries:
        return line
    is_typical = factor.variables[0].name == str(array.entry) and array.indices[0].last != sp.oo
    return line._replace(factor=replace(factor, indices=array.indices)) if is_typical else line


def _with_their_variables(lines: list[_Line], declarations: Declarations, role: Role) -> list[_Line]:
    """A formula is the density of those variables in it that no other line has taken."""
    taken = {stem(x) for line in lines if line.is_drawn for x in line.factor.variables}
    found = []
    for line in lines:
        factor, own = line.factor, {index.symbol.name for index in line.factor.indices}
        if not line.is_drawn:
            wanted = (x for x in declarations.with_role(role) if stem(x) not in taken)
            spelt = (_latest(x, factor.density) for x in wanted)
            factor = replace(
                factor,
                variables=tuple(
                    x for x in spelt if x is not None and (role == "data" or own <= letters_in(x))
                ),
            )
            taken.update(map(stem, factor.variables))
        for x in factor.variables:
            if missing := own - letters_in(x):
                raise line.error(f"This line repeats over {min(missing)}, so {x} needs that index.", stem(x))
            if any(place.has(Element) for place in places_of(x)):
                raise line.error(
                    f"The indices of {stem(x)} before the ~ must be plain letters or numbers.", stem(x)
                )
        found.append(line._replace(factor=_from_its_own_index(factor)))
    if role == "data" or declarations.vocabulary.subscripts:
        for x in (
            declarations.with_role(role)
            if taken and all(line.is_drawn or role == "data" for line in lines)
            else ()
        ):
            if stem(x) not in taken:
                raise InputError(
                    f"No line gives the law of {x}."
                    + f' For a flat prior, write "{x} ~ flat".' * (role != "data")
                )
    return found


def _latest(declared: sp.Symbol, formula: sp.Expr) -> sp.Symbol | None:
    """y[t], and not y[t - 1]."""
    entries = ((s, element_of(s)) for s in entries_in(formula, stem(declared)))
    shifts = {s: sum(place.as_coeff_Add()[0] for place in entry.places) for s, entry in entries if entry}
    plain = next((s for s in formula.atoms(sp.Symbol) if s.name == declared.name), None)
    return max(shifts, key=shifts.__getitem__, default=plain)


def _from_its_own_index(factor: Factor) -> Factor:
    """y[t + 1] for t in 0..n - 1 becomes y[t] for t in 1..n."""
    entry = element_of(factor.variables[0]) if factor.variables else None
    shifts = (
        {str(p.as_coeff_Add()[1]): p.as_coeff_Add()[0] for p in entry.places if p.is_Add} if entry else {}
    )
    if not shifts or not factor.indices:
        return factor
    moved = factor.changed(
        lambda f: reindexed(f, {letter: sp.Symbol(letter) - k for letter, k in shifts.items()})
    )
    by = [shifts.get(index.symbol.name, 0) for index in moved.indices]
    return replace(
        moved,
        indices=tuple(
            Index(i.symbol, i.last + k, i.first + k) for i, k in zip(moved.indices, by, strict=True)
        ),
    )
