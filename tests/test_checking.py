"""The checker, on finished records that have been altered, and on ones that have not."""

import random
from dataclasses import replace

import pytest
import sympy as sp
from tampering import altered, mutations, narrower, with_claim

from symprior import (
    Density,
    Derivation,
    DoesNotExistError,
    Model,
    change_variables,
    check_answer,
    check_invariance,
    check_proper,
    conjugate_prior,
    cramer_rao_bound,
    evidence,
    fisher_information,
    flat_prior,
    independence_jeffreys_prior,
    jeffreys_prior,
    maximum_entropy,
    posterior,
    predictive,
    reference_prior,
)
from symprior.checking import links, statements
from symprior.core import caches
from symprior.core.claims import (
    Bijection,
    ByTheorem,
    Converges,
    Decision,
    HasDensity,
    HasLaw,
    HasValue,
    Integrable,
    Line,
    Provided,
    Support,
)
from symprior.core.display import NamedLaw
from symprior.core.domains import Domain

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")
POISSON = Model("x ~ Poisson(t)", params="t")
NORMAL = Model("x ~ Normal(mean=mu, variance=v)", params="mu, v")
UNIFORM = Model("x ~ Uniform(0, t)", params="t")
WAITS = [0.31 + 0.013 * k**1.5 for k in range(400)]


def failures(derivation):
    """What refutes it: the rule of each failed step, or the class of its claim."""
    verdict = derivation.verify(time_limit=60)
    assert verdict.status == "refuted"
    return [step.rule or type(step.claim).__name__ for step, outcome in verdict.report if outcome == "failed"]


def with_density(derivation, change):
    return altered(derivation, HasDensity, density=change)


def throughout(derivation, rule, value):
    """With one line's value replaced, and the answer made to agree with it."""
    return with_density(altered(derivation, rule, value=value, via=None), lambda d: d.with_formula(value))


def without(derivation, is_dropped):
    """With some steps gone, and the others numbered again."""
    kept = [step for step in derivation.steps if not is_dropped(step)]
    ids = {step.id: k for k, step in enumerate(kept)}
    steps = (replace(s, id=ids[s.id], premises=tuple(ids[k] for k in s.premises if k in ids)) for s in kept)
    return Derivation(replace(derivation.record, steps=tuple(steps), page=()))


@pytest.mark.parametrize(
    "family",
    [
        lambda alpha, beta: NamedLaw("Beta", {"alpha": beta, "beta": alpha}),
        lambda alpha, beta: NamedLaw("Beta prime", {"alpha": alpha, "beta": beta}),
    ],
)
def test_a_wrong_family_or_swapped_arguments(family):
    derivation = posterior(BINOMIAL, "Beta(2, 5)").derivation
    spoilt = altered(derivation, HasLaw, law=lambda law: replace(law, family=family(**law.family.args)))
    assert failures(spoilt) == ["family"]


@pytest.mark.parametrize("change", [narrower, lambda domain: Domain.interval(sp.S.Half, domain.high)])
@pytest.mark.parametrize(
    "derive",
    [
        lambda: posterior(UNIFORM, "1/t", [1, 2.5]),
        lambda: change_variables(Density("exp(-x)", over="x > 0"), "y = exp(x)"),
    ],
)
def test_a_wrong_support(derive, change):
    derivation = derive().derivation
    ((x, domain),) = derivation.record.claims(Support)[-1].domains.items()
    moved = with_density(
        derivation, lambda d: replace(d, context=d.context.narrowed(*d.variables, change(domain)))
    )
    assert failures(moved) == ["HasDensity"]
    assert failures(altered(moved, Support, domains={x: change(domain)}))


@pytest.mark.parametrize("model", [BINOMIAL, POISSON, UNIFORM])
def test_a_wrong_conjugate_update(model):
    derivation = conjugate_prior(model).derivation
    for h in derivation.record.claims(ByTheorem)[-1].values:
        assert failures(altered(derivation, "update", values=lambda values, h=h: {**values, h: h})) == [
            "update"
        ]


def test_a_density_of_greatest_entropy_that_misses_its_constraint():
    derivation = maximum_entropy(over="x > 0", constraints="x = 2").derivation
    other = maximum_entropy(over="x > 0", constraints="x = 3").derivation
    # Every line is right for a mean of 3.
    assert failures(with_claim(other, other.steps[0], derivation.steps[0].claim)) == ["gibbs"]


