"""A density given by name: as text, as a recognised family, or as a `sympy.stats` variable."""

from __future__ import annotations

from collections.abc import Callable, Collection

import sympy as sp

from symprior.api.reading.inputs import Declarations, FormulaLike, as_formula, exact
from symprior.api.reading.large_numbers import inner_exponents, is_fine, with_names_declared
from symprior.api.reading.matrices import matrix_line
from symprior.core.arrays import stem
from symprior.core.contents import nodes_in
from symprior.core.context import Role
from symprior.core.display import NamedLaw
from symprior.core.domains import Domain
from symprior.core.errors import InputError
from symprior.core.joint import Factor
from symprior.core.matrices import Matrix, described
from symprior.core.sizes import is_unwieldy
from symprior.parsing.calls import Call, WrittenLaw, parse_laws, parse_mixture
from symprior.parsing.functions import FUNCTIONS
from symprior.parsing.tables import Table
from symprior.probability import families
from symprior.probability.families import Family

_HALF_LINE = sp.Interval.open(0, sp.oo)


def read_density(
    given: FormulaLike | NamedLaw,
    declarations: Declarations,
    role: Role,
    drawn: Collection[str] = (),
    defined: Callable[[sp.Expr], sp.Expr] = lambda formula: formula,
) -> Factor:
    """One line. A family declares its variables, in `role`, and those of its arguments that are not `drawn`.

    `defined` puts in the formulas that other lines give names to.
    """
    if isinstance(given, NamedLaw):
        arguments = {key: as_formula(value, declarations.vocabulary) for key, value in given.args.items()}
        call = Call(Table(), given.name, (), arguments)
    elif isinstance(given, str) and (written := _laws_in(given, declarations, role)):
        call = written[0].call()
    else:
        if isinstance(formula := defined(_formula(given, declarations, role)), Matrix):
            raise InputError(f"A density is a number, and this is {described(formula)}.")
        return Factor(formula, tuple(declarations.with_role(role)))
    variables = declarations.add_table(call.variables, role) or declarations.with_role(role)
    if not variables:
        raise InputError(f'Say which variable follows {call.name}, as in "x ~ {call.name}(...)".')
    if (line := matrix_line(call, variables, declarations, drawn, defined)) is not None:
        return line
    family, law = families.bind(call, len(variables))
    law = NamedLaw(law.name, {key: defined(value) for key, value in law.args.items()})
    if not call.variables.sets:
        variables = _as_the_family_has_them(family, variables, declarations)
    density = _instantiate(family, law, variables, declarations, role != "data", drawn)
    return Factor(density, tuple(variables), law)


def _formula(given: FormulaLike, declarations: Declarations, role: Role) -> sp.Expr:
    if isinstance(given, sp.Basic) and type(given).__name__ == "RandomSymbol":
        return _from_random_variable(given, declarations, role)
    if isinstance(given, str) and declarations.with_role(role):
        parts = parse_mixture(given, declarations.vocabulary)
        if parts and all(families.find(part.name) and _is_a_law(part, declarations, role) for part in parts):
            return _mixture(parts, declarations, role)
    return with_names_declared(as_formula(given, declarations.vocabulary.complete()), declarations)


def _as_the_family_has_them(
    family: Family, variables: list[sp.Symbol], declarations: Declarations
) -> list[sp.Symbol]:
    """A family of a real and a positive variable, in that order, tells them apart by their sets."""
    is_real = [declarations.set_of(x) == sp.S.Reals for x in variables]
    wanted = [values == sp.S.Reals for values in family.supports.values()]
    return variables[::-1] if is_real != wanted and is_real[::-1] == wanted else variables


def _mixture(parts: list[WrittenLaw], declarations: Declarations, role: Role) -> sp.Expr:
    weights, calls = [part.weight() for part in parts], [part.call() for part in parts]
    variables = declarations.with_role(role)
    laws = [families.bind(call, len(variables)) for call in calls]
    supports = [family.at(variables, law.args)[1] for family, law in laws]
    if any(
        [s.closure for s in other.values()] != [s.closure for s in supports[0].values()] for other in supports
    ):
        raise InputError(
            "The parts of this mixture have different supports. Write it as a piecewise formula."
        )
    densities = [_instantiate(family, law, variables, declarations, improper=False) for family, law in laws]
    return sp.Add(*(weight * density for weight, density in zip(weights, densities, strict=True)))


def names_a_family(text: str, declarations: Declarations, role: Role) -> bool:
    return bool(_laws_in(text, declarations, role))


def _laws_in(text: str, declarations: Declarations, role: Role) -> list[WrittenLaw]:
    lines = parse_laws(text, declarations.vocabulary)
    return lines if len(lines) != 1 or _is_a_law(lines[0], declarations, role) else []


