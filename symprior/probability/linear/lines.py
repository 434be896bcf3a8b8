"""The lines of a model or a prior with matrices: what each needs in order to be a density, and how a page states it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symprior.algebra.conditions import parts_of
from symprior.algebra.linear.kernels import collected
from symprior.algebra.linear.masters import Master
from symprior.algebra.linear.normal import is_symmetric
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.positivity import NONNEGATIVE
from symprior.core.arrays import stem
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.display import Member, NamedLaw
from symprior.core.domains import REAL_LINE
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Factor, Joint, Sampling
from symprior.core.matrices import Definite, Determinant, MatrixVariable
from symprior.core.questions import OfMatrices
from symprior.core.shapes import entry, total_of, whole
from symprior.probability import proper_lines
from symprior.probability.linear.families import master_of


def subject_of(factor: Factor, context: Context) -> sp.Expr | None:
    """What a line with one variable draws: a number, a matrix, or the typical entry of a column."""
    if len(factor.variables) != 1:
        return None
    x = whole(factor.variables[0], context)
    is_by_entries = isinstance(x, MatrixVariable) and factor.indices and "[" not in x.symbol.name
    return entry(x, factor.indices[0].symbol) if is_by_entries else x


def named_master(factor: Factor, context: Context) -> Master | None:
    return master_of(factor.family, subject_of(factor, context))


def as_a_book_has_it(factor: Factor, context: Context) -> Factor:
    """A named line, with its arguments put in and its powers collected."""
    own = factor.changed(context.adopt)
    if (master := named_master(own, context)) is None:
        return factor
    scope = Scope(context)
    for key, value in master.arguments.items():
        if Definite(value) in master.conditions() and not is_symmetric(value, context):
            raise InputError(
                f"{master.family}'s {key} must be symmetric. Declare a matrix as in Sigma in PD(d)."
            )
    if master.kind == "counts" and scope.tidy(total_of(master.arguments["p"])) != 1:
        raise InputError(
            "Multinomial's probabilities must add up to 1. Declare them as in theta in simplex(K)."
        )
    if sp.false in (scope := scope.supposing(master.conditions())).assumed:
        raise InputError(f"With these arguments, {master.family} is not a law for {master.x}.")
    return replace(own, density=collected(own.density, scope))


def requirements(joint: Joint, scope: Scope) -> Conditions:
    """Under which each line is defined, and is never negative."""
    found = list(joint.conditions) if isinstance(joint, Belief) else []
    for factor in () if isinstance(joint, Belief) and joint.is_derived else joint.factors:
        master = named_master(factor, scope.context)
        typed = (factor.density, *(factor.family.args.values() if factor.family else ()))
        roots = (d.args[0] for d in sorted(factor.density.atoms(Determinant), key=str))
        own = (
            master.conditions()
            if master
            else [Definite(matrix) for matrix in roots if scope.is_semidefinite(matrix)]
        )
        found = list(scope.assuming(*found).supposing((*own, *scope.where_defined(*typed))).beyond(scope))
        if sp.false in found:
            raise InputError("A line inverts a matrix that is singular, whatever its entries are.")
        if master is None and not scope.assuming(*found).sign(scope.tidy(factor.density)) <= NONNEGATIVE:
            raise UndecidedError(
                f"The density of {', '.join(map(str, factor.variables))} was not shown to be positive."
            )
    return parts_of(*found)


def has_mass_one(joint: Belief, scope: Scope) -> bool:
    """Whether it is known to, or else each of its variables is drawn from a whole law."""
    return joint.is_normalised or (not joint.is_derived and are_laws(joint, scope))


def are_laws(joint: Joint, scope: Scope) -> bool:
    drawn = {stem(x) for factor in joint.factors for x in factor.variables}
    return drawn == set(map(stem, joint.variables)) and all(
        is_a_law(factor, scope) for factor in joint.factors
    )


def is_proper(question: OfMatrices, scope: Scope) -> bool:
    """Under a proper prior the evidence is finite for almost all data, and for all data that are discrete."""
    model, prior = question.model, question.prior
    is_observed = any(scope.context.declarations[y].values is not None for y in question.data)
    is_safe = model is None or (
        are_laws(model, scope) and bool(model.data) and (is_discrete(model) or not is_observed)
    )
    return is_safe and prior is not None and has_mass_one(prior, scope)


def is_discrete(model: Sampling) -> bool:
    return bool(model.data) and all(model.context.stated_for_each(y).discrete for y in model.data)


def is_a_law(factor: Factor, scope: Scope) -> bool:
    if factor.family is None or named_master(factor, scope.context) is not None:
        return factor.family is not None and scope.context.is_whole_space(factor.variables[0])
    own = [subject_of(factor, scope.context)] if len(factor.variables) == 1 else factor.variables
    line, context = flat_line(replace(factor, variables=tuple(own)), scope)[:2]
    return proper_lines.is_a_law(line, context)


def flat_line(
    factor: Factor, scope: Scope, letter: str = "c"
) -> tuple[Factor, Context, dict[sp.Symbol, sp.Expr]]:
    """The line of a number, with a symbol for each number that is made from matrices; and what those mean."""
    args = factor.family.args if factor.family else {}
    parts = sp.Tuple(factor.density, sp.Tuple(*factor.variables), sp.Tuple(*args.values()))
    (density, variables, values), context, meanings = scope.flattened(scope.tidy(parts), letter)
    law = factor.family and NamedLaw(factor.family.name, dict(zip(args, values, strict=True)))
    return Factor(density, tuple(variables), law), context, dict(meanings)


def members(symbols: Iterable[sp.Symbol], context: Context) -> tuple[object, ...]:
    """Each with its set, and a column with that of its entries too."""
    found: list[object] = []
    for symbol in symbols:
        found += context.members([symbol])
        space, domain = context.space_of(symbol), context.stated_for_each(symbol)
        if (
            space is not None
            and space.kind == "real"
            and domain != REAL_LINE
            and not context.is_array(symbol)
        ):
            places = sp.symbols("k," if space.shape[1] == 1 else "j, k")
            found.append(Member(entry(whole(symbol, context), *places), domain.as_set()))
    return tuple(dict.fromkeys(found))
