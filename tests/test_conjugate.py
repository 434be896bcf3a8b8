"""Each conjugate update by value: likelihood times prior, normalised by quadrature, is the updated prior."""

import numpy as np
import pytest
import sympy as sp
from acceptance import CASES, load

ALL = [
    c for c in load("conjugate") + load("conjugate", folder=CASES / "unseen") if c.raw["status"] == "exists"
]
# One observation on each side of the hyperparameters, since one of those may be the prior's end.
OBSERVED = (sp.Rational(19, 10), sp.Rational(31, 10))


def some_point(sets, start, whole, point):
    """`point`, with a different value for each symbol: near `start`, or if that is not allowed, `whole`."""
    for k, (symbol, values) in enumerate(sets.items()):
        values = values.subs(point)
        trials = (start + sp.Rational(k, 7), sp.Integer(whole + k))
        point = {**point, symbol: next(value for value in trials if values.contains(value) is sp.true)}
    return point


def grid(sets, point):
    """Double exponential nodes for each variable, and their weights. Later ranges may depend on earlier ones."""
    s = np.linspace(-3, 3, 241)
    t, weights, nodes = np.sinh(s) * 1.5, 1.0, {}
    dt = np.cosh(s) * 1.5 * (s[1] - s[0])
    for symbol, values in sets.items():
        nodes = {x: at[..., None] for x, at in nodes.items()}
        ends = [end.subs(point) for end in values.args[:2]] if values != sp.Reals else [-sp.oo, sp.oo]
        low, high = (sp.lambdify(list(nodes), end)(*nodes.values()) for end in ends)
        if ends == [-sp.oo, sp.oo]:
            at, slope = np.sinh(t), np.cosh(t)
        elif sp.oo in ends or -sp.oo in ends:
            at, slope = low + np.exp(t) if sp.oo in ends else high - np.exp(t), np.exp(t)
        else:
            at, slope = low + (high - low) / (1 + np.exp(-t)), (high - low) / (2 * np.cosh(t / 2)) ** 2
        nodes[symbol], weights = at, np.asarray(weights)[..., None] * slope * dt
    return nodes, weights


def heights(expr, point, nodes):
    logarithm = sp.expand_log(sp.log(expr.subs(point)), force=True)  # the factors overflow, far out
    with np.errstate(all="ignore"):
        return np.exp(
            sp.lambdify(list(nodes), logarithm + 0j * sp.Add(*nodes), "scipy")(*nodes.values())
        ).real


@pytest.mark.parametrize("start", OBSERVED, ids=str)
@pytest.mark.parametrize("case", ALL, ids=str)
def test_the_update(case, start):
    prior = case.run()
    before = some_point(prior.known, sp.Rational(5, 2), 9, {})
    ends = sp.Tuple(*prior.support.values()).free_symbols
    # The prior for a gamma's shape is proper only if its sum of logarithms is small enough.
    before |= {h: -before[h] for h in prior.update if prior.known[h] == sp.Reals and h not in ends}
    supports = {theta: values.subs(before) for theta, values in prior.support.items()}
    data = case.table("data")
    moving = {x: values for x, values in data.items() if values.free_symbols & supports.keys()}
    if moving:  # the likelihood is positive where the observation's set reaches it
        ((x, values),), (theta,) = moving.items(), supports
        seen = {**before, x: start}
        supports[theta] &= values.contains(seen[x]).as_set()
    else:
        seen = some_point(data, start, int(start), before)
    after = {**before, **{h: value.subs(seen) for h, value in prior.update.items()}}
    assert all(prior.known[h].contains(after[h]) for h in prior.update)
    for theta, values in prior.support.items():
        assert values.subs(after).args[:2] == supports[theta].args[:2]
    nodes, weights = grid(supports, {})
    found = heights(prior.expr, after, nodes) * weights
    wanted = heights(case.parse(case.raw["density"]) * prior.expr, seen, nodes) * weights
    assert wanted.max() < wanted.sum() / 4, "the mass is not spread over the grid"
    assert np.abs(found / found.sum() - wanted / wanted.sum()).sum() < 1e-9
