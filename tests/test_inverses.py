"""Maps with no elementary inverse, and the invariance theorem in several parameters."""

import itertools
import pickle
from dataclasses import replace

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats
from sympy.core.function import AppliedUndef
from tampering import altered, assert_is_checked, mutations, with_claim

from symprior import (
    Density,
    DoesNotExistError,
    InputError,
    Model,
    UndecidedError,
    change_variables,
    check_invariance,
    check_proper,
    flat_prior,
    jeffreys_prior,
    maximum_likelihood,
    posterior,
)
from symprior.algebra.equations import solve
from symprior.algebra.signs import sign
from symprior.core.claims import Bijection
from symprior.core.context import Context, Variable
from symprior.core.display import Det, InOrder, Label, Transposed
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.functions import lambert
from symprior.core.inverses import Inverse
from symprior.numeric.precise import precise

x, a = sp.symbols("x a")
INF = np.inf
NORMAL, POISSON = Model("z ~ Normal(x, 1)", params="x"), Model("z ~ Poisson(x)", params="x")
TWO = Model("z ~ Normal(m, s^2)", params="m real, s > 0")


def carried(formula, low=-INF, high=INF):
    over = {x: sp.Interval.open(*(sp.nsimplify(end) for end in (low, high)))}
    return change_variables(Density("exp(-x^2/2)", over=over, known="0 < a < 1"), {"y": sp.sympify(formula)})


# Each map with the ends of its monotone stretches, and whether Lambert's W inverts it.
MAPS = [
    ("tanh(x) + x/100", [-INF, INF], False),
    ("x + sin(x)/2", [-INF, INF], False),
    ("x + sin(x)", [-INF, INF], False),
    ("x + a*sin(x)", [-INF, INF], False),
    ("x**5 + x", [0, INF], False),
    ("-x**5 - x", [0, 1], False),
    ("x + erf(x)", [-INF, 2], False),
    ("x**5 + x + Abs(x)/2", [-INF, INF], False),
    ("x*exp(x)", [0, INF], True),
    ("x*exp(x)", [-INF, -1], True),
    ("x*exp(x)", [-INF, -1, INF], True),
    ("x*exp(-x)", [0, 1, INF], True),
    ("x*log(x)", [0, 1 / np.e, INF], True),
    ("x + exp(x)", [-INF, INF], True),
    ("x + a*exp(x)", [-INF, INF], True),
    ("x + log(x)", [0, INF], True),
    ("x - log(x)", [0, 1, INF], True),
    ("log(x)/x", [1, np.e, INF], True),
    ("x**2*exp(x)", [0, INF], True),
    ("x*2**x", [0, INF], True),
    ("x**x", [1, INF], True),
    ("exp(x) - x", [1, INF], None),
    ("x + a*log(x)", [1, 2], None),
    ("x**a*exp(x)", [1, INF], None),
]


@pytest.mark.parametrize(("formula", "ends", "has_lambert"), MAPS)
def test_a_carried_density_agrees_with_root_finding(formula, ends, has_lambert):
    found = carried(formula, ends[0], ends[-1])
    g = sp.lambdify(x, sp.sympify(formula).subs(a, 0.4), "mpmath")
    stretches = list(itertools.pairwise(np.clip(ends, -40, 40)))
    for (low, high), share in itertools.product(stretches, (0.3, 0.55)):
        y = float(g(max(low, -4) * (1 - share) + min(high, 4) * share))
        brackets = ((p + 1e-12, q - 1e-12) for p, q in stretches)
        roots = [
            optimize.brentq(lambda t, y=y: float(g(t)) - y, p, q, xtol=1e-14)
            for p, q in brackets
            if (g(p) - y) * (g(q) - y) < 0
        ]
        expected = float(sum(mpmath.exp(-(r**2) / 2) / abs(mpmath.diff(g, r)) for r in roots))
        assert found.at({"y": y, "a": 0.4}) == pytest.approx(expected, rel=1e-8)
    assert has_lambert in (None, found.expr.has(sp.LambertW))
    for node in sp.preorder_traversal(sp.Tuple(found.expr, *found.conditions)):
        assert not str(type(node).__module__).startswith("symprior")
    assert_is_checked(found)


