"""Records whose every line follows from the last, and which still do not answer their question."""

from dataclasses import replace

import pytest
import sympy as sp
from tampering import altered, under_the_question_of, with_claim, with_steps

from symprior import (
    Density,
    DoesNotExistError,
    Model,
    change_variables,
    check_answer,
    check_invariance,
    check_proper,
    check_steps,
    conjugate_prior,
    evidence,
    fisher_information,
    maximum_entropy,
    posterior,
    predictive,
    reference_prior,
)
from symprior.core import moves
from symprior.core.claims import (
    Assume,
    Decision,
    Define,
    Equal,
    HasDensity,
    HasLaw,
    HasValue,
    Integral,
    Sign,
    Varies,
)
from symprior.core.display import NamedLaw
from symprior.core.domains import HALF_LINE, Domain
from symprior.core.record import Step

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
POISSON = Model("x ~ Poisson(t)", params="t")


def status(derivation):
    return derivation.verify(time_limit=60).status


@pytest.mark.parametrize(
    ("derive", "asked", "worked"),
    [
        (lambda s: check_proper(Density("exp(-a x)", over="x > 0", known=s)), "a real", "a > 0"),
        (lambda s: check_proper(Density("exp(-a x)", over="x > 0", known=s)), "a >= 0", "a > 0"),
        (lambda s: check_proper(Density("x^(-a)", over="x > 1", known=s)), "0 < a < 1", "a > 1"),
        (lambda s: Density("x^(-a)", over="x > 1", known=s).mean(), "a > 1", "a > 2"),
        (lambda s: Density("|a|", over="0 < x < 1", known=s).mass(), "a real", "a > 0"),
        (lambda s: Density("x exp(-x)", over=s).mode(), "x > 0", "x > 2"),
        (lambda s: Density("x exp(-x)", over=s).mode(), "x in 0..oo", "x > 0"),
        (lambda s: maximum_entropy(over=s, constraints="x = 2"), "x > 0", "x > 1"),
    ],
)
def test_working_for_other_ranges(derive, asked, worked):
    assert status(derive(worked).derivation) == "proved"
    assert status(under_the_question_of(derive(asked).derivation, derive(worked).derivation)) == "refuted"


def test_a_line_that_holds_in_one_case_only():
    derivation = Density("exp(-x)", over="x > 0", known="c real").mean("|c| x").derivation
    *steps, answer = derivation.steps
    line = steps[answer.premises[-1]]
    c = line.context.named["c"]
    steps[line.id] = replace(
        line, context=line.context.narrowed(c, HALF_LINE), claim=replace(line.claim, value=c)
    )
    assert status(with_steps(derivation, [*steps, replace(answer, claim=HasValue(c, ()))])) == "refuted"


@pytest.mark.parametrize("has_premises", [True, False])
@pytest.mark.parametrize("kind", [Define, Equal])
@pytest.mark.parametrize(
    ("derive", "asked", "worked"),
    [
        (lambda prior: posterior(BINOMIAL, prior), "Beta(2, 2)", "Beta(5, 1)"),
        (lambda formula: Density(formula, over="0 < x < 1").mean(), "x", "x^2"),
        (lambda law: fisher_information(Model(law, params="t")), "x ~ Normal(t, 1)", "x ~ Normal(t, sd=2)"),
    ],
)
def test_a_given_density_cannot_be_defined_away(derive, asked, worked, kind, has_premises):
    forged = under_the_question_of(derive(asked).derivation, derive(worked).derivation)
    steps = list(forged.steps)
    given = [step for step in steps if isinstance(step.claim, Assume)][-1]
    claim = kind(given.claim.value, given.claim.name)
    steps[given.id] = replace(given, claim=claim, premises=given.premises if has_premises else ())
    assert status(with_steps(forged, steps)) == "refuted"


def test_the_answer_to_an_included_question():
    asked = fisher_information(POISSON).derivation
    other = fisher_information(Model("x ~ Exponential(rate=t)", params="t")).derivation
    *steps, answer = (replace(s, id=s.id + 1, premises=tuple(k + 1 for k in s.premises)) for s in other.steps)
    answer = replace(answer, premises=(0, *answer.premises[1:]))
    assert status(with_steps(asked, [asked.steps[0], *steps, answer])) == "refuted"


