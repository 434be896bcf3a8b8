"""The density that a named law such as Gamma(a, b) stands for, in each parameterization that books use."""

from __future__ import annotations

import re
from typing import NamedTuple

import sympy as sp

from symprior.auditing.meaning.calculus import Calculus
from symprior.auditing.meaning.ledger import Bound
from symprior.core.domains import Domain
from symprior.parsing.functions import disguised
from symprior.parsing.latex.commands import words
from symprior.parsing.latex.nodes import Node, full_name, number, split_at_bar
from symprior.probability import families
from symprior.probability.families import Family

_SHORT = {
    "Ga": "Gamma", "G": "Gamma", "Gam": "Gamma", "Be": "Beta", "Bi": "Binomial", "Ber": "Bernoulli", "Po": "Poisson",
    "Poi": "Poisson", "Poiss": "Poisson", "P": "Poisson", "Expo": "Exponential", "E": "Exponential", "Geo": "Geometric",
    "Norm": "Normal", "No": "Normal", "Un": "Uniform", "Inv-Gamma": "Inverse gamma",
}  # fmt: skip
# Books give these laws no arguments but those that families.toml lists. Any other law may confirm a step only.
_SETTLED = words("""
    Beta Uniform Gamma Normal Lognormal Bernoulli Binomial Poisson Exponential Chi-squared Geometric Cauchy
""")
_SPOKEN = {"sd": "(sd|standard deviation)"}


class Law(NamedTuple):
    density: sp.Expr
    support: Domain | None


def family_of(node: Node) -> tuple[Family, tuple[Node, ...]] | None:
    """With its arguments, and without the x of N(x | μ, σ²)."""
    head, arguments = node.args if node.kind == "apply" else (node, Node("list"))
    if node.kind == "pow" and node.args[1] == number(2) and node.args[0].kind in ("name", "apply"):
        inner = node.args[0].args[0] if node.args[0].kind == "apply" else node.args[0]
        given = node.args[0].args[1].args if node.args[0].kind == "apply" else inner.args
        found = families.find("Chi-squared") if inner.text == "chi" else None
        return (found, given) if found else None
    spelling = head.text.removesuffix("_cal").removesuffix("_double").strip()
    family = families.find(_SHORT.get(spelling, spelling)) if spelling not in ("f", "F") else None
    if family is None or node.text == "{" or len(family.supports) != 1 or family.by_place:
        return None
    before, after = split_at_bar(arguments)
    given = node.args if node.kind == "call" else (*head.args, *(after or before))
    return (family, given) if given else None


class Laws(Calculus):
    def named_law(self, node: Node, x: sp.Expr, bound: Bound, words: str = "") -> Law | None:
        if (found := family_of(node)) is None:
            return None
        family, nodes = found
        if (arguments := self._arguments(family, nodes, words)) is None:
            return None
        given = {key: disguised(self.of(value, bound)) for key, value in arguments.items()}
        values, ((own, support),) = family.values(given), family.supports.items()
        for key, value in given.items():
            if not key.startswith("start"):
                self._confine(
                    value, Domain.from_set(family.domains.get(key, sp.Interval.open(0, sp.oo))).at(values)
                )
        self.ledger.is_weak |= family.name not in _SETTLED
        return Law(family.formula.xreplace({**values, own: x}), Domain.from_set(support).at(values))

    def _arguments(self, family: Family, nodes: tuple[Node, ...], words: str) -> dict[str, Node] | None:
        named = {
            _keyword(n.args[0], family): n.args[1] for n in nodes if n.kind == "relation" and n.text == "="
        }
        positional = [n.args[1] if n.kind == "relation" else n for n in nodes]
        if len(positional) > len(family.choices()):
            return None
        found = {}
        for k, keys in enumerate(family.choices()):
            stated = [key for key in keys if key in named]
            if stated:
                found[stated[0]] = named[stated[0]]
            elif k < len(positional):
                found[self._key(family, keys, positional[k], words)] = positional[k]
            elif keys[0] in family.defaults:
                found[keys[0]] = number(family.defaults[keys[0]])
            elif keys[0] == "start":
                found["start"] = number(self.choices.pick("start", (1, 0)))
            else:
                return None
        return found

    def _key(self, family: Family, keys: list[str], value: Node, words: str) -> str:
        """Rate or scale, variance or precision: the words may say, and so does a square."""
        squared = [key for key in keys if key in families.SQUARES]
        if squared and value.kind == "pow" and value.args[1] == number(2):
            return squared[0]
        said = [key for key in keys if _is_called(value, key, words) or _is_the_convention(key, words)]
        self.ledger.is_weak |= (
            "mean" not in keys and _is_called(value, "mean", words) and family.name != "Poisson"
        )
        key = self.choices.pick(("argument", family.name, *said), said or keys)
        self.ledger.notes += (
            [f"the {key} as {family.name}'s argument"] if len(keys) > 1 and value != number(1) else []
        )
        return key

    def _confine(self, value: sp.Expr, domain: Domain) -> None:
        if value.is_Symbol:
            self.ledger.domains.setdefault(value, domain)
        elif not domain.discrete:
            self.ledger.positives += [
                gap for gap in (value - domain.low, domain.high - value) if gap.is_finite is not False
            ]


def _is_called(value: Node, key: str, words: str) -> bool:
    """As in "with rate $b$", "with variance 4" or "$b$ is the rate"."""
    word = _SPOKEN.get(key, key)
    spelt = re.escape(full_name(value) if value.kind == "name" else value.text).replace(r"\.", "[.·]")
    before = rf"\b{word}( parameter)? (\$\\?{spelt}\$|{spelt}\b(?![./]\d))"
    after = rf"\$\\?{spelt}( ?> ?0)?\$ (is|denotes|being) (the|an?|its) {word}\b(?! (of|at)\b)"
    return bool(spelt and re.search(f"{before}|{after}", words))


def _is_the_convention(key: str, words: str) -> bool:
    """As in "shape and rate", or "mean-precision"."""
    return bool(
        re.search(rf"(shape(\W+and)?|[(]mean(\W+and)?|mean-)[-–/, ]*{_SPOKEN.get(key, key)}\b", words)
    )


def _keyword(node: Node, family: Family) -> str:
    word = node.args[0].text + "2" if node.kind == "pow" else node.text
    return family.keywords.get(word, word)
