from decimal import Decimal, localcontext
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from chain_cases import exact_chances, exact_solution, joined, ladder, mixer, stiff_chances
from scipy import sparse

from gametools.errors import NoAnswerError
from gametools.solvers.markov.chains import (
    discounted_visits,
    elimination,
    episode_visits,
    horizon,
    limit_shares,
    rough,
    settled_states,
)


def close(expected, share=1e-13, least=1e-50):
    return pytest.approx(np.array(expected, float), rel=share, abs=least)


def first(size):
    return np.eye(1, size)[0]


def exact_visits(chances, start, discount):
    system = np.eye(len(start), dtype=object) - discount * exact_chances(chances)
    return exact_solution(system.T, exact_chances(start))


def random_case(seed, digits, terminal=0):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 8)
    chances = stiff_chances(rng, (size, size), digits)
    chances[size - terminal :] = 0
    return chances, stiff_chances(rng, (size,), 3)


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(elimination, "_MOST_DENSE", (50, 50))
    monkeypatch.setattr(rough, "_WIDEST_BAND", 20)


@pytest.mark.parametrize("digits", [0, 8, 20, 250])
def test_limit_shares_are_those_of_a_very_patient_observer(digits):
    impatience = Fraction(1, 10 ** (7 * digits + 80))
    for seed in range(25):
        chances, start = random_case(seed, digits)
        states, shares, classes = limit_shares(sparse.csr_array(chances), start)
        found = np.bincount(states, shares, len(start))
        assert found == close(impatience * exact_visits(chances, start, 1 - impatience))
        sinks = list(nx.attracting_components(nx.DiGraph(chances)))
        assert all(set(states[classes == number]) in sinks for number in classes)
        assert set(np.flatnonzero(settled_states(chances))) == set().union(*sinks)


@pytest.mark.parametrize("digits", [0, 8, 20, 40])
def test_visits_agree_with_fractions(digits):
    for seed in range(25):
        chances, start = random_case(seed, digits, terminal=seed % 2)
        chain = sparse.csr_array(chances)
        for discount in "0", "0.9", "0.9999", "0.999999999999999":
            expected = exact_visits(chances, start, Fraction(discount))
            assert discounted_visits(chain, start, float(discount)) == close(expected)
        expected = exact_visits(chances, start, 1 - Fraction(1, 10**600))
        endless = expected > 1e300
        assert episode_visits(chain, start, None) == close(np.where(endless, np.inf, expected))
        assert discounted_visits(chain, start, 1) == close(np.where(endless, 0, expected))


@pytest.mark.parametrize("steps", [0, 1, 2, 77, 4_097, 10**12 - 1])
def test_early_visits_agree_with_long_arithmetic(steps):
    for seed in range(8):
        chances, start = random_case(seed, 14, terminal=seed % 2)
        size = len(start)
        same = np.eye(size, dtype=int)
        adding = np.block([[exact_chances(chances), same], [0 * same, same]])
        with localcontext(prec=50):
            adding = np.vectorize(lambda each: Decimal(each.numerator) / each.denominator)(adding)
            sums = np.linalg.matrix_power(adding, steps)[:size, size:].astype(float)
        found = episode_visits(sparse.csr_array(chances), start, steps)
        assert found == close(start @ sums, 1e-12, 1e-25)


def test_what_a_row_lacks_ends_play_unless_it_is_rounding():
    assert episode_visits(sparse.csr_array([[0.75]]), first(1), None).tolist() == [4]
    assert episode_visits(sparse.csr_array([[0.5]]), first(1), 3).tolist() == [1.75]
    tenths = sparse.csr_array(np.full((10, 10), 0.1))
    assert np.isinf(episode_visits(tenths, first(10), None)).all()
    assert episode_visits(tenths, first(10), 10**12).sum() == close(1e12)


@pytest.mark.parametrize(("rungs", "up"), [(13, 0.99), (400, 0.01), (100_000, 0.99)])
def test_a_ladder_has_geometric_shares(rungs, up):
    shares = limit_shares(ladder(np.full(rungs, up)), first(rungs)).shares
    with np.errstate(under="ignore"):
        weights = (min(up, 1 - up) / max(up, 1 - up)) ** np.arange(rungs)
    assert shares == close(weights[:: -1 if up > 0.5 else 1] / weights.sum(), 1e-12)