def _is_a_law(written: WrittenLaw, declarations: Declarations, role: Role) -> bool:
    """Without a ~, name(...) may be a function or a product."""
    name = written.name
    if written.has_variables:
        return True
    if name in declarations.vocabulary:
        return False
    if written.has_keywords and name != "piecewise":
        return True
    if families.find(name) is None:
        return name[0].isupper() and len(written.arguments) > 1 and name not in ("B", "C", "Max", "Min")
    variables, arguments = {s.name for s in declarations.with_role(role)}, written.call().positional
    is_call = name in FUNCTIONS and len(arguments) in FUNCTIONS[name].counts
    if is_call and (not variables or any(t.as_coeff_Mul()[0] < 0 for t in sp.Add.make_args(arguments[0]))):
        return False  # exp(-100 θ) is a likelihood: no law is written with a minus sign in its rate
    # exp(-x) is a formula in x, and Exp(1) a law for it.
    return variables.isdisjoint(s.name for argument in arguments for s in argument.free_symbols)


def _instantiate(
    family: Family,
    law: NamedLaw,
    variables: list[sp.Symbol],
    declarations: Declarations,
    improper: bool,
    drawn: Collection[str] = (),
) -> sp.Expr:
    arguments, supplied, on_boundary = dict(law.args), dict[sp.Symbol, sp.Set](), False
    for key, value in law.args.items():
        values = family.domain_of(key, law.args)
        if value.is_number and values.contains(value) is sp.false:
            if not (improper and value == 0 and values == _HALF_LINE and key in family.domains):
                needed = Domain.from_set(values).described(sp.Symbol(key))
                raise InputError(f"{family.name} needs {needed}, so {key} cannot be {value}.")
            on_boundary = True
        elif (is_unwieldy(value) and _is_worked_out(key, family)) or (
            is_fine(value) and any(e.has(sp.Symbol(key)) for e in inner_exponents(family.formula))
        ):
            arguments[key] = declarations.name_number(
                value, key, _HALF_LINE if value > 0 and not Domain.from_set(values).discrete else values
            )
        else:
            symbol, power = value.as_base_exp()
            if values == sp.Range(1, sp.oo) and symbol in declarations.with_role("parameter"):
                values = sp.S.Naturals0  # a known count is at least 1, but a prior may well allow 0
            if symbol.is_Symbol and (power == 1 or (values == _HALF_LINE and power.is_Rational)):
                supplied[symbol] = _narrower(supplied.get(symbol), values)
            for other in values.free_symbols if value.is_number and isinstance(values, sp.Interval) else ():
                if values.start == other:  # Uniform(a, 1) says that a < 1
                    supplied[other] = _narrower(supplied.get(other), sp.Interval.open(-sp.oo, value))
    formula, supports = family.at(variables, arguments)
    declarations.suggest({symbol: values for symbol, values in supplied.items() if stem(symbol) not in drawn})
    cut_off = declarations.confine(supports)
    if on_boundary:  # Beta(0, 0): the kernel without its constant
        kernel = sp.powsimp(family.formula).as_independent(*family.supports, as_Add=False)[1]
        formula = kernel.xreplace(
            {**family.values(arguments), **dict(zip(family.supports, variables, strict=True))}
        )
    if formula.has(sp.zoo, sp.nan) or formula == 0:
        raise InputError(f"{law} is not a density, not even an improper one.")
    return formula * cut_off


def _is_worked_out(key: str, family: Family) -> bool:
    """Whether SymPy would raise something to this argument, or take its factorial."""
    symbol = sp.Symbol(key)
    calls = nodes_in(family.formula, sp.gamma, sp.beta, sp.binomial, sp.factorial)
    return any(c.has(symbol) for c in calls) or any(
        p.exp.has(symbol) for p in nodes_in(family.formula, sp.Pow)
    )


def _narrower(earlier: sp.Set | None, values: sp.Set) -> sp.Set:
    return values if earlier is None or earlier == sp.S.Reals else earlier & values


def _from_random_variable(variable: sp.Expr, declarations: Declarations, role: Role) -> sp.Expr:
    distribution: sp.Basic = getattr(variable.pspace, "distribution", None)
    x, *_ = declarations.with_role(role) or [sp.Symbol(variable.symbol.name)]
    kind = type(distribution).__name__
    if getattr(distribution, "is_symbolic", False) or kind == "BinomialDistribution":
        formula, support = distribution.pmf(x).args[0].expr, sp.Range(distribution.low, distribution.high + 1)
    elif hasattr(distribution, "dict"):
        masses = distribution.dict
        formula = sp.Piecewise(*((mass, sp.Eq(x, value)) for value, mass in masses.items()), (0, True))
        support = sp.FiniteSet(*masses)
    elif hasattr(distribution, "pdf") and not hasattr(variable.pspace, "component_count"):
        formula, support = distribution.pdf(x), distribution.set
    else:
        raise InputError(f"{variable} is not a single random variable with a density. Give its formula.")
    if kind == "KumaraswamyDistribution":  # sympy.stats declares these two supports wrongly
        support = sp.Interval.open(0, 1)
    if kind == "DavisDistribution":
        support = sp.Interval.open(distribution.mu, sp.oo)
    declarations.add_table(Table({x: None}), role)
    declarations.suggest({x: exact(support)})
    return as_formula(formula, declarations.vocabulary)
