from dataclasses import replace

import numpy as np
import pytest
from markov_cases import dilemma

import gametools as gt
from gametools.analysis.equilibria import nearest
from gametools.analysis.findings import equilibria as words
from gametools.report.digest import digest, subject_of
from gametools.report.topics import equilibria
from gametools.solvers.markov.equilibria.effort import Effort

MODEL = dilemma(4, 0, 6, 1, 0.9)
# From a uniform start: 4 a round for ever is worth 40, and 1 a round is worth 10.
WORTH = {"CDDC": (40 + 40 + 37 + 37) / 4, "CDDD": (40 + 10 + 10 + 10) / 4, "DDDD": 10}


def playing(strategy, seed=0, model=MODEL, max_steps=100):
    """A run whose players both end with this reply to CC, CD, DC and DD."""
    run = gt.simulate(model, "independent-q", steps=200, epsilon=1, seed=seed, max_steps=max_steps)
    own = np.eye(2)[["CD".index(letter) for letter in strategy]]
    return replace(run, policy=np.stack([own, own], axis=1), learner=None)


@pytest.mark.parametrize(("strategy", "rank"), [("CDDC", 1), ("CDDD", 2), ("DDDD", 3)])
def test_an_equilibrium_is_recognised_and_ranked(plain, strategy, rank):
    found = gt.analyze(playing(strategy)).equilibria
    assert found.reached and found.differs == 0
    assert found.to_pandas().to_numpy() == pytest.approx(np.full((2, 2), WORTH[strategy]))
    pure = [each.start_values[0] for each in found.found if each.is_pure]
    assert sorted(pure) == pytest.approx(sorted(WORTH.values()))
    better = sum(each.start_values.sum() > 2 * WORTH[strategy] + 1e-6 for each in found.found)
    assert found.rank == 1 + better >= rank


def test_the_share_of_play_that_differs(plain):
    # From two of the four starts, win-stay-lose-shift would defect in the first of 100 steps.
    found = gt.analyze(playing("CCCC")).equilibria
    assert not found.reached and found.differs == pytest.approx(2 / 4 / 100)
    assert found.learned_values == pytest.approx([40, 40])
    assert found.near.start_values == pytest.approx([WORTH["CDDC"]] * 2)
    assert repr(found).startswith("In 0.5% of its play, the policy differs from a pure equilibrium")


def test_the_path_of_an_equilibrium_without_its_threats_is_not_one(plain):
    from_cooperation = gt.MarkovGame(MODEL.transitions, MODEL.rewards, 0.9, start=0)
    found = gt.analyze(playing("CCCC", model=from_cooperation)).equilibria
    assert found.differs == 0 and not found.reached and "does not deter" in repr(found)


def test_seeds_are_counted_by_equilibrium(plain):
    strategies = "CDDD", "DDDD", "CDDD", "CCCC"
    runs = [playing(strategy, seed, max_steps=2) for seed, strategy in enumerate(strategies)]
    analysis = gt.analyze(runs)
    table = analysis.equilibria.to_pandas().query("pure")
    assert table[["reached", "nearest"]].to_numpy().tolist() == [[0, 1], [2, 0], [1, 0]]
    assert table["share"].tolist() == [0, 0.5, 0.25]
    assert analysis.summary()["seeds_on_markov_equilibrium"] == 3
    said = "2 of 4 seeds ended on an equilibrium of the whole game worth 17.5 to each player. 1 "
    assert said in " ".join(repr(analysis).split())
    subject = subject_of([digest(run) for run in runs])
    (finding,) = words.findings(subject)
    assert (
        said in finding
        and "38.5 to each player. That is more than the policy earns in 3" in finding
    )
    found, by_seed = equilibria.section(subject).blocks
    assert found.rows[0]["Play"] == "0, 1, 1, 0" and "after 0, 0; after 0, 1" in found.caption
    assert [row["Reached"] for row in by_seed.rows] == ["yes", "yes", "yes", "no"]
    assert [*by_seed.rows[3].values()][2:4] == ["0, 0, 0, 0", "0, 1, 1, 0"]


def test_a_small_game_compiles_nothing(plain, always_compiled, monkeypatch):
    answers, compiled = [], Effort.compiled

    def noting(effort, work):
        answers.append(compiled(effort, work))
        return answers[-1]

    monkeypatch.setattr(Effort, "compiled", noting)
    assert gt.analyze(playing("CDCD")).equilibria and answers and not any(answers)


def test_it_says_why_it_was_not_tried(plain, monkeypatch):
    single = [gt.simulate("stag-hunt", "independent-q", steps=50, seed=seed) for seed in range(2)]
    assert "one state" in gt.analyze(single).equilibria.reason
    assert "Equilibria:" not in repr(gt.analyze(single[0]))
    assert "no model" in gt.analyze(gt.classic("chicken")).equilibria.reason
    undiscounted = gt.MarkovGame(MODEL.transitions, 0 * MODEL.rewards, 1)
    assert "discount is 1" in gt.analyze(playing("DDDD", model=undiscounted)).equilibria.reason
    monkeypatch.setattr(nearest, "_SMALL_GAME", 10)
    assert "markov_equilibria(run, near=run)" in gt.analyze(playing("DDDD")).equilibria.reason


def test_a_far_equilibrium_is_not_called_near(plain):
    impatient = dilemma(4, 0, 6, 1, 0.1)  # Its only equilibrium is to defect.
    found = gt.analyze(playing("CCCC", model=impatient)).equilibria
    assert found.differs == pytest.approx(1)
    assert repr(found).startswith("A short search found no equilibrium near the policy.")
    assert "The best equilibrium" in repr(gt.analyze(playing("CCCC")).equilibria)


def test_a_run_with_another_memory_is_no_start(plain):
    run = gt.simulate("prisoners-dilemma", "independent-q", recall=1, episodes=1)
    assert gt.markov_equilibria(run, near=run, discount=0.1)[0].start_values == pytest.approx(
        1 / 0.9
    )
    for recall in (0, 2):
        with pytest.raises(gt.InputError, match="with the same settings"):
            gt.markov_equilibria(run, near=run, recall=recall)
    with pytest.raises(gt.InputError, match="load_run"):
        gt.markov_equilibria(run, near="runs/dilemma")


def test_the_table_forecasts_for_independent_q_and_compiles_nothing(always_compiled, monkeypatch):
    hunt = gt.repeated(gt.Game.from_pairs([[(4, 4), (0, 3)], [(3, 0), (2, 2)]]), 0, 0)
    model = gt.MarkovGame(np.full((2, 2, 2, 2), 0.5), hunt.rewards.repeat(2, axis=0), 0)
    with monkeypatch.context() as patch:
        patch.setenv("GAMETOOLS_PLAIN", "1")
        found, other = (
            gt.analyze(gt.simulate(model, learner, steps=900, epsilon=1, final_epsilon=0.8))
            for learner in ("independent-q", "wolf-phc")
        )
        found, other = found.equilibria, other.equilibria
    monkeypatch.setattr("gametools.jit.compiler.compile_for", None)
    table = found.table.to_pandas().set_index("values")
    # Stag survives only 2 / 3, so learners who explore more can end only on Hare.
    assert table["basin"][[(4, 4), (2, 2)]].tolist() == [0, 1] and "Basin" in repr(found)
    assert table["reached"][[tuple(found.learned_values)]].tolist() == [found.reached]
    assert table["survives"][[(4, 4), (2, 2)]].tolist() == pytest.approx([2 / 3, 1], abs=2e-5)
    assert other.table.to_pandas()["basin"].isna().all() and "only for" in other.table.caption
