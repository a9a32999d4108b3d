"""Testing the CoopE theorems on generated games, on Markov games, or on every state of Q-tables.

The claims are judged from the definitions alone, and the solvers are checked against those on the
same games. A refuted claim is a result like any other. A solver that disagrees has a bug.
"""

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis import theorem_figures
from gametools.analysis.claims.definitions import Facts
from gametools.analysis.claims.games import families
from gametools.analysis.claims.markov import markov_results, own_game_results
from gametools.analysis.claims.patterns import Patterns, distinct_patterns
from gametools.analysis.claims.statements import (
    CLAIMS,
    SOLVER_CLAIMS,
    Claim,
    ClaimResult,
    counterexample,
)
from gametools.arrays import Ints
from gametools.errors import InputError, look_up
from gametools.formats.game_files import read_game, write_game
from gametools.games.game import Game
from gametools.games.markov import MarkovGame
from gametools.games.stage_games import StageGames
from gametools.jit import in_threads
from gametools.simulation.ground_truth import markov_game
from gametools.simulation.open_path import tables_of
from gametools.simulation.run import Run
from gametools.text.tables import Printed, TextCell, TextPart, TextTable, heading

MAX_CELLS = 10_000  # The definition of Pareto optimality compares every pair.
SAMPLES = range(100, 100_001)
_BATCH_PAYOFFS = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Printed):
    """What was tested, and what came of it.

    Attributes:
        claims: The result of each claim.
        solvers: For each solver, whether it marks what the definition does.
        coverage: For each `table`, its `games` and how many were `examined`. The rest have the
            same pattern as an examined one, and are counted with it.
        census, laws, search_cost: See `theorem_figures`. Only generated games have these.
        note: For a Markov game, which hypothesis it does not meet, or why nothing was tested.
    """

    claims: tuple[ClaimResult, ...]
    solvers: tuple[ClaimResult, ...]
    coverage: pd.DataFrame
    census: pd.DataFrame | None = None
    laws: pd.DataFrame | None = None
    search_cost: pd.DataFrame | None = None
    note: str = ""

    @property
    def solvers_agree(self) -> bool:
        return all(tested.verdict != "refuted" for tested in self.solvers)

    def __getitem__(self, claim: str) -> ClaimResult:
        return look_up("claim", claim, {one.claim: one for one in self.claims + self.solvers})

    def write_counterexamples(self, folder: str | Path) -> dict[str, Path]:
        """Write each as a game file, and say where. A file with other content is left alone."""
        return {
            tested.claim: _write_beside_others(tested.counterexample, Path(folder), tested.claim)
            for tested in self.claims + self.solvers
            if tested.counterexample is not None
        }

    def to_pandas(self) -> pd.DataFrame:
        """A row for each claim, and then for each solver."""
        columns = ["claim", "verdict", "games", "hypothesis", "conclusion", "statement"]
        rows = [[getattr(one, name) for name in columns] for one in self.claims + self.solvers]
        return pd.DataFrame(rows, columns=columns).set_index("claim")

    def printed(self) -> list[TextPart]:
        """What `repr` and a notebook show."""
        titles = "Claim", "Verdict", "Games that meet the hypothesis", "And the conclusion"
        rows = [[*map(heading, titles)]]
        for one in self.claims + self.solvers:
            counts = f"{one.hypothesis:,} of {one.games:,}", f"{one.conclusion:,}"
            verdict = TextCell(one.verdict, "marked" if one.verdict == "refuted" else "value")
            rows.append([heading(one.claim), verdict, *map(TextCell, counts)])
        refuted = [one for one in self.claims + self.solvers if one.verdict == "refuted"]
        return [
            TextTable(rows),
            *(f"Refuted, {one.claim}: {one.statement}" for one in refuted),
            *[self.note] * bool(self.note),
        ]


def verify(games: object, **settings: Any) -> Verification:
    """Test the claims about CoopE on your own games.

    Args:
        games: A game, a table, a run with all its checkpoints, or (label, table) pairs. Or a
            `MarkovGame`, its file or a scenario: the Markov claims are then tested on it, and the
            others on its stage games at the fixed point of value iteration with CoopE.
        settings: A scenario's settings and `max_states`, as `markov_game` takes them.

    Returns:
        A `Verification`. Index it by a claim's name for its `verdict` and its `counterexample`.

    Example:
        >>> result = gt.verify(gt.classic("prisoners-dilemma"))
        >>> result["theorem-1-literal"].verdict, result.solvers_agree
        ('refuted', True)
        >>> gt.verify("stag-hunt", recall=1)["markov-coope"].verdict
        'held'
    """
    has_tables = isinstance(games, Run | Game | StageGames | Iterable | None)
    if has_tables and not isinstance(games, str) and not (settings and isinstance(games, Game)):
        if settings:
            raise InputError(f"{next(iter(settings))} is a setting of a scenario, not of a table.")
        return _verify_tables(games)
    return _verify_markov(markov_game(games, **settings))