def test_a_dropped_jacobian():
    derivation = change_variables(Density("exp(-x)", over="x > 0"), "y = sqrt(x)").derivation
    (line,) = derivation.record.claims(ByTheorem)
    (y,) = line.name.of
    (bare,) = (factor for factor in line.source.args if type(factor).__name__ == "At")
    spoilt = throughout(
        altered(derivation, "change-variables", source=bare), "change-variables", sp.exp(-(y**2))
    )
    assert failures(spoilt) == ["change-variables"]


def test_a_dropped_square_root():
    derivation = jeffreys_prior(POISSON).derivation
    (t,) = derivation.record.claims(HasDensity)[0].density.variables
    spoilt = throughout(altered(derivation, "take-root", source=lambda root: root**2), "take-root", 1 / t)
    assert failures(spoilt)[0] == "take-root"


@pytest.mark.parametrize(
    "derive",
    [
        lambda: Density("x^a exp(-x)", over="x > 0", known="a real").mass(),
        lambda: Density("Student t(v, 0, scale=1)", over="x").variance(),
        lambda: fisher_information(
            Model("a (x-t)^(a-1) exp(-(x-t)^a)", data="x > t", params="t real", known="a > 0")
        ),
        lambda: cramer_rao_bound(Model("x ~ Normal(a t, 1)", params="t real", known="a real")),
    ],
)
def test_a_removed_condition(derive):
    spoilt = altered(derive().derivation, HasValue, conditions=())
    assert failures(spoilt) == ["HasValue"]
    assert failures(without(spoilt, lambda step: isinstance(step.claim, Provided))) == ["HasValue"]


def test_a_removed_assumption():
    verdict = check_proper(Density("(digamma(x + 1) - log(x)) exp(-x)", over="x > 0"))
    assert verdict.status == "conditional"
    spoilt = altered(verdict.derivation, Decision, status="proved", condition=sp.true)
    assert failures(without(spoilt, lambda step: isinstance(step.claim, Provided))) == ["Decision"]


def with_the_pole_missed():
    derivation = check_proper(Density("1/(x - 1/3)^2", over="0 < x < 1")).derivation
    spoilt = altered(
        altered(derivation, Converges, condition=sp.true), Decision, status="proved", witness=None
    )
    return without(spoilt, lambda step: isinstance(step.claim, Integrable) or step.rule == "leading-term")


def test_a_missed_pole():
    assert failures(with_the_pole_missed()) == ["improper"]


def test_a_lost_branch():
    derivation = change_variables(Density("exp(x)", over="-1 < x < 1"), "y = x^2").derivation
    (line,) = derivation.record.claims(ByTheorem)
    (y,), (kept,) = line.name.of, (term for term in line.source.args if not term.has(-sp.sqrt(*line.name.of)))
    spoilt = altered(derivation, "change-variables", source=kept)
    spoilt = throughout(spoilt, "change-variables", sp.exp(sp.sqrt(y)) / (2 * sp.sqrt(y)))
    is_lost = lambda step: isinstance(step.claim, Bijection) and -sp.sqrt(y) in step.claim.inverse.values()  # noqa: E731
    assert failures(spoilt) == ["change-variables"]
    assert "change-variables" in failures(without(spoilt, is_lost))


def test_a_result_with_no_steps():
    derivation = fisher_information(POISSON).derivation
    assert without(derivation, lambda step: True).verify().status == "refuted"
    assert without(derivation, lambda step: step is derivation.steps[-1]).verify().status == "refuted"
    assert failures(
        without(derivation, lambda step: step not in derivation.steps[:: len(derivation.steps) - 1])
    )


def test_a_result_that_differs_from_its_last_step():
    derivation = fisher_information(POISSON).derivation
    assert failures(altered(derivation, HasValue, formula=lambda value: value + 1)) == ["HasValue"]


def test_a_right_line_that_answers_another_question():
    derivation = fisher_information(POISSON).derivation
    *steps, last = derivation.steps
    score = next(step for step in steps if step.rule == "differentiate")
    answer = replace(last, claim=HasValue(score.output, ()), premises=(0, score.id))
    assert failures(Derivation(replace(derivation.record, steps=(*steps, answer)))) == ["HasValue"]


def test_the_hessian_is_refused_at_a_moving_kink():
    smooth = fisher_information(Model("x ~ Normal(t, 1)", params="t")).derivation
    assert "negative-hessian" not in failures(spoilt := altered(smooth, "fixed-support", is_smooth=False))
    assert "constant-hessian" in failures(spoilt)


def test_a_wrong_standard_integral_that_later_lines_agree_with():
    derivation = Density("x^2 exp(-3x)", over="x > 0").mass().derivation
    for step in derivation.steps:
        if isinstance(step.claim, Line) and step.output.is_number:
            derivation = with_claim(
                derivation, derivation.steps[step.id], replace(step.claim, value=2 * step.output)
            )
    assert failures(altered(derivation, HasValue, formula=lambda value: 2 * value)) == ["master"]


