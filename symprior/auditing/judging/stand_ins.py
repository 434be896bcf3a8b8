"""Rules with derivatives, such as the Jacobian's, tried with concrete densities and maps for the unknown ones."""

from __future__ import annotations

from dataclasses import replace

from symprior.auditing.context.facts import Notebook, base_of, is_variable, variable_of
from symprior.auditing.context.gathering import Gatherer
from symprior.auditing.judging.confirming import confirmed
from symprior.auditing.judging.meanings import Meanings
from symprior.auditing.judging.refuting import refuted
from symprior.auditing.judging.steps import Verdict, WrittenStep
from symprior.auditing.meaning.concrete import is_probability
from symprior.auditing.meaning.ledger import Shape
from symprior.parsing.latex.nodes import Node, applied, call, name, number, split_at_bar, with_keywords
from symprior.parsing.latex.tokens import Place

_INSTANCES = ((1, 3), (-1, 5))  # the c of the map exp(c u), and the shape of the gamma laws


def needs_stand_ins(step: WrittenStep) -> bool:
    return any(part.kind == "derivative" or part.text.endswith(("_inverse", "'")) for part in step.parts)


def by_stand_ins(step: WrittenStep) -> Verdict | None:
    """Correct if it holds for a rising and for a falling map, and wrong if it fails for both."""
    notebooks = [notebook for instance in _INSTANCES if (notebook := _notebook(step, *instance)).filed]
    settings = (
        replace(step.setting, notebook=n, shape=Shape(), sentence="Fisher density") for n in notebooks
    )
    trials = [Meanings(replace(step, setting=setting)) for setting in settings]
    holds = [confirmed(meanings) is not None for meanings in trials]
    if holds and all(holds):
        return Verdict(
            "correct",
            "Checked with concrete densities and maps in place of the unknown ones.",
            is_general=True,
        )
    if not holds or any(holds) or _related(step) is None or step.is_about_a_particular_law:
        return None
    verdicts = [refuted(meanings) for meanings in trials]
    if any(verdict.status != "wrong" for verdict in verdicts):
        return None
    example = verdicts[0].reason.partition(" This uses")[0]
    return Verdict("wrong", f"Try a Gamma(3, 3) density, with exp for the map. {example}")


def _inverse(step: WrittenStep) -> Node | None:
    """The h(y) of f_X(h(y)), which takes the new variable back to the old."""
    entries = (entry for part in step.parts if is_probability(part) for entry in part.args[1].args)
    return next((e for e in entries if e.kind == "apply" and is_variable(e.args[1].args[0])), None)


def _related(step: WrittenStep) -> tuple[Node, Node] | None:
    """The old variable and the new."""
    slopes = (part.args for part in step.parts if part.kind == "derivative")
    pair = next((own for own in slopes if [n.kind for n in own] == ["name", "name"] and own[0] != own[1]), ())
    if (inverse := _inverse(step)) is None:
        return (pair[0], pair[1]) if pair else None
    new = inverse.args[1].args[0]
    below = (
        variable_of(subscript)
        for part in step.parts
        if is_probability(part)
        for subscript in part.args[0].args
    )
    return next(((old, new) for old in (*below, *pair) if variable_of(old) != variable_of(new)), None)


def _notebook(step: WrittenStep, rate: int, shape: int) -> Notebook:
    notebook = Notebook()
    gatherer = Gatherer.at(notebook, Place(), is_general=True)
    conditionals = (split_at_bar(part.args[1]) for part in step.parts if is_probability(part))
    data = [(before[0], after[-1]) for before, after in conditionals if after]
    data += [
        (name("x"), p.args[1].args[0])
        for p in step.parts
        if p.kind == "apply" and p.args[0].stem in ("I", "ell")
    ]
    if related := _related(step):
        old, new = related
        gatherer.law(old, [with_keywords("Gamma", shape=number(shape), rate=number(3))], is_sample=False)
        _file_a_map(gatherer, old, new, _inverse(step), number(rate))
    for datum, parameter in data[:1]:
        parameter = related[0] if related else parameter
        if is_variable(datum) and is_variable(parameter):
            law = with_keywords("Gamma", shape=number(shape), rate=parameter)
            gatherer.law(Node("list", (datum, parameter), "|"), [law], is_sample=False)
    return notebook


def _file_a_map(gatherer: Gatherer, old: Node, new: Node, inverse: Node | None, rate: Node) -> None:
    u, back = name("u"), inverse.args[0].text if inverse else "g_inverse"
    forward = call("exp", Node("mul", (rate, u)))
    letter = back.removesuffix("_inverse") if back.endswith("_inverse") else "h" if back == "g" else "g"
    gatherer.define(applied(name(letter), u), forward)
    gatherer.define(applied(name(back), u), Node("mul", (rate, call("ln", u))))
    gatherer.define(base_of(new), forward.replaced({u: old}))
