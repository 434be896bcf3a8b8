"""Matrix algebra, tried on random matrices of distinct sizes, in every way that their shapes can fit."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from symprior.auditing.context import wording
from symprior.auditing.context.facts import base_of, variable_of
from symprior.auditing.judging import reasons
from symprior.auditing.judging.steps import Verdict, WrittenStep, unchecked
from symprior.auditing.meaning.ledger import Meaningless
from symprior.auditing.meaning.matrices import SIZE_LETTERS, Entrywise, Matrices, transposed_in
from symprior.auditing.meaning.random_matrices import ONE, Draw, NoFit, Structure, Term
from symprior.core.choices import Choices, every_way
from symprior.numeric.floats import Array
from symprior.parsing.latex.nodes import Node, full_name, number

_MOST_WAYS = 1500
_SAME, _APART = 1e-7, 1e-3  # relative gaps
_SIZES = (5, 3, 2, 6, 7, 8, 9)
_SYMMETRIC_LETTERS = ("Sigma", "Lambda", "Omega", "Psi")
_SPECIAL_LETTERS = ("H", "P", "Q", "U", "M", "J", "e")  # hat matrices, rotations and residuals go unannounced


class _Way(NamedTuple):
    outcome: Literal["holds", "may hold", "fails", "no fit", "untried", "unknown"]
    meaning: Matrices
    reason: str = ""  # that confirms the step, or that shows it wrong


def _is_transposed(node: Node) -> bool:
    """A small letter with a prime is more often another number."""
    return transposed_in(node) is not None and (node.kind == "pow" or node.stem[0].isupper())


def has_matrices(step: WrittenStep) -> bool:
    parts = set(step.parts)
    if any(n.text in ("det", "tr", "norm") or "bold" in n.text or n.stem == "Sigma" for n in parts):
        return True
    has_capitals = sum(n.kind == "name" and n.stem.isupper() for n in parts) > 1
    return any(map(_is_transposed, parts)) or (has_capitals and step.setting.section_says(wording.MATRICES))


def by_random_matrices(step: WrittenStep) -> Verdict | None:
    pairs = itertools.product(step.left.readings, step.right.readings)
    every = itertools.chain.from_iterable(every_way(functools.partial(_tried, step, *pair)) for pair in pairs)
    ways = []
    for way in itertools.islice(every, _MOST_WAYS):
        if way.outcome == "holds":
            return Verdict("correct", way.reason)
        ways.append(way)
    return _refuted(step, ways) if len(ways) < _MOST_WAYS and _claims_an_identity(step) else None


def _tried(step: WrittenStep, left: Node, right: Node, choices: Choices) -> _Way:
    meaning = Matrices(step.setting, choices, [left, right])
    try:
        first = meaning.of(left)
        on_the_left, meaning.met = meaning.met, set()
        second = first.mapped(np.zeros_like) if right == number(0) else meaning.of(right)
        first, second = meaning.alike(first, second)
        is_alike = _has_like_sides(step, left, on_the_left - meaning.counts, meaning.met - meaning.counts)
        with np.errstate(all="ignore"):
            return _compared(step, first, second, meaning, is_alike)
    except NoFit:
        return _Way("no fit", meaning)
    except (Entrywise, np.linalg.LinAlgError):
        return _Way("untried", meaning)
    except Meaningless:
        return _Way("untried" if meaning.facts else "unknown", meaning)


def _has_like_sides(step: WrittenStep, side: Node, left: set[Node], right: set[Node]) -> bool:
    """A constant may go from a kernel, and anything from a derivative."""
    if step.is_proportion:
        own = {x for group in _variables(step, left) for x in group}
        return bool(own) and own <= right <= left
    return bool(right) and (right <= left if side.kind == "derivative" else right == left)


def _variables(step: WrittenStep, names: set[Node]) -> list[frozenset[Node]]:
    groups = ({base_of(x) for x in group} for group in step.variables)
    own = (frozenset(n for n in names if any(_is_a_value_of(n, x) for x in group)) for group in groups)
    return list(filter(None, own))


def _is_a_value_of(own: Node, variable: Node) -> bool:
    return variable_of(own) == variable_of(variable) and own.stem == variable.stem


def _draws(step: WrittenStep, meaning: Matrices) -> Iterator[Draw]:
    """A letter such as p, or the size of a lone identity, may be one of the sizes."""
    own = (size.root for term in meaning.terms.values() for size in term[:2] if size is not ONE)
    roots = list(dict.fromkeys(own))
    for k, size in enumerate(meaning.sizes):
        if size.root not in roots and (same := meaning.choices.pick(("lone size", k), [*roots, None])):
            size.join(same)
    roots = list(dict.fromkeys(size.root for size in meaning.sizes))
    for key, term in meaning.terms.items():
        is_open = term.is_number and key not in {*meaning.counts, *meaning.named_sizes}
        if (
            is_open
            and key.text in SIZE_LETTERS
            and (same := meaning.choices.pick(("size", key), [None, *roots]))
        ):
            meaning.named_sizes[key] = same
    sizes = {ONE: 1, **dict(zip(roots, itertools.cycle(_SIZES), strict=False))}
    special: list[Structure] = (
        ["projection", "orthogonal"] if step.setting.section_says(wording.SPECIAL_MATRICES) else []
    )
    usual: list[Structure] = ["general", "definite"]
    return (Draw(sizes, structure) for structure in (*usual, *special))


def _gap(a: Array, b: Array, scale: float = 0) -> float:
    """NaN if a side has no value."""
    return float(np.abs(a - b).max() / max(np.abs(a).max(), np.abs(b).max(), scale, 1e-300))


def _gaps(step: WrittenStep, left: Term, right: Term, meaning: Matrices, draw: Draw) -> tuple[float, float]:
    """From what the step states, and from that or any liberty that is customary."""
    a, b = left.value(draw), right.value(draw)
    stated, liberties = [_gap(a, b, scale=float(not b.any()))], list[float]()
    for variables in _variables(step, set(meaning.terms)) if left.is_number else ():
        c, d = (side.value(replace(draw, moved=variables)) for side in (left, right))
        ratios, shifts = _gap(a * d, b * c), _gap(a - c, b - d)
        if step.may_drop_a_factor:
            (stated if step.is_proportion else liberties).append(ratios)
        if meaning.has_constant or step.is_logarithm:
            (stated if meaning.has_constant or step.is_proportion else liberties).append(shifts)
    return float(np.min(stated)), float(np.min(stated + liberties))


def _compared(step: WrittenStep, left: Term, right: Term, meaning: Matrices, is_alike: bool) -> _Way:
    failures = []
    for draw in _draws(step, meaning):
        stated, loosest = zip(
            *(_gaps(step, left, right, meaning, replace(draw, seed=k)) for k in range(2)), strict=True
        )
        if all(gap < _SAME for gap in stated):
            is_sure = not meaning.is_strained and _is_granted(draw.structure, step, meaning)
            return _Way("holds" if is_sure else "may hold", meaning, _confirmation(draw, meaning))
        if draw.structure == "definite" and not (np.min(loosest) > _SAME and np.max(loosest) > _APART):
            return _Way("may hold", meaning)
        failures += [draw] * (draw.structure == "definite")
    is_a_witness = is_alike and not meaning.is_doubtful
    return _Way(
        "fails", meaning, _counterexample(step, left, right, meaning, failures[0]) if is_a_witness else ""
    )


def _is_granted(structure: Structure, step: WrittenStep, meaning: Matrices) -> bool:
    squares = (key for key, term in meaning.terms.items() if term.rows.root is term.columns.root is not ONE)
    is_symmetric = step.setting.section_says(wording.SYMMETRIC) or all(
        key.stem in _SYMMETRIC_LETTERS for key in squares
    )
    return structure != "definite" or is_symmetric


def _shapes(meaning: Matrices, draw: Draw) -> str:
    own = ((key, draw.shape(term)) for key, term in meaning.terms.items() if not term.is_number)
    return reasons.listed([f"{_spoken(key)} {rows}×{columns}" for key, (rows, columns) in own])


def _spoken(key: Node) -> str:
    return reasons.spoken(full_name(key).replace("_bold", ""))


def _lines(meaning: Matrices) -> str:
    return reasons.listed(
        [*map(reasons.line_of, sorted({fact.place._replace(offset=0) for fact in meaning.facts}))]
    )


def _confirmation(draw: Draw, meaning: Matrices) -> str:
    kinds = {
        "definite": "symmetric positive definite",
        "projection": "projections",
        "orthogonal": "orthogonal",
    }
    parts = ["Checked on random matrices", _shapes(meaning, draw) and f"with {_shapes(meaning, draw)}"]
    parts += [f"taking the square ones to be {kinds[draw.structure]}"] if draw.structure in kinds else []
    parts += [f"using {_lines(meaning)}"] if meaning.facts else []
    return ", ".join(filter(None, parts)) + "."


def _counterexample(step: WrittenStep, left: Term, right: Term, meaning: Matrices, draw: Draw) -> str:
    a, b = left.value(draw), right.value(draw)
    opening = (
        f"With random values, for {_shapes(meaning, draw)},"
        if _shapes(meaning, draw)
        else "With random values,"
    )
    grounds = f" This uses {_lines(meaning)}." if meaning.facts else ""
    if step.is_proportion:
        variables = _variables(step, set(meaning.terms))[0]
        c, d = (side.value(replace(draw, moved=variables)) for side in (left, right))
        first, second = reasons.numbers((a / b).flat[0], (c / d).flat[0])
        moved = reasons.listed(sorted(map(_spoken, variables)))
        return (
            f"{opening} the ratio of the sides goes from {first} to {second} on a change in {moved}.{grounds}"
        )
    row, column = np.unravel_index(np.abs(a - b).argmax(), a.shape)
    first, second = reasons.numbers(a[row, column], b[row, column])
    place = "" if left.is_number else f" in row {row + 1} and column {column + 1}"
    return f"{opening} the left is {first} and the right is {second}{place}.{grounds}"


def _claims_an_identity(step: WrittenStep) -> bool:
    is_a_definition = step.may_be_a_definition and step.left.likeliest.kind != "derivative"
    is_loose = (step.may_drop_a_factor or step.is_logarithm) and not step.variables
    return step.sign in ("=", "∝") and not (
        step.cannot_be_wrong or is_a_definition or is_loose or wording.QUALIFIES.search(step.words)
    )


def _may_be_related(step: WrittenStep, meaning: Matrices) -> bool:
    """Our matrices are arbitrary, but an estimate is made from the data, and a block or an entry from its matrix."""
    names = [key for key in meaning.terms if not (meaning.terms[key].is_number and not key.args)]
    letters = {variable_of(key).text for key in names}
    equations = (
        f for f in step.setting.notebook.newest_first("equation") if f.origin is not step.setting.chain
    )
    entries = [key.stem.lower() for key in names if any(part.text == "i" for part in key.args)]
    return (
        any(key.text.replace("_bold", "") != key.stem or key.stem in _SPECIAL_LETTERS for key in names)
        or any(
            len(key.args) > 1 or (key.args and (key.args[0].args or len(key.args[0].text) > 1))
            for key in names
        )
        or any(key.stem.lower() in entries and not key.args for key in names)
        or any(fact.names & letters for fact in equations if fact.section == step.setting.notebook.section)
    )


def _refuted(step: WrittenStep, ways: list[_Way]) -> Verdict | None:
    if {way.outcome for way in ways} & {"may hold", "unknown"} or step.setting.section_says(
        wording.SPECIAL_MATRICES
    ):
        return None
    failures = [way for way in ways if way.outcome == "fails" and not way.meaning.is_strained]
    witness = next((way for way in failures if way.reason and _is_sure(step, way.meaning)), None)
    reason = witness.reason if witness else None if failures else _misfit(step, ways)
    for slip in (fact.slip for fact in (witness.meaning.facts if witness else ()) if fact.slip):
        return reasons.carried_forward(slip)
    if reason is None:
        return None
    return unchecked("disowned") if step.is_disowned else Verdict("wrong", reason)


def _is_sure(step: WrittenStep, meaning: Matrices) -> bool:
    is_current = not any(fact.is_weak or step.setting.notebook.is_stale(fact) for fact in meaning.facts)
    return is_current and not _may_be_related(step, meaning)


def _misfit(step: WrittenStep, ways: list[_Way]) -> str | None:
    """With no transpose in sight, a product of columns may be a dot product or a cross product."""
    left, right = (
        {part.text.replace("'", "") for part in side.likeliest.walk() if part.kind == "name"} - {"T", "t"}
        for side in (step.left, step.right)
    )
    is_open = any(way.outcome == "untried" or way.meaning.is_doubtful for way in ways)
    if is_open or left != right or not any(map(_is_transposed, step.parts)):
        return None
    names = reasons.listed(
        sorted({_spoken(key) for way in ways if not way.meaning.facts for key in way.meaning.terms})
    )
    return f"No shapes of {names} fit both sides. A transpose may be missing, or factors may be out of order."
