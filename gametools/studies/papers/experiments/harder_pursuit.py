"""What the prediction learners learn on pursuit, the task that their paper offers as an example."""

from gametools.intervals import median
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry
from gametools.studies.papers import estimates
from gametools.studies.papers.effort import PaperStudies
from gametools.studies.papers.experiment_result import ExperimentResult
from gametools.studies.papers.experiments.ball import LEARNERS
from gametools.text.tables import TextTable

EPISODES, SIZE, MAX_STEPS = 1_000, 6, 100
TASKS = {"moving prey": {"moving_prey": True}, "random starts": {"random_starts": True}}
SLOW = "state-prediction"  # Each step sums over all the next places of all the other hunters.


def experiment(studies: PaperStudies) -> ExperimentResult:
    small, episodes = studies.halved.halved, studies.effort.length(EPISODES)

    def contests(hunters: int, learners: list[object]) -> list[Contest]:
        return small.compare(
            f"harder-pursuit-{hunters}",
            [Entry("pursuit", f"{hunters} hunters, {name}", own) for name, own in TASKS.items()],
            learners,
            settings={
                "episodes": episodes,
                "size": SIZE,
                "max_steps": MAX_STEPS,
                "hunters": hunters,
            },
            score="lowest:final_length",
        ).contests

    learners = [*LEARNERS, "tccla"]
    found = contests(2, learners) + contests(4, [one for one in learners if one != SLOW])
    columns = list(map(_cells, found))
    rows = [[name, *(column.get(name, "not run") for column in columns)] for name in columns[0]]
    caption = "Medians over the last 100 episodes: the steps in one; then the share of captures."
    table = TextTable.of(
        [["Learner", *(contest.scenario for contest in found)], *rows], caption=caption
    )
    method = (
        f"Runs last {episodes:,} episodes of at most {MAX_STEPS} steps, on a {SIZE}x{SIZE} grid. "
        f"On each task, each learner {small.effort.tuning}. With four hunters {SLOW} is too slow. "
        "Neither paper ran these, so there is no claim to judge."
    )
    return ExperimentResult("Harder pursuit", method, [], {"Captures": table}, {})


def _cells(contest: Contest) -> dict[str, str]:
    def cell(learner: Entrant) -> str:
        rate = median(estimates.values(learner, "final_end_rate")).value
        return f"{estimates.as_number(contest.median(learner))}; {rate:.0%}"

    return {one.learner: cell(one) for one in contest.entrants}