def test_the_formula_names_the_inverse_and_the_conditions_define_it():
    found, y = carried("-x**5 - x", 0, 1), sp.Symbol("y")
    root = sp.Function("x")(y)
    assert found.expr == sp.exp(-(root**2) / 2) / (5 * root**4 + 1)
    assert found.conditions == (sp.Eq(-(root**5) - root, y), root > 0, root < 1)
    assert found.support == {y: sp.Interval.open(-2, 0)}
    assert found.at({y: 1}) == 0
    assert pickle.loads(pickle.dumps(found)).at({y: -1}) == found.at({y: -1})
    assert "is the one solution" in " ".join(found.text().split())


def test_one_coordinate_of_several():
    found = change_variables(Density("exp(-m^2 - s)", over="m real, s > 0"), "u = m + s*tanh(m), v = log(s)")
    m, s = 0.7, 2.0
    expected = np.exp(-(m**2) - s) * s / (1 + s / np.cosh(m) ** 2)
    assert found.at({"u": m + s * np.tanh(m), "v": np.log(s)}) == pytest.approx(expected)
    assert_is_checked(found)


@pytest.mark.parametrize(
    ("formula", "over", "known"),
    [
        ("x + 2*sin(x)", "x real", None),
        ("x + 1.001*sin(x)", "x real", None),
        ("x^5 - x", "x > 0.66", None),  # it turns at 0.669
        ("x + a*sin(x)", "x real", "0 < a < 1.01"),
        ("tanh(x) + a*x", "x real", "a >= 0"),  # at 0 the image is smaller
        ("a*(x^5 + x)", "0 < x < 1", "a >= 0"),
        ("x + tan(x)", "x real", None),  # it rises between its poles
        ("x^5 - 1/x", "x real", None),
        ("x^5 + x + floor(x)", "x real", None),
    ],
)
def test_a_map_that_just_fails_a_hypothesis_is_not_passed(formula, over, known):
    with pytest.raises(UndecidedError):
        change_variables(Density("exp(-x^2)", over=over, known=known), f"y = {formula}")
    model = Model("z ~ Normal(x, 1)", params=over, known=known)
    assert check_invariance(jeffreys_prior, model, f"y = {formula}").status == "undecided"


def test_two_branches_are_no_reparameterization():
    with pytest.raises(InputError, match="not one-to-one"):
        check_invariance(jeffreys_prior, POISSON, "u = x*exp(-x)")


@pytest.mark.parametrize(
    ("model", "formula"),
    [(NORMAL, "tanh(x) + x/100"), (NORMAL, "-x^5 - x"), (POISSON, "x + exp(x)"), (POISSON, "x*exp(x)")],
)
@pytest.mark.parametrize(("rule", "status"), [(jeffreys_prior, "proved"), (flat_prior, "refuted")])
def test_invariance(model, formula, rule, status):
    verdict = check_invariance(rule, model, f"u = {formula}")
    assert verdict.status == status
    assert_is_checked(verdict)


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c._replace(way=-c.way),
        lambda c: c._replace(slope=2 * c.slope),
        lambda c: c._replace(limits=(sp.S.One, sp.oo)),
        lambda c: c._replace(ends=(sp.S.One, sp.oo)),
    ],
)
def test_a_false_definition_of_an_inverse_is_not_proved(change):
    derivation = carried("x**5 + x", 0, INF).derivation

    def forged(inverse):
        return {
            old: Inverse.of(call.name, change(call.curve), call.args[-1]) for old, call in inverse.items()
        }

    report = altered(derivation, Bijection, inverse=forged).verify().report
    assert all(outcome != "proved" for step, outcome in report if isinstance(step.claim, Bijection))


def test_later_operations():
    found, g = carried("x + sin(x)/2"), lambda t: t + np.sin(t) / 2
    assert check_proper(found).status == "proved"
    assert float(found.variance()) == pytest.approx(stats.norm.expect(lambda t: g(t) ** 2), rel=1e-6)
    assert found.quantile(0.9) == pytest.approx(g(stats.norm.ppf(0.9)), rel=1e-6)
    assert found.cdf().at({"y": g(0.4)}) == pytest.approx(stats.norm.cdf(0.4), rel=1e-6)
    with pytest.raises(UndecidedError, match="no closed form"):
        found.to_stan()


