"""Checking a person's own chain of = and ∝ lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprior.algebra.derivatives import derivative
from symprior.algebra.identities import are_equal, constant_factor
from symprior.algebra.refutation import counterexample
from symprior.algebra.signs import is_nonnegative
from symprior.algebra.tidy import tidy
from symprior.base import clock
from symprior.base.derivation import Claim, Verdict
from symprior.base.display import Label
from symprior.base.domains import Domain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.scope import Scope
from symprior.base.work import Work, judged
from symprior.calculus.integration import integrate
from symprior.inference import slips
from symprior.inference.answers import refutation
from symprior.parsing import syntax
from symprior.parsing.formulas import Vocabulary
from symprior.parsing.functions import ALSO_NAMES, CONSTANTS, FUNCTIONS
from symprior.probability import inputs
from symprior.probability.results import members

MOST_LINES = 500
_SIGN = re.compile(r"(∝|\\?\bpropto\b|(?<![<>!=])=(?!=))(?![^()]*\))")
_REMARK = re.compile(
    r"#.*|\s{2,}(\(\d+\)|\[[^\]]*[A-Za-z]{3} [^\]]*\]|\[[A-Za-z]{6,}\])\s*$"
)  # (2), [by parts]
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
        declarations = inputs.Declarations()
        declarations.add_table(known, "known")
        variables = declarations.add_table(over, "parameter")
        scope = work.scope = declarations.scope(*(entry for entry in entries if isinstance(entry, sp.Basic)))
        work.remark("symbols", symbols=members(scope.declarations, scope))
        links = list(_links(entries, inputs.vocabulary_of(scope)))
        return _Chain(tuple(map(scope.adopt, variables)), work).check(links)

    return judged("chain", time_limit, judge)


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
        self.variables, self.work, self.scope = variables, work, work.scope
        self.defined: dict[str, sp.Expr] = {}

    def check(self, links: list[_Link]) -> Verdict:
        previous, current, open_line, compared = None, None, None, 0
        for link in links:
            formula = self._read(link)
            if link.name is not None:
                current, previous = self._named(link.name)
            elif link.sign is None:
                current, previous = None, None
            if previous is None:
                self.work.add(
                    "first-line",
                    Claim("given", formula, self._label(link.name)),
                    up_to_constant=link.sign == "∝",
                )
            else:
                compared += 1
                outcome = self._step(previous, formula, link)
                if isinstance(outcome, Verdict):
                    return outcome
                open_line = open_line or (None if outcome else link.line)
            previous = formula
            if current is not None:
                self.defined[current] = formula
        if not compared:
            raise InputError("There is nothing to check: a chain needs at least two formulas.")
        if open_line:
            raise UndecidedError(f"Line {open_line} was neither proved nor refuted.")
        self.work.remark("chain-right")
        return self.work.verdict("proved")

    def _named(self, name: re.Match[str]) -> tuple[str, sp.Expr | None]:
        """The chain's key, and what it must equal: l'(p) is the derivative of an earlier l(p)."""
        word, order = syntax.plain_name(name[1]), len(name[2]) + name[2].count("″")
        key = word + "'" * order + ("|" if "|" in name[0] else "")
        if order and word in self.defined and name[3]:
            return key, sp.Derivative(self.defined[word], (inputs.formula_in(name[3], self.scope), order))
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
        try:
            formula = inputs.as_formula(text, inputs.vocabulary_of(self.scope).adding(names).complete())
            return inputs.formula_in(
                formula.xreplace({sp.Symbol(key): value for key, value in names.items()}), self.scope
            )
        except InputError as error:
            raise InputError(f"Line {link.line}: {error}") from None

    def _step(self, previous: sp.Expr, formula: sp.Expr, link: _Link) -> Verdict | bool:
        """A refutation, or whether the step was proved."""
        scope, variables = self.scope, self.variables if link.sign == "∝" else None
        if variables == ():
            raise InputError(
                f"Line {link.line}: ∝ needs `over`, the variables that the dropped factor must be free of."
            )
        before, after = worked_out(previous, scope), worked_out(formula, scope)
        dropped = None if variables is None else constant_factor(before / after, variables, scope)
        is_proved = (
            are_equal(before, after, scope)
            if variables is None
            else dropped is not None and dropped.is_positive is not False
        )
        name = None if link.name is None else self._label(link.name)
        claim = Claim(
            "equal" if variables is None else "proportional",
            formula,
            name,
            name and previous,
            variables=variables or (),
        )
        if is_proved:
            self.work.add(
                "follows-in-proportion" if dropped not in (None, 1) else "follows",
                claim,
                dropped=dropped and tidy(dropped, scope),
            )
            return True
        witness, _ = counterexample(
            after, before, scope, None if dropped is not None else variables, tries=24
        )
        self.work.add("not-shown" if witness is None else "does-not-follow", claim)
        if witness is None:
            return False
        slip = slips.named_slip(
            after,
            slips.algebraic(before, self.variables, scope),
            None if dropped is not None else variables,
            scope,
        )
        return refutation("chain-wrong", replace(witness, line=link.line, slip=slip), variables, self.work)


def worked_out(expr: sp.Expr, scope: Scope) -> sp.Expr:
    """Carry out the derivatives, and those integrals and sums that have a closed form."""
    if not expr.has(sp.Derivative, sp.Integral, sp.Sum):
        return expr
    if isinstance(expr, sp.Derivative):
        value = worked_out(expr.expr, scope)
        for x in expr.variables:
            value = derivative(value, x)
        return value
    if not isinstance(expr, sp.Integral | sp.Sum):
        return expr.func(*(worked_out(arg, scope) for arg in expr.args))
    *inner, limits = expr.limits
    if len(limits) != 3:
        raise InputError(f"{expr} needs both its limits.")
    x, low, high = limits
    low, high = worked_out(low, scope), worked_out(high, scope)
    if not is_nonnegative(high - low + int(isinstance(expr, sp.Sum)), scope):
        return expr
    bound, inside = scope.extended(
        x.name, (Domain.interval if isinstance(expr, sp.Integral) else Domain.lattice)(low, high)
    )
    body = worked_out(
        (expr.func(expr.function, *inner) if inner else expr.function).xreplace({x: bound}), inside
    )
    step = integrate(body, [bound], inside)
    return expr.func(body, (bound, low, high)) if step is None or step.conditions else step.output
