"""The named families: names and parameterizations for densities, and nothing more."""

from __future__ import annotations

import difflib
import functools
import itertools
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from typing import Any

import sympy as sp

from symprior.core.display import NamedLaw
from symprior.core.errors import InputError
from symprior.parsing.calls import Call
from symprior.parsing.formulas import Vocabulary, parse_formula
from symprior.parsing.tables import parse_table

SQUARES = ("variance", "sigma2", "scale2", "covariance")


@dataclass(frozen=True, eq=False)
class Family:
    """One entry of families.toml, which explains the fields."""

    name: str
    density: str
    support: str
    arguments: str
    also: Sequence[str] = ()
    keywords: Mapping[str, str] = field(default_factory=dict)
    instead: Mapping[str, Sequence[str]] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    named: Sequence[str] = ()
    note: str = ""
    recognise: bool = False
    special: Sequence[Mapping[str, Any]] = ()
    by_place: bool = False  # each variable has the argument in its own place, and one more argument follows

    @functools.cached_property
    def domains(self) -> dict[str, sp.Set]:
        return {symbol.name: values for symbol, values in parse_table(self.arguments).sets.items()}

    @functools.cached_property
    def supports(self) -> dict[sp.Symbol, sp.Set]:
        return dict(parse_table(self.support, Vocabulary(frozenset(self.domains))).sets)

    @functools.cached_property
    def formula(self) -> sp.Expr:
        return parse_formula(self.density, Vocabulary(frozenset([*self.domains, *map(str, self.supports)])))

    @functools.cached_property
    def kernel(self) -> sp.Expr:
        """The formula without its constant, which a root may hide until the signs are known."""
        sets = {**{sp.Symbol(key): values for key, values in self.domains.items()}, **self.supports}
        signed = {
            s: sp.Dummy(positive=True) for s, values in sets.items() if values == sp.Interval.open(0, sp.oo)
        }
        kernel = self.formula.xreplace(signed).as_independent(
            *(signed.get(x, x) for x in self.supports), as_Add=False
        )
        return kernel[1].xreplace({dummy: s for s, dummy in signed.items()})

    def values(self, given: Mapping[str, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        """The family's own arguments, from any accepted choice of them."""
        found = {}
        for key, value in given.items():
            if key in self.instead:
                own, formula = self.instead[key]
                found[sp.Symbol(own)] = parse_formula(formula).xreplace({sp.Symbol(key): value})
            else:
                found[sp.Symbol(key)] = value
        return found

    def value_of(self, key: str, own: Mapping[str, sp.Expr]) -> sp.Expr:
        """Any accepted argument, from the family's own."""
        if key not in self.instead:
            return own[key]
        other, formula = self.instead[key]
        return own[other] ** (1 / parse_formula(formula).as_base_exp()[1])  # each is a power of the other

    def at(
        self, variables: Sequence[sp.Symbol], given: Mapping[str, sp.Expr]
    ) -> tuple[sp.Expr, dict[sp.Symbol, sp.Set]]:
        """The density and support in these variables, at these arguments."""
        changes = {**self.values(given), **dict(zip(self.supports, variables, strict=True))}
        supports = {x.xreplace(changes): values.xreplace(changes) for x, values in self.supports.items()}
        return self.formula.xreplace(changes), supports

    def domain_of(self, key: str, given: Mapping[str, sp.Expr]) -> sp.Set:
        if key in self.instead:
            return sp.Interval.open(0, sp.oo)
        return self.domains[key].xreplace(self.values(given))

    def choices(self) -> list[list[str]]:
        """For each argument, the names under which it can be given."""
        return [[own, *(k for k, (other, _) in self.instead.items() if other == own)] for own in self.domains]

    def usage(self) -> str:
        calls = (", ".join(f"{key}=…" for key in keys) for keys in itertools.product(*self.choices()))
        return " or ".join(f"{self.name}({call})" for call in calls) + (f"; {self.note}" if self.note else "")


@functools.cache
def families() -> tuple[Family, ...]:
    entries = tomllib.loads(resources.files(__package__).joinpath("families.toml").read_text("utf-8"))
    return tuple(Family(name, **entry) for name, entry in entries.items())


def _cells(letter: str, size: int, total: str) -> tuple[list[str], list[str]]:
    """The names of `size` cells, and what is left of `total` before each and after the last."""
    names = [f"{letter}{k}" for k in range(1, size + 1)]
    return names, [" - ".join([total, *names[:k]]) for k in range(size + 1)]


@functools.cache
def dirichlet(size: int) -> Family:
    """On `size` free proportions, with one more that takes the rest."""
    xs, left = _cells("x", size, "1")
    weights, _ = _cells("alpha", size + 1, "")
    powers = " ".join(f"(({x})^({a}-1)/Gamma({a}))" for x, a in zip([*xs, left[-1]], weights, strict=True))
    support = ", ".join(f"0 < {x} < {rest}" for x, rest in zip(xs, left, strict=False))
    arguments = ", ".join(f"{a} > 0" for a in weights)
    return Family(
        "Dirichlet", f"Gamma({'+'.join(weights)}) {powers}", support, arguments, recognise=True, by_place=True
    )


@functools.cache
def multinomial(size: int) -> Family:
    """On `size` free counts, with one more cell that takes the rest."""
    (xs, unused), (ps, left) = _cells("x", size, "n"), _cells("p", size, "1")
    powers = " ".join(
        f"(({p})^({x})/({x})!)" for x, p in zip([*xs, unused[-1]], [*ps, left[-1]], strict=True)
    )
    support = ", ".join(f"{x} in 0..{rest}" for x, rest in zip(xs, unused, strict=False))
    arguments = ", ".join(["n in 1..oo", *(f"0 < {p} < {rest}" for p, rest in zip(ps, left, strict=False))])
    return Family("Multinomial", f"n! {powers}", support, arguments)


def letters_of(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def find(name: str, size: int = 1) -> Family | None:
    """The family of this name, in any case and with any spacing."""
    sized = {"dirichlet": dirichlet, "dir": dirichlet, "multinomial": multinomial}.get(letters_of(name))
    if sized is not None:
        return sized(size)
    return next((f for f in families() if letters_of(name) in map(letters_of, [f.name, *f.also])), None)


def special_case(law: NamedLaw) -> NamedLaw:
    """The same law under the name that a book gives it: χ² for a gamma with rate 1/2."""
    family = find(law.name)
    for case in family.special if family else ():
        if all(law.args[key] == parse_formula(value) for key, value in case["when"].items()):
            words, values = Vocabulary(frozenset(law.args)), {sp.Symbol(k): v for k, v in law.args.items()}
            args = {key: parse_formula(text, words).xreplace(values) for key, text in case["args"].items()}
            if all(args[key].is_integer for key in case.get("whole", ())):
                return NamedLaw(case["name"], args)
    return law


def bind(call: Call, size: int) -> tuple[Family, NamedLaw]:
    """The family that a call names, for `size` variables, with every argument named."""
    family = find(call.name, size)
    if family is None:
        spellings = {f.name.lower(): f.name for f in (*families(), dirichlet(1), multinomial(1))}
        close = difflib.get_close_matches(call.name.lower(), spellings, n=1)
        hint = f"Did you mean {spellings[close[0]]}?" if close else "Give its density as a formula instead."
        raise InputError(f"There is no family called {call.name}. {hint}")
    if len(family.supports) != size:
        raise InputError(f"{family.name} is the law of {len(family.supports)} variable(s), not {size}.")
    if (
        family.name == "Multinomial"
        and len(call.positional) == size + 2
        and sp.expand(sum(call.positional[1:])) == 1
    ):
        call = replace(call, positional=call.positional[:-1])
    return family, NamedLaw(family.name, named_arguments(family, call))


def named_arguments(family: Family, call: Call) -> dict[str, sp.Expr]:
    choices, positional = family.choices(), call.positional
    given = {family.keywords.get(key, key): value for key, value in call.keywords.items()}
    if len(positional) > len(choices) or len(given) < len(call.keywords):
        raise InputError(f"{family.name} has too many arguments. Write {family.usage()}.")
    arguments = {}
    for k, names in enumerate(choices):
        present = [name for name in names if name in given]
        if len(present) + (k < len(positional)) > 1:
            raise InputError(f"{family.name}'s {names[0]} is given twice. Write {family.usage()}.")
        if k < len(positional):
            # At 1 all readings agree, and N(μ, σ²) says for itself which is meant.
            squared = [name for name in names if k in call.squares and name in SQUARES]
            if names[0] in family.named or (len(names) > 1 and not (squared or positional[k] == 1)):
                raise InputError(
                    f"Books differ on the arguments of {family.name}, so name them: {family.usage()}."
                )
            arguments[(squared or names)[0]] = positional[k]
        elif present:
            arguments[present[0]] = given.pop(present[0])
        elif names[0] in family.defaults:
            arguments[names[0]] = parse_formula(family.defaults[names[0]])
        else:
            raise InputError(f"{family.name} needs its {' or '.join(names)}. Write {family.usage()}.")
    if given:
        raise InputError(f"{family.name} has no argument {next(iter(given))}. Write {family.usage()}.")
    return arguments
