"""A recognised density in its family's own form: 1/B(17, 83), and not that number's twenty digits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra import masters
from symprior.algebra.tidy import size, tidy
from symprior.core.claims import Define, Integral
from symprior.core.context import Context
from symprior.core.display import Braced, Held, Label, plain
from symprior.core.joint import Joint
from symprior.core.moves import Enumeration, MasterUse
from symprior.core.record import Lemma, Step
from symprior.core.run import Run
from symprior.core.sizes import large_part
from symprior.probability.families import find
from symprior.probability.recognition import Recognised

Values = dict[sp.Symbol, sp.Expr]

LONGEST_UNNAMED = 9
_LETTERS = {
    "shape": ("alpha", 1), "rate": ("beta", 1), "scale": ("beta", 1), "mean": ("mu", 1), "location": ("mu", 1),
    "variance": ("tau", 2), "count": ("kappa", 1), "concentration": ("kappa", 1), "df": ("nu", 1), "low": ("a", 1),
    "high": ("b", 1),
}  # fmt: skip


@dataclass(frozen=True)
class Name:
    """A letter for one of a family's arguments, which is the letter to this `power`: τₙ² for a variance."""

    symbol: sp.Symbol
    power: int
    argument: sp.Expr  # as it is shown
    rule: str = "name-argument"

    @property
    def label(self) -> Label:
        return Label.named("argument", index=[self.symbol])

    @property
    def value(self) -> sp.Expr:
        if self.power == 1:
            return self.argument
        base, exponent = self.argument.as_base_exp()
        return Held(base) ** (exponent / self.power)


Names = Mapping[str, Name]


def usual_letter(key: str) -> tuple[str, int]:
    return _LETTERS.get(key, (key, 1))


def is_long(value: sp.Expr, context: Context) -> bool:
    """Named numbers are put in on the page, so a formula in them alone is short there."""
    return size(value) > LONGEST_UNNAMED and not context.has_numbers_for(value)


def starred(found: Recognised, context: Context) -> Names:
    """A letter for each argument that is too long to repeat."""
    names: dict[str, Name] = {}
    for key, value in found.arguments.items():
        if is_long(value, context):
            (letter, power), taken = usual_letter(key), (name.symbol.name for name in names.values())
            names[key] = Name(sp.Symbol(context.fresh_name(f"{letter}_star", avoid=taken)), power, value)
    return names


@dataclass(frozen=True)
class Form:
    """A recognised density, with `names` for some of its arguments."""

    found: Recognised
    names: Names

    @property
    def arguments(self) -> dict[str, sp.Expr]:
        return self.found.arguments | {key: name.label**name.power for key, name in self.names.items()}

    @property
    def density(self) -> sp.Expr:
        return family_density(self.found, self.arguments)

    @property
    def kernel(self) -> sp.Expr:
        """With its arguments left visible: p^(17 - 1)."""
        family, (values, held) = self.found.family, _values(self.found, self.arguments)
        exponents = {
            key: held[key] for power in family.kernel.atoms(sp.Pow) for key in power.exp.free_symbols
        }
        return Braced(family.kernel.xreplace(values | exponents), Str(f"{family.name} kernel"))

    def needs_names(self, context: Context) -> bool:
        """Whether even the law is stated in them."""
        return any(is_long(plain(name.argument), context) for name in self.names.values())

    def define(self, run: Run) -> list[Step]:
        return [run.add(name.rule, Define(name.value, name.label)) for name in self.names.values()]


def family_density(found: Recognised, arguments: Mapping[str, sp.Expr]) -> sp.Expr:
    """At these arguments, with its constant held if working it out gives long numbers, or would spoil (1/5)^y."""
    family, (values, held) = found.family, _values(found, arguments)
    constant, kernel = family.formula.as_independent(*family.supports, as_Add=False)
    bases = {p.base for p in family.formula.atoms(sp.Pow) if p.exp.has(*family.supports)}
    chances = {base: sp.cancel(base.xreplace(values)) for base in bases if not base.has(*family.supports)}
    fractions = {base: Held(chance) for base, chance in chances.items() if chance.as_numer_denom()[1] != 1}
    density = _cancelled(family.formula.xreplace(values))
    if not (fractions or has_long_numbers(density) or any(n.q > 100 for n in density.atoms(sp.Rational))):
        return density
    divisors = {
        s: held[s]
        for p in kernel.atoms(sp.Pow)
        if p.exp == -1 and (s := p.base) in held and s not in family.supports
    }
    return _cancelled(constant.xreplace(held) * kernel.xreplace(values | divisors | fractions))


def as_named(joint: Joint, context: Context) -> sp.Expr:
    """A density that was given by its family, with numbers such as 1500²/Γ(2) left unworked."""
    formula = context.adopt(joint.formula)
    if len(joint.laws) != 1 or len(joint.factors) != 1 or joint.is_structured:
        return formula
    (law,) = joint.laws
    family, variables = find(law.family.name, len(law.variables)), tuple(map(context.adopt, law.variables))
    assert family is not None
    arguments = {key.name: context.adopt(value) for key, value in family.values(law.family.args).items()}
    if (
        not any(value.is_Number for value in arguments.values())
        or (
            formula.has(*context.numbers) and any(map(large_part, arguments.values()))
        )  # no power is worked out
        or family.at(variables, arguments)[0] != formula
    ):
        return formula
    shown = family_density(Recognised(family, variables, arguments), arguments)
    return shown.replace(Held, lambda inner: Held(inner) if inner.is_number else inner)


def _values(found: Recognised, arguments: Mapping[str, sp.Expr]) -> tuple[Values, Values]:
    """What stands for each of the family's symbols: plain, and held apart from its neighbours."""
    supports = found.family.supports
    values = found.family.values(arguments) | dict(zip(supports, found.variables, strict=True))
    return values, {
        key: v if key in supports or v.is_Symbol or v.has(Label) else Held(v) for key, v in values.items()
    }


def _cancelled(density: sp.Expr) -> sp.Expr:
    """Without Γ(k + 1)/k!."""
    return density.xreplace({sp.gamma(f.args[0] + 1): f for f in density.atoms(sp.factorial)})


def readable(value: sp.Expr, lemma: Lemma, context: Context) -> sp.Expr:
    """A short sum term by term, and a standard integral as B(17, 83) or Γ(40)/3^40 in place of long numbers."""
    use = lemma.claim.move if isinstance(lemma.claim, Integral) else None
    if isinstance(use, Enumeration) and value.free_symbols:
        return value if 2 * size(value) < size(lemma.output) else lemma.output
    if not has_long_numbers(value) or not isinstance(use, MasterUse) or any(use.orders):
        return value
    general = masters.by_name(use.name).value
    if use.name == "beta":
        general = sp.beta(masters.a, masters.b)
    held = general.xreplace({s: Held(use.arguments[s.name]) for s in general.free_symbols})
    constant = tidy(value / plain(held), context)
    return value if has_long_numbers(constant) else constant * held


def has_long_numbers(expr: sp.Expr) -> bool:
    return any(abs(n.p) * n.q >= 10**5 for n in expr.atoms(sp.Rational))
