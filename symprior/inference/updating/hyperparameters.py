"""Names for a posterior's arguments, after the prior's own: μ₀ becomes μₙ."""

from __future__ import annotations

import re
from collections.abc import Mapping

import sympy as sp

from symprior.algebra.identities import are_equal
from symprior.algebra.signs import is_positive
from symprior.algebra.tidy import tidy
from symprior.core.context import Context, Variable
from symprior.core.display import NamedLaw, Terms, plain
from symprior.core.domains import Domain
from symprior.core.joint import Belief
from symprior.inference.updating.squares import Square
from symprior.probability import families
from symprior.probability.recognition import Recognised, as_member
from symprior.probability.textbook import Form, Name, Names, is_long, usual_letter


def prior_arguments(prior: Belief, found: Recognised, context: Context) -> dict[str, sp.Expr]:
    """Those of the prior in the posterior's family, if it is a member. Without symbols they name nothing."""
    for law in prior.laws if len(prior.laws) == 1 else ():
        if families.find(law.family.name, len(law.variables)) is found.family and not found.family.by_place:
            return {key.name: context.adopt(v) for key, v in found.family.values(law.family.args).items()}
    if not prior.constants:
        return {}
    member = as_member(context.adopt(prior.formula), found.family, found.variables, context)
    return member.arguments if member else {}


def updated_names(
    found: Recognised,
    before: Mapping[str, sp.Expr],
    square: Square | None,
    subscript: str,
    context: Context,
    letters: Mapping[str, tuple[str, int]] | None = None,
) -> Names:
    """An argument is named if the prior had a letter for it, if it is long, or if it completes a square."""
    names: dict[str, Name] = {}
    shown = _from_the_square(found, square, context)
    for key in sorted(found.arguments, key=lambda key: key not in shown or shown[key][0] != "precisions-add"):
        value, own = found.arguments[key], _letter_of(before.get(key), context)
        is_changed = value != before.get(key) and not value.is_Symbol
        if is_changed and (own or key in shown or is_long(value, context)):
            letter, power = own or (letters or {}).get(key) or usual_letter(key)
            options = (
                f"{letter}_{ending}" for ending in (subscript, "star", "2", "3") if not letter[-1].isdigit()
            )
            name = context.fresh_name(
                *options, f"{letter}_star", avoid=(n.symbol.name for n in names.values())
            )
            rule, form = shown.get(key) or ("name-argument", _as_update(value, before.get(key), context))
            names[key] = Name(sp.Symbol(name), power, form, rule)
    return names


def _letter_of(argument: sp.Expr | None, context: Context) -> tuple[str, int] | None:
    """τ and 2, for the variance τ₀²."""
    symbol, power = argument.as_base_exp() if argument is not None else (sp.S.One, 1)
    if symbol not in context or symbol in context.numbers or power not in (1, 2, -1, -2):
        return None
    name, declaration = symbol.name, context.declarations[symbol]
    if context.is_square(name):
        name, power = name[:-1], 2 * power
    ending = r"_?0$" if declaration.meaning is None else r"_[^_]+$"
    stem = re.sub(ending, "", name)
    return (stem, int(power)) if stem.isalpha() else None  # α₁ has its subscript already


def _from_the_square(
    found: Recognised, square: Square | None, context: Context
) -> dict[str, tuple[str, sp.Expr]]:
    """The arguments that are its centre, its precision or the inverse of that, each with its rule and form."""
    if square is None or not isinstance(square.precision, Terms):
        return {}
    forms = [
        ("precision-weighted", square.centre),
        ("precisions-add", square.precision),
        ("precisions-add", 1 / square.precision),
        ("precisions-add", 1 / sp.sqrt(square.precision)),
    ]
    pairs = ((key, value, form) for key, value in found.arguments.items() for form in forms)
    matching = {key: form for key, value, form in pairs if are_equal(value, plain(form[1]), context)}
    return matching if len(set(matching.values())) == len(matching) else {}  # numbers may agree by chance


def _as_update(value: sp.Expr, before: sp.Expr | None, context: Context) -> sp.Expr:
    """A long argument as the prior's, and then what each statistic adds by itself."""
    if not is_long(value, context):
        return value
    statistics = [
        s for s in context.ordered(value.free_symbols) if context.declarations[s].meaning is not None
    ]
    terms, rest = [], value
    for symbol in dict.fromkeys([before, *statistics] if before in context else statistics):
        slope = tidy(rest.diff(symbol), context)
        if slope != 0 and not slope.has(symbol) and slope.is_polynomial():
            terms.append(sp.Mul(*sp.Mul.make_args(sp.factor(slope)), symbol))
            rest = tidy(rest - slope * symbol, context)
    return Terms(*terms, *([rest] if rest != 0 else [])) if terms else value


def abbreviated(form: Form, context: Context) -> tuple[sp.Expr, NamedLaw, Context]:
    """The density and its law with a symbol for each name, so that later pages go on in those symbols."""
    found, variables, arguments = form.found, [], dict(form.found.arguments)
    in_support = {s.name for values in found.family.supports.values() for s in values.free_symbols}
    for key, name in form.names.items():
        domain = Domain.from_set(found.family.domains[key])
        if key in in_support or domain.discrete or domain.free_symbols:
            continue
        value = plain(name.value)
        lows = (low for low in (sp.S.One, sp.S.Half) if domain.low == 0 and is_positive(value - low, context))
        variables.append(
            Variable(name.symbol, Domain.interval(next(lows, domain.low), domain.high), meaning=value)
        )
        arguments[key] = name.symbol**name.power
    own = [context.declarations[x] for x in context.ordered(found.variables)]
    others = (d for x, d in context.declarations.items() if x not in found.variables)
    wider = Context.of([*others, *variables, *own])
    arguments = {key: wider.adopt(value) for key, value in arguments.items()}
    return found.family.at(found.variables, arguments)[0], NamedLaw(found.family.name, arguments), wider
