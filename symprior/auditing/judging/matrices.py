"""Matrix algebra, tried on random matrices of distinct sizes, in every way that their shapes can fit."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from symprior.auditing.context import wording
from symprior.auditing.context.facts import base_of, variable_of
from symprior.auditing.judging import reasons
from symprior.auditing.judging.steps import Verdict, WrittenStep, unchecked
from symprior.auditing.meaning.ledger import Meaningless
from symprior.auditing.meaning.matrices import (
    SIZE_LETTERS,
    SYMMETRIC_LETTERS,
    Entrywise,
    MatrixReading,
    transposed_in,
)
from symprior.auditing.meaning.random_matrices import ONE, Draw, NoFit, Size, Structure, Term
from symprior.core.choices import Choices, every_way
from symprior.numeric.floats import Array
from symprior.parsing.latex.nodes import Node, full_name, name, number

_MOST_WAYS, _MOST_ORDERS = 1500, 24
_SAME, _APART = 1e-7, 1e-3  # relative gaps
_SIZES = ((5, 3, 2, 6, 7, 8, 9), (6, 4, 3, 7, 8, 9, 2))
_SPECIAL_LETTERS = ("H", "P", "Q", "U", "M", "J", "e")  # hat matrices, rotations and residuals go unannounced


class _Way(NamedTuple):
    outcome: Literal["holds", "may hold", "fails", "no fit", "untried", "unknown"]
    meaning: MatrixReading
    reason: str = ""  # that confirms the step, or that shows it wrong


def _is_transposed(node: Node) -> bool:
    """A small letter with a prime is more often another number."""
    return transposed_in(node) is not None and (node.kind == "pow" or node.stem[0].isupper())


def has_matrices(step: WrittenStep) -> bool:
    parts = set(step.parts)
    if any(n.text in ("det", "tr", "norm") or "bold" in n.text or n.stem == "Sigma" for n in parts):
        return True
    has_capitals = sum(n.kind == "name" and n.stem.isupper() for n in parts) > 1
    return any(map(_is_transposed, parts)) or (
        has_capitals and (name("I") in parts or step.setting.section_says(wording.MATRICES))
    )


def by_random_matrices(step: WrittenStep, in_numbers: Verdict) -> Verdict:
    """`in_numbers` is the verdict with every name a number, which commutes."""
    pairs = itertools.product(step.left.readings, step.right.readings)
    every = itertools.chain.from_iterable(every_way(functools.partial(_tried, step, *pair)) for pair in pairs)
    ways = []
    for way in itertools.islice(every, _MOST_WAYS):
        if way.outcome == "holds":
            return in_numbers if in_numbers.status == "correct" else Verdict("correct", way.reason)
        ways.append(way)
    may_convict = _claims_an_identity(step) and (
        in_numbers.status != "correct" or any(map(_is_transposed, step.parts))
    )
    if len(ways) < _MOST_WAYS and may_convict and (verdict := _refuted(step, ways)):
        return verdict
    if (
        in_numbers.reason == "matrices"
        and step.may_be_a_definition
        and step.left.likeliest.kind == "name"
        and step.sign == "="
    ):
        return unchecked("definition")
    outcomes = {way.outcome for way in ways if not way.meaning.is_strained}
    is_false = (
        "fails" in outcomes
        and not any(way.meaning.is_doubtful for way in ways)
        and not outcomes & {"unknown", "may hold"}
    )
    return unchecked("matrices") if is_false and in_numbers.status == "correct" else in_numbers


def _tried(step: WrittenStep, left: Node, right: Node, choices: Choices) -> _Way:
    meaning = MatrixReading(step.setting, choices, [left, right])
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


def _sizes(meaning: MatrixReading) -> list[Size]:
    """Those that may differ. A letter such as p, or the size of a lone identity, may be one of them."""
    roots = list(
        dict.fromkeys(size.root for term in meaning.terms.values() for size in term[:2] if size is not ONE)
    )
    for k, size in enumerate(meaning.sizes):
        if size.root not in roots and (same := meaning.choices.pick(("lone size", k), [*roots, None])):
            size.join(same)
    roots = list(dict.fromkeys(size.root for size in meaning.sizes))
    for key, term in meaning.terms.items():
        is_open = (
            term.is_number and key.text in SIZE_LETTERS and key not in {*meaning.counts, *meaning.named_sizes}
        )
        if is_open and (same := meaning.choices.pick(("size", key), [None, *roots])):
            meaning.named_sizes[key] = same
    return roots


def _is_an_odd_design(meaning: MatrixReading) -> bool:
    """X has n rows and p columns, by custom, and is not square where it meets data."""
    n, p = (size and size.root for size in map(meaning.named_sizes.get, (name("n"), name("p"))))
    has_data = any(key.stem == "y" for key in meaning.terms)
    shapes = [(term.rows.root, term.columns.root) for key, term in meaning.terms.items() if key.stem == "X"]
    return any(
        has_data if rows is columns else n is columns or p is rows
        for rows, columns in shapes
        if ONE not in (rows, columns)
    )


def _gap(a: Array, b: Array, scale: float = 0) -> float:
    """NaN if a side has no value, or if both are too small for doubles."""
    return float(np.abs(a - b).max() / np.max([np.abs(a).max(), np.abs(b).max(), scale]))


def _gaps(
    step: WrittenStep, left: Term, right: Term, meaning: MatrixReading, draw: Draw
) -> tuple[float, float]:
    """From what the step states, and from that or any liberty that is customary."""
    a, b = left.value(draw), right.value(draw)
    stated, liberties = [_gap(a, b, scale=float(step.right.likeliest == number(0)))], list[float]()
    if not left.is_number and step.setting.says(wording.SOLVES):  # what is set to 0 may lose a factor
        liberties.append(_gap(a * np.vdot(a, b), b * np.vdot(a, a)))
    for variables in _variables(step, set(meaning.terms)) if left.is_number else ():
        c, d = (side.value(replace(draw, moved=variables)) for side in (left, right))
        ratios, shifts = _gap(a * d, b * c), _gap(a - c, b - d, scale=1e-3)
        if step.may_drop_a_factor:
            (stated if step.is_proportion else liberties).append(ratios)
        if meaning.has_constant or step.is_logarithm:
            (stated if meaning.has_constant or step.is_proportion else liberties).append(shifts)
    return float(np.min(stated)), float(np.min(stated + liberties))


def _draw(roots: Iterable[Size], sizes: Iterable[int], structure: Structure, seed: int = 0) -> Draw:
    return Draw({ONE: 1, **dict(zip(roots, itertools.cycle(sizes), strict=False))}, structure, seed)


def _compared(step: WrittenStep, left: Term, right: Term, meaning: MatrixReading, is_alike: bool) -> _Way:
    roots = _in_an_order_that_inverts(_sizes(meaning), left, right)
    meaning.is_strained |= _is_an_odd_design(meaning)

    draw = functools.partial(_draw, roots)

    def gaps(own: Draw) -> tuple[float, float]:
        try:
            return _gaps(step, left, right, meaning, own)
        except np.linalg.LinAlgError:
            return np.nan, np.nan

    for structure in _structures(step):
        draws = [draw(sizes, structure, seed) for seed, sizes in enumerate(_SIZES)]
        stated, loosest = zip(*map(gaps, draws), strict=True)
        if np.max(stated) < _SAME:
            is_sure = not meaning.is_strained and _is_granted(structure, step, meaning)
            return _Way("holds" if is_sure else "may hold", meaning, _confirmation(draws[0], meaning))
        if structure == "definite" and not (np.min(loosest) > _SAME and np.max(loosest) > _APART):
            return _Way("may hold", meaning)
    small = (
        [size if other is root else 9 - k % 5 for k, other in enumerate(roots)]
        for root in roots
        for size in (2, 3, 4)
    )
    if any(gaps(draw(sizes, "definite"))[1] < _SAME for sizes in small):  # the prose may have given a size
        return _Way("may hold", meaning)
    is_a_witness = is_alike and not (meaning.is_doubtful or _may_have_another_product(step))
    return _Way(
        "fails",
        meaning,
        _counterexample(step, left, right, meaning, draw(_SIZES[0], "definite")) if is_a_witness else "",
    )


def _in_an_order_that_inverts(roots: list[Size], *sides: Term) -> tuple[Size, ...]:
    """The largest first. XᵀX has no inverse unless X is tall."""
    for order in itertools.islice(itertools.permutations(roots), _MOST_ORDERS):
        with contextlib.suppress(np.linalg.LinAlgError):
            for side in sides:
                side.value(_draw(order, _SIZES[0], "general"))
            return order
    raise np.linalg.LinAlgError


def _may_have_another_product(step: WrittenStep) -> bool:
    """As (b × c) and (A * B) may be."""
    inner = (
        factor for node in step.parts if node.kind == "mul" for factor in node.args if factor.kind == "mul"
    )
    pairs = (factor.args for factor in inner if [part.kind for part in factor.args] == ["name", "name"])
    has_a_pair = any(a.stem[0].isupper() == b.stem[0].isupper() for a, b in pairs)
    return has_a_pair and (step.left.has_a_times_sign or step.right.has_a_times_sign)


def _structures(step: WrittenStep) -> Iterator[Structure]:
    yield from ("general", "definite")
    if step.setting.section_says(wording.PROJECTION):
        yield "projection"
    if step.setting.section_says(wording.ORTHOGONAL):
        yield "orthogonal"


def _is_granted(structure: Structure, step: WrittenStep, meaning: MatrixReading) -> bool:
    squares = (key for key, term in meaning.terms.items() if term.rows.root is term.columns.root is not ONE)
    is_symmetric = step.setting.section_says(wording.SYMMETRIC) or all(
        key.stem in SYMMETRIC_LETTERS for key in squares
    )
    return structure != "definite" or is_symmetric


def _shapes(meaning: MatrixReading, draw: Draw) -> str:
    own = ((key, draw.shape(term)) for key, term in meaning.terms.items() if not term.is_number)
    return reasons.listed([f"{_spoken(key)} {rows}×{columns}" for key, (rows, columns) in own])


def _spoken(key: Node) -> str:
    is_simple = not any(part.args for part in key.args)
    return reasons.spoken((full_name(key) if is_simple else key.text + "_…").replace("_bold", ""))


def _lines(meaning: MatrixReading) -> str:
    return reasons.listed(
        [*map(reasons.line_of, sorted({fact.place._replace(offset=0) for fact in meaning.facts}))]
    )


def _confirmation(draw: Draw, meaning: MatrixReading) -> str:
    kinds = {
        "definite": "taking the square ones to be symmetric positive definite",
        "projection": "taking the square ones to be projections",
        "orthogonal": "taking their columns to be orthonormal",
    }
    shapes, lines = _shapes(meaning, draw), _lines(meaning)
    parts = [
        "Checked on random matrices",
        shapes and f"with {shapes}",
        kinds.get(draw.structure),
        lines and f"using {lines}",
    ]
    return ", ".join(filter(None, parts)) + "."


def _counterexample(step: WrittenStep, left: Term, right: Term, meaning: MatrixReading, draw: Draw) -> str:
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


def _may_be_related(step: WrittenStep, meaning: MatrixReading) -> bool:
    """Our matrices are arbitrary, but an estimate is made from the data, and a block or an entry from its matrix."""
    names = [
        key
        for key in meaning.terms
        if not (meaning.terms[key].is_number and key in (name(key.stem), name("sigma_hat")))
    ]
    letters = {variable_of(key).text for key in names}
    equations = (
        f for f in step.setting.notebook.newest_first("equation") if f.origin is not step.setting.chain
    )
    entries = [key.stem.lower() for key in names if any(part.text == "i" for part in key.args)]
    stems = {key.stem for key in names}
    has_a_square = any(term.rows.root is term.columns.root is not ONE for term in meaning.terms.values())
    return (
        any(key.text.replace("_bold", "") != key.stem or key.stem in _SPECIAL_LETTERS for key in names)
        or (has_a_square and step.setting.section_says(wording.SPECIAL_SQUARES))
        or ("V" in stems and bool(stems & {"D", "Lambda"}))  # a spectral decomposition
        or any(key.stem in ("pi", "p", "w") and meaning.terms[key].is_number for key in names)  # weights
        or any(
            len(key.args) > 1 or (key.args and (key.args[0].args or len(key.args[0].text) > 1))
            for key in names
        )
        or any(key.stem.lower() in entries and not key.args for key in names)
        or any(fact.names & letters for fact in equations if fact.section == step.setting.notebook.section)
    )


def _refuted(step: WrittenStep, ways: list[_Way]) -> Verdict | None:
    is_special = step.setting.section_says(wording.SPECIAL_MATRICES) or wording.RELATES.search(step.words)
    if is_special or {way.outcome for way in ways} & {"may hold", "unknown"}:
        return None
    with_facts = {way.outcome for way in ways if way.meaning.facts}
    if "untried" in with_facts and "fails" not in with_facts:
        return None  # a definition that could not be followed may be what makes it hold
    failures = [way for way in ways if way.outcome == "fails" and not way.meaning.is_strained]
    witness = next((way for way in failures if way.reason and _is_sure(step, way.meaning)), None)
    if witness and (slips := [fact.slip for fact in witness.meaning.facts if fact.slip]):
        return reasons.carried_forward(slips[0])
    reason = witness.reason if witness else None if failures else _misfit(step, ways)
    if reason is None:
        return None
    return unchecked("disowned") if step.is_disowned else Verdict("wrong", reason)


def _is_sure(step: WrittenStep, meaning: MatrixReading) -> bool:
    is_current = not any(fact.is_weak or step.setting.notebook.is_stale(fact) for fact in meaning.facts)
    return is_current and not _may_be_related(step, meaning)


def _misfit(step: WrittenStep, ways: list[_Way]) -> str | None:
    """With no transpose in sight, a product of columns may be a dot product or a cross product."""
    left, right = (
        {part.text.replace("'", "") for part in side.likeliest.walk() if part.kind == "name"} - {"T", "t"}
        for side in (step.left, step.right)
    )
    is_open = any(way.outcome == "untried" or way.meaning.is_doubtful for way in ways)
    is_open |= step.left.has_a_times_sign or step.right.has_a_times_sign
    if is_open or left != right or not any(map(_is_transposed, step.parts)):
        return None
    names = reasons.listed(
        sorted({_spoken(key) for way in ways if not way.meaning.facts for key in way.meaning.terms})
    )
    return f"No shapes of {names} fit both sides. A transpose may be missing, or factors may be out of order."