def outcome_of_last(*lemmas):
    """Each is a claim with its context, and rests on those before it."""
    derivation = Density("1", over="0 < x < 1").derivation
    steps = [Step(k, claim, tuple(range(k)), context) for k, (claim, context) in enumerate(lemmas)]
    return with_steps(derivation, steps).verify().report[-1][1]


@pytest.mark.parametrize(("power", "is_finite"), [(sp.Rational(-1, 2), True), (sp.Integer(-2), False)])
def test_a_regulator_needs_the_integral_to_converge(power, is_finite):
    context = Density("1", over="0 < x < 1").context
    x, (e, wider) = context.named["x"], context.extended("epsilon", Domain.interval(12, sp.oo))
    move = moves.Antiderivative(x ** (e + power + 1) / (e + power + 1))
    soft = Integral(1 / (e + power + 1), source=sp.Integral(x ** (e + power), (x, 0, 1)), move=move)
    claim = Integral(1 / (power + 1), source=sp.Integral(x**power, (x, 0, 1)), move=moves.Regulator(e))
    assert (outcome_of_last((soft, wider), (claim, context)) == "proved") == is_finite


@pytest.mark.parametrize(("cells", "cover"), [([], False), ([(0, 1)], False), ([(0, 1), (1, 2)], True)])
def test_cases_must_cover_the_range(cells, cover):
    context = Density("1", over="0 < x < 1, 0 < a < 2").context
    x, a = context.named["x"], context.named["a"]
    claim = Integral(a, source=sp.Integral(a, (x, 0, 1)), move=moves.Cases())
    lemma = replace(claim, move=moves.Antiderivative(a * x))
    lemmas = [(lemma, context.narrowed(a, Domain.interval(*cell))) for cell in cells]
    assert (outcome_of_last(*lemmas, (claim, context)) == "proved") == cover


def test_a_multiple_of_a_density_is_not_normalised():
    derivation = maximum_entropy(over="x > 0", constraints="x = m", known="m > 0").derivation
    line = next(step for step in derivation.steps if getattr(step.claim, "theorem", "") == "gibbs")
    density = derivation.steps[-1].claim.density
    twice = replace(density.with_formula(2 * density.formula), up_to_constant=True, as_shown=None)
    claim = replace(
        line.claim,
        source=line.claim.source or line.claim.value,
        value=twice.formula,
        variables=twice.variables,
    )
    answer = Step(line.id + 1, HasDensity(twice), (0, line.id), derivation.steps[-1].context)
    assert (
        status(with_steps(derivation, [*with_claim(derivation, line, claim).steps[: line.id + 1], answer]))
        == "refuted"
    )


def test_an_update_must_stay_in_the_family():
    derivation = conjugate_prior(Model("x ~ Exponential(rate=t)", params="t")).derivation
    update = next(step for step in derivation.steps if step.rule == "update")
    small = update.context.narrowed(next(iter(update.claim.values)), Domain.interval(0, 1))
    steps = [replace(step, context=small) if step is update else step for step in derivation.steps]
    assert with_steps(derivation, steps).verify().report[update.id][1] == "failed"


def test_a_chain_cut_before_its_wrong_line():
    derivation = check_steps(["(x+1)^2", "= x^2 + 2x + 1", "= x^2 + 1"], over="x > 0").derivation
    assert status(derivation) == "proved"
    answer = Step(3, Decision("proved"), (0, 2), derivation.steps[-1].context)
    assert status(with_steps(derivation, [*derivation.steps[:3], answer])) == "refuted"


def test_a_counterexample_must_be_to_the_claim_and_in_range():
    derivation = check_answer(fisher_information(POISSON), "1/t^2").derivation
    t = derivation.steps[0].context.named["t"]
    assert status(derivation) == "proved"
    assert status(altered(derivation, Varies, expr=t)) == "refuted"
    assert status(altered(derivation, Varies, points=({t: sp.Integer(-5)},))) == "refuted"


def test_a_right_answer_must_be_compared_with_the_result():
    derivation = check_answer(fisher_information(POISSON), "1/t").derivation
    line = derivation.record.claims(Equal)[-1]
    assert status(altered(derivation, Equal, value=line.source)) == "refuted"
    assert status(altered(derivation, Equal, source=sp.Integer(2), value=sp.Integer(2))) == "refuted"


