"""The exact laws against enumeration, and the simulation against the exact laws."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import sympy as sp

from symprior import InputError, figures, resampling

DRAWS = {
    "bootstrap": list(itertools.product(range(1, 6), repeat=5)),
    "subsampling": list(itertools.combinations(range(1, 6), 3)),
}
SAMPLE = np.random.default_rng(0).uniform(size=200)


@pytest.mark.parametrize("scheme", DRAWS)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_the_law_of_an_order_statistic(scheme, rank):
    counts = Counter(sorted(draw)[rank - 1] for draw in DRAWS[scheme])
    wanted = [counts[j] / len(DRAWS[scheme]) for j in range(1, 6)]
    general, particular = (
        resampling.order_statistic(scheme),
        resampling.order_statistic(scheme, n=5, b=3, rank=rank),
    )
    for law in (general, particular):
        assert [law.at({"n": 5, "b": 3, "r": rank, "j": j}) for j in range(1, 6)] == pytest.approx(wanted)


@pytest.mark.parametrize("scheme", DRAWS)
def test_the_mass_on_the_maximum(scheme):
    wanted = np.mean([max(draw) == 5 for draw in DRAWS[scheme]])
    assert resampling.mass_on_maximum(scheme).at({"n": 5, "b": 3}) == pytest.approx(wanted)


def test_counts_and_limits():
    assert resampling.subsample_count(30, 7).expr == math.comb(30, 7)
    assert resampling.limiting_mass_on_maximum("bootstrap").expr == 1 - sp.exp(-1)
    assert resampling.limiting_mass_on_maximum("subsampling").expr == 0
    assert resampling.limit_of_uniform_maximum().expr == sp.exp(-sp.Symbol("t"))


@pytest.mark.parametrize(
    ("options", "mass"),
    [({"scheme": "bootstrap"}, 1 - 0.995**200), ({"scheme": "subsampling", "b": 20}, 0.1)],
)
def test_simulation_is_seeded_and_matches(options, mass):
    first, second = (resampling.resample(SAMPLE, np.max, seed=3, **options) for _ in range(2))
    assert (first.values == second.values).all()
    assert np.mean(first.values == first.estimate) == pytest.approx(mass, abs=0.04)
    (panel,) = figures.resampled([first], root=lambda r: r.estimate - r.values).axes
    x, height = panel.lines[0].get_data()
    assert height[x == 0].max() == pytest.approx(mass, abs=0.04)


def test_a_subsample_must_be_smaller_than_the_sample():
    with pytest.raises(InputError, match="199"):
        resampling.resample(SAMPLE, np.max, scheme="subsampling", b=200, seed=0)
