"""Fisher information."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim, Step
from symprior.base.display import Expectation, Held, Label, Partial, Relation, plain
from symprior.base.errors import InputError, UndecidedError
from symprior.base.integrals import ranges_of, unevaluated
from symprior.base.numeric.crosscheck import cross_check
from symprior.base.work import Work, working
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.mass import total_mass
from symprior.inference.log_likelihood import (
    Linear,
    constant_beyond,
    differentiated,
    in_order,
    log_terms,
    terms_of,
)
from symprior.inference.regularity import establish_regularity, require_data_and_continuous_parameters
from symprior.probability.model import Model
from symprior.probability.results import Result
from symprior.probability.totals import note_cross_check
from symprior.probability.validity import checked_density

Method = Literal["auto", "score", "hessian", "both"]
Pair = tuple[sp.Symbol, sp.Symbol]
_MOST_ENTRIES_IN_A_LECTURE = 6


def fisher_information(
    model: Model, *, method: Method = "auto", time_limit: float = DEFAULT_TIME_LIMIT
) -> Result:
    """The information in the model's parameters: a scalar for one, a matrix for several.

    `method` picks the definition: "score" is E[(∂ℓ)²], "hessian" is −E[∂²ℓ], and "both" shows that
    they agree. By default the Hessian is used unless the density has a moving kink.
    """
    with working("fisher", time_limit) as work:
        return Result.of(work, derive_information(model, work, method).conditions)


@dataclass(frozen=True)
class Information:
    matrix: sp.ImmutableMatrix
    name: Label
    conditions: tuple[sp.Basic, ...]
    is_shown_finite: bool  # and not only found so numerically


def derive_information(model: Model, work: Work, method: Method = "auto") -> Information:
    require_data_and_continuous_parameters(model, "Fisher information")
    if method not in ("auto", "score", "hessian", "both"):
        raise InputError(f'method must be "auto", "score", "hessian" or "both", not {method!r}.')
    key, start = ("information", model.formula, model.parameters, model.size, method), len(work.steps)
    if key not in model.scope.memo:  # a prior, a bound and a check of invariance all start from here
        model.scope.memo[key] = _afresh(model, work, method), work.steps[start:], work.scope
    information, work.steps[start:], work.scope = model.scope.memo[key]
    return information


def _afresh(model: Model, work: Work, method: Method) -> Information:
    work.scope = model.scope
    density = checked_density(model, work)
    regularity = establish_regularity(density, model, work)
    if not regularity.is_smooth and method in ("hessian", "both"):
        raise InputError(
            'The density has a moving kink, where the Hessian form is wrong. Use method="score".'
        )
    return _Derivation(model, density, work).run(
        method if regularity.is_smooth else "score", regularity.conditions
    )


class _Derivation:
    def __init__(self, model: Model, density: sp.Expr, work: Work) -> None:
        self.model, self.density, self.work = model, density, work
        self.parameters, self.data = model.parameters, model.observables
        self.pairs = list(itertools.combinations_with_replacement(self.parameters, 2))
        self.brief = len(self.pairs) > _MOST_ENTRIES_IN_A_LECTURE
        self.lemmas: dict[sp.Expr, Step | None] = {}
        self.is_shown_finite = True
        self.shown: set[sp.Expr] = set()
        self.scores: dict[sp.Symbol, Linear] = {}
        self.log_likelihood = Label.named("log-likelihood", self.parameters)

    def run(self, method: Method, regular_if: tuple[sp.Basic, ...]) -> Information:
        work = self.work
        self._differentiate()
        entries = {pair: self._entry(pair, method) for pair in self.pairs}
        conditions = tuple(dict.fromkeys((*regular_if, *self._where_finite(entries))))
        self._cross_check(entries, conditions)
        matrix = sp.ImmutableMatrix(
            [[entries.get((a, b), entries.get((b, a))) for b in self.parameters] for a in self.parameters]
        )
        name = Label.named("information", self.parameters)
        if matrix.rows > 1:
            names = [
                [self._name((a, b) if (a, b) in entries else (b, a)) for b in self.parameters]
                for a in self.parameters
            ]
            work.add("assemble", Claim("equal", matrix, name, sp.ImmutableMatrix(names)))
        if (n := self.model.size) is not None:
            one, name = name, Label.named("information", self.parameters, index=[n])
            matrix = tidy(n * matrix, work.scope)
            work.add(
                "sample-information",
                Claim("equal", matrix if matrix.rows > 1 else matrix[0], name, n * one, show_source=True),
                size=n,
            )
        return Information(matrix, name, conditions, self.is_shown_finite)

    def _differentiate(self) -> None:
        work, scope = self.work, self.work.scope
        terms = log_terms(self.density, self.parameters, self.data, scope)
        work.add("take-logs", Claim("equal", in_order(terms), self.log_likelihood, sp.log(self.model.name)))
        for theta in self.parameters:
            self.scores[theta] = differentiated(terms, theta, self.data, scope)
            claim = Claim(
                "equal",
                in_order(terms_of(self.scores[theta])),
                self._score(theta),
                Partial(self.log_likelihood, theta),
            )
            work.add("differentiate", claim, minor=self.brief)

    def _score(self, *by: sp.Symbol) -> Label:
        return Label.named("slope", self.parameters, index=by)

    def _name(self, pair: Pair) -> Label:
        return (
            Label.named("information", self.parameters)
            if len(self.pairs) == 1
            else Label.named("entry", index=pair)
        )

    def _entry(self, pair: Pair, method: Method) -> sp.Expr:
        scope = self.work.scope
        curvature, splits = None, True
        if method != "score":
            curvature = differentiated(terms_of(self.scores[pair[0]]), pair[1], self.data, scope)
            if method == "auto" and not self._all_closed(curvature):
                splits = False  # the terms of the squared score would fare no better
                if len(curvature.keys() - {1}) > 1 or self._all_closed(self._as_one_term(pair)):
                    curvature = None
        values = []
        if curvature is not None:
            values.append(self._by_hessian(pair, curvature))
        if curvature is None or method == "both":
            values.append(self._by_score(pair, splits))
        if len(values) == 2:
            if not are_equal(values[0], values[1], scope):
                raise UndecidedError("The two definitions of the information were not shown to agree.")
            self.work.add(
                "definitions-agree",
                Claim("equal", values[0], self._name(pair), self._name(pair)),
                minor=self.brief,
            )
        return values[0]

    def _all_closed(self, linear: Linear) -> bool:
        """Whether every statistic has its expectation in closed form; a sum's terms must hold always."""
        lemmas = (self._lemma(statistic) for statistic in linear if statistic != 1)
        return all(lemma is not None and not (lemma.conditions and len(linear) > 1) for lemma in lemmas)

    def _as_one_term(self, pair: Pair) -> Linear:
        coefficient, statistic = tidy_kernel(self._square(pair), self.data, self.work.scope)
        return {statistic: coefficient}

    def _lemma(self, statistic: sp.Expr) -> Step | None:
        if statistic not in self.lemmas:
            scope = self.work.scope
            integral = None if statistic == 1 else integrate_signed(statistic, self.density, self.data, scope)
            if integral is None:
                self.lemmas[statistic] = None if statistic == 1 else self._from_the_scores(statistic)
                return self.lemmas[statistic]
            self.lemmas[statistic] = Step(
                "expectation",
                Claim("equal", tidy(integral.output, scope), source=Expectation(statistic)),
                scope,
                substeps=(integral,),
                conditions=integral.conditions,
            )
        return self.lemmas[statistic]

    def _from_the_scores(self, statistic: sp.Expr) -> Step | None:
        """Every score has mean 0, which gives the mean of anything that is a combination of scores."""
        scores = [sp.Add(*terms_of(score)) for score in self.scores.values()]
        mean = constant_beyond(statistic, scores, self.data, self.work.scope)
        claim = Claim("equal", mean, source=Expectation(statistic))
        return None if mean is None else Step("score-mean", claim, self.work.scope)

    def _by_hessian(self, pair: Pair, curvature: Linear) -> sp.Expr:
        second = self._score(*pair)
        claim = Claim("equal", in_order(terms_of(curvature)), second, Partial(self._score(pair[0]), pair[1]))
        self.work.add("differentiate-again", claim, minor=True)
        negated = {statistic: tidy(-c, self.work.scope) for statistic, c in curvature.items()}
        definition = -Expectation(second)
        is_random = any(statistic != 1 for statistic in negated)
        value = Expectation(in_order(terms_of(negated))) if is_random else in_order(terms_of(negated))
        rule = "negative-hessian" if is_random else "constant-hessian"
        self.work.add(
            rule, Claim("equal", value, self._name(pair), definition), definition=definition, minor=self.brief
        )
        return self._expect(negated) if is_random else plain(value)

    def _compact(self, theta: sp.Symbol) -> Linear:
        """A score as one term, such as (y - np)/(p(1 - p)), where that is no longer."""
        scope, whole = self.work.scope, sp.Add(*terms_of(self.scores[theta]))
        if len(self.scores[theta]) > 1 and not whole.has(sp.Function):
            coefficient, statistic = tidy_kernel(whole, self.data, scope)
            if size(coefficient * statistic) <= size(whole) + 3:
                return {statistic: coefficient}
        return self.scores[theta]

    def _squared(self, pair: Pair) -> Linear:
        first, second = (self._compact(theta) for theta in pair)
        found: Linear = {}
        for (s, c), (t, d) in itertools.product(first.items(), second.items()):
            statistic = (s * t).replace(
                lambda e: e.is_Pow and isinstance(e.base, sp.sign) and e.exp == 2, lambda _: sp.S.One
            )
            found[statistic] = found.get(statistic, sp.S.Zero) + c * d
        return {s: tidy(c, self.work.scope) for s, c in found.items() if product(c, self.work.scope).number}

    def _by_score(self, pair: Pair, splits: bool) -> sp.Expr:
        work, expanded = self.work, self._squared(pair)
        first, second = (Held(in_order(terms_of(self._compact(theta)))) for theta in pair)
        definition = Expectation(self._score(pair[0]) * self._score(pair[1]))
        claim = Claim("equal", Expectation(first * second), self._name(pair), definition)
        work.add("squared-score", claim, definition=definition, minor=self.brief)
        if not (splits and self._all_closed(expanded)):
            expanded = self._as_one_term(pair)
        if len(expanded) > 1:
            work.add(
                "expand-square", Claim("equal", Expectation(in_order(terms_of(expanded)))), minor=self.brief
            )
        return self._expect(expanded)

    def _expect(self, linear: Linear) -> sp.Expr:
        """Put in each statistic's expectation, and only then cancel."""
        work, scope = self.work, self.work.scope
        values, facts, lemmas = {}, [], []
        for statistic in linear:
            if statistic == 1:
                continue
            if (lemma := self._lemma(statistic)) is None:
                constant, kernel = tidy_kernel(statistic * self.density, self.data, scope)
                values[statistic] = constant * unevaluated(kernel, self.data, scope)
                continue
            values[statistic] = lemma.output
            facts.append(Relation(lemma.claim.source, "=", lemma.output))
            if statistic not in self.shown:
                self.shown.add(statistic)
                lemmas.append(lemma)
        is_closed = len(facts) == len(values)
        substituted = in_order(c * Held(values[s]) if s != 1 else c for s, c in linear.items())
        rule = "expect" if is_closed and facts else "no-closed-form" if values else "no-data"
        total = work.add(
            rule, Claim("equal", substituted), substeps=lemmas, facts=tuple(facts), minor=self.brief
        )
        value = tidy(total, scope) if is_closed else total
        if value != total or len(linear) > 1 or not is_closed or size(substituted) > size(value) + 1:
            rule = "cancel-and-add" if len(linear) > 1 else "cancel"
            work.add(rule, Claim("equal", value), minor=self.brief or not is_closed)
        return value

    def _square(self, pair: Pair) -> sp.Expr:
        return sp.Mul(*(sp.Add(*terms_of(self.scores[theta])) for theta in pair))

    def _where_finite(self, entries: dict[Pair, sp.Expr]) -> tuple[sp.Basic, ...]:
        """Raise if the information is infinite. By Cauchy and Schwarz the diagonal decides."""
        work, scope = self.work, self.work.scope
        needed = dict.fromkeys(c for s in self.shown if (lemma := self.lemmas[s]) for c in lemma.conditions)
        doubtful = [t for t in self.parameters if needed or entries[t, t].has(sp.Integral, sp.Sum)]
        for theta in doubtful:
            try:
                mass = total_mass(self._square((theta, theta)) * self.density, self.data, scope, value=False)
            except UndecidedError:
                self.is_shown_finite &= not entries[theta, theta].has(sp.Integral, sp.Sum)
                continue  # an unevaluated entry must then pass the numerical check
            work.include(mass.comparisons, minor=mass.condition is sp.true)
            if mass.condition is sp.false:
                work.remark("infinite-information", parameter=theta)
                where = f" as {mass.culprit.variable} tends to {mass.culprit.point}" if mass.culprit else ""
                raise work.impossible(
                    "infinite", f"The information in {theta} is infinite: its integral diverges{where}."
                )
            needed.update(dict.fromkeys(mass.conditions))
        conditions = tuple(c for c in sp.And.make_args(sp.And(*needed)) if c is not sp.true)
        if conditions:
            work.remark("finite-if", condition=sp.And(*conditions))
            work.scope = scope.assuming(*positive_parts(conditions))
        return conditions

    def _cross_check(self, entries: dict[Pair, sp.Expr], conditions: tuple[sp.Basic, ...]) -> None:
        """Always against the squared score, and with E[score] = 0, whichever definition was used."""
        scope = self.work.scope
        scores = {theta: sp.Add(*terms_of(score)) for theta, score in self.scores.items()}
        claimed = dict.fromkeys(scores.values(), sp.S.Zero)
        claimed |= {sp.Mul(scores[a], scores[b], evaluate=False): value for (a, b), value in entries.items()}
        compared = cross_check(
            self.density, ranges_of(self.data, scope), claimed, scope, conditions, is_density=True
        )
        if not compared and any(value.has(sp.Integral, sp.Sum) for value in entries.values()):
            raise UndecidedError(
                "The information has no closed form here, and could not be evaluated numerically."
            )
        last = (
            self.work.steps.pop()
            if len(self.pairs) == 1 and self.work.steps[-1].claim.value is not None
            else None
        )
        note_cross_check(compared, self.work)
        if last is not None:
            self.work.steps.append(last)
        elif len(self.pairs) == 1:
            name = self._name(self.pairs[0])
            self.work.add("result", Claim("equal", entries[self.pairs[0]], name, name))
