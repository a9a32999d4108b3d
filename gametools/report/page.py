"""The report: one page that needs no network or server."""

import math
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from statistics import median
from typing import Any

from gametools.analysis.audit import Audit, audit
from gametools.analysis.findings.multiplicity import table_weighting
from gametools.analysis.findings.topics import LIMITS, findings_of, headings, topics_of
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import Summary
from gametools.errors import InputError
from gametools.exact import Number
from gametools.files import atomic_write
from gametools.formats.game_files import read_game
from gametools.formats.table_files import read_stage_games
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.report.digest import digest, subject_of
from gametools.report.layout import Note, Page, Section, Tile, write_page
from gametools.report.terms import terms
from gametools.report.topics import (
    convergence,
    exploitability,
    learning,
    one_game,
    state_space,
    states,
)
from gametools.report.topics.selection import ON_COOPE
from gametools.report.widgets.explorer import explorer_data
from gametools.simulation.open_path import run_folders
from gametools.simulation.run import Run, load_run
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import counted

FilePath = str | PathLike[str]
Source = Run | Iterable[Run] | StageGames | Game | FilePath


def write_report(
    source: object,
    path: FilePath,
    policy: Any = None,
    *,
    seed: int | None = None,
    tol: Number = 0,
    scenario: object = None,
    coordinates: Sequence[str] | None = None,
) -> Path:
    """Write one HTML page with findings, figures, a replay and a state explorer.

    Args:
        source: A run, seeds of one plan, or their folder; a table, a game, or the file of either;
            what `audit` returned; or a scenario, whose `policy` is then audited.
        path: The HTML file. One that exists is replaced.
        policy: What was played in a table, a game or a scenario, in any form.
        seed: The one to replay and explore. By default, the first.
        tol: For the pure solvers, in payoff units.
        scenario: For a folder of runs: your own scenario again, as `load_run` takes it.
        coordinates: For continuous states, the names of the two to draw. By default, those that
            are split most.

    Returns:
        The page's path.

    Example:
        >>> gt.write_report(gt.classic("volunteers-dilemma"), "volunteers.html").name
        'volunteers.html'
    """
    if policy is not None and not isinstance(source, Audit | Run | Iterable | Game | PathLike):
        source, policy = audit(source, policy), None
    if isinstance(source, Audit):
        if policy is not None or seed is not None or tol:
            raise InputError("An audit takes no policy, seed or tol here. Pass it alone.")
        return _write_audit(source, path)
    options: Any = {"seed": seed, "tol": tol, "scenario": scenario, "coordinates": coordinates}
    return write_digests(digests_of(source, policy, **options), path)  # type: ignore[arg-type]


def digests_of(
    source: Source,
    policy: Any = None,
    *,
    seed: int | None = None,
    tol: Number = 0,
    scenario: object = None,
    coordinates: Sequence[str] | None = None,
) -> list[Summary]:
    """Analyse runs, a table or a game, and keep only what the page needs.

    The arguments are those of `write_report`. Runs are read one at a time.

    Returns:
        A digest for each seed, or one for a table or game.

    Example:
        >>> from gametools.report.page import digests_of
        >>> [digest.title for digest in digests_of(gt.classic("stag-hunt"))]
        ['Stag hunt']
    """
    name, path = "", None
    if isinstance(source, str | PathLike):
        path, name = Path(source), Path(source).name
        runs = (load_run(own, scenario) for own in run_folders(path)) if path.is_dir() else None
        source = runs or read_file(path)
    if scenario is not None and not (path and path.is_dir()):
        raise InputError("A scenario is given again only with a folder of runs.")
    if isinstance(source, Game):
        name, source = source.title or name or "Game", StageGames.of(source)
    if isinstance(source, StageGames):
        if not len(source):
            raise InputError("The table has no states to report on.")
        if seed is not None:
            raise InputError("A table has no seeds to choose from.")
        name = name or "Q-table"
        return [digest(source, detailed=True, tol=tol, name=name, policy=policy, path=path)]

    digests: list[Summary] = []
    for run in source if isinstance(source, Iterable) else [source]:
        if not isinstance(run, Run):
            raise InputError(
                f"A report is of runs, StageGames, a Game or a path, not of {type(run).__name__}. "
                "Wrap a Q-table in StageGames(q)."
            )
        detailed = not digests if seed is None else run.seed == seed
        options: Any = {"tol": tol, "policy": policy, "path": path, "coordinates": coordinates}
        digests.append(digest(run, detailed, place=len(digests), **options))
    if digests and not any(own.is_detailed for own in digests):
        seeds = ", ".join(str(own.seed) for own in digests[:30])
        raise InputError(f"There is no seed {seed}. The seeds: {seeds}.")
    return digests


def read_file(path: Path, kind: str | None = None, sheet: str | None = None) -> StageGames | Game:
    """A Q-table, or else one game. Arrays are always a table, since their shape could be either."""
    if kind or path.suffix.lower() in (".nfg", ".json"):
        return read_game(path, kind=kind, sheet=sheet)
    try:
        return read_stage_games(path, sheet=sheet)
    except InputError:
        if path.suffix.lower() in (".npy", ".npz"):
            raise
    return read_game(path, sheet=sheet)  # Its errors are right for a grid and for rows.