@pytest.mark.parametrize("half", [10, 200, 3_000])
def test_a_double_well_is_shared_by_its_depths(half):
    # The second well is one rung deeper, so it is three times as likely.
    ups = np.r_[np.full(half, 0.25), 0.5, np.full(half + 1, 0.75)]
    shares = limit_shares(ladder(ups), first(len(ups))).shares
    assert shares[-1] / shares[0] == close(3, 1e-12)


@pytest.mark.parametrize("half", [10, 200, 3_000])
def test_ruin_from_the_bottom_of_a_well(half):
    # The way up is one rung longer. Either takes about 3 ** half steps.
    ups = np.r_[0, np.full(half, 0.75), 0.5, np.full(half + 1, 0.25), 0]
    downs = np.where(ups > 0, 1 - ups, 0)
    states, shares, _ = limit_shares(ladder(ups, downs), np.arange(len(ups)) == half + 1)
    down, up = 3 ** (half + 1) - 1, 3 ** (half + 2) - 1
    assert states.tolist() == [0, len(ups) - 1]
    assert shares == close([Fraction(up, up + down), Fraction(down, up + down)], 1e-12)


def test_many_cycles_share_by_where_play_starts():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 12, 5_000)
    cycles, ends = np.repeat(np.arange(5_000), lengths), np.cumsum(lengths)
    following = np.arange(1, ends[-1] + 1)
    following[ends - 1] = ends - lengths
    chain = sparse.csr_array((np.ones(ends[-1]), (np.arange(ends[-1]), following)))
    start = rng.dirichlet(np.ones(ends[-1]))
    expected = (np.bincount(cycles, start) / lengths)[cycles]
    assert limit_shares(chain, start).shares == close(expected)
    steps = 27_720 * 10**7  # Whole laps of every cycle.
    assert episode_visits(chain, start, steps + 1) == close(steps * expected + start, 1e-14)


@pytest.mark.parametrize("leak", [1e-15, 1e-200])
@pytest.mark.parametrize("size", [200, 12_000])
def test_large_blocks_that_are_barely_joined(size, leak):
    chain = joined([mixer(size, 0), mixer(size, 1)], np.array([leak, 3 * leak]))
    shares = limit_shares(chain, first(2 * size)).shares
    assert shares * size == close(np.repeat([0.75, 0.25], size))


def test_more_wells_than_anchors_are_eliminated_or_refused(all_are_large, monkeypatch):
    monkeypatch.setattr(elimination, "_MOST_ANCHORS", 3)
    chain = joined([mixer(100, seed) for seed in range(6)], np.full(6, 1e-20))
    assert limit_shares(chain, first(600)).shares == close(np.full(600, 1 / 600))
    monkeypatch.setattr(elimination, "_MOST_MOVES", (3_000, 3_000))
    with pytest.raises(NoAnswerError, match="600 states cannot be solved"):
        limit_shares(chain, first(600))


def _turning(period, size):
    ring = sparse.csr_array(np.roll(np.eye(period), 1, axis=1))
    return sparse.csr_array(sparse.kron(ring, ladder(np.full(size, 0.01), np.full(size, 0.01))))


SLOW = {
    "diffusing": lambda: ladder(np.full(300, 0.1), np.full(300, 0.1)),
    "drifting": lambda: ladder(np.full(300, 0.05), np.full(300, 0.001)),
    "periodic": lambda: _turning(11, 30),
    "circling": lambda: joined([sparse.eye_array(1)] * 300, np.full(300, 0.9)),
    "two wells": lambda: joined([mixer(150, 0), mixer(150, 1)], np.array([1e-9, 1e-7])),
    "ending": lambda: (1 - 2.0**-20) * mixer(300, 0),
}


@pytest.mark.parametrize("steps", [100_003, 10**12])
@pytest.mark.parametrize("name", SLOW)
def test_a_chain_too_large_to_square_has_the_same_visits(name, steps, monkeypatch):
    chain = SLOW[name]()
    start = first(chain.shape[0])
    leaks = 2.0**-20 * (name == "ending") * np.ones(len(start))
    expected = horizon._by_squaring(chain, leaks, start, steps, False)
    monkeypatch.setattr(horizon, "_FIRST_WALK", 1e6)
    monkeypatch.setattr(horizon, "_by_squaring", None)
    monkeypatch.setattr(horizon, "_PRODUCT_WORK", np.inf)
    assert episode_visits(chain, start, steps) == close(expected, 0, 1e-10 * expected.sum())
