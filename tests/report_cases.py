"""Small subjects for the report's tests. Runs are trained once, as plain Python."""

from functools import cache

import numpy as np

from gametools import Comparison, SimpleScenario, Spec, StageGames, simulate
from gametools.analysis.learning_curve import LearningCurve
from gametools.report.digest import digest
from gametools.studies.contests import Contest, Entrant
from gametools.studies.results import Result
from gametools.studies.scores import Score

HOSTILE = "</script><script>window.injected = 1</script><img src=x onerror='window.injected = 1'>"
MATHS = r"_$\frac{$ 日本"

STAG_HUNT = [[[4, 0], [3, 2]], [[4, 3], [0, 2]]]
PENNIES = [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]
DILEMMA = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]


def three_classics(**options):
    return StageGames([STAG_HUNT, PENNIES, DILEMMA], **options)


def awkward_table():
    """Three players with unequal actions, some illegal or untried, and names that mean harm."""
    rng = np.random.default_rng(0)
    legal = [np.ones((4, count), bool) for count in (2, 3, 4)]
    legal[1][1, 0] = False
    visits = rng.integers(0, 4, (4, 2, 3, 4))
    visits[1, :, 0] = 0
    return StageGames(
        rng.integers(1, 5, (4, 3, 2, 3, 4)) * (visits[:, None] > 0),
        legal,
        visits,
        states=["</script>", HOSTILE, "<!--<script>", "{{ 7 * 7 }} & " + "long" * 40],
        players=[MATHS, "<b>Bo</b>", "Cy"],
        actions=[["a", HOSTILE], ["x", "y", MATHS], ["p", "q", "r", "s"]],
    )


class Corridor(SimpleScenario):
    """Whatever the two players do, they are out after three steps."""

    spec = Spec(actions=[["walk", "run"]] * 2, success="escape", length=5)

    def reset(self, rng):
        return "at", 0

    def step(self, state, actions, rng):
        return ("at", state[1] + 1), [-1, -1], state[1] == 2


@cache
def trained(scenario, learner="tccla", seed=0, **settings):
    return simulate(scenario, learner, seed=seed, **settings)


def small_pursuit():
    return trained("pursuit", size=3, hunters=2, episodes=60, max_steps=20)


@cache
def stag_hunt_digests():
    runs = [trained("stag-hunt", "independent-q", seed, episodes=10) for seed in range(3)]
    return [digest(run, detailed=run.seed == 0) for run in runs]


def comparison(**times):
    """A study of one scenario, from when each seed of each learner converged."""
    curve = LearningCurve(np.array([1.0, 2]), "episodes", np.ones(2), np.ones(2), np.ones((2, 2)))

    def entrant(name, own):
        about = ("run", "maze", name)
        results = [
            Result(*about, k, {}, {}, converged_at=t, curve=curve) for k, t in enumerate(own)
        ]
        return Entrant(name, {}, [], results)

    contest = Contest(
        scenario="maze",
        unit="episodes",
        length=1_000,
        success="escape",
        failure="",
        zero_sum=False,
        own_test=True,
        score=Score("converged_at", False, "episodes until it converges"),
        entrants=[entrant(name, own) for name, own in times.items()],
        refused={},
    )
    return Comparison(len(contest.entrants[0].results), 0, 100, 1, [contest])


LONG_NAME = "a long way round " * 30 + "to the needle"
STATE_NAMES = [
    *(f"gate {k}" for k in range(200)),
    *("gate", "Café", "cre\u0300me", LONG_NAME, "STRASSE", "cost 91,250", "7", "gateway", "a (b)+"),
    *("Łódź", "København", "Ann\u2019s turn", "2500"),
]
# What is typed, and the name of the state that both the page and `inspect --state` find first.
SEARCHES = {
    "gate": "gate",
    "GATE  19": "gate 19",
    "cafe": "Café",
    "cafe\u0301": "Café",
    "crème": "cre\u0300me",
    "needle": LONG_NAME,
    "straße": "STRASSE",
    "91250": "cost 91,250",
    "7": "7",
    "#7": "gate 7",
    "4,320": "room 4320",
    "4 321": "room 4321",
    "tewa": "gateway",
    "(b)+": "a (b)+",
    "lodz": "Łódź",
    "kobenhavn": "København",
    "ann's": "Ann\u2019s turn",
    "needle long": LONG_NAME,
    "2,500": "2500",
}


@cache
def named_table():
    """5,000 states. The first are the most visited, so an exact match is not first by visits."""
    names = STATE_NAMES + [f"room {k}" for k in range(len(STATE_NAMES), 5_000)]
    visits = np.arange(len(names), 0, -1)[:, None, None] * np.ones((1, 2), int)
    return StageGames(np.zeros((len(names), 2, 1, 2)), visits=visits, states=names)
