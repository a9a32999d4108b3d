"""The words for each measure of a study. A user's own measure keeps the name that they gave it."""

# Did it learn, how fast, what does it play, is that an equilibrium, and was there a better one?
HEADLINES = (
    *("final_return", "final_end_rate", "converged_at", "choice", "outcome"),
    *("exploitability", "exploitability_lower", "chose_dominated"),
)
MEASURES = {
    "final_return": "Mean return at the end",
    "final_length": "Steps in an episode at the end",
    "final_end_rate": "Share of the last episodes that ended before the limit",
    "steps": "Steps of training",
    "tol": "Tolerance",
    "states": "States played",
    **{
        f"{concept}_{count}": f"Share of final play in states with {how_many} {name}"
        for concept, name in (("pure_nash", "pure Nash"), ("coope", "CoopE"))
        for count, how_many in (("none", "no"), ("one", "one"), ("several", "several"))
    },
    "converged_at": "When it converged",
    "equilibria_settled_at": "When the equilibria stopped changing",
    "policy_settled_at": "When the policy stopped changing",
    "q_change": "Size of a Q update at the end",
    "bellman_residual": "Bellman residual at the end",
    "predictor_accuracy": "Share of predictions that came true",
    "outcome": "What the team mostly ended on",
    "choice": "The joint action that the team ended on",
    "discount": "Discount",
    "judged_by": "What the verdicts rest on",
    "misjudged": "Share of final play that the learned table misjudges",
    "exploitability": "Is the whole policy an equilibrium?",
    "covered": "Share of final play that was analysed",
    "chose_nash": "Share of final play on a pure Nash equilibrium",
    "chose_coope": "Share of final play on a CoopE",
    "chose_dominated": "Share of final play on a dominated equilibrium",
    "chose_payoff_dominant": "Share of final play on a payoff-dominant equilibrium",
    "chose_risk_dominant": "Share of final play on a risk-dominant equilibrium",
    "regret": "Gain from switching alone in a stage game",
    "entropy": "Entropy of a player's choice, in bits",
    "miscoordination": "Chance of aiming at different equilibria, and missing",
    "on_target": "Share of play on the manager's target, where CoopE clash",
    "exploitability_lower": "Gain from changing a whole policy alone, at least",
    "exploitability_upper": "Gain from changing a whole policy alone, at most",
}
