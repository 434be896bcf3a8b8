"""The other arguments of the operations: statistics, events, orders, constraints and names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.api.reading import inputs
from symprior.api.reading.indexed import with_entry_symbols
from symprior.api.reading.inputs import FormulaLike, MapLike, TableLike
from symprior.core.context import Context
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.joint import Joint, Sampling
from symprior.core.questions import Means
from symprior.core.shapes import symbol_of, whole
from symprior.parsing.formulas import Reader, Vocabulary
from symprior.parsing.tables import parse_equations, parse_table


def read_statistic(of: FormulaLike, density: Joint) -> sp.Expr:
    if of is not None:
        return inputs.formula_in(of, density.context)
    if len(density.variables) > 1:
        raise InputError(f"Say of which variable: one of {', '.join(map(str, density.variables))}.")
    return whole(density.context.typical(density.variables[0]), density.context)


def read_event(event: object, density: Joint) -> sp.Basic:
    """An event as a condition on the density's variables."""
    context = density.context
    if isinstance(event, str):
        reader = Reader(event, inputs.vocabulary_of(context).complete())
        items = reader.items()
        if all(item.data == "chain" for item in items):
            event = sp.And(*map(reader.condition, items))
        else:
            event = parse_table(event, reader.vocabulary).sets
    if isinstance(event, sp.Set | tuple | set | range):
        event = {read_statistic(None, density): event}
    if isinstance(event, Mapping):
        read = inputs.Declarations(context).as_set
        event = sp.And(
            *(
                _membership(inputs.formula_in(x, context), read(values), density)
                for x, values in event.items()
            )
        )
    if not isinstance(event, sp.logic.boolalg.Boolean) or event.is_Symbol:
        raise InputError('An event is a set, a table of sets or an inequality such as "p > 1/2".')
    condition: sp.Basic = with_entry_symbols(event) if context.arrays else event
    for symbol in condition.free_symbols:
        inputs.formula_in(symbol, context)
    return context.having(condition).adopt(inputs.exact(condition))


def _membership(x: sp.Expr, values: sp.Set, density: Joint) -> sp.Basic:
    if values is sp.S.EmptySet:
        return sp.false
    domain = Domain.from_set(values)
    if domain.discrete and not (x in density.variables and density.context[x].discrete):
        return sp.false  # single points have no probability
    if domain.discrete and not (x.is_integer and all(span.step == 1 for span in domain.spans)):
        return (
            sp.Or(*(sp.Eq(x, value) for value in values)) if values.is_finite_set else sp.Contains(x, values)
        )
    return domain.contains(x)


def read_order(order: object, model: Sampling) -> tuple[tuple[sp.Symbol, ...], ...]:
    """The groups of parameters; none if they are needed and not given."""
    if order is None and len(model.parameters) == 1:
        order = [model.parameters]
    if isinstance(order, str):
        order = [part.split(",") for part in order.split(";")] if ";" in order else order.split(",")
    if not isinstance(order, Sequence):
        return ()
    listed = [[group] if isinstance(group, str | sp.Basic) else group for group in order]
    groups = tuple(
        tuple(symbol_of(inputs.formula_in(theta, model.context)) for theta in group) for group in listed
    )
    if not all(groups) or sorted(map(str, sum(groups, ()))) != sorted(map(str, model.parameters)):
        raise InputError(f"`order` must hold each of {', '.join(map(str, model.parameters))} exactly once.")
    return groups


def read_names(new: object) -> list[sp.Symbol]:
    if isinstance(new, str):
        return list(parse_table(new, Vocabulary(has_arrays=True)).sets)
    names = new if isinstance(new, Iterable) and not isinstance(new, Mapping) else [new]
    return [sp.Symbol(name) if isinstance(name, str) else name for name in names]


def read_means(
    over: TableLike, constraints: MapLike | None, known: TableLike
) -> tuple[tuple[sp.Symbol, ...], Means, Context]:
    inputs.refuse_namesakes(over, constraints, known)
    declarations = inputs.Declarations()
    declarations.add_table(known, "known")
    declared, vocabulary = declarations.add_table(over, "parameter"), declarations.vocabulary.complete()
    if isinstance(constraints, str):
        constraints = parse_equations(constraints, vocabulary) if constraints.strip() else {}
    if not declared or not isinstance(constraints or {}, Mapping):
        raise InputError('maximum_entropy needs `over`, such as "x > 0", and `constraints`, such as "x = m".')
    means = {
        inputs.as_formula(t, vocabulary): inputs.as_formula(m, vocabulary)
        for t, m in (constraints or {}).items()
    }
    context = declarations.context(*means, *means.values())
    variables = tuple(map(context.adopt, declared))
    means = {context.adopt(t): context.adopt(m) for t, m in means.items()}
    for statistic, mean in means.items():
        if not depends(statistic, variables) or depends(mean, variables):
            raise InputError(
                f"The constraint {statistic} = {mean} must give a constant mean to a function of the variables."
            )
    return variables, means, context
