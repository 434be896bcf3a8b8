"""Steps that are general rules of probability, tried on concrete joint laws, maps and likelihoods."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy as sp

from symprior.auditing.context.facts import Fact, Notebook, base_of, is_variable, variable_of
from symprior.auditing.context.gathering import Formula, Gatherer
from symprior.auditing.judging import reasons
from symprior.auditing.judging.claims import Claim, Pair, pairs, settled
from symprior.auditing.judging.comparing import Comparison, Trial
from symprior.auditing.judging.steps import Typed, Verdict
from symprior.auditing.judging.verdicts import Judge
from symprior.auditing.meaning.concrete import GENERAL, INDEPENDENT, Concrete, is_probability
from symprior.auditing.meaning.ledger import Meaningless, Shape
from symprior.auditing.meaning.moments import is_moment
from symprior.core.choices import Choices, every_way
from symprior.parsing.latex.nodes import Node, call, listed, name, number, split_at_bar
from symprior.parsing.latex.tokens import Place

_MOST_MEANINGS = 24
# Each special joint law, and the words for it.
_SAID_OF = {
    INDEPENDENT: "",
    "binary": "",
    "identical": r"identical|\bi\.?i\.?d|same|random sample|equal",
    "centred": "zero|cent(er|r)|standard|error|residual|noise|score",
    "disjoint": "disjoint|exclusive|partition|incompatible",
    **dict.fromkeys(("rising", "falling"), "subset|implies|contain"),
}
_INDEPENDENT = re.compile(r"independen|uncorrelated|\bi\.?i\.?d", re.IGNORECASE)
_SPECIAL_LAW = re.compile(
    r"poisson|exponential|bernoulli|binomial|normal\b|gaussian|uniform|flat|geometric|gamma|beta\b|markov|symmetr"
    r"|equally|memoryless|stationar|reversib|exchangeab|unbiased|sufficien",
    re.IGNORECASE,
)


def by_general_rules(step: Typed) -> Verdict | None:
    if step.sign not in ("=", "∝", ":="):
        return None
    parts = [part for side in (step.left, step.right) for part in side.readings[0].walk()]
    if any(part.kind == "derivative" or part.text.endswith(("_inverse", "'")) for part in parts):
        return _by_concrete_models(step, parts)
    has_each = all(
        any(is_moment(p) or is_probability(p) for p in side.readings[0].walk())
        for side in (step.left, step.right)
    )
    has_any = any(is_moment(part) or is_probability(part) for part in parts)
    return _by_joint_laws(step, parts, has_each) if has_any else None


# Joint laws


def _by_joint_laws(step: Typed, parts: list[Node], has_each: bool) -> Verdict | None:
    general = list(itertools.islice(_trials(step, GENERAL), _MOST_MEANINGS + 1))
    if any(holds for holds, _ in general):
        return Verdict(
            "correct", "Checked on a concrete joint law, with no special property.", is_general=True
        )
    is_of_moments = not any(map(is_probability, parts))
    if (
        is_of_moments
        and _INDEPENDENT.search(step.setting.section_words)
        and any(holds for holds, _ in _trials(step, INDEPENDENT))
    ):
        return Verdict("correct", "Checked on a concrete joint law, assuming independence.")
    witnesses = [witness for _, witness in general]
    if len(general) > _MOST_MEANINGS or None in witnesses or not has_each or not _may_be_a_rule(step, parts):
        return None
    has_union = any(part.kind == "or" for part in parts)
    laws = [
        law for law, words in _SAID_OF.items() if re.search(words, step.setting.section_words, re.IGNORECASE)
    ]
    if any(holds for law in laws + ["disjoint"] * has_union for holds, _ in _trials(step, law)):
        return None
    return Verdict(
        "wrong", f"It fails for a concrete joint law, and also for independent variables. {witnesses[0]}"
    )


def _may_be_a_rule(step: Typed, parts: list[Node]) -> bool:
    """And not a fact about some particular law, which the notes may have described in words."""
    calls = [part for part in parts if is_moment(part) or is_probability(part)]
    letters = {part.args[0].stem for part in calls if not is_moment(part)}
    texts = {variable_of(n).text for part in calls for n in part.names()}
    notebook = step.setting.notebook
    facts = (
        f for (kind, _), own in notebook.filed.items() if kind != "range" for f in own if not f.is_general
    )
    is_particular = any(
        f.origin is not step.setting.chain and f.section == notebook.section and f.names & texts
        for f in facts
    )
    is_doubtful = (
        step.left.is_doubtful
        or step.right.is_doubtful
        or step.is_disowned
        or step.is_implied
        or step.sign == ":="
    )
    is_named = step.is_later or step.left.readings[0].kind == "apply"
    inside = {inner for part in calls for inner in part.walk()}
    if any(part.kind in ("call", "product") and part.text != "sqrt" and part not in inside for part in parts):
        return False  # some density has been written out
    has_constants = any(n.stem in "abc" for part in calls if is_moment(part) for n in part.names())
    return (
        is_named
        and len(calls) + has_constants > 2
        and len(letters) < 2
        and not (is_particular or is_doubtful or _SPECIAL_LAW.search(step.setting.section_words))
    )


def _trials(step: Typed, law: str) -> Iterator[tuple[bool, str | None]]:
    """For each meaning: whether it holds, and if it clearly fails, where."""
    for pair in itertools.islice(
        pairs(step.left.readings, step.sign, step.right.readings, step.variables), _MOST_MEANINGS + 1
    ):
        yield from itertools.islice(every_way(functools.partial(_trial, step, pair, law)), _MOST_MEANINGS + 1)


def _trial(step: Typed, pair: Pair, law: str, choices: Choices) -> tuple[bool, str | None]:
    setting = replace(step.setting, shape=Shape())
    varied = [variable_of(node) for node in choices.pick("variables", pair.variables or ((),))]
    is_proportion = step.sign == "∝" or "∝" in step.earlier_signs

    def sides(turn: Callable[[Node], int]) -> tuple[sp.Expr, sp.Expr, Concrete, bool]:
        meaning = Concrete(setting, choices, law, turn)
        left, right = meaning.each((pair.left, pair.right), {})
        is_alike = _have_same_variables(pair, setting.shape) and (
            is_proportion or _have_same_symbols(left, right)
        )
        return left, right, meaning, is_alike

    def claims() -> tuple[list[Claim], bool]:
        first = sides(lambda variable: 0)
        is_moved = (
            (lambda variable: variable_of(variable) in varied)
            if step.sign == "∝"
            else (lambda variable: True)
        )
        second = sides(lambda variable: int(is_moved(variable)))
        if step.sign != "∝":
            return [Claim(left, right, meaning.ledger) for left, right, meaning, _ in (first, second)], first[
                3
            ]
        if first[:2] == second[:2]:
            raise Meaningless("unknown function")
        ledger = replace(first[2].ledger, nodes=first[2].ledger.nodes | second[2].ledger.nodes)
        return [Claim(first[0] / first[1], second[0] / second[1], ledger)], True

    found = settled(claims)
    if isinstance(found, Meaningless) or not setting.shape.states:
        return False, None
    usable = [claim for claim in found[0] if not sp.Tuple(claim.left, claim.right).has(sp.nan, sp.zoo)]
    findings = [(Comparison(claim), *Comparison(claim).finding("equal")) for claim in usable]
    outcomes = [finding for _, finding, _ in findings]
    # In a special law, the events that it was built around are those of the first turn.
    if outcomes and (
        set(outcomes) == {"holds"} or (law not in (GENERAL, INDEPENDENT) and outcomes[0] == "holds")
    ):
        return any(claim.left != 0 for claim in usable[: 2 if law == GENERAL else 1]) or any(
            map(is_moment, pair.left.walk())
        ), None
    ledger = found[0][0].ledger
    if (
        "fails" not in outcomes
        or ledger.is_weak
        or ledger.is_opaque
        or not found[1]
        or (is_proportion and step.sign != "∝")
    ):
        return False, None
    comparison, _, trial = findings[outcomes.index("fails")]
    return False, _witness(comparison, trial, step.sign)


def _have_same_variables(pair: Pair, shape: Shape) -> bool:
    """But for one that is averaged over, as B is in the law of total probability, and Y in E[E[X | Y]]."""
    parts = [*pair.left.walk(), *pair.right.walk()]
    negated = [
        p.args[0]
        for p in parts
        if p.kind in ("not", "accent") or (p.kind == "pow" and p.args[1].text in ("c", "C"))
    ]
    given = [entry for part in parts if is_moment(part) for entry in split_at_bar(part.args[1])[1]]
    left, right, spared = (
        {variable_of(n).stem for node in nodes for n in node.names()}
        for nodes in ([pair.left], [pair.right], negated + given)
    )
    return not (left ^ right) & {variable.stem for variable in shape.states} - spared


def _have_same_symbols(left: sp.Expr, right: sp.Expr) -> bool:
    return (
        left.free_symbols == right.free_symbols
        or sp.expand(left).free_symbols == sp.expand(right).free_symbols
    )


def _witness(comparison: Comparison, trial: Trial | None, sign: str) -> str:
    assert trial is not None
    first, second = reasons.numbers(trial.left[0], trial.right[0])
    if sign == "∝":
        return f"There the ratio of the sides is {first} at one value and {second} at another."
    return f"There the left is {first} and the right is {second}."


# Maps and likelihoods


def _by_concrete_models(step: Typed, parts: list[Node]) -> Verdict | None:
    """Correct if it holds for a rising and for a falling map, and wrong if it fails for both."""
    notebooks = list(_notebooks(step, parts))
    judges = [
        Judge(
            replace(
                step,
                setting=replace(
                    step.setting, notebook=n, shape=Shape(), sentence="density", section_words="Fisher"
                ),
            )
        )
        for n in notebooks
    ]
    confirmed = [judge.confirmed() for judge in judges]
    if judges and all(confirmed):
        return Verdict(
            "correct",
            "Checked with concrete densities and maps in place of the unknown ones.",
            is_general=True,
        )
    is_particular = _SPECIAL_LAW.search(step.setting.section_words) or any(
        f.section == step.setting.notebook.section and not f.is_general
        for f in step.setting.notebook.newest_first("density")
    )
    if len(judges) < 2 or any(confirmed) or is_particular:
        return None
    verdicts = [judge.refuted() for judge in judges]
    if any(verdict.status != "wrong" for verdict in verdicts):
        return None
    said = verdicts[0].reason.partition(" This uses")[0]
    return Verdict(
        "wrong", f"It fails for a concrete density and map: a gamma law, and the exponential. {said}"
    )


def _notebooks(step: Typed, parts: list[Node]) -> Iterator[Notebook]:
    slopes = [part.args for part in parts if part.kind == "derivative" and len(part.args) == 2]
    densities = [part.args[1] for part in parts if is_probability(part)]
    # The h of f_X(h(y)), which takes the new variable back to the old.
    inverses = [
        a for entries in densities for a in entries.args if a.kind == "apply" and len(a.args[1].args) == 1
    ]
    related = next(((a, b) for a, b in slopes if a.kind == b.kind == "name" and a != b), None)
    if inverses and is_variable(new := inverses[0].args[1].args[0]):
        below = [
            variable_of(s)
            for p in parts
            if is_probability(p)
            for s in p.args[0].args
            if variable_of(s) != variable_of(new)
        ]
        related = (
            (below[0], new)
            if below
            else (related if related and related[1] == new else related and related[::-1])
        )
    conditional = next((entries for entries in densities if all(map(len, split_at_bar(entries)))), None)
    information = next(
        (p.args[1].args[0] for p in parts if p.kind == "apply" and p.args[0].stem in ("I", "ell")), None
    )
    if related is None and conditional is None and information is None:
        return
    for rate in (1, -1) if related else (1,):
        notebook = Notebook()
        gatherer = Gatherer(notebook, Fact("value", Node("word"), (), Place(), 0, 0, is_general=True))
        if related:
            _file_a_map(gatherer, *related, inverses[0].args[0].text if inverses else "g_inverse", rate)
        datum, parameter = (
            (conditional.args[0], conditional.args[-1]) if conditional else (name("x"), information)
        )
        parameter = related[0] if related else parameter
        if parameter and is_variable(datum) and is_variable(parameter) and (conditional or information):
            gatherer.law(Node("list", (datum, parameter), "|"), [_gamma(number(3), parameter)], False)
        yield notebook


def _gamma(shape: Node, rate: Node) -> Node:
    named = (
        Node("relation", (Node("word", (), key), value), "=")
        for key, value in (("shape", shape), ("rate", rate))
    )
    return Node("apply", (Node("word", (), "Gamma"), Node("list", tuple(named), ",")), "(")


def _file_a_map(gatherer: Gatherer, old: Node, new: Node, inverse: str, rate: int) -> None:
    def define(left: Node, right: Node) -> None:
        gatherer.chain([Formula((left,)), Formula((right,))], ["="], [False])

    def forward(u: Node) -> Node:
        return call("exp", Node("mul", (number(rate), u)))

    u = name("u")
    gatherer.law(old, [_gamma(number(2), number(3))], False)
    define(
        Node(
            "apply",
            (name(inverse.removesuffix("_inverse") if "_" in inverse else "gh"[inverse == "g"]), listed(u)),
            "(",
        ),
        forward(u),
    )
    define(Node("apply", (name(inverse), listed(u)), "("), Node("mul", (number(rate), call("ln", u))))
    define(base_of(new), forward(old))
