"""Time limits, threads, repeatability and pickling."""

import dataclasses
import itertools
import multiprocessing
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy as sp
from acceptance import load

from symprior import (
    Density,
    DoesNotExistError,
    Model,
    UndecidedError,
    check_invariance,
    fisher_information,
    flat_prior,
    jeffreys_prior,
    posterior,
)
from symprior.core import clock

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")


def endless_rule(model):
    with mpmath.workdps(50):
        while True:
            sp.Symbol("x")


def interrupted():
    start = time.monotonic()
    verdict = check_invariance(endless_rule, BINOMIAL, "phi = logit(p)", time_limit=0.2)
    return verdict, time.monotonic() - start, fisher_information(Model("x ~ Poisson(t)", params="t")).expr


@pytest.mark.parametrize("in_thread", [False, True])
def test_the_limit_stops_code_that_never_looks_at_the_clock(in_thread):
    with ThreadPoolExecutor(1) as pool:
        verdict, seconds, afterwards = pool.submit(interrupted).result() if in_thread else interrupted()
    assert (verdict.status, afterwards, mpmath.mp.dps) == ("undecided", 1 / sp.Symbol("t"), 15)
    assert len(verdict.derivation.steps) > 1
    assert seconds < 3


def test_an_operation_out_of_time_raises_with_its_steps_and_can_be_retried():
    model = Model("x ~ Student t(nu, mu, scale=s)", params="nu, mu, s")
    with pytest.raises(UndecidedError, match="time_limit") as caught:
        fisher_information(model, time_limit=0.01)
    assert caught.value.derivation.steps
    assert fisher_information(model, time_limit=60).at({"nu": 3, "mu": 0, "s": 1})[1, 1] == pytest.approx(
        2 / 3
    )


def test_an_inner_limit_holds_and_an_absent_one_is_the_outer():
    def hurried(model):
        return check_invariance(endless_rule, model, "psi = 2 p", time_limit=0.1)

    inner = []

    def rule(model):
        if not inner:
            inner.append(hurried(model))
        return flat_prior(model)

    assert check_invariance(rule, BINOMIAL, "phi = logit(p)", time_limit=60).status == "refuted"
    assert "within 0.1 s" in inner[0].text()
    with clock.limit(60):
        assert (clock.allowed(None), clock.allowed(5)) == (60, 5)


def test_the_limit_waits_for_an_import_to_finish(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text(
        "import time\nfor _ in range(90): time.sleep(0.01)\nloaded = True"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def rule(model):
        import slow_module  # noqa: F401

        endless_rule(model)

    assert check_invariance(rule, BINOMIAL, "phi = logit(p)", time_limit=0.1).status == "undecided"
    assert sys.modules.pop("slow_module").loaded


def test_a_page_does_not_depend_on_the_time_that_is_left(monkeypatch):
    wanted = jeffreys_prior(BINOMIAL).derivation.text()
    ticks = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: 9 * (1 - 0.999 ** next(ticks)))
    assert jeffreys_prior(BINOMIAL).derivation.text() == wanted


def test_threads_agree_with_serial_calls():
    cases = load(tier=1)[::6]
    run = lambda case: repr(case.run(time_limit=120))  # noqa: E731
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, cases)) == list(map(run, cases))


def test_results_do_not_depend_on_the_hash_seed():
    code = """
from acceptance import load
for case in load(tier=2)[::9]:
    outcome = case.run(time_limit=60)
    print(outcome.derivation.latex(detail="full") if hasattr(outcome, "derivation") else outcome)
"""
    settings = {**os.environ, "PYTHONPATH": os.path.dirname(__file__), "PYTHONUTF8": "1"}
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env=settings | {"PYTHONHASHSEED": s})
        for s in "12"
    )
    assert first.decode().splitlines() == second.decode().splitlines()


def test_results_are_picklable_and_immutable():
    belief = posterior(Model("x ~ Uniform(0, t)", params="t").iid("n"), "Pareto(shape=a, scale=m)")
    results = [
        BINOMIAL,
        jeffreys_prior(BINOMIAL),
        belief,
        check_invariance(flat_prior, BINOMIAL, "phi = logit(p)"),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert copy.derivation.latex(detail="full") == result.derivation.latex(detail="full")
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.derivation = None
    assert pickle.loads(pickle.dumps(results[1])).derivation.verify().status == "proved"


def test_errors_are_picklable():
    with pytest.raises(DoesNotExistError) as caught:
        Density("1", over="x real").mass()
    assert pickle.loads(pickle.dumps(caught.value)).reason == "improper"


def test_a_forked_process_has_a_watchdog_of_its_own():
    fisher_information(BINOMIAL)  # so that ours is awake
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(interrupted()[0].status != "undecided"), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_plain_command_does_not_wait_for_scipy():
    code = (
        "import sys, symprior; symprior.jeffreys_prior(symprior.Model('y ~ Binomial(n, p)', params='p')).latex();"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