def test_no_answer_is_not_a_proved_one():
    derivation = fisher_information(POISSON).derivation
    question = derivation.steps[0]
    assert (
        status(with_steps(derivation, [question, Step(1, Decision("undecided"), (0,), question.context)]))
        == "undecided"
    )


@pytest.mark.parametrize(
    "derive",
    [
        lambda: predictive(Model("x ~ Uniform(0, t)", params="t"), Density("1", over="0 < t < 1")),
        lambda: check_answer(Density("Beta(a, b)", over="x").mode(), "(a - 1)/(a + b - 2)"),
        lambda: check_answer(posterior(BINOMIAL, "Beta(0, 0)"), "Beta(y, n - y)"),
        lambda: change_variables(Density("1", over="0 < x < 1, 0 < y < 1"), "z = |x - y|"),
        lambda: evidence(POISSON, Density("exp(-t^2/2)", over="t real"), [1]),
        lambda: change_variables(Density("exp(-x - y)", over="x > 0, y > 0"), "z = max(x, y)"),
        lambda: check_invariance(reference_prior, Model("x ~ Uniform(0, t)", params="t"), "f = log(t)"),
        lambda: check_steps(["integral(x^2 exp(-a x), x, 0, oo)", "= 1/a^3"], over="a > 0"),
        lambda: check_steps(["p (1 - p)", "∝ p"], over="0 < p < 1"),
        lambda: fisher_information(Model("x ~ Normal(b/a, 1)", params="a > 0, b > 0")),
    ],
)
def test_honest_records_near_these_are_not_refuted(derive):
    assert status(derive().derivation) != "refuted"


def test_the_verdict_points_out_the_step():
    derivation = altered(fisher_information(POISSON).derivation, "take-logs", value=sp.Integer(7))
    verdict = derivation.verify()
    assert derivation.steps[verdict.witness.line].rule == "take-logs"
    assert '"take-logs", which gives 7' in " ".join(verdict.text().split())


def test_the_family_returned_is_the_one_that_is_checked():
    derivation = posterior(BINOMIAL, "Beta(2, 3)").derivation
    forged = altered(
        derivation, HasLaw, law=lambda law: replace(law, family=NamedLaw("Beta prime", law.family.args))
    )
    assert Density.of(forged.record).family.name == "Beta prime"
    assert status(forged) == "refuted"


@pytest.mark.parametrize("premises", [(0,), ()])
def test_a_sign_that_holds_on_part_of_the_range_only(premises):
    with pytest.raises(DoesNotExistError) as caught:
        maximum_entropy(over="x > 3", constraints="x = 2")
    worked = caught.value.derivation
    asked = maximum_entropy(over="x > 0", constraints="x = 2").derivation.steps[0]
    steps = [
        replace(s, premises=premises) if isinstance(s.claim, Sign) else replace(s, context=asked.context)
        for s in worked.steps
    ]
    assert status(worked) == "proved"
    assert status(with_steps(worked, [asked, *steps[1:]])) == "refuted"


@pytest.mark.parametrize("cell", [(0, sp.S.Half), (1, 2)])
def test_a_lemma_must_hold_on_all_of_the_piece_that_it_serves(cell):
    derivation = change_variables(Density("1", over="0 < x < 1, 0 < y < 1"), "z = x + y").derivation
    line = next(step for step in derivation.steps if step.rule == "marginalise")
    lemma = next(step for step in derivation.steps if isinstance(step.claim, Integral))
    z = lemma.context.named["z"]
    assert lemma.id in line.premises and lemma.context[z] == Domain.interval(0, 1)
    moved = replace(lemma, context=lemma.context.narrowed(z, Domain.interval(*cell)))
    report = with_steps(derivation, [moved if s is lemma else s for s in derivation.steps]).verify().report
    assert status(derivation) == "proved"
    assert report[lemma.id][1] == "proved" != report[line.id][1]


def test_lemmas_that_agree_serve_one_piece_together():
    counts = Density("2^(-j - k)", over="j in 1..oo, k in 1..oo")
    assert status(change_variables(counts, "z = j - k").derivation) == "proved"
