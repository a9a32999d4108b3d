"""The prices of anarchy and stability: how much welfare selfish play loses.

Welfare is the sum of the payoffs. With two players it is bilinear on each maximal Nash subset, so
its least and greatest values over all equilibria lie at the extreme ones.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from gametools.errors import InputError
from gametools.exact import as_integers
from gametools.games.game import Game
from gametools.solvers.regret import Profile
from gametools.solvers.selection.rules import candidates
from gametools.text.numbers import exact_text
from gametools.text.tables import Printed, TextPart, text_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Prices(Printed):
    """Welfare at the best joint action, and at the best and worst equilibria.

    Attributes:
        anarchy: `optimum / worst`. For costs, where no welfare is positive, `worst / optimum`.
            Infinite if the divisor is zero, and None if the two differ in sign.
        stability: The same for `best`.
        complete: If false, equilibria may be missing: the true price of anarchy may be higher,
            and that of stability lower.
    """

    anarchy: Fraction | float | None
    stability: Fraction | float | None
    optimum: Fraction
    best: Fraction | float
    worst: Fraction | float
    complete: bool

    def to_pandas(self) -> "pd.DataFrame":
        """One row."""
        import pandas as pd

        return pd.DataFrame([asdict(self)])

    def printed(self) -> list[TextPart]:
        def price(name: str, ratio: Fraction | float | None) -> str:
            if ratio is None:
                return f"The price of {name} is undefined, as the welfares differ in sign."
            return (
                f"The price of {name} is {'infinite' if ratio == math.inf else exact_text(ratio)}."
            )

        text = f"{price('anarchy', self.anarchy)} {price('stability', self.stability)}"
        text += " Some equilibria may be missing." * (not self.complete)
        names = "The best joint action", "The best equilibrium", "The worst equilibrium"
        rows = zip(names, map(exact_text, (self.optimum, self.best, self.worst)), strict=True)
        return [text, *text_table(["", "Welfare"], rows)]


def prices(game: Game, among: Iterable[Profile] | None = None) -> Prices:
    """Measure how much welfare, the sum of the payoffs, is lost by playing an equilibrium.

    Args:
        game: The game.
        among: The equilibria, in any form that `select` takes. By default, `nash(game)`.

    Returns:
        The prices of `anarchy` and of `stability`: the `optimum` welfare divided by that of the
        `worst` equilibrium, and by that of the `best`.

    Example:
        >>> gt.prices(gt.classic("prisoners-dilemma")).anarchy
        Fraction(3, 1)
    """
    found, complete = candidates(game, among)
    if not found:
        why = "none was given" if complete else "the search stopped before it found one"
        raise InputError(f"The price of anarchy needs at least one equilibrium, and {why}.")
    payoffs, factor = as_integers(game.payoffs[:, game.legal_cells])
    optimum = Fraction(payoffs.sum(axis=0).max(), factor)
    welfare = [sum(equilibrium.payoffs) for equilibrium in found]
    best, worst = max(welfare), min(welfare)
    return Prices(
        anarchy=_ratio(optimum, worst),
        stability=_ratio(optimum, best),
        optimum=optimum,
        best=best,
        worst=worst,
        complete=complete,
    )


def _ratio(optimum: Fraction, reached: Fraction | float) -> Fraction | float | None:
    if reached == optimum:
        return Fraction(1)
    if reached < 0 < optimum:
        return None
    larger, smaller = (optimum, reached) if optimum > 0 else (reached, optimum)
    return larger / smaller if smaller else math.inf