def test_a_posterior_under_a_carried_prior():
    found = posterior(Model("z ~ Normal(y, 1)", params="y real"), carried("x**5 + x", 0, INF), [1])
    moments = [
        integrate.quad(lambda t, k=k: (t**5 + t) ** k * np.exp(-(t**2 + (t**5 + t - 1) ** 2) / 2), 0, 3)[0]
        for k in (0, 1)
    ]
    assert float(found.mean()) == pytest.approx(moments[1] / moments[0], rel=1e-6)
    assert found.derivation.verify().status == "proved"


def test_two_inverses_of_one_variable_get_two_names():
    found = posterior(POISSON.reparameterize("y = x^5 + x"), carried("x**7 + x", 0, INF), [1])
    names = {call.name for call in found.expr.atoms(AppliedUndef)}
    assert names == {call.name for call in sp.Tuple(*found.conditions).atoms(AppliedUndef)} == {"x_1", "x_2"}


def test_convergence_is_judged_on_the_old_scale():
    improper = check_proper(change_variables(Density("1/x", over="x > 1"), "y = x^5 + x"))
    assert improper.status == "refuted"
    assert improper.derivation.verify().status == "proved"
    heavy = change_variables(Density("exp(-x)", over="x > 0"), "y = x + exp(x)")
    assert heavy.quantile(0.9999) == pytest.approx(np.log(1e4) + 1e4, rel=1e-5)  # where e^y is beyond a float
    with pytest.raises(DoesNotExistError):
        heavy.mean()


def test_the_lower_branch_is_read_and_exported():
    typed = Density("-lambertw(-x, -1)", over="0 < x < 1/e")
    expected = -special.lambertw(-0.2, -1).real
    scope = {}
    exec(typed.to_python(), scope)
    assert typed.at({x: 0.2}) == pytest.approx(expected)
    assert np.exp(scope["prior"](0.2)) == pytest.approx(expected)
    assert "lambert_wm1" in typed.to_stan()
    with pytest.raises(InputError, match="real branches"):
        Density("2*lambertw(x, 1)", over="x > 0")


@pytest.mark.parametrize(
    "formula",
    [
        "x*exp(x)",
        "x**2*exp(x)",
        "x**3*exp(-x)",
        "exp(x)/x",
        "exp(x)/x**2",
        "(x - 1)*exp(2*x)",
        "exp(x) - 3*x",
        "x*2**x",
    ],
)
@pytest.mark.parametrize("height", [-2, sp.Rational(-1, 5), sp.Rational(1, 3), 1, 5])
def test_lambert_gives_every_root_and_no_other(formula, height):
    context = Context.of(Variable(sp.Symbol(name), REAL_LINE) for name in "xy")
    (u, y), expr = context.declarations, context.adopt(sp.sympify(formula))
    roots = [r for r in solve(expr, y, u, context) if all(precise(n, {y: height}) > 0 for n in r.needs)]
    gap, grid = sp.lambdify(u, expr - height), np.linspace(-30.001, 30, 4000)
    crossings = (optimize.brentq(gap, p, q) for p, q in itertools.pairwise(grid) if gap(p) * gap(q) < 0)
    expected = [root for root in crossings if abs(gap(root)) < 1e-6]  # and not a pole
    assert sorted(float(precise(r.value, {y: height})) for r in roots) == pytest.approx(expected)


@pytest.mark.parametrize("branch", [0, -1])
@pytest.mark.parametrize("level", ["-3", "-1", "-1/2", "0", "y", "-1 - y", "10*y"])
def test_the_sign_of_lambert_less_a_level_is_never_too_narrow(branch, level):
    for low, high in [("-1/3", "-1/10"), ("-1/10", "0"), ("-exp(-1)", "0")]:
        context = Context.of([Variable(sp.Symbol("y"), Domain.interval(sp.S(low), sp.S(high)))])
        (y,), own = context.declarations, context.adopt(sp.S(level))
        grid = np.linspace(float(sp.S(low)), float(sp.S(high)), 60)[1:-1]
        seen = np.sign(special.lambertw(grid, branch).real - sp.lambdify(y, own)(grid))
        assert set(seen) <= sign(lambert(y, branch) - own, context)


