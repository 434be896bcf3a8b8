"""The verdict on a step. One meaning that holds makes it correct; it is wrong only if every meaning clearly fails."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from symprior.auditing.context.facts import variable_of
from symprior.auditing.judging import reasons
from symprior.auditing.judging.claims import Claim, Pair, claim_of, pairs
from symprior.auditing.judging.comparing import Comparison, Relation, Trial
from symprior.auditing.judging.steps import Typed, Verdict, unchecked
from symprior.auditing.meaning.ledger import SAMPLES, Meaningless
from symprior.core.choices import Choices, every_way
from symprior.parsing.latex.commands import GREEK

_MOST_MEANINGS = 120
_LITTLE_EFFORT = 70  # for a step that can be confirmed, but not convicted
_APPROXIMATES = re.compile(r"approx|asymptotic|CLT|central limit", re.IGNORECASE)
_TOO_FAR = 0.1  # for ≈


@dataclass(eq=False)
class Meaning:
    pair: Pair
    answers: dict
    comparison: Comparison
    failure: tuple[Trial, frozenset[sp.Symbol]] | str = "void"

    @property
    def claim(self) -> Claim:
        return self.comparison.claim


class Judge:
    def __init__(self, step: Typed) -> None:
        self.step = step
        self.is_proportion = step.sign in ("∝", "~")
        self.meanings: list[Meaning] = []  # those that did not hold
        self.obstacles: list[str] = []  # why some reading has no meaning

    def _all(self) -> Iterator[Meaning]:
        step = self.step

        def one(pair: Pair, choices: Choices) -> Meaning | None:
            claim = claim_of(pair, step.setting, choices, 0)
            if isinstance(claim, Meaningless):
                self.obstacles += [] if choices.answers.get("only new facts") else [str(claim)]
                return None
            return Meaning(pair, choices.answers, Comparison(claim))

        readings = pairs(step.left.readings, step.sign, step.right.readings, step.variables)
        ways = _in_turn(
            [
                every_way(functools.partial(one, pair))
                for pair in itertools.islice(readings, _MOST_MEANINGS + 1)
            ]
        )
        for count, meaning in enumerate(ways):
            if count == _MOST_MEANINGS:
                self.obstacles.append("out of time")
                return
            yield from [meaning] if meaning else []

    def _samples(self, meaning: Meaning) -> Iterator[Comparison]:
        """With data of other lengths too."""
        yield meaning.comparison
        for sample in range(1, SAMPLES if meaning.claim.ledger.sizes else 1):
            claim = claim_of(meaning.pair, self.step.setting, Choices(meaning.answers), sample)
            yield from [Comparison(claim)] if isinstance(claim, Claim) else []

    # Correct

    def confirmed(self) -> Verdict | None:
        tried, effort, step = set(), 0, self.step
        is_hopeless = (
            step.may_be_an_equation or step.sign == ":=" or step.left.is_doubtful or step.right.is_doubtful
        )
        is_hopeless |= step.may_be_a_definition and step.left.readings[0].kind == "name"
        for meaning in self._all():
            is_hopeless |= _is_unknown(meaning.claim)
            if is_hopeless and effort > _LITTLE_EFFORT:
                self.obstacles.append("unknown function")
                break
            is_new = meaning.claim.key not in tried and (self.is_proportion or not meaning.claim.is_lopsided)
            found = self._holds(meaning.comparison) if is_new else None
            effort += 1 + is_new * (8 if meaning.comparison.is_numerical else 1)
            tried.add(meaning.claim.key)
            if found is not None and all(map(self._holds, itertools.islice(self._samples(meaning), 1, None))):
                return Verdict("correct", reasons.confirmation(meaning.comparison, *found))
            self.meanings.append(meaning)
        return None

    def _holds(self, comparison: Comparison) -> tuple[Relation, frozenset[sp.Symbol], bool] | None:
        claim = comparison.claim
        relations: list[Relation] = ["equal"]
        if claim.ledger.has_free_constant:
            relations = ["shifted", "proportional"]
        elif self.is_proportion:
            relations += ["proportional", *(["shifted"] * self.step.is_logarithm)]  # type: ignore[list-item]
        variables = claim.variables or self._likely_variables(claim)
        # 0.5 is seldom short for 0.53, except as an answer.
        rounded = [
            s
            for s, d in claim.ledger.decimals.items()
            if d.digits > 1
            or (
                claim.right.has(s)
                and not claim.right.is_Add
                and len(claim.ledger.decimals.keys() & claim.right.free_symbols) == 1
            )
        ]
        for relation, decimals in itertools.product(relations, dict.fromkeys([(), tuple(rounded)])):
            if (relation == "equal" or variables) and comparison.finding(relation, variables, decimals)[
                0
            ] == "holds":
                return relation, variables, bool(decimals)
        gap = self._gap(comparison)
        return (
            ("equal", variables, True) if self.step.sign == "≈" and gap is not None and gap < 0.01 else None
        )

    @staticmethod
    def _likely_variables(claim: Claim) -> frozenset[sp.Symbol]:
        """With no head to go by: θ, or else all the symbols on the right."""
        nodes = claim.ledger.nodes
        own = frozenset(s for s in claim.right.free_symbols if s in nodes)
        return frozenset(s for s in own if nodes[s].text == "theta") or own

    @staticmethod
    def _gap(comparison: Comparison) -> float | None:
        """Between two numbers, as a share of the larger."""
        claim, point = comparison.claim, comparison.point(0)
        a, b = (
            (None, None)
            if claim.symbols
            else (comparison.value(side, point) for side in (claim.left, claim.right))
        )
        return float(abs(a - b) / max(abs(a), abs(b))) if a and b else None

    # Wrong

    def refuted(self) -> Verdict:
        """Once no meaning has held."""
        step = self.step
        default = "definition" if step.may_be_a_definition else "equation"
        is_derived = any(meaning.claim.is_left_derived for meaning in self.meanings)
        if "matrices" in self.obstacles:
            return unchecked("matrices")
        if (step.may_be_a_definition and not is_derived) or step.may_be_an_equation or step.sign == ":=":
            return unchecked("approximation" if step.sign == "≈" else default)
        if self.obstacles:
            return unchecked(self.obstacles[0])
        if any(_is_unknown(meaning.claim) for meaning in self.meanings):
            return unchecked(default if step.may_be_a_definition else "unknown function")
        if step.left.is_doubtful or step.right.is_doubtful:
            return unchecked("unreadable")
        known = [meaning for meaning in self.meanings if not meaning.claim.ledger.is_opaque]
        alike = [meaning for meaning in known if self._has_like_sides(meaning)]
        witnesses = [meaning for meaning in alike if self._may_convict(meaning)]
        if not witnesses or all(meaning.claim.ledger.has_declined for meaning in alike):
            return unchecked("approximation" if step.sign == "≈" else default)
        failures = {}
        for meaning in (*witnesses, *known):
            if (key := (meaning.claim.key, meaning.claim.ledger.lacks_constant)) not in failures:
                failures[key] = self._failure(meaning)
            failure = meaning.failure = failures[key]
            if isinstance(failure, str) and (
                failure != "void" or (meaning in witnesses and not meaning.claim.ledger.facts)
            ):
                return unchecked(default if failure == "void" else failure)
        return self._conviction([(m, f) for m in witnesses if not isinstance(f := m.failure, str)], default)

    def _conviction(
        self, failures: list[tuple[Meaning, tuple[Trial, frozenset[sp.Symbol]]]], default: str
    ) -> Verdict:
        if not failures:
            return unchecked(default)
        for slip in (
            fact.slip for meaning, _ in failures for fact in meaning.claim.ledger.facts if fact.slip
        ):
            return unchecked(f"carried forward from {reasons.line_of(slip)}")
        if self.step.is_disowned:
            return unchecked("not an equality")
        meaning, (trial, variables) = failures[0]
        return Verdict("wrong", reasons.counterexample(meaning.comparison, trial, variables))

    def _may_convict(self, meaning: Meaning) -> bool:
        claim = meaning.claim
        if claim.ledger.is_weak or (self.step.may_be_a_definition and not claim.is_left_derived):
            return False
        if any(fact.is_law for fact in claim.ledger.facts) and _APPROXIMATES.search(self.step.words):
            return False
        return self.step.sign != "≈" or not (claim.symbols or claim.ledger.sizes or claim.ledger.facts)

    def _has_like_sides(self, meaning: Meaning) -> bool:
        """If one side has a symbol that the other lacks, the author may have given it a value."""
        claim, comparison = meaning.claim, meaning.comparison
        if self.is_proportion or (claim.ledger.lacks_constant and claim.variables):
            varying = [
                {self._source(claim, s) for s in claim.variables & side.free_symbols}
                for side in (claim.left, claim.right)
            ]
            extra = {self._source(claim, s) for s in claim.symbols - claim.left.free_symbols}
            lost = {self._source(claim, s) for s in claim.symbols - claim.right.free_symbols}
            mine = [
                {self._source(claim, s) for s in side.free_symbols & claim.symbols}
                for side in (claim.left, claim.right)
            ]
            # A symbol that enters the kernel from nowhere abbreviates something, and one that leaves it was given a value.
            strangers = [
                s
                for s in claim.symbols - claim.variables
                if self._source(claim, s) in (extra - mine[0]) | (lost - mine[1])
            ]
            return varying[0] == varying[1] and not any(
                comparison.shapes(s, claim.variables) for s in strangers
            )
        sources = [
            {self._source(claim, s) for s in side.free_symbols & claim.symbols}
            for side in (claim.left, claim.right)
        ]
        odd = [s for s in claim.symbols if self._source(claim, s) in sources[0] ^ sources[1]]
        is_same = not any(comparison.depends(side, s) for s in odd for side in (claim.left, claim.right))
        return is_same and claim.sizes[0] == claim.sizes[1]

    def _source(self, claim: Claim, symbol: sp.Symbol) -> str:
        """The array, for an entry."""
        node = claim.ledger.nodes[symbol]
        return node.text if node.text in self.step.setting.shape.arrays and node.args else symbol.name

    def _failure(self, meaning: Meaning) -> tuple[Trial, frozenset[sp.Symbol]] | str:
        """A counterexample; or else "void", or the reason for letting the step pass."""
        found: tuple[Trial, frozenset[sp.Symbol]] | str = "void"
        loose = replace(meaning.claim, domains=meaning.claim.sure_domains)  # a stated range may be an old one
        for comparison in (
            *self._samples(meaning),
            *([Comparison(loose)] if loose.key != meaning.claim.key else []),
        ):
            claim, rounded = comparison.claim, tuple(comparison.claim.ledger.decimals)
            if self._is_a_rough_answer(comparison):
                return "approximation"
            for relation, variables, is_shown in self._tests(claim):
                finding, trial = comparison.finding(relation, variables, rounded, is_thorough=True)
                if finding == "holds" or (finding == "mixed" and not (claim.is_local and is_shown)):
                    return "equation" if finding == "mixed" else "approximation"
                if trial is not None and is_shown and found == "void":
                    found = (trial, variables) if comparison is meaning.comparison else found
        return found

    def _is_a_rough_answer(self, comparison: Comparison) -> bool:
        """As 333 is for 1000/3, and 1200 for 1234.5."""
        gap, right = self._gap(comparison), comparison.claim.right
        if self.step.sign == "≈":
            return gap is None or gap <= _TOO_FAR
        left = comparison.value(comparison.claim.left, comparison.point(0)) if gap is not None else None
        if left is None or not (
            right.is_Integer or ((right * 100).is_Integer and self.step.right.readings[0].kind == "percent")
        ):
            return False
        unit = (
            sp.Rational(1, 100)
            if self.step.right.readings[0].kind == "percent"
            else 10 ** (len(str(right)) - len(str(right).rstrip("0")))
        )
        is_whole = abs(left - round(left)) < 1e-9
        return (
            abs(left - float(right)) < float(unit) and gap < _TOO_FAR and not (is_whole and abs(right) < 1000)
        )

    def _tests(self, claim: Claim) -> Iterator[tuple[Relation, frozenset[sp.Symbol], bool]]:
        """All that must fail: the step as it stands, which is shown, and then each customary liberty."""
        step, nodes = self.step, claim.ledger.nodes
        own = sorted((s for s in claim.right.free_symbols if s in nodes), key=str)
        sets = [claim.variables] if claim.variables else [frozenset([s]) for s in own]
        drops_a_factor = self.is_proportion or "∝" in step.earlier_signs or claim.ledger.lacks_constant
        if not drops_a_factor or not sets:
            yield "equal", frozenset(), not self.is_proportion
        has_logs = claim.left.has(sp.log) or claim.right.has(sp.log)
        for variables in sets:
            if drops_a_factor:
                yield "proportional", variables, True
            if step.is_logarithm or claim.ledger.lacks_term or (has_logs and drops_a_factor):
                yield "affine" if self.is_proportion else "shifted", variables, False
        parameters = frozenset(
            s for s in claim.symbols - claim.variables if variable_of(nodes[s]).stem in (*GREEK, "p")
        )
        is_a_density = re.search("densit|pdf|pmf", step.setting.sentence)
        if (
            claim.is_left_derived
            and claim.variables
            and not drops_a_factor
            and not step.earlier_signs
            and not is_a_density
        ):
            # A density may be given as a likelihood, or as a bare kernel.
            is_kernel = claim.right.as_independent(*claim.variables, as_Add=False)[0] == 1
            yield from [("proportional", claim.variables, False)] if is_kernel else []
            is_of_data = len(step.variables) > 1
            yield from [("proportional", parameters, False)] if is_of_data and parameters else []


def _is_unknown(claim: Claim) -> bool:
    """Though all that the notes have lately said was put to use."""
    return claim.ledger.is_opaque and not (claim.ledger.has_declined or claim.ledger.is_stale)


def _in_turn(sources: list[Iterator[Meaning | None]]) -> Iterator[Meaning | None]:
    while sources:
        for source in list(sources):
            try:
                yield next(source)
            except StopIteration:
                sources.remove(source)
