"""`make bench`: the figures in docs/benchmarks.md.

Name parts to run only those: peers, others, open_forms, cases, start, paths, values, scale, data, indexed, linear,
estimates, audits, handouts.
"""

import compileall
import multiprocessing
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import course
import matrices
import models
import notes
import numpy as np
import operations
import solvers
import sympy as sp

import symprior

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from acceptance import CASES as FOLDER
from acceptance import load

FIRST_SIX = "catalogue choosing_a_prior common_mistakes problem_set proportions resampling"
CASES = [case for case in load("fisher") if "expect" in case.raw]


def graded(solver, case):
    sp.core.cache.clear_cache()
    try:
        values, seconds = solver(case)
    except Exception:  # a peer's crash is no answer
        if solver is solvers.by_symprior:
            raise
        return "no answer", solvers.TIME_LIMIT
    if values is None or seconds > solvers.TIME_LIMIT:
        return "no answer", seconds
    expected = sp.Matrix(case.parse(case.raw["expect"]))
    wanted = [[complex(sp.N(entry.subs(point), 30)) for entry in expected] for point in case.points()]
    return "right" if np.allclose(values, wanted, rtol=1e-7, atol=1e-11) else "wrong", seconds


def serve(solver, pipe):
    for case in CASES[:3]:  # load what is loaded lazily
        if solver is solvers.by_symprior or case.id.endswith("poisson"):
            graded(solver, case)
    pipe.send(None)
    while True:
        outcome = graded(solver, CASES[pipe.recv()])
        who = resource.RUSAGE_CHILDREN if solver is solvers.by_maxima else resource.RUSAGE_SELF
        pipe.send((*outcome, resource.getrusage(who).ru_maxrss / 1024))


def measured(solver):
    """Each case's outcome, seconds and peak memory, from a process that is replaced when it hangs."""
    results, process = [], None
    for k in range(len(CASES)):
        if process is None:
            ours, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("spawn").Process(target=serve, args=(solver, theirs))
            process.start()
            ours.recv()
        ours.send(k)
        if ours.poll(solvers.TIME_LIMIT * (1 if solver is solvers.by_sympy else 2) + 2):  # the others repeat
            results.append(ours.recv())
        else:
            results.append(("no answer", solvers.TIME_LIMIT, 0))
            process.kill()
            process = None
    if process is not None:
        process.kill()
    return results


def peers():
    contenders = {"symprior": solvers.by_symprior, "Maxima": solvers.by_maxima, "SymPy": solvers.by_sympy}
    if not shutil.which("maxima"):
        del contenders["Maxima"]
    print(f"{len(CASES)} closed-form Fisher matrices")
    ours = None
    for name, solver in contenders.items():
        results = measured(solver)
        ours = ours or results
        counts = ", ".join(f"{sum(r[0] == o for r in results)} {o}" for o in ("right", "wrong", "no answer"))
        median = statistics.median(seconds for outcome, seconds, _ in results if outcome == "right")
        ratios = [a[1] / b[1] for a, b in zip(results, ours, strict=True) if a[0] == b[0] == "right"]
        print(
            f"  {name}: {counts}; median {median:.3f} s when right; peak {max(r[2] for r in results):.0f} MB; "
            f"geometric mean of its time over ours {statistics.geometric_mean(ratios):.2f} on {len(ratios)} cases",
            flush=True,
        )


def others():
    """Beside Maxima again, on the two sets that were written without sight of the code."""
    for name in ("unseen", "literature") if shutil.which("maxima") else ():
        closed = [case for case in load("fisher", folder=FOLDER / name) if "expect" in case.raw]
        pairs = [(graded(solvers.by_maxima, case), graded(solvers.by_symprior, case)) for case in closed]
        theirs, ours = (sum(outcome == "right" for outcome, _ in side) for side in zip(*pairs, strict=True))
        ratios = [a[1] / b[1] for a, b in pairs if a[0] == b[0] == "right"]
        print(
            f"{len(closed)} {name} matrices: symprior {ours} right, Maxima {theirs}; "
            f"geometric mean of its time over ours {statistics.geometric_mean(ratios):.2f} on {len(ratios)} cases",
            flush=True,
        )


def open_forms():
    """Matrices that stay integrals, so that the whole search is made in vain."""
    for name, job in operations.WITH_NO_CLOSED_FORM.items():
        print(f"  {name} {_outcome(job)}")


def timed(function, *args):
    sp.core.cache.clear_cache()
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def cases():
    times = sorted(((timed(case.run), case.id) for case in load()), reverse=True)
    print(
        f"{len(times)} acceptance cases: median {statistics.median(t for t, _ in times):.3f} s; the slowest are"
    )
    for seconds, name in times[:3]:
        print(f"  {name} {seconds:.2f} s")