# The theorem in several parameters

ANY = "a = g(m, s), b = h(m, s)"


@pytest.mark.parametrize("to", [ANY, "a = g1(m), s = s"])
@pytest.mark.parametrize("rule", [jeffreys_prior, flat_prior])
def test_every_false_step_of_the_theorem_is_caught(rule, to):
    verdict = check_invariance(rule, TWO, to)
    derivation = verdict.derivation
    assert verdict.status == ("proved" if rule is jeffreys_prior else "conditional")
    assert derivation.verify().status == "proved"
    for step, claim in mutations(derivation):
        if "a" in step.context.named:
            assert with_claim(derivation, step, claim).verify().status == "refuted", step.rule


def test_matrices_in_the_wrong_order_are_caught():
    derivation, slopes = check_invariance(jeffreys_prior, TWO, ANY).derivation, Label.named("slopes")
    turned = altered(
        derivation, "definition-again", value=lambda v: InOrder(slopes, v.args[1], Transposed(slopes))
    )
    once = altered(derivation, "determinants-multiply", value=lambda v: v.args[0] * Det(slopes))
    assert turned.verify().status == once.verify().status == "refuted"


def test_the_flat_rule_needs_a_constant_volume():
    condition = check_invariance(flat_prior, TWO, ANY).condition
    (m, s), g, h = sp.symbols("m s"), sp.Function("g"), sp.Function("h")

    def holds(first, second):
        given = {g(m, s): first, h(m, s): second}
        return all(part.lhs.subs(given).doit() == 0 for part in condition.args)

    assert holds(m + s**2, 3 * s)
    assert not holds(m, sp.log(s))


def test_the_hypotheses_of_the_theorem():
    for to in ("a = g(m), b = h(m)", "a = g(m, s), b = g(m, s)", "a = g(m, s)"):
        with pytest.raises(InputError):
            check_invariance(jeffreys_prior, TWO, to)
    assert check_invariance(jeffreys_prior, TWO, "a = g(m, s), b = m^2").status == "undecided"
    for law in ("Normal(m + s, 1)", "Uniform(m, m + s)"):
        with pytest.raises(DoesNotExistError):
            check_invariance(jeffreys_prior, Model(f"z ~ {law}", params="m real, s > 0"), ANY)
    scaled = check_invariance(
        jeffreys_prior, Model("z ~ Normal(c*m, s^2)", params="m real, s > 0", known="c real"), ANY
    )
    assert scaled.condition == sp.Ne(sp.Symbol("c"), 0)
    answer = scaled.derivation.steps[-1]
    forged = with_claim(scaled.derivation, answer, replace(answer.claim, status="proved", condition=sp.true))
    assert forged.verify().status == "refuted"


def test_the_theorem_for_any_location_and_scale_family():
    model = Model("f((z - m)/s)/s", data="z real", params="m real, s > 0", densities="f")
    assert check_invariance(jeffreys_prior, model, ANY).derivation.verify().status == "proved"


@pytest.mark.parametrize(
    "formula", ["atan(a*x) + x/(1 + x)", "x/(a + x) + atan(x) + x^3/(1 + x^3)", "atan(x^a) + x/(1 + x)"]
)
def test_an_image_that_shrinks_at_one_value_of_a_constant(formula):
    with pytest.raises(UndecidedError):
        change_variables(Density("exp(-x)", over="x > 0", known="a >= 0"), f"y = {formula}")


def test_the_image_where_that_value_is_excluded():
    carried = change_variables(Density("exp(-x)", over="x > 0", known="a > 0"), "y = atan(a*x) + x/(1 + x)")
    assert list(carried.support.values()) == [sp.Interval.open(0, 1 + sp.pi / 2)]


def test_an_estimate_beside_a_kink_has_all_its_digits():
    model = Model("x ~ Normal(mean=m, sd=1)", params="m").reparameterize("u = m^5 + m + |m|/2")
    assert float(maximum_likelihood(model, [5])) == pytest.approx(5**5 + 7.5, rel=1e-9)


def test_a_pole_that_underflow_would_hide():
    carried = change_variables(Density("N(0, 1)", over="m"), "y = m^5 + m^3")
    assert not np.isfinite(carried.to_numpy()(0.0))
