"""Checking a person's own chain of = and ∝ lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprior.algebra.pointwise import Pointwise
from symprior.algebra.tidy import tidy
from symprior.base import clock
from symprior.base.derivation import Claim, Verdict
from symprior.base.display import Label
from symprior.base.errors import InputError, UndecidedError
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.inference import slips
from symprior.inference.answers import refutation
from symprior.inference.comparison import Comparison, compare
from symprior.inference.working_out import require_convergence, where_real, worked_out
from symprior.parsing import syntax
from symprior.parsing.formulas import Reader, Vocabulary
from symprior.parsing.functions import ALSO_NAMES, CONSTANTS, FUNCTIONS
from symprior.probability import inputs
from symprior.probability.large_numbers import with_numbers_named
from symprior.probability.results import affirmed, members

MOST_LINES = 500
_SIGN = re.compile(r"(∝|\\?\bpropto\b|(?<![<>!=])=(?!=))(?![^()]*\))")
_REMARK = re.compile(
    r"#.*|\s{2,}(\(\d+\)|\[[^\]]*[A-Za-z]{3} [^\]]*\]|\[[A-Za-z]{6,}\])\s*$"
)  # (2), [by parts]
_INDEX = re.compile(r",\s*([a-z])\s*,")
_NAME = re.compile(r"\s*([^\W\d]\w*)(['′″]*)\s*(?:\(([\w\s,|;^²]*)\))?\s*")


@dataclass(frozen=True)
class _Link:
    """One formula of the chain. Without a sign it starts afresh."""

    line: int
    sign: str | None
    formula: Any
    name: re.Match[str] | None = None


def check_steps(
    lines: str | Sequence[Any],
    *,
    over: inputs.TableLike = None,
    known: inputs.TableLike = None,
    time_limit: float = clock.DEFAULT_TIME_LIMIT,
) -> Verdict:
    """Whether each line follows from the one before. ∝ may drop only factors that are free of `over`.

    A line is text such as "= n/(p*(1-p))" or "∝ p^y", a SymPy formula, or a pair such as ("∝", p**y).
    """

    def judge(work: Work) -> Verdict:
        entries = lines.splitlines() if isinstance(lines, str) else list(lines)
        if len(entries) > MOST_LINES:
            raise InputError(f"A chain may have at most {MOST_LINES} lines, not {len(entries):,}.")
        inputs.refuse_namesakes(over, known)
        declarations = inputs.Declarations(has_entries=True)
        declarations.add_table(_as_entries(known, entries), "known")
        variables = declarations.add_table(_as_entries(over, entries), "parameter")
        scope = work.scope = declarations.scope(*(entry for entry in entries if isinstance(entry, sp.Basic)))
        if scope.declarations:
            work.remark("symbols", symbols=members(scope.declarations, scope))
        links = list(_links(entries, inputs.vocabulary_of(scope)))
        return _Chain(tuple(map(scope.adopt, variables)), work).check(links)

    return judged("chain", time_limit, judge)


def _as_entries(table: inputs.TableLike, lines: Sequence[Any]) -> inputs.TableLike:
    """Where the lines sum over i, the set given for y_i is that of every entry of y."""
    indices = {
        index for line in lines if isinstance(line, str) and "sum" in line for index in _INDEX.findall(line)
    }
    if not (indices and isinstance(table, str)):
        return table
    return re.sub(rf"(?<=\w)_({'|'.join(indices)})\b", r"[\1]", table)


def _unwrapped(entries: Sequence[Any]) -> list[tuple[int, Any]]:
    """Numbered lines without their comments, with a formula that runs over several lines made one."""
    found: list[tuple[int, Any]] = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str):
            if entry.lstrip().startswith("#"):
                continue
            entry = _REMARK.sub("", entry).strip()
            before = found[-1][1] if found and isinstance(found[-1][1], str) else ""
            if before and entry[:1] in ("-", "−") and before[-1] not in "=∝" and not _SIGN.search(entry):
                raise InputError(
                    f"Line {number} may continue the line before or be a new step. "
                    "Start it with = or end that line with the minus sign."
                )
            if before and entry and (entry[0] in "+*×·" or before[-1] in "+-−*×·=∝"):
                found[-1] = (number if before[-1] in "=∝" else found[-1][0], f"{before} {entry}")
                continue
        found.append((number, entry))
    return found


def _links(entries: Sequence[Any], vocabulary: Vocabulary) -> Iterator[_Link]:
    started = False
    for number, entry in _unwrapped(entries):
        if isinstance(entry, str):
            first, *rest = _SIGN.split(entry)
            pairs = [
                ("=" if sign == "=" else "∝", part) for sign, part in zip(rest[::2], rest[1::2], strict=True)
            ]
            name = _as_name(first, vocabulary) if pairs else None
            if name is not None:
                yield _Link(number, *pairs.pop(0), name)
            elif first.strip():
                yield _Link(number, "=" if started and not pairs else None, first)
            elif not pairs:
                started = False  # after an empty line, a formula without a sign starts a new chain
                continue
        else:
            pairs = [tuple(entry) if isinstance(entry, tuple | list) and len(entry) == 2 else ("=", entry)]
        for sign, formula in pairs:
            if sign not in ("=", "∝"):
                raise InputError(f"Line {number}: a line starts with = or ∝, not {sign!r}.")
            yield _Link(number, sign, formula)
        started = True


def _as_name(text: str, vocabulary: Vocabulary) -> re.Match[str] | None:
    """A left side such as I(p), l'(p) or pi(p | y), which names the chain."""
    found = _NAME.fullmatch(text)
    if found is None:
        return None
    word = syntax.plain_name(found[1])
    if "|" in text or found[2] or (word == "pi" and found[3]):
        return found
    is_taken = (
        word in vocabulary
        or word in CONSTANTS
        or (word in FUNCTIONS and (found[3] or word not in ALSO_NAMES))
    )
    return None if is_taken else found