def cold(*command):
    """The median seconds and the peak megabytes of a fresh process."""
    runs = []
    for _ in range(7):
        # A child's peak would count this process's memory if it were forked from here, so ask a small parent.
        probe = "import os,subprocess,sys,time; t=time.perf_counter(); p=subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); u=os.wait4(p.pid,0)[2]; print(time.perf_counter()-t, u.ru_maxrss/1024)"  # noqa: E501
        runs.append(
            [float(v) for v in subprocess.check_output([sys.executable, "-c", probe, *command]).split()]
        )
    return statistics.median(r[0] for r in runs), max(r[1] for r in runs)


def start():
    compileall.compile_dir(Path(symprior.__file__).parent, quiet=1)  # as pip does when it installs
    command = str(Path(sys.executable).with_name("symprior"))
    base, _ = cold(sys.executable, "-c", "import sympy")
    seconds, memory = cold(command, "jeffreys", "y ~ Binomial(n, p)", "--params", "p")
    print(f"Cold start: {seconds:.2f} s, {seconds / base:.1f} times `import sympy`; {memory:.0f} MB")
    print(f"--help: {cold(command, '--help')[0]:.2f} s")


def paths():
    """Every operation on a small and a large input: a warm call, a cold command, and a cold build of its page."""
    command, names = (
        str(Path(sys.executable).with_name("symprior")),
        {name: getattr(symprior, name) for name in symprior.__all__},
    )

    def process(*arguments):
        return timed(lambda: subprocess.run([command, *arguments], check=True, capture_output=True))

    def times(job, script):
        script.write_text(
            f"from symprior import *\npage = Handout()\npage.derivation(({job.call}).derivation)\n", "utf-8"
        )
        call = min(timed(eval, job.call, names) for _ in range(2))
        return (
            call,
            process(*job.command),
            process("build", script, "--out", script.parent, "--format", "html"),
        )

    print("| Operation | Python | Command | Build |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, jobs in operations.OPERATIONS.items():
            columns = zip(*(times(job, Path(folder, "page.py")) for job in jobs), strict=True)
            print(
                f"| {name} | " + " | ".join(f"{small:.2f}, {large:.2f}" for small, large in columns) + " |",
                flush=True,
            )


def values():
    prior = symprior.jeffreys_prior(symprior.Model("x ~ Gamma(shape=a, rate=b)", params="a, b"))
    belief = symprior.posterior(symprior.Model("y ~ Binomial(50, p)", params="p"), "Beta(2, 3)", 7)
    for name, result, x, fixed in (
        ("a beta posterior", belief, "p", {}),
        ("a gamma's Jeffreys prior", prior, "a", {"b": 2}),
    ):
        grid = np.random.default_rng(0).random(100_000)
        singly = timed(lambda r=result, x=x, f=fixed, g=grid: [r.at({x: value, **f}) for value in g[:1000]])
        at_once = (timed(result.at, {x: grid[:size], **fixed}) for size in (1_000, 100_000))
        print(
            f"`.at` of {name}: 1,000 calls {singly:.3f} s; arrays of 1,000 and 100,000 "
            + " and ".join(f"{s:.3f} s" for s in at_once)
        )


def scale():
    def update(data):
        model = symprior.Model("x ~ Normal(mean=mu, variance=v)", params="mu, v")
        symprior.posterior(model, "NIG(0, 1, 2, 2)", data)

    samples = [np.random.default_rng(0).normal(3, 2, size) for size in (10**5, 10**6)]
    small, large = (min(timed(update, sample) for _ in range(3)) for sample in samples)
    print(f"100,000 observations {small:.2f} s; 1,000,000 {large:.2f} s, {large / small:.1f} times")
    counts, shares = (", ".join(f"{letter}{k}" for k in range(1, 21)) for letter in "yp")
    model = symprior.Model(f"{counts} ~ Multinomial(n, {shares})", params=shares)
    print(f"21-cell multinomial, matrix and Jeffreys prior: {timed(symprior.jeffreys_prior, model):.2f} s")


def data():
    """Posteriors with no closed form, from the model to the mean, the variance and a 95% interval."""

    def summarise(family, sample):
        belief = symprior.posterior(symprior.Model(f"x ~ {family}(m, 1)", params="m"), "flat", sample)
        return float(belief.mean()), float(belief.variance()), belief.credible_interval()

    for family in ("Cauchy", "Logistic", "Laplace"):
        samples = [np.random.default_rng(0).logistic(3, 1, size).round(9) for size in (5, 10**4, 10**5)]
        times = ", ".join(
            f"{len(sample):,} in {timed(summarise, family, sample):.2f} s" for sample in samples
        )
        print(f"{family} observations: {times}")
    text, support = (
        "choose(3000000, y) p^y (1-p)^(3000000-y)",
        {"data": "y in 0..3000000", "params": "0 < p < 1"},
    )
    seconds = timed(lambda: float(symprior.evidence(symprior.Model(text, **support), "Beta(2, 3)", 1234567)))
    print(f"The evidence of 3,000,000 trials: {seconds:.2f} s")


def indexed():
    """Derivations with a symbol for the size, and then the same results on 100,000 and on 1,000,000 rows."""
    times = {name: min(timed(job) for _ in range(2)) for name, job in models.DERIVATIONS.items()}
    print(
        f"{len(times)} indexed and hierarchical derivations: median {statistics.median(times.values()):.2f} s"
    )
    for name in sorted(times, key=times.get, reverse=True)[:3]:
        print(f"  {name} {times[name]:.2f} s")
    small, large = models.on_rows(10**5), models.on_rows(10**6)
    for name in small:
        print(f"  {name}: 100,000 rows {timed(small[name]):.2f} s; 1,000,000 {timed(large[name]):.2f} s")


def linear():
    """Derivations with matrices of symbolic size, and then numbers on two designs."""
    times = {name: min(timed(job) for _ in range(2)) for name, job in matrices.DERIVATIONS.items()}
    print(f"{len(times)} derivations with matrices: median {statistics.median(times.values()):.2f} s")
    for name in sorted(times, key=times.get, reverse=True)[:3]:
        print(f"  {name} {times[name]:.2f} s")
    small, large = matrices.on_a_design(100, 5), matrices.on_a_design(10**5, 50)
    for name in small:
        print(f"  {name}: 100 by 5 {timed(small[name]):.2f} s; 100,000 by 50 {timed(large[name]):.2f} s")


def estimates():
    """Derivations in symbols, and then numbers from samples with no sufficient statistic."""
    for name, job in course.DERIVATIONS.items():
        print(f"  {name} {min(timed(job) for _ in range(2)):.2f} s")
    samples = {size: course.on_a_sample(size) for size in (20, 1_000, 100_000)}
    for name in samples[20]:
        print(
            f"  {name}: "
            + "; ".join(f"{size:,} rows {_outcome(jobs[name])}" for size, jobs in samples.items())
        )


def _outcome(job):
    try:
        return f"{timed(job):.2f} s"
    except symprior.UndecidedError:
        return "undecided"


def audits():
    """A cold command on notes with planted slips, and a call on a formula in LaTeX."""
    command = str(Path(sys.executable).with_name("symprior"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.tex")
        for steps, options in ((25, []), (500, []), (500, ["-o", path.with_suffix(".html")]), (2000, [])):
            path.write_text(notes.written(steps), "utf-8")
            start = time.perf_counter()
            done = subprocess.run(
                [command, "audit", path, *options], capture_output=True, text=True, check=False
            )
            seconds, counts = time.perf_counter() - start, done.stdout.splitlines()[-1]
            print(f"Auditing {steps} steps{', with a report' * bool(options)}: {seconds:.1f} s; {counts}")
    for kind, text in (("text", "x^(a-1) e^(-x) / Gamma(a)"), ("LaTeX", r"\frac{x^{a-1} e^{-x}}{\Gamma(a)}")):
        times = [
            timed(lambda text=text: symprior.Model(text, data="x > 0", params="a > 0")) for _ in range(20)
        ]
        print(f"A model from {kind}: {1000 * statistics.median(times):.1f} ms")


def handouts():
    """Building the shipped scripts, each in a fresh process, with every step rechecked."""
    command, folder = (
        str(Path(sys.executable).with_name("symprior")),
        Path(__file__).parents[1] / "derivations",
    )

    def built(source, *options, **settings):
        with tempfile.TemporaryDirectory() as out:
            arguments = [command, "build", source, "--out", out, *options]
            return timed(
                lambda: subprocess.run(arguments, check=True, capture_output=True, env=os.environ | settings)
            )

    page = folder / "normal_mean.py"
    routes = {kind: built(page, "--format", kind) for kind in ("html", "docx", "beamer", "pdf")}
    routes["pdf without TeX"] = built(page, "--format", "pdf", PATH="")
    print(
        "The normal mean's page: " + ", ".join(f"{kind} {seconds:.1f} s" for kind, seconds in routes.items())
    )
    print(f"All the scripts as HTML: {built(folder, '--format', 'html'):.1f} s")
    with tempfile.TemporaryDirectory() as six:
        for name in FIRST_SIX.split():
            shutil.copy(folder / f"{name}.py", six)
        print(f"Six of them, from the catalogue to resampling: {built(six, '--format', 'html'):.1f} s")
    seconds = built(folder / "exam.py", "--format", "pdf", "--variants", "20", PATH="")
    print(f"20 variants and their solutions, as PDF without TeX: {seconds:.1f} s")


if __name__ == "__main__":
    for part in (
        peers,
        others,
        open_forms,
        cases,
        start,
        paths,
        values,
        scale,
        data,
        indexed,
        linear,
        estimates,
        audits,
        handouts,
    ):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
