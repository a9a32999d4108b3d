"""The words that the report's findings rely on."""

from gametools.analysis.seeds.subject import Subject
from gametools.simulation.recorders.timeline import SETTLED_DISTANCE, SETTLED_SHARE
from gametools.text.words import counted

_EQUILIBRIA = {
    "Pure Nash equilibrium.": "A joint action from which no player gains by switching alone.",
    "Mixed equilibrium.": "Likewise no player gains, but some choose their actions at random.",
    "Pareto-optimal.": "No other joint action pays someone more and nobody less.",
    "CoopE.": "A cooperation equilibrium: a joint action that pays every player their most.",
}
GAMES = {
    "Stage game.": "One state of a Q-table, read as a game. A joint action is one action for each "
    "player, and it pays each their Q-value.",
    **_EQUILIBRIA,
}
_PLAY = {
    "Untried, played, confirmed.": "A joint action that was never tried is unknown, whatever its "
    "starting value. A played equilibrium is confirmed if all that could upset it was played too.",
    "Dominated.": "Another equilibrium pays someone more and nobody less.",
}
_RULES = {
    "By the true model.": "By the scenario's own rewards and transitions: a joint action pays its "
    "reward, and then what the team's own policy goes on to earn. Where players share one reward, "
    "CoopE are judged with best play afterwards, if that is known.",
    "Clash.": "Players who aim at different CoopE can miss them all.",
}
_AUDIT = {
    "Value.": "A player's expected sum of rewards, in which later ones count for less, up to the "
    "end or the truncation of an episode.",
    "Response.": "Another policy for one player, while the others keep theirs.",
    "Switching once.": "One player takes another action at one step, and then everyone keeps to "
    "their policy.",
}
TRAINING = {
    "Seed.": "One training run, with its own random numbers.",
    "Return.": "The sum of a player's rewards over an episode.",
}


def terms(subject: Subject) -> dict[str, str]:
    """Each term that the subject's page uses, with its meaning."""
    if subject.is_game:
        return {"Joint action.": "One action for each player."} | _EQUILIBRIA
    if subject.first.switches is not None:
        return _AUDIT | ({"CoopE.": GAMES["CoopE."]} if subject.chosen else {})
    found = GAMES | (_PLAY if subject.has_visits else {})
    if not subject.runs:
        return found
    found |= _RULES if subject.by_the_rules else {}
    found |= TRAINING | {"Policy.": "How a player chooses, in every state."}
    if test := subject.runs[0].own_test:
        found["Converged."] = test
    else:
        found["Converged."] = (
            f"From then on, the policy stayed within {SETTLED_DISTANCE:.0%} of its final form, for "
            f"at least {SETTLED_SHARE:.0%} of training. One that has hardly moved, or whose values "
            "are still spreading, counts only if it is an equilibrium. It may have ended badly."
        )
    if (spec := subject.runs[0].spec).continuing:
        found["Episode."] = (
            f"Here, only a block of {counted(spec.max_steps, 'step')}: play goes on after it."
        )
    if spec.trial_every:
        found["Evaluation episode."] = "One that is played with no exploration and no learning."
    return found
