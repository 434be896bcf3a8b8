"""Every acceptance case: its answer against the recorded one, and its steps against the checker.

Then one claim, chosen by a seed, is made false, and the checker must no longer prove the derivation.
"""

import random

import pytest
import sympy as sp
from acceptance import CASES, foreign_classes, load
from tampering import mutations, with_claim

import symprior
from symprior import DoesNotExistError, InputError, UndecidedError

ALL = load() + load(folder=CASES / "unseen") + load("fisher", folder=CASES / "literature")
# Right, but left as an integral or a sum although a closed form is known.
OPEN = {"fisher/lit-clayton-copula"}
# Some step is only numerically consistent, or unchecked.
NOT_WHOLLY_PROVED = {
    "fisher/discrete-rayleigh",
    "fisher/lit-johnson-wehrly",
    "fisher/lit-one-way-random-effects",
    "fisher/lit-von-mises-fisher-sphere",
    "fisher/rice-amplitude",
    "maxent/line-mean-log-quadratic",
    "maxent/unit-interval-two-mean-logs",
    "posterior/hypergeometric-beta-binomial",
    "transform/student-from-normal-and-chi-squared",
}


def number(expr, point):
    return float(sp.N(sp.sympify(expr).subs(point, simultaneous=True).doit(), 30))


def assert_density(case, density, key):
    for point in case.points():
        assert density.at(point) == pytest.approx(
            number(case.parse(case.raw[key]), point), rel=1e-6, abs=1e-14
        )


def assert_condition(case, condition):
    for key, truth in (("holds", sp.true), ("fails", sp.false)):
        assert all(condition.subs(point) == truth for point in case.points(key))


def check_fisher(case, result):
    outcome = case.raw.get("outcome")
    if outcome == "invalid":
        assert isinstance(result, InputError)
    elif outcome in ("nonregular", "infinite"):
        assert result.reason == outcome
    else:
        assert outcome == "no-closed-form" or result.matrix.has(sp.Integral, sp.Sum) == (case.id in OPEN)
        for k, point in enumerate(case.points()):
            wanted = sp.Matrix(case.parse(case.raw["values"][k] if outcome else case.raw["expect"]))
            found = sp.flatten([result.at(point)]) if wanted.rows == 1 else result.at(point)
            assert list(map(float, found)) == pytest.approx(
                [number(w, point) for w in wanted], rel=1e-6, abs=1e-9
            )


def check_reference(case, prior):
    first, *_ = points = case.points()
    points = [point | {s: first[s] for s in case.table("known")} for point in points]
    ratios = [prior.at(point) / number(case.parse(case.raw["expect"]), point) for point in points]
    assert ratios == pytest.approx([ratios[0]] * len(ratios))


def check_transform(case, density):
    assert_density(case, density, "expect")
    for symbol, wanted in case.table("support").items():
        for point in case.points():
            found, expected = (s.subs(point) for s in (density.support[symbol], wanted))
            assert [float(found.inf), float(found.sup)] == pytest.approx(
                [float(expected.inf), float(expected.sup)]
            )


def check_verdict(case, verdict):
    assert verdict.status == case.raw["status"]
    assert (verdict.witness is not None) == (verdict.status == "refuted")
    if verdict.status == "conditional":
        assert_condition(case, verdict.condition)
    if "integral" in case.raw:
        assert_density(case, case.density().mass(), "integral")


def check_posterior(case, result):
    if case.raw.get("outcome") == "improper":
        assert result.reason == "improper"
        return
    assert_density(case, result, "expect")
    if "holds" in case.raw:
        assert_condition(case, sp.And(*result.conditions))
    if "evidence" in case.raw:
        assert_density(
            case,
            symprior.evidence(case.model(), case.density("prior", "params"), case.observed(), time_limit=60),
            "evidence",
        )
    if "predictive" in case.raw:
        assert_density(
            case,
            symprior.predictive(case.model(), result, new=[case.names["z"]], time_limit=60),
            "predictive",
        )


def check_conjugate(case, prior):
    if case.raw["status"] == "none":
        assert isinstance(prior, UndecidedError | DoesNotExistError)
    else:
        assert prior.update
        if case.raw.get("family", "").lower() in (
            "beta",
            "gamma",
            "inverse gamma",
            "dirichlet",
            "pareto",
            "normal",
        ):
            assert prior.family.name.lower() == case.raw["family"].lower()


def check_maxent(case, density):
    if case.raw.get("outcome") == "none":
        assert density.reason == "no-solution"
    else:
        assert_density(case, density, "expect")


CHECKS = {
    "fisher": check_fisher,
    "reference": check_reference,
    "transform": check_transform,
    "invariance": check_verdict,
    "propriety": check_verdict,
    "posterior": check_posterior,
    "conjugate": check_conjugate,
    "maxent": check_maxent,
}


@pytest.mark.parametrize("case", ALL, ids=str)
def test_case(case):
    result = case.run(time_limit=60)
    CHECKS[case.kind](case, result)
    if isinstance(result, symprior.Result):
        assert not foreign_classes(result.expr) and not foreign_classes(result.matrix)
    if not isinstance(result, InputError):
        assert result.derivation.text(detail="full")
        verdict = result.derivation.verify(time_limit=60)
        is_open = case.id in NOT_WHOLLY_PROVED or isinstance(result, UndecidedError)
        assert verdict.status == ("undecided" if is_open else "proved")
        assert [step for step, _ in verdict.report] == list(result.derivation.steps)
        step, claim = random.Random(case.id).choice(list(mutations(result.derivation)))
        assert with_claim(result.derivation, step, claim).verify(time_limit=60).status != "proved", claim