class _Chain:
    def __init__(self, variables: tuple[sp.Symbol, ...], work: Work) -> None:
        self.variables, self.work = variables, work
        self.conditions: list[sp.Basic] = []
        self.real_where: tuple[list[sp.Basic], list[sp.Basic]] = ([], [])  # for the last two lines
        self.doubt: str | None = None  # about the first line that was neither proved nor refuted
        self.defined: dict[str, sp.Expr] = {}

    @property
    def scope(self) -> Scope:
        return self.work.scope

    @property
    def closed(self) -> Scope:
        """The lines are read here, where the variables have their end points too."""
        return Scope.of(replace(d, role="known") for d in self.scope.declarations.values())

    def check(self, links: list[_Link]) -> Verdict:
        previous, current, compared = None, None, 0
        for link in links:
            formula = self._read(link)
            if link.name is not None:
                current, previous = self._named(link.name)
            elif link.sign is None:
                current, previous = None, None
            if previous is None:
                self.work.add(
                    "first-line",
                    Claim("given", self.scope.adopt(formula), self._label(link.name)),
                    up_to_constant=link.sign == "∝",
                )
            else:
                compared += 1
                if (refuted := self._step(previous, formula, link)) is not None:
                    return refuted
            previous = formula
            if current is not None:
                self.defined[current] = formula
        if not compared:
            raise InputError("There is nothing to check: a chain needs at least two formulas.")
        if self.doubt:
            raise UndecidedError(self.doubt)
        self.work.remark("chain-right")
        return affirmed(self.work, self.conditions)

    def _named(self, name: re.Match[str]) -> tuple[str, sp.Expr | None]:
        """The chain's key, and what it must equal: l'(p) is the derivative of an earlier l(p)."""
        word, order = syntax.plain_name(name[1]), len(name[2]) + name[2].count("″")
        key = word + "'" * order + ("|" if "|" in name[0] else "")
        if order and word in self.defined and name[3]:
            return key, sp.Derivative(self.defined[word], (inputs.formula_in(name[3], self.closed), order))
        return key, self.defined.get(key) if word != "pi" else None

    def _label(self, name: re.Match[str] | None) -> Label:
        if name is None:
            return Label.named("unnamed")
        sides = [
            [sp.Symbol(syntax.plain_name(s.strip())) for s in re.split("[,;]", side) if s.strip()]
            for side in (name[3] or "").split("|")
        ]
        primes = [sp.S.One] * (len(name[2]) + name[2].count("″"))
        return Label.named(
            "user",
            sides[0],
            sides[1] if sides[1:] else (),
            index=[sp.Symbol(syntax.plain_name(name[1])), *primes],
        )

    def _read(self, link: _Link) -> sp.Expr:
        names = {key: value for key, value in self.defined.items() if key.isidentifier() and key != "pi"}
        text = link.formula
        if isinstance(text, str):
            for key in names:  # l(p) is l itself, and not l times p
                text = re.sub(rf"\b{key}\(([\w\s,]*)\)", lambda m, key=key: key.ljust(len(m[0])), text)  # type: ignore[misc]
        vocabulary = inputs.vocabulary_of(self.scope).adding(names).complete().with_entries()
        defined, reader = {sp.Symbol(key): value for key, value in names.items()}, Reader(text, vocabulary)
        try:
            formula = reader.whole() if isinstance(text, str) else inputs.as_formula(text, vocabulary)
            formula, self.work.scope = with_numbers_named(formula.xreplace(defined), self.scope)
            formula = inputs.formula_in(formula, self.closed, has_entries=True)
            self.real_where = (self.real_where[1], where_real(reader.radicands, formula, self.scope))
        except InputError as error:
            raise InputError(f"Line {link.line}: {error}") from None
        try:
            for typed in reader.accumulations or [formula]:
                typed, scope = with_numbers_named(typed.xreplace(defined), self.scope)
                require_convergence(scope.adopt(typed), scope)
        except UndecidedError as error:
            self.doubt = self.doubt or f"Line {link.line}: {error}"
        return formula

    def _step(self, previous: sp.Expr, formula: sp.Expr, link: _Link) -> Verdict | None:
        """Add the line. A verdict means that it does not follow."""
        scope, variables = self.scope, self.variables if link.sign == "∝" else None
        if variables == ():
            raise InputError(
                f"Line {link.line}: ∝ needs `over`, the variables that the dropped factor must be free of."
            )
        setting, why = Pointwise(self.closed, scope, lambda expr: worked_out(scope.adopt(expr), scope)), ""
        try:
            found = compare(formula, previous, variables, setting, sp.flatten(self.real_where))
        except UndecidedError as error:
            found, why = Comparison(), f" {error}"
        name = None if link.name is None else self._label(link.name)
        claim = Claim(
            "equal" if variables is None else "proportional",
            scope.adopt(formula),
            name,
            name and scope.adopt(previous),
            variables=variables or (),
        )
        if found.condition is not None:
            self.conditions.append(found.condition)
            rule = "follows" if found.factor in (None, 1) else "follows-in-proportion"
            self.work.add(rule, claim, dropped=found.factor and tidy(found.factor, scope))
            return None
        self.work.add("not-shown" if found.witness is None else "does-not-follow", claim)
        if found.witness is None:
            self.doubt = self.doubt or f"Line {link.line} was neither proved nor refuted.{why}"
            return None
        before, after = setting.evaluate(previous), setting.evaluate(formula)
        shape = variables if len(found.witness.points) > 1 else None
        slip = found.witness.slip or slips.named_slip(
            after, slips.algebraic(before, self.variables, scope), shape, scope
        )
        return refutation("chain-wrong", replace(found.witness, line=link.line, slip=slip), self.work)