def _verify_markov(model: MarkovGame) -> Verification:
    _check_size(model.shape)
    claims, games, note = own_game_results(model)
    result = _verify_tables([] if games is None else [("stage games at the fixed point", games)])
    result.coverage.loc[len(result.coverage)] = "the Markov game (markov claims only)", 1, 1
    return replace(result, claims=result.claims + claims, note=note)


def _verify_tables(games: object) -> Verification:
    if isinstance(games, Run):
        games = tables_of(games)
    if isinstance(games, Game | StageGames):
        games = [("table", StageGames.of(games))]
    results = [ClaimResult(claim.name, claim.statement) for claim in CLAIMS + SOLVER_CLAIMS]
    coverage = []
    for pair in games if isinstance(games, Iterable) else [games]:
        label, table = _checked(pair)
        patterns = distinct_patterns(table)
        for batch in _judge_table(label, table, patterns):
            results = [old.joined(new) for old, new in zip(results, batch, strict=True)]
        coverage.append((label, len(table), len(patterns.states)))
    return Verification(
        tuple(results[: len(CLAIMS)]),
        tuple(results[len(CLAIMS) :]),
        pd.DataFrame(coverage, columns=["table", "games", "examined"]),
    )


def verify_generated(samples: int = 5000, seed: int = 0) -> Verification:
    """Test the claims about CoopE on all small ordinal games, and on random larger ones.

    Args:
        samples: How many games each random family has. Markov games get a hundredth as many.
        seed: The seed of the random games.

    Returns:
        A `Verification`, which also has the `census`, the `laws` and the `search_cost`.

    Example:
        >>> from gametools.analysis.theorems import verify_generated
        >>> verify_generated(samples=100)["coope-is-nash"].verdict
        'held'
    """
    if not isinstance(samples, Integral) or samples not in SAMPLES:
        raise InputError(f"samples must be from {SAMPLES[0]} to {SAMPLES[-1]:,}, not {samples!r}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, zero or more, not {seed!r}.")
    rng = np.random.default_rng(seed)
    result, markov = verify(families(samples, rng)), markov_results(samples // 100, rng)
    sampled = "sampled Markov games (markov claims only)", markov[0].games, markov[0].games
    result.coverage.loc[len(result.coverage)] = sampled
    return replace(
        result,
        claims=result.claims + markov,
        census=theorem_figures.census(),
        laws=theorem_figures.random_game_laws(samples, rng),
        search_cost=theorem_figures.search_cost(),
    )


def _checked(pair: object) -> tuple[str, StageGames]:
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise InputError(
            "verify takes a Game, StageGames, a Run, (label, StageGames) pairs, a MarkovGame or a "
            "scenario."
        )
    _check_size((table := StageGames.of(pair[1])).shape)
    return str(pair[0]), table


def _check_size(shape: tuple[int, ...]) -> None:
    if (cells := math.prod(shape)) > MAX_CELLS:
        raise InputError(
            f"verify compares every pair of joint actions, so takes games with up to "
            f"{MAX_CELLS:,} of them, not {cells:,}."
        )


def _judge_table(label: str, table: StageGames, patterns: Patterns) -> list[list[ClaimResult]]:
    def judge_batch(part: slice) -> list[ClaimResult]:
        facts = Facts(table.take(patterns.states[part]))
        weights = patterns.weights[part]
        return [_judge(claim, facts, weights, label) for claim in CLAIMS + SOLVER_CLAIMS]

    batch = max(1, _BATCH_PAYOFFS // table.payoffs_per_state)
    return in_threads(judge_batch, len(patterns.states), batch)


def _judge(claim: Claim, facts: Facts, weights: Ints, label: str) -> ClaimResult:
    met, concluded = claim.hypothesis(facts), claim.conclusion(facts)
    smallest = None
    if len(refuting := np.flatnonzero(met & ~concluded)):
        smallest = counterexample(claim.name, facts.games[facts.simplest(refuting)], label)
    return ClaimResult(
        claim.name,
        claim.statement,
        games=int(weights.sum()),
        hypothesis=int(weights @ met),
        conclusion=int(weights @ (met & concluded)),
        counterexample=smallest,
    )


def _write_beside_others(game: Game, folder: Path, name: str) -> Path:
    path, copy = folder / f"{name}.nfg", 1
    while os.path.lexists(path):
        with suppress(InputError, OSError):
            if read_game(path) == game:
                return path
        copy += 1
        path = folder / f"{name}-{copy}.nfg"
    write_game(game, path)
    return path