def test_numbers_overrule_a_fault_in_the_shared_algebra(monkeypatch):
    wrong_line = altered(fisher_information(POISSON).derivation, "take-logs", value=sp.S.One)
    missed_pole = with_the_pole_missed()
    monkeypatch.setattr(links, "are_equal", lambda *_: True)
    monkeypatch.setattr(statements, "_where_finite", lambda *_: sp.true)
    assert "take-logs" in failures(wrong_line)
    assert failures(missed_pole) == ["improper"]


def test_the_checker_sees_no_cache_of_the_engine():
    with caches.using(shared := {}):
        derivation, before = fisher_information(POISSON).derivation, len(shared)
        assert derivation.verify().status == "proved"
        assert 0 < before == len(shared)


def test_a_step_cites_the_lines_that_it_names():
    steps = jeffreys_prior(POISSON).derivation.steps
    assert [step.id for step in steps] == list(range(len(steps)))
    score = next(step for step in steps if step.rule == "differentiate")
    assert "take-logs" in [steps[k].rule for k in score.premises]


OTHERS = {
    "binomial sample": lambda: posterior(BINOMIAL.iid("m"), "Beta(a, b)"),
    "Poisson sample": lambda: posterior(POISSON.iid("n"), "jeffreys"),
    "normal sample": lambda: posterior(NORMAL.iid("n"), "1/v"),
    "uniform sample": lambda: posterior(UNIFORM.iid("n"), "Pareto(shape=a, scale=m)"),
    "Cauchy sample": lambda: posterior(Model("x ~ Cauchy(m, 1)", params="m").iid("n"), "Normal(0, 1)"),
    "summarised data": lambda: posterior(NORMAL, "1/v", WAITS),
    "Cauchy data": lambda: posterior(Model("x ~ Cauchy(m, 1)", params="m"), "flat", [43, 44, 46.5]),
    "large count": lambda: posterior(Model("y ~ Binomial(980, p)", params="p"), "flat", 437),
    "mixture": lambda: posterior(BINOMIAL, "0.3*Beta(2, 8) + 0.7*Beta(9, 2)", 7),
    "bare kernel": lambda: posterior(Model("t^3 (1 - t)^2", params="0 < t < 1"), "Beta(2, 2)"),
    "evidence": lambda: evidence(POISSON.iid("n"), "t exp(-t)"),
    "predictive": lambda: predictive(UNIFORM, "Pareto(shape=2, scale=1)"),
    "independence": lambda: independence_jeffreys_prior(NORMAL),
    "moving end": lambda: reference_prior(UNIFORM),
    "bound": lambda: cramer_rao_bound(NORMAL.iid("n"), "mu^2 + v"),
    "any map": lambda: check_invariance(jeffreys_prior, BINOMIAL, "phi = g(p)"),
    "not invariant": lambda: check_invariance(flat_prior, BINOMIAL, "phi = logit(p)"),
    "mode": lambda: Density("Beta(a, b)", over="p").mode(),
    "probability": lambda: Density("Beta(17, 83)", over="p").probability("p > 0.2"),
    "affine": lambda: change_variables(Density("Poisson(t)", over="k"), "y = 2k + 1"),
    "few points": lambda: change_variables(Density("1/6", over="k in 1..6"), "y = (k - 3)^2"),
    "maximum": lambda: change_variables(Density("1", over="0 < x < 1, 0 < y < 1"), "z = max(x, y)"),
    "answer": lambda: check_answer(fisher_information(BINOMIAL), "n/(p (1 - p))"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_operations_are_proved_until_a_claim_is_altered(name):
    derivation = OTHERS[name]().derivation
    assert derivation.verify(time_limit=60).status == "proved"
    for step, claim in random.Random(name).sample(list(mutations(derivation)), 4):
        assert with_claim(derivation, step, claim).verify(time_limit=60).status != "proved", claim


@pytest.mark.parametrize(
    "derive",
    [
        lambda: evidence(POISSON, "flat", [1, 4]),
        lambda: Density("Cauchy(0, 1)", over="x").mean(),
        lambda: jeffreys_prior(Model("x ~ Normal(a + b, 1)", params="a real, b real")),
        lambda: independence_jeffreys_prior(Model("x ~ Beta(a, b)", params="a, b")),
        lambda: maximum_entropy(over="x > 0", constraints="x = 1, 2x = 3"),
    ],
)
def test_that_there_is_no_result_is_proved_too(derive):
    with pytest.raises(DoesNotExistError) as caught:
        derive()
    assert caught.value.derivation.verify().status == "proved"
