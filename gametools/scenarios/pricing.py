"""Firms that set prices for ever: Calvano, Calzolari, Denicolo and Pastorello (2020).

| | |
| --- | --- |
| Actions | Equally spaced prices, from a little below the Nash price to a little above monopoly's |
| State | The last round's prices |
| Reward | (price - 1) x demand |
| Demand | exp((2 - price) / 0.25), over 1 plus the sum of those of all firms |
| Episode | None: play starts from random prices, and is scored in blocks of 1,000 rounds |
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from gametools.arrays import Floats
from gametools.games.checks import check_size
from gametools.games.game import Game
from gametools.games.repeated import MAX_MEMORY
from gametools.games.spec import Spec
from gametools.scenarios.repeated import RECALL_HELP, Rounds, noise_setting
from gametools.settings import setting

COST, QUALITY = 1.0, 2.0
OVERHANG = 0.1  # Of the gap from the Nash price to the monopoly price, on each side.
BLOCK, MOST_STEPS = 1_000, 10**8


@dataclass(frozen=True)
class Pricing(Rounds):
    """Firms set prices for ever, and see each other's last ones. Do they learn to collude?"""

    usual_learner: ClassVar[str] = "independent-q"
    usual_settings: ClassVar[Mapping[str, Any]] = {
        "alpha": 0.15,
        "epsilon": 1,
        "exponential_decay": 4e-6,
        "initial": "uniform-play",
        "patience": 100_000,
    }

    firms: int = setting(2, "Number of firms", within=(2, 8))
    prices: int = setting(15, "Number of prices that a firm can set", within=(2, 100))
    differentiation: float = setting(
        0.25, "How little buyers respond to a gap in prices", within=(0.01, 10)
    )
    recall: int = setting(1, RECALL_HELP, within=(0, MAX_MEMORY))
    discount: float = setting(0.95, "Discount of each later round, below 1", within=(0, 1))
    noise: float = noise_setting()

    @property
    def nash_price(self) -> float:
        """The equilibrium of a single round, if any price could be set."""
        return self._best_price(owned=1)

    @property
    def monopoly_price(self) -> float:
        """The price that gives the firms the most in all."""
        return self._best_price(owned=self.firms)

    @property
    def landmarks(self) -> dict[str, float]:
        """A firm's profit in each round if all set one of those two prices."""
        prices = {"the Nash profit": self.nash_price, "the monopoly profit": self.monopoly_price}
        return {name: float(self._profits(np.full(self.firms, p))[0]) for name, p in prices.items()}

    @property
    def price_grid(self) -> Floats:
        """The prices that a firm can set."""
        low, high = self.nash_price, self.monopoly_price
        overhang = OVERHANG * (high - low)
        return np.linspace(low - overhang, high + overhang, self.prices)

    @property
    def game(self) -> Game:
        """One round."""
        check_size((self.prices,) * self.firms)
        grid = self.price_grid
        decimals = max(3, 1 - math.floor(math.log10(grid[1] - grid[0])))
        return Game(
            self._profits(np.array(np.meshgrid(*[grid] * self.firms, indexing="ij"))),
            players=[f"Firm {firm + 1}" for firm in range(self.firms)],
            actions=[[f"{price:.{decimals}f}" for price in grid]] * self.firms,
            title="Pricing",
        )

    @property
    def spec(self) -> Spec:
        rounds = super().spec
        return replace(rounds, max_steps=BLOCK, length=MOST_STEPS, unit="steps", continuing=True)

    def _profits(self, prices: Floats) -> Floats:
        """Each firm's, where the first axis is the firms'."""
        return (prices - COST) * self._demands(prices)

    @np.errstate(under="ignore")
    def _demands(self, prices: Floats) -> Floats:
        appeal = (QUALITY - prices) / self.differentiation
        buying_nothing = np.zeros_like(appeal[:1])
        return np.asarray(softmax(np.concatenate([appeal, buying_nothing]), axis=0)[:-1])

    def _best_price(self, owned: int) -> float:
        """The common price from which the owner of so many firms would not move theirs."""
        from scipy.optimize import brentq  # Every command imports each scenario.

        def slope(price: float) -> float:
            share = owned * self._demands(np.full(self.firms, price))[0]
            return float(self.differentiation - (price - COST) * (1 - share))

        highest = QUALITY + (self.firms + 1) * self.differentiation
        return float(brentq(slope, COST, highest, xtol=1e-14))


NAMED = {"pricing": Pricing()}
