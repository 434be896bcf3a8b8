"""A recognised density in its family's own form: 1/B(17, 83), and not that number's twenty digits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from sympy.core.symbol import Str

from symprior.algebra import masters
from symprior.algebra.kernels import Kernel
from symprior.algebra.products import product
from symprior.algebra.tidy import size, tidy
from symprior.core.claims import Define, Integral, Proportional
from symprior.core.context import Context
from symprior.core.display import Braced, Held, Label, NamedLaw, plain
from symprior.core.moves import MasterUse
from symprior.core.record import Lemma, Step
from symprior.core.run import Run
from symprior.numeric.publishing import public
from symprior.probability.recognition import Recognised

Values = dict[sp.Symbol, sp.Expr]

LONGEST_UNNAMED = 9


@dataclass(frozen=True)
class Form:
    arguments: dict[str, sp.Expr]  # with names in place of the long ones
    definitions: dict[str, tuple[str, sp.Expr]]  # the rule and the value for each of those
    density: sp.Expr
    kernel: sp.Expr  # with its arguments left visible: p^(17 - 1)

    @staticmethod
    def of(found: Recognised, formula: sp.Expr, context: Context) -> Form:
        family, shown, definitions = found.family, dict(found.arguments), {}
        special = _by_precisions(found, formula, context)
        for key, value in found.arguments.items():
            if key in special or size(value) > LONGEST_UNNAMED:
                definitions[key] = special.get(key, ("name-argument", value))
                shown[key] = Label.named("argument", index=[sp.Symbol(key)])
        values, held = _values(found, shown)
        kernel = family.formula.as_independent(*family.supports, as_Add=False)[1]
        exponents = {key: held[key] for power in kernel.atoms(sp.Pow) for key in power.exp.free_symbols}
        caption = Str(f"{family.name} kernel")
        return Form(
            shown,
            definitions,
            family_density(found, shown),
            Braced(kernel.xreplace(values | exponents), caption),
        )

    def define(self, run: Run) -> list[Step]:
        named = self.definitions.items()
        return [
            run.add(rule, Define(value, self.arguments[key]), argument=key) for key, (rule, value) in named
        ]


def family_density(found: Recognised, arguments: Mapping[str, sp.Expr]) -> sp.Expr:
    """At these arguments, with its constant held if working it out gives long numbers."""
    family, (values, held) = found.family, _values(found, arguments)
    constant, kernel = family.formula.as_independent(*family.supports, as_Add=False)
    density = family.formula.xreplace(values)
    return constant.xreplace(held) * kernel.xreplace(values) if _has_long_numbers(density) else density


def _values(found: Recognised, arguments: Mapping[str, sp.Expr]) -> tuple[Values, Values]:
    """What stands for each of the family's symbols: plain, and held apart from its neighbours."""
    supports = found.family.supports
    values = found.family.values(arguments) | dict(zip(supports, found.variables, strict=True))
    return values, {key: v if key in supports or v.is_Symbol else Held(v) for key, v in values.items()}


def _by_precisions(found: Recognised, formula: sp.Expr, context: Context) -> dict[str, tuple[str, sp.Expr]]:
    """A normal's variance as the inverse of a sum of precisions, and its mean as their weighted average."""
    if found.family.name != "Normal":
        return {}
    (x,) = found.variables
    terms = Kernel.of(product(formula, context), (x,), context).exponent
    precision, pull = (sp.expand_mul(part) for part in (-2 * terms[x**2], terms.get(x, sp.S.Zero)))
    if not (precision.is_Add and pull.is_Add) or any(power.base.is_Add for power in precision.atoms(sp.Pow)):
        return {}
    precision, pull = (
        Held(sp.Add(*(tidy(term, context) for term in part.args))) for part in (precision, pull)
    )
    return {"mean": ("precision-weighted", pull / precision), "variance": ("precisions-add", 1 / precision)}


def in_numbers(law: NamedLaw, shown: NamedLaw, context: Context) -> NamedLaw | None:
    """The law with short numbers for arguments, where `shown` has names or long fractions in their place."""
    values = {key: public(value, context) for key, value in law.args.items()}
    short = {
        key: v.evalf(15) if not v.is_Integer and _has_long_numbers(v) else v for key, v in values.items()
    }
    return (
        NamedLaw(law.name, short)
        if all(v.is_number for v in short.values()) and short != shown.args
        else None
    )


def readable(value: sp.Expr, lemma: Lemma, context: Context) -> sp.Expr:
    """A standard integral's value as B(17, 83) or Γ(40)/3^40, where working it out gives long numbers."""
    use = lemma.claim.move if isinstance(lemma.claim, Integral) else None
    if not _has_long_numbers(value) or not isinstance(use, MasterUse) or any(use.orders):
        return value
    general = masters.by_name(use.name).value
    if use.name == "beta":
        general = sp.beta(masters.a, masters.b)
    held = general.xreplace({s: Held(use.arguments[s.name]) for s in general.free_symbols})
    constant = tidy(value / plain(held), context)
    return value if _has_long_numbers(constant) else constant * held


def _has_long_numbers(expr: sp.Expr) -> bool:
    return any(abs(n.p) * n.q >= 10**5 for n in expr.atoms(sp.Rational))


def show_kernel(form: Form, name: Label, run: Run) -> None:
    """A square that was completed above is shown here instead, in the family's form."""
    rule = "complete-square" if run.demote("complete-square") else "family-kernel"
    run.add(rule, Proportional(form.kernel, name, name, variables=tuple(name.of)), parameters=tuple(name.of))
