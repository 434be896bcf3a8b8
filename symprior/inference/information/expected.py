"""The Fisher information of one formula, as an expectation."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from symprior.algebra.conditions import parts_of, positive_parts
from symprior.algebra.identities import are_equal
from symprior.algebra.products import product
from symprior.algebra.tidy import size, tidy, tidy_kernel
from symprior.analysis.statistics import constant_beyond
from symprior.calculus.absolute import integrate_signed
from symprior.calculus.checked import confirm
from symprior.calculus.integration import integrate
from symprior.calculus.mass import Mass, total_mass
from symprior.core import build, clock
from symprior.core.arrays import Blocks
from symprior.core.claims import ByTheorem, Equal, Provided
from symprior.core.contents import has
from symprior.core.display import Expectation, Held, Label, Partial, Relation, number_or_matrix, plain
from symprior.core.errors import InputError, UndecidedError
from symprior.core.integrals import unevaluated
from symprior.core.joint import Sampling
from symprior.core.record import Finding, Lemma
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import (
    Linear,
    differentiated,
    in_order,
    log_terms,
    terms_of,
)
from symprior.inference.information.regularity import (
    establish_regularity,
)
from symprior.probability.validity import checked_density

Method = Literal["auto", "score", "hessian", "both"]
Pair = tuple[sp.Symbol, sp.Symbol]
_MOST_ENTRIES_IN_A_LECTURE = 6
_PATIENCE = 18_000  # ticks for all the searches that fail: about a second
_BRIEF_SEARCH = 800  # enough for a master after a move or two


@dataclass(frozen=True)
class Information:
    matrix: sp.ImmutableMatrix
    name: Label
    conditions: tuple[sp.Basic, ...]
    is_shown_finite: bool  # and not only found so numerically
    blocks: Blocks | None = None  # where a parameter is an array; `matrix` then has its typical entries


def of_the_sample(matrix: sp.ImmutableMatrix, model: Sampling, run: Run) -> tuple[sp.ImmutableMatrix, Label]:
    """From the information of one observation."""
    if (n := model.size) is None:
        return matrix, model.information
    name, matrix = Label.named("information", model.parameters, index=[n]), tidy(n * matrix, run.context)
    claim = Equal(number_or_matrix(matrix), name, n * model.information)
    run.add("sample-information", claim, shows_source=True, size=n)
    return matrix, name


def of_one_formula(model: Sampling, run: Run, method: Method) -> Information:
    density = checked_density(model, run)
    regularity = establish_regularity(density, model, run)
    if not regularity.is_smooth and method in ("hessian", "both"):
        raise InputError(
            'The density has a moving kink, where the Hessian form is wrong. Use method="score".'
        )
    return _Derivation(model, density, run).derive(
        method if regularity.is_smooth else "score", parts_of(regularity.condition)
    )


def entry_name(pair: Pair, model: Sampling) -> Label:
    return model.information if len(model.parameters) == 1 else Label.named("entry", index=pair)


def assembled(entries: dict[Pair, sp.Expr], model: Sampling, run: Run) -> sp.ImmutableMatrix:
    """The matrix, with its line if it has several entries."""
    pairs = [[(a, b) if (a, b) in entries else (b, a) for b in model.parameters] for a in model.parameters]
    matrix = sp.ImmutableMatrix(len(pairs), len(pairs), [entries[pair] for row in pairs for pair in row])
    if matrix.rows > 1:
        names = sp.ImmutableMatrix([[entry_name(pair, model) for pair in row] for row in pairs])
        run.add("assemble", Equal(matrix, model.information, names))
    return matrix


class _Derivation:
    def __init__(self, model: Sampling, density: sp.Expr, run: Run) -> None:
        self.model, self.density, self.run = model, density, run
        self.parameters, self.data = model.parameters, model.data
        self.pairs = list(itertools.combinations_with_replacement(self.parameters, 2))
        self.brief = len(self.pairs) > _MOST_ENTRIES_IN_A_LECTURE
        self.lemmas: dict[sp.Expr, Lemma | None] = {}
        ticks = _PATIENCE // 4 if self._has_no_closed_mass() else _PATIENCE
        self.patience = clock.Patience(ticks, _BRIEF_SEARCH)
        self.patience_with_masses = clock.Patience(ticks // 3, _BRIEF_SEARCH)
        self.is_shown_finite = True
        self.needed: list[sp.Basic] = []  # by the expectations that were used
        self.scores: dict[sp.Symbol, Linear] = {}
        self.log_likelihood = Label.named("log-likelihood", self.parameters)

    def _has_no_closed_mass(self) -> bool:
        """A mean is then unlikely to have one. The search was made, and is remembered, unless the model is derived."""
        was_tried = bool(self.data) and not self.model.is_derived
        return was_tried and integrate(self.density, self.data, self.run.context) is None

    def derive(self, method: Method, regular_if: tuple[sp.Basic, ...]) -> Information:
        run = self.run
        self._differentiate()
        entries = {pair: self._entry(pair, method) for pair in self.pairs}
        finite_if = self._where_finite(entries)
        conditions = parts_of(*regular_if, *finite_if)
        self._cross_check(entries, conditions)
        matrix, name = assembled(entries, self.model, run), self.model.information
        if matrix.rows == 1 and (finite_if or has(matrix, sp.Integral, sp.Sum)):
            run.add("result", Equal(matrix[0], name, name))  # an argument for convergence has come between
        elif matrix.rows == 1:
            run.end_with(run.line(name))
        matrix, name = of_the_sample(matrix, self.model, run)
        return Information(matrix, name, conditions, self.is_shown_finite)

    def _differentiate(self) -> None:
        run, context = self.run, self.run.context
        terms = log_terms(self.density, self.parameters, self.data, context)
        run.add("take-logs", Equal(in_order(terms), self.log_likelihood, build.call(sp.log, self.model.name)))
        for theta in self.parameters:
            self.scores[theta] = differentiated(terms, theta, self.data, context)
            claim = Equal(
                in_order(terms_of(self.scores[theta])),
                self._score(theta),
                Partial(self.log_likelihood, theta),
            )
            run.add("differentiate", claim, minor=self.brief)

    def _score(self, *by: sp.Symbol) -> Label:
        return Label.named("slope", self.parameters, index=by)

    def _name(self, pair: Pair) -> Label:
        return entry_name(pair, self.model)

    def _entry(self, pair: Pair, method: Method) -> sp.Expr:
        context = self.run.context
        curvature, splits = None, True
        if method != "score":
            curvature = differentiated(terms_of(self.scores[pair[0]]), pair[1], self.data, context)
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
            if not are_equal(values[0], values[1], context):
                raise UndecidedError("The two definitions of the information were not shown to agree.")
            self.run.add(
                "definitions-agree",
                Equal(values[0], self._name(pair), self._name(pair)),
                minor=self.brief,
            )
        return values[0]

    def _all_closed(self, linear: Linear) -> bool:
        """Whether every statistic has its expectation in closed form; a sum's terms must hold always."""
        lemmas = (self._lemma(statistic) for statistic in linear if statistic != 1)
        return all(lemma is not None and not (lemma.conditions and len(linear) > 1) for lemma in lemmas)

    def _as_one_term(self, pair: Pair) -> Linear:
        coefficient, statistic = tidy_kernel(self._square(pair), self.data, self.run.context)
        return {statistic: coefficient}

    def _lemma(self, statistic: sp.Expr) -> Lemma | None:
        if statistic not in self.lemmas:
            context = self.run.context
            search = functools.partial(integrate_signed, statistic, self.density, self.data, context)
            integral = None if statistic == 1 else self.patience.within(search)
            if integral is None:
                self.lemmas[statistic] = None if statistic == 1 else self._from_the_scores(statistic)
                return self.lemmas[statistic]
            claim = Equal(
                tidy(integral.output, context), source=Expectation(statistic), conditions=integral.conditions
            )
            self.lemmas[statistic] = Finding("expectation", claim, context, lemmas=(integral,))
        return self.lemmas[statistic]

    def _from_the_scores(self, statistic: sp.Expr) -> Lemma | None:
        """Every score has mean 0, which gives the mean of anything that is a combination of scores."""
        scores = [sp.Add(*terms_of(score)) for score in self.scores.values()]
        mean = constant_beyond(statistic, scores, self.data, self.run.context)
        claim = ByTheorem(mean, source=Expectation(statistic), theorem="mean-score")
        return None if mean is None else Finding("score-mean", claim, self.run.context)

    def _by_hessian(self, pair: Pair, curvature: Linear) -> sp.Expr:
        second = self._score(*pair)
        claim = Equal(in_order(terms_of(curvature)), second, Partial(self._score(pair[0]), pair[1]))
        self.run.add("differentiate-again", claim, minor=True)
        negated = {statistic: tidy(build.neg(c), self.run.context) for statistic, c in curvature.items()}
        definition = build.neg(Expectation(second))
        is_random = any(statistic != 1 for statistic in negated)
        value = Expectation(in_order(terms_of(negated))) if is_random else in_order(terms_of(negated))
        rule = "negative-hessian" if is_random else "constant-hessian"
        self.run.add(
            rule, Equal(value, self._name(pair), definition), definition=definition, minor=self.brief
        )
        return self._expect(negated) if is_random else plain(value)

    def _compact(self, theta: sp.Symbol) -> Linear:
        """A score as one term, such as (y - np)/(p(1 - p)), where that is no longer."""
        context, whole = self.run.context, sp.Add(*terms_of(self.scores[theta]))
        if len(self.scores[theta]) > 1 and not has(whole, sp.Function):
            coefficient, statistic = tidy_kernel(whole, self.data, context)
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
        return {s: tidy(c, self.run.context) for s, c in found.items() if product(c, self.run.context).number}

    def _by_score(self, pair: Pair, splits: bool) -> sp.Expr:
        run, expanded = self.run, self._squared(pair)
        first, second = (Held(in_order(terms_of(self._compact(theta)))) for theta in pair)
        definition = Expectation(self._score(pair[0]) * self._score(pair[1]))
        claim = Equal(Expectation(first * second), self._name(pair), definition)
        run.add("squared-score", claim, definition=definition, minor=self.brief)
        if not (splits and self._all_closed(expanded)):
            expanded = self._as_one_term(pair)
        if len(expanded) > 1:
            run.add("expand-square", Equal(Expectation(in_order(terms_of(expanded)))), minor=self.brief)
        return self._expect(expanded)

    def _expect(self, linear: Linear) -> sp.Expr:
        """Put in each statistic's expectation, and only then cancel."""
        run, context = self.run, self.run.context
        values, facts, lemmas = {}, [], []
        for statistic in linear:
            if statistic == 1:
                continue
            if (lemma := self._lemma(statistic)) is None:
                constant, kernel = tidy_kernel(statistic * self.density, self.data, context)
                values[statistic] = constant * unevaluated(kernel, self.data, context)
                continue
            values[statistic] = lemma.output
            facts.append(Relation(lemma.claim.source, "=", lemma.output))
            lemmas.append(lemma)
        self.needed += (condition for lemma in lemmas for condition in lemma.conditions)
        is_closed = len(facts) == len(values)
        substituted = in_order(build.mul(c, Held(values[s])) if s != 1 else c for s, c in linear.items())
        rule = "expect" if is_closed and facts else "no-closed-form" if values else "no-data"
        total = run.add(rule, Equal(substituted), because=lemmas, facts=tuple(facts), minor=self.brief).output
        value = tidy(total, context) if is_closed else total
        if value != total or len(linear) > 1 or not is_closed or size(substituted) > size(value) + 1:
            rule = "cancel-and-add" if len(linear) > 1 else "cancel"
            run.add(rule, Equal(value), minor=self.brief or not is_closed)
        return value

    def _square(self, pair: Pair) -> sp.Expr:
        return sp.Mul(*(sp.Add(*terms_of(self.scores[theta])) for theta in pair))

    def _mass_of_the_square(self, theta: sp.Symbol) -> Mass | None:
        """None if it is not decided. In several variables that takes integrals, which may be hopeless."""
        integrand = self._square((theta, theta)) * self.density
        search = functools.partial(total_mass, integrand, self.data, self.run.context, value=False)
        try:
            return search() if len(self.data) == 1 else self.patience_with_masses.within(search)
        except UndecidedError:
            return None

    def _where_finite(self, entries: dict[Pair, sp.Expr]) -> tuple[sp.Basic, ...]:
        """Raise if the information is infinite. By Cauchy and Schwarz the diagonal decides."""
        run, context = self.run, self.run.context
        needed, finite = self.needed, []
        doubtful = [t for t in self.parameters if needed or entries[t, t].has(sp.Integral, sp.Sum)]
        for theta in doubtful:
            if (mass := self._mass_of_the_square(theta)) is None:
                self.is_shown_finite &= not entries[theta, theta].has(sp.Integral, sp.Sum)
                continue  # an unevaluated entry must then pass the numerical check
            run.show(mass.comparisons, minor=mass.condition is sp.true)
            if mass.condition is sp.false:
                step = run.add("infinite-information", mass.claim, because=mass.grounds, parameter=theta)
                message = f"The information in {theta} is infinite: its integral diverges{mass.place}."
                raise run.impossible("infinite", message, [step])
            needed += mass.conditions
            finite.append(run.establish(mass.claim, mass.grounds))
        conditions = parts_of(sp.And(*needed))
        if conditions:
            run.add("finite-if", Provided(sp.And(*conditions)), because=finite)
            run.context = context.assuming(*positive_parts(conditions))
        return conditions

    def _cross_check(self, entries: dict[Pair, sp.Expr], conditions: tuple[sp.Basic, ...]) -> None:
        """Always against the squared score, and with E[score] = 0, whichever definition was used."""
        scores = {theta: build.add(*terms_of(score)) for theta, score in self.scores.items()}
        claimed = dict.fromkeys(scores.values(), sp.S.Zero)
        claimed |= {sp.Mul(scores[a], scores[b], evaluate=False): value for (a, b), value in entries.items()}
        compared = confirm(self.density, self.data, claimed, self.run, conditions)
        if not compared and any(has(value, sp.Integral, sp.Sum) for value in entries.values()):
            raise UndecidedError(
                "The information has no closed form here, and could not be evaluated numerically."
            )
