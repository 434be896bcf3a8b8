"""One step as it was typed, and what its look says: whether it claims an identity, and in which variables."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from symprior.auditing.context import wording
from symprior.auditing.context.facts import Fact, is_a_parameter, is_variable, variable_of
from symprior.auditing.context.gathering import Formula, is_a_name
from symprior.auditing.meaning.moments import is_moment
from symprior.auditing.meaning.names import Setting
from symprior.parsing.latex.nodes import Node, listed, name, split_at_bar
from symprior.parsing.latex.tokens import Place

Status = Literal["correct", "wrong", "unchecked"]
_CONSTANTS = frozenset(map(name, "cCK"))
_CALCULUS = ("sum", "product", "integral", "derivative", "between")


class Verdict(NamedTuple):
    status: Status
    reason: str
    is_general: bool = False  # it is a rule, true of any law


def unchecked(reason: str) -> Verdict:
    return Verdict("unchecked", reason)


@dataclass(frozen=True)
class WrittenStep:
    left: Formula
    sign: str
    right: Formula
    head: Formula  # the first side of its chain
    earlier_signs: tuple[str, ...]
    setting: Setting
    words: str = ""  # in the sentences on either side, and on its row
    is_implied: bool = False  # its chain follows an arrow
    is_marked: bool = False  # by the hint "check"
    before_slip: tuple[Formula, Place] | None = None  # the last side before a wrong step of its chain

    @property
    def is_disowned(self) -> bool:
        return bool(wording.DISOWNS.search(self.words)) or self.setting.section_says(wording.IS_A_QUIZ)

    @property
    def is_proportion(self) -> bool:
        return self.sign in ("∝", "~")

    @property
    def may_drop_a_factor(self) -> bool:
        has_a_generic_constant = _factors(self.left.likeliest) & _factors(self.right.likeliest) & _CONSTANTS
        return (
            self.is_proportion
            or "∝" in self.earlier_signs
            or bool(has_a_generic_constant and self.variables)
            or bool(wording.DROPS_CONSTANTS.search(self.words))
        )

    @property
    def parts(self) -> list[Node]:
        """Of the likeliest reading of each side."""
        return [*self.left.likeliest.walk(), *self.right.likeliest.walk()]

    @property
    def cannot_be_wrong(self) -> bool:
        is_named = self.may_be_a_definition and self.left.likeliest.kind == "name"
        return (
            is_named
            or self.may_be_an_equation
            or self.sign == ":="
            or self.left.is_doubtful
            or self.right.is_doubtful
        )

    @property
    def is_about_a_particular_law(self) -> bool:
        """Which the section may have given in words or in formulas."""
        notebook, texts = (
            self.setting.notebook,
            {variable_of(part).text for part in self.parts if part.kind == "name"},
        )
        facts = (fact for (kind, _), own in notebook.filed.items() if kind != "range" for fact in own)
        recent = (f for f in facts if f.section == notebook.section and f.origin is not self.setting.chain)
        is_given = any(not fact.is_general and not _is_a_map(fact) and fact.names & texts for fact in recent)
        return is_given or self.setting.section_says(wording.PARTICULAR_LAW)

    @property
    def is_later(self) -> bool:
        return bool(self.earlier_signs) and self.earlier_signs[-1] not in ("~", "~iid", "in", "→", "?")

    @property
    def may_be_a_definition(self) -> bool:
        """Unless a model or a rule gives the name its value."""
        left = self.left.likeliest
        if self.is_marked or (self.is_later and left.kind not in ("name", "word", "apply")):
            return False
        return self.sign in ("~", ":=") or is_a_name(left)

    @property
    def may_be_an_equation(self) -> bool:
        left, right = self.left.likeliest, self.right.likeliest
        if self.is_marked:
            return False
        if not self.is_later and left.kind == right.kind == "number":
            return True  # a key or a conversion: 1 = yes, 12 = 1
        if (
            self.is_later
            or self.sign in ("∝", "~")
            or not any(n.text not in ("e", "pi") for n in left.names())
        ):
            return False
        is_solved = self.is_implied or self.setting.says(wording.SOLVES)
        return bool(is_solved) or not (is_a_name(left) or _is_worked_out(left))

    @property
    def is_logarithm(self) -> bool:
        """Whether its chain is a log density, from which a constant term may be dropped."""
        return any(_is_logarithm(node) for side in (self.head, self.left) for node in side.readings[:1])

    @property
    def may_be_a_kernel(self) -> bool:
        """Whether it may give a density or a likelihood without its constant, though its sign is =."""
        left = self.left.likeliest
        is_a_summary = is_moment(left) or (left.kind == "apply" and left.args[0].stem == "I")
        return not (self.earlier_signs or is_a_summary or self.setting.says(wording.DENSITY))

    @property
    def variables(self) -> tuple[tuple[Node, ...], ...]:
        """Each set that a ∝ may be in. p(y | θ) ∝ … is often a likelihood."""
        if self.setting.notebook.variables:
            return (self.setting.notebook.variables,)
        head = self.left.likeliest if self.sign == "~" else next(iter(self.head.readings), Node("word"))
        while head.kind in ("call", "neg") or (head.kind == "mul" and head.args[0].kind == "number"):
            head = head.args[-1]
        if head.kind != "apply" and self.sign != "~":
            return ()
        entries = head.args[1] if head.kind == "apply" else listed(head)
        subjects, given = (
            tuple(_subject(e) for e in part if is_variable(e)) for part in split_at_bar(entries)
        )
        is_data = subjects and not any(map(is_a_parameter, subjects))
        return tuple(filter(None, (subjects, given if is_data and self.sign != "~" else ())))


def _is_a_map(fact: Fact) -> bool:
    """y = g(x), or h = g⁻¹, which says nothing of any law."""
    body = fact.bodies[0][0] if fact.kind == "value" and fact.bodies else Node("word")
    return body.kind in ("apply", "pow") and body.args[0].stem in ("g", "h")


def _factors(node: Node) -> set[Node]:
    return set(node.args) if node.kind == "mul" else set()


def _subject(entry: Node) -> Node:
    if entry.kind == "relation":
        return entry.args[1] if entry.args[1].kind == "name" else entry.args[0]
    return entry


def _is_worked_out(node: Node) -> bool:
    """A sum, an integral, a derivative or a moment, perhaps with a plain factor."""
    if node.kind in _CALCULUS or is_moment(node):
        return True
    if node.kind not in ("add", "neg", "mul", "div", "pow") and node.text not in ("abs", "sqrt"):
        return False
    parts = [part for part in node.args if any(n not in (name("n"), name("pi")) for n in part.names())]
    return bool(parts) and (all(map(_is_worked_out, parts)) or any(map(is_moment, parts)))


def _is_logarithm(node: Node) -> bool:
    if node.kind in ("neg", "mul", "add"):
        return any(map(_is_logarithm, node.args))
    if node.kind == "call":
        return node.text in ("log", "ln") and node.args[0].has("apply", "product")
    head = node.args[0] if node.kind == "apply" else node
    is_of_em = head.stem == "Q" and node.kind == "apply" and len(node.args[1].args) > 1  # Q(θ | θ')
    return is_of_em or head.stem in ("ell", "l", "LL", "ELBO") or head.text == "L_cal"
