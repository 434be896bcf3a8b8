"""Three ways to get a Fisher matrix. Each returns its values at the case's points, and the seconds taken."""

import re
import statistics
import subprocess
import time

import sympy as sp

import symprior

TIME_LIMIT = 10
TIMED_FOR = 0.3  # seconds, for which a quick case is repeated


def _values(matrix, case):
    """None unless the matrix is in closed form."""
    if matrix.has(sp.Integral, sp.Sum):
        return None
    return [[complex(sp.N(entry.subs(point), 30)) for entry in matrix] for point in case.points()]


def by_symprior(case):
    """Timed as Maxima is: the mean of repeats after a first run. Nothing is remembered from one to the next."""
    density, tables = case.parse(case.raw["density"]), {k: case.table(k) for k in ("data", "params", "known")}
    times = []
    while len(times) < 2 or sum(times[1:]) < TIMED_FOR:
        sp.core.cache.clear_cache()
        start = time.perf_counter()
        try:
            matrix = symprior.fisher_information(
                symprior.Model(density, **tables), time_limit=TIME_LIMIT
            ).matrix
        except symprior.UndecidedError:
            return None, TIME_LIMIT
        times.append(time.perf_counter() - start)
    return _values(matrix, case), statistics.mean(times[1:])


def _ends(values):
    if isinstance(values, sp.Range):
        return values.args[0], values.args[1] - 1
    return values.inf, values.sup


def _is_discrete(values):
    return not isinstance(values, sp.Interval)


def _with_best_assumptions(symbol, values):
    low = _ends(values)[0]
    facts = {"integer": True} if _is_discrete(values) else {"real": True}
    if low.is_positive or (low == 0 and not _is_discrete(values)):
        facts["positive"] = True
    elif low == 0:
        facts["nonnegative"] = True
    elif _ends(values)[1] == 0:
        facts["negative"] = True
    return sp.Symbol(symbol.name, **facts)


def by_sympy(case):
    """The negative Hessian, or at a kink the squared score, simplified and handed to integrate or summation."""
    own = {
        s: _with_best_assumptions(s, values) for s, values in case.table("known", "params", "data").items()
    }
    density, parameters = (
        case.parse(case.raw["density"]).xreplace(own),
        [own[s] for s in case.table("params")],
    )
    start = time.perf_counter()
    log_density = sp.expand_log(sp.log(density))
    matrix = sp.zeros(len(parameters))
    for i, a in enumerate(parameters):
        for j, b in enumerate(parameters[: i + 1]):
            has_kink = density.has(sp.Abs, sp.Max)
            inner = log_density.diff(a) * log_density.diff(b) if has_kink else -log_density.diff(a, b)
            entry = sp.simplify(inner * density)
            for x, values in reversed(case.table("data").items()):
                limits = (own[x], *(end.xreplace(own) for end in _ends(values)))
                entry = (sp.summation if _is_discrete(values) else sp.integrate)(entry, limits)
            matrix[i, j] = matrix[j, i] = entry
    seconds = time.perf_counter() - start
    back = matrix.xreplace({v: k for k, v in own.items()})
    at_points = [back.subs(point) for point in case.points()]  # a Piecewise may hold a closed form here
    if any(m.has(sp.Integral, sp.Sum) for m in at_points):
        return None, seconds
    return [[complex(sp.N(entry, 30)) for entry in m] for m in at_points], seconds


def _for_maxima(expr):
    names = {"pi": "%pi", "oo": "inf", "Abs": "abs", "Max": "max", "besseli": "bessel_i", "E": "%e"}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(expr)).replace("**", "^")


def by_maxima(case):
    """The same integrands. Maxima is told every domain; its questions get the sign at the first point, or "no"."""
    density, parameters = case.parse(case.raw["density"]), list(case.table("params"))
    if density.has(sp.Piecewise):
        return None, TIME_LIMIT
    first = ", ".join(f"{s} = {_for_maxima(v)}" for s, v in case.points()[0].items())
    lines = [
        "display2d: false$ load(simplify_sum)$",
        f'sign_(e) := (e: float(subst([{first}], e)), if numberp(e) then sign(e) else error("asked"))$',
        ':lisp (defun retrieve (m f) (if (intersection \'("positive" "negative" "zero") (remove-if-not \'stringp m)'
        " :test 'search) (mfuncall '$sign_ (third m)) '$no))",
    ]
    for symbol, values in case.table("known", "params").items():
        (low, high), loose = _ends(values), "=" * _is_discrete(values)
        lines += [f"declare({symbol}, integer)$"] * _is_discrete(values)
        lines += [
            f"assume({symbol} {sign}{loose} {_for_maxima(end)})$"
            for sign, end in ((">", low), ("<", high))
            if not end.is_infinite
        ]
    entry = (
        "diff(log(f), a_) * diff(log(f), b_)"
        if density.has(sp.Abs, sp.Max)
        else "-diff(log(f), a_, 1, b_, 1)"
    )
    entry = f"ratsimp({entry}) * f"
    for x, values in reversed(case.table("data").items()):
        limits = ", ".join(map(_for_maxima, (x, *_ends(values))))
        entry = (
            f"simplify_sum(sum({entry}, {limits}))"
            if _is_discrete(values)
            else f"integrate({entry}, {limits})"
        )
    names = f"[{', '.join(map(str, parameters))}]"
    entry = entry.replace("a_", "names_[i_]").replace("b_", "names_[j_]")
    job = f"m_: genmatrix(lambda([i_, j_], if j_ <= i_ then {entry} else 0), {len(parameters)})"
    # The first run loads packages, and is not timed. The clock ticks every 10 ms, so the rest are timed together.
    lines += [
        f"f: {_for_maxima(density)}$ names_: {names}$ {job}$ runs_: 0$ start_: elapsed_real_time()$",
        f"while elapsed_real_time() - start_ < {TIMED_FOR} do ({job}, runs_: runs_ + 1)$",
        'print("SECONDS", (elapsed_real_time() - start_) / runs_)$ linel: 100000$',
    ]
    lines += ["m_: flatten(args(m_ + transpose(m_) - diagmatrix(length(m_), 1) * m_))$"]
    for point in case.points():
        values = ", ".join(f"{s} = {_for_maxima(v)}" for s, v in point.items())
        lines += [f'print("VALUES", float(float(subst([{values}], m_))))$']
    try:
        run = subprocess.run(
            ["maxima", "--very-quiet"],
            input="\n".join(lines),
            capture_output=True,
            text=True,
            timeout=2 * TIME_LIMIT,
            check=False,
        )
        rows = [[complex(v) for v in row.split(",")] for row in re.findall(r"VALUES \[(.*)\]", run.stdout)]
    except (subprocess.TimeoutExpired, ValueError):  # ValueError: the answer is not a number
        return None, TIME_LIMIT
    seconds = re.search(r"SECONDS (\S+)", run.stdout)
    return (rows, float(seconds[1])) if seconds and len(rows) == len(case.points()) else (None, TIME_LIMIT)