def write_digests(digests: Sequence[Summary], path: FilePath) -> Path:
    """Write the report from what `digests_of` returned.

    Args:
        digests: Those of one plan's seeds, or of one table or game.
        path: The HTML file. One that exists is replaced.

    Returns:
        The page's path.

    Example:
        >>> from gametools.report.page import digests_of, write_digests
        >>> write_digests(digests_of(gt.Game([[1, 3, 2]])), "alone.html").name
        'alone.html'
    """
    subject = subject_of(digests)
    sections = _sections(subject)
    sections += [convergence.section(subject), state_space.section(subject), states.replay(subject)]
    sections.insert(0 if subject.is_game else len(sections), states.explorer(subject))
    page = Page(
        kind="Game" if subject.is_game else "Report",
        title=subject.first.title,
        subtitle=" · ".join(_facts(subject)),
        tiles=list(_tiles(subject)),
        findings=findings_of(subject),
        headings=headings(subject),
        terms=terms(subject),
        sections=[*sections, states.setup(subject)],
    )
    return write_page(page, path)


def _write_audit(found: Audit, path: FilePath) -> Path:
    subject, spec = found.subject, found.spec
    facts = [counted(len(spec.shape), "player"), f"discount {spec.discount:g}"]
    facts += [f"{found.steps:,} steps", f"seed {found.seed}"] if found.steps else []
    sections = _sections(subject)
    # Where the games are rough, their marks would mostly show the noise.
    if (counts := found.multiplicity) and (chosen := found.selection) and not found.run:
        sections.append(states.explorer_section(explorer_data(counts, None, [], chosen)))  # type: ignore[arg-type]
    page = Page(
        kind="Audit",
        title=subject.first.title,
        subtitle=" · ".join(facts),
        tiles=list(exploitability.tiles(subject)),
        findings=found.findings(),
        terms=terms(subject),
        sections=[
            *sections,
            Section(LIMITS, "What this audit could not do.", [*map(Note, found.limits)]),
        ],
    )
    return write_page(page, path)


def _sections(subject: Subject) -> list[Section]:
    """Each topic of the findings has a file of the same name in `topics`, with its charts."""
    names = (topic.__name__.rpartition(".")[2] for topic in topics_of(subject))
    return [import_module(f"gametools.report.topics.{name}").section(subject) for name in names]


def write_learning_curve(digests: Sequence[Summary], path: FilePath) -> Path:
    """Write the report's first figure as a PNG."""
    subject = subject_of(digests)
    if not subject.runs:
        raise InputError("A table has no learning curve.")
    figure = next(learning.charts(subject)).figure
    title = f"{subject.first.title}, {counted(len(subject), 'seed')}"
    figure.set_size_inches(5.6, 3.4)
    figure.suptitle(title, fontsize=11, fontweight="bold", parse_math=False)
    if len(subject) > 1:
        figure.supxlabel("The median seed, in a band of the middle half of the seeds", fontsize=8)
    with atomic_write(path := Path(path)) as file:
        figure.savefig(file, format="png", dpi=200)
    return path


def _facts(subject: Subject) -> Iterator[str]:
    shape = subject.first.shape
    if subject.runs:
        spec = subject.runs[0].spec
        yield counted(len(subject), "seed") if len(subject) > 1 else f"Seed {subject.first.seed}"
        lengths = [int(run.curve.at[-1]) for run in subject.runs]
        ends = dict.fromkeys(f"{length:,}" for length in (min(lengths), max(lengths)))
        yield f"{' to '.join(ends)} {spec.unit}" + " each" * (len(subject) > 1)
    yield counted(len(shape), "player")
    yield counted(math.prod(shape), "joint action")
    if tol := subject.first.summary["tol"]:
        yield f"pure equilibria within {tol:g}"


def _tiles(subject: Subject) -> Iterator[Tile]:
    yield from learning.tiles(subject)
    yield from exploitability.verdict_tiles(subject) if subject.runs else ()
    played = "played " * (subject.has_visits and not subject.by_the_rules)
    if subject.runs and subject.is_rough:
        return
    if subject.one_state:
        counts = {name: subject.counts(name, "played") for name in ("pure_nash", "coope")}
        if subject.runs:
            counts = {
                "pure_nash": subject.visited["equilibria"],
                "coope": subject.visited["coopes"],
            }
        pure = median(counts["pure_nash"])
        noun = "equilibrium" if pure == 1 else "equilibria"
        yield Tile(rounded_text(pure), f"{played}pure Nash {noun}")
        yield from one_game.tiles(subject)
        yield Tile(rounded_text(median(counts["coope"])), f"{played}CoopE")
    elif subject.runs:
        if subject.share(subject.visited["coopes"] > 0):
            on_coope = subject.share(subject.visited["outcome"].isin(ON_COOPE))
            yield Tile(percent_text(on_coope), f"of the final play is on a {played}CoopE")
    else:
        weighting, whole = table_weighting(subject)
        shares = subject.shares("pure_nash", "played", weighting)
        yield Tile(rounded_text(subject.first.summary["states"]), "states")
        yield Tile(
            percent_text(shares["several"]), f"of {whole} have several {played}Nash equilibria"
        )
        yield Tile(percent_text(shares["none"]), f"have no {played}pure one")
        if not subject.first.by_construction:
            coope = 1 - subject.shares("coope", "played", weighting)["none"]
            yield Tile(percent_text(coope), f"have a {played}CoopE")
